/* What is expected of the cloud controller's classic and network load balancers. */
#include "aws/expected/builder.h"

#define ONLY_AT_CREATION(what) "the AWS cloud controller sets " what " only when it creates the "

static struct fix fix_udp_on_classic(const struct builder *builder)
{
    struct arena *arena = builder->arena;
    struct fix ask_for_nlb = fix_set_annotation(arena, KEY("type"), "nlb");

    if (!builder->balancer || !builder->balancer->classic)
        return ask_for_nlb;
    return fix_warn(arena, fix_then(arena, ask_for_nlb, fix_recreate(arena)),
                    "editing the live Service fails or leaks the old one");
}

static void add_port_rejections(const struct builder *builder)
{
    bool tcp = false, udp = false, other = false, unreachable = false;

    for (unsigned i = 0; i < builder->service->ports.count; i++) {
        const struct service_port *port = &builder->service->ports.items[i];

        tcp |= text_is(port->protocol, "TCP");
        udp |= text_is(port->protocol, "UDP");
        other |= text_is(port->protocol, "SCTP");
        unreachable |= builder->service->no_node_ports && !port->node_port;
    }
    if (other)
        aws_reject_sctp(builder);
    else if (tcp && udp)
        lb_add_rejection(
            builder->arena, builder->want, "spec.ports",
            "the AWS cloud controller refuses TCP and UDP in one Service",
            fix_or(builder->arena,
                   fix_text(builder->arena, "create one Service for TCP and another for UDP"),
                   "create a new Service for the AWS Load Balancer Controller"));
    else if (udp && !text_is(pairs_get(builder->service->annotations, KEY("type")), "nlb"))
        lb_add_rejection(builder->arena, builder->want, "spec.ports",
                         "a classic load balancer does not support UDP",
                         fix_udp_on_classic(builder));
    if (unreachable)
        lb_add_rejection(builder->arena, builder->want, "spec.allocateLoadBalancerNodePorts",
                         "the AWS cloud controller leaves out a port that has no node port",
                         fix_remove_field(builder->arena, "allocateLoadBalancerNodePorts"));
}

static void add_rejections(const struct builder *builder)
{
    add_port_rejections(builder);
    if (builder->service->client_ip_affinity)
        lb_add_rejection(builder->arena, builder->want, "spec.sessionAffinity",
                         "the AWS cloud controller refuses ClientIP affinity",
                         fix_set_field(builder->arena, "sessionAffinity", "\"None\""));
    if (!text_empty(builder->service->load_balancer_ip))
        lb_add_rejection(builder->arena, builder->want, "spec.loadBalancerIP",
                         "the AWS cloud controller refuses spec.loadBalancerIP",
                         fix_warn(builder->arena,
                                  fix_remove_field(builder->arena, "loadBalancerIP"),
                                  "an NLB takes fixed addresses from " KEY("eip-allocations")));
}

static void want_exposure(const struct builder *builder)
{
    struct requested requested = annotations_requested(builder->annotations, KEY("internal"));

    if (!requested.value)
        requested = annotations_requested(builder->annotations, KEY("scheme"));

    bool internal = text_is(requested.value, "true") || text_is(requested.value, "internal");

    aws_explain(aws_want_exposure(builder, requested, internal),
                ONLY_AT_CREATION("the scheme") "load balancer, and reports success after an edit",
                fix_recreate(builder->arena));
}

static void want_addresses(const struct builder *builder)
{
    struct field *family =
        aws_want(builder, CHECK_IP_FAMILY, NULL, NULL,
                 annotations_requested(builder->annotations, KEY("ip-address-type")),
                 builder->service->requires_dual_stack ? "dualstack" : NULL);
    struct field *subnets = aws_want_subnets(builder);

    if (!family->annotation) {
        family->origin = "spec.ipFamilyPolicy";
        aws_explain(
            family, "the AWS cloud controller creates only IPv4 load balancers",
            fix_or(
                builder->arena,
                fix_set_field(builder->arena, "ipFamilyPolicy", "\"PreferDualStack\""),
                "create a new Service, with a new address, for the AWS Load Balancer Controller"));
    }
    aws_want(builder, CHECK_ADDRESS, NULL, FIELD_NAME,
             annotations_requested(builder->annotations, KEY("name")), NULL);
    if (builder->classic)
        return;

    struct fix recreate = fix_recreate(builder->arena);

    aws_explain(subnets, ONLY_AT_CREATION("the subnets") "NLB", recreate);
    aws_explain(aws_want_addresses(builder, FIELD_ELASTIC_IPS, KEY("eip-allocations")),
                ONLY_AT_CREATION("addresses") "NLB", recreate);
    aws_explain(aws_want_addresses(builder, FIELD_PRIVATE_IPV4, KEY("private-ipv4-addresses")),
                ONLY_AT_CREATION("addresses") "NLB", recreate);
}

