/* What holds under every controller: one load balancer, of the right type, in the status. */
#include "expecting.h"

/* What asks for a network load balancer, or NULL. */
static struct annotation *wish_for_network(const struct annotations *annotations)
{
    struct annotation *type = annotations_meant(annotations, KEY("type"));
    struct annotation *targets = annotations_find(annotations, KEY("nlb-target-type"));

    if (type && *type->meant)
        return type;
    return targets && *targets->written_value ? targets : NULL;
}

bool aws_expects_classic(const struct annotations *annotations)
{
    return annotations->controller == &aws_cloud_controller && !wish_for_network(annotations);
}

static void want_no_duplicate(const struct expecting *x)
{
    struct balancers all = x->site->pairing.all;
    struct field *field = lb_add(x->arena, x->want, CHECK_DUPLICATE, NULL, NULL,
                                 aws_balancer_value(x->arena, x->balancer));
    struct strings commands = {0};
    bool abandoned = false;

    field->origin = x->site->pairing.in_status ? "status.loadBalancer" : NULL;
    for (unsigned i = 0; i < all.count; i++) {
        const struct balancer *other = all.items[i];

        if (other == x->balancer)
            continue;
        abandoned |= aws_made_by(x->arena, x->annotations, other) == MAKER_CLOUD_CONTROLLER;
        strings_add(x->arena, &commands, aws_delete_command(x->arena, x->settings, other));
    }
    if (!commands.count)
        return;
    if (aws_made_by(x->arena, x->annotations, x->balancer) != aws_maker(x->annotations->controller))
        aws_explain(field,
                    "the Service has moved to another controller, and its status still shows the "
                    "earlier one's load balancer",
                    "wait until the status shows the new one, move the clients there, and then "
                    "delete the old one by hand");
    else
        aws_explain(field,
                    abandoned
                        ? "the type annotation was changed on the live Service, and the AWS cloud "
                          "controller never deletes the load balancer that it made before"
                        : "more than one load balancer has this Service's tags",
                    arena_printf(x->arena,
                                 "move any client or DNS record off the one that is not expected, "
                                 "which still serves traffic and is billed, then delete it: %s",
                                 strings_join(x->arena, commands, " and ")));
}

/* The controller deletes only the kind that the annotation names at the time. */
static bool outlives_its_service(const struct expecting *x)
{
    return text_is(pairs_get(x->service->annotations, KEY("type")), "nlb") ==
           !!x->balancer->classic;
}

static void explain_wrong_type(const struct expecting *x, struct field *field)
{
    const char *command = aws_delete_command(x->arena, x->settings, x->balancer);
    bool reads_nlb = text_is(pairs_get(x->service->annotations, KEY("type")), "nlb");

    if (x->annotations->controller != &aws_cloud_controller)
        aws_explain(field,
                    "the AWS cloud controller made this one, and abandoned it when the type "
                    "annotation changed",
                    arena_printf(x->arena,
                                 "see that %s is running. It makes an NLB with a new address, and "
                                 "leaks this one, so then run: %s",
                                 x->annotations->controller->name, command));
    else if (!outlives_its_service(x))
        aws_explain(field, "the type is chosen when the load balancer is made",
                    "delete the Service as it is, wait until it is gone and create it with that "
                    "change, which replaces the load balancer and its address; editing the live "
                    "Service fails or leaks the old one");
    else
        aws_explain(
            field,
            reads_nlb ? "the type annotation came after the load balancer was made, and the AWS "
                        "cloud controller cannot change its type"
                      : "the Service no longer has " KEY(
                            "type") ": \"nlb\", and the AWS cloud controller cannot change a load "
                                    "balancer's type",
            arena_printf(x->arena,
                         "to keep this one, %s the annotation. To switch, recreate the Service, "
                         "which changes the address and leaks this one, so then run: %s",
                         reads_nlb ? "remove" : "restore", command));
}

/* A mistake in the type that makes no difference yet, and would make one once it is mended. */
static void warn_of_mending_type(const struct expecting *x)
{
    struct annotation *annotation = annotations_find(x->annotations, KEY("type"));

    if (!annotation || annotation->problem != PROBLEM_INVALID ||
        x->annotations->controller != &aws_cloud_controller)
        return;
    if (x->classic && !annotation->meant)
        annotation->fix = arena_printf(
            x->arena,
            "remove %s to keep the classic load balancer. For an NLB, make a new Service with %s: "
            "\"nlb\"; the same edit to a live Service fails or leaks its load balancer",
            annotation->written_key, annotation->key);
    else if (x->balancer && !x->balancer->classic && !text_is(annotation->meant, "nlb"))
        annotation->fix = arena_printf(x->arena, "%s. Any type but \"nlb\" leaks the present NLB",
                                       annotation->fix);
}

