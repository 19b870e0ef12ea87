/* From Services to their assessments: declared intent, the cloud, then the comparison. */
#ifndef LBDRIFT_ENGINE_BATCH_H
#define LBDRIFT_ENGINE_BATCH_H

#include "engine/engine.h"

/* One Service's evidence, and what it comes to. */
struct evaluation {
    const struct service *service;
    struct comparison *comparison;
    struct declared declared;
    struct controller_events controller_events;
    struct evidence evidence;
    struct assessment assessment;
};

/* False for a Service whose annotations are leftovers, with no load balancer behind them. */
bool evaluation_counts(const struct evaluation *evaluation);

/* From the last inventory, with no call. It borrows `service`. */
struct evaluation *engine_evaluate_cached(struct engine *engine, struct arena *arena,
                                          const struct service *service);

struct batch;
struct batch_plan {
    bool live; /* read intent and the load balancers anew, rather than trust the last stock */
    enum http_priority priority;
    void (*done)(struct batch *batch);
    void *user;
};

/* The caller may use `arena` and `group` for work that is to end with the inspection. */
struct batch {
    struct engine *engine;
    struct batch_plan plan;
    struct arena *arena;
    struct http_group *group;
    struct evaluation
        *evaluations; /* in the order of the Services; complete once `done` is called */
    unsigned count;
    struct cloud_job job;
};

/* Copies the Services. `done` comes once, from the loop, and may free the inspection. */
struct batch *batch_start(struct engine *engine, struct services services, struct batch_plan plan);
/* At any time. Accepts NULL. */
void batch_free(struct batch *batch);

#endif
