#include "drift/assess.h"

#include <math.h>
#include <stdlib.h>

#include "drift/annotation_checks.h"
#include "drift/dns_finding.h"
#include "drift/traffic.h"

enum { RECENT_FAILURE = 20 * 60, HUNG_DELETION = 15 * 60 };

struct assessor {
    struct arena *arena;
    const struct evidence *evidence;
    const struct service *service;
    const struct lb *have;
    struct assessment result;
};

static void set_verdict(struct assessor *assessor, check_set checks, enum verdict verdict)
{
    EACH_CHECK (check)
        if (checks & CHECK_BIT(check))
            assessor->result.verdicts[check] = verdict;
}

static void report(struct assessor *assessor, struct finding finding)
{
    assessor->result.verdicts[finding.check] = VERDICT_DIFFERS;
    if (!(assessor->evidence->declared->policy.ignored_checks & CHECK_BIT(finding.check)))
        *LIST_PUSH(assessor->arena, &assessor->result.findings) = finding;
}

static void record(struct assessor *assessor, enum check check, struct outcome outcome)
{
    if (outcome.verdict == VERDICT_DIFFERS)
        report(assessor, outcome.finding);
    else
        assessor->result.verdicts[check] = outcome.verdict;
}

/* VERDICT_SAME if there is a load balancer to compare. */
static enum verdict check_existence(struct assessor *assessor)
{
    const struct lb *have = assessor->have;
    bool has_status = assessor->service->type == SERVICE_LOAD_BALANCER;
    enum verdict existence = have->failure ? VERDICT_FAILED : VERDICT_UNREAD;
    if (have->existence != EXISTENCE_UNKNOWN)
        existence = have->existence == EXISTENCE_PRESENT ? VERDICT_SAME : VERDICT_DIFFERS;

    if (has_status ? !assessor->service->addresses.count : existence == VERDICT_DIFFERS) {
        report(assessor, describe_not_provisioned(assessor->arena, assessor->evidence));
        set_verdict(assessor, CHECK_BIT(CHECK_MISSING), VERDICT_SUPPRESSED);
        return VERDICT_DIFFERS;
    }
    set_verdict(assessor, CHECK_BIT(CHECK_NOT_PROVISIONED), has_status ? VERDICT_SAME : existence);
    set_verdict(assessor, CHECK_BIT(CHECK_MISSING), existence);
    if (existence == VERDICT_DIFFERS)
        report(assessor, describe_missing(assessor->arena, assessor->evidence));
    return existence;
}

static enum verdict verdict_by_coverage(enum coverage coverage)
{
    static const enum verdict verdicts[] = {[COVERAGE_UNREAD] = VERDICT_UNREAD,
                                            [COVERAGE_FAILED] = VERDICT_FAILED,
                                            [COVERAGE_DENIED] = VERDICT_SKIPPED,
                                            [COVERAGE_UNCLEAR] = VERDICT_SKIPPED,
                                            [COVERED] = VERDICT_SAME};
    return verdicts[coverage];
}

/* Returns the differences that were reported. */
static struct differences check_fields(struct assessor *assessor)
{
    struct arena *arena = assessor->arena;
    struct differences all =
        lb_compare(arena, &assessor->evidence->comparison->want, assessor->have);
    check_set open = FIELD_CHECKS, updating = assessor->have->updating;
    enum verdict verdict_of_others = VERDICT_FAILED;
    for (unsigned i = 0; i < all.count; i++) {
        const struct field *want = all.items[i].want;
        if (want->hides_other_checks)
            open = IDENTITY_CHECKS;
        if (want->hides_other_checks && !(updating & CHECK_BIT(want->check)))
            verdict_of_others = VERDICT_SUPPRESSED;
    }
    set_verdict(assessor, FIELD_CHECKS, verdict_of_others);

