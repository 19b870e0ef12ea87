#include "expecting.h"

#include "lbdrift/json.h"
#include "lbdrift/ranges.h"

struct ask aws_ask(const struct expecting *x, const char *key)
{
    struct annotation *annotation = annotations_find(x->annotations, key);

    if (!annotation)
        return (struct ask){0};
    return (struct ask){annotation, text_empty(annotation->meant) ? NULL : annotation->meant,
                        !annotation->meant};
}

struct ask aws_ask_as(struct ask ask, const char *value)
{
    if (ask.value)
        ask.value = value;
    return ask;
}

struct field *aws_want(const struct expecting *x, enum check check, const struct front *front,
                       const char *name, struct ask ask, const char *otherwise)
{
    const char *value = ask.value ? ask.value : otherwise;

    if (!value || ask.unclear || (front && front->stray))
        return ARENA_NEW(x->arena, struct field);

    struct field *field =
        lb_add(x->arena, x->want, check, front ? front->scope : NULL, name, value);

    field->annotation = ask.value ? ask.annotation : NULL;
    return field;
}

struct field *aws_want_list(const struct expecting *x, enum check check, const char *name,
                            struct ask ask)
{
    struct field *field = aws_want(x, check, NULL, name, ask, NULL);

    field->values = text_split(x->arena, ask.value, ",");
    return field;
}

struct field *aws_want_attribute(const struct expecting *x, const struct front *front,
                                 const char *key, struct ask ask, const char *otherwise)
{
    struct field *field = aws_want(x, CHECK_ATTRIBUTES, front, key, ask, otherwise);

    field->optional = true;
    field->ignore_case = text_ends_nocase(key, "enabled");
    return field;
}

struct field *aws_want_proxy(const struct expecting *x, const struct front *front, struct ask ask,
                             const char *otherwise)
{
    bool on = text_is(ask.value, "*") || text_is(plain_bool(x->arena, ask.value), "true");
    struct field *field = aws_want(x, CHECK_PROXY_PROTOCOL, front, FIELD_PROXY,
                                   aws_ask_as(ask, on ? "on" : "off"), otherwise);

    field->critical_if = CRITICAL_ALWAYS;
    field->optional = true;
    return field;
}

void aws_explain(struct field *field, const char *cause, const char *fix)
{
    field->cause = cause;
    field->fix = fix;
}

void aws_obstacle(const struct expecting *x, const char *path, const char *cause, const char *fix)
{
    *LIST_PUSH(x->arena, &x->want->rejections) = (struct rejection){path, cause, fix};
}

void aws_hint(const struct expecting *x, const char *hint)
{
    strings_add_once(x->arena, &x->want->hints, hint);
}

static bool names_port(const char *item, const struct service_port *port)
{
    long number;

    return text_to_long(item, &number) ? number == port->port : text_is(item, port->name);
}

bool aws_names_front(const struct expecting *x, struct strings list, const struct front *front)
{
    struct service_ports ports = x->service->ports;

    for (unsigned i = 0; i < ports.count; i++)
        for (unsigned j = 0; j < list.count && ports.items[i].port == front->port->port; j++)
            if (names_port(list.items[j], &ports.items[i]))
                return true;
    return false;
}

const char *aws_unknown_port(const struct expecting *x, struct strings list)
{
    for (unsigned i = 0; i < list.count; i++) {
        bool known = false;

        for (unsigned j = 0; j < x->service->ports.count; j++)
            known |= names_port(list.items[i], &x->service->ports.items[j]);
        if (!known)
            return list.items[i];
    }
    return NULL;
}

const char *aws_listener_name(const struct expecting *x, const struct front *front)
{
    return arena_printf(x->arena, "%s-%d", front->tls ? "TLS" : front->transport,
                        front->port->port);
}

bool aws_has_target(const struct expecting *x, const struct front *front)
{
    return front->group || !aws_has(x->site, DETAIL_LISTENERS);
}

bool aws_tls_agrees(const struct front *front)
{
    return !front->listener || aws_ends_tls(front->listener) == front->tls;
}

struct field *aws_want_exposure(const struct expecting *x, struct ask ask, bool internal)
{
    if (!ask.value && x->annotations->foreign_private) {
        ask = (struct ask){x->annotations->foreign_private, "internal"};
        internal = true;
    }

