#include "drift/causes.h"

#include "lbdrift/clock.h"
#include "model/annotations.h"

enum {
    LONGEST_QUOTED_EVENT = 1000,
    EVENT_LIFETIME =
        3600, /* the API server's default: older Events prove nothing by their absence */
};

bool controller_is_failing(const struct controller_events *controller_events)
{
    return controller_events->failure_message &&
           controller_events->failed_at > controller_events->succeeded_at;
}

static const struct service *service_of(const struct evidence *evidence)
{
    return evidence->comparison->annotations->service;
}

static const char *controller_of(const struct evidence *evidence)
{
    return evidence->claim.controller->name;
}

static const char *kubectl(struct arena *arena, const struct evidence *evidence, const char *verb)
{
    const struct service *service = service_of(evidence);
    return arena_printf(arena, "kubectl %s service -n %s %s", verb,
                        text_shell_word(arena, service->namespace),
                        text_shell_word(arena, service->name));
}

/* Any change to an annotation makes every controller reconcile the Service. */
static const char *reconcile_command(struct arena *arena, const struct evidence *evidence)
{
    return arena_printf(arena, "`%s --overwrite resync-at=$(date +%%s)`",
                        kubectl(arena, evidence, "annotate"));
}

static const char *failure_quote(struct arena *arena, const struct evidence *evidence)
{
    const struct controller_events *controller_events = evidence->controller_events;
    return arena_printf(
        arena, "%s is failing with %s: \"%s\"", controller_of(evidence),
        controller_events->failure_reason,
        text_printable(arena, controller_events->failure_message, LONGEST_QUOTED_EVENT));
}

static const char *const remove_failure =
    "remove the cause of that failure, then wait: the controller tries again by itself";

static bool events_are_unread(const struct evidence *evidence)
{
    return evidence->controller_events->unknown || evidence->controller_events->denied;
}

static bool has_not_reacted(const struct evidence *evidence)
{
    const struct controller_events *controller_events = evidence->controller_events;
    /* A Service that was never edited was reconciled, or it would have no load balancer. Times
     * are whole seconds. */
    bool was_edited = evidence->changed_at > service_of(evidence)->created_at + 1;
    return was_edited && controller_events->succeeded_at + 1 < evidence->changed_at &&
           evidence->now - evidence->changed_at < EVENT_LIFETIME;
}

/* Why a difference that any reconcile would remove is still there. */
static struct finding explain_by_controller_events(struct arena *arena,
                                                   const struct evidence *evidence,
                                                   const char *warning)
{
    const char *warning_text = warning ? arena_printf(arena, " (%s)", warning) : "";
    if (controller_is_failing(evidence->controller_events))
        return (struct finding){.cause = failure_quote(arena, evidence),
                                .fix = arena_printf(arena, "%s%s", remove_failure, warning_text)};
    if (events_are_unread(evidence))
        return (struct finding){
            .cause = "the controller is failing or down, or someone edited the load balancer in "
                     "the cloud; its Events would tell, and could not be read",
            .fix = arena_printf(arena, "look for a failure in `%s`. To prompt a pass%s: %s",
                                kubectl(arena, evidence, "describe"), warning_text,
                                reconcile_command(arena, evidence))};
    if (has_not_reacted(evidence))
        return (struct finding){
            .cause = arena_printf(arena,
                                  "%s has reported no pass since the Service last changed, so it "
                                  "may be down",
                                  controller_of(evidence)),
            .fix = arena_printf(arena,
                                "check that the controller is running, then wait%s. To prompt a "
                                "pass: %s",
                                warning_text, reconcile_command(arena, evidence))};
    return (struct finding){
        .cause = "the Service has not changed since the controller's last pass, so someone "
                 "probably edited the load balancer in the cloud",
        .fix = arena_printf(arena,
                            "if that was on purpose, ask for it on the Service. Otherwise see that "
                            "the controller is running, and prompt a pass%s: %s",
                            warning_text, reconcile_command(arena, evidence))};
}

const char *fix_with_consequence(struct arena *arena, const char *edit, const struct field *field)
{
    if (field->fix)
        return arena_printf(arena, "%s. Then %s", edit, field->fix);
    return field->warning ? arena_printf(arena, "%s. Note that %s", edit, field->warning) : edit;
}

