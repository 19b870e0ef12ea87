/* What is expected under every controller: exactly one load balancer, of the right type, whose host
 * name is in the Service's status. */
#include "aws/expected/expected.h"

#include "aws/api/names.h"
#include "aws/expected/builder.h"
#include "aws/expected/claim.h"
#include "aws/expected/replacement.h"

/* Returns the annotation that asks for a network load balancer, or NULL. */
static struct annotation *network_annotation(const struct annotations *annotations)
{
    struct annotation *type = annotations_meant(annotations, KEY("type"));
    struct annotation *targets = annotations_find(annotations, KEY("nlb-target-type"));

    if (type && *type->meant)
        return type;
    return targets && *targets->written_value ? targets : NULL;
}

bool aws_expects_classic(const struct annotations *annotations)
{
    return annotations->controller == &aws_cloud_controller && !network_annotation(annotations);
}

static void want_no_duplicate(const struct builder *builder)
{
    struct balancers all = builder->details->match.all;
    struct field *field = lb_add(builder->arena, builder->want, CHECK_DUPLICATE, NULL, NULL,
                                 aws_balancer_value(builder->arena, builder->balancer));
    struct fix deletions = {0};
    bool abandoned = false;

    field->origin = builder->details->match.in_status ? "status.loadBalancer" : NULL;
    for (unsigned i = 0; i < all.count; i++) {
        const struct balancer *other = all.items[i];

        if (other == builder->balancer)
            continue;
        abandoned |= aws_made_by(builder->arena, builder->annotations, other) == CONTROLLER_CLOUD;

        const char *text = arena_printf(builder->arena, "delete the %s",
                                        aws_balancer_value(builder->arena, other));

        deletions = fix_then(builder->arena, deletions,
                             aws_fix_delete(builder->arena, builder->settings, other, text));
        deletions = fix_warn(builder->arena, deletions, "clients that still use it are cut off");
        deletions = fix_then(builder->arena, deletions, aws_fix_leftovers(builder->arena, other));
    }
    if (!deletions.count)
        return;
    if (aws_made_by(builder->arena, builder->annotations, builder->balancer) !=
        aws_controller_kind(builder->annotations->controller))
        aws_explain(field,
                    "the Service has moved to another controller, and its status still shows the "
                    "earlier one's load balancer",
                    fix_text(builder->arena, "wait until the status shows the new one, move the "
                                             "clients there, and then delete the old one by hand"));
    else
        aws_explain(field,
                    abandoned
                        ? "the type annotation was changed on the live Service, and the AWS cloud "
                          "controller never deletes the load balancer that it created before"
                        : "more than one load balancer has this Service's tags",
                    fix_then(builder->arena,
                             fix_text(builder->arena,
                                      "move any client or DNS record off the one that is not "
                                      "expected, which still serves traffic and is billed"),
                             deletions));
}

/* When a Service is deleted, the cloud controller deletes only the type of load balancer that the
 * annotation names at that time. */
static bool outlives_its_service(const struct builder *builder)
{
    return text_is(pairs_get(builder->service->annotations, KEY("type")), "nlb") ==
           !!builder->balancer->classic;
}

static void explain_abandoned_type(const struct builder *builder, struct field *field)
{
    struct arena *arena = builder->arena;
    struct fix wait =
        fix_text(arena, "check that %s is running, and wait until it has created an NLB",
                 builder->annotations->controller->name);

    if (!builder->annotations->other_cloud_internal &&
        !annotations_find(builder->annotations, KEY("scheme")) &&
        !annotations_find(builder->annotations, KEY("internal")))
        wait = fix_then(
            arena, aws_fix_keep_exposure(arena, builder->annotations, builder->balancer->internal),
            wait);
    wait = fix_warn(arena, wait,
                    "the NLB has a new address, and the controller leaks the old load balancer");
    aws_explain(
        field,
        "the AWS cloud controller created this one, and abandoned it when the type annotation "
        "changed",
        fix_warn(
            arena,
            fix_then(arena, wait,
                     aws_fix_delete(arena, builder->settings, builder->balancer,
                                    "once the clients have moved, delete the old load balancer")),
            "until then it carries all the traffic"));
    field->fix = fix_then(arena, field->fix, aws_fix_leftovers(arena, builder->balancer));
}

