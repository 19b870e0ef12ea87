#include "run/patrol.h"

#include <math.h>
#include <stdlib.h>

#include "lbdrift/clock.h"
#include "lbdrift/memory.h"
#include "run/adoption.h"
#include "run/rota.h"

enum {
    GLANCES_AT_ONCE = 100, /* between two turns of the loop, so that /metrics stays quick */
    FIRST_RETRY = 5,
    SHORTEST_PAUSE = 2,
    LONGEST_HEARTBEAT = 20 * 60, /* a third of an Event's usual life */
};

bool patrol_is_blind(const struct patrol *patrol)
{
    return patrol->sweep->inventory_error.kind != ERROR_NONE ||
           !registry_current(patrol->sweep->registry) ||
           registry_events_fail(patrol->sweep->registry);
}

bool patrol_inventory_covers(const struct patrol *patrol, const struct subject *subject)
{
    const struct sweep *sweep = patrol->sweep;
    return sweep->has_inventory && sweep->inventory_error.kind == ERROR_NONE &&
           fmax(subject->changed_at, subject->fresh_at) < sweep->inventory_began_at;
}

static void make_due(struct patrol *patrol, struct subject *subject)
{
    subject->due_at = 0;
    subject->retry_at = subject->in_credit_at;
    rota_wake(patrol->rota);
}

static void subject_free(struct subject *subject)
{
    ledger_clear(&subject->ledger);
    free(subject);
}

static void service_changed(void *user, const struct service *before, const struct service *after)
{
    struct patrol *patrol = user;
    struct subject *subject = before ? map_remove(&patrol->subjects, before->uid) : NULL;
    if (before && !after)
        event_writer_forget(patrol->voice.writer, before->uid);
    if (!after) {
        subject_free(subject);
        return;
    }
    if (!subject) {
        subject = memory_zeroed(sizeof *subject);
        subject->state = STATE_UNKNOWN;
        subject->due_at = INFINITY;
        subject->details_read_at = clock_wall();
        subject->counts = patrol->sweep->provider->claim(after).kind != CLAIM_LEFTOVER;
    }
    subject->service = after;
    subject->version = ++patrol->versions;
    map_put(&patrol->subjects, after->uid, subject);
    if (patrol->has_listed) {
        subject->changed_at = clock_steady();
        subject->is_urgent = true;
        make_due(patrol, subject);
    }
}

/* A controller that starts reports on every Service. That is no news for those in good order, and
 * the others must not get in the way of one that has changed. */
static void controller_spoke(void *user, const char *uid, enum history_news news)
{
    struct patrol *patrol = user;
    struct subject *subject = map_get(&patrol->subjects, uid);
    if (subject && (news == HISTORY_BEGAN_FAILING || subject->ledger.count))
        make_due(patrol, subject);
}

static void own_event_listed(void *user, const cJSON *event)
{
    struct patrol *patrol = user;
    adoption_note(patrol->adoption, event);
}

static void own_events_listed(void *user)
{
    struct patrol *patrol = user;
    patrol->has_own_events = true;
    if (patrol->has_listed)
        adoption_apply(patrol->adoption);
    rota_wake(patrol->rota);
}

static void cluster_status(void *user, const struct error *err)
{
    struct patrol *patrol = user;
    if (err) {
        complain(&patrol->cluster_trouble, "cannot read the cluster", err->text);
        return;
    }
    complaint_end(&patrol->cluster_trouble, "the cluster can be read again");
    if (!patrol->has_listed) {
        patrol->has_listed = true;
        if (patrol->has_own_events)
            adoption_apply(patrol->adoption);
        log_say(LOG_INFO, "watching the Services that ask for a load balancer: %zu so far",
                patrol->subjects.count);
    }
    if (!patrol->taking_stock && !timer_running(patrol->stock_timer))
        timer_start(patrol->stock_timer, 0);
    rota_wake(patrol->rota);
}

static void glance_at_some(void *user)
{
    struct patrol *patrol = user;
    bool has_failed = patrol->sweep->inventory_error.kind != ERROR_NONE;
    struct subject *subject = NULL;
    unsigned left = GLANCES_AT_ONCE;
    for (size_t cursor = 0; left && (subject = map_next(&patrol->subjects, &cursor));) {
        if (subject->stock == patrol->stock || !registry_current(patrol->sweep->registry))
            continue;
        subject->stock = patrol->stock;
        if (subject->version_in_fresh_read ||
            !(has_failed || patrol_inventory_covers(patrol, subject)))
            continue;
        struct arena *arena = arena_new();
        const struct appraisal *appraisal = sweep_glance(patrol->sweep, arena, subject->service);
        if (subject_absorb(subject, appraisal, LOOK_GLANCE, &patrol->voice))
            subject->due_at = 0;
        arena_free(arena);
        left--;
    }
    if (!left) {
        timer_start(patrol->glance_timer, 0);
        return;
    }
    rota_wake(patrol->rota);
    memory_give_back();
}

