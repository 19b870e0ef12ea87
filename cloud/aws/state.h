/* The AWS provider's state, and its jobs. */
#ifndef LBDRIFT_AWS_STATE_H
#define LBDRIFT_AWS_STATE_H

#include "api.h"
#include "match.h"

struct cloud {
    struct arena *arena;
    struct settings settings;
    struct identity *identity;
    struct api api;
    struct inventory *inventory; /* NULL until one is complete */
    struct cluster cluster;      /* in the inventory's arena */
};

void aws_take_inventory(struct cloud *cloud, struct services services, const struct cloud_job *job);
void aws_glance(struct cloud *cloud, struct arena *arena, struct comparison *comparison);
void aws_read(struct cloud *cloud, struct comparison *comparisons, size_t count, bool live,
              const struct cloud_job *job);

#endif
