/* What `run` remembers of each Service, and how an evaluation changes that. Times are steady unless
 * they are marked as wall time. */
#ifndef LBDRIFT_RUN_SERVICE_STATE_H
#define LBDRIFT_RUN_SERVICE_STATE_H

#include "base/token_bucket.h"
#include "run/alerts.h"
#include "run/events.h"

/* The part of a Service's state that the scheduler keeps. */
struct read_schedule {
    double changed_at;             /* 0 if it has not changed since lbdrift first listed it */
    double live_read_at;           /* when the last live read began */
    double details_tried_at;       /* when the last live or background read began, or 0 */
    double due_at;                 /* of the next live read; a pending alert may need one sooner */
    double not_before;             /* no live read starts before this, even if it is due */
    double retry_at;               /* of a read that has failed */
    struct token_bucket share;     /* of the rate limit: one token for each read after a change */
    uint64_t details_digest;       /* the last that an inventory gave, or 0 */
    unsigned overtaken;            /* live reads in a row during which the Service changed */
    double overtaken_since;        /* when the first of those reads ended */
    unsigned failures;             /* of reads, in a row */
    unsigned inventory_generation; /* of the last inventory that it was evaluated against */
    unsigned live_read_version;    /* the version that a live read is under way for, or 0 */
    bool in_background_read;
    bool is_urgent;         /* it is due because it changed */
    bool is_about_exposure; /* its exposure or type has changed, on the Service or in the cloud */
    bool is_about_digest;   /* it is due only because `details_digest` changed */
};

struct service_state {
    const struct service *service; /* borrowed from the service store */
    unsigned version; /* changes with the Service, so that an outdated read can be discarded */
    struct alerts alerts;
    struct read_schedule schedule;

    double details_read_at;   /* wall time of the last complete read, or else of first listing */
    double source_changed_at; /* the latest `changed_at` of its declared intent */
    double became_public_at;  /* wall time, or 0 */
    double pending_since;     /* when it began to await a verdict, or 0 */
    double restored_at;       /* when its alerts were restored from Events, or 0 */
    double held_since;        /* when a firing traffic alert was left with nothing to go by, or 0 */

    check_set accepted[ACCEPTED_REASONS];
    char *ignored_keys; /* "all" or annotation keys, between spaces; on the heap, or NULL */

    unsigned unread;        /* as in `struct declared` */
    bool is_reported;       /* see evaluation_is_reported() */
    enum state last_read;   /* in-sync if the last read was complete, whatever it found */
    enum exposure exposure; /* the last that was known */
    bool has_load_balancer;
    const char *controller;
    char type[16];
};

struct service_state *service_state_new(struct claim claim, struct instant now);
void service_state_free(struct service_state *state);

bool service_state_has_become_public(const struct service_state *state,
                                     const struct evaluation *evaluation);
/* Whether the evaluation leaves open if a finding of this check is ignored or in the baseline. */
bool finding_may_be_accepted(const struct evaluation *evaluation, enum check check,
                             enum read_kind kind);
/* Whether a live read with this result would emit an Event or change what is firing. */
bool service_state_would_transition(const struct service_state *state,
                                    const struct evaluation *evaluation, double grace,
                                    struct instant now);
/* Applies the result of a read, and emits its Events. Returns whether a live read must follow. */
bool service_state_update(struct service_state *state, const struct evaluation *evaluation,
                          enum read_kind kind, const struct notifier *notifier, struct instant now);
/* Writes the Events of firing alerts again, if they are due, so that they do not expire. Alerts
 * that have been held back long enough fire again. */
void service_state_heartbeat(struct service_state *state, const struct notifier *notifier,
                             struct instant now);

/* Brings `pending_since` up to date. Call it after changing the state. */
void service_state_track_pending(struct service_state *state, struct instant now);
/* The state that the metrics show. `degraded` means that the cloud or the cluster cannot be read.
 */
enum state service_state_summary(const struct service_state *state, bool degraded);

#endif
