#include "run/service_state.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "lbdrift/log.h"
#include "lbdrift/memory.h"

/* What the callbacks of alerts_update() need to emit an Event. */
struct emitter {
    const struct service *service;
    const struct notifier *notifier;
    struct instant now;
};

struct service_state *service_state_new(struct claim claim, struct instant now)
{
    struct service_state *state = memory_zeroed(sizeof *state);
    state->last_read = STATE_UNKNOWN;
    state->details_read_at = now.wall;
    state->is_reported = claim.kind != CLAIM_LEFTOVER;
    return state;
}

void service_state_free(struct service_state *state)
{
    if (!state)
        return;
    alerts_clear(&state->alerts);
    free(state->ignored_keys);
    free(state);
}

static void emit_alert(const struct emitter *emitter, struct alert *alert, bool is_heartbeat)
{
    emit_drift_event(emitter->notifier, emitter->service, alert->check, alert->severity,
                     alert->message, is_heartbeat, emitter->now);
    alert->written_at = emitter->now.steady;
}

static void log_alert(enum log_level level, const struct service *service, const char *check,
                      enum severity severity, const char *message)
{
    struct arena *arena = arena_new();
    struct pair fields[] = {{"namespace", service->namespace},
                            {"service", service->name},
                            {"check", check},
                            {"severity", severity_name(severity)}};
    log_with_fields(level, (struct pairs){fields, COUNT_OF(fields)},
                    arena_printf(arena, "%s: %s", service_key(arena, service), message));
    arena_free(arena);
}

static void finding_seen(void *user, struct alert *alert, const struct finding *finding,
                         bool started_firing)
{
    const struct emitter *emitter = user;
    struct arena *arena = arena_new();
    const char *message = drift_message(arena, finding);
    if (started_firing)
        log_alert(LOG_WARNING, emitter->service, check_id(alert->check), alert->severity, message);
    if (started_firing || !text_is(message, alert->message)) {
        free(alert->message);
        alert->message = memory_strdup(message);
        emit_alert(emitter, alert, !started_firing);
    }
    arena_free(arena);
}

static void finding_resolved(void *user, const struct alert *alert)
{
    const struct emitter *emitter = user;
    struct arena *arena = arena_new();
    log_alert(LOG_INFO, emitter->service, check_id(alert->check), alert->severity,
              arena_printf(arena, "%s: resolved", check_id(alert->check)));
    emit_resolved_event(emitter->notifier, emitter->service, alert->check, emitter->now);
    arena_free(arena);
}

bool finding_may_be_accepted(const struct evaluation *evaluation, enum check check,
                             enum read_kind kind)
{
    enum verdict verdict = evaluation->assessment.verdicts[check];
    if (verdict == VERDICT_SUPPRESSED)
        return false;
    /* The baseline accepts a finding by what it says, which only a read shows. */
    bool was_read = verdict == VERDICT_DIFFERS || (verdict == VERDICT_SAME && kind == READ_LIVE);
    return evaluation->lacks_namespace || (evaluation->evidence.baseline && !was_read);
}

/* An alert stops being held back when `evaluation`, which may be NULL, tells whether it is
 * accepted, or when its time is up. It has its Event already, so it fires without another. */
static void release_held_back(struct service_state *state, const struct evaluation *evaluation,
                              enum read_kind kind, struct instant now)
{
    bool has_released = false;
    for (unsigned i = 0; i < state->alerts.count; i++) {
        struct alert *alert = &state->alerts.items[i];
        bool is_judged = evaluation && !evaluation->declared.failure &&
                         !finding_may_be_accepted(evaluation, alert->check, kind);
        if (alert->held_back_until == 0 || (!is_judged && now.steady < alert->held_back_until))
            continue;
        alert->held_back_until = 0;
        alert->firing =
            !evaluation || evaluation->assessment.verdicts[alert->check] != VERDICT_SUPPRESSED;
        has_released = true;
    }
    if (has_released)
        alerts_inhibit_followers(&state->alerts);
}

void service_state_heartbeat(struct service_state *state, const struct notifier *notifier,
                             struct instant now)
{
    release_held_back(state, NULL, READ_CACHED, now);
    for (unsigned i = 0; i < state->alerts.count; i++) {
        struct alert *alert = &state->alerts.items[i];
        if (alert->firing && now.steady - alert->written_at >= notifier->heartbeat_interval)
            emit_alert(&(struct emitter){state->service, notifier, now}, alert, true);
    }
}

bool service_state_has_become_public(const struct service_state *state,
                                     const struct evaluation *evaluation)
{
    return state->exposure == EXPOSURE_INTERNAL &&
           evaluation->assessment.exposure == EXPOSURE_PUBLIC;
}

