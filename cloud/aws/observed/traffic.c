#include "aws/observed/traffic.h"

#include "aws/observed/fields.h"
#include "aws/observed/judge.h"

/* The first of the Service's ports that the listener carries, or NULL. */
static const struct service_port *port_behind(const struct service *service,
                                              const struct pool *pool)
{
    for (unsigned i = 0; i < service->ports.count; i++) {
        const struct service_port *port = &service->ports.items[i];

        if (port->port == pool->listener->port &&
            (text_is(port->protocol, "UDP") ? pool->udp : pool->tcp))
            return port;
    }
    return NULL;
}

/* Returns false if the listener sends nothing to a target group of this Service. */
static bool find_target_group(const struct judge *judge, struct pool *pool)
{
    struct forwards forwards = pool->listener->forwards;

    if (!aws_was_read(judge->details, DETAIL_TARGET_GROUPS) ||
        judge->details->errors[DETAIL_TARGET_GROUP_TAGS])
        return false;
    pool->group = aws_own_target_group(judge->arena, judge->details, pool->listener);
    if (!pool->group)
        return false;
    for (unsigned i = 0; i < forwards.count; i++)
        if (forwards.items[i].group == pool->group &&
            (forwards.count == 1 || !text_is(forwards.items[i].weight, "0")))
            pool->arn = forwards.items[i].arn;
    pool->probe = &pool->group->probe;
    pool->by_address = text_is(pool->group->target_type, "ip");
    return pool->arn && (pool->by_address || text_is(pool->group->target_type, "instance"));
}

/* The cloud controller's targets have the port of their listener or group. If that is not the node
 * port, `listeners` says so, and all else follows from it. */
static bool has_wrong_backend_port(const struct judge *judge, const struct pool *pool)
{
    const char *port = pool->group ? pool->group->port : pool->listener->backend_port;

    return judge->controller == CONTROLLER_CLOUD &&
           !text_is(port, arena_printf(judge->arena, "%d", pool->port->node_port));
}

static void count_targets(struct judge *judge, const struct pool *pool)
{
    struct target_count count = {pool->group ? pool->scope : NULL};

    for (unsigned i = 0; i < pool->targets->count; i++) {
        count.registered += pool->targets->items[i].state != TARGET_DRAINING;
        count.healthy += pool->targets->items[i].state == TARGET_HEALTHY;
    }
    EACH_BACKEND (backend, pool)
        count.expected += aws_is_required(backend);
    *LIST_PUSH(judge->arena, &judge->verdict.traffic.targets) = count;
}

/* Pods that have just come are not registered yet, or have not been probed often enough. */
static check_set unsettled_checks(const struct pool *pool)
{
    bool any_serves = false, any_registered = false, any_healthy = false;

    EACH_BACKEND (backend, pool) {
        any_serves |= backend->serves && !aws_probe_is_futile(pool, backend);
        any_registered |= aws_should_be_healthy(backend);
        any_healthy |=
            backend->serves && backend->target && backend->target->state == TARGET_HEALTHY;
    }
    if (!any_serves || any_healthy)
        return 0;
    return CHECK_BIT(CHECK_TARGET_HEALTH) | (any_registered ? 0 : CHECK_BIT(CHECK_NETWORK_PATH));
}

static bool is_asked_for(const struct judge *judge, enum check check)
{
    return judge->comparison->traffic_checks & CHECK_BIT(check);
}

static void judge_pool(struct judge *judge, struct pool *pool)
{
    pool->scratch = arena_new();
    pool->local = judge->service->local_traffic && !pool->by_address;
    aws_match_backends(judge, pool);
    judge->verdict.traffic.unsettled |= unsettled_checks(pool);
    if (!pool->repeats)
        count_targets(judge, pool);
    if (!pool->repeats && is_asked_for(judge, CHECK_TARGETS)) {
        aws_judge_targets(judge, pool);
        aws_judge_zones(judge, pool);
    }
    if (!pool->repeats && is_asked_for(judge, CHECK_TARGET_HEALTH))
        aws_judge_health(judge, pool);
    if (is_asked_for(judge, CHECK_NETWORK_PATH))
        aws_judge_target_firewalls(judge, pool);
    arena_free(pool->scratch);
}

