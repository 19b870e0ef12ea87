/* What is expected of the NLBs of the AWS Load Balancer Controller (LBC) and of EKS Auto Mode. */
#include "aws/expected/builder.h"

#define NEW_GROUPS_WARNING                                                                         \
    "the controller then replaces the target groups, and traffic stops until the new targets are " \
    "healthy"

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

static void want_exposure(const struct builder *builder)
{
    bool internal;
    struct requested requested = requested_scheme(builder, &internal);
    struct field *field = aws_want_exposure(builder, requested, internal);

    field->warning = "the controller then replaces the NLB, and its address changes";
    field->candidate = "the controller has not yet replaced the NLB, whose scheme cannot be edited";
    field->reconcile_ends_candidate = field->rules_out_edit = true;
    if (!requested.annotation && builder->balancer && builder->balancer->internal)
        lb_add_hint(builder->arena, builder->want,
                    "it is internal, as is this controller's default; for a public one, set " KEY(
                        "scheme") ": \"internet-facing\"");
}

/* A live NLB keeps its IPv4 target groups, for which the controller's own webhook then refuses an
 * IPv6 binding. */
static struct fix fix_added_ipv6(const struct builder *builder)
{
    struct arena *arena = builder->arena;
    struct fix dual_stack = fix_set_annotation(arena, KEY("ip-address-type"), "dualstack");

    if (!builder->balancer || !builder->service->ipv4 || builder->service->ipv6_first)
        return dual_stack;

    struct fix drop = fix_then(arena, fix_set_field(arena, "ipFamilyPolicy", "\"SingleStack\""),
                               fix_set_field(arena, "ipFamilies", "[\"IPv4\"]"));

    return fix_or_steps(arena, fix_warn(arena, drop, "the Service loses its IPv6 cluster address"),
                        "to get IPv6, for which a live NLB's target groups will not do",
                        fix_then(arena, dual_stack, fix_recreate(arena)));
}

