/* What is expected of the cloud controller's classic and network load balancers. */
#include "aws/expected/builder.h"
#include "lbdrift/memory.h"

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
    if (!unreachable)
        return;
    lb_add_rejection(builder->arena, builder->want, "spec.allocateLoadBalancerNodePorts",
                     "the AWS cloud controller leaves out a port that has no node port, and "
                     "spec.allocateLoadBalancerNodePorts is false",
                     fix_set_field(builder->arena, "allocateLoadBalancerNodePorts", "true"));
    builder->want->rejections.items[builder->want->rejections.count - 1].is_partial = true;
}

static void add_rejections(const struct builder *builder)
{
    add_port_rejections(builder);
    if (builder->service->client_ip_affinity)
        lb_add_rejection(builder->arena, builder->want, "spec.sessionAffinity",
                         "the AWS cloud controller refuses ClientIP affinity",
                         fix_set_field(builder->arena, "sessionAffinity", "\"None\""));
    if (!text_empty(builder->service->load_balancer_ip))
        lb_add_rejection(
            builder->arena, builder->want, "spec.loadBalancerIP",
            "the AWS cloud controller refuses spec.loadBalancerIP",
            fix_warn(
                builder->arena, fix_remove_field(builder->arena, "loadBalancerIP"),
                "the load balancer does not get that address; an NLB takes fixed ones from " KEY(
                    "eip-allocations")));
}

static void want_exposure(const struct builder *builder)
{
    struct requested requested = annotations_requested(builder->annotations, KEY("internal"));

    if (!requested.value)
        requested = annotations_requested(builder->annotations, KEY("scheme"));

    bool internal = text_is(requested.value, "true") || text_is(requested.value, "internal");

    aws_explain(
        aws_want_exposure(builder, requested, internal),
        builder->classic
            ? ONLY_AT_CREATION("the scheme") "load balancer; after an edit it may try to move it "
                                             "to other subnets, which AWS refuses"
            : ONLY_AT_CREATION("the scheme") "load balancer, and ignores a later edit",
        fix_recreate(builder->arena));
}

static void want_family(const struct builder *builder)
{
    struct arena *arena = builder->arena;
    const struct service *service = builder->service;
    bool ipv6_only = service->ipv6 && !service->ipv4;
    struct field *field =
        aws_want(builder, CHECK_IP_FAMILY, NULL, NULL,
                 annotations_requested(builder->annotations, KEY("ip-address-type")),
                 service->requires_dual_stack || ipv6_only ? "dualstack" : NULL);
    const char *other_controller =
        "create a new Service, with a new address, for the AWS Load Balancer Controller";

    if (field->annotation)
        return;
    field->origin = ipv6_only ? "spec.ipFamilies" : "spec.ipFamilyPolicy";
    if (ipv6_only)
        aws_explain(field,
                    "spec.ipFamilies has only IPv6, and the AWS cloud controller creates only IPv4 "
                    "load balancers, which cannot reach its node ports",
                    fix_or(arena,
                           fix_edit(arena, "if the cluster has IPv4, add it to spec.ipFamilies, "
                                           "with spec.ipFamilyPolicy: PreferDualStack"),
                           "%s", other_controller));
    else
        aws_explain(field, "the AWS cloud controller creates only IPv4 load balancers",
                    fix_or(arena, fix_set_field(arena, "ipFamilyPolicy", "\"PreferDualStack\""),
                           "%s", other_controller));
}

/* The controller detaches the old subnets before it attaches the new ones. */
static void explain_classic_subnets(const struct builder *builder, struct field *field)
{
    struct arena *arena = builder->arena;

    if (!builder->balancer)
        return;
    for (unsigned i = 0; i < builder->balancer->subnets.count; i++)
        if (strings_have(field->values, builder->balancer->subnets.items[i]))
            return;
    field->blocks_reconcile = field->values.count && !aws_has_problem(field->annotation) &&
                              !builder->details->errors[DETAIL_SUBNET_NAMES];
    aws_explain(
        field,
        "none of its subnets is to stay, and AWS refuses to detach them all, which the controller "
        "tries first",
        fix_or_steps(
            arena,
            fix_edit(arena,
                     "change %s in two edits, and keep one of the present subnets in the first",
                     KEY("subnets")),
            "to move in one go", fix_recreate(arena)));
}

