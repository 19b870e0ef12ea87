/* The HTTP driver's side of the rate limiter that lbdrift/http.h declares. */
#ifndef LBDRIFT_NET_RATE_LIMITER_H
#define LBDRIFT_NET_RATE_LIMITER_H

#include "lbdrift/http.h"

/* Takes a token and returns 0, or returns how many seconds it will take to have one. */
double rate_limiter_take(struct rate_limiter *rate_limiter, enum http_priority priority,
                         double now);
/* Hands out no tokens before `until`. */
void rate_limiter_hold(struct rate_limiter *rate_limiter, double until);

/* A request of this priority starts only while fewer than this are running. Accepts NULL. */
unsigned rate_limiter_parallel(const struct rate_limiter *rate_limiter,
                               enum http_priority priority);

#endif
