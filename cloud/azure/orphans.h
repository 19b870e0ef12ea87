/* Which cluster a view shows, and what its Services have left behind. Pure. */
#ifndef LBDRIFT_AZURE_ORPHANS_H
#define LBDRIFT_AZURE_ORPHANS_H

#include "config.h"
#include "view.h"

/* What it takes to tell the cluster's name from a Service's resources. */
struct witness {
    struct base base;
    const char *own_pool; /* that a Local Service has among several load balancers, or NULL */
};
struct witnesses LIST_OF(struct witness);
struct witness azure_witness(struct arena *arena, const struct service *service);

/* The name that the controller gives the cluster. NULL if nothing tells, or if the evidence
 * disagrees. */
const char *azure_cluster_name(struct arena *arena, const struct azure_config *config,
                               const struct view *view, struct witnesses witnesses);

/* False if it cannot be told now. Nothing in `orphans` points into the view. */
bool azure_find_orphans(struct arena *arena, const struct azure_config *config,
                        const char *cluster_name, const struct view *view, struct services services,
                        struct orphans *orphans, struct error *err);

#endif
