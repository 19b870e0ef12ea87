/* The health probe of one rule. */
#include "azure/expected/expected.h"

enum { DEFAULT_INTERVAL = 5, DEFAULT_COUNT = 2, LONGEST_DETECTION = 120, LAST_PORT = 65535 };

/* The port's own key beats the Service's. A senseless one is returned too. */
static struct annotation *setting(const struct plan *plan, int port, const char *port_key,
                                  const char *service_key)
{
    struct annotation *annotation =
        annotations_find(plan->annotations, azure_port_key(port_key, port).text);
    return annotation || !service_key ? annotation
                                      : annotations_find(plan->annotations, service_key);
}

static struct annotation *path_wish(const struct plan *plan, const struct service_port *port)
{
    struct annotation *annotation =
        setting(plan, port ? port->port : 0, KEY_PORT_PROBE_PATH, KEY_PROBE_PATH);
    return annotation && !text_empty(annotation->meant) ? annotation : NULL;
}

static void drop_path(const struct plan *plan, const struct service_port *port,
                      struct probe_paths *paths, const char *reason, const char *fix)
{
    struct annotation *annotation = path_wish(plan, port);
    if (annotation)
        *LIST_PUSH(plan->arena, &paths->dropped) = (struct dropped_path){
            annotation,
            arena_printf(plan->arena, "%s has no effect, as %s", annotation->key, reason), fix};
}

static void use_path(const struct plan *plan, struct probe_paths *paths, const char *path)
{
    if (path)
        strings_add_once(plan->arena, &paths->in_use, path);
}

static long expect_timing_value(struct sheet sheet, const char *name, struct annotation *annotation,
                                long otherwise)
{
    long value = otherwise;
    if (!annotation)
        sheet_number(sheet, name, (int)value);
    else if (annotation->meant && text_to_long(annotation->meant, &value))
        sheet_text(sheet, name, annotation->meant)->annotation = annotation;
    return value > 0 && value < LONGEST_DETECTION ? value : otherwise;
}

static void expect_timing(const struct plan *plan, struct sheet sheet, int port)
{
    struct annotation *interval = setting(plan, port, KEY_PORT_PROBE_INTERVAL, KEY_PROBE_INTERVAL);
    struct annotation *count = setting(plan, port, KEY_PORT_PROBE_COUNT, KEY_PROBE_COUNT);
    long seconds = expect_timing_value(sheet, FIELD_INTERVAL, interval, DEFAULT_INTERVAL);
    long times = expect_timing_value(sheet, FIELD_COUNT, count, DEFAULT_COUNT);
    if (seconds * times < LONGEST_DETECTION || !interval || !count ||
        count->problem != PROBLEM_NONE)
        return;
    annotation_set_problem(
        interval, PROBLEM_INVALID,
        arena_printf(plan->arena,
                     "%ld probes, %ld seconds apart, take %d seconds or more, so the "
                     "controller refuses them, and then applies no change to the Service",
                     times, seconds, LONGEST_DETECTION),
        arena_printf(plan->arena, "lower %s or %s, until their product is under %d", interval->key,
                     count->key, LONGEST_DETECTION));
}

/* AKS turns this mode on where no azure.json shows it, so a rule that uses it is believed. */
static void expect_shared(const struct plan *plan, struct sheet sheet, const struct rule *rule,
                          struct probe_paths *paths)
{
    const struct azure_config *config = plan->config;
    if (!config->shared_probe_path) {
        use_path(plan, paths, rule->probe->path);
        return;
    }
    const char *origin = "the shared probe mode in the cloud config";
    sheet_text(sheet, FIELD_PROTOCOL, "HTTP")->origin = origin;
    sheet_number(sheet, FIELD_PORT, config->shared_probe_port)->origin = origin;
    sheet_text(sheet, FIELD_PATH, config->shared_probe_path)->origin = origin;
    sheet_number(sheet, FIELD_INTERVAL, DEFAULT_INTERVAL);
    sheet_number(sheet, FIELD_COUNT, DEFAULT_COUNT);
    use_path(plan, paths, config->shared_probe_path);
}

