#include "details.h"

#include <stdlib.h>

#include "catalogue.h"
#include "expected.h"

#define BIT(name) CHECK_BIT(CHECK_##name)

static const char *asked(const struct annotations *annotations, const char *key)
{
    const struct annotation *annotation = annotations_meant(annotations, key);

    return annotation && *annotation->meant ? annotation->meant : NULL;
}

static bool asks_with_part(const struct annotations *annotations, const char *prefix)
{
    for (unsigned i = 0; i < annotations->list.count; i++)
        if (text_starts(annotations->list.items[i].key, prefix))
            return true;
    return false;
}

static bool names_a_subnet(struct arena *arena, const struct annotations *annotations)
{
    struct strings subnets = text_split(arena, asked(annotations, KEY("subnets")), ",");

    for (unsigned i = 0; i < subnets.count; i++)
        if (!text_starts(subnets.items[i], "subnet-"))
            return true;
    return false;
}

static void plan_classic(const struct annotations *annotations, struct site *site)
{
    site->listeners = site->pairing.in_use->classic->listeners;
    site->needs[DETAIL_ATTRIBUTES] = BIT(ATTRIBUTES);
    for (unsigned i = 0; i < site->listeners.count; i++) {
        const struct listener *listener = &site->listeners.items[i];

        if (listener->backend_policies.count)
            site->needs[DETAIL_POLICIES] |= BIT(PROXY_PROTOCOL);
        if (aws_ends_tls(listener) && asked(annotations, KEY("ssl-negotiation-policy")))
            site->needs[DETAIL_POLICIES] |= BIT(TLS);
    }
}

static struct strings asked_ranges(struct arena *arena, const struct annotations *annotations)
{
    struct strings in_spec = annotations->service->source_ranges;

    return text_split(
        arena, in_spec.count ? strings_join(arena, in_spec, ",") : asked(annotations, RANGES_KEY),
        ",");
}

static void plan_cloud_controller_nlb(struct arena *arena, const struct annotations *annotations,
                                      struct site *site)
{
    const char *attributes = asked(annotations, KEY("target-group-attributes"));
    check_set *needs = site->needs;

    needs[DETAIL_ATTRIBUTES] = BIT(ATTRIBUTES);
    if (!site->pairing.in_use->groups.count && site->pairing.in_use->vpc) {
        needs[DETAIL_NODE_GROUPS] = BIT(SOURCE_RANGES);
        needs[DETAIL_TARGET_GROUPS] |= BIT(SOURCE_RANGES);
        site->asked_ranges = asked_ranges(arena, annotations);
    }
    if (asked(annotations, KEY("proxy-protocol")) || text_has(attributes, ATTRIBUTE_PROXY))
        needs[DETAIL_TARGET_GROUP_ATTRIBUTES] |= BIT(PROXY_PROTOCOL);
    if (text_has(attributes, ATTRIBUTE_CLIENT_IP))
        needs[DETAIL_TARGET_GROUP_ATTRIBUTES] |= BIT(ATTRIBUTES);
}

static void plan_lbc(struct arena *arena, const struct annotations *annotations, struct site *site)
{
    const struct balancer *balancer = site->pairing.in_use;
    bool attributes = asked(annotations, KEY("attributes"));
    check_set *needs = site->needs;

    if (aws_made_by(arena, annotations, balancer) != MAKER_CLOUD_CONTROLLER)
        needs[DETAIL_ROLES] = BIT(LISTENERS);
    needs[DETAIL_TARGET_GROUP_ATTRIBUTES] = BIT(PROXY_PROTOCOL);
    if (attributes || asks_with_part(annotations, KEY("target-group-attributes")))
        needs[DETAIL_TARGET_GROUP_ATTRIBUTES] |= BIT(ATTRIBUTES);
    if (!balancer->groups.count &&
        (annotations->service->source_ranges.count || asked(annotations, RANGES_KEY) ||
         asked(annotations, KEY("security-group-prefix-lists"))))
        needs[DETAIL_TARGET_GROUP_ATTRIBUTES] |= BIT(SOURCE_RANGES);
    if (attributes || asked(annotations, KEY("access-log-enabled")) ||
        asked(annotations, KEY("cross-zone-load-balancing-enabled")))
        needs[DETAIL_ATTRIBUTES] = BIT(ATTRIBUTES);
    if (asks_with_part(annotations, KEY("listener-attributes.")))
        needs[DETAIL_LISTENER_ATTRIBUTES] = BIT(ATTRIBUTES);
    if (asked(annotations, KEY("ssl-cert")))
        needs[DETAIL_CERTIFICATES] = BIT(TLS);
}

