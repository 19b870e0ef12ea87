/* Finds annotations that have no effect, and suggests what works in their place. */
#include "aws/expected/builder.h"
#include "lbdrift/json.h"
#include "lbdrift/memory.h"

enum setup { ON_CLASSIC = 1, ON_CLOUD_NLB = 2, ON_LBC = 4 };

#define TARGET_GROUP_PROXY KEY("target-group-attributes") ": \"" ATTRIBUTE_PROXY "=true\""
#define TARGET_GROUP_DRAINING                                                                      \
    KEY("target-group-attributes") ": \"deregistration_delay.timeout_seconds=SECONDS\""

static const struct substitute {
    const char *key; /* as in the catalogue */
    unsigned setups;
    const char *use;
    const char *warning; /* optional */
} substitutes[] = {
    {KEY("attributes"), ON_CLASSIC | ON_CLOUD_NLB,
     KEY("cross-zone-load-balancing-enabled") " and " KEY(
         "access-log-enabled") ", the only ones it sets"},
    {KEY("proxy-protocol-per-target-group"), ON_CLASSIC, KEY("proxy-protocol") ": \"*\"",
     PROXY_WARNING},
    {KEY("proxy-protocol-per-target-group"), ON_CLOUD_NLB, TARGET_GROUP_PROXY, PROXY_WARNING},
    {KEY("proxy-protocol"), ON_CLOUD_NLB | ON_LBC, TARGET_GROUP_PROXY, PROXY_WARNING},
    {KEY("target-group-attributes.*"), ON_CLOUD_NLB, KEY("target-group-attributes")},
    {KEY("listener-attributes.*"), ON_CLASSIC, KEY("connection-idle-timeout")},
    {KEY("security-group-prefix-lists"), ON_CLASSIC | ON_CLOUD_NLB,
     "spec.loadBalancerSourceRanges with the lists' addresses",
     "until then the lists neither admit nor keep out anyone, and without ranges everyone may "
     "connect"},
    {KEY("connection-draining-enabled"), ON_LBC, TARGET_GROUP_DRAINING},
    {KEY("connection-draining-timeout"), ON_LBC, TARGET_GROUP_DRAINING},
    {KEY("extra-security-groups"), ON_LBC,
     KEY("security-groups") " with every group, and " KEY(
         "manage-backend-security-group-rules") ": \"true\"",
     "those groups replace the managed one, so they must admit the clients themselves; and without "
     "the second annotation the nodes no longer admit the NLB; also, " BACKEND_GROUP_WARNING},
    {KEY("internal"), ON_LBC, KEY("scheme")},
    {KEY("type"), ON_LBC, KEY("nlb-target-type")},
    {KEY("cross-zone-load-balancing-enabled"), ON_LBC,
     KEY("attributes") " with load_balancing.cross_zone.enabled"},
    {KEY("access-log-enabled"), ON_LBC, KEY("attributes") " with access_logs.s3.enabled"},
    {KEY("access-log-s3-bucket-name"), ON_LBC, KEY("attributes") " with access_logs.s3.bucket"},
    {KEY("access-log-s3-bucket-prefix"), ON_LBC, KEY("attributes") " with access_logs.s3.prefix"},
    {RANGES_KEY, ON_LBC, "spec.loadBalancerSourceRanges"},
};

/* The keys whose value can go into an entry of a map annotation with no decision to take. */
static const struct map_entry {
    const char *key, *map, *name;
} map_entries[] = {
    {KEY("proxy-protocol"), KEY("target-group-attributes"), ATTRIBUTE_PROXY},
    {KEY("cross-zone-load-balancing-enabled"), KEY("attributes"),
     "load_balancing.cross_zone.enabled"},
    {KEY("access-log-enabled"), KEY("attributes"), "access_logs.s3.enabled"},
    {KEY("access-log-s3-bucket-name"), KEY("attributes"), "access_logs.s3.bucket"},
    {KEY("access-log-s3-bucket-prefix"), KEY("attributes"), "access_logs.s3.prefix"},
};

