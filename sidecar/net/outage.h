/* When to stop waiting for a server that only fails. Without this, each of a thousand queued
 * requests would sit through its own timeouts. Times are steady; all zero is a healthy server. */
#ifndef LBDRIFT_NET_OUTAGE_H
#define LBDRIFT_NET_OUTAGE_H

#include <stdbool.h>

enum { OUTAGE_PATIENCE_SECONDS = 35 };

struct outage {
    bool under_way;
    double since, next_try_at;
    double refuse_until; /* requests fail unsent until then */
};

/* Notes a failed attempt. Returns whether waiting for `next_try_at` would take too long. */
bool outage_extend(struct outage *outage, double started_at, double now, double next_try_at);

#endif
