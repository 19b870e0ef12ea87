#include "run/monitor.h"

#include <math.h>
#include <stdlib.h>

#include "lbdrift/log.h"
#include "lbdrift/memory.h"
#include "run/restore.h"

#define RESTORE_RETRY 0.1 /* seconds */

enum {
    SHORTEST_HEARTBEAT = 5,
    LONGEST_HEARTBEAT = 20 * 60, /* a third of the time that an API server usually keeps an Event */
    CHECKS_PER_HEARTBEAT = 4,    /* so an Event is written at most a quarter of an interval late */
    OVERDUE_SECONDS = 15 * 60,   /* in `pending`, beyond the grace period */
    LAST_READ_SECONDS = 15,      /* for the read that is due when an alert stops being held back */
};

bool monitor_is_ready(const struct monitor *monitor)
{
    return monitor->services_listed && !isfinite(monitor->restore_at);
}

bool monitor_is_degraded(const struct monitor *monitor)
{
    return engine_status_is_degraded(monitor->backend.status(monitor->backend.user));
}

bool monitor_is_watching(const struct monitor *monitor)
{
    return monitor->services_listed && !monitor->cluster_failing &&
           !monitor->backend.status(monitor->backend.user).events_failing;
}

/* Whether a loss is or was among the findings, or a source is unread. It takes no call. */
static bool may_have_lost_annotations(const struct monitor *monitor,
                                      const struct service_state *state)
{
    struct arena *arena = arena_new();
    const struct evaluation *evaluation =
        monitor->backend.evaluate_cached(monitor->backend.user, arena, state->service);
    bool has_lost = evaluation->declared.lost.count > 0 || evaluation->declared.failure;
    arena_free(arena);
    return has_lost || alerts_find(&state->alerts, CHECK_ANNOTATION_LOST);
}

void monitor_service_changed(struct monitor *monitor, const struct service *before,
                             const struct service *after, struct instant now)
{
    struct service_state *state = before ? map_remove(&monitor->states, before->uid) : NULL;
    if (before && !after)
        notifier_forget(&monitor->notifier, before->uid);
    if (!after) {
        if (state && state->exposure == EXPOSURE_INTERNAL)
            tombstones_add(&monitor->tombstones, before, now.steady);
        service_state_free(state);
        return;
    }
    enum edit edit =
        state ? monitor->backend.classify_edit(monitor->backend.user, before, after) : EDIT_DETAILS;
    if (!state) {
        state = service_state_new(monitor->backend.claim(monitor->backend.user, after), now);
        scheduler_add_service(monitor->scheduler, state);
        if (tombstones_take(&monitor->tombstones, after, now.steady)) {
            state->exposure = EXPOSURE_INTERNAL;
            edit = EDIT_EXPOSURE;
        }
    }
    state->service = after;
    map_put(&monitor->states, after->uid, state);
    if (edit == EDIT_HARMLESS ||
        (edit == EDIT_INTENT && !may_have_lost_annotations(monitor, state)))
        return;
    state->version = ++monitor->last_version;
    /* The Services of the first list have not changed, so they are left to the background pass. */
    if (monitor->services_listed)
        scheduler_service_changed(monitor->scheduler, state, edit, now);
}

/* A controller that restarts reports a success on every Service. So a success leads to a read only
 * if the Service has an alert, and that read does not go ahead of Services that have changed. */
void monitor_controller_changed(struct monitor *monitor, const char *uid,
                                enum controller_transition transition, struct instant now)
{
    struct service_state *state = map_get(&monitor->states, uid);
    if (state && (transition == CONTROLLER_BEGAN_FAILING || state->alerts.count))
        scheduler_request_read(monitor->scheduler, state, now);
}

void monitor_own_event(struct monitor *monitor, const cJSON *event, struct instant now)
{
    if (monitor->restore)
        restore_add_event(monitor->restore, event, now);
}

/* A heartbeat also releases the alerts that were held back, as their reads may come late. */
static void plan_release(struct monitor *monitor)
{
    const struct service_state *state = NULL;
    for (size_t cursor = 0; (state = map_next(&monitor->states, &cursor));)
        monitor->heartbeat_at =
            fmin(monitor->heartbeat_at, alerts_held_back_until(&state->alerts) + LAST_READ_SECONDS);
}

static void restore_alerts(struct monitor *monitor, bool may_wait, struct instant now)
{
    bool is_ready = monitor->restore && monitor->services_listed && monitor->own_events_listed;
    bool waits = is_ready && !restore_apply(monitor->restore, &monitor->backend, may_wait, now);
    monitor->restore_at = waits ? now.steady + RESTORE_RETRY : INFINITY;
    if (!is_ready)
        return;
    plan_release(monitor);
    scheduler_wake(monitor->scheduler, now);
}

static void finish_restoring(struct monitor *monitor, struct instant now)
{
    restore_alerts(monitor, false, now);
    if (monitor->restore && restore_has_waiting(monitor->restore))
        return;
    restore_free(monitor->restore);
    monitor->restore = NULL;
}

void monitor_own_events_listed(struct monitor *monitor, struct instant now)
{
    monitor->own_events_listed = true;
    restore_alerts(monitor, true, now);
}

void monitor_cluster_status(struct monitor *monitor, const struct error *err, struct instant now)
{
    monitor->cluster_failing = err != NULL;
    if (err) {
        log_failure(&monitor->cluster_log, "cannot read the cluster", err->text, now);
        return;
    }
    log_recovery(&monitor->cluster_log, "the cluster can be read again");
    if (!monitor->services_listed) {
        monitor->services_listed = true;
        restore_alerts(monitor, true, now);
        log_message(LOG_INFO, "watching the Services that ask for a load balancer: %zu so far",
                    monitor->states.count);
    }
    scheduler_resume(monitor->scheduler, now);
}