/* Whether it is for only some of the ports, while its substitute would apply to all. */
static bool is_for_some_ports(const struct builder *builder, const struct annotation *annotation)
{
    const char *ports = annotation->part;

    if (text_is(annotation->key, KEY("proxy-protocol-per-target-group")))
        ports = text_first(annotation->meant, annotation->written_value);
    else if (!text_starts(annotation->key, KEY("target-group-attributes.")))
        return false;
    EACH_PORT (port, builder)
        if (!aws_list_has_port(builder, text_split(builder->arena, ports, ","), port))
            return true;
    return false;
}

static struct substitute substitute_for(const struct builder *builder,
                                        const struct annotation *annotation, enum setup setup)
{
    if (text_is(annotation->key, KEY("scheme")))
        return (struct substitute){.use = text_is(annotation->meant, "internet-facing")
                                              ? KEY("internal") ": \"false\""
                                              : KEY("internal") ": \"true\""};
    if (setup == ON_CLASSIC && text_is(annotation->key, KEY("target-group-attributes")) &&
        text_is(pairs_get(aws_map_entries(builder, annotation->key), ATTRIBUTE_PROXY), "true"))
        return (struct substitute){
            .use = KEY("proxy-protocol") ": \"*\", which sends version 1 of the header",
            .warning = PROXY_WARNING};
    for (size_t i = 0; i < COUNT_OF(substitutes); i++)
        if (substitutes[i].setups & setup && text_is(substitutes[i].key, annotation->spec->key) &&
            !is_for_some_ports(builder, annotation))
            return substitutes[i];
    return (struct substitute){0};
}

/* Moves every key that belongs in the map at once. Their fixes are merged into one command, so all
 * must give the map the same value. */
static struct fix move_into_map(const struct builder *builder, const char *map)
{
    struct pairs present = aws_map_entries(builder, map), entries = {0};

    for (size_t i = 0; i < COUNT_OF(map_entries); i++) {
        const struct map_entry *entry = &map_entries[i];
        const char *value = annotations_requested(builder->annotations, entry->key).value;
        const char *old = pairs_get(present, entry->name);

        if (!value || !text_is(entry->map, map))
            continue;
        if (text_is(entry->name, ATTRIBUTE_PROXY) && text_is(value, "*"))
            value = "true";
        if (old && !text_is(old, value))
            return (struct fix){0};
        pairs_add(builder->arena, &entries, entry->name, value);
    }
    return aws_fix_set_entries(builder, map, entries);
}

static struct fix set_unless_contradicted(const struct builder *builder, const char *key,
                                          const char *value)
{
    const struct annotation *present = annotations_find(builder->annotations, key);

    if (present && !text_is(present->meant, value))
        return (struct fix){0};
    return fix_set_annotation(builder->arena, key, value);
}

static struct fix move_ranges_into_spec(const struct builder *builder, const char *meant)
{
    if (builder->service->source_ranges.count)
        return (struct fix){0};

    struct strings ranges = text_split(builder->arena, meant, ",");
    cJSON *list = cJSON_CreateStringArray(ranges.items, (int)ranges.count);

    json_delete_with(builder->arena, list);
    return fix_set_field(builder->arena, "loadBalancerSourceRanges",
                         json_print(builder->arena, list));
}

/* The edit that asks for the same through the substitute. It is empty if that takes a decision, as
 * when the substitute already asks for something else. */
static struct fix exact_substitute(const struct builder *builder,
                                   const struct annotation *annotation)
{
    const char *key = annotation->key, *meant = annotation->meant;

    if (text_empty(meant) || annotation != annotations_find(builder->annotations, key))
        return (struct fix){0};
    if (text_is(key, KEY("scheme")))
        return set_unless_contradicted(builder, KEY("internal"),
                                       text_is(meant, "internal") ? "true" : "false");
    if (text_is(key, KEY("internal")))
        return set_unless_contradicted(builder, KEY("scheme"),
                                       text_is(meant, "true") ? "internal" : "internet-facing");
    if (text_is(key, RANGES_KEY))
        return move_ranges_into_spec(builder, meant);
    for (size_t i = 0; i < COUNT_OF(map_entries); i++)
        if (text_is(key, map_entries[i].key))
            return move_into_map(builder, map_entries[i].map);
    return (struct fix){0};
}

static struct fix fix_for(const struct builder *builder, const struct annotation *annotation,
                          enum setup setup)
{
    struct arena *arena = builder->arena;
    struct substitute substitute = substitute_for(builder, annotation, setup);
    struct fix removal = aws_fix_remove(builder, annotation);