static void want_family(const struct builder *builder)
{
    struct requested requested =
        annotations_requested(builder->annotations, KEY("ip-address-type"));
    bool auto_mode = builder->annotations->controller == &aws_auto_mode;
    const char *cause = "the controller refuses a Service with IPv6 unless its NLB is dual-stack";
    struct fix fix = fix_added_ipv6(builder);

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

static void reject_unsuitable_addresses(const struct builder *builder)
{
    struct annotation *unsuitable = aws_unsuitable_addresses(builder);
    struct annotation *ipv6 = annotations_find(builder->annotations, KEY("ipv6-addresses"));

    if (unsuitable && *unsuitable->written_value) {
        struct diagnosis diagnosis = aws_diagnose_unsuitable(builder, unsuitable);

        annotation_set_problem(unsuitable, PROBLEM_INVALID, diagnosis.cause, diagnosis.fix);
    }
    if (ipv6 && *ipv6->written_value)
        aws_reject_unless_dual_stack(builder, ipv6);
}

static bool awaits_new_nlb(const struct builder *builder, struct field *field)
{
    if (!aws_scheme_differs(builder))
        return false;
    aws_explain(field, "the controller has not yet replaced the NLB for its new scheme",
                fix_text(builder->arena,
                         "follow the fix of the check exposure, whose new NLB gets this too"));
    return true;
}

/* Whether a change of subnets, or the move to dual-stack, takes the addresses along. */
static bool are_sent(const struct builder *builder, const struct field *field,
                     struct strings subnets, const char *kind)
{
    const struct balancer *balancer = builder->balancer;

    if (!balancer)
        return false;
    if (text_is(kind, ADDRESS_IPV6) && !balancer->dual_stack)
        return true;

    struct pairs staying = aws_staying_subnets(builder, subnets, kind);

    return staying.count &&
           (staying.count < subnets.count || staying.count < balancer->subnets.count) &&
           aws_keeps_addresses(staying, field->values);
}

static void want_subnet_addresses(const struct builder *builder, struct strings subnets,
                                  const char *name, const char *key, const char *kind)
{
    struct field *field = aws_want_addresses(builder, name, key);
    unsigned asked = aws_count_asked_subnets(builder);

    aws_reject_empty_list(builder, key);
    if (aws_explain_unsuitable(builder, field))
        return;
    /* Removing a rejected annotation is all that it takes. */
    if (field->annotation && fix_has(field->annotation->fix, STEP_REMOVE_ANNOTATION) &&
        !fix_has(field->annotation->fix, STEP_SET_ANNOTATION))
        return;
    /* Without the annotation, an NLB that is not replaced keeps its subnets. */
    if (!asked && builder->balancer && !aws_scheme_differs(builder))
        asked = builder->balancer->subnets.count;
    if (asked && field->values.count && asked != field->values.count)
        annotation_set_problem(
            field->annotation, PROBLEM_INVALID,
            arena_printf(builder->arena, "the controller rejects %u addresses in %s for %u subnets",
                         field->values.count, key, asked),
            fix_edit(builder->arena, "list one address for each subnet in %s", key));
    if (awaits_new_nlb(builder, field))
        return;
    field->reconcile_ends_candidate = are_sent(builder, field, subnets, kind);
    if (field->reconcile_ends_candidate)
        field->candidate = "the controller has not yet changed the subnets or the address type, "
                           "along with which it sends the addresses";
    else
        aws_explain(field, "the controller sends addresses only along with a change of subnets",
                    fix_warn(builder->arena, fix_recreate(builder->arena),
                             "the host name changes even with static addresses"));
}

static void want_addresses(const struct builder *builder)
{
    struct field *name = aws_want(builder, CHECK_ADDRESS, NULL, FIELD_NAME,
                                  annotations_requested(builder->annotations, KEY("name")), NULL);
    struct strings subnets = aws_want_subnets(builder)->values;

    if (!awaits_new_nlb(builder, name))
        aws_explain(name, "an NLB cannot be renamed, and the controller ignores the edit",
                    fix_or(builder->arena, fix_recreate(builder->arena),
                           "to keep this NLB, only remove " KEY("name")));
    reject_unsuitable_addresses(builder);
    want_subnet_addresses(builder, subnets, FIELD_ELASTIC_IPS, KEY("eip-allocations"),
                          ADDRESS_ALLOCATION);
    want_subnet_addresses(builder, subnets, FIELD_PRIVATE_IPV4, KEY("private-ipv4-addresses"),
                          ADDRESS_PRIVATE_IPV4);
    want_subnet_addresses(builder, subnets, FIELD_IPV6, KEY("ipv6-addresses"), ADDRESS_IPV6);
    if (!text_empty(builder->service->load_balancer_ip))
        lb_add_hint(
            builder->arena, builder->want,
            "this controller does not read spec.loadBalancerIP; fixed addresses come from " KEY(
                "eip-allocations") " or " KEY("private-ipv4-addresses"));
}

/* Of TCP and UDP on one port, the controller knows only the first one's name. */
static void check_quic_name(const struct builder *builder, const struct port *port,
                            struct requested requested)
{
    struct arena *arena = builder->arena;
    struct strings list = text_split(arena, requested.value, ",");
    const char *number = arena_printf(arena, "%d", port->number);

    if (!port->tcp || strings_have(list, number) ||
        (port->spec->name && strings_have(list, port->spec->name)))
        return;
    for (unsigned i = 0; i < list.count; i++)
        if (aws_list_has_port(builder, (struct strings){&list.items[i], 1, 1}, port))
            list.items[i] = number;
    annotation_set_problem(
        requested.annotation, PROBLEM_INVALID,
        arena_printf(arena,
                     KEY("quic-enabled-ports") " names the second entry of %s, and the controller "
                                               "looks only at the first one's name",
                     port->scope),
        fix_warn(
            arena,
            fix_set_annotation(arena, KEY("quic-enabled-ports"), strings_join(arena, list, ",")),
            "the controller then replaces the port's target group"));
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
            check_quic_name(builder, port, requested);
        } else {
            annotation_set_problem(
                requested.annotation, PROBLEM_INVALID,
                arena_printf(builder->arena, "the controller rejects QUIC on %s, which is not UDP",
                             port->scope),
                fix_edit(builder->arena, "list only UDP ports in " KEY("quic-enabled-ports")));
        }
    }
    if (ports.count && !annotation)
        annotation_set_problem(
            requested.annotation, PROBLEM_INVALID,
            KEY("quic-enabled-ports") " names no port of the Service, so none uses QUIC",
            fix_edit(builder->arena, "list the Service's own UDP ports in %s, not its target ports",
                     KEY("quic-enabled-ports")));
    return annotation;
}

static int backend_port(const struct service_port *spec, bool instances)
{
    return instances ? spec->node_port : spec->target_port;
}