    const char *value = exposure_name(internal ? EXPOSURE_INTERNAL : EXPOSURE_PUBLIC);
    struct field *field = aws_want(x, CHECK_EXPOSURE, NULL, NULL, aws_ask_as(ask, value), NULL);

    field->critical_if = internal ? CRITICAL_ALWAYS : CRITICAL_NEVER;
    return field;
}

struct field *aws_want_subnets(const struct expecting *x)
{
    struct field *field = aws_want_list(x, CHECK_SUBNET, NULL, aws_ask(x, KEY("subnets")));

    if (!aws_has(x->site, DETAIL_SUBNET_NAMES))
        return field;

    struct strings asked = field->values;
    struct pairs names = x->site->subnet_names;

    /* A name that none of its subnets has stays a name, and so is lacking. */
    field->values = (struct strings){0};
    for (unsigned i = 0; i < asked.count; i++) {
        unsigned before = field->values.count;

        for (unsigned j = 0; j < names.count; j++)
            if (text_is(names.items[j].value, asked.items[i]))
                strings_add(x->arena, &field->values, names.items[j].key);
        if (field->values.count == before)
            strings_add(x->arena, &field->values, asked.items[i]);
    }
    return field;
}

struct field *aws_want_addresses(const struct expecting *x, const char *name, const char *key)
{
    struct field *field = aws_want_list(x, CHECK_ADDRESS, name, aws_ask(x, key));

    for (unsigned i = 0; i < field->values.count; i++)
        field->values.items[i] = address_canonical(x->arena, field->values.items[i]);
    return field;
}

struct field *aws_want_listeners(struct expecting *x)
{
    struct field *field = lb_add(x->arena, x->want, CHECK_LISTENERS, NULL, NULL, NULL);

    field->origin = "spec.ports";
    field->critical_if = CRITICAL_IF_LACKING;
    EACH_FRONT (front, x) {
        const struct listener *listener = aws_listener_on(x->site, front->port->port);

        strings_add(x->arena, &field->values,
                    aws_listener_value(x->arena, front->port->port, front->transport));
        if (listener && text_is(aws_transport(listener), front->transport)) {
            front->listener = listener;
            front->group = aws_own_target_group(x->arena, x->site, listener);
        }
        front->stray = !front->listener && aws_has(x->site, DETAIL_LISTENERS);
    }
    return field;
}

static void want_tls_settings(const struct expecting *x, const struct front *front,
                              struct ask certificates)
{
    struct strings arns = text_split(x->arena, certificates.value, ",");

    aws_want(x, CHECK_TLS, front, FIELD_CERTIFICATE, aws_ask_as(certificates, arns.items[0]), NULL);
    aws_want(x, CHECK_TLS, front, FIELD_TLS_POLICY, aws_ask(x, KEY("ssl-negotiation-policy")),
             NULL);
    if (x->annotations->controller == &aws_cloud_controller)
        return;
    aws_want(x, CHECK_TLS, front, FIELD_ALPN, aws_ask(x, KEY("alpn-policy")), NULL);

    struct field *others =
        aws_want(x, CHECK_TLS, front, FIELD_OTHER_CERTIFICATES, certificates, NULL);

    others->values.count = 0;
    for (unsigned i = 1; i < arns.count; i++)
        if (!text_is(arns.items[i], arns.items[0]))
            strings_add(x->arena, &others->values, arns.items[i]);
}

/* Sets each front's `tls`. False if the annotations make no sense. */
static bool choose_tls_ports(struct expecting *x, struct ask certificates, struct ask ports)
{
    struct strings list = text_split(x->arena, ports.value, ",");
    bool all = !list.count || strings_have(list, "*"), any = all;

    EACH_FRONT (front, x) {
        bool named = all || aws_names_front(x, list, front);

        any |= named;
        front->tls = certificates.value && named && !front->udp;
    }
    if (certificates.value && !any)
        annotation_set_problem(
            ports.annotation, PROBLEM_INVALID,
            KEY("ssl-ports") " names no port of the Service, so none gets the certificate",
            "list the Service's own port numbers or names there, not its target ports");
    return !certificates.unclear && (!certificates.value || (any && !ports.unclear));
}

