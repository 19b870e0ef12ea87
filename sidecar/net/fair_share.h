/* Decides which priority sends the next request. The highest goes first, but none starves: one that
 * has been passed over for long borrows the highest rank now and then. If all three are always
 * waiting, they get 40%, 40% and 20% of the rate. Pure. */
#ifndef LBDRIFT_NET_FAIR_SHARE_H
#define LBDRIFT_NET_FAIR_SHARE_H

#include "lbdrift/http.h"

enum { HTTP_PRIORITIES = HTTP_BACKGROUND + 1 };

/* All zero is a fresh one. */
struct fair_share {
    unsigned passed_over[HTTP_PRIORITIES];
};

struct turn {
    bool waiting[HTTP_PRIORITIES]; /* set by the caller */
    enum http_priority priority;   /* whose turn it is */
    enum http_priority rank;       /* what the rate limiter is to count it as */
};

/* Fills in `priority` and `rank`. Returns false if nothing is waiting. */
bool fair_share_choose(const struct fair_share *share, struct turn *turn);
/* Call this when the chosen request has been sent. */
void fair_share_record(struct fair_share *share, const struct turn *turn);

#endif