    if (setup == ON_LBC && text_is(annotation->key, KEY("extra-security-groups")) &&
        builder->balancer && !builder->balancer->groups.count)
        return fix_or(arena, removal,
                      "as an NLB without security groups can never get any, create a new Service "
                      "that has %s",
                      substitute.use);
    if (substitute.use) {
        struct fix exact = exact_substitute(builder, annotation);
        struct fix fix = exact.count ? fix_then(arena, exact, removal)
                                     : fix_edit(arena, "in place of %s, use %s",
                                                annotation->written_key, substitute.use);

        return substitute.warning ? fix_warn(arena, fix, "%s", substitute.warning) : fix;
    }
    if (text_is(annotation->key, KEY("nlb-target-type")) && builder->balancer &&
        builder->balancer->classic && builder->service->addresses.count)
        return fix_then(arena,
                        fix_text(arena, "install the AWS Load Balancer Controller if it is absent"),
                        fix_warn(arena, fix_set_annotation(arena, KEY("type"), "external"),
                                 "that controller makes an internal NLB unless " KEY(
                                     "scheme") " says otherwise; also, " IP_TARGETS_WARNING));
    if (annotation->read_by == &aws_load_balancer_controller && setup != ON_LBC)
        return fix_or(
            arena, removal,
            "create a new Service for the AWS Load Balancer Controller, with %s: \"external\" and "
            "a target type, as the same edit to a live Service leaks its load balancer",
            KEY("type"));
    if (setup == ON_CLASSIC)
        return fix_or(arena, removal, "create a new Service with %s: \"nlb\"", KEY("type"));
    return removal;
}

void aws_clear_invalid(const struct builder *builder, struct annotation *annotation)
{
    if (annotation && annotation->problem == PROBLEM_INVALID &&
        text_is(annotation->key, annotation->written_key) &&
        pairs_get(builder->service->annotations, annotation->key))
        annotation->problem = PROBLEM_NONE;
}

static void mark_one(const struct builder *builder, struct annotation *annotation, enum setup setup)
{
    unsigned traits = annotation->spec->traits;
    const char *cause = annotation->cause;
    enum problem problem = PROBLEM_IGNORED;

    if (annotation->read_by != builder->annotations->controller) {
        if (annotation->problem == PROBLEM_INVALID) {
            annotation->cause = arena_printf(builder->arena, "%s; and %s is only for %s", cause,
                                             annotation->key, annotation->read_by->name);
            annotation->fix = fix_for(builder, annotation, setup);
        }
        if (annotation->problem != PROBLEM_IGNORED)
            return;
    } else if (traits & (setup == ON_CLASSIC ? NLB_ONLY : CLASSIC_ONLY)) {
        cause =
            arena_printf(builder->arena, "%s has no effect on %s%s", annotation->key,
                         setup == ON_CLASSIC ? "a classic load balancer" : "an NLB",
                         traits & REFUSED_ON_OTHER_TYPE
                             ? ", and recent releases of the controller refuse the Service for it"
                             : "");
    } else if (traits & NOT_IN_AUTO_MODE && builder->annotations->controller == &aws_auto_mode) {
        /* AWS's guide contradicts itself on these keys, so they are reported only if the load
         * balancer differs. */
        cause = arena_printf(builder->arena, "EKS Auto Mode does not support %s", annotation->key);
        problem = PROBLEM_CAUSE_ONLY;
    } else {
        return;
    }
    if (problem == PROBLEM_IGNORED)
        aws_clear_invalid(builder, annotation);
    /* Helm charts often render keys with empty values, which ask for nothing. */
    annotation_set_problem(annotation, *annotation->written_value ? problem : PROBLEM_NONE, cause,
                           fix_for(builder, annotation, setup));
}

void aws_mark_ignored(const struct builder *builder)
{
    enum setup setup = ON_LBC;

    if (builder->annotations->controller == &aws_cloud_controller)
        setup = builder->classic ? ON_CLASSIC : ON_CLOUD_NLB;
    for (unsigned i = 0; i < builder->annotations->list.count; i++)
        if (builder->annotations->list.items[i].spec)
            mark_one(builder, &builder->annotations->list.items[i], setup);
}