static void update_orphans(struct monitor *monitor, struct instant now)
{
    struct arena *arena = arena_new();
    struct orphans found = {0};
    struct error err = {0};
    if (monitor->backend.find_orphans(monitor->backend.user, arena, &found, &err)) {
        if (monitor->orphans_refused)
            log_message(LOG_INFO, "looking for orphans");
        monitor->orphans_refused = false;
        double began_at = monitor->backend.status(monitor->backend.user).inventory_began_at;
        orphans_update(&monitor->orphans, found, began_at, &monitor->notifier, now);
    } else if (err.kind != ERROR_NONE && !monitor->orphans_refused) {
        log_message(LOG_WARNING, "not looking for orphans: %s", err.text);
        monitor->orphans_refused = true;
    }
    arena_free(arena);
}

void monitor_inventory_done(struct monitor *monitor, const struct error *err, struct instant now)
{
    if (err) {
        log_failure(&monitor->cloud_log, "cannot read the cloud", err->text, now);
    } else {
        monitor->inventory_succeeded_at = now.wall;
        log_recovery(&monitor->cloud_log, "the cloud can be read again");
        update_orphans(monitor, now);
    }
    if (monitor->own_events_listed)
        finish_restoring(monitor, now);
    /* Only an inventory can make an orphan's alert fire, so one is wanted when its grace ends. */
    double wanted_at = monitor->orphans_refused
                           ? INFINITY
                           : orphans_due_at(&monitor->orphans, monitor->notifier.grace);
    scheduler_inventory_done(monitor->scheduler, !err, wanted_at, now);
}

struct overdue monitor_overdue(const struct monitor *monitor, struct instant now)
{
    struct overdue overdue = {0};
    bool degraded = monitor_is_degraded(monitor);
    const struct service_state *state = NULL;
    for (size_t cursor = 0; (state = map_next(&monitor->states, &cursor));) {
        if (!state->is_reported || state->pending_since == 0 ||
            now.steady - state->pending_since < monitor->notifier.grace + OVERDUE_SECONDS ||
            service_state_summary(state, degraded) != STATE_PENDING)
            continue;
        if (!overdue.count++ || state->pending_since < overdue.longest->pending_since)
            overdue.longest = state;
    }
    return overdue;
}

static void log_overdue(struct monitor *monitor, struct instant now)
{
    struct overdue overdue = monitor_overdue(monitor, now);
    if (!overdue.count) {
        if (!monitor_is_degraded(monitor))
            log_recovery(&monitor->overdue_log, "no Service is overdue any more");
        return;
    }
    struct arena *arena = arena_new();
    log_failure(&monitor->overdue_log,
                arena_printf(arena, "%s has been pending for %.0f minutes (Services overdue: %u)",
                             service_key(arena, overdue.longest->service),
                             (now.steady - overdue.longest->pending_since) / 60, overdue.count),
                "it keeps changing, its deletion hangs, or --cloud-qps is too low for the edits",
                now);
    arena_free(arena);
}

static void plan_heartbeat(struct monitor *monitor, struct instant now)
{
    monitor->heartbeat_at =
        now.steady + monitor->notifier.heartbeat_interval / CHECKS_PER_HEARTBEAT;
    plan_release(monitor);
}

static void send_heartbeats(struct monitor *monitor, struct instant now)
{
    struct service_state *state = NULL;
    for (size_t cursor = 0; (state = map_next(&monitor->states, &cursor));)
        service_state_heartbeat(state, &monitor->notifier, now);
    orphans_heartbeat(&monitor->orphans, &monitor->notifier, now);
    log_overdue(monitor, now);
    plan_heartbeat(monitor, now);
}

double monitor_next_tick(const struct monitor *monitor)
{
    return fmin(fmin(monitor->heartbeat_at, monitor->restore_at),
                scheduler_next_tick(monitor->scheduler));
}

void monitor_tick(struct monitor *monitor, struct instant now)
{
    double due_at = monitor_next_tick(monitor);
    if (due_at > now.steady)
        return;
    if (due_at == monitor->heartbeat_at)
        send_heartbeats(monitor, now);
    else if (due_at == monitor->restore_at)
        restore_alerts(monitor, true, now);
    else
        scheduler_tick(monitor->scheduler, now);
}

struct monitor *monitor_new(struct scheduler_settings settings, struct backend backend,
                            struct instant now)
{
    struct monitor *monitor = memory_zeroed(sizeof *monitor);
    monitor->backend = backend;
    monitor->notifier = (struct notifier){
        .backend = &monitor->backend,
        .grace = settings.grace,
        .heartbeat_interval =
            fmin(fmax(settings.details_interval, SHORTEST_HEARTBEAT), LONGEST_HEARTBEAT),
    };
    monitor->scheduler =
        scheduler_new(settings, &monitor->backend, &monitor->notifier, &monitor->states);
    monitor->restore_at = INFINITY;
    tombstones_init(&monitor->tombstones);
    monitor->restore =
        restore_new(&monitor->states, &monitor->orphans, monitor->notifier.heartbeat_interval);
    plan_heartbeat(monitor, now);
    return monitor;
}

void monitor_free(struct monitor *monitor)
{
    scheduler_free(monitor->scheduler);
    restore_free(monitor->restore);
    struct service_state *state = NULL;
    for (size_t cursor = 0; (state = map_next(&monitor->states, &cursor));)
        service_state_free(state);
    map_free(&monitor->states);
    tombstones_free(&monitor->tombstones);
    orphans_free(&monitor->orphans);
    free(monitor);
}
