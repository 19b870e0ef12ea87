/* The listeners that the Service's ports should have, with their TLS settings and backend protocol.
 */
#include "aws/expected/builder.h"

enum { HTTPS_PORT = 443 };

void aws_collect_ports(struct builder *builder)
{
    for (unsigned i = 0; i < builder->service->ports.count; i++) {
        const struct service_port *spec = &builder->service->ports.items[i];
        struct port *same = NULL;

        EACH_PORT (port, builder)
            if (port->number == spec->port)
                same = port;
        if (!same) {
            same = LIST_PUSH(builder->arena, &builder->ports);
            same->number = spec->port;
            same->spec = spec;
            same->scope = aws_port_scope(builder->arena, spec->port);
        }
        same->tcp |= text_is(spec->protocol, "TCP");
        same->udp |= text_is(spec->protocol, "UDP");
        same->transport = same->tcp && same->udp ? "TCP_UDP" : spec->protocol;
    }
}

static bool names_port(const char *item, const struct service_port *port)
{
    long number;

    return text_to_long(item, &number) ? number == port->port : text_is(item, port->name);
}

bool aws_list_has_port(const struct builder *builder, struct strings list, const struct port *port)
{
    struct service_ports ports = builder->service->ports;

    for (unsigned i = 0; i < ports.count; i++)
        for (unsigned j = 0; j < list.count && ports.items[i].port == port->number; j++)
            if (names_port(list.items[j], &ports.items[i]))
                return true;
    return false;
}

const char *aws_unknown_port(const struct builder *builder, struct strings list)
{
    for (unsigned i = 0; i < list.count; i++) {
        bool known = false;

        for (unsigned j = 0; j < builder->service->ports.count; j++)
            known |= names_port(list.items[i], &builder->service->ports.items[j]);
        if (!known)
            return list.items[i];
    }
    return NULL;
}

const char *aws_listener_name(const struct builder *builder, const struct port *port)
{
    return arena_printf(builder->arena, "%s-%d", port->tls ? "TLS" : port->transport, port->number);
}

bool aws_has_target(const struct builder *builder, const struct port *port)
{
    return port->group || !aws_was_read(builder->details, DETAIL_LISTENERS);
}

bool aws_tls_agrees(const struct port *port)
{
    return !port->listener || aws_terminates_tls(port->listener) == port->tls;
}

static bool has_extra_listener(const struct builder *builder)
{
    unsigned known = 0;

    EACH_PORT (port, builder)
        known += aws_listener_on(builder->details, port->number) != NULL;
    return aws_was_read(builder->details, DETAIL_LISTENERS) &&
           known < builder->details->listeners.count;
}

struct field *aws_want_listeners(struct builder *builder)
{
    struct field *field = lb_add(builder->arena, builder->want, CHECK_LISTENERS, NULL, NULL, NULL);

    field->origin = "spec.ports";
    field->critical_if = CRITICAL_IF_LACKING;
    EACH_PORT (port, builder) {
        const struct listener *listener = aws_listener_on(builder->details, port->number);

        strings_add(builder->arena, &field->values,
                    aws_listener_value(builder->arena, port->number, port->transport));
        if (listener && text_is(aws_transport(listener), port->transport)) {
            port->listener = listener;
            port->group = aws_own_target_group(builder->arena, builder->details, listener);
        }
        port->lacks_listener = !port->listener && aws_was_read(builder->details, DETAIL_LISTENERS);
    }
    if (has_extra_listener(builder))
        field->warning = "the controller deletes each listener whose port the Service lacks, which "
                         "cuts off its clients";
    return field;
}

static void want_tls_settings(const struct builder *builder, const struct port *port,
                              struct requested certificates)
{
    struct strings arns = text_split(builder->arena, certificates.value, ",");

    aws_want(builder, CHECK_TLS, port, FIELD_CERTIFICATE,
             aws_requested_as(certificates, arns.items[0]), NULL);
    aws_want(builder, CHECK_TLS, port, FIELD_TLS_POLICY,
             annotations_requested(builder->annotations, KEY("ssl-negotiation-policy")), NULL);
    if (builder->annotations->controller == &aws_cloud_controller)
        return;
    aws_want(builder, CHECK_TLS, port, FIELD_ALPN,
             annotations_requested(builder->annotations, KEY("alpn-policy")), NULL);

    struct field *others =
        aws_want(builder, CHECK_TLS, port, FIELD_OTHER_CERTIFICATES, certificates, NULL);

    others->values.count = 0;
    for (unsigned i = 1; i < arns.count; i++)
        if (!text_is(arns.items[i], arns.items[0]))
            strings_add(builder->arena, &others->values, arns.items[i]);
}

bool aws_list_has_backend(const struct builder *builder, struct strings list,
                          const struct port *port)
{
    const struct service_port *spec = port->spec;

    return (spec->target_name && strings_have(list, spec->target_name)) ||
           strings_have(list, arena_printf(builder->arena, "%d", spec->target_port)) ||
           strings_have(list, arena_printf(builder->arena, "%d", spec->node_port));
}

/* The list names no port, and yet its author wants TLS somewhere. If no listener has it, that is
 * reported on the likeliest ports. Returns false if one has. */
static bool guess_tls_ports(struct builder *builder, struct strings list)
{
    bool any = false;

    EACH_PORT (port, builder)
        if (!port->listener || aws_terminates_tls(port->listener))
            return false;
    EACH_PORT (port, builder) {
        port->tls =
            !port->udp && (port->number == HTTPS_PORT || aws_list_has_backend(builder, list, port));
        any |= port->tls;
    }
    EACH_PORT (port, builder)
        port->tls |= !any && !port->udp;
    return true;
}

/* A certificate without a list of ports is for all that can take it. So on a port that is UDP too,
 * TLS counts as asked for only if the certificate has no other use, or the port is that of HTTPS.
 */
