/* The check `target-health`: does any member pass a rule's probe, by Azure Monitor's metric? */
#include <math.h>

#include "azure/expected/expected.h"
#include "azure/observed/judge.h"
#include "lbdrift/memory.h"

/* The metric has a value for each minute, and lags by up to two. */
enum { ZEROS_NEEDED = 3, METRIC_DELAY = 60 * (ZEROS_NEEDED + 2) };

static const struct series *find_series(struct judge *judge, const struct lane *lane)
{
    if (!rule_needs_probe(lane->rule) || !pool_size(lane->rule->pool))
        return NULL;
    if (text_is(lane->balancer->sku, "basic")) {
        judge_skip(judge, "a basic load balancer has no health metric");
        return NULL;
    }
    if (!lane->matched->address) {
        if (judge->match->unread[ARM_PUBLIC_IP])
            judge_lacks(judge, judge->match->unread[ARM_PUBLIC_IP]);
        return NULL;
    }
    struct resource_id id = lane->balancer->id;
    id.type = ARM_HEALTH;
    const struct health *health = judge_record(judge, id);
    return health ? map_get(&health->series,
                            series_key(judge->scratch, lane->matched->address, lane->rule->port))
                  : NULL;
}

static bool is_down(const struct series *series)
{
    return series && series->zeros >= ZEROS_NEEDED;
}

static const struct service_port *port_of(const struct judge *judge, const struct lane *lane)
{
    struct service_ports ports = judge->service->ports;
    for (unsigned i = 0; i < ports.count; i++)
        if (port_protocol(&ports.items[i]) == PROTOCOL_TCP &&
            rule_for_port(lane->matched, &ports.items[i]) == lane->rule)
            return &ports.items[i];
    return &ports.items[0];
}

static bool is_node_port(const struct service *service, int port)
{
    for (unsigned i = 0; i < service->ports.count; i++)
        if (service->ports.items[i].node_port == port)
            return true;
    return false;
}

static struct annotation *port_annotation(const struct judge *judge, const char *pattern, int port)
{
    return annotations_requested(judge->comparison->annotations, azure_port_key(pattern, port).text)
        .annotation;
}

static const char *port_key(const struct judge *judge, const char *pattern, int port)
{
    return arena_strdup(judge->arena, azure_port_key(pattern, port).text);
}

static bool has_http_probe(const struct lane *lane)
{
    return lane->rule->probe && !text_is(lane->rule->probe->protocol, "TCP");
}

/* For every port whose HTTP probe fails. `*all` says whether no other port has such a probe. */
static struct fix fix_with_tcp_probes(struct judge *judge, bool *all)
{
    struct fix fix = {0};
    *all = true;
    for (unsigned i = 0; i < judge->lanes.count; i++) {
        const struct lane *lane = &judge->lanes.items[i];
        if (!has_http_probe(lane))
            continue;
        if (!is_down(find_series(judge, lane))) {
            *all = false;
            continue;
        }
        const char *key = port_key(judge, KEY_PORT_PROBE_PROTOCOL, port_of(judge, lane)->port);
        fix = fix_merge(judge->arena, fix, fix_set_annotation(judge->arena, key, "tcp"));
    }
    return fix;
}

