/* From Services to their assessments: declared intent, the cloud, then the comparison. */
#ifndef LBDRIFT_ENGINE_BATCH_H
#define LBDRIFT_ENGINE_BATCH_H

#include "engine/engine.h"

/* The evidence about one Service, and the assessment that follows from it. */
struct evaluation {
    const struct service *service;
    struct comparison *comparison;
    struct declared declared;
    /* Its Namespace, or an enabled source of its intent, is denied or out of reach. */
    bool lacks_namespace, lacks_source;
    struct controller_events controller_events;
    struct evidence evidence;
    struct assessment assessment;
};

/* False for a Service that only has leftover annotations and no load balancer. Reports and metrics
 * leave it out. */
bool evaluation_is_reported(const struct evaluation *evaluation);

/* Evaluates the Service against the last inventory, with no call. Borrows `service`. */
struct evaluation *engine_evaluate_cached(struct engine *engine, struct arena *arena,
                                          const struct service *service);

struct batch;
struct batch_plan {
    bool live; /* read intent and load balancers again, instead of using the inventory */
    enum http_priority priority;
    void (*done)(struct batch *batch);
    void *user;
};

/* The caller may use `arena` and `group` for work that must end with the batch. */
struct batch {
    struct engine *engine;
    struct batch_plan plan;
    struct arena *arena;
    struct http_group *group;
    /* In the order of the Services, and complete once `done` is called. */
    struct evaluation *evaluations;
    unsigned count;
    struct comparison *to_read; /* the comparisons that the provider reads */
    unsigned read_count;
    struct cloud_job job;
};

/* Copies the Services. `done` is called once, from the loop, and may free the batch. */
struct batch *batch_start(struct engine *engine, struct services services, struct batch_plan plan);
/* Cancels the batch if it is still under way. Accepts NULL. */
void batch_free(struct batch *batch);

#endif
