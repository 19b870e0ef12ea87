/* After a restart or a failover, lbdrift's own Events tell which alerts were firing. Restoring
 * those keeps Events from being repeated and alerts from flapping. */
#ifndef LBDRIFT_RUN_RESTORE_H
#define LBDRIFT_RUN_RESTORE_H

#include "run/orphans.h"

struct restore;
/* Borrows `states`, a map from UID to `struct service_state`, and `orphans`. */
struct restore *restore_new(struct map *states, struct orphan_alerts *orphans,
                            double heartbeat_interval);
/* Takes one of lbdrift's own Events. An orphan's alert is restored at once. */
void restore_add_event(struct restore *restore, const cJSON *event, struct instant now);
/* Restores the Services' alerts, and makes those Services due for a live read. Call it once both
 * the Services and the Events have been listed. A finding may have been ignored since its Event, so
 * with `may_wait` an alert waits a few seconds for its Service's policy to be read. Returns false
 * if some are waiting: call it again soon. After a call without `may_wait`, no Event is taken. */
bool restore_apply(struct restore *restore, const struct backend *backend, bool may_wait,
                   struct instant now);
/* Whether a later restore_apply() has work. An alert whose Event had gone without heartbeats may
 * well be ignored, so it waits for its policy for as long as that takes. */
bool restore_has_waiting(const struct restore *restore);
/* Accepts NULL. */
void restore_free(struct restore *restore);

#endif
