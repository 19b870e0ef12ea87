/* Health checks: each controller's defaults, and the annotations that override each part. */
#include "aws/api/names.h"
#include "aws/expected/builder.h"
#include "lbdrift/memory.h"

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

/* The present probe works, so keeping it comes first. */
static struct fix fix_http_part(const struct builder *builder, const struct annotation *annotation)
{
    struct arena *arena = builder->arena;
    struct fix use_http = fix_warn(
        arena, fix_set_annotation(arena, KEY("healthcheck-protocol"), "HTTP"),
        "this applies to every port, and targets that do not answer HTTP there become unhealthy");
    /* An annotation with a problem is first corrected, and removing it would undo that. */
    struct fix keep =
        !annotation || aws_has_problem(annotation)
            ? fix_edit(arena, "unless the probe is to be HTTP, remove that annotation altogether")
            : aws_fix_remove(builder, annotation);

    return fix_or_steps(arena, keep, "for an HTTP probe", use_http);
}

/* Expects a path or success codes, which only an HTTP probe has. */
static struct field *want_http_part(const struct builder *builder, const struct port *port,
                                    const char *name, struct requested requested,
                                    const char *otherwise, const char *protocol)
{
    if (text_starts(protocol, "HTTP"))
        return want_part(builder, port, name, requested, otherwise);

    struct field *field = want_part(builder, port, name, requested, NULL);

    if (!field->values.count)
        return field;
    aws_explain(field,
                arena_printf(builder->arena,
                             "a %s probe has no path and no status, so the controller drops them",
                             protocol),
                fix_http_part(builder, field->annotation));
    return field;
}

struct probe_fields {
    struct field *protocol, *port, *path, *interval, *healthy, *unhealthy;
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
    fields.interval =
        want_part(builder, port, FIELD_PROBE_INTERVAL,
                  annotations_requested(builder->annotations, KEY("healthcheck-interval")),
                  defaults->interval);
    fields.healthy =
        want_part(builder, port, FIELD_PROBE_HEALTHY,
                  annotations_requested(builder->annotations, KEY("healthcheck-healthy-threshold")),
                  defaults->healthy);
    fields.unhealthy = want_part(
        builder, port, FIELD_PROBE_UNHEALTHY,
        annotations_requested(builder->annotations, KEY("healthcheck-unhealthy-threshold")),
        defaults->unhealthy);
    if (requested.protocol.value && text_starts(protocol, "HTTP"))
        fields.protocol->warning =
            "targets that do not answer HTTP on the probe's port become unhealthy";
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

/* In the cloud config's Shared mode, the controller probes kube-proxy. Without the config,
 * that mode's defaults are accepted when the observed probe matches them. */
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
    if (!settings->always_shared_probe &&
        (has_same_target(requested, defaults, observed) ||
         !(has_same_target(requested, &shared, observed) ||
           has_same_target((struct requested_probe){0}, &shared, observed))))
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
    return aws_fix_target_group(
        builder, port, arena_printf(arena, "set the %s", field->name), "modify-target-group",
        arena_printf(arena, "%s %s", option, text_shell_word(arena, field->values.items[0])));
}

static bool is_named_after(const struct builder *builder, const struct port *port,
                           const struct probe *probe)
{
    struct strings clusters = builder->balancer->owner_tags.clusters;

    for (unsigned i = 0; port->group->name && i < clusters.count; i++)
        if (text_is(port->group->name,
                    aws_target_group_name(builder->arena, clusters.items[i], builder->service,
                                          port->number, port->group, probe)))
            return true;
    return false;
}

/* For another protocol or interval the controller makes a new target group, and names it after the
 * two. After an edit in the cloud that name is taken, so every reconcile fails. */
static void explain_replaced_group(const struct builder *builder, const struct port *port,
                                   struct probe_fields fields)
{
    struct arena *arena = builder->arena;
    struct field *parts[] = {fields.protocol, fields.port, fields.path, fields.interval,
                             fields.healthy};
    static const char *const options[] = {"protocol", "port", "path", "interval-seconds"};
    struct strings words = {0};