static void mark_impossible_tls(struct builder *builder, struct strings list)
{
    bool used = false;

    EACH_PORT (port, builder)
        used |= port->tls;
    EACH_PORT (port, builder)
        port->tls_impossible = port->tcp && port->udp &&
                               (list.count ? aws_list_has_port(builder, list, port)
                                           : !used || port->number == HTTPS_PORT);
}

/* Sets each port's `tls`. Returns false if the annotations are unclear. */
static bool choose_tls_ports(struct builder *builder, struct requested certificates,
                             struct requested ports)
{
    struct strings list = text_split(builder->arena, ports.value, ",");
    bool all = !list.count || strings_have(list, "*"), any = all;

    EACH_PORT (port, builder) {
        bool named = all || aws_list_has_port(builder, list, port);

        any |= named;
        port->tls = certificates.value && named && !port->udp;
    }
    if (certificates.value && !any)
        annotation_set_problem(
            ports.annotation, PROBLEM_INVALID,
            KEY("ssl-ports") " names no port of the Service, so none gets the certificate",
            fix_edit(builder->arena,
                     "list the Service's own port numbers or names in %s, not its target ports",
                     KEY("ssl-ports")));
    if (!certificates.value || ports.unclear)
        return !certificates.unclear && !certificates.value;
    if (builder->annotations->controller != &aws_cloud_controller)
        mark_impossible_tls(builder, list);
    return any || guess_tls_ports(builder, list);
}

static void want_impossible_tls(const struct builder *builder, const struct port *port,
                                struct requested decider)
{
    struct arena *arena = builder->arena;
    struct field *field =
        aws_want(builder, CHECK_TLS, port, FIELD_TLS, aws_requested_as(decider, "on"), NULL);
    const char *cause =
        arena_printf(arena,
                     "%s is both TCP and UDP, and such a listener cannot terminate TLS, so the "
                     "controller drops the certificate of " KEY("ssl-cert"),
                     port->scope);

    if (!builder->balancer)
        lb_add_hint(arena, builder->want, cause);
    field->critical_if = CRITICAL_ALWAYS;
    aws_explain(
        field, cause,
        fix_or(arena,
               fix_warn(arena, fix_edit(arena, "move UDP %s to a Service of its own", port->scope),
                        "UDP then has another address, and the Pods get TCP without TLS"),
               "terminate TLS in the Pods, and leave the port out of " KEY("ssl-ports")));
}

void aws_want_tls(struct builder *builder)
{
    struct requested certificates = annotations_requested(builder->annotations, KEY("ssl-cert")),
                     ports = annotations_requested(builder->annotations, KEY("ssl-ports"));
    bool clear = choose_tls_ports(builder, certificates, ports);
    struct requested decider = certificates;

    if (certificates.value && ports.value && certificates.annotation->problem == PROBLEM_NONE)
        decider = ports;
    if (ports.value && !certificates.value && !certificates.unclear)
        lb_add_hint(builder->arena, builder->want,
                    KEY("ssl-ports") " has no effect without " KEY("ssl-cert"));
    EACH_PORT (port, builder) {
        if (!clear) {
            port->tls = port->listener && aws_terminates_tls(port->listener);
            continue;
        }
        if (port->tls_impossible) {
            want_impossible_tls(builder, port, decider);
            continue;
        }

        if (certificates.value && !port->tcp &&
            aws_list_has_port(builder, text_split(builder->arena, ports.value, ","), port))
            lb_add_hint(builder->arena, builder->want,
                        arena_printf(builder->arena,
                                     KEY("ssl-ports") " names %s, which is UDP and gets no TLS",
                                     port->scope));

        const char *state = port->tls ? "on" : "off";
        struct field *field =
            aws_want(builder, CHECK_TLS, port, FIELD_TLS, aws_requested_as(decider, state), state);

        field->critical_if = port->tls ? CRITICAL_ALWAYS : CRITICAL_NEVER;
        field->warning = port->tls ? "clients must then use TLS, and the load balancer decrypts it"
                                   : "the load balancer then no longer terminates TLS, so clients "
                                     "that use it fail unless the Pods do";
        if (port->tls && aws_tls_agrees(port))
            want_tls_settings(builder, port, certificates);
    }
}

void aws_want_backend_protocol(const struct builder *builder, const struct port *port)
{
    struct requested requested =
        annotations_requested(builder->annotations, KEY("backend-protocol"));

    if (port->tls && text_is(requested.value, "https"))
        annotation_set_problem(
            requested.annotation, PROBLEM_IGNORED,
            "an NLB has no backend protocol \"https\", and sends plain TCP to its targets",
            fix_edit(builder->arena, "if the Pods use TLS, set %s: \"ssl\"",
                     KEY("backend-protocol")));
    if (!port->tls || !text_is(requested.value, "ssl"))
        requested = (struct requested){.unclear = port->tls && requested.unclear};
    if (aws_tls_agrees(port))
        aws_want(builder, CHECK_LISTENERS, port, FIELD_BACKEND_PROTOCOL,
                 aws_requested_as(requested, "TLS"), port->transport);
}

struct requested aws_requested_target_type(const struct builder *builder)
{
    struct requested type = annotations_requested(builder->annotations, KEY("type"));

    return text_is(type.value, "nlb-ip")
               ? aws_requested_as(type, "ip")
               : annotations_requested(builder->annotations, KEY("nlb-target-type"));
}

bool aws_targets_instances(const struct builder *builder, const struct port *port)
{
    const char *type = aws_requested_target_type(builder).value;

    if (port->group && port->group->target_type)
        type = port->group->target_type;
    return type ? text_is(type, "instance") : builder->annotations->controller != &aws_auto_mode;
}
