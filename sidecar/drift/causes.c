#include "drift/causes.h"

#include "drift/finding_builder.h"
#include "lbdrift/clock.h"

enum {
    LONGEST_QUOTED_EVENT = 1000,
    EVENT_LIFETIME = 3600, /* the API server's default; an older Event may have expired */
};

static const struct service *service_of(const struct evidence *evidence)
{
    return evidence->comparison->annotations->service;
}

bool controller_is_failing(const struct evidence *evidence)
{
    const struct controller_events *events = evidence->controller_events;
    /* The API server refuses an address on such a Service, whose load balancer works regardless. */
    if (service_of(evidence)->type != SERVICE_LOAD_BALANCER &&
        text_is(events->failure_reason, "FailedUpdateStatus"))
        return false;
    return events->failure_message && events->failed_at > events->succeeded_at;
}

static const char *controller_of(const struct evidence *evidence)
{
    return evidence->claim.controller->name;
}

static const char *failure_quote(struct arena *arena, const struct evidence *evidence)
{
    const struct controller_events *events = evidence->controller_events;
    return arena_printf(arena, "%s is failing with %s: \"%s\"", controller_of(evidence),
                        events->failure_reason,
                        text_printable(arena, events->failure_message, LONGEST_QUOTED_EVENT));
}

/* What the provider knows to end the controller's present failure; empty if it knows nothing. */
static struct fix known_fix_of_failure(struct arena *arena, const struct evidence *evidence)
{
    const struct controller *controller = evidence->claim.controller;
    const struct controller_events *events = evidence->controller_events;
    if (!controller->fix_failure || !controller_is_failing(evidence))
        return (struct fix){0};
    return controller->fix_failure(arena, evidence->comparison, events->failure_reason,
                                   events->failure_message);
}

static struct fix fix_failure(struct arena *arena, const struct evidence *evidence)
{
    struct fix known = known_fix_of_failure(arena, evidence);
    return known.count ? known
                       : fix_text(arena, "remove the cause of that failure, then wait: the "
                                         "controller tries again by itself");
}

struct finding_part explain_controller_failure(struct arena *arena, const struct evidence *evidence)
{
    if (!controller_is_failing(evidence))
        return (struct finding_part){0};
    return (struct finding_part){.cause = failure_quote(arena, evidence),
                                 .fix = known_fix_of_failure(arena, evidence)};
}

static struct fix fix_audit(struct arena *arena, const struct evidence *evidence,
                            const struct field *field)
{
    const char *command =
        text_first(field ? field->audit_command : NULL, evidence->comparison->want.audit_command);
    return command ? fix_command(arena, "see who made the change", command) : (struct fix){0};
}

static struct fix fix_stopped_controller(struct arena *arena)
{
    return fix_text(arena, "check that the controller is running, and read its log");
}

static struct finding_part explain_unclaimed(struct arena *arena, const struct claim *claim)
{
    return (struct finding_part){.cause = claim->unclaimed_cause,
                                 .fix = fix_text(arena, "%s", claim->unclaimed_fix)};
}

static bool events_are_unread(const struct evidence *evidence)
{
    return evidence->controller_events->unknown || evidence->controller_events->denied;
}

static bool has_not_reacted(const struct evidence *evidence)
{
    /* If the Service was never edited, its load balancer proves that the controller has reconciled
     * it. Times are whole seconds, so the comparisons allow for one. */
    bool was_edited = evidence->changed_at > service_of(evidence)->created_at + 1;
    return was_edited && evidence->controller_events->succeeded_at + 1 < evidence->changed_at &&
           evidence->now - evidence->changed_at < EVENT_LIFETIME;
}

/* Controllers name the key that they reject, or its value, or the first key within that. */
static bool failure_names(struct arena *arena, const struct evidence *evidence,
                          const struct annotation *annotation)
{
    const struct controller_events *events = evidence->controller_events;
    if (annotation->problem != PROBLEM_INVALID ||
        !text_is(annotation->key, annotation->written_key) || !controller_is_failing(evidence))
        return false;
    struct strings parts = text_split(arena, annotation->written_value, "=");
    return text_has(events->failure_message, annotation->key) ||
           (annotation->spec && parts.count && text_has(events->failure_message, parts.items[0]));
}

/* Adds what in the Service makes the controller fail, where the failure or the provider says so.
 * Returns whether there is any such thing. */
