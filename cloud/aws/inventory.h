/* The region's classic and network load balancers, with the tags that say whose they are. */
#ifndef LBDRIFT_AWS_INVENTORY_H
#define LBDRIFT_AWS_INVENTORY_H

#include "records.h"

enum index { BY_NAME, BY_DNS_NAME, BY_SERVICE, INDEXES };

struct inventory {
    struct arena *arena; /* holds this struct too */
    struct balancers sorted[INDEXES];
};

/* Indexes `balancers`, which live in `arena` and have distinct DNS names. */
struct inventory *aws_inventory_new(struct arena *arena, struct balancers balancers);
/* Those with this key, borrowed. A NULL inventory has none. */
struct balancers aws_inventory_find(const struct inventory *inventory, enum index index,
                                    const char *key);

#endif
