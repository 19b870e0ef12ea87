/* The health probe of one rule. */
#include "azure/expected/commands.h"
#include "azure/expected/expected.h"
#include "lbdrift/memory.h"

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

/* Without a fix, the annotation is to be removed. */
static void add_unread(const struct builder *builder, struct probe_settings *probes,
                       struct unread_setting setting, const char *reason)
{
    struct arena *arena = builder->arena;
    if (!setting.annotation || !setting.value || text_empty(setting.annotation->written_value))
        return;
    setting.cause = arena_printf(arena, "%s has no effect, as %s", setting.annotation->key, reason);
    *LIST_PUSH(arena, &probes->unread) = setting;
}

static struct unread_setting path_setting(const struct builder *builder, const char *scope,
                                          const struct service_port *port)
{
    struct annotation *path = path_annotation(builder, port);
    return (struct unread_setting){path, scope, FIELD_PATH, path ? path->meant : NULL};
}

const char *azure_likely_protocol(const struct service_port *port)
{
    static const int others[] = {21,   22,   25,   53,   389,  465,   587,   636,  993,  1433,
                                 1521, 1883, 3306, 3389, 4222, 5432,  5671,  5672, 6379, 6380,
                                 8883, 9042, 9092, 9093, 9094, 11211, 26257, 27017};
    static const char *const names[] = {"amqp", "grpc",     "kafka", "ldap", "memcache", "mongo",
                                        "mqtt", "postgres", "redis", "smtp", "sql",      "ssh"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_has_nocase(port->app_protocol, names[i]) ||
            (text_has_nocase(port->name, names[i]) && !text_has_nocase(port->name, "http")))
            return "tcp";
    if (text_has_nocase(port->name, "https") || port->port == 443 || port->port == 8443)
        return "https";
    if (text_has_nocase(port->name, "http") || port->port == 80 || port->port == 8080)
        return "http";
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (port->port == others[i])
            return "tcp";
    return NULL;
}

static const char *protocol_key(const struct builder *builder, const struct service_port *port)
{
    return arena_strdup(builder->arena, azure_port_key(KEY_PORT_PROBE_PROTOCOL, port->port).text);
}

static const char *http_probe_warning(const struct builder *builder,
                                      const struct service_port *port, const char *protocol)
{
    return arena_printf(builder->arena,
                        "port %d then gets traffic only while the probe's path answers 200 over %s",
                        port->port, text_upper(builder->arena, protocol));
}

static struct fix fix_probe_protocol(const struct builder *builder, const struct service_port *port,
                                     const char *key, const char *protocol)
{
    struct fix fix = fix_set_annotation(builder->arena, key, protocol);
    if (text_is(protocol, "tcp"))
        return fix;
    return fix_warn(builder->arena, fix, "%s", http_probe_warning(builder, port, protocol));
}

