#include "run/subject.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "lbdrift/clock.h"
#include "lbdrift/memory.h"
#include "report/events.h"

struct speaker {
    const struct subject *subject;
    const struct voice *voice;
};

static void write_belief(const struct speaker *speaker, struct belief *belief, bool routine)
{
    write_drift_event(speaker->voice->writer, speaker->subject->service, belief->check,
                      belief->severity, belief->message, routine);
    belief->written_at = clock_steady();
}

static void finding_seen(void *user, struct belief *belief, const struct finding *finding,
                         bool raised)
{
    const struct speaker *speaker = user;
    const struct service *service = speaker->subject->service;
    struct arena *arena = arena_new();
    const char *message = drift_message(arena, finding);
    if (raised)
        log_say(LOG_WARNING, "%s/%s: %s", service->namespace, service->name, message);
    if (raised || !text_is(message, belief->message)) {
        free(belief->message);
        belief->message = memory_strdup(message);
        write_belief(speaker, belief, !raised);
    }
    arena_free(arena);
}

static void finding_resolved(void *user, const struct belief *belief)
{
    const struct speaker *speaker = user;
    const struct service *service = speaker->subject->service;
    log_say(LOG_INFO, "%s/%s: %s: resolved", service->namespace, service->name,
            check_id(belief->check));
    write_resolved_event(speaker->voice->writer, service, belief->check);
}

void subject_keep_events_alive(struct subject *subject, const struct voice *voice)
{
    for (unsigned i = 0; i < subject->ledger.count; i++) {
        struct belief *belief = &subject->ledger.beliefs[i];
        if (belief->confirmed && clock_steady() - belief->written_at >= voice->heartbeat)
            write_belief(&(struct speaker){subject, voice}, belief, true);
    }
}

static bool has_become_public(const struct subject *subject, const struct appraisal *appraisal)
{
    return subject->exposure == EXPOSURE_INTERNAL &&
           appraisal->assessment.exposure == EXPOSURE_PUBLIC;
}

bool subject_has_news(const struct subject *subject, const struct appraisal *appraisal,
                      const struct voice *voice)
{
    return appraisal_counts(appraisal) && (has_become_public(subject, appraisal) ||
                                           ledger_has_news(&subject->ledger, &appraisal->assessment,
                                                           clock_steady(), voice->grace));
}

static void note_load_balancer(struct subject *subject, const struct appraisal *appraisal,
                               enum look look, const struct voice *voice)
{
    const struct assessment *assessment = &appraisal->assessment;
    enum existence existence = appraisal->comparison->have.existence;
    subject->controller = assessment->controller;
    if (existence != EXISTENCE_UNKNOWN || assessment->state == STATE_IGNORED)
        subject->has_load_balancer = existence == EXISTENCE_PRESENT;
    if (assessment->type)
        snprintf(subject->type, sizeof subject->type, "%s", assessment->type);

    if (has_become_public(subject, appraisal)) {
        if (look != LOOK_FRESH)
            return;
        log_say(LOG_WARNING, "%s/%s: the load balancer was internal and is now public",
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
static bool is_complete(const struct subject *subject, const struct appraisal *appraisal)
{
    const struct belief *stuck = ledger_find(&subject->ledger, CHECK_SYNC_FAILED);
    bool goes_without_events = appraisal->history.unknown && !(stuck && stuck->suspected);
    EACH_CHECK (check)
        if (appraisal->assessment.verdicts[check] <= VERDICT_FAILED &&
            !(check == CHECK_SYNC_FAILED && goes_without_events))
            return false;
    return true;
}

static void note_state(struct subject *subject, const struct appraisal *appraisal, enum look look)
{
    const struct assessment *assessment = &appraisal->assessment;
    bool set_aside = assessment->state == STATE_IGNORED || assessment->state == STATE_PENDING;
    if (set_aside || is_complete(subject, appraisal)) {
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
           !ledger_find(&subject->ledger, CHECK_MISSING) &&
           !ledger_find(&subject->ledger, CHECK_NOT_PROVISIONED);
}

static bool absorb_leftover(struct subject *subject, const struct appraisal *appraisal,
                            enum look look)
{
    if (look == LOOK_FRESH && !appraisal->comparison->have.failure) {
        subject->counts = subject->has_load_balancer = false;
        ledger_clear(&subject->ledger);
    }
    return subject->counts && !appraisal->comparison->have.failure;
}

bool subject_absorb(struct subject *subject, const struct appraisal *appraisal, enum look look,
                    const struct voice *voice)
{
    const struct assessment *assessment = &appraisal->assessment;
    if (!appraisal_counts(appraisal))
        return absorb_leftover(subject, appraisal, look);
    subject->counts = true;
    bool was_ignored = subject->state == STATE_IGNORED;

    /* The operator gets as long to pass a change on as the controller does. */
    if (appraisal->declared.changed_at > subject->source_changed_at) {
        subject->source_changed_at = appraisal->declared.changed_at;
        ledger_restart_grace(&subject->ledger, clock_steady());
    }
    bool suspects_more = ledger_absorb(
        &subject->ledger, assessment, (struct occasion){look, clock_steady(), voice->grace},
        &(struct ledger_listener){finding_seen, finding_resolved,
                                  &(struct speaker){subject, voice}});
    note_load_balancer(subject, appraisal, look, voice);
    note_state(subject, appraisal, look);
    if (look == LOOK_FRESH)
        return false;
    bool is_back = was_ignored && subject->state != STATE_IGNORED;
    return subject_has_news(subject, appraisal, voice) || may_be_gone(subject, assessment) ||
           (look == LOOK_GLANCE && (suspects_more || is_back));
}

double subject_due_at(const struct subject *subject, double grace)
{
    double due_at = fmin(subject->due_at, ledger_suspected_since(&subject->ledger) + grace);
    return fmax(due_at, subject->retry_at);
}

enum state subject_state(const struct subject *subject, bool blind)
{
    if (ledger_has_confirmed(&subject->ledger))
        return STATE_DRIFTED;
    if (subject->state == STATE_IGNORED)
        return STATE_IGNORED;
    if (blind || subject->failures)
        return STATE_UNKNOWN;
    bool awaits_verdict = subject->is_urgent || isfinite(ledger_suspected_since(&subject->ledger));
    return awaits_verdict ? STATE_PENDING : subject->state;
}
