/* Health checks: each controller's defaults, and the annotations that override each part. */
#include "aws/expected/builder.h"

#define TRAFFIC_PORT "traffic-port"
#define LOCAL_ORIGIN "spec.externalTrafficPolicy"

struct requested_probe {
    struct requested protocol, port, path;
};

static struct requested_probe requested_probe(const struct builder *builder)
{
    return (struct requested_probe){
        annotations_requested(builder->annotations, KEY("healthcheck-protocol")),
        annotations_requested(builder->annotations, KEY("healthcheck-port")),
        annotations_requested(builder->annotations, KEY("healthcheck-path"))};
}

/* Returns NULL for a port that Kubernetes has not allocated yet. */
static const char *port_text(const struct builder *builder, int port)
{
    return port ? arena_printf(builder->arena, "%d", port) : NULL;
}

static const char *requested_or(struct requested requested, const char *otherwise)
{
    return requested.value ? requested.value : otherwise;
}

static struct field *want_part(const struct builder *builder, const struct port *port,
                               const char *name, struct requested requested, const char *otherwise)
{
    return aws_want(builder, CHECK_HEALTH_CHECK, port, name, requested, otherwise);
}

/* Expects a path or success codes, which only an HTTP probe has. */
static struct field *want_http_part(const struct builder *builder, const struct port *port,
                                    const char *name, struct requested requested,
                                    const char *otherwise, const char *protocol)
{
    if (text_starts(protocol, "HTTP"))
        return want_part(builder, port, name, requested, otherwise);

    struct field *field = want_part(builder, port, name, requested, NULL);

    aws_explain(field,
                arena_printf(builder->arena,
                             "a %s probe has no path and no status, so the controller drops them",
                             protocol),
                fix_or(builder->arena,
                       fix_set_annotation(builder->arena, KEY("healthcheck-protocol"), "HTTP"),
                       "remove the annotations that only an HTTP probe uses"));
    return field;
}

struct probe_fields {
    struct field *protocol, *port, *path, *unhealthy;
};

static struct probe_fields want_probe(const struct builder *builder, const struct port *port,
                                      struct requested_probe requested,
                                      const struct probe *defaults)
{
    const char *protocol = requested_or(requested.protocol, defaults->protocol);
    struct probe_fields fields = {0};

    requested.path.unclear |= requested.protocol.unclear;
    fields.protocol =
        want_part(builder, port, FIELD_PROBE_PROTOCOL, requested.protocol, defaults->protocol);
    fields.port = want_part(builder, port, FIELD_PROBE_PORT, requested.port, defaults->port);
    fields.path =
        want_http_part(builder, port, FIELD_PROBE_PATH, requested.path, defaults->path, protocol);
    want_part(builder, port, FIELD_PROBE_INTERVAL,
              annotations_requested(builder->annotations, KEY("healthcheck-interval")),
              defaults->interval);
    want_part(builder, port, FIELD_PROBE_HEALTHY,
              annotations_requested(builder->annotations, KEY("healthcheck-healthy-threshold")),
              defaults->healthy);
    fields.unhealthy = want_part(
        builder, port, FIELD_PROBE_UNHEALTHY,
        annotations_requested(builder->annotations, KEY("healthcheck-unhealthy-threshold")),
        defaults->unhealthy);
    if (builder->service->local_traffic && text_is(defaults->protocol, "HTTP"))
        fields.protocol->origin = fields.port->origin = fields.path->origin = LOCAL_ORIGIN;
    return fields;
}

static struct probe local_probe(const struct builder *builder, struct probe defaults)
{
    defaults.protocol = "HTTP";
    defaults.port = port_text(builder, builder->service->health_check_node_port);
    defaults.path = "/healthz";
    return defaults;
}

static bool has_same_target(struct requested_probe requested, const struct probe *defaults,
                            const struct probe *observed)
{
    const char *protocol = requested_or(requested.protocol, defaults->protocol);

    return text_is(observed->protocol, protocol) &&
           text_is(observed->port, requested_or(requested.port, defaults->port)) &&
           (!text_starts(protocol, "HTTP") ||
            text_is(observed->path, requested_or(requested.path, defaults->path)));
}

/* In the cloud config's Shared mode, the controller probes kube-proxy. Unless the config rules that
 * mode out, its defaults are accepted when the observed probe matches them. */
static bool switch_to_shared(const struct builder *builder, struct requested_probe requested,
                             struct probe *defaults, const struct probe *observed)
{
    const struct settings *settings = builder->settings;
    struct probe shared = *defaults;