static struct diagnosis explain_http(struct judge *judge, const struct probe *probe,
                                     const struct service_port *port)
{
    struct arena *arena = judge->arena;
    const struct annotations *annotations = judge->comparison->annotations;
    bool by_app_protocol =
        port->app_protocol && !port_annotation(judge, KEY_PORT_PROBE_PROTOCOL, port->port);
    if (!by_app_protocol && text_is(azure_likely_protocol(port), "tcp") &&
        probe->port == port->node_port)
        return (struct diagnosis){
            arena_printf(arena,
                         "an annotation makes the probe an HTTP request, and by its name or number "
                         "port %d speaks another protocol",
                         port->port),
            fix_set_annotation(arena, port_key(judge, KEY_PORT_PROBE_PROTOCOL, port->port), "tcp")};

    const char *own_key = port_key(judge, KEY_PORT_PROBE_PATH, port->port);
    const char *key =
        port_annotation(judge, KEY_PORT_PROBE_PATH, port->port) ? own_key : KEY_PROBE_PATH;
    const char *path = text_first(probe->path, "/");
    bool all_fail;
    struct fix use_tcp = fix_with_tcp_probes(judge, &all_fail);
    /* The Service-wide path would also change the probes of ports that work. */
    const char *narrowest = all_fail ? key : own_key;
    struct fix fix = fix_edit(arena, "set %s to a path that the Pods answer with 200", narrowest);
    if (text_is(path, "/"))
        fix = fix_warn(arena, fix_set_annotation(arena, narrowest, "/healthz"),
                       "the Pods must answer that path with 200, as ingress-nginx does");
    bool asks_for_tcp =
        by_app_protocol &&
        text_is(annotations_requested(annotations, KEY_PROBE_PROTOCOL).value, "tcp");
    return (struct diagnosis){
        arena_printf(
            arena,
            "%s, and only the status 200 passes. The Pods are ready, so they may answer %s "
            "with another, as an ingress controller does with 404; %s sets the path",
            by_app_protocol ? "the port's appProtocol makes the probe an HTTP request"
                            : "the probe is an HTTP request",
            text_quote(arena, path), key),
        asks_for_tcp ? fix_or_steps(arena, use_tcp, "to keep the HTTP probe", fix)
                     : fix_or_steps(arena, fix, "to test only that the port is open", use_tcp)};
}

static struct diagnosis explain_probe_port(const struct judge *judge, const struct probe *probe,
                                           const struct annotation *annotation)
{
    struct arena *arena = judge->arena;
    struct service_ports ports = judge->service->ports;
    struct diagnosis diagnosis = {
        arena_printf(arena,
                     "%s sends the probe to port %d of the Nodes, which is no node port of the "
                     "Service. A container's port is open there only with hostPort or hostNetwork",
                     annotation->written_key, probe->port),
        fix_remove_annotation(arena, annotation->written_key)};
    for (unsigned i = 0; i < ports.count; i++) {
        if (ports.items[i].target_port != probe->port || !ports.items[i].node_port ||
            port_protocol(&ports.items[i]) != PROTOCOL_TCP)
            continue;
        diagnosis.fix = fix_set_annotation(arena, annotation->written_key,
                                           arena_printf(arena, "%d", ports.items[i].port));
        return diagnosis;
    }
    /* Without the annotation, a Local Service has kube-proxy's probe. */
    if (probe->path && !judge->service->local_traffic)
        diagnosis.fix = fix_warn(arena, diagnosis.fix,
                                 "the port that serves the clients must then answer %s with 200",
                                 text_quote(arena, probe->path));
    diagnosis.fix =
        fix_or(arena, diagnosis.fix,
               "add port %d to spec.ports, with %s: \"true\" so that it gets no clients",
               probe->port, port_key(judge, KEY_PORT_NO_RULE, probe->port));
    return diagnosis;
}

/* The first setting of the lane's probe that is not as the controller sets it, or NULL. A field
 * with a cause of its own is one that the controller does not set. */
static const char *changed_setting(const struct judge *judge, const struct lane *lane)
{
    static const char *const names[] = {FIELD_PROTOCOL, FIELD_PORT, FIELD_PATH};
    const struct comparison *comparison = judge->comparison;
    const char *scope = probe_scope(judge->scratch, lane->scope);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct field *want = lb_find(&comparison->want, CHECK_HEALTH_CHECK, scope, names[i]);
        const struct field *have = lb_find(&comparison->have, CHECK_HEALTH_CHECK, scope, names[i]);
        if (want && have && !want->cause && have->values.count &&
            !strings_have(want->values, have->values.items[0]))
            return names[i];
    }
    return NULL;
}

