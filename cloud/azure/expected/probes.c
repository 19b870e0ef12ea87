/* The health probe of one rule. */
#include "azure/expected/expected.h"

enum { DEFAULT_INTERVAL = 5, DEFAULT_COUNT = 2, LONGEST_DETECTION = 120, LAST_PORT = 65535 };

#define READINESS_DECIDES ", and the Pods' readiness probes decide which Pods get traffic"

/* The port's own key overrides the Service-wide one, even if its value is unclear. */
static struct annotation *port_setting(const struct builder *builder, int port,
                                       const char *port_key, const char *service_key)
{
    struct annotation *annotation =
        annotations_find(builder->annotations, azure_port_key(port_key, port).text);
    return annotation || !service_key ? annotation
                                      : annotations_find(builder->annotations, service_key);
}

static struct annotation *path_annotation(const struct builder *builder,
                                          const struct service_port *port)
{
    struct annotation *annotation =
        port_setting(builder, port ? port->port : 0, KEY_PORT_PROBE_PATH, KEY_PROBE_PATH);
    return annotation && !text_empty(annotation->meant) ? annotation : NULL;
}

static struct fix fix_remove_path(struct arena *arena, const struct annotation *annotation)
{
    /* An annotation with a problem is first corrected, and removing it would undo that. */
    if (annotation->problem != PROBLEM_NONE)
        return fix_or(arena, (struct fix){0}, "as it would still have no effect, remove %s",
                      annotation->written_key);
    return fix_remove_annotation(arena, annotation->key);
}

/* `remedy` makes the probe use the path. Without one, the fix is to remove the annotation. */
static void drop_path(const struct builder *builder, const struct service_port *port,
                      struct probe_paths *paths, const char *reason, struct fix remedy)
{
    struct arena *arena = builder->arena;
    struct annotation *annotation = path_annotation(builder, port);
    if (annotation)
        *LIST_PUSH(arena, &paths->dropped) = (struct dropped_path){
            annotation, arena_printf(arena, "%s has no effect, as %s", annotation->key, reason),
            remedy.count ? remedy : fix_remove_path(arena, annotation)};
}

static void use_path(const struct builder *builder, struct probe_paths *paths, const char *path)
{
    if (path)
        strings_add_once(builder->arena, &paths->in_use, path);
}

static long expect_timing_value(struct field_writer writer, const char *name,
                                struct annotation *annotation, long otherwise)
{
    long value = otherwise;
    if (!annotation)
        write_number(writer, name, (int)value);
    else if (annotation->meant && text_to_long(annotation->meant, &value))
        write_text(writer, name, annotation->meant)->annotation = annotation;
    return value > 0 && value < LONGEST_DETECTION ? value : otherwise;
}

static void expect_timing(const struct builder *builder, struct field_writer writer, int port)
{
    struct annotation *interval =
        port_setting(builder, port, KEY_PORT_PROBE_INTERVAL, KEY_PROBE_INTERVAL);
    struct annotation *count = port_setting(builder, port, KEY_PORT_PROBE_COUNT, KEY_PROBE_COUNT);
    long seconds = expect_timing_value(writer, FIELD_INTERVAL, interval, DEFAULT_INTERVAL);
    long times = expect_timing_value(writer, FIELD_COUNT, count, DEFAULT_COUNT);
    if (seconds * times < LONGEST_DETECTION || !interval || !count ||
        count->problem != PROBLEM_NONE)
        return;
    annotation_set_problem(
        interval, PROBLEM_INVALID,
        arena_printf(builder->arena,
                     "%ld probes, %ld seconds apart, take %d seconds or more, so the "
                     "controller refuses them, and then applies no change to the Service",
                     times, seconds, LONGEST_DETECTION),
        fix_edit(builder->arena, "lower %s or %s, until their product is under %d", interval->key,
                 count->key, LONGEST_DETECTION));
}

/* AKS can turn on the shared probe without an azure.json that shows it, so a rule that uses that
 * probe is accepted as it is. */
