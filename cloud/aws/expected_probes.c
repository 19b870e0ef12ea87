/* Health checks: each controller's defaults, and the annotations that override each part. */
#include "expecting.h"

#define TRAFFIC_PORT "traffic-port"
#define LOCAL_ORIGIN "spec.externalTrafficPolicy"

struct probe_asks {
    struct ask protocol, port, path;
};

static struct probe_asks ask_for_probe(const struct expecting *x)
{
    return (struct probe_asks){aws_ask(x, KEY("healthcheck-protocol")),
                               aws_ask(x, KEY("healthcheck-port")),
                               aws_ask(x, KEY("healthcheck-path"))};
}

/* NULL for a port that Kubernetes has yet to allocate. */
static const char *port_text(const struct expecting *x, int port)
{
    return port ? arena_printf(x->arena, "%d", port) : NULL;
}

static const char *asked_or(struct ask ask, const char *otherwise)
{
    return ask.value ? ask.value : otherwise;
}

static struct field *want_part(const struct expecting *x, const struct front *front,
                               const char *name, struct ask ask, const char *otherwise)
{
    return aws_want(x, CHECK_HEALTH_CHECK, front, name, ask, otherwise);
}

/* A path or success codes, which only an HTTP probe has. */
static struct field *want_http_part(const struct expecting *x, const struct front *front,
                                    const char *name, struct ask ask, const char *otherwise,
                                    const char *protocol)
{
    if (text_starts(protocol, "HTTP"))
        return want_part(x, front, name, ask, otherwise);

    struct field *field = want_part(x, front, name, ask, NULL);

    aws_explain(field,
                arena_printf(x->arena,
                             "a %s probe has no path and no status, so the controller drops them",
                             protocol),
                "set " KEY("healthcheck-protocol") ": \"HTTP\", or remove what only HTTP has");
    return field;
}

struct probe_fields {
    struct field *protocol, *port, *path, *unhealthy;
};

static struct probe_fields want_probe(const struct expecting *x, const struct front *front,
                                      struct probe_asks asks, const struct probe *usual)
{
    const char *protocol = asked_or(asks.protocol, usual->protocol);
    struct probe_fields fields = {0};

    asks.path.unclear |= asks.protocol.unclear;
    fields.protocol = want_part(x, front, FIELD_PROBE_PROTOCOL, asks.protocol, usual->protocol);
    fields.port = want_part(x, front, FIELD_PROBE_PORT, asks.port, usual->port);
    fields.path = want_http_part(x, front, FIELD_PROBE_PATH, asks.path, usual->path, protocol);
    want_part(x, front, FIELD_PROBE_INTERVAL, aws_ask(x, KEY("healthcheck-interval")),
              usual->interval);
    want_part(x, front, FIELD_PROBE_HEALTHY, aws_ask(x, KEY("healthcheck-healthy-threshold")),
              usual->healthy);
    fields.unhealthy =
        want_part(x, front, FIELD_PROBE_UNHEALTHY,
                  aws_ask(x, KEY("healthcheck-unhealthy-threshold")), usual->unhealthy);
    if (x->service->local_traffic && text_is(usual->protocol, "HTTP"))
        fields.protocol->origin = fields.port->origin = fields.path->origin = LOCAL_ORIGIN;
    return fields;
}

static struct probe local_probe(const struct expecting *x, struct probe usual)
{
    usual.protocol = "HTTP";
    usual.port = port_text(x, x->service->health_check_node_port);
    usual.path = "/healthz";
    return usual;
}

static bool aims_alike(struct probe_asks asks, const struct probe *usual, const struct probe *seen)
{
    const char *protocol = asked_or(asks.protocol, usual->protocol);

    return text_is(seen->protocol, protocol) &&
           text_is(seen->port, asked_or(asks.port, usual->port)) &&
           (!text_starts(protocol, "HTTP") ||
            text_is(seen->path, asked_or(asks.path, usual->path)));
}

