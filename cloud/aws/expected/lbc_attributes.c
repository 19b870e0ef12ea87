/* The attributes of an NLB, its listeners and its target groups. Several annotations may set the
 * same attribute. */
#include "aws/expected/builder.h"
#include "lbdrift/memory.h"

#define LOGS_ENABLED "access_logs.s3.enabled"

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

        if (text_empty(pair.value))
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

static void want_own_attributes(const struct builder *builder, struct choices choices)
{
    struct requested logs = annotations_requested(builder->annotations, KEY("access-log-enabled"));

    choose(builder, &choices, "load_balancing.cross_zone.enabled",
           annotations_requested(builder->annotations, KEY("cross-zone-load-balancing-enabled")));
    if (text_is(logs.value, "true")) {
        choose(builder, &choices, LOGS_ENABLED, logs);
        choose(builder, &choices, "access_logs.s3.bucket",
               annotations_requested(builder->annotations, KEY("access-log-s3-bucket-name")));
        choose(builder, &choices, "access_logs.s3.prefix",
               annotations_requested(builder->annotations, KEY("access-log-s3-bucket-prefix")));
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
}

static void want_own_settings(const struct builder *builder)
{
    struct requested prefixes =
        annotations_requested(builder->annotations, KEY("source-nat-ipv6-prefixes"));
    struct strings all = text_split(builder->arena, prefixes.value, ","), named = {0};

    aws_want_attribute(builder, NULL, FIELD_PRIVATE_LINK,
                       annotations_requested(builder->annotations,
                                             KEY("inbound-sg-rules-on-private-link-traffic")),
                       NULL);
    aws_want_attribute(
        builder, NULL, FIELD_NAT_PREFIX_SWITCH,
        annotations_requested(builder->annotations, KEY("enable-prefix-for-ipv6-source-nat")),
        "off");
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

static void want_target_attributes(const struct builder *builder, const struct port *port,
                                   struct choices misplaced)
{
    struct requested listed =
        annotations_requested(builder->annotations, KEY("proxy-protocol-per-target-group"));
    bool on = aws_list_has_port(builder, text_split(builder->arena, listed.value, ","), port);
    struct choices choices = {0};

    for (unsigned i = 0; i < misplaced.count; i++)
        *LIST_PUSH(builder->arena, &choices) = misplaced.items[i];
    choose_target_map(builder, &choices, KEY("target-group-attributes"));
    choose_target_map(
        builder, &choices,
        arena_printf(builder->arena, KEY("target-group-attributes.%d"), port->number));
    if (listed.annotation && !listed.unclear)
        listed.value = on ? "true" : "false";
    choose(builder, &choices, ATTRIBUTE_PROXY, listed);
    choose(builder, &choices, ATTRIBUTE_PROXY,
           annotations_requested(builder->annotations, KEY("proxy-protocol")));
    if (!aws_has_target(builder, port))
        return;

    const struct choice *proxy = find(choices, ATTRIBUTE_PROXY);

    aws_want_proxy(builder, port, proxy ? proxy->requested : (struct requested){0}, "off");
    for (unsigned i = 0; i < choices.count; i++)
        if (&choices.items[i] != proxy)
            aws_want_attribute(builder, port, choices.items[i].key, choices.items[i].requested,
                               NULL);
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

    want_own_attributes(builder, own);
    want_own_settings(builder);
    EACH_PORT (port, builder) {
        want_target_attributes(builder, port, misplaced);
        want_listener_attributes(builder, port);
    }
}
