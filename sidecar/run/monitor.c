#include "run/monitor.h"

#include <math.h>
#include <stdlib.h>

#include "lbdrift/clock.h"
#include "lbdrift/memory.h"
#include "run/restore.h"
#include "run/scheduler.h"

enum {
    GLANCES_AT_ONCE = 100, /* between two turns of the loop, so that /metrics stays quick */
    FIRST_RETRY = 5,
    SHORTEST_PAUSE = 2,
    LONGEST_HEARTBEAT = 20 * 60, /* a third of an Event's usual life */
};

bool monitor_is_blind(const struct monitor *monitor)
{
    return monitor->engine->inventory_error.kind != ERROR_NONE ||
           !service_store_current(monitor->engine->service_store) ||
           service_store_events_fail(monitor->engine->service_store);
}

bool monitor_inventory_covers(const struct monitor *monitor, const struct subject *subject)
{
    const struct engine *engine = monitor->engine;
    return engine->has_inventory && engine->inventory_error.kind == ERROR_NONE &&
           fmax(subject->changed_at, subject->fresh_at) < engine->inventory_began_at;
}

static void make_due(struct monitor *monitor, struct subject *subject)
{
    subject->due_at = 0;
    subject->retry_at = subject->in_credit_at;
    scheduler_wake(monitor->scheduler);
}

static void subject_free(struct subject *subject)
{
    alerts_clear(&subject->alerts);
    free(subject);
}

static void service_changed(void *user, const struct service *before, const struct service *after)
{
    struct monitor *monitor = user;
    struct subject *subject = before ? map_remove(&monitor->subjects, before->uid) : NULL;
    if (before && !after)
        event_writer_forget(monitor->voice.writer, before->uid);
    if (!after) {
        subject_free(subject);
        return;
    }
    if (!subject) {
        subject = memory_zeroed(sizeof *subject);
        subject->state = STATE_UNKNOWN;
        subject->due_at = INFINITY;
        subject->details_read_at = clock_wall();
        subject->counts = monitor->engine->provider->claim(after).kind != CLAIM_LEFTOVER;
    }
    subject->service = after;
    subject->version = ++monitor->versions;
    map_put(&monitor->subjects, after->uid, subject);
    if (monitor->has_listed) {
        subject->changed_at = clock_steady();
        subject->is_urgent = true;
        make_due(monitor, subject);
    }
}

/* A controller that starts reports on every Service. That is no news for those in good order, and
 * the others must not get in the way of one that has changed. */
static void controller_spoke(void *user, const char *uid, enum history_news news)
{
    struct monitor *monitor = user;
    struct subject *subject = map_get(&monitor->subjects, uid);
    if (subject && (news == HISTORY_BEGAN_FAILING || subject->alerts.count))
        make_due(monitor, subject);
}

static void own_event_listed(void *user, const cJSON *event)
{
    struct monitor *monitor = user;
    adoption_note(monitor->adoption, event);
}

static void own_events_listed(void *user)
{
    struct monitor *monitor = user;
    monitor->has_own_events = true;
    if (monitor->has_listed)
        adoption_apply(monitor->adoption);
    scheduler_wake(monitor->scheduler);
}

static void cluster_status(void *user, const struct error *err)
{
    struct monitor *monitor = user;
    if (err) {
        complain(&monitor->cluster_trouble, "cannot read the cluster", err->text);
        return;
    }
    complaint_end(&monitor->cluster_trouble, "the cluster can be read again");
    if (!monitor->has_listed) {
        monitor->has_listed = true;
        if (monitor->has_own_events)
            adoption_apply(monitor->adoption);
        log_message(LOG_INFO, "watching the Services that ask for a load balancer: %zu so far",
                    monitor->subjects.count);
    }
    if (!monitor->taking_stock && !timer_running(monitor->stock_timer))
        timer_start(monitor->stock_timer, 0);
    scheduler_wake(monitor->scheduler);
}

static void glance_at_some(void *user)
{
    struct monitor *monitor = user;
    bool has_failed = monitor->engine->inventory_error.kind != ERROR_NONE;
    struct subject *subject = NULL;
    unsigned left = GLANCES_AT_ONCE;
    for (size_t cursor = 0; left && (subject = map_next(&monitor->subjects, &cursor));) {
        if (subject->stock == monitor->stock ||
            !service_store_current(monitor->engine->service_store))
            continue;
        subject->stock = monitor->stock;
        if (subject->version_in_fresh_read ||
            !(has_failed || monitor_inventory_covers(monitor, subject)))
            continue;
        struct arena *arena = arena_new();
        const struct evaluation *evaluation =
            engine_evaluate_cached(monitor->engine, arena, subject->service);
        if (subject_absorb(subject, evaluation, LOOK_GLANCE, &monitor->voice))
            subject->due_at = 0;
        arena_free(arena);
        left--;
    }
    if (!left) {
        timer_start(monitor->glance_timer, 0);
        return;
    }
    scheduler_wake(monitor->scheduler);
    memory_trim();
}

