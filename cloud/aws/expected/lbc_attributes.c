/* The attributes of an NLB, its listeners and its target groups. Several annotations may set the
 * same attribute. */
#include "aws/expected/builder.h"
#include "lbdrift/memory.h"

#define LOGS_ENABLED "access_logs.s3.enabled"
#define LOGS_PREFIX "access_logs.s3.prefix"

/* An attribute, and the annotation that decides its value. */
struct choice {
    const char *key;
    struct requested requested;
};
struct choices LIST_OF(struct choice);

static struct choice *find(struct choices choices, const char *key)
{
    for (unsigned i = 0; i < choices.count; i++)
        if (text_is(choices.items[i].key, key))
            return &choices.items[i];
    return NULL;
}

/* A later call for the same key overrides an earlier one. */
static void choose(const struct builder *builder, struct choices *choices, const char *key,
                   struct requested requested)
{
    if (!requested.value && !requested.unclear)
        return;

    struct choice *choice = find(*choices, key);

    if (!choice)
        choice = LIST_PUSH(builder->arena, choices);
    *choice = (struct choice){key, requested};
}

static void choose_map(const struct builder *builder, struct choices *choices, struct requested map)
{
    if (!map.annotation)
        return;

    struct pairs pairs = aws_strict_pairs(builder->arena, map.value);

    for (unsigned i = 0; i < pairs.count; i++) {
        struct pair pair = pairs.items[i];

        /* An empty prefix is a value. For any other key it asks for nothing. */
        if (!pair.value || (!*pair.value && !text_is(pair.key, LOGS_PREFIX)))
            continue;

        bool is_switch =
            text_is(pair.key, ATTRIBUTE_PROXY) || text_is(pair.key, ATTRIBUTE_CLIENT_IP);
        const char *truth = is_switch ? plain_bool(builder->arena, pair.value) : pair.value;

        if (is_switch && !text_is_nocase(truth, pair.value))
            annotation_set_problem(
                map.annotation, PROBLEM_INVALID,
                arena_printf(builder->arena, "%s in %s is %s, and takes only true or false",
                             pair.key, map.annotation->key, text_quote(builder->arena, pair.value)),
                truth ? aws_fix_set_entry(builder, map.annotation->key, pair.key, truth)
                      : fix_edit(builder->arena, "set %s to true or false in %s", pair.key,
                                 map.annotation->key));
        choose(builder, choices, pair.key, (struct requested){map.annotation, truth, !truth});
    }
}

static bool is_of_target_groups(const char *key)
{
    static const char *const prefixes[] = {
        "proxy_protocol_v2.", "preserve_client_ip.",  "deregistration_delay.",
        "stickiness.",        "target_group_health.", "target_health_state.",
    };

    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts(key, prefixes[i]))
            return true;
    return false;
}

/* Moves all the misplaced attributes. One that the target groups already have keeps that value. */
static struct fix fix_misplaced(const struct builder *builder)
{
    struct arena *arena = builder->arena;
    struct pairs all = aws_map_entries(builder, KEY("attributes")), kept = {0}, moved = {0};
    struct pairs present = aws_map_entries(builder, KEY("target-group-attributes"));

    for (unsigned i = 0; i < all.count; i++) {
        if (!is_of_target_groups(all.items[i].key))
            *LIST_PUSH(arena, &kept) = all.items[i];
        else if (text_empty(pairs_get(present, all.items[i].key)))
            *LIST_PUSH(arena, &moved) = all.items[i];
    }

    struct fix removal =
        kept.count ? fix_set_annotation(arena, KEY("attributes"), aws_strict_map(arena, kept))
                   : fix_remove_annotation(arena, KEY("attributes"));

    if (!moved.count)
        return removal;
    return fix_then(arena, aws_fix_set_entries(builder, KEY("target-group-attributes"), moved),
                    removal);
}

/* Removes the target group attributes from the load balancer's own, and returns them. */
static struct choices take_misplaced(const struct builder *builder, struct choices *own)
{
    struct choices misplaced = {0};
    unsigned kept = 0;

    for (unsigned i = 0; i < own->count; i++) {
        struct choice choice = own->items[i];

        if (!is_of_target_groups(choice.key)) {
            own->items[kept++] = choice;
            continue;
        }
        *LIST_PUSH(builder->arena, &misplaced) = choice;
    }
    own->count = kept;
    if (misplaced.count)
        annotation_set_problem(
            misplaced.items[0].requested.annotation, PROBLEM_INVALID,
            arena_printf(builder->arena,
                         "%s is an attribute of target groups, so AWS rejects it in %s, and each "
                         "reconcile stops before the listeners",
                         misplaced.items[0].key, KEY("attributes")),
            fix_misplaced(builder));
    return misplaced;
}

/* An annotation that a chart rendered empty still wins over the map, whose value is what the author
 * asked for. */