/* The other half of a TCP and UDP pair, if its backend port is known to differ from the first's. */
static const struct service_port *differing_half(const struct builder *builder,
                                                 const struct port *port)
{
    bool instances = aws_targets_instances(builder, port);
    int first = backend_port(port->spec, instances);

    for (unsigned i = 0; first && i < builder->service->ports.count; i++) {
        const struct service_port *spec = &builder->service->ports.items[i];
        int second = backend_port(spec, instances);

        if (spec->port == port->number && second && second != first)
            return spec;
    }
    return NULL;
}

static struct fix fix_same_backend(const struct builder *builder, const struct port *port)
{
    bool instances = aws_targets_instances(builder, port);

    return fix_edit(builder->arena, "give TCP and UDP on %s the same %s", port->scope,
                    instances ? "nodePort" : "targetPort, on which the Pods must serve both");
}

static struct fix fix_dropped_half(const struct builder *builder, const struct port *port,
                                   bool has_tls)
{
    struct arena *arena = builder->arena;
    struct fix join =
        fix_warn(arena, fix_set_annotation(arena, KEY("enable-tcp-udp-listener"), "true"),
                 "the controller then replaces the port's target group, and sends both to the "
                 "first one's backend port");
    struct fix split = fix_warn(arena,
                                fix_edit(arena, "move UDP %s to a Service of its own%s",
                                         port->scope, has_tls ? ", which keeps TLS" : ""),
                                "UDP then has another address");

    if (differing_half(builder, port))
        join = fix_then(arena, fix_same_backend(builder, port), join);
    if (!has_tls)
        return differing_half(builder, port)
                   ? fix_or_steps(arena, join, "to keep their backend ports apart", split)
                   : join;
    return fix_or_steps(
        arena, split, "if the Pods can terminate TLS themselves",
        fix_warn(arena, join, "TLS is lost, as a listener for TCP and UDP cannot terminate it"));
}

static struct field *want_listeners(struct builder *builder)
{
    struct annotation *quic = upgrade_to_quic(builder);
    struct field *field = aws_want_listeners(builder);
    bool any_absent = false;

    if (quic && quic->problem != PROBLEM_NONE)
        field->annotation = quic;
    EACH_PORT (port, builder) {
        any_absent |= port->lacks_listener && !aws_listener_on(builder->details, port->number);
        if (!port->tcp && !port->udp)
            aws_reject_sctp(builder);
    }
    if (any_absent)
        aws_add_warning(builder, field, BINDING_WARNING);
    return field;
}