static bool explain_by_service(struct arena *arena, const struct evidence *evidence,
                               struct finding_builder *builder)
{
    struct rejections rejections = evidence->comparison->want.rejections;
    bool found = rejections.count > 0;
    for (unsigned i = 0; i < rejections.count; i++)
        finding_builder_add(arena, builder,
                            (struct finding_part){.cause = rejections.items[i].cause,
                                                  .fix = rejections.items[i].fix});
    struct annotation_list list = evidence->comparison->annotations->list;
    for (unsigned i = 0; i < list.count; i++) {
        const struct annotation *annotation = &list.items[i];
        bool lost_type = annotation->problem == PROBLEM_LOST && annotation->spec &&
                         annotation->spec->check == CHECK_TYPE;
        if (!lost_type && !failure_names(arena, evidence, annotation))
            continue;
        finding_builder_add(
            arena, builder,
            (struct finding_part){.cause = annotation->cause, .fix = annotation->fix});
        found = true;
    }
    return found;
}

/* The differences for which neither an annotation nor the provider has a fix. */
struct unexplained {
    unsigned count;
    bool all_enforced, reconcile_ends_all, may_be_edited;
    struct strings warnings, candidates;
    struct fix audit;
};

static bool has_reconciled(const struct evidence *evidence)
{
    double succeeded_at = evidence->controller_events->succeeded_at;
    return succeeded_at > 0 && succeeded_at + 1 >= evidence->changed_at;
}

static struct finding_part explain_edit(struct arena *arena, const struct evidence *evidence,
                                        const struct unexplained *unexplained, struct fix reconcile)
{
    bool is_unedited =
        evidence->changed_at > 0 && evidence->changed_at <= service_of(evidence)->created_at + 1;
    return (struct finding_part){
        .cause = arena_printf(arena,
                              "the controller sets this on every reconcile and reports no failure, "
                              "so someone probably edited the load balancer in the cloud%s",
                              is_unedited || has_reconciled(evidence)
                                  ? ""
                                  : ", unless the controller missed a change of the Service"),
        .fix = fix_or(arena, fix_then(arena, unexplained->audit, reconcile),
                      "if the edit was on purpose, ask for it on the Service")};
}

static struct finding_part explain_by_candidates(struct arena *arena,
                                                 const struct unexplained *unexplained,
                                                 struct fix reconcile)
{
    const char *candidates =
        unexplained->candidates.count
            ? strings_join(arena, unexplained->candidates, ", or ")
            : "the controller is down, or its release or setup does not apply the setting";
    struct fix fix = {0};
    for (unsigned i = 0; i < unexplained->audit.count; i++)
        fix = fix_then(arena, fix,
                       fix_command(arena, "see whether anyone changed it",
                                   unexplained->audit.steps[i].command));
    fix = fix_then(arena, fix, reconcile);
    return (struct finding_part){
        .cause =
            unexplained->may_be_edited
                ? arena_printf(arena,
                               "the controller reports no failure, and the cause is not known. "
                               "Either %s, or it was changed in the cloud",
                               candidates)
                : arena_printf(arena, "%s; no Event says why", candidates),
        .fix = fix_then(arena, fix,
                        unexplained->reconcile_ends_all
                            ? fix_text(arena, "if nothing changes, check that the controller is "
                                              "running, and read its log")
                            : fix_text(arena, "if nothing changes, look at the controller's log, "
                                              "release and settings: no other safe fix is known"))};
}

/* A value that the controller may have refused, with a failure whose Event has expired. */
static const struct annotation *possibly_refused(const struct evidence *evidence)
{
    struct annotation_list list = evidence->comparison->annotations->list;
    for (unsigned i = 0; i < list.count && !has_reconciled(evidence); i++) {
        const struct annotation *annotation = &list.items[i];
        if (annotation->problem == PROBLEM_INVALID && annotation->is_on_service &&
            annotation->read_by == evidence->claim.controller &&
            text_is(annotation->key, annotation->written_key))
            return annotation;
    }
    return NULL;
}

/* The controller reports no failure, and is not known to be down. */
static struct finding_part explain_without_failure(struct arena *arena,
                                                   const struct evidence *evidence,
                                                   struct unexplained unexplained,
                                                   struct fix reconcile)
{
    const struct annotation *invalid = possibly_refused(evidence);
    if (!invalid)
        return unexplained.all_enforced ? explain_edit(arena, evidence, &unexplained, reconcile)
                                        : explain_by_candidates(arena, &unexplained, reconcile);
    strings_add(
        arena, &unexplained.candidates,
        arena_printf(arena, "each reconcile stops at the invalid value of %s", invalid->key));
    return explain_by_candidates(
        arena, &unexplained,
        fix_then(arena, fix_text(arena, "correct %s, as its own finding says", invalid->key),
                 reconcile));
}