static void want_nlb_addresses(const struct builder *builder, struct field *subnets)
{
    struct field *fields[] = {
        aws_want_addresses(builder, FIELD_ELASTIC_IPS, KEY("eip-allocations")),
        aws_want_addresses(builder, FIELD_PRIVATE_IPV4, KEY("private-ipv4-addresses"))};
    const struct field *fitting = fields[aws_intended_exposure(builder) == EXPOSURE_INTERNAL];
    struct fix fix = aws_scheme_differs(builder)
                         ? (struct fix){0}
                         : aws_fix_nlb_subnets(builder, subnets->values, fitting->values);

    if (!fix.count)
        fix = fix_recreate(builder->arena);
    aws_explain(subnets, ONLY_AT_CREATION("the subnets") "NLB", fix);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!aws_explain_unsuitable(builder, fields[i]))
            aws_explain(fields[i], ONLY_AT_CREATION("addresses") "NLB", fix);
}

static void want_addresses(const struct builder *builder)
{
    struct field *subnets = aws_want_subnets(builder);

    aws_want(builder, CHECK_ADDRESS, NULL, FIELD_NAME,
             annotations_requested(builder->annotations, KEY("name")), NULL);
    if (builder->classic) {
        explain_classic_subnets(builder, subnets);
        return;
    }

    want_nlb_addresses(builder, subnets);
}

static struct field *want_node_port(const struct builder *builder, const struct port *port)
{
    int node_port = port->spec->node_port;
    struct field *field =
        aws_want(builder, CHECK_LISTENERS, port, FIELD_BACKEND_PORT, (struct requested){0},
                 node_port ? arena_printf(builder->arena, "%d", node_port) : NULL);

    field->origin = "spec.ports";
    return field;
}

/* The controller looks only for its own policy's name, so it leaves any other in place. */
static void explain_foreign_proxy_policy(const struct builder *builder, const struct port *port,
                                         struct field *field)
{
    struct arena *arena = builder->arena;
    struct strings kept = {0};
    const char *foreign = NULL;