    if (!port->group || !fields.protocol->values.count || !fields.interval->values.count)
        return;

    struct probe wanted = {.protocol = fields.protocol->values.items[0],
                           .interval = fields.interval->values.items[0]};
    const struct probe *observed = &port->group->probe;
    bool edited = is_named_after(builder, port, &wanted);
    bool stale = is_named_after(builder, port, observed);

    if (text_is(wanted.protocol, observed->protocol) &&
        text_is(wanted.interval, observed->interval))
        return;
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        stale |= !edited && aws_has_problem(parts[i]->annotation);
        if (parts[i]->values.count && !parts[i]->cause)
            strings_add(arena, &words,
                        arena_printf(arena, "--health-check-%s %s", options[i],
                                     text_shell_word(arena, parts[i]->values.items[0])));
    }

    struct fix by_hand = aws_fix_target_group(builder, port, "set the probe", "modify-target-group",
                                              strings_join(arena, words, " "));

    /* The reconcile opens the probe's port in the nodes' group. */
    by_hand = fix_then(arena, by_hand, fix_reconcile(arena));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i]->cause)
            continue;
        parts[i]->edited = edited;
        parts[i]->reconcile_ends_candidate = parts[i]->rules_out_edit = stale;
        parts[i]->blocks_reconcile =
            edited && (parts[i] == fields.protocol || parts[i] == fields.interval);
        if (stale)
            parts[i]->candidate = "the controller has not followed a change of the Service, which "
                                  "takes a new target group";
        else
            aws_explain(parts[i],
                        edited ? "someone edited the probe in the cloud, as the target group's "
                                 "name still stands for the right one; until it is set back, a "
                                 "reconcile fails with DuplicateTargetGroupName"
                               : "either the controller has not followed a change of the Service, "
                                 "or the probe was changed in the cloud, after which a reconcile "
                                 "fails with DuplicateTargetGroupName",
                        by_hand);
    }
}

static struct fix fix_shared_probe(struct arena *arena, const struct annotation *annotation)
{
    const char *change_mode = "set ClusterServiceLoadBalancerHealthProbeMode to ServiceNodePort in "
                              "the cloud config, which changes the probes of all Services";

    if (annotation && annotation->problem == PROBLEM_NONE)
        return fix_or(arena, fix_remove_annotation(arena, annotation->key), "%s", change_mode);
    /* An annotation with a problem is first corrected, and removing it would undo that. */
    return fix_or(arena, fix_text(arena, "%s", change_mode), "remove the annotation");
}

