/* Which Nodes or endpoints each controller registers, and which target each of them is. */
#include <stdlib.h>
#include <string.h>

#include "aws/expected/syntax.h"
#include "aws/observed/judge.h"

const char *aws_instance_of(const struct node *node)
{
    if (!node || !node->provider_id)
        return NULL;

    /* Both controllers also take a bare id. */
    const char *slash = strrchr(node->provider_id, '/');
    const char *id = slash ? slash + 1 : node->provider_id;

    return text_starts(id, "i-") ? id : NULL;
}

const char *aws_zone_of(const struct judge *judge, const struct backend *backend)
{
    static const char prefix[] = "aws:///";

    if (backend->endpoint)
        return text_first(backend->target ? backend->target->zone : NULL, backend->endpoint->zone);
    if (text_starts(backend->node->provider_id, prefix)) {
        const char *zone = backend->node->provider_id + sizeof prefix - 1;
        const char *end = strchr(zone, '/');

        if (end && end > zone)
            return arena_strndup(judge->arena, zone, (size_t)(end - zone));
    }
    return pairs_get(backend->node->labels, "topology.kubernetes.io/zone");
}

bool aws_is_required(const struct backend *backend)
{
    return backend->eligible && backend->id;
}

bool aws_should_be_healthy(const struct backend *backend)
{
    return backend->target && backend->serves && !backend->wrong_zone;
}

int aws_probe_port(const struct pool *pool, const struct backend *backend)
{
    long port;

    if (backend->target && backend->target->probe_port)
        return backend->target->probe_port;
    return pool->probe->port && text_to_long(pool->probe->port, &port) ? (int)port : backend->port;
}

bool aws_probe_is_futile(const struct pool *pool, const struct backend *backend)
{
    return !pool->tcp && aws_probe_port(pool, backend) == backend->port;
}

static bool is_selected(const struct judge *judge, struct pairs selector, const struct node *node)
{
    for (unsigned i = 0; i < selector.count; i++) {
        const char *value = pairs_get(node->labels, selector.items[i].key);
        bool any_value =
            judge->controller == CONTROLLER_CLOUD && text_empty(selector.items[i].value);

        if (!value || !(any_value || text_is(value, selector.items[i].value)))
            return false;
    }
    return true;
}

/* Where releases differ, a Node counts as left out. That only means that it may be absent. */
static bool is_left_out(const struct judge *judge, const struct node *node)
{
    if (node->ready != NODE_READY_TRUE || node->deleting ||
        pairs_get(node->labels, "node.kubernetes.io/exclude-from-external-load-balancers") ||
        pairs_get(node->taints, "ToBeDeletedByClusterAutoscaler") ||
        text_is(pairs_get(node->labels, "eks.amazonaws.com/compute-type"), "fargate"))
        return true;
    return judge->controller != CONTROLLER_CLOUD &&
           (pairs_get(node->labels, "alpha.service-controller.kubernetes.io/exclude-balancer") ||
            pairs_get(node->labels, "node-role.kubernetes.io/master") ||
            text_is(pairs_get(node->taints, "karpenter.sh/disrupted"), "NoSchedule"));
}

static bool is_serving(const struct endpoint *endpoint)
{
    /* With publishNotReadyAddresses, every endpoint is ready. */
    return endpoint->ready && endpoint->serving && !endpoint->terminating;
}