static void expect_local(const struct plan *plan, struct sheet sheet, struct probe_paths *paths)
{
    int port = plan->service->health_check_node_port;
    sheet_text(sheet, FIELD_PROTOCOL, "HTTP")->origin = "spec.externalTrafficPolicy";
    if (port)
        sheet_number(sheet, FIELD_PORT, port)->origin = "spec.healthCheckNodePort";
    sheet_text(sheet, FIELD_PATH, "/healthz")->origin = "spec.externalTrafficPolicy";
    expect_timing(plan, sheet, port);
    use_path(plan, paths, "/healthz");
}

/* 0 if it has no node port yet, and -1 if the controller refuses it. */
static int resolve_port(const struct service *service, const char *text)
{
    long number = -1;
    bool numeric = text_to_long(text, &number);
    for (unsigned i = 0; i < service->ports.count; i++) {
        const struct service_port *port = &service->ports.items[i];
        if (numeric ? port->port == number : text_is_nocase(port->name, text))
            return port->node_port;
    }
    return number > 0 && number <= LAST_PORT ? (int)number : -1;
}

static void expect_own_port(const struct plan *plan, struct sheet sheet,
                            const struct service_port *port)
{
    struct annotation *annotation = setting(plan, port->port, KEY_PORT_PROBE_PORT, NULL);
    int number = annotation ? resolve_port(plan->service, annotation->meant) : port->node_port;
    if (number > 0) {
        struct field *field = sheet_number(sheet, FIELD_PORT, number);
        field->annotation = annotation;
        field->origin = "spec.ports";
    } else if (annotation && number < 0) {
        annotation_set_problem(
            annotation, PROBLEM_INVALID,
            arena_printf(plan->arena,
                         "%s is %s, which is neither a port number nor the name of one of the "
                         "Service's ports, so the controller applies no change to the Service",
                         annotation->key, text_quote(plan->arena, annotation->written_value)),
            arena_printf(plan->arena, "set %s to a name or number from spec.ports",
                         annotation->key));
    } else if (plan->service->no_node_ports && !plan->want->rejections.count) {
        plan_obstacle(
            plan, "spec.allocateLoadBalancerNodePorts",
            "Azure probes each port on its node port, and the Service has none",
            "set spec.allocateLoadBalancerNodePorts to true, or give each port a nodePort");
    }
}

static void hint_at_root_path(const struct plan *plan, const struct service_port *port,
                              const char *protocol, bool by_app_protocol)
{
    plan_hint(plan, arena_printf(
                        plan->arena,
                        "%s gives port %d an %s probe on /. Azure sends no traffic to a node "
                        "unless that answers 200, and ingress controllers answer 404. If this is "
                        "one, set " KEY_PROBE_PATH ": /healthz (or its own health path)",
                        by_app_protocol ? "appProtocol" : "the probe protocol annotation",
                        port->port, protocol));
}

static void expect_own(const struct plan *plan, struct sheet sheet, const struct service_port *port,
                       struct probe_paths *paths)
{
    struct arena *arena = plan->arena;
    struct annotation *annotation = setting(plan, port->port, KEY_PORT_PROBE_PROTOCOL,
                                            port->app_protocol ? NULL : KEY_PROBE_PROTOCOL);
    struct annotation *path = path_wish(plan, port);
    expect_own_port(plan, sheet, port);
    expect_timing(plan, sheet, port->port);
    if (annotation && !annotation->meant)
        return;