/* A path needs an HTTP probe, and that cuts off a port which speaks anything else. */
static void drop_path_of_tcp_probe(const struct builder *builder, const char *scope,
                                   const struct service_port *port, bool by_port_key,
                                   struct probe_settings *probes)
{
    struct arena *arena = builder->arena;
    struct unread_setting setting = path_setting(builder, scope, port);
    if (!setting.annotation)
        return;
    bool alone = builder->service->ports.count == 1;
    bool probes_elsewhere = port_setting(builder, port->port, KEY_PORT_PROBE_PORT, NULL);
    const char *protocol = probes_elsewhere ? "http" : azure_likely_protocol(port);
    const char *key = alone && !by_port_key && !setting.annotation->part
                          ? KEY_PROBE_PROTOCOL
                          : protocol_key(builder, port);
    if (text_is(protocol, "tcp") || (text_is(protocol, "https") && builder->basic)) {
        setting.is_guess = true;
    } else if (protocol || alone || setting.annotation->part) {
        setting.fix =
            fix_or(arena, fix_probe_protocol(builder, port, key, text_first(protocol, "http")),
                   "to keep the TCP probe, remove %s", setting.annotation->key);
    } else {
        setting.is_guess = true;
        setting.fix =
            fix_edit(arena,
                     "set %s to http or https, or the same key of whichever port serves that "
                     "path; " KEY_PROBE_PROTOCOL " would change the probes of all ports",
                     key);
    }
    add_unread(builder, probes, setting, "the probe is TCP, which has no path");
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
                          const struct rule *rule, struct probe_settings *probes)
{
    const struct azure_settings *settings = builder->settings;
    if (!settings->shared_probe_path) {
        struct arena *arena = builder->arena;
        const struct probe *probe = rule->probe;
        pairs_add(arena, &probes->in_use, FIELD_PATH, probe->path);
        pairs_add(arena, &probes->in_use, FIELD_PROTOCOL, probe->protocol);
        pairs_add(arena, &probes->in_use, FIELD_PORT, arena_printf(arena, "%d", probe->port));
        pairs_add(arena, &probes->in_use, FIELD_INTERVAL,
                  arena_printf(arena, "%d", probe->interval));
        pairs_add(arena, &probes->in_use, FIELD_COUNT, arena_printf(arena, "%d", probe->count));
        return;
    }
    const char *origin = "the shared probe mode in the cloud config";
    write_text(writer, FIELD_PROTOCOL, "HTTP")->origin = origin;
    write_number(writer, FIELD_PORT, settings->shared_probe_port)->origin = origin;
    write_text(writer, FIELD_PATH, settings->shared_probe_path)->origin = origin;
    write_number(writer, FIELD_INTERVAL, DEFAULT_INTERVAL);
    write_number(writer, FIELD_COUNT, DEFAULT_COUNT);
}

static void expect_local(const struct builder *builder, struct field_writer writer)
{
    int port = builder->service->health_check_node_port;
    write_text(writer, FIELD_PROTOCOL, "HTTP")->origin = "spec.externalTrafficPolicy";
    if (port)
        write_number(writer, FIELD_PORT, port)->origin = "spec.healthCheckNodePort";
    write_text(writer, FIELD_PATH, "/healthz")->origin = "spec.externalTrafficPolicy";
    expect_timing(builder, writer, port);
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
    lb_add_hint(builder->arena, builder->want,
                arena_printf(
                    builder->arena,
                    "%s gives port %d an %s probe on /. Azure sends no traffic to a node "
                    "unless that answers 200, and ingress controllers answer 404. If this is "
                    "one, set " KEY_PROBE_PATH
                    ": /healthz (or its own health path). If no path on that port answers, as with "
                    "an Istio gateway, set %s: tcp, or send the probe to its status port with %s",
                    by_app_protocol ? "appProtocol" : "the probe protocol annotation", port->port,
                    protocol, protocol_key(builder, port),
                    azure_port_key(KEY_PORT_PROBE_PORT, port->port).text));
}

static void drop_protocol_for_app_protocol(const struct builder *builder, const char *scope,
                                           const struct service_port *port,
                                           struct probe_settings *probes)
{
    struct annotation *wide = annotations_meant(builder->annotations, KEY_PROBE_PROTOCOL);
    if (!wide || (builder->basic && text_is(wide->meant, "https")))
        return;
    struct unread_setting setting = {wide, scope, FIELD_PROTOCOL,
                                     text_upper(builder->arena, wide->meant)};
    const char *likely = azure_likely_protocol(port);
    if (text_is(wide->meant, "tcp") || !likely || text_is(wide->meant, likely))
        setting.fix = fix_probe_protocol(builder, port, protocol_key(builder, port), wide->meant);
    add_unread(builder, probes, setting, "appProtocol in spec.ports overrides it");
}

