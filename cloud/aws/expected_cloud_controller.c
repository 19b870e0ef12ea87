/* The cloud controller's classic and network load balancers. */
#include "expecting.h"

#define ONLY_AT_CREATION(what) "the AWS cloud controller sets " what " only when it makes the "
#define FIXED_FOR_GOOD(field, what) aws_explain(field, ONLY_AT_CREATION(what) "NLB", RECREATE)

static void find_port_obstacles(const struct expecting *x)
{
    bool tcp = false, udp = false, other = false, unreachable = false;

    for (unsigned i = 0; i < x->service->ports.count; i++) {
        const struct service_port *port = &x->service->ports.items[i];

        tcp |= text_is(port->protocol, "TCP");
        udp |= text_is(port->protocol, "UDP");
        other |= text_is(port->protocol, "SCTP");
        unreachable |= x->service->no_node_ports && !port->node_port;
    }
    if (other)
        aws_obstacle(x, "spec.ports", "AWS's load balancers do not carry SCTP", "use TCP or UDP");
    else if (tcp && udp)
        aws_obstacle(x, "spec.ports", "the AWS cloud controller refuses TCP and UDP in one Service",
                     "make a Service for each, or a new one for the AWS Load Balancer Controller");
    else if (udp && !text_is(pairs_get(x->service->annotations, KEY("type")), "nlb"))
        aws_obstacle(
            x, "spec.ports", "a classic load balancer does not carry UDP",
            x->balancer && x->balancer->classic
                ? "make a new Service with " KEY("type") ": \"nlb\"; the same edit to this one "
                                                         "fails or leaks its load balancer"
                : "set " KEY("type") ": \"nlb\" on the Service");
    if (unreachable)
        aws_obstacle(x, "spec.allocateLoadBalancerNodePorts",
                     "the AWS cloud controller leaves out a port that has no node port",
                     "remove spec.allocateLoadBalancerNodePorts");
}

static void find_obstacles(const struct expecting *x)
{
    find_port_obstacles(x);
    if (x->service->client_ip_affinity)
        aws_obstacle(x, "spec.sessionAffinity",
                     "the AWS cloud controller refuses ClientIP affinity",
                     "set spec.sessionAffinity to None");
    if (!text_empty(x->service->load_balancer_ip))
        aws_obstacle(x, "spec.loadBalancerIP",
                     "the AWS cloud controller refuses spec.loadBalancerIP",
                     "remove it; an NLB takes fixed addresses from " KEY("eip-allocations"));
}

static void want_exposure(const struct expecting *x)
{
    struct ask ask = aws_ask(x, KEY("internal"));

    if (!ask.value)
        ask = aws_ask(x, KEY("scheme"));

    bool internal = text_is(ask.value, "true") || text_is(ask.value, "internal");

    aws_explain(aws_want_exposure(x, ask, internal),
                ONLY_AT_CREATION("the scheme") "load balancer, and reports success after an edit",
                RECREATE);
}

static void want_addresses(const struct expecting *x)
{
    struct field *family =
        aws_want(x, CHECK_IP_FAMILY, NULL, NULL, aws_ask(x, KEY("ip-address-type")),
                 x->service->requires_dual_stack ? "dualstack" : NULL);
    struct field *subnets = aws_want_subnets(x);

    if (!family->annotation) {
        family->origin = "spec.ipFamilyPolicy";
        aws_explain(family, "the AWS cloud controller makes only IPv4 load balancers",
                    "use PreferDualStack, or make a new Service, with a new address, for the AWS "
                    "Load Balancer Controller");
    }
    aws_want(x, CHECK_ADDRESS, NULL, FIELD_NAME, aws_ask(x, KEY("name")), NULL);
    if (x->classic)
        return;
    FIXED_FOR_GOOD(subnets, "the subnets");
    FIXED_FOR_GOOD(aws_want_addresses(x, FIELD_ELASTIC_IPS, KEY("eip-allocations")), "addresses");
    FIXED_FOR_GOOD(aws_want_addresses(x, FIELD_PRIVATE_IPV4, KEY("private-ipv4-addresses")),
                   "addresses");
}