static struct finding_part explain_by_controller_events(struct arena *arena,
                                                        const struct evidence *evidence,
                                                        const struct unexplained *unexplained)
{
    struct strings warnings = unexplained->warnings;
    if (controller_is_failing(evidence)) {
        struct fix fix = fix_failure(arena, evidence);
        for (unsigned i = 0; i < warnings.count; i++)
            fix = fix_warn(arena, fix, "%s", warnings.items[i]);
        return (struct finding_part){.cause = failure_quote(arena, evidence), .fix = fix};
    }
    struct fix reconcile = fix_of(arena, (struct fix_step){STEP_RECONCILE, .warnings = warnings});
    if (events_are_unread(evidence))
        return (struct finding_part){
            .cause = "the controller may be failing or down, or the load balancer may have been "
                     "changed in the cloud; the controller's Events could not be read",
            .fix = fix_then(arena, fix_text(arena, "look for a failure in the Service's Events"),
                            reconcile)};
    if (has_not_reacted(evidence))
        return (struct finding_part){
            .cause = arena_printf(arena,
                                  "%s has reported no reconcile since the Service last changed, so "
                                  "it may be down",
                                  controller_of(evidence)),
            .fix = fix_then(arena, fix_stopped_controller(arena), reconcile)};
    return explain_without_failure(arena, evidence, *unexplained, reconcile);
}

struct fix fix_with_consequence(struct arena *arena, struct fix edit, const struct field *field)
{
    if (field->fix.count)
        return fix_merge(arena, edit, field->fix);
    return field->warning ? fix_warn(arena, edit, "%s", field->warning) : edit;
}

static bool has_problem(const struct annotation *annotation)
{
    return annotation && annotation->problem != PROBLEM_NONE && annotation->cause &&
           annotation->fix.count;
}

static const char *note_of(struct arena *arena, const struct field *have)
{
    return have && !text_empty(have->note) ? text_printable(arena, have->note, 300) : NULL;
}

/* Returns false if neither the annotation nor the provider has a fix for it. */
static bool add_difference(struct arena *arena, const struct evidence *evidence,
                           struct finding_builder *builder, const struct difference *difference,
                           bool alone)
{
    const struct field *want = difference->want, *have = difference->have;
    const char *label = field_label(arena, want), *note = note_of(arena, have);
    struct finding_part part = {
        .expected = field_text(arena, want),
        .actual = field_text(arena, have),
        .source = want->annotation ? want->annotation->source : want->origin,
        .cause = want->cause,
        .fix = want->fix,
    };
    if (note)
        part.actual = arena_printf(arena, "%s, %s", part.actual, note);
    if (label)
        part.expected = arena_printf(arena, "%s %s", label, part.expected);
    if (label && !alone)
        part.actual = arena_printf(arena, "%s %s", label, part.actual);
    if (has_problem(want->annotation)) {
        finding_builder_add(arena, builder,
                            (struct finding_part){.cause = want->annotation->cause});
        part.fix = fix_with_consequence(arena, want->annotation->fix, want);
    }
    bool has_fix = part.fix.count > 0;
    if (has_fix && want->edited && !has_problem(want->annotation))
        part.fix = fix_then(arena, fix_audit(arena, evidence, want), part.fix);
    finding_builder_add(arena, builder, part);
    return has_fix;
}

static void add_unexplained(struct arena *arena, const struct evidence *evidence,
                            struct unexplained *unexplained, const struct field *want)
{
    unexplained->count++;
    unexplained->all_enforced &= want->enforced;
    unexplained->reconcile_ends_all &= want->enforced || want->reconcile_ends_candidate;
    if (want->warning)
        strings_add_once(arena, &unexplained->warnings, want->warning);
    if (want->candidate)
        strings_add_once(arena, &unexplained->candidates, want->candidate);
    if (want->rules_out_edit)
        return;
    unexplained->may_be_edited = true;
    unexplained->audit = fix_merge(arena, unexplained->audit, fix_audit(arena, evidence, want));
}

static void explain_rest(struct arena *arena, const struct evidence *evidence,
                         const struct unexplained *unexplained, struct finding_builder *builder)
{
    if (evidence->claim.unclaimed_cause) {
        finding_builder_add(arena, builder, explain_unclaimed(arena, &evidence->claim));
        return;
    }
    /* While the controller refuses the Service, no reconcile changes anything. */
    bool may_refuse = controller_is_failing(evidence) ||
                      (lb_refusal(&evidence->comparison->want) && !has_reconciled(evidence));
    if (may_refuse && explain_by_service(arena, evidence, builder)) {
        for (unsigned i = 0; i < unexplained->warnings.count; i++)
            builder->fix = fix_warn(arena, builder->fix, "%s", unexplained->warnings.items[i]);
        return;
    }
    finding_builder_add(arena, builder, explain_by_controller_events(arena, evidence, unexplained));
}

