/* The leader's work: it keeps a state for each Service, has the scheduler read them, and keeps
 * their Events alive. It has no loop, socket or clock. Its caller reports what happens and when,
 * and it acts through the backend. */
#ifndef LBDRIFT_RUN_MONITOR_H
#define LBDRIFT_RUN_MONITOR_H

#include "run/log_limiter.h"
#include "run/orphans.h"
#include "run/scheduler.h"
#include "run/tombstones.h"

struct monitor {
    struct backend backend;
    struct notifier notifier;
    struct scheduler *scheduler;
    struct map states;     /* from UID to `struct service_state` */
    unsigned last_version; /* that a state was given */
    struct tombstones tombstones;
    struct orphan_alerts orphans;
    struct restore *restore; /* NULL once an inventory has ended with nothing left to restore */

    bool services_listed, own_events_listed;
    bool cluster_failing;
    bool orphans_refused;          /* the provider cannot tell which resources are this cluster's */
    double inventory_succeeded_at; /* wall time, or 0 */
    double heartbeat_at;           /* when to look for Events that must be written again */
    double restore_at;             /* when to try again to restore alerts; infinity for never */
    struct log_limiter cluster_log, cloud_log, overdue_log;
};

struct monitor *monitor_new(struct scheduler_settings settings, struct backend backend,
                            struct instant now);
/* Cancels the reads that are under way. */
void monitor_free(struct monitor *monitor);

/* The steady time at which monitor_tick() next has work. Ask again after every other call to the
 * monitor or to a read job. */
double monitor_next_tick(const struct monitor *monitor);
/* Does the one piece of work that has been due longest, if there is any. */
void monitor_tick(struct monitor *monitor, struct instant now);

/* What the service store reports; see `struct service_store_observer`. */
void monitor_service_changed(struct monitor *monitor, const struct service *before,
                             const struct service *after, struct instant now);
void monitor_controller_changed(struct monitor *monitor, const char *uid,
                                enum controller_transition transition, struct instant now);
void monitor_own_event(struct monitor *monitor, const cJSON *event, struct instant now);
void monitor_own_events_listed(struct monitor *monitor, struct instant now);
void monitor_cluster_status(struct monitor *monitor, const struct error *err, struct instant now);

/* The backend's answer to start_inventory(). `err` is NULL if it succeeded. */
void monitor_inventory_done(struct monitor *monitor, const struct error *err, struct instant now);

/* The Services that have been `pending` for much longer than the grace period. */
struct overdue {
    unsigned count;
    const struct service_state *longest;
};
struct overdue monitor_overdue(const struct monitor *monitor, struct instant now);

/* Whether the Services have been listed, and no alert is waiting to be restored. */
bool monitor_is_ready(const struct monitor *monitor);
/* Whether the cloud or the cluster cannot be read at the moment. */
bool monitor_is_degraded(const struct monitor *monitor);
/* Whether the Services and their Events are being watched. */
bool monitor_is_watching(const struct monitor *monitor);

#endif
