#include "run/service_state.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "lbdrift/clock.h"
#include "lbdrift/memory.h"
#include "run/events.h"

struct speaker {
    const struct subject *subject;
    const struct voice *voice;
};

static void write_belief(const struct speaker *speaker, struct alert *alert, bool routine)
{
    write_drift_event(speaker->voice->writer, speaker->subject->service, alert->check,
                      alert->severity, alert->message, routine);
    alert->written_at = clock_steady();
}

static void finding_seen(void *user, struct alert *alert, const struct finding *finding,
                         bool raised)
{
    const struct speaker *speaker = user;
    const struct service *service = speaker->subject->service;
    struct arena *arena = arena_new();
    const char *message = drift_message(arena, finding);
    if (raised)
        log_message(LOG_WARNING, "%s/%s: %s", service->namespace, service->name, message);
    if (raised || !text_is(message, alert->message)) {
        free(alert->message);
        alert->message = memory_strdup(message);
        write_belief(speaker, alert, !raised);
    }
    arena_free(arena);
}

static void finding_resolved(void *user, const struct alert *alert)
{
    const struct speaker *speaker = user;
    const struct service *service = speaker->subject->service;
    log_message(LOG_INFO, "%s/%s: %s: resolved", service->namespace, service->name,
                check_id(alert->check));
    write_resolved_event(speaker->voice->writer, service, alert->check);
}

void subject_keep_events_alive(struct subject *subject, const struct voice *voice)
{
    for (unsigned i = 0; i < subject->alerts.count; i++) {
        struct alert *alert = &subject->alerts.items[i];
        if (alert->confirmed && clock_steady() - alert->written_at >= voice->heartbeat)
            write_belief(&(struct speaker){subject, voice}, alert, true);
    }
}

static bool has_become_public(const struct subject *subject, const struct evaluation *evaluation)
{
    return subject->exposure == EXPOSURE_INTERNAL &&
           evaluation->assessment.exposure == EXPOSURE_PUBLIC;
}

bool subject_has_news(const struct subject *subject, const struct evaluation *evaluation,
                      const struct voice *voice)
{
    return evaluation_counts(evaluation) &&
           (has_become_public(subject, evaluation) ||
            alerts_has_news(&subject->alerts, &evaluation->assessment, clock_steady(),
                            voice->grace));
}

static void note_load_balancer(struct subject *subject, const struct evaluation *evaluation,
                               enum look look, const struct voice *voice)
{
    const struct assessment *assessment = &evaluation->assessment;
    enum existence existence = evaluation->comparison->have.existence;
    subject->controller = assessment->controller;
    if (existence != EXISTENCE_UNKNOWN || assessment->state == STATE_IGNORED)
        subject->has_load_balancer = existence == EXISTENCE_PRESENT;
    if (assessment->type)
        snprintf(subject->type, sizeof subject->type, "%s", assessment->type);

    if (has_become_public(subject, evaluation)) {
        if (look != LOOK_FRESH)
            return;
        log_message(LOG_WARNING, "%s/%s: the load balancer was internal and is now public",
                    assessment->namespace, assessment->name);
        write_became_public_event(voice->writer, subject->service);
        subject->became_public_at = clock_wall();
    }
    if (assessment->exposure != EXPOSURE_UNKNOWN || assessment->state == STATE_IGNORED)
        subject->exposure = assessment->exposure;
    if (assessment->exposure == EXPOSURE_INTERNAL || assessment->state == STATE_IGNORED)
        subject->became_public_at = 0;
}

/* Reading the cloud again does not bring Events back, so they count only if a suspicion waits. */
static bool is_complete(const struct subject *subject, const struct evaluation *evaluation)
{
    const struct alert *stuck = alerts_find(&subject->alerts, CHECK_SYNC_FAILED);
    bool goes_without_events =
        evaluation->controller_events.unknown && !(stuck && stuck->suspected);
    EACH_CHECK (check)
        if (evaluation->assessment.verdicts[check] <= VERDICT_FAILED &&
            !(check == CHECK_SYNC_FAILED && goes_without_events))
            return false;
    return true;
}

static void note_state(struct subject *subject, const struct evaluation *evaluation, enum look look)
{
    const struct assessment *assessment = &evaluation->assessment;
    bool set_aside = assessment->state == STATE_IGNORED || assessment->state == STATE_PENDING;
    if (set_aside || is_complete(subject, evaluation)) {
        subject->state = set_aside ? assessment->state : STATE_IN_SYNC;
        subject->details_read_at = clock_wall();
    } else if (look != LOOK_GLANCE || subject->state == STATE_IGNORED) {
        subject->state = STATE_UNKNOWN;
    }
}

/* A list that lacks a load balancer proves nothing, so a read has to settle it. */
static bool may_be_gone(const struct subject *subject, const struct assessment *assessment)
{
    return assessment->verdicts[CHECK_MISSING] == VERDICT_UNREAD &&
           !alerts_find(&subject->alerts, CHECK_MISSING) &&
           !alerts_find(&subject->alerts, CHECK_NOT_PROVISIONED);
}

static bool absorb_leftover(struct subject *subject, const struct evaluation *evaluation,
                            enum look look)
{
    if (look == LOOK_FRESH && !evaluation->comparison->have.failure) {
        subject->counts = subject->has_load_balancer = false;
        alerts_clear(&subject->alerts);
    }
    return subject->counts && !evaluation->comparison->have.failure;
}

bool subject_absorb(struct subject *subject, const struct evaluation *evaluation, enum look look,
                    const struct voice *voice)
{
    const struct assessment *assessment = &evaluation->assessment;
    if (!evaluation_counts(evaluation))
        return absorb_leftover(subject, evaluation, look);
    subject->counts = true;
    bool was_ignored = subject->state == STATE_IGNORED;

    /* The operator gets as long to pass a change on as the controller does. */
    if (evaluation->declared.changed_at > subject->source_changed_at) {
        subject->source_changed_at = evaluation->declared.changed_at;
        alerts_restart_grace(&subject->alerts, clock_steady());
    }
    bool suspects_more = alerts_absorb(
        &subject->alerts, assessment, (struct occasion){look, clock_steady(), voice->grace},
        &(struct alerts_listener){finding_seen, finding_resolved,
                                  &(struct speaker){subject, voice}});
    note_load_balancer(subject, evaluation, look, voice);
    note_state(subject, evaluation, look);
    if (look == LOOK_FRESH)
        return false;
    bool is_back = was_ignored && subject->state != STATE_IGNORED;
    return subject_has_news(subject, evaluation, voice) || may_be_gone(subject, assessment) ||
           (look == LOOK_GLANCE && (suspects_more || is_back));
}

double subject_due_at(const struct subject *subject, double grace)
{
    double due_at = fmin(subject->due_at, alerts_suspected_since(&subject->alerts) + grace);
    return fmax(due_at, subject->retry_at);
}

enum state subject_state(const struct subject *subject, bool blind)
{
    if (alerts_has_confirmed(&subject->alerts))
        return STATE_DRIFTED;
    if (subject->state == STATE_IGNORED)
        return STATE_IGNORED;
    if (blind || subject->failures)
        return STATE_UNKNOWN;
    bool awaits_verdict = subject->is_urgent || isfinite(alerts_suspected_since(&subject->alerts));
    return awaits_verdict ? STATE_PENDING : subject->state;
}
