/* The HTTP driver's side of lbdrift/identity.h. */
#ifndef LBDRIFT_NET_IDENTITY_INTERNAL_H
#define LBDRIFT_NET_IDENTITY_INTERNAL_H

#include "lbdrift/identity.h"
#include "net/list.h"

struct identity_waiter {
    struct list link;
    struct timer *wake; /* started when a fetch ends */
};

/* Returns the credential, borrowed until control returns to the loop, and sets `generation`, which
 * grows with each renewal. If there is none it returns NULL, and either sets `err` because the
 * fetch failed, or wakes `waiter` when the current fetch ends. */
const struct credential *identity_credential(struct identity *identity,
                                             struct identity_waiter *waiter, unsigned *generation,
                                             struct error *err);

void identity_accepted(struct identity *identity, unsigned generation);
/* Records that a server refused this generation. Returns whether a retry would use a newer
 * credential. */
bool identity_refused(struct identity *identity, unsigned generation);

#endif
