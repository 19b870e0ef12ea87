/* The scale sets, subnets, routes and metrics that the batches of one pass share. */
#ifndef LBDRIFT_AZURE_API_NETWORK_CACHE_H
#define LBDRIFT_AZURE_API_NETWORK_CACHE_H

#include "azure/api/resource_set.h"

struct network_cache {
    struct resource_set *resources;
    struct traffic_job *jobs; /* that use it now */
    struct map readers;       /* the UIDs of the Services that have used it */
    unsigned references;
    double made_at; /* steady time */
};

/* Returns `*current`, which is first replaced if it is old, or if one of `uids` has used it: then a
 * new pass has begun. The result lives at least as long as `arena`. */
struct network_cache *network_cache_use(struct network_cache **current, struct arena *arena,
                                        struct strings uids, double now);
/* Drops a reference. Accepts NULL. */
void network_cache_release(struct network_cache *cache);

#endif
