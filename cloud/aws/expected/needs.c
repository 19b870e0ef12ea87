#include "aws/expected/needs.h"

#include "aws/expected/catalogue.h"
#include "aws/expected/expected.h"
#include "aws/observed/fields.h"

#define BIT(name) CHECK_BIT(CHECK_##name)

static bool asks_with_part(const struct annotations *annotations, const char *prefix)
{
    for (unsigned i = 0; i < annotations->list.count; i++)
        if (text_starts(annotations->list.items[i].key, prefix))
            return true;
    return false;
}

static bool names_a_subnet(struct arena *arena, const struct annotations *annotations)
{
    struct strings subnets =
        text_split(arena, annotations_requested(annotations, KEY("subnets")).value, ",");

    for (unsigned i = 0; i < subnets.count; i++)
        if (!text_starts(subnets.items[i], "subnet-"))
            return true;
    return false;
}

static void plan_classic(const struct annotations *annotations, struct details *details)
{
    details->listeners = details->match.in_use->classic->listeners;
    details->needs[DETAIL_ATTRIBUTES] = BIT(ATTRIBUTES);
    for (unsigned i = 0; i < details->listeners.count; i++) {
        const struct listener *listener = &details->listeners.items[i];

        if (listener->backend_policies.count)
            details->needs[DETAIL_POLICIES] |= BIT(PROXY_PROTOCOL);
        if (aws_terminates_tls(listener) &&
            annotations_requested(annotations, KEY("ssl-negotiation-policy")).value)
            details->needs[DETAIL_POLICIES] |= BIT(TLS);
    }
}

static struct strings requested_ranges(struct arena *arena, const struct annotations *annotations)
{
    struct strings in_spec = annotations->service->source_ranges;

    return text_split(arena,
                      in_spec.count ? strings_join(arena, in_spec, ",")
                                    : annotations_requested(annotations, RANGES_KEY).value,
                      ",");
}

static void plan_cloud_controller_nlb(struct arena *arena, const struct annotations *annotations,
                                      struct details *details)
{
    const char *attributes =
        annotations_requested(annotations, KEY("target-group-attributes")).value;
    check_set *needs = details->needs;

    needs[DETAIL_ATTRIBUTES] = BIT(ATTRIBUTES);
    if (!details->match.in_use->groups.count && details->match.in_use->vpc) {
        needs[DETAIL_NODE_GROUPS] = BIT(SOURCE_RANGES);
        needs[DETAIL_TARGET_GROUPS] |= BIT(SOURCE_RANGES);
        details->requested_ranges = requested_ranges(arena, annotations);
    }
    if (annotations_requested(annotations, KEY("proxy-protocol")).value ||
        text_has(attributes, ATTRIBUTE_PROXY))
        needs[DETAIL_TARGET_GROUP_ATTRIBUTES] |= BIT(PROXY_PROTOCOL);
    if (text_has(attributes, ATTRIBUTE_CLIENT_IP))
        needs[DETAIL_TARGET_GROUP_ATTRIBUTES] |= BIT(ATTRIBUTES);
}

static void plan_lbc(struct arena *arena, const struct annotations *annotations,
                     struct details *details)
{
    const struct balancer *balancer = details->match.in_use;
    bool attributes = annotations_requested(annotations, KEY("attributes")).value;
    check_set *needs = details->needs;

    if (aws_made_by(arena, annotations, balancer) != CONTROLLER_CLOUD)
        needs[DETAIL_TARGET_GROUP_TAGS] = BIT(LISTENERS);
    needs[DETAIL_TARGET_GROUP_ATTRIBUTES] = BIT(PROXY_PROTOCOL);
    if (attributes || asks_with_part(annotations, KEY("target-group-attributes")))
        needs[DETAIL_TARGET_GROUP_ATTRIBUTES] |= BIT(ATTRIBUTES);
    if (!balancer->groups.count &&
        (annotations->service->source_ranges.count ||
         annotations_requested(annotations, RANGES_KEY).value ||
         annotations_requested(annotations, KEY("security-group-prefix-lists")).value))
        needs[DETAIL_TARGET_GROUP_ATTRIBUTES] |= BIT(SOURCE_RANGES);
    if (attributes || annotations_requested(annotations, KEY("access-log-enabled")).value ||
        annotations_requested(annotations, KEY("cross-zone-load-balancing-enabled")).value)
        needs[DETAIL_ATTRIBUTES] = BIT(ATTRIBUTES);
    if (asks_with_part(annotations, KEY("listener-attributes.")))
        needs[DETAIL_LISTENER_ATTRIBUTES] = BIT(ATTRIBUTES);
    if (annotations_requested(annotations, KEY("ssl-cert")).value)
        needs[DETAIL_CERTIFICATES] = BIT(TLS);
}

void aws_plan_details(struct arena *arena, const struct annotations *annotations,
                      struct details *details)
{
    const struct balancer *balancer = details->match.in_use;
    check_set *needs = details->needs;

    details->detailed = true;
    if (aws_expects_classic(annotations) != !!balancer->classic)
        return;
    if (annotations_requested(annotations, KEY("additional-resource-tags")).value)
        needs[DETAIL_TAGS] = BIT(TAGS);
    if (names_a_subnet(arena, annotations))
        needs[DETAIL_SUBNET_NAMES] = BIT(SUBNET);
    if (balancer->groups.count)
        needs[DETAIL_SECURITY_GROUPS] = BIT(SECURITY_GROUPS) | BIT(SOURCE_RANGES);
    needs[DETAIL_LISTENERS] = BIT(LISTENERS) | BIT(TLS) | BIT(SOURCE_RANGES);
    if (balancer->classic) {
        plan_classic(annotations, details);
        return;
    }

    needs[DETAIL_TARGET_GROUPS] = BIT(LISTENERS) | BIT(HEALTH_CHECK) | BIT(TARGET_TYPE);
    if (annotations->controller == &aws_cloud_controller)
        plan_cloud_controller_nlb(arena, annotations, details);
    else
        plan_lbc(arena, annotations, details);
    for (enum detail detail = DETAIL_LISTENERS + 1; detail < DETAIL_COUNT; detail++)
        needs[DETAIL_LISTENERS] |= needs[detail];
}
