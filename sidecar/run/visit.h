/* One read of some subjects, up to the Events that come of it. */
#ifndef LBDRIFT_RUN_VISIT_H
#define LBDRIFT_RUN_VISIT_H

#include "run/monitor.h"

struct visit;
struct visit_plan {
    bool live;
    enum http_priority priority;
    void (*done)(void *user, struct visit *visit); /* from the loop; it may free the visit */
    void *user;
};

/* Subjects may change or go while it is under way. */
struct visit *visit_start(struct monitor *monitor, struct subject *const *subjects, unsigned count,
                          struct visit_plan plan);
/* Accepts NULL. */
void visit_free(struct visit *visit);

#endif