    if (builder->service->local_traffic || settings->never_shared_probe || !observed)
        return false;
    shared.protocol = "HTTP";
    shared.port = settings->shared_probe_port ? settings->shared_probe_port : "10256";
    shared.path = settings->shared_probe_path ? settings->shared_probe_path : "/healthz";
    if (has_same_target(requested, defaults, observed) ||
        !(has_same_target(requested, &shared, observed) ||
          has_same_target((struct requested_probe){0}, &shared, observed)))
        return false;
    *defaults = shared;
    defaults->port = arena_strdup(builder->arena, shared.port);
    defaults->path = arena_strdup(builder->arena, shared.path);
    return true;
}

/* A path beside an explicit protocol other than HTTP is only a hint, as the author has chosen a
 * probe that has no path. */
static struct requested_probe requested_cloud_controller_probe(const struct builder *builder)
{
    struct requested_probe requested = requested_probe(builder);

    if (requested.path.value && requested.protocol.value &&
        !text_starts(requested.protocol.value, "HTTP")) {
        lb_add_hint(builder->arena, builder->want,
                    KEY("healthcheck-path") " has no effect, as the probe is not HTTP");
        requested.path = (struct requested){0};
    }
    return requested;
}

static void want_classic_probe(const struct builder *builder)
{
    const char *backend =
        annotations_requested(builder->annotations, KEY("backend-protocol")).value;
    const char *first_port =
        builder->ports.count ? port_text(builder, builder->ports.items[0].spec->node_port) : NULL;
    struct probe defaults = {
        .protocol = text_is(backend, "https") || text_is(backend, "ssl") ? "SSL" : "TCP",
        .port = first_port,
        .path = "/",
        .interval = "10",
        .healthy = "2",
        .unhealthy = "6",
    };
    struct requested_probe requested = requested_cloud_controller_probe(builder);
    const struct classic *classic = builder->balancer ? builder->balancer->classic : NULL;

    if (builder->service->local_traffic)
        defaults = local_probe(builder, defaults);
    if (text_is(requested.port.value, TRAFFIC_PORT)) {
        defaults.port = first_port;
        requested.port.value = NULL;
    }
    switch_to_shared(builder, requested, &defaults, classic ? &classic->probe : NULL);
    want_probe(builder, NULL, requested, &defaults);
    want_part(builder, NULL, FIELD_PROBE_TIMEOUT,
              annotations_requested(builder->annotations, KEY("healthcheck-timeout")), "5");
}

static struct fix manual_fix(const struct builder *builder, const struct port *port,
                             const char *option, const struct field *field)
{
    struct arena *arena = builder->arena;

    if (!field->values.count)
        return (struct fix){0};

    const char *text = arena_printf(arena, "set the %s by hand on the target group of %s",
                                    field->name, port->scope);

    if (!port->listener)
        return fix_text(arena, "%s", text);
    return fix_command(
        arena, text,
        arena_printf(arena, "aws elbv2 modify-target-group --region %s --target-group-arn %s %s %s",
                     builder->settings->region,
                     text_shell_word(arena, port->listener->forwards.items[0].arn), option,
                     text_shell_word(arena, field->values.items[0])));
}

static struct fix fix_shared_probe(struct arena *arena, const struct annotation *annotation)
{
    const char *change_mode =
        "set ClusterServiceLoadBalancerHealthProbeMode to ServiceNodePort in the cloud config";

    if (annotation && annotation->problem == PROBLEM_NONE)
        return fix_or(arena, fix_remove_annotation(arena, annotation->key), "%s", change_mode);
    /* An annotation with a problem is first corrected, and removing it would undo that. */
    return fix_or(arena, fix_text(arena, "%s", change_mode), "remove the annotation");
}