/* These are findings only where no difference in a field explains them. */
#define FALLBACK_CHECKS                                                                            \
    (CHECK_BIT(CHECK_SYNC_FAILED) | CHECK_BIT(CHECK_ANNOTATION_INVALID) |                          \
     CHECK_BIT(CHECK_ANNOTATION_IGNORED))

/* After that, a Service with no ready endpoint is taken to be idle on purpose, and a permission to
 * have been taken away on purpose. */
enum { LONGEST_HOLD = 3600 };

/* The firing traffic alerts that this read could not judge, for want of ready endpoints or of
 * targets that have been probed. A scale to zero and back must not end them and raise them anew. */
static check_set held_checks(const struct service_state *state, const struct evaluation *evaluation)
{
    const struct comparison *comparison = evaluation->comparison;
    bool is_idle = comparison->backends && !endpoints_ready(comparison->backends->endpoints) &&
                   comparison->have.existence == EXISTENCE_PRESENT;
    check_set held = 0;
    for (unsigned i = 0; i < state->alerts.count; i++) {
        const struct alert *alert = &state->alerts.items[i];
        bool is_unsettled = comparison->have.traffic.unsettled & CHECK_BIT(alert->check) &&
                            evaluation->assessment.verdicts[alert->check] == VERDICT_SAME;
        if (alert->firing && (is_idle || is_unsettled))
            held |= CHECK_BIT(alert->check);
    }
    return held & TRAFFIC_CHECKS & ~evaluation->declared.policy.ignored_checks;
}

/* The restored alerts that this read cannot judge, because the last process may have read a
 * Namespace or a source of intent that this one is denied. */
static check_set unjudged_since_restart(const struct service_state *state,
                                        const struct evaluation *evaluation, struct instant now)
{
    check_set may_rest_on_it = 0, unjudged = 0;
    if (evaluation->lacks_namespace)
        may_rest_on_it = CHECK_BIT(CHECK_POLICY) | CHECK_BIT(CHECK_ANNOTATION_INVALID);
    /* A lost annotation counts as asked for, so any other finding may be its consequence. */
    const struct alert *lost = alerts_find(&state->alerts, CHECK_ANNOTATION_LOST);
    if (evaluation->lacks_source && lost && lost->is_restored)
        may_rest_on_it = ALL_CHECKS;
    for (unsigned i = 0; i < state->alerts.count; i++) {
        const struct alert *alert = &state->alerts.items[i];
        bool seems_gone = alert->is_restored && may_rest_on_it & CHECK_BIT(alert->check) &&
                          evaluation->assessment.verdicts[alert->check] == VERDICT_SAME;
        if ((seems_gone && now.steady - state->restored_at < LONGEST_HOLD) ||
            (evaluation->lacks_namespace && now.steady < alert->held_back_until))
            unjudged |= CHECK_BIT(alert->check);
    }
    return unjudged;
}

/* The checks whose verdict may only come from what lbdrift can no longer see. */
static check_set doubtful_checks(const struct service_state *state,
                                 const struct evaluation *evaluation, struct instant now)
{
    const enum verdict *verdicts = evaluation->assessment.verdicts;
    check_set firing = 0, differing = 0, skipped = 0;
    EACH_CHECK (check) {
        const struct alert *alert = alerts_find(&state->alerts, check);
        firing |= alert && alert->firing ? CHECK_BIT(check) : 0;
        differing |= verdicts[check] == VERDICT_DIFFERS ? CHECK_BIT(check) : 0;
        skipped |= verdicts[check] == VERDICT_SKIPPED ? CHECK_BIT(check) : 0;
    }
    bool may_hold = state->held_since == 0 || now.steady - state->held_since < LONGEST_HOLD;
    check_set doubtful = may_hold ? held_checks(state, evaluation) : 0;
    doubtful |= unjudged_since_restart(state, evaluation, now);

    /* A denial hides a known difference, so what that explained would look like a new finding. */
    check_set known = firing | state->accepted[ACCEPTED_BASELINE];
    if (known & skipped & FIELD_CHECKS)
        doubtful |= FALLBACK_CHECKS & differing & ~firing;
    if (known & (skipped | doubtful) & TRAFFIC_CHECKS)
        doubtful |= CHECK_BIT(CHECK_SYNC_FAILED) & differing & ~firing;

    /* The controller's Events may have been deleted before this process could see them. A
     * controller that is still stuck soon writes another. */
    const struct controller_events *events = &evaluation->controller_events;
    if (state->restored_at > 0 && now.steady - state->restored_at < CONTROLLER_EVENT_SECONDS &&
        events->failed_at == 0 && events->succeeded_at == 0 &&
        verdicts[CHECK_SYNC_FAILED] == VERDICT_SAME)
        doubtful |= firing & CHECK_BIT(CHECK_SYNC_FAILED);
    return doubtful;
}

