/* What is expected of the NLBs of the AWS Load Balancer Controller (LBC) and of EKS Auto Mode. */
#include "aws/expected/builder.h"

static struct requested requested_scheme(const struct builder *builder, bool *internal)
{
    struct requested scheme = annotations_requested(builder->annotations, KEY("scheme")),
                     older = annotations_requested(builder->annotations, KEY("internal"));

    if (!scheme.annotation) {
        *internal = text_is(older.value, "true");
        return older;
    }
    *internal = text_is(scheme.value, "internal");
    if (pairs_get(builder->service->annotations, KEY("scheme")))
        aws_clear_invalid(builder, older.annotation);
    if (scheme.value && older.value && *internal != text_is(older.value, "true"))
        lb_add_hint(builder->arena, builder->want,
                    KEY("scheme") " wins over " KEY("internal") ", which says the opposite");
    return scheme;
}

static void reject_addresses(const struct builder *builder, const char *key, const char *cause,
                             const char *scheme)
{
    annotation_set_problem(annotations_find(builder->annotations, key), PROBLEM_INVALID, cause,
                           fix_or(builder->arena, fix_remove_annotation(builder->arena, key),
                                  "make the NLB %s", scheme));
}

static void want_exposure(const struct builder *builder)
{
    bool internal;
    struct requested requested = requested_scheme(builder, &internal);

    aws_want_exposure(builder, requested, internal)->warning =
        "the controller then replaces the NLB, and its address changes";
    if (!requested.annotation && builder->balancer && builder->balancer->internal)
        lb_add_hint(builder->arena, builder->want,
                    "it is internal, as is this controller's default; for a public one, set " KEY(
                        "scheme") ": \"internet-facing\"");
    if (requested.value && internal)
        reject_addresses(builder, KEY("eip-allocations"),
                         "the controller rejects Elastic IPs on an internal NLB", "public");
    if (requested.value && !internal)
        reject_addresses(builder, KEY("private-ipv4-addresses"),
                         "the controller rejects private addresses on a public NLB", "internal");
}

static void want_family(const struct builder *builder)
{
    struct requested requested =
        annotations_requested(builder->annotations, KEY("ip-address-type"));
    bool auto_mode = builder->annotations->controller == &aws_auto_mode;
    const char *cause = "the controller refuses a Service with IPv6 unless its NLB is dual-stack";
    struct fix fix = fix_set_annotation(builder->arena, KEY("ip-address-type"), "dualstack");

    if (!builder->service->ipv6 || text_is(requested.value, "dualstack") || auto_mode) {
        aws_want(builder, CHECK_IP_FAMILY, NULL, NULL, requested,
                 builder->service->ipv6 ? NULL : "ipv4");
        return;
    }

    struct field *field = aws_want(builder, CHECK_IP_FAMILY, NULL, NULL, requested, "dualstack");

    lb_add_rejection(builder->arena, builder->want, "spec.ipFamilies", cause, fix);
    if (!field->annotation) {
        field->origin = "spec.ipFamilies";
        aws_explain(field, cause, fix);
    }
}

static void want_subnet_addresses(const struct builder *builder, const char *name, const char *key)
{
    struct field *field = aws_want_addresses(builder, name, key);
    unsigned subnets =
        text_split(builder->arena,
                   annotations_requested(builder->annotations, KEY("subnets")).value, ",")
            .count;

    aws_explain(field, "the controller sends addresses only along with a change of subnets",
                fix_warn(builder->arena, fix_recreate(builder->arena),
                         "the host name changes even with static addresses"));
    if (subnets && field->values.count && subnets != field->values.count)
        annotation_set_problem(
            field->annotation, PROBLEM_INVALID,
            arena_printf(builder->arena, "the controller rejects %u addresses in %s for %u subnets",
                         field->values.count, key, subnets),
            fix_edit(builder->arena, "list one address for each subnet in %s", key));
}