static void want_node_port(const struct builder *builder, const struct port *port)
{
    int node_port = port->spec->node_port;

    aws_want(builder, CHECK_LISTENERS, port, FIELD_BACKEND_PORT, (struct requested){0},
             node_port ? arena_printf(builder->arena, "%d", node_port) : NULL)
        ->origin = "spec.ports";
}

static struct requested classic_backend(const struct builder *builder)
{
    struct requested requested =
        annotations_requested(builder->annotations, KEY("backend-protocol"));
    bool tls = false;

    EACH_PORT (port, builder)
        tls |= port->tls;
    if (!requested.value)
        return requested;

    bool known = text_is(requested.value, "tcp") || text_is(requested.value, "ssl") ||
                 text_is(requested.value, "http") || text_is(requested.value, "https");

    /* Without a certificate the listeners are TCP for every value but exactly "http". */
    if (!known || (!text_is(requested.value, requested.annotation->written_value) &&
                   (tls || text_is(requested.value, "http"))))
        annotation_set_problem(
            requested.annotation, PROBLEM_INVALID,
            arena_printf(builder->arena,
                         "%s is %s, and the AWS cloud controller takes only tcp, ssl, http or "
                         "https, in lower case",
                         requested.annotation->key,
                         text_quote(builder->arena, requested.annotation->written_value)),
            known ? fix_set_annotation(builder->arena, requested.annotation->key, requested.value)
                  : fix_edit(builder->arena, "set %s to tcp, ssl, http or https",
                             requested.annotation->key));
    requested.unclear = !known;
    return requested;
}

static void want_classic_listener(const struct builder *builder, const struct port *port,
                                  struct requested backend)
{
    const char *outer = text_is(backend.value, "http") ? "HTTP" : "TCP", *inner = outer;

    if (port->tls) {
        outer = text_starts(backend.value, "http") ? "HTTPS" : "SSL";
        inner = backend.value ? text_upper(builder->arena, backend.value) : "TCP";
    }
    if (aws_tls_agrees(port)) {
        aws_want(builder, CHECK_LISTENERS, port, FIELD_PROTOCOL, aws_requested_as(backend, outer),
                 outer);
        aws_want(builder, CHECK_LISTENERS, port, FIELD_BACKEND_PROTOCOL,
                 aws_requested_as(backend, inner), inner);
    }
    want_node_port(builder, port);
    aws_want_proxy(builder, port,
                   annotations_requested(builder->annotations, KEY("proxy-protocol")), "off");
}

static bool want_switch(const struct builder *builder, const char *attribute, const char *key)
{
    struct requested requested = annotations_requested(builder->annotations, key);

    aws_want_attribute(builder, NULL, attribute, requested, "false");
    return text_is(requested.value, "true");
}

static void want_setting(const struct builder *builder, const char *attribute, const char *key)
{
    aws_want_attribute(builder, NULL, attribute, annotations_requested(builder->annotations, key),
                       NULL);
}

static void want_classic(const struct builder *builder)
{
    struct requested backend = classic_backend(builder);

    EACH_PORT (port, builder)
        want_classic_listener(builder, port, backend);
    want_switch(builder, "CrossZoneLoadBalancing.Enabled",
                KEY("cross-zone-load-balancing-enabled"));
    aws_want_attribute(builder, NULL, "ConnectionSettings.IdleTimeout",
                       annotations_requested(builder->annotations, KEY("connection-idle-timeout")),
                       "60");
    if (want_switch(builder, "ConnectionDraining.Enabled", KEY("connection-draining-enabled")))
        want_setting(builder, "ConnectionDraining.Timeout", KEY("connection-draining-timeout"));
    if (!want_switch(builder, "AccessLog.Enabled", KEY("access-log-enabled")))
        return;
    want_setting(builder, "AccessLog.S3BucketName", KEY("access-log-s3-bucket-name"));
    want_setting(builder, "AccessLog.EmitInterval", KEY("access-log-emit-interval"));
    /* AWS leaves an empty prefix out. */
    aws_want(builder, CHECK_ATTRIBUTES, NULL, "AccessLog.S3BucketPrefix",
             annotations_requested(builder->annotations, KEY("access-log-s3-bucket-prefix")), NULL);
}