/* The cloud config's Shared mode probes kube-proxy. Without that file, either default is right. */
static bool switch_to_shared(const struct expecting *x, struct probe_asks asks, struct probe *usual,
                             const struct probe *seen)
{
    const struct settings *settings = x->settings;
    struct probe shared = *usual;

    if (x->service->local_traffic || settings->never_shared_probe || !seen)
        return false;
    shared.protocol = "HTTP";
    shared.port = settings->shared_probe_port ? settings->shared_probe_port : "10256";
    shared.path = settings->shared_probe_path ? settings->shared_probe_path : "/healthz";
    if (aims_alike(asks, usual, seen) ||
        !(aims_alike(asks, &shared, seen) || aims_alike((struct probe_asks){0}, &shared, seen)))
        return false;
    *usual = shared;
    usual->port = arena_strdup(x->arena, shared.port);
    usual->path = arena_strdup(x->arena, shared.path);
    return true;
}

/* An author who names a protocol without paths knows that the path is not used. */
static struct probe_asks ask_of_cloud_controller(const struct expecting *x)
{
    struct probe_asks asks = ask_for_probe(x);

    if (asks.path.value && asks.protocol.value && !text_starts(asks.protocol.value, "HTTP")) {
        aws_hint(x, KEY("healthcheck-path") " has no effect, as the probe is not HTTP");
        asks.path = (struct ask){0};
    }
    return asks;
}

static void want_classic_probe(const struct expecting *x)
{
    const char *backend = aws_ask(x, KEY("backend-protocol")).value;
    const char *first_port =
        x->fronts.count ? port_text(x, x->fronts.items[0].port->node_port) : NULL;
    struct probe usual = {
        .protocol = text_is(backend, "https") || text_is(backend, "ssl") ? "SSL" : "TCP",
        .port = first_port,
        .path = "/",
        .interval = "10",
        .healthy = "2",
        .unhealthy = "6",
    };
    struct probe_asks asks = ask_of_cloud_controller(x);
    const struct classic *classic = x->balancer ? x->balancer->classic : NULL;

    if (x->service->local_traffic)
        usual = local_probe(x, usual);
    if (text_is(asks.port.value, TRAFFIC_PORT)) {
        usual.port = first_port;
        asks.port.value = NULL;
    }
    switch_to_shared(x, asks, &usual, classic ? &classic->probe : NULL);
    want_probe(x, NULL, asks, &usual);
    want_part(x, NULL, FIELD_PROBE_TIMEOUT, aws_ask(x, KEY("healthcheck-timeout")), "5");
}

static const char *by_hand(const struct expecting *x, const struct front *front, const char *option,
                           const struct field *field)
{
    if (!front->listener || !field->values.count)
        return "set it on the target group by hand";
    return arena_printf(x->arena,
                        "set it by hand, with `aws elbv2 modify-target-group --region %s "
                        "--target-group-arn %s %s %s`",
                        x->settings->region,
                        text_shell_word(x->arena, front->listener->forwards.items[0].arn), option,
                        text_shell_word(x->arena, field->values.items[0]));
}

static void want_network_probe(const struct expecting *x, const struct front *front)
{
    struct probe usual = {"TCP",          TRAFFIC_PORT,    "/", .interval = "30",
                          .healthy = "3", .unhealthy = "3"};
    struct probe_asks asks = ask_of_cloud_controller(x);
    const struct probe *seen = front->group ? &front->group->probe : NULL;

    if (x->service->local_traffic)
        usual = local_probe(x, (struct probe){.interval = "10", .healthy = "2", .unhealthy = "2"});
    if (text_is(asks.protocol.value, "SSL")) {
        annotation_set_problem(asks.protocol.annotation, PROBLEM_INVALID, "an NLB has no SSL probe",
                               "set " KEY("healthcheck-protocol") " to TCP, HTTP or HTTPS");
        asks.protocol.unclear = true;
    }

    bool shared = switch_to_shared(x, asks, &usual, seen);
    struct probe_fields fields = want_probe(x, front, asks, &usual);
    struct field *timeout =
        want_part(x, front, FIELD_PROBE_TIMEOUT, aws_ask(x, KEY("healthcheck-timeout")), NULL);
    struct field *aims[] = {fields.protocol, fields.port, fields.path, NULL};

    for (struct field **aim = aims; shared && *aim; aim++)
        aws_explain(*aim,
                    "the cloud config's Shared probe mode overrides the annotations on an NLB",
                    "remove the annotation, or set ClusterServiceLoadBalancerHealthProbeMode to "
                    "ServiceNodePort");
    aws_explain(timeout, "the AWS cloud controller never sends the probe timeout of an NLB",
                by_hand(x, front, "--health-check-timeout-seconds", timeout));
    if (seen && text_is(seen->protocol, asked_or(asks.protocol, usual.protocol)) &&
        text_is(seen->healthy,
                asked_or(aws_ask(x, KEY("healthcheck-healthy-threshold")), usual.healthy)))
        aws_explain(fields.unhealthy,
                    "the AWS cloud controller sends an NLB's unhealthy threshold only when the "
                    "healthy one changes",
                    by_hand(x, front, "--unhealthy-threshold-count", fields.unhealthy));
}

