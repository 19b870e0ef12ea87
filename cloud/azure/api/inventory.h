/* The inventory: the cluster's load balancers, public IPs, NSGs and Private Link Services. Azure's
 * lists hold every detail, so it can answer for all Services. */
#ifndef LBDRIFT_AZURE_API_INVENTORY_H
#define LBDRIFT_AZURE_API_INVENTORY_H

#include "azure/api/resource_set.h"
#include "lbdrift/cloud.h"

/* It is reference-counted, because a read may outlast the inventory that it began with. */
struct inventory {
    struct arena *arena;
    struct resource_set *resources;
    unsigned references;
    double started_at; /* by clock_steady() */
};

/* Takes a reference, which is dropped when the job's arena is freed. */
void azure_inventory_hold(struct inventory *inventory, const struct cloud_job *job);
/* Drops a reference. Accepts NULL. */
void azure_inventory_release(struct inventory *inventory);

/* The provider's take_inventory(). */
void azure_take_inventory(struct cloud *cloud, struct services services,
                          const struct cloud_job *job);

#endif
