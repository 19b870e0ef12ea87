/* Leader election by a Lease. */
#ifndef LBDRIFT_KUBE_LEASE_H
#define LBDRIFT_KUBE_LEASE_H

#include "kube/client.h"

struct lease;

/* Calls `changed` from the loop whenever this process gains or loses the lead. */
struct lease *lease_start(struct kube *kube, const char *namespace, const char *name,
                          void (*changed)(void *user, bool leading), void *user);
/* This checks the clock, so it is false at once in a process that was frozen for too long. */
bool lease_held(const struct lease *lease);
/* Gives up the lead, so that another need not wait. `done` comes within half a second, and
 * `changed` is not called again. */
void lease_release(struct lease *lease, loop_fn *done, void *user);
/* Accepts NULL. */
void lease_free(struct lease *lease);

#endif