static void want_addresses(const struct builder *builder)
{
    aws_explain(aws_want(builder, CHECK_ADDRESS, NULL, FIELD_NAME,
                         annotations_requested(builder->annotations, KEY("name")), NULL),
                "an NLB cannot be renamed, and the controller ignores the edit",
                fix_recreate(builder->arena));
    aws_want_subnets(builder);
    want_subnet_addresses(builder, FIELD_ELASTIC_IPS, KEY("eip-allocations"));
    want_subnet_addresses(builder, FIELD_PRIVATE_IPV4, KEY("private-ipv4-addresses"));
    want_subnet_addresses(builder, FIELD_IPV6, KEY("ipv6-addresses"));
    if (!text_empty(builder->service->load_balancer_ip))
        lb_add_hint(
            builder->arena, builder->want,
            "this controller does not read spec.loadBalancerIP; fixed addresses come from " KEY(
                "eip-allocations") " or " KEY("private-ipv4-addresses"));
}

/* Returns the annotation if it changed a port's transport. */
static struct annotation *upgrade_to_quic(struct builder *builder)
{
    struct requested requested =
        annotations_requested(builder->annotations, KEY("quic-enabled-ports"));
    struct strings ports = text_split(builder->arena, requested.value, ",");
    struct annotation *annotation = NULL;

    EACH_PORT (port, builder) {
        if (!aws_list_has_port(builder, ports, port))
            continue;
        if (port->udp) {
            port->transport = port->tcp ? "TCP_QUIC" : "QUIC";
            annotation = requested.annotation;
        } else {
            annotation_set_problem(
                requested.annotation, PROBLEM_INVALID,
                arena_printf(builder->arena, "the controller rejects QUIC on %s, which is not UDP",
                             port->scope),
                fix_edit(builder->arena, "list only UDP ports in " KEY("quic-enabled-ports")));
        }
    }
    return annotation;
}

static void want_listeners(struct builder *builder)
{
    struct annotation *quic = upgrade_to_quic(builder);
    struct field *field = aws_want_listeners(builder);
    struct requested joined =
        annotations_requested(builder->annotations, KEY("enable-tcp-udp-listener"));

    if (quic && quic->problem != PROBLEM_NONE)
        field->annotation = quic;
    EACH_PORT (port, builder) {
        const struct listener *listener = aws_listener_on(builder->details, port->number);

        if (!port->tcp && !port->udp)
            aws_reject_sctp(builder);
        if (!port->tcp || !port->udp || !listener || text_has(listener->protocol, "_"))
            continue;
        if (text_is(joined.value, "true"))
            field->annotation = joined.annotation;
        else
            aws_explain(field,
                        "with TCP and UDP on one port, the controller keeps the first and silently "
                        "drops the other",
                        fix_set_annotation(builder->arena, KEY("enable-tcp-udp-listener"), "true"));
    }
}

static void check_tls_ports(const struct builder *builder)
{
    struct requested requested = annotations_requested(builder->annotations, KEY("ssl-ports"));
    const char *unknown =
        aws_unknown_port(builder, text_split(builder->arena, requested.value, ","));

    if (unknown)
        annotation_set_problem(
            requested.annotation, PROBLEM_INVALID,
            arena_printf(
                builder->arena,
                "%s has %s, which is not a port of the Service, so the controller rejects it",
                requested.annotation->key, text_quote(builder->arena, unknown)),
            fix_or(builder->arena,
                   fix_edit(builder->arena,
                            "list only the Service's port numbers or names in " KEY("ssl-ports")),
                   "for TLS on all ports, remove " KEY("ssl-ports")));
}

