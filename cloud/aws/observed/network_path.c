/* The part of `network-path` between the load balancer and its targets: do its outbound rules and
 * their inbound rules let traffic and probes through? It goes by what the rules admit, never by who
 * wrote them. */
#include "aws/observed/blockage.h"
#include "aws/observed/sources.h"

#define NETWORK_PATH CHECK_BIT(CHECK_NETWORK_PATH)

/* Pods' interfaces cannot be cached, so only this many healthy targets of a group are looked up,
 * and as many others. Nearly all Pods of a Service have the same groups. */
enum { MOST_ADDRESSES = 10 };
enum { MOST_SHOWN_GROUPS = 20 };

enum flow { FLOW_TCP, FLOW_UDP, FLOW_PROBE, FLOWS };

/* The targets that have the same groups and ports, and so the same verdict. */
struct cohort {
    struct security_groups groups;
    int port, probe_port;
    bool healthy;
    bool in_doubt[FLOWS]; /* what their health does not prove */
    struct culprits targets;
    struct strings addresses;
};

struct survey {
    struct judge *judge;
    const struct pool *pool;
    bool health_proves_traffic;
    bool any_passes;       /* some target gets both traffic and probes, as far as is known */
    unsigned addresses[2]; /* that were looked up: of other targets, and of healthy ones */
    struct map by_key;
    struct cohorts LIST_OF(struct cohort *) cohorts;
};

static struct strings groups_in_prefix(const struct survey *survey, const struct backend *backend)
{
    struct arena *arena = survey->pool->scratch;
    const struct interfaces *interfaces = aws_find(survey->judge, RESOURCE_NODE_INTERFACES,
                                                   aws_instance_of(backend->node), NETWORK_PATH);
    const char *address = backend->id;
    struct peer pod = {.addresses = ranges_parse(arena, (struct strings){&address, 1}, NULL)};

    for (unsigned i = 0; interfaces && i < interfaces->count; i++)
        if (aws_admits(arena, interfaces->items[i].prefixes, pod))
            return interfaces->items[i].groups;
    return (struct strings){0};
}

/* None if they are not known, as for an address outside the VPC. */
static struct strings groups_of(const struct survey *survey, const struct backend *backend)
{
    const struct judge *judge = survey->judge;

    if (!backend->endpoint) {
        const struct instance *instance =
            aws_find(judge, RESOURCE_INSTANCE, backend->id, NETWORK_PATH);

        return instance ? instance->groups : (struct strings){0};
    }

    const struct interfaces *interfaces = aws_find(
        judge, backend->endpoint->ipv6 ? RESOURCE_IPV6_INTERFACES : RESOURCE_IPV4_INTERFACES,
        backend->id, NETWORK_PATH);

    if (!interfaces)
        return (struct strings){0};
    for (unsigned i = 0; i < interfaces->count; i++)
        if (text_is(interfaces->items[i].vpc, judge->balancer->vpc))
            return interfaces->items[i].groups;
    return groups_in_prefix(survey, backend);
}

static struct cohort *cohort_for(struct survey *survey, struct strings ids, struct cohort like)
{
    struct arena *arena = survey->pool->scratch;
    const char *key = arena_printf(arena, "%s %d %d %d", strings_join(arena, ids, " "), like.port,
                                   like.probe_port, like.healthy);
    struct cohort *cohort = map_get(&survey->by_key, key);

    if (cohort)
        return cohort;
    cohort = ARENA_NEW(arena, struct cohort);
    *cohort = like;
    cohort->groups = aws_find_groups(survey->judge, ids, NETWORK_PATH);
    map_put(&survey->by_key, key, cohort);
    *LIST_PUSH(arena, &survey->cohorts) = cohort;
    return cohort;
}

static void survey_target(struct survey *survey, const struct backend *backend)
{
    const struct pool *pool = survey->pool;
    bool healthy = backend->target->state == TARGET_HEALTHY;
    struct cohort like = {
        .port = backend->port, .probe_port = aws_probe_port(pool, backend), .healthy = healthy};

    like.in_doubt[FLOW_TCP] =
        pool->tcp && !(healthy && survey->health_proves_traffic && like.port == like.probe_port);
    like.in_doubt[FLOW_UDP] = pool->udp;
    like.in_doubt[FLOW_PROBE] = !healthy && !aws_probe_is_futile(pool, backend);
    if (!like.in_doubt[FLOW_TCP] && !like.in_doubt[FLOW_UDP]) {
        survey->any_passes = true;
        return;
    }
    if (pool->by_address && ++survey->addresses[healthy] > MOST_ADDRESSES)
        return;

    struct strings ids = groups_of(survey, backend);
    struct cohort *cohort = ids.count ? cohort_for(survey, ids, like) : NULL;

    if (!cohort || !cohort->groups.count) {
        survey->any_passes |= healthy;
        return;
    }
    aws_add_culprit(survey->judge, pool, &cohort->targets, backend, "blocked",
                    aws_needed_since(survey->judge, backend));
    if (backend->endpoint)
        strings_add(pool->scratch, &cohort->addresses, backend->id);
    for (unsigned i = 0; !backend->endpoint && i < backend->node->addresses.count; i++)
        strings_add(pool->scratch, &cohort->addresses, backend->node->addresses.items[i]);
}

static int port_of(const struct cohort *cohort, enum flow flow)
{
    return flow == FLOW_PROBE ? cohort->probe_port : cohort->port;
}