static void expect_shared(const struct builder *builder, struct field_writer writer,
                          const struct rule *rule, struct probe_paths *paths)
{
    const struct azure_settings *settings = builder->settings;
    if (!settings->shared_probe_path) {
        use_path(builder, paths, rule->probe->path);
        return;
    }
    const char *origin = "the shared probe mode in the cloud config";
    write_text(writer, FIELD_PROTOCOL, "HTTP")->origin = origin;
    write_number(writer, FIELD_PORT, settings->shared_probe_port)->origin = origin;
    write_text(writer, FIELD_PATH, settings->shared_probe_path)->origin = origin;
    write_number(writer, FIELD_INTERVAL, DEFAULT_INTERVAL);
    write_number(writer, FIELD_COUNT, DEFAULT_COUNT);
    use_path(builder, paths, settings->shared_probe_path);
}

static void expect_local(const struct builder *builder, struct field_writer writer,
                         struct probe_paths *paths)
{
    int port = builder->service->health_check_node_port;
    write_text(writer, FIELD_PROTOCOL, "HTTP")->origin = "spec.externalTrafficPolicy";
    if (port)
        write_number(writer, FIELD_PORT, port)->origin = "spec.healthCheckNodePort";
    write_text(writer, FIELD_PATH, "/healthz")->origin = "spec.externalTrafficPolicy";
    expect_timing(builder, writer, port);
    use_path(builder, paths, "/healthz");
}

/* The port that a probe-port value stands for: 0 if it has no node port yet, and -1 if the
 * controller refuses the value. */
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

static void expect_probe_port(const struct builder *builder, struct field_writer writer,
                              const struct service_port *port)
{
    struct annotation *annotation = port_setting(builder, port->port, KEY_PORT_PROBE_PORT, NULL);
    int number = annotation ? resolve_port(builder->service, annotation->meant) : port->node_port;
    if (number > 0) {
        struct field *field = write_number(writer, FIELD_PORT, number);
        field->annotation = annotation;
        field->origin = "spec.ports";
    } else if (annotation && number < 0) {
        annotation_set_problem(
            annotation, PROBLEM_INVALID,
            arena_printf(builder->arena,
                         "%s is %s, which is neither a port number nor the name of one of the "
                         "Service's ports, so the controller applies no change to the Service",
                         annotation->key, text_quote(builder->arena, annotation->written_value)),
            fix_edit(builder->arena, "set %s to a name or number from spec.ports",
                     annotation->key));
    } else if (builder->service->no_node_ports && !builder->want->rejections.count) {
        lb_add_rejection(
            builder->arena, builder->want, "spec.allocateLoadBalancerNodePorts",
            "Azure probes each port on its node port, and the Service has none",
            fix_or(builder->arena,
                   fix_set_field(builder->arena, "allocateLoadBalancerNodePorts", "true"),
                   "give each port a nodePort"));
    }
}

static void hint_at_root_path(const struct builder *builder, const struct service_port *port,
                              const char *protocol, bool by_app_protocol)
{
    lb_add_hint(
        builder->arena, builder->want,
        arena_printf(builder->arena,
                     "%s gives port %d an %s probe on /. Azure sends no traffic to a node "
                     "unless that answers 200, and ingress controllers answer 404. If this is "
                     "one, set " KEY_PROBE_PATH ": /healthz (or its own health path)",
                     by_app_protocol ? "appProtocol" : "the probe protocol annotation", port->port,
                     protocol));
}

