/* Collects what many Services need to read, and sends it in as few calls as possible. */
#ifndef LBDRIFT_AWS_API_BATCH_H
#define LBDRIFT_AWS_API_BATCH_H

#include "aws/api/client.h"

struct batch_item {
    enum operation operation;
    const char *key;
    /* Called for each member of the reply that is about `key`. Returns false if the member is
     * malformed. */
    bool (*fill)(struct arena *arena, const struct xml *member, void *record);
    void *record; /* filled only once if several items share it */
    void (*fail)(const struct batch_item *item, const struct error *err);
    void *owner;
    unsigned id; /* for the owner's use */
};

struct batch;

/* The batch lives in the job's arena. */
struct batch *aws_batch_new(const struct api *api, const struct cloud_job *job);
void aws_batch_add(struct batch *batch, struct batch_item item);
/* Sends the items that were added since the last call, and calls `next` from the loop when all have
 * ended. */
void aws_batch_send(struct batch *batch, loop_fn *next, void *user);

#endif