void aws_expect_cloud_controller_probes(const struct expecting *x)
{
    if (x->classic) {
        want_classic_probe(x);
        return;
    }
    EACH_FRONT (front, x)
        if (aws_has_target(x, front))
            want_network_probe(x, front);
}

/* A port's name stands for its node port, or for its numeric target port. */
static struct ask resolve_port_name(const struct expecting *x, struct ask ask, bool instances)
{
    long number;

    if (!ask.value || text_is(ask.value, TRAFFIC_PORT) || text_to_long(ask.value, &number))
        return ask;

    const struct service_port *port = NULL;

    for (unsigned i = 0; i < x->service->ports.count; i++)
        if (text_is(x->service->ports.items[i].name, ask.value))
            port = &x->service->ports.items[i];
    if (!port || (!instances && port->target_name))
        annotation_set_problem(
            ask.annotation, PROBLEM_INVALID,
            arena_printf(x->arena, "%s is %s, which %s", ask.annotation->key,
                         text_quote(x->arena, ask.value),
                         port ? "has a named target port" : "is no port of the Service"),
            "write the number of the port to probe in " KEY("healthcheck-port"));
    ask.value = port ? port_text(x, instances ? port->node_port : port->target_port) : NULL;
    ask.unclear = !ask.value;
    return ask;
}

static bool targets_instances(const struct expecting *x, const struct front *front)
{
    const char *type = aws_ask_target_type(x).value;

    if (front->group && front->group->target_type)
        type = front->group->target_type;
    return type ? text_is(type, "instance") : x->annotations->controller != &aws_auto_mode;
}

static void want_lbc_probe(const struct expecting *x, const struct front *front)
{
    bool instances = targets_instances(x, front);
    struct probe usual = {"TCP",          TRAFFIC_PORT,    "/", .interval = "10", .timeout = "10",
                          .healthy = "3", .unhealthy = "3"};
    struct probe_asks asks = ask_for_probe(x);
    struct ask codes = aws_ask(x, KEY("healthcheck-success-codes"));

    if (instances && x->service->local_traffic && x->service->type == SERVICE_LOAD_BALANCER)
        usual = local_probe(
            x, (struct probe){.interval = "10", .timeout = "6", .healthy = "2", .unhealthy = "2"});
    asks.port = resolve_port_name(x, asks.port, instances);
    want_probe(x, front, asks, &usual);

    const char *protocol = asked_or(asks.protocol, usual.protocol);
    struct field *timeout = want_part(x, front, FIELD_PROBE_TIMEOUT,
                                      aws_ask(x, KEY("healthcheck-timeout")), usual.timeout);

    codes.unclear |= asks.protocol.unclear;
    want_http_part(x, front, FIELD_PROBE_CODES, codes, "200-399", protocol)->optional =
        !codes.value;
    /* With the gate NLBHealthCheckAdvancedConfig off, AWS's own default holds. */
    if (!timeout->annotation) {
        timeout->match = MATCH_ANY;
        strings_add_once(x->arena, &timeout->values, text_is(protocol, "HTTP") ? "6" : "10");
    }
}

void aws_expect_lbc_probes(const struct expecting *x)
{
    EACH_FRONT (front, x)
        if (aws_has_target(x, front))
            want_lbc_probe(x, front);
}