/* Undoing the edit loses no traffic, so it comes first. */
static struct fix fix_added_type(const struct builder *builder)
{
    struct arena *arena = builder->arena;

    if (annotations_find(builder->annotations, KEY("nlb-target-type")))
        return fix_or(arena, fix_recreate(arena),
                      "to keep the classic load balancer, only remove " KEY("type") " and " KEY(
                          "nlb-target-type"));
    return fix_or_steps(arena,
                        fix_warn(arena, fix_remove_annotation(arena, KEY("type")),
                                 "this keeps the classic load balancer"),
                        "to get an NLB", fix_recreate(arena));
}

static void explain_wrong_type(const struct builder *builder, struct field *field)
{
    struct arena *arena = builder->arena;

    if (builder->annotations->controller != &aws_cloud_controller)
        explain_abandoned_type(builder, field);
    else if (!outlives_its_service(builder))
        aws_explain(field, "the type is chosen when the load balancer is created",
                    fix_warn(arena, fix_recreate(arena),
                             "editing the live Service fails or leaks the old one"));
    else if (builder->balancer->classic)
        aws_explain(field,
                    "the type annotation was added after the load balancer was created, and the "
                    "AWS cloud controller cannot change its type",
                    fix_added_type(builder));
    else
        aws_explain(
            field,
            "the Service no longer has " KEY("type") ": \"nlb\", and the AWS cloud controller "
                                                     "cannot change a load balancer's type",
            fix_or_steps(arena, fix_set_annotation(arena, KEY("type"), "nlb"),
                         "to get a classic load balancer", fix_recreate(arena)));
}

/* An invalid type annotation may do no harm now, while correcting it on a live Service would leak
 * the load balancer. The fix must say so. */
static void warn_of_type_edit(const struct builder *builder)
{
    struct annotation *annotation = annotations_find(builder->annotations, KEY("type"));

    if (!annotation || annotation->problem != PROBLEM_INVALID ||
        builder->annotations->controller != &aws_cloud_controller)
        return;
    if (builder->classic && !annotation->meant)
        annotation->fix = fix_or(
            builder->arena, aws_fix_remove(builder, annotation),
            "for an NLB in place of the classic load balancer, create a new Service with %s: "
            "\"nlb\", as the same edit to a live Service fails or leaks its load balancer",
            annotation->key);
    else if (builder->balancer && !builder->balancer->classic && !text_is(annotation->meant, "nlb"))
        annotation->fix = fix_or(
            builder->arena,
            fix_warn(builder->arena, fix_set_annotation(builder->arena, annotation->key, "nlb"),
                     "any type but \"nlb\" leaks the present NLB"),
            "for another controller or type, create a new Service");
    if (builder->balancer && !builder->balancer->classic && !text_is(annotation->meant, "nlb") &&
        !text_is(annotation->key, annotation->written_key))
        annotation->fix =
            fix_then(builder->arena, aws_fix_remove(builder, annotation), annotation->fix);
}

static void want_identity(const struct builder *builder)
{
    struct field *type = lb_add(builder->arena, builder->want, CHECK_TYPE, NULL, NULL,
                                builder->classic ? "classic" : "network");

    type->hides_other_checks = true;
    if (builder->service->load_balancer_class)
        type->origin = "spec.loadBalancerClass";
    else
        type->annotation = network_annotation(builder->annotations);
    warn_of_type_edit(builder);
    if (!builder->balancer && type->annotation && text_is(type->annotation->key, KEY("type")))
        type->warning = "the edit fails or leaks the old load balancer, so the Service must be "
                        "recreated: delete it before you apply the edit";
    if (!builder->balancer)
        return;
    if (builder->classic != !!builder->balancer->classic)
        explain_wrong_type(builder, type);
    want_no_duplicate(builder);
    if (!builder->service->addresses.count)
        return;

    struct field *host =
        lb_add(builder->arena, builder->want, CHECK_ADDRESS, NULL, FIELD_HOST_NAME, NULL);

    host->values = builder->service->addresses;
    host->origin = "status.loadBalancer";
    host->match = MATCH_ANY;
    host->ignore_case = true;
    host->critical_if = CRITICAL_ALWAYS;
    host->candidate =
        "the load balancer was replaced, and the controller has not updated the status";
    host->reconcile_ends_candidate = true;
    host->warning = builder->annotations->controller == &aws_cloud_controller
                        ? "the status then gets the new host name"
                        : "the status then gets the new host name; also, " BINDING_WARNING;
}

