#include "base/token_bucket.h"

#include <math.h>

struct token_bucket token_bucket_new(double per_second, double burst)
{
    return (struct token_bucket){.per_second = per_second, .burst = burst, .tokens = burst};
}

static void refill(struct token_bucket *bucket, double now)
{
    bucket->tokens =
        fmin(bucket->tokens + (now - bucket->counted_at) * bucket->per_second, bucket->burst);
    bucket->counted_at = now;
}

double token_bucket_wait(struct token_bucket *bucket, double tokens, double now)
{
    refill(bucket, now);
    return (tokens - bucket->tokens) / bucket->per_second;
}

void token_bucket_take(struct token_bucket *bucket, double now)
{
    refill(bucket, now);
    bucket->tokens--;
}