/* An edit in place is offered as a command only where it replaces nothing. */
static const char *fix_for_problem(struct arena *arena, const struct evidence *evidence,
                                   const struct field *field)
{
    const struct annotation *annotation = field->annotation;
    if (field->fix || field->warning)
        return fix_with_consequence(arena, annotation->fix, field);
    const char *value = annotation_good_value(arena, annotation);
    if (annotation->problem != PROBLEM_INVALID ||
        !text_is(annotation->key, annotation->written_key) || !value ||
        text_is(value, annotation->written_value) || text_has(value, "`") ||
        !text_is(value, text_printable(arena, value, 200)) ||
        !pairs_get(service_of(evidence)->annotations, annotation->key))
        return annotation->fix;
    return arena_printf(
        arena, "%s in its manifest. For now: `%s --overwrite %s`", annotation->fix,
        kubectl(arena, evidence, "annotate"),
        text_shell_word(arena, arena_printf(arena, "%s=%s", annotation->key, value)));
}

static bool has_problem(const struct annotation *annotation)
{
    return annotation && annotation->problem != PROBLEM_NONE && annotation->cause &&
           annotation->fix;
}

static struct finding describe_one(struct arena *arena, const struct evidence *evidence,
                                   const struct difference *difference, bool alone)
{
    const struct field *want = difference->want, *have = difference->have;
    const char *label = field_label(arena, want);
    struct finding part = {
        .expected = field_text(arena, want),
        .actual = field_text(arena, have),
        .source = want->annotation ? want->annotation->source : want->origin,
        .cause = want->cause,
        .fix = want->fix,
    };
    if (have && !text_empty(have->note)) {
        part.note = text_printable(arena, have->note, 300);
        part.actual = arena_printf(arena, "%s, %s", part.actual, part.note);
    }
    if (label)
        part.expected = arena_printf(arena, "%s %s", label, part.expected);
    if (label && !alone)
        part.actual = arena_printf(arena, "%s %s", label, part.actual);
    if (has_problem(want->annotation)) {
        part.cause = want->cause
                         ? arena_printf(arena, "%s; %s", want->annotation->cause, want->cause)
                         : want->annotation->cause;
        part.fix = fix_for_problem(arena, evidence, want);
    }
    return part;
}

struct finding describe_differences(struct arena *arena, const struct evidence *evidence,
                                    struct differences differences)
{
    struct finding_builder builder = {0};
    bool critical = false, unexplained = false, has_annotation_problem = false;
    const char *warning = NULL, *note = NULL;
    for (unsigned i = 0; i < differences.count; i++) {
        const struct difference *difference = &differences.items[i];
        struct finding part = describe_one(arena, evidence, difference, differences.count == 1);
        finding_builder_add(arena, &builder, part);
        critical |= difference->critical;
        has_annotation_problem |= has_problem(difference->want->annotation);
        unexplained |= !part.fix;
        if (!part.fix && difference->want->warning)
            warning = difference->want->warning;
        note = differences.count == 1 ? part.note : NULL;
    }
    const struct claim *claim = &evidence->claim;
    if (claim->unclaimed_cause && unexplained)
        finding_builder_add(
            arena, &builder,
            (struct finding){.cause = claim->unclaimed_cause, .fix = claim->unclaimed_fix});
    else if (unexplained)
        finding_builder_add(arena, &builder,
                            explain_by_controller_events(arena, evidence, warning));
    else if (claim->unclaimed_cause && !has_annotation_problem)
        finding_builder_add(arena, &builder, (struct finding){.cause = claim->unclaimed_cause});
    if (controller_is_failing(evidence->controller_events))
        finding_builder_add(arena, &builder,
                            (struct finding){.cause = failure_quote(arena, evidence)});

    struct finding finding =
        finding_builder_finish(arena, &builder, differences.items[0].want->check,
                               critical ? SEVERITY_CRITICAL : SEVERITY_WARNING);
    finding.note = note;
    return finding;
}

struct finding describe_missing(struct arena *arena, const struct evidence *evidence)
{
    const char *own_fix = evidence->comparison->want.missing_fix;
    struct finding finding = {
        .check = CHECK_MISSING,
        .severity = SEVERITY_CRITICAL,
        .expected = arena_printf(arena, "a load balancer at %s",
                                 strings_join(arena, service_of(evidence)->addresses, ", ")),
        .actual = "none in the cloud",
        .source = "status.loadBalancer",
        .cause = "it was probably deleted in the cloud, and the controller has not looked since",
        .fix =
            arena_printf(arena, "have the controller make a new one, whose address may differ: %s",
                         reconcile_command(arena, evidence)),
    };
    if (evidence->claim.unclaimed_cause) {
        finding.cause = evidence->claim.unclaimed_cause;
        finding.fix = evidence->claim.unclaimed_fix;
    } else if (controller_is_failing(evidence->controller_events)) {
        finding.cause = failure_quote(arena, evidence);
        finding.fix = arena_printf(arena, "%s, and the address may differ", remove_failure);
    } else if (own_fix) {
        finding.fix = own_fix;
    }
    return finding;
}