static void blame_empty(const struct builder *builder, struct choice *choice,
                        struct annotation *empty)
{
    annotation_set_problem(empty,
                           builder->annotations->controller == &aws_auto_mode ? PROBLEM_CAUSE_ONLY
                                                                              : PROBLEM_INVALID,
                           arena_printf(builder->arena, "%s is empty, and still wins over %s in %s",
                                        empty->key, choice->key, choice->requested.annotation->key),
                           aws_fix_remove(builder, empty));
    choice->requested.annotation = empty;
}

static void choose_log_setting(const struct builder *builder, struct choices *choices,
                               const char *attribute, const char *key)
{
    struct annotation *empty = aws_empty_annotation(builder, key);
    struct choice *in_map = find(*choices, attribute);

    if (!empty)
        choose(builder, choices, attribute, annotations_requested(builder->annotations, key));
    else if (in_map && !text_empty(in_map->requested.value))
        blame_empty(builder, in_map, empty);
    else if (text_is(attribute, LOGS_PREFIX))
        choose(builder, choices, attribute, (struct requested){empty, ""});
}

/* Returns what the Service asks of cross-zone balancing. */
static struct requested want_own_attributes(const struct builder *builder, struct choices choices)
{
    struct requested logs = annotations_requested(builder->annotations, KEY("access-log-enabled"));

    choose(builder, &choices, ATTRIBUTE_CROSS_ZONE,
           annotations_requested(builder->annotations, KEY("cross-zone-load-balancing-enabled")));
    if (text_is(logs.value, "true")) {
        choose(builder, &choices, LOGS_ENABLED, logs);
        choose_log_setting(builder, &choices, "access_logs.s3.bucket",
                           KEY("access-log-s3-bucket-name"));
        choose_log_setting(builder, &choices, LOGS_PREFIX, KEY("access-log-s3-bucket-prefix"));
    } else if (!find(choices, LOGS_ENABLED)) {
        /* In Auto Mode, the annotation's own fix already sets the attribute. */
        bool is_covered = logs.annotation && logs.annotation->problem == PROBLEM_CAUSE_ONLY;

        aws_explain(aws_want_attribute(builder, NULL, LOGS_ENABLED, logs, NULL),
                    "the controller never sends \"false\" from " KEY("access-log-enabled"),
                    is_covered
                        ? (struct fix){0}
                        : aws_fix_set_entry(builder, KEY("attributes"), LOGS_ENABLED, "false"));
    }
    for (unsigned i = 0; i < choices.count; i++)
        aws_want_attribute(builder, NULL, choices.items[i].key, choices.items[i].requested, NULL);

    const struct choice *zones = find(choices, ATTRIBUTE_CROSS_ZONE);

    return zones ? zones->requested : (struct requested){0};
}

static void want_own_settings(const struct builder *builder)
{
    struct requested prefixes =
        annotations_requested(builder->annotations, KEY("source-nat-ipv6-prefixes"));
    struct strings all = text_split(builder->arena, prefixes.value, ","), named = {0};
    struct requested enabled =
        annotations_requested(builder->annotations, KEY("enable-prefix-for-ipv6-source-nat"));

    aws_want_attribute(builder, NULL, FIELD_PRIVATE_LINK,
                       annotations_requested(builder->annotations,
                                             KEY("inbound-sg-rules-on-private-link-traffic")),
                       NULL);
    aws_want_attribute(builder, NULL, FIELD_NAT_PREFIX_SWITCH, enabled, "off");
    if (text_is(enabled.value, "on"))
        aws_reject_unless_dual_stack(builder, enabled.annotation);
    for (unsigned i = 0; i < all.count; i++)
        if (!text_is(all.items[i], "auto_assigned"))
            strings_add(builder->arena, &named, all.items[i]);
    if (!named.count)
        return;

    struct field *field = aws_want_list(builder, CHECK_ATTRIBUTES, FIELD_NAT_PREFIXES, prefixes);

    field->values = named;
    field->match = MATCH_ADDRESSES;
    if (named.count < all.count)
        strings_add(builder->arena, &field->tolerated, EVERY_IPV6);
}

static void choose_target_map(const struct builder *builder, struct choices *choices,
                              const char *key)
{
    struct requested map = annotations_requested(builder->annotations, key);

    if (map.unclear)
        choose(builder, choices, ATTRIBUTE_PROXY, map);
    choose_map(builder, choices, map);
}

/* Whether the list has this port's target port or node port, in place of a port of the Service. */
static bool is_listed_by_backend(const struct builder *builder, struct strings list,
                                 const struct port *port)
{
    for (unsigned i = 0; i < list.count && !builder->weighted.count; i++) {
        struct strings one = {&list.items[i], 1, 1};

        if (aws_unknown_port(builder, one) && aws_list_has_backend(builder, one, port))
            return true;
    }
    return false;
}

