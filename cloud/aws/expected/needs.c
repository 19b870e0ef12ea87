#include "aws/expected/needs.h"

#include "aws/expected/catalogue.h"
#include "aws/expected/expected.h"

#define BIT(name) CHECK_BIT(CHECK_##name)

static struct strings requested_ranges(struct arena *arena, const struct annotations *annotations)
{
    struct strings in_spec = annotations->service->source_ranges;

    return text_split(arena,
                      in_spec.count ? strings_join(arena, in_spec, ",")
                                    : annotations_requested(annotations, RANGES_KEY).value,
                      ",");
}

/* What the controller enforces without any annotation is read for every Service. */

static void need_classic_defaults(struct details *details)
{
    details->listeners = details->match.in_use->classic->listeners;
    details->needs[DETAIL_ATTRIBUTES] = BIT(ATTRIBUTES);
    for (unsigned i = 0; i < details->listeners.count; i++)
        if (details->listeners.items[i].backend_policies.count)
            details->needs[DETAIL_POLICIES] = BIT(PROXY_PROTOCOL);
}

static void need_cloud_controller_nlb_defaults(struct arena *arena,
                                               const struct annotations *annotations,
                                               struct details *details)
{
    details->needs[DETAIL_ATTRIBUTES] = BIT(ATTRIBUTES);
    if (!details->match.in_use->groups.count && details->match.in_use->vpc) {
        details->needs[DETAIL_NODE_GROUPS] = BIT(SOURCE_RANGES);
        details->needs[DETAIL_TARGET_GROUPS] |= BIT(SOURCE_RANGES);
        details->requested_ranges = requested_ranges(arena, annotations);
        if (aws_restricts_sources(details))
            details->needs[DETAIL_TARGET_GROUP_ATTRIBUTES] = BIT(SOURCE_RANGES);
    }
}

static void need_lbc_defaults(struct arena *arena, const struct annotations *annotations,
                              struct details *details)
{
    const struct balancer *balancer = details->match.in_use;

    if (aws_made_by(arena, annotations, balancer) != CONTROLLER_CLOUD)
        details->needs[DETAIL_TARGET_GROUP_TAGS] = BIT(LISTENERS);
    details->needs[DETAIL_TARGET_GROUP_ATTRIBUTES] = BIT(PROXY_PROTOCOL);
    if (balancer->groups.count)
        return;
    /* The nodes' rules are not read, and are taken to have the ranges that the controller sees. */
    if (annotations->service->source_ranges.count ||
        !text_empty(pairs_get(annotations->service->annotations, RANGES_KEY)))
        details->requested_ranges = requested_ranges(arena, annotations);
    details->unread_prefix_lists =
        annotations_requested(annotations, KEY("security-group-prefix-lists")).value != NULL;
    if (annotations->service->source_ranges.count)
        details->needs[DETAIL_TARGET_GROUP_ATTRIBUTES] |= BIT(SOURCE_RANGES);
}

static void need_defaults(struct arena *arena, const struct annotations *annotations,
                          struct details *details)
{
    const struct balancer *balancer = details->match.in_use;

    if (balancer->groups.count)
        details->needs[DETAIL_SECURITY_GROUPS] = BIT(SECURITY_GROUPS) | BIT(SOURCE_RANGES);
    details->needs[DETAIL_LISTENERS] = BIT(LISTENERS) | BIT(TLS) | BIT(SOURCE_RANGES);
    if (balancer->classic) {
        need_classic_defaults(details);
        return;
    }
    details->needs[DETAIL_TARGET_GROUPS] = BIT(LISTENERS) | BIT(HEALTH_CHECK) | BIT(TARGET_TYPE);
    if (annotations->controller == &aws_cloud_controller)
        need_cloud_controller_nlb_defaults(arena, annotations, details);
    else
        need_lbc_defaults(arena, annotations, details);
}

static bool has_tls_listener(struct listeners listeners)
{
    for (unsigned i = 0; i < listeners.count; i++)
        if (aws_terminates_tls(&listeners.items[i]))
            return true;
    return false;
}

/* Whether a detail that the annotation's row names could say anything about this load balancer. */
static bool is_worth_reading(struct arena *arena, const struct details *details,
                             const struct annotation *annotation, enum detail detail)
{
    const struct balancer *balancer = details->match.in_use;
    enum check check = annotation->spec->check;

    if (detail == DETAIL_SUBNET_NAMES)
        return aws_has_subnet_name(text_split(arena, annotation->meant, ","));
    if (detail == DETAIL_POLICIES)
        return balancer->classic && (check != CHECK_TLS || has_tls_listener(details->listeners));
    /* Target groups matter to the source ranges only if no security group filters first. */
    if (detail == DETAIL_TARGET_GROUP_ATTRIBUTES && check == CHECK_SOURCE_RANGES)
        return !balancer->groups.count;
    return !balancer->classic || detail <= DETAIL_LISTENERS;
}

static void need_details_of_row(struct arena *arena, const struct annotation *annotation,
                                struct details *details)
{
    const struct annotation_spec *row = annotation->spec;

    for (enum detail detail = 0; detail < DETAIL_COUNT; detail++) {
        if (!(row->details & DETAIL_BIT(detail)) ||
            !is_worth_reading(arena, details, annotation, detail))
            continue;
        details->needs[detail] |= CHECK_BIT(row->check);
        if (detail == DETAIL_LISTENER_ATTRIBUTES)
            strings_add(arena, &details->attribute_listeners,
                        annotation->part ? annotation->part : EVERY_LISTENER);
    }
}

void aws_plan_details(struct arena *arena, const struct annotations *annotations,
                      struct details *details)
{
    details->detailed = true;
    /* Nothing more is compared on a load balancer of the wrong type. */
    if (aws_expects_classic(annotations) != !!details->match.in_use->classic)
        return;
    need_defaults(arena, annotations, details);
    for (unsigned i = 0; i < annotations->list.count; i++) {
        const struct annotation *annotation = &annotations->list.items[i];

        if (annotation->read_by == annotations->controller && !text_empty(annotation->meant))
            need_details_of_row(arena, annotation, details);
    }
    for (enum detail detail = DETAIL_LISTENERS + 1; detail < DETAIL_COUNT; detail++)
        details->needs[DETAIL_LISTENERS] |= details->needs[detail];
}