static void want_identity(const struct expecting *x)
{
    struct field *type =
        lb_add(x->arena, x->want, CHECK_TYPE, NULL, NULL, x->classic ? "classic" : "network");

    type->decisive = true;
    if (x->service->load_balancer_class)
        type->origin = "spec.loadBalancerClass";
    else
        type->annotation = wish_for_network(x->annotations);
    warn_of_mending_type(x);
    if (!x->balancer)
        return;
    if (x->classic != !!x->balancer->classic)
        explain_wrong_type(x, type);
    want_no_duplicate(x);
    if (!x->service->addresses.count)
        return;

    struct field *host = lb_add(x->arena, x->want, CHECK_ADDRESS, NULL, FIELD_HOST_NAME, NULL);

    host->values = x->service->addresses;
    host->origin = "status.loadBalancer";
    host->match = MATCH_ANY;
    host->ignore_case = true;
    host->critical_if = CRITICAL_ALWAYS;
    host->warning = "the status then gets the new host name";
}

static void gather_fronts(struct expecting *x)
{
    for (unsigned i = 0; i < x->service->ports.count; i++) {
        const struct service_port *port = &x->service->ports.items[i];
        struct front *same = NULL;

        EACH_FRONT (front, x)
            if (front->port->port == port->port)
                same = front;
        if (!same) {
            same = LIST_PUSH(x->arena, &x->fronts);
            same->port = port;
            same->scope = aws_port_scope(x->arena, port->port);
        }
        same->tcp |= text_is(port->protocol, "TCP");
        same->udp |= text_is(port->protocol, "UDP");
        same->transport = same->tcp && same->udp ? "TCP_UDP" : port->protocol;
    }
}

static bool is_identity(const struct field *field)
{
    return field->check == CHECK_DUPLICATE || field->check == CHECK_TYPE ||
           field->check == CHECK_EXPOSURE;
}

/* No detail of the wrong kind was read. And another controller's load balancer has that one's
 * defaults, so only what was asked for counts. */
static void drop_what_follows(const struct expecting *x)
{
    struct fields *fields = &x->want->fields;
    bool wrong_kind = x->classic != !!x->balancer->classic;
    bool abandoned =
        aws_made_by(x->arena, x->annotations, x->balancer) != aws_maker(x->annotations->controller);
    unsigned kept = 0;

    if (!wrong_kind && !abandoned)
        return;
    for (unsigned i = 0; i < fields->count; i++) {
        struct field *field = fields->items[i];

        if (!is_identity(field) && (wrong_kind || (!field->annotation && !field->origin)))
            continue;
        fields->items[kept++] = field;
        if (abandoned && field->check != CHECK_DUPLICATE && field->check != CHECK_TYPE)
            aws_explain(field,
                        "another controller made this load balancer, and let go of it when the "
                        "type annotation changed",
                        arena_printf(x->arena,
                                     "see that %s is running. It makes a load balancer with a new "
                                     "address, and this one must then be deleted by hand",
                                     x->annotations->controller->name));
    }
    fields->count = kept;
}

/* Each finding is read alone, so each that advises a new Service says what the old one leaves. */
static void warn_of_leak(const struct expecting *x)
{
    struct fields fields = x->want->fields;

    if (x->annotations->controller != &aws_cloud_controller || !outlives_its_service(x))
        return;
    for (unsigned i = 0; i < fields.count; i++)
        if (text_ends(fields.items[i]->fix, RECREATE))
            fields.items[i]->fix = arena_printf(
                x->arena,
                "%s. As the type annotation has changed, that leaks this one, so then run: %s",
                fields.items[i]->fix, aws_delete_command(x->arena, x->settings, x->balancer));
}

void aws_expect(struct arena *arena, const struct settings *settings,
                struct annotations *annotations, const struct site *site, struct lb *want)
{
    struct expecting x = {
        .arena = arena,
        .settings = settings,
        .annotations = annotations,
        .service = annotations->service,
        .site = site,
        .balancer = site ? site->pairing.in_use : NULL,
        .want = want,
        .classic = aws_expects_classic(annotations),
    };

    gather_fronts(&x);
    aws_mark_ignored(&x);
    want_identity(&x);
    if (annotations->controller == &aws_cloud_controller)
        aws_expect_of_cloud_controller(&x);
    else
        aws_expect_of_lbc(&x);
    if (!x.balancer)
        return;
    drop_what_follows(&x);
    warn_of_leak(&x);
}