static void want_network_probe(const struct builder *builder, const struct port *port)
{
    struct probe defaults = {"TCP",          TRAFFIC_PORT,    "/", .interval = "30",
                             .healthy = "3", .unhealthy = "3"};
    struct requested_probe requested = requested_cloud_controller_probe(builder);
    const struct probe *observed = port->group ? &port->group->probe : NULL;

    if (builder->service->local_traffic)
        defaults = local_probe(builder,
                               (struct probe){.interval = "10", .healthy = "2", .unhealthy = "2"});
    if (text_is(requested.protocol.value, "SSL")) {
        annotation_set_problem(
            requested.protocol.annotation, PROBLEM_INVALID, "an NLB has no SSL probe",
            fix_edit(builder->arena, "set %s to TCP, HTTP or HTTPS", KEY("healthcheck-protocol")));
        requested.protocol.unclear = true;
    }

    bool shared = switch_to_shared(builder, requested, &defaults, observed);
    struct probe_fields fields = want_probe(builder, port, requested, &defaults);
    struct field *timeout =
        want_part(builder, port, FIELD_PROBE_TIMEOUT,
                  annotations_requested(builder->annotations, KEY("healthcheck-timeout")), NULL);
    struct field *target_fields[] = {fields.protocol, fields.port, fields.path, NULL};

    for (struct field **field = target_fields; shared && *field; field++)
        aws_explain(*field,
                    "the cloud config's Shared probe mode overrides the annotations on an NLB",
                    fix_shared_probe(builder->arena, (*field)->annotation));
    aws_explain(timeout, "the AWS cloud controller never sends the probe timeout of an NLB",
                manual_fix(builder, port, "--health-check-timeout-seconds", timeout));
    if (observed &&
        text_is(observed->protocol, requested_or(requested.protocol, defaults.protocol)) &&
        text_is(observed->healthy,
                requested_or(annotations_requested(builder->annotations,
                                                   KEY("healthcheck-healthy-threshold")),
                             defaults.healthy)))
        aws_explain(fields.unhealthy,
                    "the AWS cloud controller sends an NLB's unhealthy threshold only when the "
                    "healthy one changes",
                    manual_fix(builder, port, "--unhealthy-threshold-count", fields.unhealthy));
}

void aws_expect_cloud_controller_probes(const struct builder *builder)
{
    if (builder->classic) {
        want_classic_probe(builder);
        return;
    }
    EACH_PORT (port, builder)
        if (aws_has_target(builder, port))
            want_network_probe(builder, port);
}

/* A port's name stands for its node port, or for its numeric target port. */
static struct requested resolve_port_name(const struct builder *builder, struct requested requested,
                                          bool instances)
{
    long number;

    if (!requested.value || text_is(requested.value, TRAFFIC_PORT) ||
        text_to_long(requested.value, &number))
        return requested;

    const struct service_port *port = NULL;

    for (unsigned i = 0; i < builder->service->ports.count; i++)
        if (text_is(builder->service->ports.items[i].name, requested.value))
            port = &builder->service->ports.items[i];
    if (!port || (!instances && port->target_name))
        annotation_set_problem(
            requested.annotation, PROBLEM_INVALID,
            arena_printf(builder->arena, "%s is %s, which %s", requested.annotation->key,
                         text_quote(builder->arena, requested.value),
                         port ? "has a named target port" : "is not a port of the Service"),
            fix_edit(builder->arena, "set %s to the number of the port to probe",
                     KEY("healthcheck-port")));
    requested.value =
        port ? port_text(builder, instances ? port->node_port : port->target_port) : NULL;
    requested.unclear = !requested.value;
    return requested;
}

static bool targets_instances(const struct builder *builder, const struct port *port)
{
    const char *type = aws_requested_target_type(builder).value;

    if (port->group && port->group->target_type)
        type = port->group->target_type;
    return type ? text_is(type, "instance") : builder->annotations->controller != &aws_auto_mode;
}

static void want_lbc_probe(const struct builder *builder, const struct port *port)
{
    bool instances = targets_instances(builder, port);
    struct probe defaults = {
        "TCP",          TRAFFIC_PORT,    "/", .interval = "10", .timeout = "10",
        .healthy = "3", .unhealthy = "3"};
    struct requested_probe requested = requested_probe(builder);
    struct requested codes =
        annotations_requested(builder->annotations, KEY("healthcheck-success-codes"));

    if (instances && builder->service->local_traffic &&
        builder->service->type == SERVICE_LOAD_BALANCER)
        defaults = local_probe(
            builder,
            (struct probe){.interval = "10", .timeout = "6", .healthy = "2", .unhealthy = "2"});
    requested.port = resolve_port_name(builder, requested.port, instances);
    want_probe(builder, port, requested, &defaults);

    const char *protocol = requested_or(requested.protocol, defaults.protocol);
    struct field *timeout = want_part(
        builder, port, FIELD_PROBE_TIMEOUT,
        annotations_requested(builder->annotations, KEY("healthcheck-timeout")), defaults.timeout);

    codes.unclear |= requested.protocol.unclear;
    want_http_part(builder, port, FIELD_PROBE_CODES, codes, "200-399", protocol)->optional =
        !codes.value;
    /* With the feature gate NLBHealthCheckAdvancedConfig off, AWS's own default applies, so that is
     * accepted too. */
    if (!timeout->annotation) {
        timeout->match = MATCH_ANY;
        strings_add_once(builder->arena, &timeout->values, text_is(protocol, "HTTP") ? "6" : "10");
    }
}

void aws_expect_lbc_probes(const struct builder *builder)
{
    EACH_PORT (port, builder)
        if (aws_has_target(builder, port))
            want_lbc_probe(builder, port);
}