static bool is_identity(const struct field *field)
{
    return field->check == CHECK_DUPLICATE || field->check == CHECK_TYPE ||
           field->check == CHECK_EXPOSURE;
}

/* Drops the fields that cannot be compared. No details are read of a load balancer of the wrong
 * type. One that another controller made has that controller's defaults, so only what the Service
 * asks for is kept. */
static void drop_incomparable_fields(const struct builder *builder)
{
    struct fields *fields = &builder->want->fields;
    bool wrong_type = builder->classic != !!builder->balancer->classic;
    bool abandoned = aws_made_by(builder->arena, builder->annotations, builder->balancer) !=
                     aws_controller_kind(builder->annotations->controller);
    unsigned kept = 0;

    if (!wrong_type && !abandoned)
        return;
    for (unsigned i = 0; i < fields->count; i++) {
        struct field *field = fields->items[i];

        if (!is_identity(field) && (wrong_type || (!field->annotation && !field->origin)))
            continue;
        fields->items[kept++] = field;
        if (abandoned && field->check != CHECK_DUPLICATE && field->check != CHECK_TYPE)
            aws_explain(field,
                        "another controller created this load balancer, and abandoned it when the "
                        "type annotation changed",
                        fix_warn(builder->arena,
                                 fix_text(builder->arena, "check that %s is running",
                                          builder->annotations->controller->name),
                                 "it creates a load balancer with a new address, and this one must "
                                 "then be deleted by hand"));
    }
    fields->count = kept;
}

/* AWS answers a request for a name that is taken with the existing NLB, which the controller then
 * retags. A reconcile of this Service would only take it back from the other. */
static void explain_takeover(const struct builder *builder)
{
    struct arena *arena = builder->arena;
    const struct owner_tags *tags = &builder->balancer->owner_tags;
    struct fields fields = builder->want->fields;

    if (tags->controller_kind <= CONTROLLER_CLOUD ||
        text_is(tags->service, service_key(arena, builder->service)) ||
        !text_is(pairs_get(builder->service->annotations, KEY("name")), builder->balancer->name))
        return;

    const char *cause =
        arena_printf(arena,
                     "the Service %s has taken this NLB over, as both have the same " KEY(
                         "name") "; each reconcile of one undoes the other's",
                     tags->service);
    struct fix fix =
        fix_warn(arena, fix_edit(arena, "set " KEY("name") " to a name that no other Service has"),
                 "this Service then gets an NLB of its own, with a new address");

    lb_add_hint(arena, builder->want, cause);
    for (unsigned i = 0; i < fields.count; i++)
        aws_explain(fields.items[i], cause, fix);
}

static void clean_up_after_recreate(const struct builder *builder)
{
    if (builder->annotations->controller == &aws_cloud_controller && outlives_its_service(builder))
        builder->want->after_recreate =
            aws_fix_delete(builder->arena, builder->settings, builder->balancer,
                           "delete the old load balancer, which the controller leaks because the "
                           "type annotation has changed");
}

void aws_expect(struct arena *arena, const struct settings *settings,
                struct annotations *annotations, const struct details *details, struct lb *want)
{
    struct builder builder = {
        .arena = arena,
        .settings = settings,
        .annotations = annotations,
        .service = annotations->service,
        .details = details,
        .balancer = details ? details->match.in_use : NULL,
        .want = want,
        .classic = aws_expects_classic(annotations),
    };

    aws_collect_ports(&builder);
    aws_mark_ignored(&builder);
    want_identity(&builder);
    if (annotations->controller == &aws_cloud_controller)
        aws_expect_cloud_controller(&builder);
    else
        aws_expect_lbc(&builder);
    aws_mark_enforced(&builder);
    if (builder.balancer) {
        drop_incomparable_fields(&builder);
        explain_takeover(&builder);
        clean_up_after_recreate(&builder);
    }
    aws_guard_replacement(&builder);
}
