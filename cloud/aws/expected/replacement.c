#include "aws/expected/replacement.h"

#include "aws/api/names.h"
#include "aws/expected/builder.h"

static struct fix set_scheme(struct arena *arena, bool internal)
{
    return fix_warn(
        arena, fix_set_annotation(arena, KEY("scheme"), internal ? "internal" : "internet-facing"),
        "without " KEY("scheme") " the new NLB gets the controller's default");
}

struct fix aws_fix_keep_exposure(struct arena *arena, const struct annotations *annotations,
                                 bool internal)
{
    struct pairs written = annotations->service->annotations;

    if (annotations->controller != &aws_cloud_controller)
        return pairs_get(written, KEY("internal")) || pairs_get(written, KEY("scheme"))
                   ? (struct fix){0}
                   : set_scheme(arena, internal);
    if (!internal || !text_empty(pairs_get(written, KEY("internal"))))
        return (struct fix){0};
    return fix_warn(arena, fix_set_annotation(arena, KEY("internal"), "true"),
                    "without " KEY("internal") " the new load balancer is public");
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

/* The edits that end a rejection. If its fix has some for a new Service, those are taken: the
 * others may work only on a live one, as when dropping an IP family leaves its address in the copy.
 */
static struct fix edits_for(struct arena *arena, const struct rejection *rejection)
{
    struct fix fix = rejection->fix, edits = {0};

    for (unsigned i = 0; i < rejection->fix.count; i++)
        if (fix_has(rejection->fix.steps[i].instead, STEP_RECREATE))
            fix = rejection->fix.steps[i].instead;
    for (unsigned i = 0; i < fix.count; i++)
        if (fix.steps[i].kind <= STEP_EDIT)
            edits = fix_then(arena, edits, fix_of(arena, fix.steps[i]));
    return edits.count
               ? edits
               : fix_edit(arena, "change the Service so that the controller accepts it, as %s",
                          rejection->cause);
}

static bool may_be_refused(const struct builder *builder, const struct annotation *annotation)
{
    if (annotation->read_by != builder->annotations->controller ||
        !pairs_get(builder->service->annotations, annotation->written_key) ||
        !text_is(annotation->key, annotation->written_key))
        return false;
    /* The cloud controller takes any value as a type or a scheme. */
    return annotation->problem == PROBLEM_INVALID &&
           (annotation->read_by != &aws_cloud_controller ||
            (annotation->spec->check != CHECK_TYPE && annotation->spec->check != CHECK_EXPOSURE));
}

/* The cloud controller counts the addresses only when it creates an NLB. Unless the Service names
 * subnets, the new one is taken to get as many as the present one of the same scheme. */
static struct fix fix_address_count(const struct builder *builder, const struct annotation *list)
{
    struct arena *arena = builder->arena;
    unsigned subnets = aws_count_asked_subnets(builder);

    if (builder->annotations->controller != &aws_cloud_controller || builder->classic ||
        !list->meant ||
        !text_among(list->key, (const char *const[]){KEY("eip-allocations"),
                                                     KEY("private-ipv4-addresses"), NULL}))
        return (struct fix){0};
    if (!*list->meant)
        return list->is_on_service ? aws_fix_remove(builder, list) : (struct fix){0};
    if (!subnets && !aws_scheme_differs(builder))
        subnets = builder->balancer->subnets.count;
    if (text_split(arena, list->meant, ",").count == subnets)
        return (struct fix){0};
    return fix_edit(arena, "name one subnet in " KEY("subnets") " for each address in %s",
                    list->key);
}

/* A load balancer outlives an edit that its controller refuses, but a new one is never made. These
 * edits remove each such obstacle, but for the annotation and the cause that the fix is about. */
static struct fix clear_the_way(const struct builder *builder, const struct annotation *own,
                                const char *cause)
{
    struct arena *arena = builder->arena;
    const struct annotation *unsuitable = aws_unsuitable_addresses(builder);
    struct fix edits = {0};

    for (unsigned i = 0; i < builder->want->rejections.count; i++)
        if (builder->want->rejections.items[i].cause != cause)
            edits = fix_merge(arena, edits, edits_for(arena, &builder->want->rejections.items[i]));
    for (unsigned i = 0; i < builder->annotations->list.count; i++) {
        const struct annotation *annotation = &builder->annotations->list.items[i];

        if ((annotation == unsuitable && annotation->is_on_service) ||
            aws_is_refused_on_this_type(builder, annotation))
            edits = fix_then(arena, edits, aws_fix_remove(builder, annotation));
        else if (may_be_refused(builder, annotation) && (!own || annotation != own))
            edits =
                fix_then(arena, edits,
                         fix_edit(arena, "correct %s as its own finding says", annotation->key));
        else if (annotation != unsuitable)
            edits = fix_then(arena, edits, fix_address_count(builder, annotation));
    }
    return fix_warn(arena, edits,
                    "otherwise the controller may refuse the new Service, which then has no load "
                    "balancer");
}

static bool recreates(struct fix fix)
{
    for (unsigned i = 0; i < fix.count; i++)
        if (fix.steps[i].kind == STEP_RECREATE || recreates(fix.steps[i].instead))
            return true;
    return false;
}

static struct fix with_guard(struct arena *arena, struct fix fix, const struct guard *guard)
{
    struct fix result = {0};

    for (unsigned i = 0; i < fix.count; i++) {
        struct fix_step step = fix.steps[i];

        step.instead = with_guard(arena, step.instead, guard);
        if (step.kind == STEP_RECREATE)
            result = fix_merge(arena, result, guard->edit);
        result = fix_then(arena, result, fix_of(arena, step));
        for (unsigned j = 0; step.kind == STEP_RECREATE && j < guard->warnings.count; j++)
            result = fix_warn(arena, result, "%s", guard->warnings.items[j]);
    }
    return result;
}

static struct fix guarded(const struct builder *builder, struct guard guard,
                          const struct annotation *annotation, struct diagnosis diagnosis)
{
    if (!recreates(diagnosis.fix))
        return diagnosis.fix;
    guard.edit =
        fix_then(builder->arena, guard.edit, clear_the_way(builder, annotation, diagnosis.cause));
    return with_guard(builder->arena, diagnosis.fix, &guard);
}

/* Whether the type's fix hands the Service to the AWS Load Balancer Controller. */
static bool is_handed_over(const struct builder *builder)
{
    const struct field *type = lb_find(builder->want, CHECK_TYPE, NULL, NULL);

    return builder->annotations->controller == &aws_cloud_controller &&
           builder->balancer->classic && type->annotation &&
           !text_is(type->annotation->meant, "nlb");
}

/* That controller has another default, and takes fewer spellings of the older key. */
static struct fix scheme_for_new_controller(const struct builder *builder)
{
    struct pairs written = builder->service->annotations;
    const char *older = pairs_get(written, KEY("internal"));

    if (annotations_find(builder->annotations, KEY("scheme")) || text_is(older, "true") ||
        text_is(older, "false"))
        return (struct fix){0};
    return set_scheme(builder->arena, aws_intended_exposure(builder) == EXPOSURE_INTERNAL);
}

static void guard_exposure(const struct builder *builder, struct guard *guard)
{
    bool internal = builder->balancer->internal;

    if (is_handed_over(builder))
        guard->edit = scheme_for_new_controller(builder);
    if (aws_scheme_differs(builder)) {
        if (internal)
            strings_add(builder->arena, &guard->warnings,
                        "the new load balancer is public, as the Service asks");
        if (internal && annotations_requested(builder->annotations, KEY("subnets")).value)
            strings_add(builder->arena, &guard->warnings,
                        "clients reach it only if the subnets in " KEY(
                            "subnets") " have a route to an internet gateway");
        return;
    }

    struct fix keep = aws_fix_keep_exposure(builder->arena, builder->annotations, internal);

    if (!keep.count)
        return;
    if (!guard->edit.count)
        guard->edit = keep;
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

/* A live NLB keeps its groups, or its lack of them, whatever the Service asks. A new one does not.
 */
static void guard_groups(const struct builder *builder, struct guard *guard)
{
    const struct annotations *annotations = builder->annotations;
    const char *backend_key = KEY("manage-backend-security-group-rules");
    bool has_groups = builder->balancer->groups.count > 0;

    if (annotations->controller == &aws_cloud_controller)
        return;
    if (text_is(annotations_requested(annotations, KEY("disable-nlb-sg")).value, "true")) {
        if (has_groups)
            strings_add(builder->arena, &guard->warnings, NO_GROUPS_WARNING);
    } else if (!has_groups && annotations_requested(annotations, KEY("security-groups")).value &&
               !annotations_find(annotations, backend_key)) {
        guard->edit = fix_then(
            builder->arena, guard->edit,
            fix_warn(builder->arena, fix_set_annotation(builder->arena, backend_key, "true"),
                     "without it the nodes do not admit the new NLB, which gets the groups in " KEY(
                         "security-groups")));
        strings_add(builder->arena, &guard->warnings, BACKEND_GROUP_WARNING);
    }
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

    if (builder->balancer->classic && groups && groups->edited &&
        !fix_has(groups->fix, STEP_RECONCILE) &&
        builder->balancer->groups.count > groups->values.count)
        builder->want->before_recreate = groups->fix;
}

/* The command only lists them: if the wrong account was read, they are in use. */
static struct fix fix_old_bindings(const struct builder *builder)
{
    struct arena *arena = builder->arena;
    struct fix delete = fix_text(
        arena,
        "if its target groups are gone too, from the cluster's own account and region, delete each "
        "TargetGroupBinding that the controller made for this Service, as a reconcile fails on the "
        "old ones");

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
    guard_groups(builder, &guard);
    lift_protection(builder);
    detach_extra_groups(builder);
    if (builder->annotations->controller == &aws_cloud_controller)
        strings_add(arena, &guard.warnings, WEBHOOK_WARNING);
    for (unsigned i = 0; i < want->fields.count; i++) {
        struct field *field = want->fields.items[i];

        field->fix = guarded(builder, guard, field->annotation,
                             (struct diagnosis){field->cause, field->fix});
    }

    /* Each rejection's guard reads the others' fixes as they were. */
    struct rejections rejections = {0};

    for (unsigned i = 0; i < want->rejections.count; i++) {
        struct rejection rejection = want->rejections.items[i];

        rejection.fix =
            guarded(builder, guard, NULL, (struct diagnosis){rejection.cause, rejection.fix});
        *LIST_PUSH(arena, &rejections) = rejection;
    }
    want->rejections = rejections;
}
