/* From Services to their assessments: declared intent, the cloud, then the comparison. */
#ifndef LBDRIFT_SWEEP_INSPECTION_H
#define LBDRIFT_SWEEP_INSPECTION_H

#include "sweep/sweep.h"

/* One Service's evidence, and what it comes to. */
struct appraisal {
    const struct service *service;
    struct comparison *comparison;
    struct declared declared;
    struct history history;
    struct evidence evidence;
    struct assessment assessment;
};

/* False for a Service whose annotations are leftovers, with no load balancer behind them. */
bool appraisal_counts(const struct appraisal *appraisal);

/* From the last inventory, with no call. It borrows `service`. */
struct appraisal *sweep_glance(struct sweep *sweep, struct arena *arena,
                               const struct service *service);

struct inspection;
struct inspection_plan {
    bool fresh; /* read intent and the load balancers anew, rather than trust the last stock */
    enum http_priority priority;
    void (*done)(struct inspection *inspection);
    void *user;
};

/* The caller may use `arena` and `group` for work that is to end with the inspection. */
struct inspection {
    struct sweep *sweep;
    struct inspection_plan plan;
    struct arena *arena;
    struct http_group *group;
    struct appraisal *appraisals; /* in the order of the Services; complete once `done` is called */
    unsigned count;
    struct cloud_job job;
};

/* Copies the Services. `done` comes once, from the loop, and may free the inspection. */
struct inspection *inspection_start(struct sweep *sweep, struct services services,
                                    struct inspection_plan plan);
/* At any time. Accepts NULL. */
void inspection_free(struct inspection *inspection);

#endif