static void want_forwards(const struct builder *builder, const struct port *port)
{
    struct requested requested =
        annotations_requested(builder->annotations, arena_printf(builder->arena, ACTIONS_KEY("%s"),
                                                                 aws_listener_name(builder, port)));
    const char *resource_tag = arena_printf(
        builder->arena, "%s:%d", service_key(builder->arena, builder->service), port->number);
    struct field *own = aws_want(builder, CHECK_LISTENERS, port, FIELD_FORWARDS,
                                 (struct requested){0}, resource_tag);
    struct action action = {0};

    if (requested.annotation)
        own->match = MATCH_AT_LEAST;
    if (!requested.value || !aws_parse_action(builder->arena, requested.value, &action))
        return;
    if (action.weights.count == 1) {
        own->match = MATCH_SET;
        return;
    }

    struct strings others = {action.weights.items + 1, action.weights.count - 1};

    aws_want(builder, CHECK_LISTENERS, port, FIELD_WEIGHTS,
             aws_requested_as(requested,
                              aws_weights_value(builder->arena, action.weights.items[0], others)),
             NULL);
    if (!action.arns.count)
        return;

    struct field *arns =
        aws_want(builder, CHECK_LISTENERS, port, FIELD_FORWARD_ARNS, requested, NULL);

    arns->values = action.arns;
    arns->match = MATCH_AT_LEAST;
}

static void want_targets(const struct builder *builder)
{
    struct requested type = aws_requested_target_type(builder);
    bool nodes_unreachable = builder->service->type == SERVICE_CLUSTER_IP;

    EACH_PORT (port, builder) {
        nodes_unreachable |= builder->service->no_node_ports && !port->spec->node_port;
        want_forwards(builder, port);
        if (!aws_has_target(builder, port))
            continue;
        aws_want_backend_protocol(builder, port);
        aws_want(builder, CHECK_TARGET_TYPE, port, FIELD_TARGETS, type,
                 builder->annotations->controller == &aws_auto_mode ? "ip" : NULL)
            ->warning = "the controller then replaces the target groups";
    }
    if (nodes_unreachable && text_is(type.value, "instance"))
        lb_add_rejection(builder->arena, builder->want, KEY("nlb-target-type"),
                         "instance targets need a node port for each port",
                         fix_or(builder->arena,
                                fix_set_annotation(builder->arena, KEY("nlb-target-type"), "ip"),
                                "give the Service node ports"));
}

/* Marks as ignored each key that ends in a port or a listener that the Service does not have. */
static void mark_unknown_ports(const struct builder *builder)
{
    struct strings ports = {0}, listeners = {0};

    EACH_PORT (port, builder) {
        strings_add(builder->arena, &ports, arena_printf(builder->arena, "%d", port->number));
        strings_add(builder->arena, &listeners, aws_listener_name(builder, port));
    }
    for (unsigned i = 0; i < builder->annotations->list.count; i++) {
        struct annotation *annotation = &builder->annotations->list.items[i];
        struct strings parts =
            text_starts(annotation->key, KEY("target-group-attributes.")) ? ports : listeners;

        if (annotation->part && !strings_have(parts, annotation->part))
            annotation_set_problem(
                annotation, PROBLEM_IGNORED,
                arena_printf(builder->arena, "%s ends in %s, which the Service does not have",
                             annotation->key, text_quote(builder->arena, annotation->part)),
                fix_edit(builder->arena, "end the key %s in one of %s, or remove it",
                         annotation->key, strings_join(builder->arena, parts, ", ")));
    }
}

void aws_expect_lbc(struct builder *builder)
{
    want_exposure(builder);
    want_family(builder);
    want_addresses(builder);
    want_listeners(builder);
    check_tls_ports(builder);
    aws_want_tls(builder);
    want_targets(builder);
    mark_unknown_ports(builder);
    aws_expect_lbc_attributes(builder);
    aws_expect_lbc_probes(builder);
    aws_expect_lbc_firewall(builder);
    aws_want_tags(
        builder,
        aws_strict_pairs(
            builder->arena,
            annotations_requested(builder->annotations, KEY("additional-resource-tags")).value));
}