static void expect_port_probe(const struct builder *builder, struct field_writer writer,
                              const struct service_port *port, struct probe_settings *probes)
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
    if (is_http)
        field->warning = http_probe_warning(builder, port, protocol);
    if (!annotation && port->app_protocol)
        drop_protocol_for_app_protocol(builder, writer.scope, port, probes);
    if (!is_http) {
        if (https)
            add_unread(builder, probes, path_setting(builder, writer.scope, port),
                       "the basic SKU turns an HTTPS probe into a TCP one, which has no path");
        else
            drop_path_of_tcp_probe(builder, writer.scope, port,
                                   port->app_protocol || (annotation && annotation->part), probes);
        return;
    }
    /* A problem with the protocol annotation also explains why the path is missing. */
    write_text(writer, FIELD_PATH, path ? path->meant : "/")->annotation =
        path && (!annotation || annotation->problem == PROBLEM_NONE ||
                 path->problem != PROBLEM_NONE)
            ? path
            : annotation;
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

/* The Local probe reads the Service-wide key for its timing, so the value can move there. */
static struct fix fix_local_timing(const struct builder *builder,
                                   const struct annotation *annotation, const char *service_key)
{
    struct arena *arena = builder->arena;
    bool is_interval = text_is(service_key, KEY_PROBE_INTERVAL);
    struct requested other = annotations_requested(
        builder->annotations, is_interval ? KEY_PROBE_COUNT : KEY_PROBE_INTERVAL);
    long value = 0, factor = is_interval ? DEFAULT_COUNT : DEFAULT_INTERVAL;
    if (annotation->problem != PROBLEM_NONE ||
        annotations_find(builder->annotations, service_key) ||
        !text_to_long(annotation->meant, &value) ||
        (other.value && !text_to_long(other.value, &factor)) || factor < 1 ||
        value > (LONGEST_DETECTION - 1) / factor)
        return (struct fix){0};
    return fix_warn(arena,
                    fix_then(arena, fix_set_annotation(arena, service_key, annotation->meant),
                             fix_remove_annotation(arena, annotation->key)),
                    "this applies to all of the Service's ports");
}

/* Why a port's keys do not shape the probe that it gets. */
enum fixed_probe { PROBE_SHARED, PROBE_LOCAL, PROBE_OF_FIRST_PORT, PROBE_NONE };

static void drop_settings(const struct builder *builder, const char *scope,
                          const struct service_port *port, enum fixed_probe kind,
                          struct probe_settings *probes)
{
    static const char *const reasons[] = {
        [PROBE_SHARED] = "this cluster has one shared probe for all Services" READINESS_DECIDES,
        [PROBE_LOCAL] = "externalTrafficPolicy: Local has its own probe, on the health-check node "
                        "port" READINESS_DECIDES,
        [PROBE_OF_FIRST_PORT] = "an HA rule has only the probe of its first TCP port",
        [PROBE_NONE] = "only TCP ports are probed"};
    static const struct {
        const char *name, *port_key, *service_key;
        bool is_timing;
    } keys[] = {{FIELD_PATH, KEY_PORT_PROBE_PATH, KEY_PROBE_PATH},
                {FIELD_PROTOCOL, KEY_PORT_PROBE_PROTOCOL, KEY_PROBE_PROTOCOL},
                {FIELD_PORT, KEY_PORT_PROBE_PORT},
                {FIELD_INTERVAL, KEY_PORT_PROBE_INTERVAL, KEY_PROBE_INTERVAL, true},
                {FIELD_COUNT, KEY_PORT_PROBE_COUNT, KEY_PROBE_COUNT, true}};
    struct arena *arena = builder->arena;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        bool local_timing = kind == PROBE_LOCAL && keys[i].is_timing;
        bool only_own_key = local_timing || kind == PROBE_OF_FIRST_PORT || kind == PROBE_NONE;
        struct annotation *annotation =
            port_setting(builder, port ? port->port : 0, keys[i].port_key,
                         only_own_key ? NULL : keys[i].service_key);
        if (!annotation || text_empty(annotation->meant))
            continue;
        struct unread_setting setting = {annotation, scope, keys[i].name, annotation->meant};
        if (text_is(setting.name, FIELD_PROTOCOL))
            setting.value = text_upper(arena, setting.value);
        if (text_is(setting.name, FIELD_PORT)) {
            int number = resolve_port(builder->service, setting.value);
            setting.value = number > 0 ? arena_printf(arena, "%d", number) : NULL;
        }
        /* What was asked for takes a probe, and the rule has none. */
        if (kind == PROBE_NONE && !text_is(setting.name, FIELD_PATH))
            setting = (struct unread_setting){annotation, scope, FIELD_PROBE, "present"};
        if (local_timing)
            setting.fix = fix_local_timing(builder, annotation, keys[i].service_key);
        add_unread(builder, probes, setting, reasons[kind]);
    }
}