static void judge_orphans(struct monitor *monitor)
{
    struct arena *arena = arena_new();
    struct orphans orphans = {0};
    struct error err = {0};
    if (engine_find_orphans(monitor->engine, arena, &orphans, &err)) {
        complaint_end(&monitor->orphan_trouble, "looking for orphans");
        orphanage_absorb(&monitor->orphanage, orphans, monitor->engine->service_store,
                         &monitor->voice);
    } else if (err.kind != ERROR_NONE && !monitor->orphan_trouble.standing) {
        complain(&monitor->orphan_trouble, "not looking for orphans", err.text);
    }
    arena_free(arena);
}

static double next_stock_in(const struct monitor *monitor)
{
    double interval = monitor->engine->runtime->options->interval, now = clock_steady();
    if (monitor->stock_failures)
        return backoff_delay(monitor->stock_failures, fmin(FIRST_RETRY, interval), interval);
    /* An inventory that takes longer than the interval must leave quota for the details. */
    double usual = fmax(interval - monitor->stock_took, fmin(monitor->stock_took, interval));
    double for_orphans = orphanage_due_at(&monitor->orphanage, monitor->voice.grace) - now;
    return monitor->orphan_trouble.standing ? usual
                                            : fmin(usual, fmax(for_orphans, SHORTEST_PAUSE));
}

static void stock_taken(void *user, const struct error *err)
{
    struct monitor *monitor = user;
    monitor->taking_stock = false;
    monitor->stock++;
    if (err) {
        monitor->stock_failures++;
        complain(&monitor->cloud_trouble, "cannot read the cloud", err->text);
    } else {
        monitor->stock_failures = 0;
        monitor->stock_succeeded_at = clock_wall();
        monitor->stock_took = clock_steady() - monitor->stock_began_at;
        complaint_end(&monitor->cloud_trouble, "the cloud can be read again");
        judge_orphans(monitor);
    }
    if (monitor->has_own_events) {
        adoption_free(monitor->adoption);
        monitor->adoption = NULL;
    }
    timer_start(monitor->stock_timer, next_stock_in(monitor));
    glance_at_some(monitor);
}

static void take_stock(void *user)
{
    struct monitor *monitor = user;
    /* Nothing could be concluded; cluster_status() starts the timer again. */
    if (!service_store_current(monitor->engine->service_store))
        return;
    monitor->taking_stock = true;
    monitor->stock_began_at = clock_steady();
    engine_take_inventory(monitor->engine, stock_taken, monitor);
}

static void keep_events_alive(void *user)
{
    struct monitor *monitor = user;
    struct subject *subject = NULL;
    for (size_t cursor = 0; (subject = map_next(&monitor->subjects, &cursor));)
        subject_keep_events_alive(subject, &monitor->voice);
    orphanage_keep_events_alive(&monitor->orphanage, monitor->engine->service_store,
                                &monitor->voice);
    timer_start(monitor->heartbeat_timer, monitor->voice.heartbeat / 4);
}

struct monitor *monitor_start(struct engine *engine, bool (*may_speak)(void *user), void *user)
{
    const struct runtime *runtime = engine->runtime;
    const struct options *options = runtime->options;
    struct monitor *monitor = memory_zeroed(sizeof *monitor);
    monitor->engine = engine;
    monitor->voice = (struct voice){
        .writer = event_writer_new(runtime->kube, may_speak, user),
        .grace = options->grace,
        .heartbeat = fmin(fmax(options->details_interval, FIRST_RETRY), LONGEST_HEARTBEAT),
    };
    monitor->scheduler = scheduler_new(monitor);
    monitor->adoption = adoption_start(monitor);
    monitor->stock_timer = timer_new(runtime->loop, take_stock, monitor);
    monitor->glance_timer = timer_new(runtime->loop, glance_at_some, monitor);
    monitor->heartbeat_timer = timer_new(runtime->loop, keep_events_alive, monitor);
    timer_start(monitor->heartbeat_timer, monitor->voice.heartbeat / 4);
    service_store_follow(engine->service_store, true,
                         (struct service_store_observer){service_changed, controller_spoke,
                                                         own_event_listed, own_events_listed,
                                                         cluster_status, monitor});
    return monitor;
}

void monitor_free(struct monitor *monitor)
{
    if (!monitor)
        return;
    scheduler_free(monitor->scheduler);
    adoption_free(monitor->adoption);
    timer_free(monitor->stock_timer);
    timer_free(monitor->glance_timer);
    timer_free(monitor->heartbeat_timer);
    struct subject *subject = NULL;
    for (size_t cursor = 0; (subject = map_next(&monitor->subjects, &cursor));)
        subject_free(subject);
    map_free(&monitor->subjects);
    orphanage_free(&monitor->orphanage);
    denials_free(&monitor->denials);
    event_writer_free(monitor->voice.writer);
    engine_free(monitor->engine);
    free(monitor);
}