    struct differences reported = {0};
    EACH_CHECK (check) {
        if (!(open & CHECK_BIT(check)))
            continue;
        struct differences own = {0};
        for (unsigned i = 0; i < all.count; i++) {
            if (all.items[i].want->check != check)
                continue;
            *LIST_PUSH(arena, &own) = all.items[i];
            *LIST_PUSH(arena, &reported) = all.items[i];
        }
        if (own.count && updating & CHECK_BIT(check))
            set_verdict(assessor, CHECK_BIT(check), VERDICT_FAILED);
        else if (own.count)
            report(assessor, describe_differences(arena, assessor->evidence, own));
        else
            set_verdict(assessor, CHECK_BIT(check),
                        verdict_by_coverage(assessor->have->coverage[check]));
    }
    return reported;
}

static void report_traffic_faults(struct assessor *assessor, enum check check)
{
    struct finding finding;
    if (!describe_traffic_faults(assessor->arena, assessor->evidence, check, &finding))
        set_verdict(assessor, CHECK_BIT(check),
                    verdict_by_coverage(assessor->have->coverage[check]));
    else if (assessor->have->updating & CHECK_BIT(check))
        set_verdict(assessor, CHECK_BIT(check), VERDICT_FAILED);
    else
        report(assessor, finding);
}

/* A few absent or stale targets do not explain why all the others fail their probes. */
static bool explains_failed_probes(struct traffic_faults faults)
{
    for (unsigned i = 0; i < faults.count; i++)
        if (faults.items[i].check == CHECK_NETWORK_PATH ||
            (faults.items[i].check == CHECK_TARGETS &&
             faults.items[i].severity == SEVERITY_CRITICAL))
            return true;
    return false;
}

static void check_traffic(struct assessor *assessor, enum verdict existence,
                          struct differences differences)
{
    const struct comparison *comparison = assessor->evidence->comparison;
    const struct backends *backends = comparison->backends;
    const enum verdict *verdicts = assessor->result.verdicts;
    /* With no ready endpoint, the trouble is the application's. */
    bool is_suppressed =
        existence == VERDICT_DIFFERS || (backends && !endpoints_ready(backends->endpoints));
    for (unsigned i = 0; i < differences.count; i++)
        is_suppressed |= differences.items[i].want->hides_other_checks;
    if (is_suppressed || existence != VERDICT_SAME) {
        set_verdict(assessor, TRAFFIC_CHECKS, is_suppressed ? VERDICT_SUPPRESSED : existence);
        return;
    }
    if (comparison->backends_denied || comparison->backends_failure) {
        set_verdict(assessor, TRAFFIC_CHECKS,
                    comparison->backends_denied ? VERDICT_SKIPPED : VERDICT_FAILED);
        return;
    }
    report_traffic_faults(assessor, CHECK_TARGETS);
    report_traffic_faults(assessor, CHECK_NETWORK_PATH);
    if ((verdicts[CHECK_TARGETS] == VERDICT_DIFFERS ||
         verdicts[CHECK_NETWORK_PATH] == VERDICT_DIFFERS) &&
        explains_failed_probes(assessor->have->traffic.faults))
        set_verdict(assessor, CHECK_BIT(CHECK_TARGET_HEALTH), VERDICT_SUPPRESSED);
    else
        report_traffic_faults(assessor, CHECK_TARGET_HEALTH);
}

static bool has_rejected_value(const struct annotations *annotations)
{
    for (unsigned i = 0; i < annotations->list.count; i++) {
        const struct annotation *annotation = &annotations->list.items[i];
        if (annotation->problem == PROBLEM_INVALID && annotation->spec &&
            text_is(annotation->key, annotation->written_key))
            return true;
    }
    return false;
}

