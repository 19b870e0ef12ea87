#include "net/rate_limiter.h"

#include <math.h>
#include <stdlib.h>

#include "base/token_bucket.h"
#include "lbdrift/memory.h"

enum { BURST_SECONDS = 10, DEFAULT_PARALLEL = 16, URGENT_RESERVE = 4, BACKGROUND_BATCH = 3 };

/* The share of the burst that each priority must leave to the higher ones. At the default rate, an
 * inventory still leaves enough for one Service's read. */
static const double reserved_share[] = {
    [HTTP_URGENT] = 0, [HTTP_ROUTINE] = 0.4, [HTTP_BACKGROUND] = 0.6};

struct rate_limiter {
    struct token_bucket bucket;
    double per_second, held_until;
    unsigned most_parallel;
};

struct rate_limiter *rate_limiter_new(struct loop *loop, double per_second)
{
    (void)loop;
    struct rate_limiter *rate_limiter = memory_zeroed(sizeof *rate_limiter);
    rate_limiter->per_second = per_second;
    rate_limiter->bucket = token_bucket_new(per_second, fmax(per_second * BURST_SECONDS, 1));
    return rate_limiter;
}

void rate_limiter_limit_parallel(struct rate_limiter *rate_limiter, unsigned most)
{
    rate_limiter->most_parallel = most;
}

void rate_limiter_limit_burst(struct rate_limiter *rate_limiter, double most)
{
    rate_limiter->bucket =
        token_bucket_new(rate_limiter->per_second, fmin(rate_limiter->bucket.burst, most));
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

    struct token_bucket *bucket = &rate_limiter->bucket;
    double needed = fmin(1 + bucket->burst * reserved_share[priority], bucket->burst);
    if (token_bucket_wait(bucket, needed, now) <= 0) {
        token_bucket_take(bucket, now);
        return 0;
    }
    /* Background requests wait for a few tokens at once, because waking the process costs more than
     * a call. */
    if (priority == HTTP_BACKGROUND)
        needed = fmin(needed + (BACKGROUND_BATCH - 1), bucket->burst);
    return token_bucket_wait(bucket, needed, now);
}

void rate_limiter_hold(struct rate_limiter *rate_limiter, double until)
{
    rate_limiter->held_until = fmax(rate_limiter->held_until, until);
}