    if (!port->listener || !port->listener->backend_port || !strings_have(field->values, "off") ||
        strings_have(port->listener->backend_policies, "k8s-proxyprotocol-enabled"))
        return;
    for (unsigned i = 0; i < builder->details->policies.count; i++) {
        const struct classic_policy *policy = &builder->details->policies.items[i];

        if (!strings_have(port->listener->backend_policies, policy->name))
            continue;
        if (policy->sends_proxy_protocol)
            foreign = policy->name;
        else
            strings_add(arena, &kept, policy->name);
    }
    if (!foreign)
        return;
    strings_sort(&kept);
    field->edited = true;
    aws_explain(
        field,
        arena_printf(
            arena,
            "someone attached the policy %s in the cloud, and the controller removes only its own",
            foreign),
        aws_fix_balancer(builder, "take the policy off by hand",
                         "set-load-balancer-policies-for-backend-server",
                         arena_printf(arena, "--instance-port %s --policy-names %s",
                                      text_shell_word(arena, port->listener->backend_port),
                                      kept.count ? aws_shell_words(arena, kept) : "'[]'")));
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
    explain_foreign_proxy_policy(
        builder, port,
        aws_want_proxy(builder, port,
                       annotations_requested(builder->annotations, KEY("proxy-protocol")), "off"));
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

/* AWS may leave an empty prefix out, so that is expected as no value at all. */
static void want_log_prefix(const struct builder *builder, const char *attribute)
{
    const char *key = KEY("access-log-s3-bucket-prefix");
    struct requested requested = annotations_requested(builder->annotations, key);
    struct field *field = aws_want(builder, CHECK_ATTRIBUTES, NULL, attribute, requested,
                                   requested.annotation || !builder->classic ? "" : NULL);

    field->optional = !builder->classic;
    if (requested.value)
        return;
    field->tolerated = field->values;
    field->values = (struct strings){0};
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
    want_log_prefix(builder, "AccessLog.S3BucketPrefix");
}

static bool has_udp(const struct builder *builder)
{
    EACH_PORT (port, builder)
        if (port->udp)
            return true;
    return false;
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

        if (text_is(pair.key, ATTRIBUTE_CLIENT_IP) && text_is(truth, "false") && has_udp(builder))
            annotation_set_problem(
                requested.annotation, PROBLEM_INVALID,
                "the AWS cloud controller rejects " ATTRIBUTE_CLIENT_IP
                "=false for a UDP port, where AWS always preserves the client's address",
                fix_edit(builder->arena, "take " ATTRIBUTE_CLIENT_IP " out of %s",
                         requested.annotation->key));
        else if (read && truth)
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

/* The command works with every release, and no release undoes it. */
static void explain_target_attribute(const struct builder *builder, const struct port *port,
                                     struct field *field, const char *key)
{
    if (!field->values.count)
        return;

    bool on = text_is(plain_bool(builder->arena, field->values.items[0]), "true");

    aws_explain(
        field,
        aws_has_problem(field->annotation)
            ? "before release 1.31 the AWS cloud controller sets no attribute of a target group"
            : "either the AWS cloud controller is older than 1.31 and does not read " KEY(
                  "target-group-attributes") ", as later releases and the AWS Load Balancer "
                                             "Controller do, or the target group was changed in "
                                             "the cloud",
        aws_fix_target_attribute(builder, port, key, on ? "true" : "false"));
}

static void want_target_attributes(const struct builder *builder, const struct port *port,
                                   struct annotation *annotation, struct pairs attributes)
{
    struct requested proxy = {annotation, pairs_get(attributes, ATTRIBUTE_PROXY)};
    struct requested client_ip = {annotation, pairs_get(attributes, ATTRIBUTE_CLIENT_IP)};

    if (!proxy.value)
        proxy = annotations_requested(builder->annotations, KEY("proxy-protocol"));
    explain_target_attribute(builder, port, aws_want_proxy(builder, port, proxy, NULL),
                             ATTRIBUTE_PROXY);
    explain_target_attribute(
        builder, port, aws_want_attribute(builder, port, ATTRIBUTE_CLIENT_IP, client_ip, NULL),
        ATTRIBUTE_CLIENT_IP);
    aws_want_zones_not_overruled(
        builder, port,
        annotations_requested(builder->annotations, KEY("cross-zone-load-balancing-enabled")));
}

/* The controller has no timer, so the port would stay down without the reconcile. */
static struct fix fix_by_new_listener(const struct builder *builder,
                                      const struct listener *listener)
{
    struct arena *arena = builder->arena;
    struct fix delete =
        fix_command(arena, arena_printf(arena, "delete the listener on port %d", listener->port),
                    arena_printf(arena, "aws elbv2 delete-listener --region %s --listener-arn %s",
                                 builder->settings->region, text_shell_word(arena, listener->arn)));

    return fix_then(arena,
                    fix_warn(arena, delete,
                             "the port is down until a reconcile succeeds and creates the listener "
                             "again, so first remove any other cause of failure"),
                    fix_reconcile(arena));
}

static void explain_tls_switch(const struct builder *builder, const struct port *port)
{
    struct field *field = lb_find(builder->want, CHECK_TLS, port->scope, FIELD_TLS);

    if (!field || aws_tls_agrees(port))
        return;
    field->blocks_reconcile = !builder->want->rejections.count;
    aws_explain(
        field,
        "the AWS cloud controller cannot switch a live NLB port between TCP and TLS, and fails "
        "with DuplicateListener",
        builder->want->rejections.count
            ? fix_then(
                  builder->arena, builder->want->rejections.items[0].fix,
                  fix_text(
                      builder->arena,
                      "once the controller accepts the Service again, remove the listener on %s "
                      "with delete-listener, and trigger a reconcile",
                      port->scope))
            : fix_by_new_listener(builder, port->listener));
}

/* Says why a port has no listener, where the Service's ports or an old listener are the reason. */
static void explain_lacking_listeners(const struct builder *builder, struct field *field)
{
    struct rejections rejections = builder->want->rejections;

    EACH_PORT (port, builder) {
        const struct listener *old = aws_listener_on(builder->details, port->number);

        if (!port->lacks_listener)
            continue;
        /* Deleting a listener is safe only if the controller will make the new one. */
        if (rejections.count) {
            aws_explain(field, rejections.items[0].cause, rejections.items[0].fix);
        } else if (old && old->arn) {
            field->blocks_reconcile = true;
            aws_explain(field,
                        "the AWS cloud controller cannot switch a live NLB port between TCP and "
                        "UDP, and fails with DuplicateListener",
                        fix_merge(builder->arena, field->fix, fix_by_new_listener(builder, old)));
        }
    }
}

static struct fix fix_forward(const struct builder *builder, const struct port *port,
                              const char *group_arn)
{
    struct arena *arena = builder->arena;
    const char *action = arena_printf(arena, "Type=forward,TargetGroupArn=%s", group_arn);

    return fix_command(
        arena, arena_printf(arena, "point the listener on %s to that target group", port->scope),
        arena_printf(arena,
                     "aws elbv2 modify-listener --region %s --listener-arn %s --default-actions %s",
                     builder->settings->region, text_shell_word(arena, port->listener->arn),
                     text_shell_word(arena, action)));
}

static void explain_split_listener(const struct builder *builder, const struct port *port,
                                   struct field *field)
{
    for (unsigned i = 0; port->listener && i < port->listener->forwards.count; i++) {
        const struct forward *forward = &port->listener->forwards.items[i];

        if (!forward->group || !strings_have(field->values, forward->group->port))
            continue;
        field->edited = true;
        field->warning = "the other target groups then get no traffic";
        aws_explain(field,
                    "the listener was given more target groups in the cloud, and the AWS cloud "
                    "controller leaves it so while one of them has the node port",
                    fix_forward(builder, port, forward->arn));
    }
}

/* The controller is content if any of the NLB's target groups has the node port. */
static void explain_node_port(const struct builder *builder, const struct port *port,
                              struct field *field)
{
    if (!port->group) {
        explain_split_listener(builder, port, field);
        return;
    }
    if (strings_have(field->values, port->group->port))
        return;
    EACH_PORT (other, builder) {
        if (!other->group || !strings_have(field->values, other->group->port))
            continue;
        field->warning = "a target group that is left without a listener for a moment must pass "
                         "its probes again";
        aws_explain(
            field,
            "another port's target group has this node port, so the AWS cloud controller leaves "
            "the listener as it is, and reports success",
            fix_forward(builder, port, aws_group_arn(other)));
        return;
    }
    field->candidate = "the node port changed, and the controller has not followed";
    field->reconcile_ends_candidate = true;
    field->warning =
        "the controller then deletes the target group that the listener forwards to now";
}

static void want_network(const struct builder *builder)
{
    struct requested asked =
        annotations_requested(builder->annotations, KEY("target-group-attributes"));
    struct pairs attributes = target_group_attributes(builder, asked);

    EACH_PORT (port, builder) {
        explain_tls_switch(builder, port);
        explain_node_port(builder, port, want_node_port(builder, port));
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
    want_log_prefix(builder, "access_logs.s3.prefix");
}

void aws_expect_cloud_controller(struct builder *builder)
{
    struct requested tags =
        annotations_requested(builder->annotations, KEY("additional-resource-tags"));

    add_rejections(builder);
    want_exposure(builder);
    want_family(builder);
    want_addresses(builder);
    explain_lacking_listeners(builder, aws_want_listeners(builder));
    aws_want_tls(builder);
    if (builder->classic)
        want_classic(builder);
    else
        want_network(builder);
    aws_expect_cloud_controller_probes(builder);
    aws_expect_cloud_controller_firewall(builder);
    aws_want_tags(builder, aws_loose_pairs(builder->arena, tags.value));
}
