/* An identity, as the HTTP driver sees it. */
#ifndef LBDRIFT_NET_IDENTITY_USE_H
#define LBDRIFT_NET_IDENTITY_USE_H

#include "lbdrift/identity.h"
#include "net/chain.h"

struct identity_waiter {
    struct chain link;
    struct timer *wake; /* started when a fetch ends */
};

/* The credential, borrowed until the loop goes on, and which edition of it this is. Or NULL: with
 * `err` set if there is none to be had, else until `waiter` is woken. */
const struct credential *identity_credential(struct identity *identity,
                                             struct identity_waiter *waiter, unsigned *edition,
                                             struct error *err);

void identity_accepted(struct identity *identity, unsigned edition);
/* Returns whether another try would be made with a newer credential. */
bool identity_refused(struct identity *identity, unsigned edition);

#endif
