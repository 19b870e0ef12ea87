#include "net/rate_limiter.h"

#include <math.h>
#include <stdlib.h>

#include "lbdrift/memory.h"

enum { BURST_SECONDS = 10, DEFAULT_PARALLEL = 16, URGENT_RESERVE = 4, BACKGROUND_BATCH = 3 };

/* The share of the burst that each priority must leave to the higher ones. At the default rate, an
 * inventory still leaves enough for one Service's read. */
static const double reserved_share[] = {
    [HTTP_URGENT] = 0, [HTTP_ROUTINE] = 0.4, [HTTP_BACKGROUND] = 0.6};

struct rate_limiter {
    double per_second, burst;
    double tokens, counted_at;
    double held_until;
    unsigned most_parallel;
};

struct rate_limiter *rate_limiter_new(struct loop *loop, double per_second)
{
    (void)loop;
    struct rate_limiter *rate_limiter = memory_zeroed(sizeof *rate_limiter);
    rate_limiter->per_second = per_second;
    rate_limiter->tokens = rate_limiter->burst = fmax(per_second * BURST_SECONDS, 1);
    return rate_limiter;
}

void rate_limiter_limit_parallel(struct rate_limiter *rate_limiter, unsigned most)
{
    rate_limiter->most_parallel = most;
}

unsigned rate_limiter_parallel(const struct rate_limiter *rate_limiter, enum http_priority priority)
{
    unsigned most = rate_limiter && rate_limiter->most_parallel ? rate_limiter->most_parallel
                                                                : DEFAULT_PARALLEL;
    /* Slow requests must not hold up a Lease, a Service that has changed, or an inventory. */
    if (priority == HTTP_URGENT)
        return most + URGENT_RESERVE;
    return priority == HTTP_BACKGROUND && most > 1 ? most - 1 : most;
}

void rate_limiter_free(struct rate_limiter *rate_limiter)
{
    free(rate_limiter);
}

double rate_limiter_take(struct rate_limiter *rate_limiter, enum http_priority priority, double now)
{
    if (now < rate_limiter->held_until)
        return rate_limiter->held_until - now;
    rate_limiter->tokens =
        fmin(rate_limiter->tokens + (now - rate_limiter->counted_at) * rate_limiter->per_second,
             rate_limiter->burst);
    rate_limiter->counted_at = now;

    double needed = fmin(1 + rate_limiter->burst * reserved_share[priority], rate_limiter->burst);
    if (rate_limiter->tokens >= needed) {
        rate_limiter->tokens--;
        return 0;
    }
    /* Background requests wait for a few tokens at once, because waking the process costs more than
     * a call. */
    double enough = fmin(needed + (priority == HTTP_BACKGROUND ? BACKGROUND_BATCH - 1 : 0),
                         rate_limiter->burst);
    return (enough - rate_limiter->tokens) / rate_limiter->per_second;
}

void rate_limiter_hold(struct rate_limiter *rate_limiter, double until)
{
    rate_limiter->held_until = fmax(rate_limiter->held_until, until);
}