static void want_node_port(const struct expecting *x, const struct front *front)
{
    int port = front->port->node_port;

    aws_want(x, CHECK_LISTENERS, front, FIELD_BACKEND_PORT, (struct ask){0},
             port ? arena_printf(x->arena, "%d", port) : NULL)
        ->origin = "spec.ports";
}

static struct ask classic_backend(const struct expecting *x)
{
    struct ask ask = aws_ask(x, KEY("backend-protocol"));
    bool tls = false;

    EACH_FRONT (front, x)
        tls |= front->tls;
    if (!ask.value)
        return ask;

    bool known = text_is(ask.value, "tcp") || text_is(ask.value, "ssl") ||
                 text_is(ask.value, "http") || text_is(ask.value, "https");

    /* Without a certificate the listeners are TCP for every value but exactly "http". */
    if (!known ||
        (!text_is(ask.value, ask.annotation->written_value) && (tls || text_is(ask.value, "http"))))
        annotation_set_problem(
            ask.annotation, PROBLEM_INVALID,
            arena_printf(x->arena,
                         "%s is %s, and the AWS cloud controller takes only tcp, ssl, http or "
                         "https, in lower case",
                         ask.annotation->key, text_quote(x->arena, ask.annotation->written_value)),
            arena_printf(x->arena, "write %s: \"%s\"", ask.annotation->key,
                         known ? ask.value : "tcp"));
    ask.unclear = !known;
    return ask;
}

static void want_classic_listener(const struct expecting *x, const struct front *front,
                                  struct ask backend)
{
    const char *outer = text_is(backend.value, "http") ? "HTTP" : "TCP", *inner = outer;

    if (front->tls) {
        outer = text_starts(backend.value, "http") ? "HTTPS" : "SSL";
        inner = backend.value ? text_upper(x->arena, backend.value) : "TCP";
    }
    if (aws_tls_agrees(front)) {
        aws_want(x, CHECK_LISTENERS, front, FIELD_PROTOCOL, aws_ask_as(backend, outer), outer);
        aws_want(x, CHECK_LISTENERS, front, FIELD_BACKEND_PROTOCOL, aws_ask_as(backend, inner),
                 inner);
    }
    want_node_port(x, front);
    aws_want_proxy(x, front, aws_ask(x, KEY("proxy-protocol")), "off");
}

static bool want_switch(const struct expecting *x, const char *attribute, const char *key)
{
    struct ask ask = aws_ask(x, key);

    aws_want_attribute(x, NULL, attribute, ask, "false");
    return text_is(ask.value, "true");
}

static void want_setting(const struct expecting *x, const char *attribute, const char *key)
{
    aws_want_attribute(x, NULL, attribute, aws_ask(x, key), NULL);
}

static void want_classic(const struct expecting *x)
{
    struct ask backend = classic_backend(x);

    EACH_FRONT (front, x)
        want_classic_listener(x, front, backend);
    want_switch(x, "CrossZoneLoadBalancing.Enabled", KEY("cross-zone-load-balancing-enabled"));
    aws_want_attribute(x, NULL, "ConnectionSettings.IdleTimeout",
                       aws_ask(x, KEY("connection-idle-timeout")), "60");
    if (want_switch(x, "ConnectionDraining.Enabled", KEY("connection-draining-enabled")))
        want_setting(x, "ConnectionDraining.Timeout", KEY("connection-draining-timeout"));
    if (!want_switch(x, "AccessLog.Enabled", KEY("access-log-enabled")))
        return;
    want_setting(x, "AccessLog.S3BucketName", KEY("access-log-s3-bucket-name"));
    want_setting(x, "AccessLog.EmitInterval", KEY("access-log-emit-interval"));
    /* AWS leaves an empty prefix out. */
    aws_want(x, CHECK_ATTRIBUTES, NULL, "AccessLog.S3BucketPrefix",
             aws_ask(x, KEY("access-log-s3-bucket-prefix")), NULL);
}