/* The old load balancer still serves traffic, and a controller that fails may make no new one. */
static struct fix recreate_after_failure(struct arena *arena, const struct evidence *evidence,
                                         struct fix fix)
{
    struct fix known = known_fix_of_failure(arena, evidence);
    if (known.count == 1 && known.steps->kind == STEP_TEXT)
        fix = fix_merge(arena, known, fix);
    return fix_merge(arena, fix,
                     fix_warn(arena, fix_recreate(arena),
                              "the new Service gets no load balancer if the controller's failure "
                              "applies to it too"));
}

/* A fix that ends in a reconcile may take a port down until that succeeds, so a failure that the
 * fix itself does not end has to go first. */
static struct fix after_failure(struct arena *arena, const struct evidence *evidence,
                                struct fix fix)
{
    if (fix_has(fix, STEP_RECREATE) && controller_is_failing(evidence))
        return recreate_after_failure(arena, evidence, fix);
    if (!fix_has(fix, STEP_RECONCILE) || !fix_has(fix, STEP_COMMAND))
        return fix;
    if (!controller_is_failing(evidence)) {
        const struct annotation *invalid = possibly_refused(evidence);
        return invalid ? fix_merge(arena, invalid->fix, fix) : fix;
    }
    struct finding_builder blockers = {0};
    if (!explain_by_service(arena, evidence, &blockers))
        blockers.fix = known_fix_of_failure(arena, evidence);
    if (fix_has(blockers.fix, STEP_COMMAND) || fix_has(blockers.fix, STEP_RECREATE))
        return fix;
    if (!blockers.fix.count)
        blockers.fix = fix_text(arena, "first remove the cause of that failure");
    return fix_merge(arena, blockers.fix, fix);
}

struct finding describe_differences(struct arena *arena, const struct evidence *evidence,
                                    struct differences differences)
{
    struct finding_builder builder = {0};
    struct unexplained unexplained = {.all_enforced = true, .reconcile_ends_all = true};
    bool critical = false, has_annotation_problem = false;
    for (unsigned i = 0; i < differences.count; i++) {
        const struct difference *difference = &differences.items[i];
        if (!add_difference(arena, evidence, &builder, difference, differences.count == 1))
            add_unexplained(arena, evidence, &unexplained, difference->want);
        critical |= difference->critical;
        has_annotation_problem |= has_problem(difference->want->annotation);
    }
    builder.fix = after_failure(arena, evidence, builder.fix);
    if (unexplained.count)
        explain_rest(arena, evidence, &unexplained, &builder);
    else if (!has_annotation_problem)
        finding_builder_add(arena, &builder,
                            (struct finding_part){.cause = evidence->claim.unclaimed_cause});
    finding_builder_add(arena, &builder, explain_controller_failure(arena, evidence));

    const struct difference *first = &differences.items[0];
    struct finding finding =
        finding_builder_finish(arena, &builder, evidence, first->want->check,
                               critical ? SEVERITY_CRITICAL : SEVERITY_WARNING);
    const char *note = differences.count == 1 ? note_of(arena, first->have) : NULL;
    if (note)
        finding.actual_in_sentence =
            arena_printf(arena, "%s (%s)", field_text(arena, first->have), note);
    return finding;
}

static struct finding_part explain_missing(struct arena *arena, const struct evidence *evidence)
{
    const char *new_address = "the new load balancer's address may differ";
    struct fix own_fix = evidence->comparison->want.missing_fix;
    if (evidence->claim.unclaimed_cause)
        return explain_unclaimed(arena, &evidence->claim);
    if (controller_is_failing(evidence))
        return (struct finding_part){
            .cause = failure_quote(arena, evidence),
            .fix = fix_warn(arena, fix_failure(arena, evidence), "%s", new_address)};
    return (struct finding_part){
        .cause = text_first(
            evidence->comparison->have.absence_cause,
            "it was probably deleted in the cloud, and the controller has not looked since"),
        .fix = fix_then(arena, fix_audit(arena, evidence, NULL),
                        own_fix.count ? own_fix
                                      : fix_warn(arena, fix_reconcile(arena), "%s", new_address))};
}

