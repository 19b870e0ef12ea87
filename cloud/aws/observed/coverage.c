#include "aws/observed/coverage.h"

#include "aws/observed/fields.h"

/* The checks that the list of load balancers settles alone. */
#define INVENTORY_CHECKS                                                                           \
    (CHECK_BIT(CHECK_DUPLICATE) | CHECK_BIT(CHECK_TYPE) | CHECK_BIT(CHECK_EXPOSURE) |              \
     CHECK_BIT(CHECK_ADDRESS) | CHECK_BIT(CHECK_IP_FAMILY))

#define IN_THE_LIST 0u
/* No detail has this bit, so a field that needs it never counts as read. */
#define UNKNOWN_DETAIL DETAIL_BIT(DETAIL_COUNT)

static unsigned details_of_attribute(const struct field *field)
{
    if (!field->scope) {
        static const char *const listed[] = {FIELD_PRIVATE_LINK, FIELD_NAT_PREFIX_SWITCH,
                                             FIELD_NAT_PREFIXES, NULL};

        return text_among(field->name, listed) ? IN_THE_LIST : DETAIL(ATTRIBUTES);
    }

    /* A port's attribute is its listener's or its target group's. Only the row can tell which, so
     * without one both must have been read. */
    const unsigned either = DETAIL(LISTENER_ATTRIBUTES) | DETAIL(TARGET_GROUP_ATTRIBUTES);
    const struct annotation_spec *row = field->annotation ? field->annotation->spec : NULL;

    return row && row->details & either ? row->details & either : either;
}

static unsigned details_of_nlb_listener(const struct field *field, const struct listener *listener)
{
    if (!field->scope || text_is(field->name, FIELD_FORWARD_ARNS))
        return DETAIL(LISTENERS);
    /* A listener with one target group has no weights, whatever its tags are. */
    if (text_is(field->name, FIELD_WEIGHTS) && listener && listener->forwards.count < 2)
        return DETAIL(LISTENERS);
    if (text_is(field->name, FIELD_WEIGHTS) || text_is(field->name, FIELD_FORWARDS))
        return DETAIL(TARGET_GROUP_TAGS);
    return DETAIL(TARGET_GROUPS);
}

/* The details in which aws_observe() would have found this field. */
static unsigned details_of(const struct balancer *balancer, const struct field *field,
                           const struct listener *listener)
{
    bool classic = balancer->classic;

    if (CHECK_BIT(field->check) & INVENTORY_CHECKS)
        return IN_THE_LIST;
    switch (field->check) {
    case CHECK_SUBNET:
        return aws_has_subnet_name(field->values) ? DETAIL(SUBNET_NAMES) : IN_THE_LIST;
    case CHECK_LISTENERS:
        return classic ? DETAIL(LISTENERS) : details_of_nlb_listener(field, listener);
    case CHECK_TLS:
        if (classic && text_is(field->name, FIELD_TLS_POLICY))
            return DETAIL(POLICIES);
        return text_is(field->name, FIELD_OTHER_CERTIFICATES) ? DETAIL(CERTIFICATES)
                                                              : DETAIL(LISTENERS);
    case CHECK_TARGET_TYPE:
    case CHECK_HEALTH_CHECK:
        return classic ? IN_THE_LIST : DETAIL(TARGET_GROUPS);
    case CHECK_PROXY_PROTOCOL:
        return classic ? DETAIL(POLICIES) : DETAIL(TARGET_GROUP_ATTRIBUTES);
    case CHECK_ATTRIBUTES:
        return details_of_attribute(field);
    case CHECK_SOURCE_RANGES:
        return balancer->groups.count ? DETAIL(SECURITY_GROUPS)
                                      : DETAIL(NODE_GROUPS) | DETAIL(TARGET_GROUPS);
    case CHECK_SECURITY_GROUPS:
        return DETAIL(SECURITY_GROUPS);
    case CHECK_TAGS:
        return DETAIL(TAGS);
    default:
        return UNKNOWN_DETAIL;
    }
}

static const struct listener *listener_of(struct arena *arena, const struct details *details,
                                          const struct field *field)
{
    for (unsigned i = 0; field->scope && i < details->listeners.count; i++)
        if (text_is(field->scope, aws_port_scope(arena, details->listeners.items[i].port)))
            return &details->listeners.items[i];
    return NULL;
}

static bool were_read(struct arena *arena, const struct details *details, unsigned needed,
                      const struct listener *listener)
{
    for (enum detail detail = 0; detail < DETAIL_COUNT; detail++)
        if (needed & DETAIL_BIT(detail) && !aws_was_read(details, detail))
            return false;
    if (needed & DETAIL(LISTENER_ATTRIBUTES) &&
        !(listener && aws_needs_listener_attributes(arena, details, listener)))
        return false;
    return !(needed & UNKNOWN_DETAIL);
}

/* Marks the checks as failed or denied if the call for one of these details was, and returns
 * whether it did. */
static bool cover_failures(const struct details *details, unsigned needed, check_set checks,
                           struct lb *have)
{
    bool failed = false;

    for (enum detail detail = 0; detail < DETAIL_COUNT; detail++)
        if (needed & DETAIL_BIT(detail) && details->errors[detail]) {
            lb_cover(have, checks,
                     details->errors[detail] == ERROR_DENIED ? COVERAGE_DENIED : COVERAGE_FAILED);
            failed = true;
        }
    return failed;
}

static void cover_field(struct arena *arena, const struct details *details,
                        const struct field *field, struct lb *have)
{
    /* An observed field was read. Subnets differ, as the detail resolves the expected names. */
    if (field->check != CHECK_SUBNET && lb_find(have, field->check, field->scope, field->name))
        return;

    const struct listener *listener = listener_of(arena, details, field);
    unsigned needed =
        details_of(details->match.in_use, field, listener) | (field->scope ? DETAIL(LISTENERS) : 0);

    if (cover_failures(details, needed, CHECK_BIT(field->check), have) ||
        were_read(arena, details, needed, listener))
        return;
    /* This is not COVERAGE_UNREAD, which would hide the differences in the check's other fields. */
    lb_cover(have, CHECK_BIT(field->check), COVERAGE_FAILED);
    if (!have->failure)
        have->failure =
            arena_printf(arena,
                         "the check %s needs a detail of the load balancer that was not read, "
                         "which is a bug in lbdrift",
                         check_id(field->check));
}

void aws_cover(struct arena *arena, const struct details *details, const struct lb *want,
               struct lb *have)
{
    if (!details->detailed) {
        lb_cover(have, INVENTORY_CHECKS, COVERED);
        return;
    }
    /* A failed detail may also be the reason why a field was not expected at all. */
    for (enum detail detail = 0; detail < DETAIL_COUNT; detail++)
        cover_failures(details, DETAIL_BIT(detail), details->needs[detail], have);
    for (unsigned i = 0; i < want->fields.count; i++)
        cover_field(arena, details, want->fields.items[i], have);
    /* lb_cover() keeps the failures and denials from above. */
    lb_cover(have, FIELD_CHECKS, COVERED);
}
