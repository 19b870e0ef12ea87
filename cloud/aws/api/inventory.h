/* The region's classic and network load balancers with their owner tags, and the job that lists
 * them. */
#ifndef LBDRIFT_AWS_API_INVENTORY_H
#define LBDRIFT_AWS_API_INVENTORY_H

#include "aws/api/records.h"
#include "lbdrift/cloud.h"

enum index { BY_NAME, BY_DNS_NAME, BY_SERVICE, INDEX_COUNT };

struct inventory {
    struct arena *arena; /* holds this struct too */
    struct balancers sorted[INDEX_COUNT];
};

/* Indexes `balancers`, which live in `arena` and have distinct DNS names. */
struct inventory *aws_inventory_new(struct arena *arena, struct balancers balancers);
/* Returns the load balancers with this key, borrowed. A NULL inventory has none. */
struct balancers aws_inventory_find(const struct inventory *inventory, enum index index,
                                    const char *key);

/* What a failed inventory leaves to the next one. All zero is nothing. */
struct inventory_progress {
    struct listing *listing;  /* the pages that have come, until both lists are complete */
    struct inventory *tagged; /* the load balancers whose tags have come */
};
void aws_inventory_progress_free(struct inventory_progress *progress);

/* The provider's take_inventory(). */
void aws_take_inventory(struct cloud *cloud, struct services services, const struct cloud_job *job);

#endif