/* Returns false if its targets have not been read. */
static bool judge_listener(struct judge *judge, const struct listener *listener)
{
    const struct classic *classic = judge->balancer->classic;
    const char *transport = aws_transport(listener);
    struct pool pool = {
        .listener = listener,
        .scope = aws_port_scope(judge->arena, listener->port),
        .probe = classic ? &classic->probe : NULL,
        .tcp = text_starts(transport, "TCP"),
        .udp = !text_is(transport, "TCP"),
        .repeats = classic && judge->verdict.traffic.targets.count,
    };

    pool.port = port_behind(judge->service, &pool);
    if (!pool.port)
        return true;
    if (is_asked_for(judge, CHECK_NETWORK_PATH))
        aws_judge_own_groups(judge, &pool);
    if ((!classic && !find_target_group(judge, &pool)) || has_wrong_backend_port(judge, &pool))
        return true;
    pool.targets =
        classic ? aws_find(judge, RESOURCE_CLASSIC_TARGETS, judge->balancer->name, TRAFFIC_CHECKS)
                : aws_find(judge, RESOURCE_TARGETS, pool.arn, TRAFFIC_CHECKS);
    if (pool.targets)
        judge_pool(judge, &pool);
    return pool.targets != NULL;
}

/* The listener whose node port a classic load balancer probes goes first, so that one rule which
 * blocks both its traffic and the probes is one fault. */
static unsigned first_listener(const struct judge *judge)
{
    const struct classic *classic = judge->balancer->classic;
    struct listeners listeners = judge->details->listeners;

    for (unsigned i = 0; classic && i < listeners.count; i++)
        if (text_is(listeners.items[i].backend_port, classic->probe.port))
            return i;
    return 0;
}

struct traffic_verdict aws_judge_traffic(struct arena *arena, const char *region,
                                         const struct comparison *comparison,
                                         const struct details *details, struct record_finder finder)
{
    struct judge judge = {
        .arena = arena,
        .region = region,
        .comparison = comparison,
        .service = comparison->annotations->service,
        .details = details,
        .balancer = details->match.in_use,
        .controller = aws_made_by(arena, comparison->annotations, details->match.in_use),
        .finder = finder,
    };
    bool has_targets = true;

    if (!aws_was_read(details, DETAIL_LISTENERS))
        return judge.verdict;

    struct listeners listeners = details->listeners;
    unsigned first = first_listener(&judge);

    for (unsigned i = 0; i < listeners.count; i++)
        has_targets &= judge_listener(&judge, &listeners.items[(first + i) % listeners.count]);
    /* A policy that denies the targets denies the routes too, so that call is saved. */
    if (has_targets && is_asked_for(&judge, CHECK_NETWORK_PATH))
        aws_judge_routes(&judge);
    return judge.verdict;
}

void aws_cover_traffic(const struct details *details, check_set checks, struct lb *have)
{
    static const check_set needed_by[DETAIL_COUNT] = {
        [DETAIL_LISTENERS] = TRAFFIC_CHECKS,
        [DETAIL_TARGET_GROUPS] = TRAFFIC_CHECKS,
        [DETAIL_TARGET_GROUP_TAGS] = TRAFFIC_CHECKS,
        [DETAIL_SECURITY_GROUPS] = CHECK_BIT(CHECK_NETWORK_PATH),
    };

    for (enum detail detail = 0; detail < DETAIL_COUNT; detail++)
        if (details->errors[detail])
            lb_cover(have, checks & needed_by[detail],
                     details->errors[detail] == ERROR_DENIED ? COVERAGE_DENIED : COVERAGE_FAILED);
    lb_cover(have, checks, COVERED);
}