void aws_want_tls(struct expecting *x)
{
    struct ask certificates = aws_ask(x, KEY("ssl-cert")), ports = aws_ask(x, KEY("ssl-ports"));
    bool clear = choose_tls_ports(x, certificates, ports);
    struct ask decider = certificates;

    if (certificates.value && ports.value && certificates.annotation->problem == PROBLEM_NONE)
        decider = ports;
    if (ports.value && !certificates.annotation)
        aws_hint(x, KEY("ssl-ports") " has no effect without " KEY("ssl-cert"));
    EACH_FRONT (front, x) {
        if (!clear) {
            front->tls = front->listener && aws_ends_tls(front->listener);
            continue;
        }

        const char *state = front->tls ? "on" : "off";

        aws_want(x, CHECK_TLS, front, FIELD_TLS, aws_ask_as(decider, state), state)->critical_if =
            front->tls ? CRITICAL_ALWAYS : CRITICAL_NEVER;
        if (front->tls && aws_tls_agrees(front))
            want_tls_settings(x, front, certificates);
    }
}

void aws_want_backend_protocol(const struct expecting *x, const struct front *front)
{
    struct ask ask = aws_ask(x, KEY("backend-protocol"));

    if (front->tls && text_is(ask.value, "https"))
        annotation_set_problem(
            ask.annotation, PROBLEM_IGNORED,
            "an NLB knows no backend protocol \"https\", and sends plain TCP to its targets",
            "write " KEY("backend-protocol") ": \"ssl\" if the Pods speak TLS");
    if (!front->tls || !text_is(ask.value, "ssl"))
        ask = (struct ask){.unclear = front->tls && ask.unclear};
    if (aws_tls_agrees(front))
        aws_want(x, CHECK_LISTENERS, front, FIELD_BACKEND_PROTOCOL, aws_ask_as(ask, "TLS"),
                 front->transport);
}

struct ask aws_ask_target_type(const struct expecting *x)
{
    struct ask type = aws_ask(x, KEY("type"));

    return text_is(type.value, "nlb-ip") ? aws_ask_as(type, "ip")
                                         : aws_ask(x, KEY("nlb-target-type"));
}

/* As JSON, since the AWS CLI's shorthand cannot carry every value. */
static const char *add_tags_fix(const struct expecting *x, struct pairs tags)
{
    cJSON *list = cJSON_CreateArray();

    for (unsigned i = 0; i < tags.count; i++) {
        if (text_is(pairs_get(x->site->tags, tags.items[i].key), tags.items[i].value))
            continue;

        cJSON *tag = cJSON_CreateObject();

        cJSON_AddStringToObject(tag, "Key", tags.items[i].key);
        cJSON_AddStringToObject(tag, "Value", tags.items[i].value);
        cJSON_AddItemToArray(list, tag);
    }

    const char *json = json_print(x->arena, list);

    cJSON_Delete(list);
    return arena_printf(
        x->arena, "set them by hand: `aws elbv2 add-tags --region %s --resource-arns %s --tags %s`",
        x->settings->region, text_shell_word(x->arena, x->balancer->arn),
        text_shell_word(x->arena, json));
}

void aws_want_tags(const struct expecting *x, struct pairs tags)
{
    struct annotation *annotation =
        annotations_find(x->annotations, KEY("additional-resource-tags"));
    const struct controller *controller = x->annotations->controller;
    bool read = aws_has(x->site, DETAIL_TAGS);
    const char *fix = read && tags.count && controller == &aws_cloud_controller && !x->classic
                          ? add_tags_fix(x, tags)
                          : NULL;

    for (unsigned i = 0; i < tags.count; i++) {
        struct pair tag = tags.items[i];
        struct field *field = aws_want(x, CHECK_TAGS, NULL, aws_tag_field(x->arena, tag.key),
                                       (struct ask){annotation, tag.value}, NULL);

        if (fix)
            aws_explain(field, "the AWS cloud controller sets tags only when it makes the NLB",
                        fix);
        if (read && controller == &aws_load_balancer_controller &&
            pairs_get(x->site->tags, tag.key))
            field->warning = "unless the controller's --default-tags has that key, and wins";
    }
}