void aws_plan_details(struct arena *arena, const struct annotations *annotations, struct site *site)
{
    const struct balancer *balancer = site->pairing.in_use;
    check_set *needs = site->needs;

    site->detailed = true;
    if (aws_expects_classic(annotations) != !!balancer->classic)
        return;
    if (asked(annotations, KEY("additional-resource-tags")))
        needs[DETAIL_TAGS] = BIT(TAGS);
    if (names_a_subnet(arena, annotations))
        needs[DETAIL_SUBNET_NAMES] = BIT(SUBNET);
    if (balancer->groups.count)
        needs[DETAIL_SECURITY_GROUPS] = BIT(SECURITY_GROUPS) | BIT(SOURCE_RANGES);
    needs[DETAIL_LISTENERS] = BIT(LISTENERS) | BIT(TLS) | BIT(SOURCE_RANGES);
    if (balancer->classic) {
        plan_classic(annotations, site);
        return;
    }

    needs[DETAIL_TARGET_GROUPS] = BIT(LISTENERS) | BIT(HEALTH_CHECK) | BIT(TARGET_TYPE);
    if (annotations->controller == &aws_cloud_controller)
        plan_cloud_controller_nlb(arena, annotations, site);
    else
        plan_lbc(arena, annotations, site);
    for (enum detail detail = DETAIL_LISTENERS + 1; detail < DETAILS; detail++)
        needs[DETAIL_LISTENERS] |= needs[detail];
}

static void on_failure(const struct fetch *fetch, const struct error *err)
{
    struct survey *survey = fetch->owner;
    struct lb *have = &survey->comparison->have;
    bool denied = err->kind == ERROR_DENIED;

    survey->site.failed[fetch->topic] = true;
    lb_cover(have, survey->site.needs[fetch->topic], denied ? COVERAGE_DENIED : COVERAGE_FAILED);
    if (denied)
        strings_add_once(survey->arena, &have->denied, aws_iam_action(fetch->operation));
    else if (!have->failure)
        have->failure = arena_strdup(survey->arena, err->text);
    /* What was read of a load balancer that is being taken apart proves nothing. */
    if (err->kind == ERROR_NOT_FOUND)
        survey->vanished = true;
}

static bool fill_tags(struct arena *arena, const struct xml *member, void *record)
{
    *(struct pairs *)record = aws_parse_tags(arena, member);
    return true;
}

static bool fill_attribute(struct arena *arena, const struct xml *member, void *record)
{
    return aws_parse_attribute(arena, member, record);
}

static bool fill_classic_attribute(struct arena *arena, const struct xml *member, void *record)
{
    aws_parse_classic_attribute(arena, member, record);
    return true;
}

static bool fill_policy(struct arena *arena, const struct xml *member, void *record)
{
    struct policies *policies = record;

    return aws_parse_policy(arena, member, LIST_PUSH(arena, policies));
}

static bool fill_subnet_name(struct arena *arena, const struct xml *member, void *record)
{
    const char *name = pairs_get(aws_parse_tags(arena, member), "Name");

    if (name)
        pairs_add(arena, record, arena_strdup(arena, xml_text(member, "subnetId")), name);
    return true;
}

static bool fill_security_group(struct arena *arena, const struct xml *member, void *record)
{
    return aws_parse_security_group(arena, member, record);
}