static void add_nodes(const struct judge *judge, struct pool *pool)
{
    const struct backends *backends = judge->comparison->backends;
    const char *labels = aws_asked(judge, KEY("target-node-labels"));
    struct pairs selector = judge->controller == CONTROLLER_CLOUD
                                ? aws_loose_pairs(pool->scratch, labels)
                                : aws_strict_pairs(pool->scratch, labels);
    struct map with_pod = {0};
    bool any_serves = false;

    for (unsigned i = 0; i < backends->endpoints.count; i++) {
        struct endpoint *endpoint = &backends->endpoints.items[i];

        /* A classic load balancer's one probe decides for all of its ports. */
        if (!is_serving(endpoint) || (pool->group && !endpoint_port(endpoint, pool->port->name)))
            continue;
        any_serves = true;
        if (pool->local && endpoint->node_name)
            map_put(&with_pod, endpoint->node_name, endpoint);
    }
    for (unsigned i = 0; i < backends->nodes.count; i++) {
        const struct node *node = backends->nodes.items[i];

        pool->backends.items[pool->backends.count++] = (struct backend){
            .id = aws_instance_of(node),
            .node = node,
            .port = pool->port->node_port,
            .eligible = !is_left_out(judge, node) && is_selected(judge, selector, node),
            .serves = pool->local ? map_get(&with_pod, node->name) != NULL : any_serves,
        };
    }
    map_free(&with_pod);
}

static void add_endpoints(const struct judge *judge, struct pool *pool)
{
    const struct backends *backends = judge->comparison->backends;

    for (unsigned i = 0; i < backends->endpoints.count; i++) {
        const struct endpoint *endpoint = &backends->endpoints.items[i];
        int port = endpoint_port(endpoint, pool->port->name);

        if (port)
            pool->backends.items[pool->backends.count++] = (struct backend){
                .id = endpoint->address,
                .node = nodes_find(backends->nodes, endpoint->node_name),
                .endpoint = endpoint,
                .port = port,
                .eligible = endpoint->ready && !endpoint->terminating && endpoint->is_pod &&
                            endpoint->ipv6 == pool->group->ipv6,
                .serves = is_serving(endpoint),
            };
    }
}

static const struct target *target_of(const struct pool *pool, const struct backend *backend)
{
    const struct targets *targets = pool->targets;
    struct target key = {backend->id, .port = pool->group ? (uint16_t)backend->port : 0};

    if (!backend->id || !targets->count)
        return NULL;

    const struct target *target =
        bsearch(&key, targets->items, targets->count, sizeof key, aws_compare_targets);

    return target && target->state != TARGET_DRAINING ? target : NULL;
}

static bool is_in_wrong_zone(const struct judge *judge, const struct pool *pool,
                             const struct backend *backend)
{
    enum target_state state = backend->target->state;
    struct strings zones = judge->balancer->zones;

    if (pool->group ? state != TARGET_UNUSED : state == TARGET_HEALTHY)
        return false;

    const char *zone = aws_zone_of(judge, backend);

    /* A target is also unused for a moment when its group is new. */
    return zone && zones.count ? !strings_have(zones, zone) && !text_is(zone, "all")
                               : state == TARGET_UNUSED;
}

/* A Node that is not ready may stay registered. Only a passed probe shows that it still answers. */
static bool is_on_dead_node(const struct backend *backend)
{
    return !backend->endpoint && backend->node->ready != NODE_READY_TRUE &&
           !(backend->target && backend->target->state == TARGET_HEALTHY);
}

void aws_match_backends(const struct judge *judge, struct pool *pool)
{
    const struct backends *backends = judge->comparison->backends;
    const struct targets *targets = pool->targets;
    unsigned most = pool->by_address ? backends->endpoints.count : backends->nodes.count;
    bool *is_matched = arena_alloc(pool->scratch, targets->count * sizeof *is_matched);

    pool->backends.items = arena_alloc(pool->scratch, most * sizeof *pool->backends.items);
    (pool->by_address ? add_endpoints : add_nodes)(judge, pool);
    for (unsigned i = 0; i < pool->backends.count; i++) {
        struct backend *backend = &pool->backends.items[i];

        backend->target = target_of(pool, backend);
        backend->serves &= !is_on_dead_node(backend);
        if (!backend->target)
            continue;
        is_matched[backend->target - targets->items] = true;
        backend->wrong_zone = is_in_wrong_zone(judge, pool, backend);
    }
    for (unsigned i = 0; i < targets->count; i++)
        if (!is_matched[i] && targets->items[i].state != TARGET_DRAINING)
            *LIST_PUSH(pool->scratch, &pool->strangers) = &targets->items[i];
}