/* Controllers name the key that they reject, or its value, or the first key within that. */
static bool failure_names(struct arena *arena, const struct controller_events *controller_events,
                          const struct annotation *annotation)
{
    if (annotation->problem != PROBLEM_INVALID ||
        !text_is(annotation->key, annotation->written_key) ||
        !controller_is_failing(controller_events))
        return false;
    struct strings parts = text_split(arena, annotation->written_value, "=");
    return text_has(controller_events->failure_message, annotation->key) ||
           (annotation->spec && parts.count &&
            text_has(controller_events->failure_message, parts.items[0]));
}

/* What in the Service makes the controller fail, where the failure or the provider says so. */
static void explain_by_service(struct arena *arena, const struct evidence *evidence,
                               struct finding_builder *builder)
{
    struct rejections rejections = evidence->comparison->want.rejections;
    for (unsigned i = 0; i < rejections.count; i++)
        finding_builder_add(
            arena, builder,
            (struct finding){.cause = rejections.items[i].cause, .fix = rejections.items[i].fix});
    struct annotation_list list = evidence->comparison->annotations->list;
    for (unsigned i = 0; i < list.count; i++) {
        const struct annotation *annotation = &list.items[i];
        bool lost_type = annotation->problem == PROBLEM_LOST && annotation->spec &&
                         annotation->spec->check == CHECK_TYPE;
        if (lost_type || failure_names(arena, evidence->controller_events, annotation))
            finding_builder_add(
                arena, builder,
                (struct finding){.cause = annotation->cause, .fix = annotation->fix});
    }
}

struct finding describe_not_provisioned(struct arena *arena, const struct evidence *evidence)
{
    bool has_status = service_of(evidence)->type == SERVICE_LOAD_BALANCER;
    struct finding_builder builder = {0};
    finding_builder_add(arena, &builder,
                        (struct finding){.expected = has_status ? "an address" : "a load balancer",
                                         .actual = "none"});
    bool failing = controller_is_failing(evidence->controller_events);
    if (failing)
        finding_builder_add(arena, &builder,
                            (struct finding){.cause = failure_quote(arena, evidence)});
    explain_by_service(arena, evidence, &builder);

    struct finding rest = {0};
    if (failing) {
        rest.fix = builder.fixes.count ? NULL : remove_failure;
    } else if (evidence->claim.unclaimed_cause) {
        rest.cause = evidence->claim.unclaimed_cause;
        rest.fix = evidence->claim.unclaimed_fix;
    } else if (!builder.fixes.count) {
        rest.cause = arena_printf(
            arena, "%s has published no address, and %s", controller_of(evidence),
            events_are_unread(evidence) ? "its Events could not be read" : "no Event says why");
        rest.fix = arena_printf(arena,
                                "check that the controller is running, and read its log. To prompt "
                                "a pass: %s",
                                reconcile_command(arena, evidence));
    }
    finding_builder_add(arena, &builder, rest);
    return finding_builder_finish(arena, &builder, CHECK_NOT_PROVISIONED, SEVERITY_WARNING);
}

struct finding describe_stuck_controller(struct arena *arena, const struct evidence *evidence)
{
    struct finding_builder builder = {0};
    finding_builder_add(
        arena, &builder,
        (struct finding){.expected = "a controller that completes its passes",
                         .actual = "one that keeps failing, so edits do not reach the cloud",
                         .cause = failure_quote(arena, evidence)});
    explain_by_service(arena, evidence, &builder);
    if (!builder.fixes.count)
        finding_builder_add(arena, &builder, (struct finding){.fix = remove_failure});
    return finding_builder_finish(arena, &builder, CHECK_SYNC_FAILED, SEVERITY_WARNING);
}

struct finding describe_stuck_deletion(struct arena *arena, const struct evidence *evidence)
{
    const struct service *service = service_of(evidence);
    bool failing = controller_is_failing(evidence->controller_events);
    return (struct finding){
        .check = CHECK_SYNC_FAILED,
        .expected = "the Service to be gone",
        .actual = arena_printf(arena, "a deletion that has hung since %s",
                               clock_format(arena, service->deleted_at)),
        .cause = failing ? failure_quote(arena, evidence)
                         : arena_printf(arena, "nothing has removed its finalizers (%s)",
                                        strings_join(arena, service->finalizers, ", ")),
        .fix = arena_printf(arena, "%s. Removing the finalizer by hand leaks the load balancer",
                            failing ? remove_failure
                                    : "check that the controller is running, and read its log"),
    };
}
