#include "aws/expected/replacement.h"

#include "aws/api/names.h"
#include "aws/expected/builder.h"

struct fix aws_fix_keep_exposure(struct arena *arena, const struct annotations *annotations,
                                 bool internal)
{
    struct pairs written = annotations->service->annotations;
    const char *older = pairs_get(written, KEY("internal"));

    if (annotations->controller == &aws_cloud_controller) {
        if (!internal || !text_empty(older))
            return (struct fix){0};
        return fix_warn(arena, fix_set_annotation(arena, KEY("internal"), "true"),
                        "without " KEY("internal") " the new load balancer is public");
    }
    if (older || pairs_get(written, KEY("scheme")))
        return (struct fix){0};
    return fix_warn(
        arena, fix_set_annotation(arena, KEY("scheme"), internal ? "internal" : "internet-facing"),
        "without " KEY("scheme") " the new NLB gets the controller's default");
}

struct fix aws_fix_set_protection(struct arena *arena, const struct annotations *annotations,
                                  bool on)
{
    const struct annotation *annotation = annotations_meant(annotations, KEY("attributes"));
    struct pairs map =
        aws_strict_pairs(arena, annotation && annotation->is_on_service ? annotation->meant : NULL);

    for (unsigned i = 0; i < map.count; i++) {
        if (!text_is(map.items[i].key, ATTRIBUTE_PROTECTION) ||
            !text_is(plain_bool(arena, map.items[i].value), "true"))
            continue;
        map.items[i].value = on ? "true" : "false";
        return fix_set_annotation(arena, KEY("attributes"), aws_strict_map(arena, map));
    }
    return (struct fix){0};
}

/* What goes with each step that recreates the Service. */
struct guard {
    struct fix edit;
    struct strings warnings;
};

static struct fix guarded(struct arena *arena, struct fix fix, const struct guard *guard)
{
    struct fix result = {0};

    if (!fix_has(fix, STEP_RECREATE) && !fix_has(fix, STEP_ALTERNATIVE))
        return fix;
    for (unsigned i = 0; i < fix.count; i++) {
        struct fix_step step = fix.steps[i];

        step.instead = guarded(arena, step.instead, guard);
        if (step.kind == STEP_RECREATE)
            result = fix_then(arena, result, guard->edit);
        result = fix_then(arena, result, fix_of(arena, step));
        for (unsigned j = 0; step.kind == STEP_RECREATE && j < guard->warnings.count; j++)
            result = fix_warn(arena, result, "%s", guard->warnings.items[j]);
    }
    return result;
}

static void guard_exposure(const struct builder *builder, struct guard *guard)
{
    const struct field *asked = lb_find(builder->want, CHECK_EXPOSURE, NULL, NULL);
    bool internal = builder->balancer->internal;

    if (asked && !strings_have(asked->values,
                               exposure_name(internal ? EXPOSURE_INTERNAL : EXPOSURE_PUBLIC))) {
        if (internal)
            strings_add(builder->arena, &guard->warnings,
                        "the new load balancer is public, as the Service asks");
        return;
    }
    guard->edit = aws_fix_keep_exposure(builder->arena, builder->annotations, internal);
    if (!guard->edit.count)
        return;
    if (builder->annotations->controller == &aws_cloud_controller)
        lb_add_hint(builder->arena, builder->want,
                    "it stays internal only until the Service is recreated, and then becomes "
                    "public; to keep it internal, set " KEY("internal") ": \"true\"");
    else if (!internal)
        lb_add_hint(
            builder->arena, builder->want,
            "it stays public only until the Service is recreated, unless that is the controller's "
            "default; to keep it public, set " KEY("scheme") ": \"internet-facing\"");
}

static void guard_addresses(const struct builder *builder, struct guard *guard)
{
    if (!pairs_get(builder->balancer->addresses, ADDRESS_ALLOCATION) ||
        annotations_find(builder->annotations, KEY("eip-allocations")))
        return;
    strings_add(
        builder->arena, &guard->warnings,
        "the new NLB lacks the Elastic IPs, which " KEY("eip-allocations") " does not list");
    lb_add_hint(builder->arena, builder->want,
                "it keeps its Elastic IPs only until the Service is recreated; to keep them, list "
                "them in " KEY("eip-allocations"));
}