static struct diagnosis explain(struct judge *judge, const struct lane *lane)
{
    struct arena *arena = judge->arena;
    const struct probe *probe = lane->rule->probe;
    const struct pool *pool = lane->rule->pool;
    const struct service_port *port = port_of(judge, lane);
    const struct annotation *probe_port = port_annotation(judge, KEY_PORT_PROBE_PORT, port->port);
    if (pool->forced_down && pool->forced_down >= pool_size(pool))
        return (struct diagnosis){arena_printf(arena,
                                               "every member of the backend pool %s has the "
                                               "adminState Down, which overrides the probe",
                                               pool->name),
                                  fix_text(arena, "unless the Nodes are being drained, set their "
                                                  "adminState in the pool back to None")};
    if (judge->service->local_traffic && !judge_pool_has_pod(judge, lane))
        return (struct diagnosis){
            arena_printf(
                arena,
                "with externalTrafficPolicy: Local only a Node that has a ready Pod passes, "
                "and the Pods are on Nodes outside the backend pool, such as %s",
                judge_serving_nodes(judge).items[0]->name),
            fix_or(arena,
                   fix_text(arena, "run a Pod on a Node of the pool; the label " EXCLUSION_LABEL
                                   " keeps a Node out"),
                   "set externalTrafficPolicy: Cluster, which hides the clients' addresses from "
                   "the Pods")};
    const char *changed = changed_setting(judge, lane);
    if (changed)
        return (struct diagnosis){
            arena_printf(arena,
                         "the probe's %s is not the one that the Service calls for, which "
                         "may be why it fails",
                         changed),
            fix_text(arena, "follow the fix of the check %s", check_id(CHECK_HEALTH_CHECK))};
    if (probe->shared || probe->port == judge->service->health_check_node_port)
        return (struct diagnosis){
            "kube-proxy, or what replaces it, answers this probe: it may be down, or not listen on "
            "that port",
            fix_text(arena, "check that the Nodes answer HTTP on port %d", probe->port)};
    if (probe_port && !is_node_port(judge->service, probe->port))
        return explain_probe_port(judge, probe, probe_port);
    if (has_http_probe(lane))
        return explain_http(judge, probe, port);
    return (struct diagnosis){"the Pods are ready, so they may not listen on the targetPort, or a "
                              "NetworkPolicy or a firewall on the Nodes may block the probe",
                              fix_text(arena,
                                       "connect to port %d of a Node from within the virtual "
                                       "network, and correct what refuses it",
                                       probe->port)};
}

static void report(struct judge *judge, const struct lane *lane)
{
    struct arena *arena = judge->arena;
    const struct probe *probe = lane->rule->probe;
    struct diagnosis diagnosis = explain(judge, lane);
    double ready_since = judge_ready_since(judge);
    /* The zeros may be from before the Pods were ready. A short grace period shortens this wait. */
    double wait = fmin(METRIC_DELAY, 3 * judge->backends->grace);
    if (wait > 0 && judge->backends->now - ready_since < wait)
        judge->unsettled =
            "its probes failed, but its endpoints are newer than Azure's health metric";
    judge_report(
        judge,
        (struct traffic_fault){
            .severity = SEVERITY_CRITICAL,
            .hop = HOP_TARGETS,
            .expected = arena_printf(arena, "%s: a healthy Node", lane->scope),
            .actual = arena_printf(
                arena,
                "%s: the %s probe of port %d%s%s fails on every Node, so Azure sends them nothing",
                lane->scope, probe->protocol, probe->port, probe->path ? ", path " : "",
                probe->path ? probe->path : ""),
            .cause = diagnosis.cause,
            .fix = diagnosis.fix,
            .items = judge_item(judge, lane->scope, ready_since),
            .shared_by = probe->shared ? arena_printf(arena, "shared probe of load balancer %s",
                                                      lane->balancer->id.name)
                                       : NULL});
}

/* The metric is a share, and so gives the count only roughly. */
static void count_healthy(const struct judge *judge, const struct lane *lane, double percent)
{
    struct target_counts counts = judge->comparison->have.traffic.targets;
    for (unsigned i = 0; i < counts.count; i++)
        if (text_is(counts.items[i].scope, lane->scope))
            counts.items[i].healthy = (int)fmax(
                percent > 0, round(fmin(percent, 100) * counts.items[i].registered / 100));
}

void azure_judge_health(struct judge *judge)
{
    for (unsigned i = 0; i < judge->lanes.count; i++)
        find_series(judge, &judge->lanes.items[i]);
    for (unsigned i = 0; !judge->incomplete && i < judge->lanes.count; i++) {
        const struct lane *lane = &judge->lanes.items[i];
        const struct series *series = find_series(judge, lane);
        /* A gap in the metric does not show that the probe passes again. */
        if (rule_needs_probe(lane->rule) && (!series || (series->zeros && !is_down(series))))
            judge->comparison->have.traffic.unsettled |= CHECK_BIT(CHECK_TARGET_HEALTH);
        if (!series)
            continue;
        count_healthy(judge, lane, series->latest);
        if (is_down(series))
            report(judge, lane);
    }
}