    const char *asked = annotation ? annotation->meant
                                   : text_trim(arena, port->app_protocol ? port->app_protocol : "");
    bool https = text_is_nocase(asked, "https");
    bool web = text_is_nocase(asked, "http") || (https && !plan->basic);
    const char *protocol = web ? text_upper(arena, asked) : "TCP";
    struct field *field = sheet_text(sheet, FIELD_PROTOCOL, protocol);
    field->annotation = annotation;
    field->origin = port->app_protocol ? "appProtocol in spec.ports" : NULL;
    if (!web) {
        drop_path(plan, port, paths,
                  https ? "the basic SKU turns an HTTPS probe into a TCP one, which has no path"
                        : "the probe is TCP, which has no path",
                  arena_printf(arena, "set %s: http",
                               port->app_protocol || (annotation && annotation->part)
                                   ? azure_port_key(KEY_PORT_PROBE_PROTOCOL, port->port).text
                                   : KEY_PROBE_PROTOCOL));
        return;
    }
    /* A flawed protocol explains the absent path too. */
    sheet_text(sheet, FIELD_PATH, path ? path->meant : "/")->annotation =
        path && (!annotation || annotation->problem == PROBLEM_NONE ||
                 path->problem != PROBLEM_NONE)
            ? path
            : annotation;
    use_path(plan, paths, path ? path->meant : "/");
    if (!path)
        hint_at_root_path(plan, port, protocol, !annotation);
}

static bool takes_local_probe(const struct plan *plan, const struct service_port *tcp_port)
{
    const struct annotations *annotations = plan->annotations;
    if (!plan->service->local_traffic || (azure_switched_on(annotations, KEY_LINK) &&
                                          azure_switched_on(annotations, KEY_LINK_PROXY)))
        return false;
    return !tcp_port || plan_has_ha_rule(plan) ||
           !setting(plan, tcp_port->port, KEY_PORT_PROBE_PORT, NULL);
}

void azure_expect_probe(const struct plan *plan, const char *scope, const struct service_port *port,
                        const struct rule *rule, struct probe_paths *paths)
{
    const struct service_port *tcp_port = port && port_protocol(port) == PROTOCOL_TCP ? port : NULL;
    bool shared = !plan->service->local_traffic &&
                  (plan->config->shared_probe_path || (rule && rule->probe && rule->probe->shared));
    bool local = takes_local_probe(plan, tcp_port);
    sheet_text(plan_sheet(plan, CHECK_HEALTH_CHECK, scope), FIELD_PROBE,
               shared || local || tcp_port ? "present" : NULL);

    struct sheet sheet = plan_sheet(plan, CHECK_HEALTH_CHECK, probe_scope(plan->arena, scope));
    if (shared) {
        expect_shared(plan, sheet, rule, paths);
        drop_path(plan, port, paths, "this cluster has one shared probe for all Services",
                  "remove the path annotation, and rely on the Pods' readiness probes");
    } else if (local) {
        expect_local(plan, sheet, paths);
        drop_path(plan, port, paths,
                  "externalTrafficPolicy: Local has its own probe, on the health-check node port",
                  "remove the path annotation, and rely on the Pods' readiness probes");
    } else if (tcp_port) {
        expect_own(plan, sheet, tcp_port, paths);
    } else {
        drop_path(plan, port, paths, "only TCP ports are probed", "remove the path annotation");
    }
}

/* A path that no probe of the Service will have. */
void azure_expect_paths(const struct plan *plan, const struct probe_paths *paths)
{
    struct field *field = NULL;
    for (unsigned i = 0; i < paths->dropped.count; i++) {
        struct dropped_path dropped = paths->dropped.items[i];
        struct annotation *annotation = dropped.annotation;
        if (strings_have(paths->in_use, annotation->meant) ||
            (field && strings_have(field->values, annotation->meant)))
            continue;
        bool reported_by_field = field && plan->match->fronts.count;
        annotation_set_problem(annotation, reported_by_field ? PROBLEM_EXCUSED : PROBLEM_IGNORED,
                               dropped.cause, dropped.fix);
        if (!field) {
            field = sheet_text(plan_sheet(plan, CHECK_HEALTH_CHECK, NULL), FIELD_PROBE_PATHS, NULL);
            field->match = MATCH_AT_LEAST;
            field->annotation = annotation;
            field->cause = annotation->problem == PROBLEM_IGNORED ? NULL : dropped.cause;
            field->fix = annotation->problem == PROBLEM_IGNORED ? NULL : dropped.fix;
        }
        strings_add(plan->arena, &field->values, annotation->meant);
    }
}
