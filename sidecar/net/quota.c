#include "quota.h"

#include <math.h>
#include <stdlib.h>

#include "lbdrift/memory.h"

enum { BURST_SECONDS = 10, USUAL_PARALLEL = 16, URGENT_RESERVE = 4, PACED_TOGETHER = 3 };

/* Of the burst. At the default rate, an inventory still leaves room for one Service's read. */
static const double kept_for_others[] = {
    [HTTP_URGENT] = 0, [HTTP_ROUTINE] = 0.4, [HTTP_PACED] = 0.6};

struct quota {
    double per_second, burst;
    double tokens, counted_at;
    double held_until;
    unsigned most_parallel;
};

struct quota *quota_new(struct loop *loop, double per_second)
{
    (void)loop;
    struct quota *quota = memory_zeroed(sizeof *quota);
    quota->per_second = per_second;
    quota->tokens = quota->burst = fmax(per_second * BURST_SECONDS, 1);
    return quota;
}

void quota_limit_parallel(struct quota *quota, unsigned most)
{
    quota->most_parallel = most;
}

unsigned quota_parallel(const struct quota *quota, enum http_priority priority)
{
    unsigned most = quota && quota->most_parallel ? quota->most_parallel : USUAL_PARALLEL;
    /* Slow requests must not hold up a Lease, a Service that has changed, or an inventory. */
    if (priority == HTTP_URGENT)
        return most + URGENT_RESERVE;
    return priority == HTTP_PACED && most > 1 ? most - 1 : most;
}

void quota_free(struct quota *quota)
{
    free(quota);
}

double quota_take(struct quota *quota, enum http_priority priority, double now)
{
    if (now < quota->held_until)
        return quota->held_until - now;
    quota->tokens =
        fmin(quota->tokens + (now - quota->counted_at) * quota->per_second, quota->burst);
    quota->counted_at = now;

    double needed = fmin(1 + quota->burst * kept_for_others[priority], quota->burst);
    if (quota->tokens >= needed) {
        quota->tokens--;
        return 0;
    }
    /* Paced requests go a few together, as waking costs more than a call. */
    double enough = fmin(needed + (priority == HTTP_PACED ? PACED_TOGETHER - 1 : 0), quota->burst);
    return (enough - quota->tokens) / quota->per_second;
}

void quota_hold(struct quota *quota, double until)
{
    quota->held_until = fmax(quota->held_until, until);
}
