/* The NLBs of the AWS Load Balancer Controller and of EKS Auto Mode. */
#include "expecting.h"

static struct ask ask_for_scheme(const struct expecting *x, bool *internal)
{
    struct ask scheme = aws_ask(x, KEY("scheme")), older = aws_ask(x, KEY("internal"));

    if (!scheme.annotation) {
        *internal = text_is(older.value, "true");
        return older;
    }
    *internal = text_is(scheme.value, "internal");
    if (pairs_get(x->service->annotations, KEY("scheme")))
        aws_leave_unread(x, older.annotation);
    if (scheme.value && older.value && *internal != text_is(older.value, "true"))
        aws_hint(x, KEY("scheme") " wins over " KEY("internal") ", which says the opposite");
    return scheme;
}

static void want_exposure(const struct expecting *x)
{
    bool internal;
    struct ask ask = ask_for_scheme(x, &internal);

    aws_want_exposure(x, ask, internal)->warning =
        "the controller then replaces the NLB, and its address changes";
    if (!ask.annotation && x->balancer && x->balancer->internal)
        aws_hint(x, "it is internal, as is this controller's default; for a public one, set " KEY(
                        "scheme") ": \"internet-facing\"");
    if (ask.value && internal)
        annotation_set_problem(aws_ask(x, KEY("eip-allocations")).annotation, PROBLEM_INVALID,
                               "the controller rejects Elastic IPs on an internal NLB",
                               "remove " KEY("eip-allocations") ", or make the NLB public");
    if (ask.value && !internal)
        annotation_set_problem(
            aws_ask(x, KEY("private-ipv4-addresses")).annotation, PROBLEM_INVALID,
            "the controller rejects private addresses on a public NLB",
            "remove " KEY("private-ipv4-addresses") ", or make the NLB internal");
}

static void want_family(const struct expecting *x)
{
    struct ask ask = aws_ask(x, KEY("ip-address-type"));
    bool auto_mode = x->annotations->controller == &aws_auto_mode;
    const char *cause = "the controller refuses a Service with IPv6 unless its NLB is dual-stack";
    const char *fix = "set " KEY("ip-address-type") ": \"dualstack\"";

    if (!x->service->ipv6 || text_is(ask.value, "dualstack") || auto_mode) {
        aws_want(x, CHECK_IP_FAMILY, NULL, NULL, ask, x->service->ipv6 ? NULL : "ipv4");
        return;
    }

    struct field *field = aws_want(x, CHECK_IP_FAMILY, NULL, NULL, ask, "dualstack");

    aws_obstacle(x, "spec.ipFamilies", cause, fix);
    if (!field->annotation) {
        field->origin = "spec.ipFamilies";
        aws_explain(field, cause, fix);
    }
}

static void want_subnet_addresses(const struct expecting *x, const char *name, const char *key)
{
    struct field *field = aws_want_addresses(x, name, key);
    unsigned subnets = text_split(x->arena, aws_ask(x, KEY("subnets")).value, ",").count;

    aws_explain(field, "the controller sends addresses only along with a change of subnets",
                "delete the Service, wait until it is gone and create it again, which replaces the "
                "NLB and its host name");
    if (subnets && field->values.count && subnets != field->values.count)
        annotation_set_problem(
            field->annotation, PROBLEM_INVALID,
            arena_printf(x->arena, "the controller rejects %u addresses in %s for %u subnets",
                         field->values.count, key, subnets),
            "give one address for each subnet");
}

static void want_addresses(const struct expecting *x)
{
    aws_explain(aws_want(x, CHECK_ADDRESS, NULL, FIELD_NAME, aws_ask(x, KEY("name")), NULL),
                "an NLB cannot be renamed, and the controller drops the edit", RECREATE);
    aws_want_subnets(x);
    want_subnet_addresses(x, FIELD_ELASTIC_IPS, KEY("eip-allocations"));
    want_subnet_addresses(x, FIELD_PRIVATE_IPV4, KEY("private-ipv4-addresses"));
    want_subnet_addresses(x, FIELD_IPV6, KEY("ipv6-addresses"));
    if (!text_empty(x->service->load_balancer_ip))
        aws_hint(
            x, "this controller does not read spec.loadBalancerIP; fixed addresses come from " KEY(
                   "eip-allocations") " or " KEY("private-ipv4-addresses"));
}

/* Returns the wish if it changed a port. */
static struct annotation *upgrade_to_quic(struct expecting *x)
{
    struct ask ask = aws_ask(x, KEY("quic-enabled-ports"));
    struct strings ports = text_split(x->arena, ask.value, ",");
    struct annotation *annotation = NULL;

    EACH_FRONT (front, x) {
        if (!aws_names_front(x, ports, front))
            continue;
        if (front->udp) {
            front->transport = front->tcp ? "TCP_QUIC" : "QUIC";
            annotation = ask.annotation;
        } else {
            annotation_set_problem(
                ask.annotation, PROBLEM_INVALID,
                arena_printf(x->arena, "the controller rejects QUIC on %s, which is not UDP",
                             front->scope),
                "list only UDP ports in " KEY("quic-enabled-ports"));
        }
    }
    return annotation;
}