static bool failure_is_explained(const struct assessor *assessor)
{
    const check_set checks_that_quote_it =
        FIELD_CHECKS | CHECK_BIT(CHECK_TARGETS) | CHECK_BIT(CHECK_NETWORK_PATH) |
        CHECK_BIT(CHECK_MISSING) | CHECK_BIT(CHECK_NOT_PROVISIONED);
    for (unsigned i = 0; i < assessor->result.findings.count; i++) {
        enum check check = assessor->result.findings.items[i].check;
        if (checks_that_quote_it & CHECK_BIT(check) ||
            (check == CHECK_ANNOTATION_INVALID &&
             has_rejected_value(assessor->evidence->comparison->annotations)))
            return true;
    }
    return false;
}

static bool controller_is_stuck(const struct assessor *assessor)
{
    const struct evidence *evidence = assessor->evidence;
    const struct controller_events *controller_events = evidence->controller_events;
    double failing_for =
        evidence->now - fmax(controller_events->failing_since, controller_events->succeeded_at);
    return controller_is_failing(evidence) &&
           evidence->now - controller_events->failed_at <= RECENT_FAILURE &&
           (evidence->grace <= 0 || failing_for > evidence->grace);
}

static struct outcome check_controller(const struct assessor *assessor)
{
    const struct controller_events *controller_events = assessor->evidence->controller_events;
    if (controller_events->denied || controller_events->unknown)
        return (struct outcome){controller_events->denied ? VERDICT_SKIPPED : VERDICT_FAILED};
    if (!controller_is_stuck(assessor))
        return (struct outcome){VERDICT_SAME};
    if (failure_is_explained(assessor))
        return (struct outcome){VERDICT_SUPPRESSED};
    /* A check that was not read might explain the failure. */
    EACH_CHECK (check)
        if (FIELD_CHECKS & CHECK_BIT(check) && assessor->result.verdicts[check] <= VERDICT_FAILED)
            return (struct outcome){assessor->result.verdicts[check]};
    return (struct outcome){VERDICT_DIFFERS,
                            describe_stuck_controller(assessor->arena, assessor->evidence)};
}

static void check_all(struct assessor *assessor)
{
    struct arena *arena = assessor->arena;
    const struct evidence *evidence = assessor->evidence;
    struct differences differences = {0};
    enum verdict existence = check_existence(assessor);
    if (existence == VERDICT_SAME)
        differences = check_fields(assessor);
    else
        set_verdict(assessor, FIELD_CHECKS,
                    existence == VERDICT_DIFFERS ? VERDICT_SUPPRESSED : existence);

    for (enum check check = CHECK_ANNOTATION_INVALID; check <= CHECK_ANNOTATION_IGNORED; check++)
        record(assessor, check,
               check_annotation_problems(arena, evidence, check, assessor->result.verdicts,
                                         differences));
    record(
        assessor, CHECK_ANNOTATION_LOST,
        check_lost_annotations(arena, evidence, existence, assessor->result.verdicts, differences));
    record(assessor, CHECK_POLICY, check_policy(arena, evidence, existence, differences));
    check_traffic(assessor, existence, differences);
    record(assessor, CHECK_DNS, check_dns(arena, evidence, &assessor->result.hints));
    record(assessor, CHECK_SYNC_FAILED, check_controller(assessor));
}

static int worst_first(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return a->severity != b->severity ? (int)b->severity - (int)a->severity
                                      : (int)a->check - (int)b->check;
}

static const char *why_unknown(const struct assessor *assessor)
{
    const struct evidence *evidence = assessor->evidence;
    if (evidence->declared->failure)
        return evidence->declared->failure;
    if (assessor->have->failure)
        return assessor->have->failure;
    if (evidence->comparison->backends_failure)
        return evidence->comparison->backends_failure;
    return evidence->controller_events->unknown ? "its Events could not be read"
                                                : "its load balancer has not been read";
}