/* A VPC may have thousands of groups, of which a few have rules for an NLB. */
static bool fill_node_group(struct arena *arena, const struct xml *member, void *record)
{
    struct security_groups *groups = record;
    struct arena *scratch = arena_new();
    struct security_group draft;
    bool good = aws_parse_security_group(scratch, member, &draft);
    bool wanted = good && aws_has_rules_for(&draft, NULL);

    arena_free(scratch);
    if (!wanted)
        return good;

    struct security_group *group = ARENA_NEW(arena, struct security_group);

    *LIST_PUSH(arena, groups) = group;
    return aws_parse_security_group(arena, member, group);
}

static bool fill_listener(struct arena *arena, const struct xml *member, void *record)
{
    struct listeners *listeners = record;
    struct listener listener;

    if (!aws_parse_listener(arena, member, &listener))
        return false;
    /* Pages are no snapshot, and may repeat one. */
    for (unsigned i = 0; i < listeners->count; i++)
        if (listeners->items[i].port == listener.port)
            return true;
    *LIST_PUSH(arena, listeners) = listener;
    return true;
}

static bool fill_certificate(struct arena *arena, const struct xml *member, void *record)
{
    const char *arn = arena_strdup(arena, xml_text(member, "CertificateArn"));

    if (arn)
        strings_add(arena, record, arn);
    return arn != NULL;
}

static bool fill_target_group(struct arena *arena, const struct xml *member, void *record)
{
    return aws_parse_target_group(arena, member, record);
}

static bool fill_role(struct arena *arena, const struct xml *member, void *record)
{
    struct arena *scratch = arena_new();

    *(const char **)record = arena_strdup(arena, aws_role(aws_parse_tags(scratch, member)));
    arena_free(scratch);
    return true;
}

static const struct source {
    enum operation operation;
    bool (*fill)(struct arena *arena, const struct xml *member, void *record);
} sources[DETAILS] = {
    [DETAIL_TAGS] = {OP_TAGS, fill_tags},
    [DETAIL_ATTRIBUTES] = {OP_ATTRIBUTES, fill_attribute},
    [DETAIL_POLICIES] = {OP_CLASSIC_POLICIES, fill_policy},
    [DETAIL_SUBNET_NAMES] = {OP_SUBNETS, fill_subnet_name},
    [DETAIL_SECURITY_GROUPS] = {OP_SECURITY_GROUPS, fill_security_group},
    [DETAIL_NODE_GROUPS] = {OP_VPC_SECURITY_GROUPS, fill_node_group},
    [DETAIL_LISTENERS] = {OP_LISTENERS, fill_listener},
    [DETAIL_CERTIFICATES] = {OP_CERTIFICATES, fill_certificate},
    [DETAIL_LISTENER_ATTRIBUTES] = {OP_LISTENER_ATTRIBUTES, fill_attribute},
    [DETAIL_TARGET_GROUPS] = {OP_TARGET_GROUPS, fill_target_group},
    [DETAIL_ROLES] = {OP_TAGS, fill_role},
    [DETAIL_TARGET_GROUP_ATTRIBUTES] = {OP_TARGET_GROUP_ATTRIBUTES, fill_attribute},
};

static void fetch_if_needed(struct fetcher *fetcher, struct survey *survey, enum detail detail,
                            const char *key, void *record)
{
    struct source source = sources[detail];
    bool classic = survey->site.pairing.in_use->classic;

    if (classic && detail == DETAIL_TAGS)
        source.operation = OP_CLASSIC_TAGS;
    if (classic && detail == DETAIL_ATTRIBUTES)
        source = (struct source){OP_CLASSIC_ATTRIBUTES, fill_classic_attribute};
    if (survey->site.needs[detail])
        aws_fetch(fetcher, (struct fetch){source.operation, key, source.fill, record, on_failure,
                                          survey, detail});
}