static void choose_listed_proxy(const struct builder *builder, const struct port *port,
                                struct choices *choices)
{
    struct arena *arena = builder->arena;
    const char *key = KEY("proxy-protocol-per-target-group");
    struct requested listed = annotations_requested(builder->annotations, key);
    struct strings list = text_split(arena, listed.value, ",");
    struct annotation *empty = aws_empty_annotation(builder, key);
    struct choice *in_map = find(*choices, ATTRIBUTE_PROXY);
    bool on = strings_have(list, arena_printf(arena, "%d", port->number));

    if (empty && in_map && text_is(in_map->requested.value, "true")) {
        blame_empty(builder, in_map, empty);
        return;
    }
    if (!on && is_listed_by_backend(builder, list, port)) {
        on = true;
        annotation_set_problem(listed.annotation, PROBLEM_INVALID,
                               arena_printf(arena,
                                            "%s lists the target port or node port of %s, and the "
                                            "controller looks for the Service's own",
                                            key, port->scope),
                               fix_edit(arena, "list %d in %s", port->number, key));
    }
    if (listed.annotation && !listed.unclear)
        listed.value = on ? "true" : "false";
    choose(builder, choices, ATTRIBUTE_PROXY, listed);
}

static void check_proxy_ports(const struct builder *builder)
{
    const char *key = KEY("proxy-protocol-per-target-group");
    struct requested listed = annotations_requested(builder->annotations, key);
    struct strings list = text_split(builder->arena, listed.value, ",");
    bool any =
        !list.count || annotations_requested(builder->annotations, KEY("proxy-protocol")).value;

    /* A forward action brings the ports of other Services. */
    for (unsigned i = 0; i < builder->annotations->list.count; i++)
        any |= text_starts(builder->annotations->list.items[i].key, ACTIONS_KEY(""));
    EACH_PORT (port, builder)
        any |= aws_list_has_port(builder, list, port);
    if (!any)
        annotation_set_problem(
            listed.annotation, PROBLEM_INVALID,
            arena_printf(builder->arena, "%s names no port of the Service", key),
            fix_warn(builder->arena,
                     fix_edit(builder->arena,
                              "list the Service's own port numbers in %s, or remove it", key),
                     PROXY_WARNING));
}

static void want_target_attributes(const struct builder *builder, const struct port *port,
                                   struct choices misplaced, struct requested zones)
{
    struct requested everywhere =
        annotations_requested(builder->annotations, KEY("proxy-protocol"));
    struct choices choices = {0};

    for (unsigned i = 0; i < misplaced.count; i++)
        *LIST_PUSH(builder->arena, &choices) = misplaced.items[i];
    choose_target_map(builder, &choices, KEY("target-group-attributes"));
    choose_target_map(
        builder, &choices,
        arena_printf(builder->arena, KEY("target-group-attributes.%d"), port->number));
    if (!everywhere.value)
        choose_listed_proxy(builder, port, &choices);
    choose(builder, &choices, ATTRIBUTE_PROXY, everywhere);
    if (!aws_has_target(builder, port))
        return;

    const struct choice *proxy = find(choices, ATTRIBUTE_PROXY);

    aws_want_proxy(builder, port, proxy ? proxy->requested : (struct requested){0}, "off");
    for (unsigned i = 0; i < choices.count; i++)
        if (&choices.items[i] != proxy)
            aws_want_attribute(builder, port, choices.items[i].key, choices.items[i].requested,
                               NULL);
    if (!find(choices, ATTRIBUTE_CROSS_ZONE))
        aws_want_zones_not_overruled(builder, port, zones);
}

static void want_listener_attributes(const struct builder *builder, const struct port *port)
{
    struct requested map = annotations_requested(
        builder->annotations, arena_printf(builder->arena, KEY("listener-attributes.%s"),
                                           aws_listener_name(builder, port)));
    struct choices choices = {0};

    if (port->tls && map.annotation)
        annotation_set_problem(map.annotation, PROBLEM_IGNORED,
                               "the controller sets no attributes on a TLS listener",
                               aws_fix_remove(builder, map.annotation));
    else
        choose_map(builder, &choices, map);
    /* A listener that wrongly terminates TLS is a finding already, and has no attributes. */
    if (!aws_tls_agrees(port))
        return;
    for (unsigned i = 0; i < choices.count; i++)
        aws_want_attribute(builder, port, choices.items[i].key, choices.items[i].requested, NULL);
}

void aws_expect_lbc_attributes(const struct builder *builder)
{
    struct choices own = {0};

    choose_map(builder, &own, annotations_requested(builder->annotations, KEY("attributes")));

    struct choices misplaced = take_misplaced(builder, &own);
    struct requested zones = want_own_attributes(builder, own);

    want_own_settings(builder);
    EACH_PORT (port, builder) {
        want_target_attributes(builder, port, misplaced, zones);
        want_listener_attributes(builder, port);
    }
    for (unsigned i = 0; i < builder->weighted.count; i++)
        want_target_attributes(builder, &builder->weighted.items[i], misplaced, zones);
    check_proxy_ports(builder);
}