/* The two that the controller knows, as "true" or "false". */
static struct pairs target_group_attributes(const struct expecting *x, struct ask ask)
{
    struct pairs asked = aws_loose_pairs(x->arena, ask.value), known = {0};

    for (unsigned i = 0; i < asked.count; i++) {
        struct pair pair = asked.items[i];
        const char *truth = plain_bool(x->arena, pair.value);
        bool read = text_is(pair.key, ATTRIBUTE_PROXY) || text_is(pair.key, ATTRIBUTE_CLIENT_IP);

        if (read && truth)
            pairs_add(x->arena, &known, pair.key, truth);
        if (!read || !text_is(truth, pair.value))
            annotation_set_problem(
                ask.annotation, PROBLEM_INVALID,
                arena_printf(
                    x->arena, "the AWS cloud controller rejects %s in %s",
                    text_quote(x->arena, arena_printf(x->arena, "%s=%s", pair.key, pair.value)),
                    ask.annotation->key),
                "keep only " ATTRIBUTE_PROXY " and " ATTRIBUTE_CLIENT_IP
                " there, each exactly true or false");
    }
    return known;
}

static void want_target_attributes(const struct expecting *x, const struct front *front,
                                   struct annotation *annotation, struct pairs attributes)
{
    struct ask proxy = {annotation, pairs_get(attributes, ATTRIBUTE_PROXY)};
    struct ask client_ip = {annotation, pairs_get(attributes, ATTRIBUTE_CLIENT_IP)};
    const char *warning = "only recent releases of the controller read this annotation";

    if (proxy.value)
        aws_want_proxy(x, front, proxy, NULL)->warning = warning;
    else
        aws_want_proxy(x, front, aws_ask(x, KEY("proxy-protocol")), NULL);
    aws_want_attribute(x, front, ATTRIBUTE_CLIENT_IP, client_ip, NULL)->warning = warning;
}

static void explain_tls_switch(const struct expecting *x, const struct front *front)
{
    struct field *field = lb_find(x->want, CHECK_TLS, front->scope, FIELD_TLS);

    if (field && !aws_tls_agrees(front))
        aws_explain(
            field,
            "the AWS cloud controller cannot switch a live NLB port between TCP and TLS, and fails "
            "with DuplicateListener",
            arena_printf(
                x->arena,
                "delete the listener, which cuts the port off until the controller's next pass "
                "makes it anew: `aws elbv2 delete-listener --region %s --listener-arn %s`",
                x->settings->region, text_shell_word(x->arena, front->listener->arn)));
}

static void want_network(const struct expecting *x)
{
    struct ask asked = aws_ask(x, KEY("target-group-attributes"));
    struct pairs attributes = target_group_attributes(x, asked);

    EACH_FRONT (front, x) {
        explain_tls_switch(x, front);
        want_node_port(x, front);
        if (!aws_has_target(x, front))
            continue;
        aws_want_backend_protocol(x, front);
        aws_want(x, CHECK_TARGET_TYPE, front, FIELD_TARGETS, aws_ask_target_type(x), NULL);
        want_target_attributes(x, front, asked.annotation, attributes);
    }
    want_switch(x, "load_balancing.cross_zone.enabled", KEY("cross-zone-load-balancing-enabled"));
    if (!want_switch(x, "access_logs.s3.enabled", KEY("access-log-enabled")))
        return;
    want_setting(x, "access_logs.s3.bucket", KEY("access-log-s3-bucket-name"));
    want_setting(x, "access_logs.s3.prefix", KEY("access-log-s3-bucket-prefix"));
}

void aws_expect_of_cloud_controller(struct expecting *x)
{
    struct ask tags = aws_ask(x, KEY("additional-resource-tags"));

    find_obstacles(x);
    want_exposure(x);
    want_addresses(x);
    aws_want_listeners(x);
    aws_want_tls(x);
    if (x->classic)
        want_classic(x);
    else
        want_network(x);
    aws_expect_cloud_controller_probes(x);
    aws_expect_cloud_controller_firewall(x);
    aws_want_tags(x, aws_loose_pairs(x->arena, tags.value));
}