struct finding describe_missing(struct arena *arena, const struct evidence *evidence)
{
    struct finding_part part = explain_missing(arena, evidence);
    part.expected = arena_printf(arena, "a load balancer at %s",
                                 strings_join(arena, service_of(evidence)->addresses, ", "));
    part.actual = "none in the cloud";
    part.source = "status.loadBalancer";
    struct finding_builder builder = {0};
    finding_builder_add(arena, &builder, part);
    return finding_builder_finish(arena, &builder, evidence, CHECK_MISSING, SEVERITY_CRITICAL);
}

struct finding describe_not_provisioned(struct arena *arena, const struct evidence *evidence)
{
    bool has_status = service_of(evidence)->type == SERVICE_LOAD_BALANCER;
    bool failing = controller_is_failing(evidence);
    struct finding_builder builder = {0};
    finding_builder_add(
        arena, &builder,
        (struct finding_part){.expected = has_status ? "an address" : "a load balancer",
                              .actual = "none",
                              .cause = failing ? failure_quote(arena, evidence) : NULL});
    explain_by_service(arena, evidence, &builder);

    struct finding_part rest = {0};
    if (failing) {
        rest.fix = builder.fix.count ? rest.fix : fix_failure(arena, evidence);
    } else if (evidence->claim.unclaimed_cause) {
        rest = explain_unclaimed(arena, &evidence->claim);
    } else if (!builder.fix.count) {
        rest.cause = arena_printf(
            arena, "%s has published no address, and %s", controller_of(evidence),
            events_are_unread(evidence) ? "its Events could not be read" : "no Event says why");
        rest.fix = fix_then(arena, fix_stopped_controller(arena), fix_reconcile(arena));
    }
    finding_builder_add(arena, &builder, rest);
    return finding_builder_finish(arena, &builder, evidence, CHECK_NOT_PROVISIONED,
                                  SEVERITY_WARNING);
}

struct finding describe_stuck_controller(struct arena *arena, const struct evidence *evidence)
{
    struct finding_builder builder = {0};
    finding_builder_add(
        arena, &builder,
        (struct finding_part){.expected = "a controller that reconciles the Service",
                              .actual = "one that keeps failing, so edits do not reach the cloud",
                              .cause = failure_quote(arena, evidence)});
    explain_by_service(arena, evidence, &builder);
    if (!builder.fix.count)
        builder.fix = fix_failure(arena, evidence);
    return finding_builder_finish(arena, &builder, evidence, CHECK_SYNC_FAILED, SEVERITY_WARNING);
}

struct finding describe_stuck_deletion(struct arena *arena, const struct evidence *evidence)
{
    const struct service *service = service_of(evidence);
    bool failing = controller_is_failing(evidence);
    struct finding_builder builder = {0};
    finding_builder_add(
        arena, &builder,
        (struct finding_part){
            .expected = "the Service to be gone",
            .actual = arena_printf(arena, "a deletion that has hung since %s",
                                   clock_format(arena, service->deleted_at)),
            .cause = failing ? failure_quote(arena, evidence)
                             : arena_printf(arena, "nothing has removed its finalizers (%s)",
                                            strings_join(arena, service->finalizers, ", ")),
            .fix = fix_warn(arena,
                            failing ? fix_failure(arena, evidence) : fix_stopped_controller(arena),
                            "removing the finalizer by hand leaks the load balancer"),
        });
    return finding_builder_finish(arena, &builder, evidence, CHECK_SYNC_FAILED, SEVERITY_WARNING);
}

struct diagnosis explain_policy_violation(struct arena *arena, const struct evidence *evidence,
                                          enum check check, const char *expected,
                                          struct differences differences)
{
    for (unsigned i = 0; i < differences.count; i++) {
        const struct field *want = differences.items[i].want;
        if (want->check == check && strings_have(want->values, expected))
            return (struct diagnosis){
                arena_printf(
                    arena,
                    "the Service asks for that too, and did not get it; the check %s says why",
                    check_id(check)),
                fix_text(arena, "follow the fix of the check %s", check_id(check))};
    }
    const struct controller *controller = evidence->claim.controller;
    if (controller->explain_policy) {
        struct diagnosis diagnosis =
            controller->explain_policy(arena, evidence->comparison, check, expected);
        if (fix_has(diagnosis.fix, STEP_RECREATE) && controller_is_failing(evidence))
            diagnosis.fix = recreate_after_failure(arena, evidence, diagnosis.fix);
        return diagnosis;
    }
    return (struct diagnosis){
        arena_printf(arena, "the Service does not ask %s for that", controller->name),
        fix_warn(arena, fix_edit(arena, "ask for a load balancer that is %s", expected),
                 "this replaces the address, and the Service may have to be created again")};
}