/* It comes last, so that an accepted finding still explains those that would follow from it. */
static void apply_baseline(struct assessor *assessor)
{
    struct assessment *result = &assessor->result;
    struct object_id object = {"Service", result->namespace, result->name};
    struct findings all = result->findings;
    if (!assessor->evidence->baseline)
        return;
    result->findings = (struct findings){0};
    for (unsigned i = 0; i < all.count; i++) {
        const struct finding *finding = &all.items[i];
        if (!baseline_has_finding(assessor->evidence->baseline, object, finding)) {
            *LIST_PUSH(assessor->arena, &result->findings) = *finding;
            continue;
        }
        *LIST_PUSH(assessor->arena, &result->accepted) =
            (struct accepted){check_id(finding->check), ACCEPTED_BASELINE, finding};
        result->verdicts[finding->check] = VERDICT_SUPPRESSED;
    }
}

static void set_state(struct assessor *assessor)
{
    struct assessment *result = &assessor->result;
    apply_baseline(assessor);
    set_verdict(assessor, assessor->evidence->declared->policy.ignored_checks, VERDICT_SUPPRESSED);
    if (result->findings.count) {
        qsort(result->findings.items, result->findings.count, sizeof *result->findings.items,
              worst_first);
        result->state = STATE_DRIFTED;
    }
    EACH_CHECK (check) {
        if (result->verdicts[check] > VERDICT_FAILED)
            continue;
        result->reason = why_unknown(assessor);
        if (result->state == STATE_IN_SYNC)
            result->state = STATE_UNKNOWN;
    }
}

static void describe_load_balancer(struct assessor *assessor)
{
    struct assessment *result = &assessor->result;
    const struct lb *have = assessor->have;
    result->controller = assessor->evidence->claim.controller->id;
    result->type = have->type;
    result->exposure = have->exposure;
    result->resources = have->resources;
    result->unclear = have->unclear;
    result->hints = assessor->evidence->comparison->want.hints;
    for (unsigned i = 0; i < have->denied.count; i++)
        strings_add_once(assessor->arena, &result->denied, have->denied.items[i]);
    if (assessor->evidence->comparison->backends_denied)
        strings_add(assessor->arena, &result->denied,
                    assessor->evidence->comparison->backends_denied);
    if (assessor->evidence->controller_events->denied)
        strings_add(assessor->arena, &result->denied, "list events");
}

static struct assessment skip_all_checks(struct assessor *assessor, enum state state,
                                         const char *reason)
{
    set_verdict(assessor, ALL_CHECKS, VERDICT_SUPPRESSED);
    assessor->result.state = state;
    assessor->result.reason = reason;
    return assessor->result;
}

struct assessment assess(struct arena *arena, const struct evidence *evidence)
{
    const struct service *service = evidence->comparison->annotations->service;
    struct assessor assessor = {arena,
                                evidence,
                                service,
                                &evidence->comparison->have,
                                {.namespace = service->namespace, .name = service->name}};
    if (evidence->claim.foreign_reason)
        return skip_all_checks(&assessor, STATE_IGNORED, evidence->claim.foreign_reason);
    if (evidence->claim.kind == CLAIM_FOREIGN)
        return skip_all_checks(&assessor, STATE_IGNORED,
                               arena_printf(arena, "its class %s belongs to another controller",
                                            text_quote(arena, service->load_balancer_class)));
    describe_load_balancer(&assessor);
    policy_list_accepted(arena, &evidence->declared->policy, &assessor.result.accepted);
    if (evidence->declared->policy.ignore_all)
        return skip_all_checks(&assessor, STATE_IGNORED, "it has opted out");

    if (service->deleted_at > 0) {
        skip_all_checks(&assessor, STATE_PENDING, "it is being deleted");
        if (evidence->now - service->deleted_at >= HUNG_DELETION)
            report(&assessor, describe_stuck_deletion(arena, evidence));
    } else if (evidence->declared->failure) {
        set_verdict(&assessor, ALL_CHECKS, VERDICT_FAILED);
    } else {
        check_all(&assessor);
    }
    set_state(&assessor);
    return assessor.result;
}

const char *state_name(enum state state)
{
    static const char *const names[STATES] = {"in-sync", "drifted", "pending", "unknown",
                                              "ignored"};
    return names[state];
}