/* Returns the two attributes that the controller supports, as "true" or "false". Any other makes
 * the annotation invalid. */
static struct pairs target_group_attributes(const struct builder *builder,
                                            struct requested requested)
{
    struct pairs asked = aws_loose_pairs(builder->arena, requested.value), known = {0};

    for (unsigned i = 0; i < asked.count; i++) {
        struct pair pair = asked.items[i];
        const char *truth = plain_bool(builder->arena, pair.value);
        bool read = text_is(pair.key, ATTRIBUTE_PROXY) || text_is(pair.key, ATTRIBUTE_CLIENT_IP);

        if (read && truth)
            pairs_add(builder->arena, &known, pair.key, truth);
        if (!read || !text_is(truth, pair.value))
            annotation_set_problem(
                requested.annotation, PROBLEM_INVALID,
                arena_printf(builder->arena, "the AWS cloud controller rejects %s in %s",
                             text_quote(builder->arena, arena_printf(builder->arena, "%s=%s",
                                                                     pair.key, pair.value)),
                             requested.annotation->key),
                fix_edit(builder->arena, "keep only %s and %s in %s, each exactly true or false",
                         ATTRIBUTE_PROXY, ATTRIBUTE_CLIENT_IP, requested.annotation->key));
    }
    return known;
}

static void want_target_attributes(const struct builder *builder, const struct port *port,
                                   struct annotation *annotation, struct pairs attributes)
{
    struct requested proxy = {annotation, pairs_get(attributes, ATTRIBUTE_PROXY)};
    struct requested client_ip = {annotation, pairs_get(attributes, ATTRIBUTE_CLIENT_IP)};
    const char *warning = "only recent releases of the controller read this annotation";

    if (proxy.value)
        aws_want_proxy(builder, port, proxy, NULL)->warning = warning;
    else
        aws_want_proxy(builder, port,
                       annotations_requested(builder->annotations, KEY("proxy-protocol")), NULL);
    aws_want_attribute(builder, port, ATTRIBUTE_CLIENT_IP, client_ip, NULL)->warning = warning;
}

static void explain_tls_switch(const struct builder *builder, const struct port *port)
{
    struct field *field = lb_find(builder->want, CHECK_TLS, port->scope, FIELD_TLS);

    if (!field || aws_tls_agrees(port))
        return;

    struct arena *arena = builder->arena;
    struct fix delete = fix_command(
        arena, arena_printf(arena, "delete the listener on %s", port->scope),
        arena_printf(arena, "aws elbv2 delete-listener --region %s --listener-arn %s",
                     builder->settings->region, text_shell_word(arena, port->listener->arn)));

    aws_explain(
        field,
        "the AWS cloud controller cannot switch a live NLB port between TCP and TLS, and fails "
        "with DuplicateListener",
        fix_warn(
            arena, delete,
            "the port is down until the controller's next reconcile creates the listener again"));
}

static void want_network(const struct builder *builder)
{
    struct requested asked =
        annotations_requested(builder->annotations, KEY("target-group-attributes"));
    struct pairs attributes = target_group_attributes(builder, asked);

    EACH_PORT (port, builder) {
        explain_tls_switch(builder, port);
        want_node_port(builder, port);
        if (!aws_has_target(builder, port))
            continue;
        aws_want_backend_protocol(builder, port);
        aws_want(builder, CHECK_TARGET_TYPE, port, FIELD_TARGETS,
                 aws_requested_target_type(builder), NULL);
        want_target_attributes(builder, port, asked.annotation, attributes);
    }
    want_switch(builder, "load_balancing.cross_zone.enabled",
                KEY("cross-zone-load-balancing-enabled"));
    if (!want_switch(builder, "access_logs.s3.enabled", KEY("access-log-enabled")))
        return;
    want_setting(builder, "access_logs.s3.bucket", KEY("access-log-s3-bucket-name"));
    want_setting(builder, "access_logs.s3.prefix", KEY("access-log-s3-bucket-prefix"));
}

void aws_expect_cloud_controller(struct builder *builder)
{
    struct requested tags =
        annotations_requested(builder->annotations, KEY("additional-resource-tags"));

    add_rejections(builder);
    want_exposure(builder);
    want_addresses(builder);
    aws_want_listeners(builder);
    aws_want_tls(builder);
    if (builder->classic)
        want_classic(builder);
    else
        want_network(builder);
    aws_expect_cloud_controller_probes(builder);
    aws_expect_cloud_controller_firewall(builder);
    aws_want_tags(builder, aws_loose_pairs(builder->arena, tags.value));
}
