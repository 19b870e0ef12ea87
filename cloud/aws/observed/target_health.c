/* The check `target-health`: does any target that should be healthy pass its probe? */
#include "aws/observed/fields.h"
#include "aws/observed/judge.h"

static bool is_container_port(const struct service *service, int port)
{
    bool found = false;

    for (unsigned i = 0; i < service->ports.count; i++) {
        if (service->ports.items[i].node_port == port)
            return false;
        found |= service->ports.items[i].target_port == port;
    }
    return found;
}

static struct diagnosis explain_failure(const struct judge *judge, const struct pool *pool,
                                        int port)
{
    struct arena *arena = judge->arena;
    const struct annotation *asked =
        annotations_requested(judge->comparison->annotations, KEY("healthcheck-port")).annotation;

    if (!pool->by_address && asked && is_container_port(judge->service, port))
        return (struct diagnosis){
            arena_printf(arena,
                         "the probe goes to port %d of the Nodes, but that is the containers' port",
                         port),
            fix_remove_annotation(arena, asked->written_key)};
    if (pool->local && port == judge->service->health_check_node_port)
        return (struct diagnosis){
            "kube-proxy, or what replaces it, answers this probe: it may be down or behind on "
            "these Nodes, the probe may have the wrong protocol, or a network ACL may block it",
            fix_text(arena, "check kube-proxy on these Nodes, and that they answer HTTP on port %d",
                     port)};
    return (struct diagnosis){
        arena_printf(
            arena,
            "the Pods are ready, so the probe may have the wrong port, protocol or path%s, "
            "or a network ACL or a NetworkPolicy may block it",
            pool->group && text_is(pairs_get(pool->group->attributes, ATTRIBUTE_PROXY), "true")
                ? ", its port may not expect the PROXY header"
                : ""),
        fix_text(arena, "send that probe to a target from within the VPC, and then correct the "
                        "application or the annotations " KEY("healthcheck-*"))};
}

void aws_judge_health(struct judge *judge, const struct pool *pool)
{
    struct arena *arena = judge->arena;
    struct culprits failing = {0};
    int port = 0;

    EACH_BACKEND (backend, pool) {
        if (!backend->target || !backend->serves)
            continue;

        enum target_state state = backend->target->state;

        if (state == TARGET_HEALTHY)
            return;
        if (!aws_should_be_healthy(backend))
            continue;

        if ((state != TARGET_UNHEALTHY && state != TARGET_STOPPED) ||
            aws_probe_is_futile(pool, backend))
            return;
        port = aws_probe_port(pool, backend);
        aws_add_culprit(judge, pool, &failing, backend, "unhealthy", 0);
    }
    if (!failing.count)
        return;

    struct diagnosis diagnosis = explain_failure(judge, pool, port);
    const char *path = pool->probe->path;
    const char *actual =
        arena_printf(arena, "the %s probe of port %d%s%s fails on %s, so %s",
                     text_first(pool->probe->protocol, "TCP"), port, path ? ", path " : "",
                     path ? path : "", aws_culprit_names(judge, &failing),
                     pool->group ? "the NLB cannot tell good targets from bad, and may send to all"
                                 : "the load balancer sends them nothing");

    aws_add_fault(judge, (struct traffic_fault){CHECK_TARGET_HEALTH,
                                                pool->group ? SEVERITY_WARNING : SEVERITY_CRITICAL,
                                                HOP_TARGETS,
                                                aws_about_pool(judge, pool, "a healthy target"),
                                                aws_about_pool(judge, pool, actual),
                                                diagnosis.cause, diagnosis.fix, failing.items});
}