/* Call it after aws_want_tls(): TLS that is asked for on such a port rules a joint listener out. */
static void explain_dropped_halves(const struct builder *builder, struct field *field)
{
    struct requested joined =
        annotations_requested(builder->annotations, KEY("enable-tcp-udp-listener"));

    EACH_PORT (port, builder) {
        const struct listener *listener = aws_listener_on(builder->details, port->number);

        if (!port->tcp || !port->udp || !listener || text_has(listener->protocol, "_"))
            continue;

        bool has_tls = aws_terminates_tls(listener) || port->tls_impossible;

        if (text_is(joined.value, "true")) {
            field->annotation = joined.annotation;
            if (has_tls)
                aws_add_warning(builder, field,
                                "TLS is lost, as a listener for TCP and UDP cannot terminate it");
        } else if (!field->cause || has_tls) {
            aws_explain(field,
                        "with TCP and UDP on one port, the controller keeps the first and silently "
                        "drops the other",
                        fix_dropped_half(builder, port, has_tls));
        }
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

/* A listener for TCP and UDP has one target group, which takes its port from the first of the two.
 */
static void want_second_backend(const struct builder *builder, const struct port *port)
{
    struct arena *arena = builder->arena;
    const struct service_port *second = differing_half(builder, port);
    bool instances = aws_targets_instances(builder, port);

    if (!second)
        return;

    const char *cause =
        arena_printf(arena,
                     "TCP and UDP on %s share one target group, and the controller takes the "
                     "first %s in spec.ports, so %s goes to %d",
                     port->scope, instances ? "nodePort" : "targetPort", second->protocol,
                     backend_port(port->spec, instances));
    struct field *field = aws_want(
        builder, CHECK_LISTENERS, port, arena_printf(arena, "%s to backend port", second->protocol),
        (struct requested){0}, arena_printf(arena, "%d", backend_port(second, instances)));

    if (!builder->balancer)
        lb_add_hint(arena, builder->want, cause);
    field->origin = "spec.ports";
    field->critical_if = CRITICAL_ALWAYS;
    aws_explain(field, cause,
                fix_or(arena, fix_same_backend(builder, port),
                       "move one of them to a Service of its own, with another address"));
}

static void want_target_type(const struct builder *builder, const struct port *port,
                             struct requested type)
{
    struct field *field =
        aws_want(builder, CHECK_TARGET_TYPE, port, FIELD_TARGETS, type,
                 builder->annotations->controller == &aws_auto_mode ? "ip" : NULL);

    field->warning = text_is(type.value, "instance") ? NEW_GROUPS_WARNING
                                                     : NEW_GROUPS_WARNING "; " IP_TARGETS_WARNING;
    field->candidate = "the controller has not yet replaced the target group, whose type cannot "
                       "be edited";
    field->reconcile_ends_candidate = field->rules_out_edit = true;
}

static void want_targets(struct builder *builder)
{
    struct requested type = aws_requested_target_type(builder);
    bool instances = text_is(type.value, "instance");
    bool nodes_unreachable = builder->service->type == SERVICE_CLUSTER_IP;

    EACH_PORT (port, builder) {
        nodes_unreachable |= builder->service->no_node_ports && !port->spec->node_port;
        /* A target group shows the controller's default. */
        instances |= !type.annotation && port->group && aws_targets_instances(builder, port);
        aws_want_forwards(builder, port);
        want_second_backend(builder, port);
        if (!aws_has_target(builder, port))
            continue;
        aws_want_backend_protocol(builder, port);
        want_target_type(builder, port, type);
    }
    for (unsigned i = 0; i < builder->weighted.count; i++)
        want_target_type(builder, &builder->weighted.items[i], type);
    if (nodes_unreachable && instances)
        lb_add_rejection(
            builder->arena, builder->want, KEY("nlb-target-type"),
            "instance targets need a node port for each port",
            fix_or_steps(
                builder->arena,
                builder->service->type == SERVICE_CLUSTER_IP
                    ? fix_edit(builder->arena, "give the Service node ports, with spec.type")
                    : fix_set_field(builder->arena, "allocateLoadBalancerNodePorts", "true"),
                "to do without node ports",
                fix_warn(builder->arena,
                         fix_set_annotation(builder->arena, KEY("nlb-target-type"), "ip"),
                         IP_TARGETS_WARNING)));
}

/* Marks as ignored each key that ends in a port or a listener that the Service does not have. */
static void mark_unknown_ports(const struct builder *builder)
{
    struct strings ports = {0}, listeners = {0};

    EACH_PORT (port, builder) {
        strings_add(builder->arena, &ports, arena_printf(builder->arena, "%d", port->number));
        strings_add(builder->arena, &listeners, aws_listener_name(builder, port));
    }
    for (unsigned i = 0; i < builder->weighted.count; i++)
        strings_add_once(builder->arena, &ports,
                         arena_printf(builder->arena, "%d", builder->weighted.items[i].number));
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

/* The substitute for this key is an attribute that only a plain TCP listener has. */
static void check_idle_timeout(const struct builder *builder)
{
    struct annotation *annotation =
        annotations_find(builder->annotations, KEY("connection-idle-timeout"));
    struct strings keys = {0};
    bool others = false;

    if (!annotation || annotation->problem != PROBLEM_IGNORED)
        return;
    EACH_PORT (port, builder) {
        if (port->tcp && !port->tls)
            strings_add(builder->arena, &keys,
                        arena_printf(builder->arena, KEY("listener-attributes.%s"),
                                     aws_listener_name(builder, port)));
        else
            others = true;
    }
    annotation->fix =
        keys.count
            ? fix_edit(builder->arena,
                       "in place of %s, put tcp.idle_timeout.seconds, from 60 to 6000, in %s",
                       annotation->written_key, strings_join(builder->arena, keys, " and "))
            : aws_fix_remove(builder, annotation);
    if (others)
        annotation->fix = fix_warn(builder->arena, annotation->fix,
                                   "the idle timeout of a TLS or UDP listener cannot be changed");
}

void aws_expect_lbc(struct builder *builder)
{
    want_exposure(builder);
    want_family(builder);
    want_addresses(builder);

    struct field *listeners = want_listeners(builder);

    check_tls_ports(builder);
    aws_want_tls(builder);
    explain_dropped_halves(builder, listeners);
    check_idle_timeout(builder);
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