static void expect_port_probe(const struct builder *builder, struct field_writer writer,
                              const struct service_port *port, struct probe_paths *paths)
{
    struct arena *arena = builder->arena;
    struct annotation *annotation = port_setting(builder, port->port, KEY_PORT_PROBE_PROTOCOL,
                                                 port->app_protocol ? NULL : KEY_PROBE_PROTOCOL);
    struct annotation *path = path_annotation(builder, port);
    expect_probe_port(builder, writer, port);
    expect_timing(builder, writer, port->port);
    if (annotation && !annotation->meant)
        return;

    const char *requested = annotation
                                ? annotation->meant
                                : text_trim(arena, port->app_protocol ? port->app_protocol : "");
    bool https = text_is_nocase(requested, "https");
    bool is_http = text_is_nocase(requested, "http") || (https && !builder->basic);
    const char *protocol = is_http ? text_upper(arena, requested) : "TCP";
    struct field *field = write_text(writer, FIELD_PROTOCOL, protocol);
    field->annotation = annotation;
    field->origin = port->app_protocol ? "appProtocol in spec.ports" : NULL;
    if (!is_http) {
        const char *key =
            port->app_protocol || (annotation && annotation->part)
                ? arena_strdup(arena, azure_port_key(KEY_PORT_PROBE_PROTOCOL, port->port).text)
                : KEY_PROBE_PROTOCOL;
        drop_path(builder, port, paths,
                  https ? "the basic SKU turns an HTTPS probe into a TCP one, which has no path"
                        : "the probe is TCP, which has no path",
                  fix_set_annotation(arena, key, "http"));
        return;
    }
    /* A problem with the protocol annotation also explains why the path is missing. */
    write_text(writer, FIELD_PATH, path ? path->meant : "/")->annotation =
        path && (!annotation || annotation->problem == PROBLEM_NONE ||
                 path->problem != PROBLEM_NONE)
            ? path
            : annotation;
    use_path(builder, paths, path ? path->meant : "/");
    if (!path)
        hint_at_root_path(builder, port, protocol, !annotation);
}

static bool uses_local_probe(const struct builder *builder, const struct service_port *tcp_port)
{
    const struct annotations *annotations = builder->annotations;
    if (!builder->service->local_traffic ||
        (azure_enabled(annotations, KEY_PLS) && azure_enabled(annotations, KEY_PLS_PROXY)))
        return false;
    return !tcp_port || expects_ha_rule(builder) ||
           !port_setting(builder, tcp_port->port, KEY_PORT_PROBE_PORT, NULL);
}

void azure_expect_probe(const struct builder *builder, const char *scope,
                        const struct service_port *port, const struct rule *rule,
                        struct probe_paths *paths)
{
    const struct service_port *tcp_port = port && port_protocol(port) == PROTOCOL_TCP ? port : NULL;
    bool shared =
        !builder->service->local_traffic &&
        (builder->settings->shared_probe_path || (rule && rule->probe && rule->probe->shared));
    bool local = uses_local_probe(builder, tcp_port);
    write_text(expected_writer(builder, CHECK_HEALTH_CHECK, scope), FIELD_PROBE,
               shared || local || tcp_port ? "present" : NULL);

    struct field_writer writer =
        expected_writer(builder, CHECK_HEALTH_CHECK, probe_scope(builder->arena, scope));
    if (shared) {
        expect_shared(builder, writer, rule, paths);
        drop_path(builder, port, paths,
                  "this cluster has one shared probe for all Services" READINESS_DECIDES,
                  (struct fix){0});
    } else if (local) {
        expect_local(builder, writer, paths);
        drop_path(builder, port, paths,
                  "externalTrafficPolicy: Local has its own probe, on the health-check node "
                  "port" READINESS_DECIDES,
                  (struct fix){0});
    } else if (tcp_port) {
        expect_port_probe(builder, writer, tcp_port, paths);
    } else {
        drop_path(builder, port, paths, "only TCP ports are probed", (struct fix){0});
    }
}

/* Reports each requested path that none of the Service's probes will use. */
void azure_expect_paths(const struct builder *builder, const struct probe_paths *paths)
{
    struct field *field = NULL;
    for (unsigned i = 0; i < paths->dropped.count; i++) {
        struct dropped_path dropped = paths->dropped.items[i];
        struct annotation *annotation = dropped.annotation;
        if (strings_have(paths->in_use, annotation->meant) ||
            (field && strings_have(field->values, annotation->meant)))
            continue;
        bool reported_by_field = field && builder->match->frontends.count;
        annotation_set_problem(annotation, reported_by_field ? PROBLEM_CAUSE_ONLY : PROBLEM_IGNORED,
                               dropped.cause, dropped.fix);
        if (!field) {
            field = write_text(expected_writer(builder, CHECK_HEALTH_CHECK, NULL),
                               FIELD_PROBE_PATHS, NULL);
            field->match = MATCH_AT_LEAST;
            field->annotation = annotation;
            field->cause = annotation->problem == PROBLEM_IGNORED ? NULL : dropped.cause;
            field->fix = annotation->problem == PROBLEM_IGNORED ? (struct fix){0} : dropped.fix;
        }
        strings_add(builder->arena, &field->values, annotation->meant);
    }
}
