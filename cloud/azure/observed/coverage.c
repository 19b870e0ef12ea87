#include "azure/observed/coverage.h"

#include "azure/expected/expected.h"

/* The checks whose fields are observed, and the resources that those come from. An annotation's row
 * can name more. Add a check here once its fields are observed: until then it is never in sync. */
static const unsigned observed_from[CHECK_COUNT] = {
    [CHECK_DUPLICATE] = READS_BALANCER,
    [CHECK_TYPE] = READS_BALANCER,
    [CHECK_EXPOSURE] = READS_BALANCER,
    [CHECK_ADDRESS] = READS_BALANCER | READS_PUBLIC_IP,
    [CHECK_IP_FAMILY] = READS_BALANCER | READS_PUBLIC_IP,
    [CHECK_SUBNET] = READS_BALANCER,
    [CHECK_LISTENERS] = READS_BALANCER,
    [CHECK_PROXY_PROTOCOL] = READS_PLS,
    [CHECK_HEALTH_CHECK] = READS_BALANCER,
    [CHECK_ATTRIBUTES] = READS_BALANCER,
    [CHECK_SOURCE_RANGES] = READS_BALANCER | READS_PUBLIC_IP | READS_NSG,
    [CHECK_TAGS] = READS_PUBLIC_IP,
    [CHECK_DNS_LABEL] = READS_PUBLIC_IP,
    [CHECK_PRIVATE_LINK] = READS_PLS,
};

/* Azure's load balancers have no such settings. These pass only while no field is expected. */
#define INAPPLICABLE_CHECKS                                                                        \
    (CHECK_BIT(CHECK_TLS) | CHECK_BIT(CHECK_TARGET_TYPE) | CHECK_BIT(CHECK_SECURITY_GROUPS))

/* The checks that have an expected field which needs this type of resource. */
static check_set checks_needing(const struct lb *want, enum arm_type type)
{
    check_set checks = 0;
    for (unsigned i = 0; i < want->fields.count; i++) {
        const struct field *field = want->fields.items[i];
        if ((observed_from[field->check] | azure_row_resources(field)) & (1u << type))
            checks |= CHECK_BIT(field->check);
    }
    return checks;
}

/* The same, and also the checks that observe this type while they expect nothing of it. */
static check_set checks_using(const struct lb *want, enum arm_type type)
{
    check_set checks = checks_needing(want, type);
    EACH_CHECK (check)
        if (observed_from[check] & (1u << type))
            checks |= CHECK_BIT(check);
    return checks;
}

/* The checks that can be covered at all. One is left out if it has an expected field that nothing
 * observes, or whose annotation's row does not say what to read. */
static check_set coverable_checks(const struct lb *want)
{
    check_set checks = INAPPLICABLE_CHECKS;
    EACH_CHECK (check)
        if (observed_from[check])
            checks |= CHECK_BIT(check);
    for (unsigned i = 0; i < want->fields.count; i++) {
        const struct field *field = want->fields.items[i];
        bool has_row = field->annotation && field->annotation->spec;
        if (!observed_from[field->check] || (has_row && !azure_row_resources(field)))
            checks &= ~CHECK_BIT(field->check);
    }
    return checks;
}

static void note_failure(struct arena *arena, struct lb *have, const char *failure)
{
    if (!have->failure)
        have->failure = arena_strdup(arena, failure);
}

/* Marks the checks that need a lookup which was denied or has failed. */
static void cover_unread(struct arena *arena, struct lb *have, const struct lookup *unread,
                         check_set checks)
{
    if (!checks || unread->outcome == OUTCOME_PENDING)
        return;
    if (unread->outcome == OUTCOME_DENIED) {
        lb_cover(have, checks, COVERAGE_DENIED);
        strings_add_once(arena, &have->denied, arm_action(unread->id.type));
    } else {
        lb_cover(have, checks, COVERAGE_FAILED);
        note_failure(arena, have, unread->failure);
    }
}

static void cover_checks(struct arena *arena, const struct match_result *match,
                         const struct lb *want, struct lb *have)
{
    check_set coverable = coverable_checks(want), covered = coverable;
    for (enum arm_type type = 0; type < ARM_TYPES; type++) {
        check_set needing = checks_needing(want, type);
        if (match->unread[type])
            cover_unread(arena, have, match->unread[type], needing & coverable);
        if (match->unread[type] || !(match->looked_for & (1u << type)))
            covered &= ~needing;
    }
    lb_cover(have, covered, COVERED);

    check_set unclear = match->nsg_unclear ? covered & checks_using(want, ARM_NSG) : 0;
    if (unclear) {
        lb_cover(have, unclear, COVERAGE_UNCLEAR);
        have->unclear =
            "it is unclear which security group is the cluster's, so pass --cloud-config "
            "with securityGroupName";
    }
}

/* While Azure updates a resource, a difference in it proves nothing. */
static void note_update(struct arena *arena, const struct lb *want, struct lb *have,
                        struct resource_id id)
{
    /* Every other resource is found through the load balancer. */
    have->updating |=
        id.type == ARM_BALANCER ? FIELD_CHECKS | TRAFFIC_CHECKS : checks_using(want, id.type);
    note_failure(arena, have,
                 arena_printf(arena, "Azure is updating %s/%s", arm_collection(id.type), id.name));
}

static void note_updates(struct arena *arena, const struct match_result *match,
                         const struct lb *want, struct lb *have)
{
    for (unsigned i = 0; i < match->frontends.count; i++) {
        const struct matched_frontend *matched = &match->frontends.items[i];
        if (matched->frontend->balancer->updating)
            note_update(arena, want, have, matched->frontend->balancer->id);
        if (matched->ip && matched->ip->updating)
            note_update(arena, want, have, matched->ip->id);
        if (matched->nsg && matched->nsg->updating)
            note_update(arena, want, have, matched->nsg->id);
    }
    if (match->pls && match->pls->updating)
        note_update(arena, want, have, match->pls->id);
}

/* A frontend that is being moved is on neither load balancer for a while, so absence is not proven
 * during an update. */
static void cover_absence(struct arena *arena, const struct resource_set *resources,
                          const struct lb *want, struct lb *have)
{
    for (; resources; resources = resources->parent)
        for (unsigned i = 0; i < resources->balancers.count; i++)
            if (resources->balancers.items[i]->updating)
                note_update(arena, want, have, resources->balancers.items[i]->id);
    if (!have->failure)
        have->existence = EXISTENCE_ABSENT;
}

void azure_cover(struct arena *arena, const struct resource_set *resources,
                 const struct match_result *match, const struct lb *want, struct lb *have)
{
    if (match->existence == EXISTENCE_PRESENT) {
        have->existence = EXISTENCE_PRESENT;
        cover_checks(arena, match, want, have);
        note_updates(arena, match, want, have);
    } else if (match->existence == EXISTENCE_ABSENT) {
        cover_absence(arena, resources, want, have);
    } else if (match->unread[ARM_BALANCER]) {
        note_failure(arena, have, match->unread[ARM_BALANCER]->failure);
    }
}