/* The controller compares paths without case, and web servers do not. */
static void explain_path_case(const struct builder *builder, struct field *path,
                              const struct rule *rule)
{
    struct arena *arena = builder->arena;
    const char *actual = rule && rule->probe ? rule->probe->path : NULL;
    if (!path || !actual || !text_is_nocase(actual, path->values.items[0]) ||
        strings_have(path->values, actual))
        return;
    path->cause = "the controller ignores case when it compares probe paths, so no reconcile "
                  "changes this one";
    path->fix =
        fix_command(arena, "change the probe in Azure",
                    arena_printf(arena, "%s --path %s",
                                 az_balancer_part(arena, "probe update", rule->frontend->balancer,
                                                  rule->probe->name),
                                 text_shell_word(arena, path->values.items[0])));
}

static bool has_tcp_port(const struct service *service, int number)
{
    for (unsigned i = 0; i < service->ports.count; i++)
        if (service->ports.items[i].port == number &&
            port_protocol(&service->ports.items[i]) == PROTOCOL_TCP)
            return true;
    return false;
}

void azure_expect_probe(const struct builder *builder, const char *scope,
                        const struct service_port *port, const struct rule *rule,
                        struct probe_settings *probes)
{
    const struct service_port *tcp_port = port && port_protocol(port) == PROTOCOL_TCP ? port : NULL;
    bool shared =
        !builder->service->local_traffic &&
        (builder->settings->shared_probe_path || (rule && rule->probe && rule->probe->shared));
    bool local = uses_local_probe(builder, tcp_port);
    write_text(expected_writer(builder, CHECK_HEALTH_CHECK, scope), FIELD_PROBE,
               shared || local || tcp_port ? "present" : NULL);
    if (!shared && !local && !tcp_port) {
        add_unread(builder, probes, path_setting(builder, NULL, port), "only TCP ports are probed");
        if (port && !has_tcp_port(builder->service, port->port))
            drop_settings(builder, scope, port, PROBE_NONE, probes);
        return;
    }

    struct field_writer writer =
        expected_writer(builder, CHECK_HEALTH_CHECK, probe_scope(builder->arena, scope));
    unsigned first = builder->want->fields.count;
    if (shared)
        expect_shared(builder, writer, rule, probes);
    else if (local)
        expect_local(builder, writer);
    else
        expect_port_probe(builder, writer, tcp_port, probes);
    for (unsigned i = first; i < builder->want->fields.count; i++) {
        struct field *field = builder->want->fields.items[i];
        if (field->values.count)
            pairs_add(builder->arena, &probes->in_use, field->name, field->values.items[0]);
        if (shared && rule && !(rule->probe && rule->probe->shared))
            field->candidate = OTHER_CONFIG;
    }
    explain_path_case(builder, lb_find(builder->want, writer.check, writer.scope, FIELD_PATH),
                      rule);

    enum fixed_probe kind = shared ? PROBE_SHARED : local ? PROBE_LOCAL : PROBE_OF_FIRST_PORT;
    if (shared || local)
        drop_settings(builder, writer.scope, port, kind, probes);
    struct service_ports ports = builder->service->ports;
    for (unsigned i = 0; expects_ha_rule(builder) && i < ports.count; i++)
        if (!port || ports.items[i].port != port->port)
            drop_settings(builder, writer.scope, &ports.items[i], kind, probes);
}