/* The assessment, with the doubtful checks skipped. Its findings are in `room`. */
static struct assessment without_doubts(const struct service_state *state,
                                        const struct evaluation *evaluation,
                                        struct finding room[CHECK_COUNT], struct instant now)
{
    struct assessment assessment = evaluation->assessment;
    check_set doubtful = doubtful_checks(state, evaluation, now);
    EACH_CHECK (check)
        if (doubtful & CHECK_BIT(check))
            assessment.verdicts[check] = VERDICT_SKIPPED;
    struct findings all = assessment.findings;
    assessment.findings = (struct findings){.items = room};
    for (unsigned i = 0; i < all.count; i++)
        if (!(doubtful & CHECK_BIT(all.items[i].check)))
            room[assessment.findings.count++] = all.items[i];
    return assessment;
}

bool service_state_would_transition(const struct service_state *state,
                                    const struct evaluation *evaluation, double grace,
                                    struct instant now)
{
    struct finding room[CHECK_COUNT];
    struct assessment assessment = without_doubts(state, evaluation, room, now);
    return evaluation_is_reported(evaluation) &&
           (service_state_has_become_public(state, evaluation) ||
            alerts_would_transition(&state->alerts, &assessment, now.steady, grace));
}

static void report_became_public(struct service_state *state, const struct emitter *emitter)
{
    log_alert(LOG_WARNING, state->service, "became-public", SEVERITY_CRITICAL,
              "the load balancer was internal and is now public");
    emit_became_public_event(emitter->notifier, state->service, emitter->now);
    state->became_public_at = emitter->now.wall;
}

static void update_load_balancer(struct service_state *state, const struct evaluation *evaluation,
                                 enum read_kind kind, const struct emitter *emitter)
{
    const struct assessment *assessment = &evaluation->assessment;
    enum existence existence = evaluation->comparison->have.existence;
    state->controller = assessment->controller;
    if (existence != EXISTENCE_UNKNOWN || assessment->state == STATE_IGNORED)
        state->has_load_balancer = existence == EXISTENCE_PRESENT;
    if (assessment->type)
        snprintf(state->type, sizeof state->type, "%s", assessment->type);

    if (service_state_has_become_public(state, evaluation)) {
        /* The old exposure is kept, so that the live read that follows sees the change too. */
        if (kind != READ_LIVE)
            return;
        report_became_public(state, emitter);
    }
    if (assessment->exposure != EXPOSURE_UNKNOWN || assessment->state == STATE_IGNORED)
        state->exposure = assessment->exposure;
    if (assessment->exposure == EXPOSURE_INTERNAL || assessment->state == STATE_IGNORED)
        state->became_public_at = 0;
}

/* Whether every check has a verdict. Retrying the cloud would not make Events readable, so
 * `sync-failed` may lack one, unless a pending alert is waiting for it. */
static bool is_complete(const struct service_state *state, const struct evaluation *evaluation)
{
    const struct alert *sync_failed = alerts_find(&state->alerts, CHECK_SYNC_FAILED);
    bool skips_events =
        evaluation->controller_events.unknown && !(sync_failed && sync_failed->pending);
    EACH_CHECK (check)
        if (evaluation->assessment.verdicts[check] <= VERDICT_FAILED &&
            !(check == CHECK_SYNC_FAILED && skips_events))
            return false;
    return true;
}

static void update_last_read(struct service_state *state, const struct evaluation *evaluation,
                             enum read_kind kind, struct instant now)
{
    const struct assessment *assessment = &evaluation->assessment;
    bool not_compared = assessment->state == STATE_IGNORED || assessment->state == STATE_PENDING;
    if (not_compared || is_complete(state, evaluation)) {
        state->last_read = not_compared ? assessment->state : STATE_IN_SYNC;
        state->details_read_at = now.wall;
    } else if (kind != READ_CACHED || state->last_read == STATE_IGNORED) {
        state->last_read = STATE_UNKNOWN;
    }
}