static bool may_leave(const struct survey *survey, const struct cohort *cohort, enum flow flow)
{
    const struct details *details = survey->judge->details;
    struct arena *arena = survey->pool->scratch;
    const char *everyone = aws_everyone(survey->pool);

    if (!aws_was_read(details, DETAIL_SECURITY_GROUPS))
        return true;
    for (unsigned i = 0; i < details->groups.count; i++)
        if (!details->groups.items[i]->lists_outbound_rules)
            return true;

    struct strings admitted =
        aws_admitted(arena, details->groups, OUTBOUND, flow == FLOW_UDP, port_of(cohort, flow));

    if (!details->groups.count || strings_have(admitted, everyone))
        return true;

    struct peer targets = {
        .addresses = ranges_parse(
            arena, cohort->addresses.count ? cohort->addresses : (struct strings){&everyone, 1},
            NULL)};

    for (unsigned i = 0; i < cohort->groups.count; i++)
        strings_add(arena, &targets.groups, cohort->groups.items[i]->id);
    return aws_may_admit(arena, admitted, targets);
}

static bool may_enter(const struct survey *survey, const struct cohort *cohort, enum flow flow)
{
    struct strings admitted = aws_admitted(survey->pool->scratch, cohort->groups, INBOUND,
                                           flow == FLOW_UDP, port_of(cohort, flow));

    return flow == FLOW_PROBE
               ? aws_admits_balancer(survey->judge, survey->pool, admitted)
               : aws_admits_clients(survey->judge, survey->pool, flow == FLOW_UDP, admitted);
}

struct blockages LIST_OF(struct blockage);

static void find_blockages(struct survey *survey, const struct cohort *cohort, bool outbound,
                           struct blockages *blockages)
{
    bool blocked[FLOWS];

    for (enum flow flow = 0; flow < FLOWS; flow++)
        blocked[flow] =
            cohort->in_doubt[flow] && !(outbound ? may_leave : may_enter)(survey, cohort, flow);

    bool one_rule = blocked[FLOW_TCP] && blocked[FLOW_PROBE] && cohort->port == cohort->probe_port;

    for (enum flow flow = 0; flow < FLOWS; flow++) {
        if (!blocked[flow] || (flow == FLOW_PROBE && (one_rule || survey->pool->repeats)))
            continue;
        /* A target that passes its probes is sent traffic, and loses it. */
        *LIST_PUSH(survey->pool->scratch, blockages) = (struct blockage){
            .groups = cohort->groups,
            .outbound = outbound,
            .udp = flow == FLOW_UDP,
            .port = port_of(cohort, flow),
            .clients = flow != FLOW_PROBE,
            .probes = flow == FLOW_PROBE || (flow == FLOW_TCP && one_rule),
            .severity = blocked[FLOW_PROBE] ? SEVERITY_WARNING : SEVERITY_CRITICAL,
            .targets = &cohort->targets,
        };
    }
}

/* A probe that passes on the traffic port proves the way for clients that look like it. On an
 * internal NLB that is open to all, whoever else is in its subnets is such a client. */
static bool health_proves_traffic(const struct judge *judge, const struct pool *pool)
{
    return aws_client_address(judge, pool, false, false) == CLIENT_ADDRESS_HIDDEN ||
           (judge->balancer->internal && !aws_limits_clients(judge));
}

static bool is_in_use(const struct backend *backend)
{
    return aws_should_be_healthy(backend) && backend->target->state != TARGET_STOPPED;
}

/* A target that the controller may drop needs no rule, unless there is no other. */
static void survey_targets(struct survey *survey)
{
    bool any_eligible = false;

    EACH_BACKEND (backend, survey->pool)
        any_eligible |= backend->eligible && is_in_use(backend);
    EACH_BACKEND (backend, survey->pool)
        if (is_in_use(backend) && (backend->eligible || !any_eligible))
            survey_target(survey, backend);
    map_free(&survey->by_key);
}

void aws_judge_target_firewalls(struct judge *judge, const struct pool *pool)
{
    struct survey survey = {judge, pool, health_proves_traffic(judge, pool)};
    struct strings *shown = &judge->verdict.traffic.node_firewalls;
    struct blockages blockages = {0};

    survey_targets(&survey);
    for (unsigned i = 0; i < survey.cohorts.count; i++) {
        const struct cohort *cohort = survey.cohorts.items[i];
        unsigned before = blockages.count;

        if (!cohort->groups.count)
            continue;
        for (unsigned j = 0; j < cohort->groups.count && shown->count < MOST_SHOWN_GROUPS; j++)
            strings_add_once(judge->arena, shown, cohort->groups.items[j]->id);
        /* Probes that pass in spite of the outbound rules show that those are not the whole story.
         */
        if (!cohort->healthy || may_leave(&survey, cohort, FLOW_PROBE))
            find_blockages(&survey, cohort, true, &blockages);
        find_blockages(&survey, cohort, false, &blockages);
        survey.any_passes |= blockages.count == before;
    }
    for (unsigned i = 0; i < blockages.count && i < MOST_FAULTS_OF_A_CHECK; i++) {
        struct blockage *blockage = &blockages.items[i];

        /* When every probe fails, an NLB sends to all targets. That loses traffic only if some of
         * them have no Pod. A classic load balancer sends to none. */
        if (!survey.any_passes && (blockage->clients || pool->local || !pool->group))
            blockage->severity = SEVERITY_CRITICAL;
        aws_report_blockage(judge, pool, blockage);
    }
}
