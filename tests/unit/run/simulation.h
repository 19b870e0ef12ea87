/* A simulated cluster and cloud around a real monitor, in simulated time. It takes the place of
 * run/driver.c. A test changes the public fields or calls the functions below, lets time pass with
 * sim_run(), and then looks at the logs. The same seed and the same calls give the same logs.
 *
 * Cloud calls go through the real rate limiter, in the order that net/http.c gives them. Times are
 * in seconds since sim_new(), and everything is freed with the test's `scratch` arena. */
#ifndef LBDRIFT_TESTS_RUN_SIMULATION_H
#define LBDRIFT_TESTS_RUN_SIMULATION_H

#include "unit.h"

#include "net/fair_share.h"
#include "run/monitor.h"

enum { MINUTE = 60, HOUR = 3600 };

/* The defaults of `lbdrift run`. */
enum { INTERVAL = MINUTE, GRACE = 2 * MINUTE, DETAILS_INTERVAL = 10 * MINUTE, BATCH_SIZE = 20 };
#define SIM_DEFAULTS                                                                               \
    ((struct scheduler_settings){.interval = INTERVAL,                                             \
                                 .details_interval = DETAILS_INTERVAL,                             \
                                 .grace = GRACE,                                                   \
                                 .cloud_qps = 2,                                                   \
                                 .batch_size = BATCH_SIZE})

/* What the cloud has for a Service. */
struct sim_load_balancer {
    check_set drift; /* the checks that differ; the inventory shows only `type` and `exposure` */
    enum exposure exposure;
    uint64_t details_digest;
};

struct sim_service {
    struct service record;
    struct sim_load_balancer cloud;
    bool reads_fail;          /* its details cannot be read */
    check_set ignored;        /* by the policy of its Namespace */
    double source_changed_at; /* of a lost annotation */
    /* Its controller is stuck, which is `sync-failed` unless a field differs too. */
    bool stuck;

    /* The simulation's own. */
    struct sim_load_balancer in_inventory;
    unsigned revision, watched_revision; /* in the API server; as the watch last delivered it */
    enum edit edit;                      /* the greatest that the watch has not delivered */
    bool deleted, watched, touched;
};
struct sim_services LIST_OF(struct sim_service *);

struct sim_read {
    double began_at;
    bool live;
    enum http_priority priority;
    struct sim_services services;
};
struct sim_reads LIST_OF(struct sim_read);

struct sim_event {
    double at;
    struct own_event parsed;
    bool is_heartbeat;
    const char *json;
};
struct sim_events LIST_OF(struct sim_event);

struct sim {
    /* A test may change these at any time. */
    double call_seconds;      /* how long an answer takes */
    unsigned inventory_calls; /* which are made one after another */
    unsigned read_calls;      /* for each Service */
    bool cloud_down;
    bool details_denied, events_denied;
    bool intent_denied;    /* since the start: the Namespaces and the owners are unknown */
    double policy_seconds; /* how long after a start the Namespaces have been read */
    bool watch_silent;     /* changes are not delivered, and nothing says so */
    struct orphans orphans;

    /* What lbdrift has done, oldest first, across restarts. */
    struct sim_reads reads;
    struct sim_times LIST_OF(double) inventories; /* when each began */
    struct sim_times inventory_ends;
    struct sim_events events;

    double now;
    struct sim_services services;
    struct monitor *monitor; /* NULL while lbdrift is stopped */

    /* The simulation's own. */
    struct scheduler_settings settings;
    struct map by_uid;
    struct engine_status status;
    struct rate_limiter *rate_limiter;
    struct fair_share fair_share;
    double started_at;
    struct sim_operation *operations;
};

/* An empty cluster, with lbdrift stopped. The seed decides the jitter of backoffs. */
struct sim *sim_new(struct scheduler_settings settings, long seed);
/* Starts lbdrift, which lists the Services and its own Events. It stops a running one first. */
void sim_start(struct sim *sim);
void sim_stop(struct sim *sim);
void sim_run(struct sim *sim, double seconds);

/* Creates Services with internal load balancers that are in sync. Returns the first. */
struct sim_service *sim_create(struct sim *sim, unsigned count);
void sim_edit_as(struct sim *sim, struct sim_service *service, enum edit edit);
/* The same, with EDIT_DETAILS. */
void sim_edit(struct sim *sim, struct sim_service *service);
void sim_delete(struct sim *sim, struct sim_service *service);
void sim_controller_event(struct sim *sim, const struct sim_service *service,
                          enum controller_transition transition);
/* The API server fails, or comes back and delivers the changes that were missed. */
void sim_cluster_down(struct sim *sim);
void sim_cluster_up(struct sim *sim);

struct instant sim_instant(const struct sim *sim);
/* The reads that included the Service and began at `since` or later. */
struct sim_reads sim_reads_of(const struct sim *sim, const struct sim_service *service,
                              double since);
/* The Events of one kind, without heartbeats. */
struct sim_events sim_events_of(const struct sim *sim, enum own_event_kind kind);
/* The state that the metrics show. */
enum state sim_state_of(const struct sim *sim, const struct sim_service *service);

#define assert_between(value, least, most)                                                         \
    sim_assert_between((value), (least), (most), __FILE__, __LINE__)
void sim_assert_between(double value, double least, double most, const char *file, int line);

#endif