static void update_accepted(struct service_state *state, const struct evaluation *evaluation)
{
    const struct assessment *assessment = &evaluation->assessment;
    if (evaluation->declared.failure)
        return;
    /* What this read could not judge stays accepted. */
    EACH_CHECK (check)
        if (assessment->verdicts[check] > VERDICT_SKIPPED)
            state->accepted[ACCEPTED_BASELINE] &= ~CHECK_BIT(check);
    state->accepted[ACCEPTED_IGNORED] = state->accepted[ACCEPTED_OVERRULED] = 0;
    struct buffer keys = {0};
    for (unsigned i = 0; i < assessment->accepted.count; i++) {
        const struct accepted *accepted = &assessment->accepted.items[i];
        enum check check = check_by_id(accepted->check);
        if (check != CHECK_NONE)
            state->accepted[accepted->reason] |= CHECK_BIT(check);
        else
            buffer_printf(&keys, "%s ", accepted->check);
    }
    free(state->ignored_keys);
    state->ignored_keys = memory_strdup(keys.bytes);
    buffer_free(&keys);
}

static void update_hold(struct service_state *state, const struct evaluation *evaluation,
                        struct instant now)
{
    if (!held_checks(state, evaluation))
        state->held_since = 0;
    else if (state->held_since == 0)
        state->held_since = now.steady;
}

/* A load balancer that the inventory lacks may still exist. Only a live read can tell. */
static bool may_be_missing(const struct service_state *state, const struct assessment *assessment)
{
    check_set absent = CHECK_BIT(CHECK_MISSING) | CHECK_BIT(CHECK_NOT_PROVISIONED);
    return assessment->verdicts[CHECK_MISSING] == VERDICT_UNREAD &&
           !(state->accepted[ACCEPTED_BASELINE] & absent) &&
           !alerts_find(&state->alerts, CHECK_MISSING) &&
           !alerts_find(&state->alerts, CHECK_NOT_PROVISIONED);
}

/* The Service has only leftover annotations. It stops being reported once a live read has shown
 * that it has no load balancer. Returns whether that read is still needed. */
static bool update_leftover(struct service_state *state, const struct evaluation *evaluation,
                            enum read_kind kind)
{
    if (kind == READ_LIVE && !evaluation->comparison->have.failure) {
        state->is_reported = state->has_load_balancer = false;
        alerts_clear(&state->alerts);
    }
    return state->is_reported && !evaluation->comparison->have.failure;
}

bool service_state_update(struct service_state *state, const struct evaluation *evaluation,
                          enum read_kind kind, const struct notifier *notifier, struct instant now)
{
    const struct assessment *assessment = &evaluation->assessment;
    if (!evaluation_is_reported(evaluation))
        return update_leftover(state, evaluation, kind);
    state->is_reported = true;
    state->unread = evaluation->declared.unread;
    bool was_ignored = state->last_read == STATE_IGNORED;

    /* When an owner or a release changes, its operator gets a full grace period to pass the change
     * on to the Service. */
    if (evaluation->declared.changed_at > state->source_changed_at) {
        state->source_changed_at = evaluation->declared.changed_at;
        alerts_restart_grace(&state->alerts, now.steady);
    }
    release_held_back(state, evaluation, kind, now);
    struct emitter emitter = {state->service, notifier, now};
    struct finding room[CHECK_COUNT];
    struct assessment certain = without_doubts(state, evaluation, room, now);
    bool has_new_pending = alerts_update(
        &state->alerts, &certain, (struct alert_context){kind, now.steady, notifier->grace},
        &(struct alerts_listener){finding_seen, finding_resolved, &emitter});
    update_load_balancer(state, evaluation, kind, &emitter);
    update_last_read(state, evaluation, kind, now);
    update_accepted(state, evaluation);
    if (evaluation->comparison->backends)
        update_hold(state, evaluation, now);
    if (kind == READ_LIVE)
        return false;
    bool no_longer_ignored = was_ignored && state->last_read != STATE_IGNORED;
    return service_state_would_transition(state, evaluation, notifier->grace, now) ||
           may_be_missing(state, assessment) ||
           (kind == READ_CACHED && (has_new_pending || no_longer_ignored));
}

static bool awaits_live_read(const struct service_state *state)
{
    return state->schedule.is_urgent || isfinite(alerts_due_at(&state->alerts, 0));
}

void service_state_track_pending(struct service_state *state, struct instant now)
{
    bool waits = awaits_live_read(state) || state->last_read == STATE_PENDING;
    if (!waits || service_state_summary(state, false) != STATE_PENDING)
        state->pending_since = 0;
    else if (state->pending_since == 0)
        state->pending_since = now.steady;
}

enum state service_state_summary(const struct service_state *state, bool degraded)
{
    if (alerts_any_firing(&state->alerts))
        return STATE_DRIFTED;
    if (state->last_read == STATE_IGNORED)
        return STATE_IGNORED;
    if (degraded || state->schedule.failures)
        return STATE_UNKNOWN;
    bool awaits_verdict = awaits_live_read(state) || isfinite(alerts_pending_since(&state->alerts));
    return awaits_verdict ? STATE_PENDING : state->last_read;
}
