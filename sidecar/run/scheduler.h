/* Decides when the inventory runs and which Services are read when, and applies the results. A few
 * Services that have just changed are read first and on their own. Many that are due together share
 * batches. The background pass over all others uses what is left of the rate limit. Times are
 * steady. */
#ifndef LBDRIFT_RUN_SCHEDULER_H
#define LBDRIFT_RUN_SCHEDULER_H

#include "run/service_state.h"

struct scheduler_settings {
    double interval, details_interval, grace, cloud_qps; /* as the flags of the same names */
    unsigned batch_size;                                 /* the provider's */
};

struct scheduler;
/* Borrows the pointers. `states` maps UIDs to `struct service_state`; an entry may change or be
 * removed at any time, even while it is being read. */
struct scheduler *scheduler_new(struct scheduler_settings settings, const struct backend *backend,
                                const struct notifier *notifier, const struct map *states);
/* Cancels the reads that are under way. */
void scheduler_free(struct scheduler *scheduler);

/* When scheduler_tick() next has work; infinity for never. Any other call may change this. */
double scheduler_next_tick(const struct scheduler *scheduler);
/* Does the one piece of work that has been due longest, if there is any. */
void scheduler_tick(struct scheduler *scheduler, struct instant now);

/* Sets up the schedule of a new state. The background pass will read it. */
void scheduler_add_service(const struct scheduler *scheduler, struct service_state *state);
/* Asks for a live read, as soon as the Service's share of the rate limit allows. */
void scheduler_request_read(struct scheduler *scheduler, struct service_state *state,
                            struct instant now);
/* The same, but ahead of other reads; and for EDIT_EXPOSURE, ahead of other edits too. */
void scheduler_service_changed(struct scheduler *scheduler, struct service_state *state,
                               enum edit edit, struct instant now);
/* Call this when a Service may have become due in some other way. */
void scheduler_wake(struct scheduler *scheduler, struct instant now);
/* Call this whenever the Services have become current. Nothing is read while they are stale. */
void scheduler_resume(struct scheduler *scheduler, struct instant now);

/* Plans the next inventory, for `wanted_at` if that is sooner than usual, and starts to evaluate
 * every Service against this one. */
void scheduler_inventory_done(struct scheduler *scheduler, bool succeeded, double wanted_at,
                              struct instant now);
/* How long the last complete inventory took. */
double scheduler_inventory_duration(const struct scheduler *scheduler);

/* The backend's answers to start_read() and verify_service(). Either may free the read.
 * `evaluations` has one entry for each Service of the request, in order, and stays valid until
 * then. `unchanged` is false if the API server could not be asked. */
void read_job_done(struct read_job *job, const struct evaluation *evaluations, struct instant now);
void read_job_verified(struct read_job *job, bool unchanged, struct instant now);

#endif