static void want_network_probe(const struct builder *builder, const struct port *port)
{
    struct probe defaults = {"TCP", TRAFFIC_PORT, "/", .interval = "30", .healthy = "3"};
    struct requested_probe requested = requested_cloud_controller_probe(builder);
    const struct probe *observed = port->group ? &port->group->probe : NULL;

    if (builder->service->local_traffic)
        defaults = local_probe(builder, (struct probe){.interval = "10", .healthy = "2"});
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
        if ((*field)->annotation)
            aws_explain(*field,
                        "the cloud config's Shared probe mode overrides the annotations on an NLB",
                        fix_shared_probe(builder->arena, (*field)->annotation));
    explain_replaced_group(builder, port, fields);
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

static const struct probe lbc_defaults = {
    "TCP", TRAFFIC_PORT, "/", .interval = "10", .timeout = "10", .healthy = "3", .unhealthy = "3"};
static const struct probe lbc_local_defaults = {
    "HTTP", NULL, "/healthz", .interval = "10", .timeout = "6", .healthy = "2", .unhealthy = "2"};

/* What else than an edit may explain the timeout or the success codes, or NULL. */
static const char *gate_candidate(const struct builder *builder)
{
    return builder->annotations->controller == &aws_load_balancer_controller
               ? "the controller's feature gate NLBHealthCheckAdvancedConfig is off, so that it "
                 "reads neither the probe's timeout nor its success codes"
               : NULL;
}

static void want_lbc_timeout(const struct builder *builder, const struct port *port,
                             const char *otherwise)
{
    struct field *timeout = want_part(
        builder, port, FIELD_PROBE_TIMEOUT,
        annotations_requested(builder->annotations, KEY("healthcheck-timeout")), otherwise);

    /* With that gate off, the controller still sends its own default. */
    if (timeout->annotation)
        timeout->candidate = gate_candidate(builder);
}

static void want_lbc_codes(const struct builder *builder, const struct port *port,
                           struct requested asked_protocol, const char *protocol)
{
    struct requested codes =
        annotations_requested(builder->annotations, KEY("healthcheck-success-codes"));

    codes.unclear |= asked_protocol.unclear;

    struct field *status =
        want_http_part(builder, port, FIELD_PROBE_CODES, codes, "200-399", protocol);

    status->optional = !codes.value;
    status->candidate = gate_candidate(builder);
}

static void want_lbc_probe(const struct builder *builder, const struct port *port)
{
    bool instances = aws_targets_instances(builder, port);
    struct probe defaults = lbc_defaults;
    struct requested_probe requested = requested_probe(builder);

    if (instances && builder->service->local_traffic &&
        builder->service->type == SERVICE_LOAD_BALANCER)
        defaults = local_probe(builder, lbc_local_defaults);
    requested.port = resolve_port_name(builder, requested.port, instances);
    want_probe(builder, port, requested, &defaults);

    const char *protocol = requested_or(requested.protocol, defaults.protocol);

    want_lbc_timeout(builder, port, defaults.timeout);
    want_lbc_codes(builder, port, requested.protocol, protocol);
}

/* How many parts of the probe that no annotation sets have these defaults. */
static int count_defaults(const struct builder *builder, const struct probe *observed,
                          const struct probe *defaults)
{
    const struct {
        const char *key;
        bool is_default;
    } parts[] = {
        {KEY("healthcheck-protocol"), text_is(observed->protocol, defaults->protocol)},
        {KEY("healthcheck-port"),
         text_is(observed->port, TRAFFIC_PORT) == text_is(defaults->port, TRAFFIC_PORT)},
        {KEY("healthcheck-path"), text_is(observed->path, defaults->path)},
        {KEY("healthcheck-timeout"), text_is(observed->timeout, defaults->timeout)},
        {KEY("healthcheck-healthy-threshold"), text_is(observed->healthy, defaults->healthy)},
        {KEY("healthcheck-unhealthy-threshold"), text_is(observed->unhealthy, defaults->unhealthy)},
    };
    int count = 0;

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        count += parts[i].is_default && !pairs_get(builder->service->annotations, parts[i].key);
    return count;
}

/* A port's name is the other Service's, which is not at hand. So is the traffic policy that decides
 * the defaults of instance targets, so the set that fits the probe better is taken. */
static void want_weighted_probe(const struct builder *builder, const struct port *port)
{
    struct requested_probe requested = requested_probe(builder);
    const struct probe *observed = &port->group->probe, *defaults = &lbc_defaults;
    long number;

    if (aws_targets_instances(builder, port) &&
        count_defaults(builder, observed, &lbc_local_defaults) >
            count_defaults(builder, observed, defaults))
        defaults = &lbc_local_defaults;

    const char *protocol = requested_or(requested.protocol, defaults->protocol);

    requested.port.unclear |= requested.port.value &&
                              !text_to_long(requested.port.value, &number) &&
                              !text_is(requested.port.value, TRAFFIC_PORT);
    /* A path that a TCP probe drops is reported once, for the Service's own target group. */
    requested.path.unclear |= !text_starts(protocol, "HTTP");
    want_probe(builder, port, requested, defaults);
    want_lbc_timeout(builder, port, defaults->timeout);
    if (text_starts(protocol, "HTTP"))
        want_lbc_codes(builder, port, requested.protocol, protocol);
}

void aws_expect_lbc_probes(const struct builder *builder)
{
    EACH_PORT (port, builder)
        if (aws_has_target(builder, port))
            want_lbc_probe(builder, port);
    for (unsigned i = 0; i < builder->weighted.count; i++)
        want_weighted_probe(builder, &builder->weighted.items[i]);
}
