/* Which Services are read next. A few that have just changed go first and alone; many share their
 * calls; the paced pass over all the others takes what is left of the quota. */
#ifndef LBDRIFT_RUN_SCHEDULER_H
#define LBDRIFT_RUN_SCHEDULER_H

#include "run/monitor.h"

struct scheduler;
struct scheduler *scheduler_new(struct monitor *monitor);
/* Something may have become due. */
void scheduler_wake(struct scheduler *scheduler);
void scheduler_free(struct scheduler *scheduler);

#endif
