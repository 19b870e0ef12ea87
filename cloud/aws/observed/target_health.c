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
    struct service_ports ports = judge->service->ports;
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
    if (!pool->group && ports.count > 1 && port == ports.items[0].node_port &&
        text_is(pool->probe->protocol, "TCP"))
        return (struct diagnosis){
            arena_printf(arena,
                         "the probe of the Service's first port, %d, decides for all ports of a "
                         "classic load balancer; the Pods may not answer there, or a network ACL "
                         "or a NetworkPolicy may block it",
                         ports.items[0].port),
            fix_or(arena,
                   fix_text(arena, "have the Pods answer on the targetPort of port %d",
                            ports.items[0].port),
                   "put a port that they answer on first in spec.ports")};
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

static struct diagnosis explain_stopped(const struct judge *judge, const struct pool *pool)
{
    struct arena *arena = judge->arena;

    if (pool->by_address)
        return (struct diagnosis){"AWS calls these addresses unusable as targets",
                                  fix_text(arena, "replace these Pods, so that they get other "
                                                  "addresses")};
    return (struct diagnosis){
        "AWS says that these instances are stopped or terminated, though their Nodes are ready",
        fix_text(arena, "start or replace the instances")};
}

static const char *probe_in_words(struct arena *arena, const struct pool *pool, int port)
{
    const char *path = pool->probe->path;

    return arena_printf(arena, "the %s probe of port %d%s%s",
                        text_first(pool->probe->protocol, "TCP"), port, path ? ", path " : "",
                        path ? path : "");
}

void aws_judge_health(struct judge *judge, const struct pool *pool)
{
    struct arena *arena = judge->arena;
    struct culprits failing = {0};
    bool any_probed = false;
    int port = 0;

    EACH_BACKEND (backend, pool) {
        if (!aws_should_be_healthy(backend))
            continue;

        enum target_state state = backend->target->state;

        if ((state != TARGET_UNHEALTHY && state != TARGET_STOPPED) ||
            aws_probe_is_futile(pool, backend))
            return;
        any_probed |= state == TARGET_UNHEALTHY;
        port = aws_probe_port(pool, backend);
        aws_add_culprit(judge, pool, &failing, backend, "unhealthy", 0);
    }
    if (!failing.count)
        return;

    struct diagnosis diagnosis =
        any_probed ? explain_failure(judge, pool, port) : explain_stopped(judge, pool);
    const char *names = aws_culprit_names(judge, &failing);
    const char *actual =
        !any_probed
            ? arena_printf(arena, "the load balancer cannot use %s", names)
            : arena_printf(arena, "%s fails on %s, so %s", probe_in_words(arena, pool, port), names,
                           pool->group
                               ? "the NLB cannot tell good targets from bad, and may send to all"
                               : "the load balancer sends them nothing");

    aws_add_fault(judge, (struct traffic_fault){CHECK_TARGET_HEALTH,
                                                pool->group ? SEVERITY_WARNING : SEVERITY_CRITICAL,
                                                HOP_TARGETS,
                                                aws_about_pool(judge, pool, "a healthy target"),
                                                aws_about_pool(judge, pool, actual),
                                                diagnosis.cause, diagnosis.fix, failing.items});
}
