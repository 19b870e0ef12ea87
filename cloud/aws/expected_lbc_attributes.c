/* Attributes on an NLB's three levels, where several annotations may set the same one. */
#include "expecting.h"
#include "lbdrift/memory.h"

#define LOGS_ENABLED "access_logs.s3.enabled"

/* The winning request for each attribute. */
struct choice {
    const char *key;
    struct ask ask;
};
struct choices LIST_OF(struct choice);

static struct choice *find(struct choices choices, const char *key)
{
    for (unsigned i = 0; i < choices.count; i++)
        if (text_is(choices.items[i].key, key))
            return &choices.items[i];
    return NULL;
}

/* A later request wins. */
static void choose(const struct expecting *x, struct choices *choices, const char *key,
                   struct ask ask)
{
    if (!ask.value && !ask.unclear)
        return;

    struct choice *choice = find(*choices, key);

    if (!choice)
        choice = LIST_PUSH(x->arena, choices);
    *choice = (struct choice){key, ask};
}

static void choose_map(const struct expecting *x, struct choices *choices, struct ask map)
{
    if (!map.annotation)
        return;

    struct pairs pairs = aws_strict_pairs(x->arena, map.value);

    for (unsigned i = 0; i < pairs.count; i++) {
        struct pair pair = pairs.items[i];

        if (text_empty(pair.value))
            continue;

        bool is_switch =
            text_is(pair.key, ATTRIBUTE_PROXY) || text_is(pair.key, ATTRIBUTE_CLIENT_IP);
        const char *truth = is_switch ? plain_bool(x->arena, pair.value) : pair.value;

        if (is_switch && !text_is_nocase(truth, pair.value))
            annotation_set_problem(
                map.annotation, PROBLEM_INVALID,
                arena_printf(x->arena, "%s in %s is %s, and takes only true or false", pair.key,
                             map.annotation->key, text_quote(x->arena, pair.value)),
                arena_printf(x->arena, "write %s=%s", pair.key, truth ? truth : "true"));
        choose(x, choices, pair.key, (struct ask){map.annotation, truth, !truth});
    }
}

static bool is_of_target_groups(const char *key)
{
    static const char *const families[] = {
        "proxy_protocol_v2.", "preserve_client_ip.",  "deregistration_delay.",
        "stickiness.",        "target_group_health.", "target_health_state.",
    };

    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (text_starts(key, families[i]))
            return true;
    return false;
}

/* Moves the keys that belong to target groups out of the NLB's own. */
static struct choices take_misplaced(const struct expecting *x, struct choices *own)
{
    struct choices misplaced = {0};
    unsigned kept = 0;

    for (unsigned i = 0; i < own->count; i++) {
        struct choice choice = own->items[i];

        if (!is_of_target_groups(choice.key)) {
            own->items[kept++] = choice;
            continue;
        }
        *LIST_PUSH(x->arena, &misplaced) = choice;
        annotation_set_problem(
            choice.ask.annotation, PROBLEM_INVALID,
            arena_printf(x->arena,
                         "%s is an attribute of target groups, so AWS rejects it in %s, and each "
                         "pass stops before the listeners",
                         choice.key, KEY("attributes")),
            arena_printf(x->arena, "move %s to %s", choice.key, KEY("target-group-attributes")));
    }
    own->count = kept;
    return misplaced;
}

static void want_own_attributes(const struct expecting *x, struct choices choices)
{
    struct ask logs = aws_ask(x, KEY("access-log-enabled"));

    choose(x, &choices, "load_balancing.cross_zone.enabled",
           aws_ask(x, KEY("cross-zone-load-balancing-enabled")));
    if (text_is(logs.value, "true")) {
        choose(x, &choices, LOGS_ENABLED, logs);
        choose(x, &choices, "access_logs.s3.bucket", aws_ask(x, KEY("access-log-s3-bucket-name")));
        choose(x, &choices, "access_logs.s3.prefix",
               aws_ask(x, KEY("access-log-s3-bucket-prefix")));
    } else if (!find(choices, LOGS_ENABLED)) {
        aws_explain(aws_want_attribute(x, NULL, LOGS_ENABLED, logs, NULL),
                    "the controller never sends \"false\" from " KEY("access-log-enabled"),
                    "add " LOGS_ENABLED "=false to " KEY("attributes"));
    }
    for (unsigned i = 0; i < choices.count; i++)
        aws_want_attribute(x, NULL, choices.items[i].key, choices.items[i].ask, NULL);
}