/* The cloud controller cannot delete a protected NLB. The others turn protection off by themselves,
 * unless the Service asks for it. */
static void lift_protection(const struct builder *builder)
{
    struct arena *arena = builder->arena;
    struct lb *want = builder->want;

    if (builder->annotations->controller != &aws_cloud_controller) {
        want->before_recreate =
            fix_warn(arena, aws_fix_set_protection(arena, builder->annotations, false),
                     "with " ATTRIBUTE_PROTECTION "=true the deletion hangs");
        want->after_recreate = aws_fix_set_protection(arena, builder->annotations, true);
    } else if (!builder->balancer->classic && !want->after_recreate.count &&
               (!aws_was_read(builder->details, DETAIL_ATTRIBUTES) ||
                text_is(pairs_get(builder->details->attributes, ATTRIBUTE_PROTECTION), "true"))) {
        want->before_recreate =
            aws_fix_unprotect(arena, builder->settings->region, builder->balancer->arn);
    }
}

/* When it deletes a classic load balancer, the controller also deletes each attached group that has
 * the cluster's tag, as the nodes' own does. */
static void detach_extra_groups(const struct builder *builder)
{
    const struct field *groups = lb_find(builder->want, CHECK_SECURITY_GROUPS, NULL, NULL);

    if (builder->balancer->classic && groups && fix_has(groups->fix, STEP_COMMAND) &&
        !fix_has(groups->fix, STEP_RECONCILE) &&
        builder->balancer->groups.count > groups->values.count)
        builder->want->before_recreate = groups->fix;
}

/* The command only lists them: if the wrong account was read, they are in use. */
static struct fix fix_old_bindings(const struct builder *builder)
{
    struct arena *arena = builder->arena;
    struct fix delete = fix_text(
        arena, "if its target groups are gone too, delete each TargetGroupBinding that the "
               "controller made for this Service, as a reconcile fails on the old ones");

    if (builder->annotations->controller == &aws_auto_mode)
        return delete;
    return fix_then(arena,
                    fix_kubectl(arena,
                                "list the Service's TargetGroupBindings, with their target groups",
                                arena_printf(arena,
                                             "kubectl get " BINDINGS
                                             " -n %s -l service.k8s.aws/stack-name=%s -o wide",
                                             text_shell_word(arena, builder->service->namespace),
                                             text_shell_word(arena, builder->service->name))),
                    delete);
}

static struct fix fix_missing(const struct builder *builder)
{
    struct arena *arena = builder->arena;
    struct fix reconcile =
        fix_warn(arena, fix_reconcile(arena), "the new load balancer's address may differ");

    if (builder->annotations->controller != &aws_cloud_controller &&
        aws_fix_keep_exposure(arena, builder->annotations, true).count)
        reconcile = fix_warn(arena, reconcile,
                             "without " KEY("scheme") " it gets the controller's default scheme");
    if (builder->annotations->controller != &aws_cloud_controller)
        return fix_then(arena, fix_old_bindings(builder), reconcile);

    struct fix keep = aws_fix_keep_exposure(arena, builder->annotations, true);
    struct strings addresses = builder->service->addresses;

    /* Only a classic load balancer's host name tells that it was internal. */
    if (addresses.count && text_starts(addresses.items[0], "internal-"))
        return fix_then(arena, keep, reconcile);
    if (keep.count && !builder->classic)
        return fix_warn(arena, reconcile,
                        "it is public unless you first set " KEY("internal") ": \"true\"");
    return reconcile;
}

void aws_guard_replacement(const struct builder *builder)
{
    struct arena *arena = builder->arena;
    struct lb *want = builder->want;
    struct guard guard = {0};

    if (!builder->balancer) {
        want->missing_fix = fix_missing(builder);
        return;
    }
    guard_exposure(builder, &guard);
    guard_addresses(builder, &guard);
    lift_protection(builder);
    detach_extra_groups(builder);
    if (builder->annotations->controller == &aws_cloud_controller)
        strings_add(arena, &guard.warnings, WEBHOOK_WARNING);
    for (unsigned i = 0; i < want->fields.count; i++)
        want->fields.items[i]->fix = guarded(arena, want->fields.items[i]->fix, &guard);
    for (unsigned i = 0; i < want->rejections.count; i++)
        want->rejections.items[i].fix = guarded(arena, want->rejections.items[i].fix, &guard);
}
