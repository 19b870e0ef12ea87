/* Decides when to stop waiting for a server that keeps failing. Without it, each of a thousand
 * queued requests would wait for its own timeouts. Times come from clock_steady(). A zeroed breaker
 * is closed, which means that the server is healthy. */
#ifndef LBDRIFT_NET_CIRCUIT_BREAKER_H
#define LBDRIFT_NET_CIRCUIT_BREAKER_H

#include <stdbool.h>

enum { CIRCUIT_BREAKER_TRIP_SECONDS = 35 };

struct circuit_breaker {
    bool failing;
    double since, next_try_at;
    double open_until; /* until then, requests fail without being sent */
};

/* Records a failed attempt. If the failures would have lasted too long by `next_try_at`, it opens
 * the breaker and returns true. */
bool circuit_breaker_record_failure(struct circuit_breaker *breaker, double started_at, double now,
                                    double next_try_at);

#endif