static void want_own_settings(const struct expecting *x)
{
    struct ask prefixes = aws_ask(x, KEY("source-nat-ipv6-prefixes"));
    struct strings all = text_split(x->arena, prefixes.value, ","), named = {0};

    aws_want_attribute(x, NULL, FIELD_PRIVATE_LINK,
                       aws_ask(x, KEY("inbound-sg-rules-on-private-link-traffic")), NULL);
    aws_want_attribute(x, NULL, FIELD_NAT_PREFIX_SWITCH,
                       aws_ask(x, KEY("enable-prefix-for-ipv6-source-nat")), "off");
    for (unsigned i = 0; i < all.count; i++)
        if (!text_is(all.items[i], "auto_assigned"))
            strings_add(x->arena, &named, all.items[i]);
    if (!named.count)
        return;

    struct field *field = aws_want_list(x, CHECK_ATTRIBUTES, FIELD_NAT_PREFIXES, prefixes);

    field->values = named;
    field->match = MATCH_ADDRESSES;
    if (named.count < all.count)
        strings_add(x->arena, &field->tolerated, EVERY_IPV6);
}

static void choose_target_map(const struct expecting *x, struct choices *choices, const char *key)
{
    struct ask map = aws_ask(x, key);

    if (map.unclear)
        choose(x, choices, ATTRIBUTE_PROXY, map);
    choose_map(x, choices, map);
}

static void want_target_attributes(const struct expecting *x, const struct front *front,
                                   struct choices misplaced)
{
    struct ask listed = aws_ask(x, KEY("proxy-protocol-per-target-group"));
    bool on = aws_names_front(x, text_split(x->arena, listed.value, ","), front);
    struct choices choices = {0};

    for (unsigned i = 0; i < misplaced.count; i++)
        *LIST_PUSH(x->arena, &choices) = misplaced.items[i];
    choose_target_map(x, &choices, KEY("target-group-attributes"));
    choose_target_map(x, &choices,
                      arena_printf(x->arena, KEY("target-group-attributes.%d"), front->port->port));
    if (listed.annotation && !listed.unclear)
        listed.value = on ? "true" : "false";
    choose(x, &choices, ATTRIBUTE_PROXY, listed);
    choose(x, &choices, ATTRIBUTE_PROXY, aws_ask(x, KEY("proxy-protocol")));
    if (!aws_has_target(x, front))
        return;

    const struct choice *proxy = find(choices, ATTRIBUTE_PROXY);

    aws_want_proxy(x, front, proxy ? proxy->ask : (struct ask){0}, "off");
    for (unsigned i = 0; i < choices.count; i++)
        if (&choices.items[i] != proxy)
            aws_want_attribute(x, front, choices.items[i].key, choices.items[i].ask, NULL);
}

static void want_listener_attributes(const struct expecting *x, const struct front *front)
{
    struct ask map = aws_ask(
        x, arena_printf(x->arena, KEY("listener-attributes.%s"), aws_listener_name(x, front)));
    struct choices choices = {0};

    if (front->tls && map.annotation)
        annotation_set_problem(map.annotation, PROBLEM_IGNORED,
                               "the controller sets no attributes on a TLS listener",
                               arena_printf(x->arena, "remove %s", map.annotation->key));
    else
        choose_map(x, &choices, map);
    for (unsigned i = 0; i < choices.count; i++)
        aws_want_attribute(x, front, choices.items[i].key, choices.items[i].ask, NULL);
}

void aws_expect_lbc_attributes(const struct expecting *x)
{
    struct choices own = {0};

    choose_map(x, &own, aws_ask(x, KEY("attributes")));

    struct choices misplaced = take_misplaced(x, &own);

    want_own_attributes(x, own);
    want_own_settings(x);
    EACH_FRONT (front, x) {
        want_target_attributes(x, front, misplaced);
        want_listener_attributes(x, front);
    }
}
