/* A token bucket that is given the time, in seconds of any clock that never jumps. */
#ifndef LBDRIFT_BASE_TOKEN_BUCKET_H
#define LBDRIFT_BASE_TOKEN_BUCKET_H

struct token_bucket {
    double per_second, burst;
    double tokens, counted_at;
};

/* A full bucket. */
struct token_bucket token_bucket_new(double per_second, double burst);
/* Seconds until it holds that many tokens: zero or less if it does now. */
double token_bucket_wait(struct token_bucket *bucket, double tokens, double now);
/* Takes one token. The count may go below zero, which lengthens the next wait. */
void token_bucket_take(struct token_bucket *bucket, double now);

#endif