static void judge_orphans(struct patrol *patrol)
{
    struct arena *arena = arena_new();
    struct orphans orphans = {0};
    struct error err = {0};
    if (sweep_find_orphans(patrol->sweep, arena, &orphans, &err)) {
        complaint_end(&patrol->orphan_trouble, "looking for orphans");
        orphanage_absorb(&patrol->orphanage, orphans, patrol->sweep->registry, &patrol->voice);
    } else if (err.kind != ERROR_NONE && !patrol->orphan_trouble.standing) {
        complain(&patrol->orphan_trouble, "not looking for orphans", err.text);
    }
    arena_free(arena);
}

static double next_stock_in(const struct patrol *patrol)
{
    double interval = patrol->sweep->site->options->interval, now = clock_steady();
    if (patrol->stock_failures)
        return backoff_delay(patrol->stock_failures, fmin(FIRST_RETRY, interval), interval);
    /* An inventory that takes longer than the interval must leave quota for the details. */
    double usual = fmax(interval - patrol->stock_took, fmin(patrol->stock_took, interval));
    double for_orphans = orphanage_due_at(&patrol->orphanage, patrol->voice.grace) - now;
    return patrol->orphan_trouble.standing ? usual : fmin(usual, fmax(for_orphans, SHORTEST_PAUSE));
}

static void stock_taken(void *user, const struct error *err)
{
    struct patrol *patrol = user;
    patrol->taking_stock = false;
    patrol->stock++;
    if (err) {
        patrol->stock_failures++;
        complain(&patrol->cloud_trouble, "cannot read the cloud", err->text);
    } else {
        patrol->stock_failures = 0;
        patrol->stock_succeeded_at = clock_wall();
        patrol->stock_took = clock_steady() - patrol->stock_began_at;
        complaint_end(&patrol->cloud_trouble, "the cloud can be read again");
        judge_orphans(patrol);
    }
    if (patrol->has_own_events) {
        adoption_free(patrol->adoption);
        patrol->adoption = NULL;
    }
    timer_start(patrol->stock_timer, next_stock_in(patrol));
    glance_at_some(patrol);
}

static void take_stock(void *user)
{
    struct patrol *patrol = user;
    /* Nothing could be concluded; cluster_status() starts the timer again. */
    if (!registry_current(patrol->sweep->registry))
        return;
    patrol->taking_stock = true;
    patrol->stock_began_at = clock_steady();
    sweep_take_stock(patrol->sweep, stock_taken, patrol);
}

static void keep_events_alive(void *user)
{
    struct patrol *patrol = user;
    struct subject *subject = NULL;
    for (size_t cursor = 0; (subject = map_next(&patrol->subjects, &cursor));)
        subject_keep_events_alive(subject, &patrol->voice);
    orphanage_keep_events_alive(&patrol->orphanage, patrol->sweep->registry, &patrol->voice);
    timer_start(patrol->heartbeat_timer, patrol->voice.heartbeat / 4);
}

struct patrol *patrol_start(struct sweep *sweep, bool (*may_speak)(void *user), void *user)
{
    const struct site *site = sweep->site;
    const struct options *options = site->options;
    struct patrol *patrol = memory_zeroed(sizeof *patrol);
    patrol->sweep = sweep;
    patrol->voice = (struct voice){
        .writer = event_writer_new(site->kube, may_speak, user),
        .grace = options->grace,
        .heartbeat = fmin(fmax(options->details_interval, FIRST_RETRY), LONGEST_HEARTBEAT),
    };
    patrol->rota = rota_new(patrol);
    patrol->adoption = adoption_start(patrol);
    patrol->stock_timer = timer_new(site->loop, take_stock, patrol);
    patrol->glance_timer = timer_new(site->loop, glance_at_some, patrol);
    patrol->heartbeat_timer = timer_new(site->loop, keep_events_alive, patrol);
    timer_start(patrol->heartbeat_timer, patrol->voice.heartbeat / 4);
    registry_follow(sweep->registry, true,
                    (struct registry_observer){service_changed, controller_spoke, own_event_listed,
                                               own_events_listed, cluster_status, patrol});
    return patrol;
}

void patrol_free(struct patrol *patrol)
{
    if (!patrol)
        return;
    rota_free(patrol->rota);
    adoption_free(patrol->adoption);
    timer_free(patrol->stock_timer);
    timer_free(patrol->glance_timer);
    timer_free(patrol->heartbeat_timer);
    struct subject *subject = NULL;
    for (size_t cursor = 0; (subject = map_next(&patrol->subjects, &cursor));)
        subject_free(subject);
    map_free(&patrol->subjects);
    orphanage_free(&patrol->orphanage);
    denials_free(&patrol->denials);
    event_writer_free(patrol->voice.writer);
    sweep_free(patrol->sweep);
    free(patrol);
}