static void want_listeners(struct expecting *x)
{
    struct annotation *quic = upgrade_to_quic(x);
    struct field *field = aws_want_listeners(x);
    struct ask joined = aws_ask(x, KEY("enable-tcp-udp-listener"));

    if (quic && quic->problem != PROBLEM_NONE)
        field->annotation = quic;
    EACH_FRONT (front, x) {
        const struct listener *listener = aws_listener_on(x->site, front->port->port);

        if (!front->tcp && !front->udp)
            aws_obstacle(x, "spec.ports", "AWS's load balancers do not carry SCTP",
                         "use TCP or UDP");
        if (!front->tcp || !front->udp || !listener || text_has(listener->protocol, "_"))
            continue;
        if (text_is(joined.value, "true"))
            field->annotation = joined.annotation;
        else
            aws_explain(field,
                        "of TCP and UDP on one port the controller keeps the first, and silently "
                        "drops the other",
                        "set " KEY("enable-tcp-udp-listener") ": \"true\"");
    }
}

static void check_tls_ports(const struct expecting *x)
{
    struct ask ask = aws_ask(x, KEY("ssl-ports"));
    const char *unknown = aws_unknown_port(x, text_split(x->arena, ask.value, ","));

    if (unknown)
        annotation_set_problem(
            ask.annotation, PROBLEM_INVALID,
            arena_printf(x->arena,
                         "%s has %s, which is no port of the Service, so the controller rejects it",
                         ask.annotation->key, text_quote(x->arena, unknown)),
            "list only the Service's port numbers or names in " KEY(
                "ssl-ports") ", or remove it for TLS on all ports");
}

static void want_forwards(const struct expecting *x, const struct front *front)
{
    struct ask ask =
        aws_ask(x, arena_printf(x->arena, ACTIONS_KEY("%s"), aws_listener_name(x, front)));
    const char *role =
        arena_printf(x->arena, "%s:%d", aws_service_key(x->arena, x->service), front->port->port);
    struct field *own = aws_want(x, CHECK_LISTENERS, front, FIELD_FORWARDS, (struct ask){0}, role);
    struct action action = {0};

    if (ask.annotation)
        own->match = MATCH_AT_LEAST;
    if (!ask.value || !aws_parse_action(x->arena, ask.value, &action))
        return;
    if (action.weights.count == 1) {
        own->match = MATCH_SET;
        return;
    }

    struct strings others = {action.weights.items + 1, action.weights.count - 1};

    aws_want(x, CHECK_LISTENERS, front, FIELD_WEIGHTS,
             aws_ask_as(ask, aws_weights_value(x->arena, action.weights.items[0], others)), NULL);
    if (!action.arns.count)
        return;

    struct field *arns = aws_want(x, CHECK_LISTENERS, front, FIELD_FORWARD_ARNS, ask, NULL);

    arns->values = action.arns;
    arns->match = MATCH_AT_LEAST;
}

static void want_targets(const struct expecting *x)
{
    struct ask type = aws_ask_target_type(x);
    bool nodes_unreachable = x->service->type == SERVICE_CLUSTER_IP;

    EACH_FRONT (front, x) {
        nodes_unreachable |= x->service->no_node_ports && !front->port->node_port;
        want_forwards(x, front);
        if (!aws_has_target(x, front))
            continue;
        aws_want_backend_protocol(x, front);
        aws_want(x, CHECK_TARGET_TYPE, front, FIELD_TARGETS, type,
                 x->annotations->controller == &aws_auto_mode ? "ip" : NULL)
            ->warning = "the controller then replaces the target groups";
    }
    if (nodes_unreachable && text_is(type.value, "instance"))
        aws_obstacle(x, KEY("nlb-target-type"), "instance targets need a node port for each port",
                     "set " KEY("nlb-target-type") ": \"ip\", or give the Service node ports");
}

/* A key that ends in a port or a listener which the Service does not have. */
static void mark_stray_parts(const struct expecting *x)
{
    struct strings ports = {0}, listeners = {0};

    EACH_FRONT (front, x) {
        strings_add(x->arena, &ports, arena_printf(x->arena, "%d", front->port->port));
        strings_add(x->arena, &listeners, aws_listener_name(x, front));
    }
    for (unsigned i = 0; i < x->annotations->list.count; i++) {
        struct annotation *annotation = &x->annotations->list.items[i];
        struct strings parts =
            text_starts(annotation->key, KEY("target-group-attributes.")) ? ports : listeners;

        if (annotation->part && !strings_have(parts, annotation->part))
            annotation_set_problem(
                annotation, PROBLEM_IGNORED,
                arena_printf(x->arena, "%s ends in %s, which the Service does not have",
                             annotation->key, text_quote(x->arena, annotation->part)),
                arena_printf(x->arena, "end the key in one of %s, or remove it",
                             strings_join(x->arena, parts, ", ")));
    }
}

void aws_expect_of_lbc(struct expecting *x)
{
    want_exposure(x);
    want_family(x);
    want_addresses(x);
    want_listeners(x);
    check_tls_ports(x);
    aws_want_tls(x);
    want_targets(x);
    mark_stray_parts(x);
    aws_expect_lbc_attributes(x);
    aws_expect_lbc_probes(x);
    aws_expect_lbc_firewall(x);
    aws_want_tags(x, aws_strict_pairs(x->arena, aws_ask(x, KEY("additional-resource-tags")).value));
}
