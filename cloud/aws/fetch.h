/* Gathers what many Services need to know into the fewest calls. */
#ifndef LBDRIFT_AWS_FETCH_H
#define LBDRIFT_AWS_FETCH_H

#include "api.h"
#include "lbdrift/map.h"

struct fetch {
    enum operation operation;
    const char *key;
    /* Called for each member of the reply that is about `key`. False if it has another shape. */
    bool (*fill)(struct arena *arena, const struct xml *member, void *record);
    void *record; /* one that several fetches share is filled once */
    void (*fail)(const struct fetch *fetch, const struct error *err);
    void *owner;
    unsigned topic; /* the owner's own */
};

struct fetcher;

/* Lives in the job's arena. */
struct fetcher *aws_fetcher_new(const struct api *api, const struct cloud_job *job);
void aws_fetch(struct fetcher *fetcher, struct fetch fetch);
/* Sends all that was asked for since the last time, and calls `next` from the loop at the end. */
void aws_fetch_all(struct fetcher *fetcher, loop_fn *next, void *user);

#endif