void aws_fetch_details(struct fetcher *fetcher, struct survey *survey,
                       struct security_groups *node_groups)
{
    struct site *site = &survey->site;
    const struct balancer *balancer = site->pairing.in_use;
    const char *id = aws_balancer_id(balancer);

    if (site->tags.count)
        site->needs[DETAIL_TAGS] = BIT(TAGS);
    else
        fetch_if_needed(fetcher, survey, DETAIL_TAGS, id, &site->tags);
    fetch_if_needed(fetcher, survey, DETAIL_ATTRIBUTES, id, &site->attributes);
    fetch_if_needed(fetcher, survey, DETAIL_POLICIES, id, &site->policies);
    if (!balancer->classic)
        fetch_if_needed(fetcher, survey, DETAIL_LISTENERS, id, &site->listeners);
    site->node_groups = node_groups;
    fetch_if_needed(fetcher, survey, DETAIL_NODE_GROUPS, balancer->vpc, node_groups);
    for (unsigned i = 0; i < balancer->subnets.count; i++)
        fetch_if_needed(fetcher, survey, DETAIL_SUBNET_NAMES, balancer->subnets.items[i],
                        &site->subnet_names);
    for (unsigned i = 0; i < balancer->groups.count; i++) {
        struct security_group *group = ARENA_NEW(survey->arena, struct security_group);

        *LIST_PUSH(survey->arena, &site->groups) = group;
        fetch_if_needed(fetcher, survey, DETAIL_SECURITY_GROUPS, balancer->groups.items[i], group);
    }
}

static bool has_port(const struct service *service, int port)
{
    for (unsigned i = 0; i < service->ports.count; i++)
        if (service->ports.items[i].port == port)
            return true;
    return false;
}

static void fetch_behind(struct fetcher *fetcher, struct survey *survey, struct listener *listener)
{
    check_set *needs = survey->site.needs;
    const char *attributes_key = arena_printf(survey->arena, KEY("listener-attributes.%s-%d"),
                                              listener->protocol, listener->port);

    if (aws_ends_tls(listener))
        fetch_if_needed(fetcher, survey, DETAIL_CERTIFICATES, listener->arn,
                        &listener->certificates);
    else if (asked(survey->comparison->annotations, attributes_key))
        fetch_if_needed(fetcher, survey, DETAIL_LISTENER_ATTRIBUTES, listener->arn,
                        &listener->attributes);
    /* Among weighted groups, only the role tells which one is the Service's own. */
    if (listener->forwards.count > 1 && needs[DETAIL_ROLES])
        needs[DETAIL_ROLES] |= needs[DETAIL_TARGET_GROUPS] | needs[DETAIL_TARGET_GROUP_ATTRIBUTES];
    for (unsigned i = 0; i < listener->forwards.count; i++) {
        struct target_group *group = ARENA_NEW(survey->arena, struct target_group);
        const char *arn = listener->forwards.items[i].arn;

        listener->forwards.items[i].group = group;
        fetch_if_needed(fetcher, survey, DETAIL_TARGET_GROUPS, arn, group);
        fetch_if_needed(fetcher, survey, DETAIL_ROLES, arn, (void *)&group->role);
        fetch_if_needed(fetcher, survey, DETAIL_TARGET_GROUP_ATTRIBUTES, arn, &group->attributes);
    }
}

static int by_port(const void *a, const void *b)
{
    return ((const struct listener *)a)->port - ((const struct listener *)b)->port;
}

void aws_fetch_listener_details(struct fetcher *fetcher, struct survey *survey)
{
    struct listeners listeners = survey->site.listeners;

    if (!aws_has(&survey->site, DETAIL_LISTENERS) || survey->vanished || !listeners.count)
        return;
    qsort(listeners.items, listeners.count, sizeof *listeners.items, by_port);
    for (unsigned i = 0; i < listeners.count; i++)
        if (listeners.items[i].arn &&
            has_port(survey->comparison->annotations->service, listeners.items[i].port))
            fetch_behind(fetcher, survey, &listeners.items[i]);
}
