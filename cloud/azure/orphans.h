/* Which cluster a view shows, and what its Services have left behind. Pure. */
#ifndef LBDRIFT_AZURE_ORPHANS_H
#define LBDRIFT_AZURE_ORPHANS_H

#include "config.h"
#include "view.h"

struct bases LIST_OF(struct base);

/* The name that the controller gives the cluster, from the resources of the Services with these
 * bases. NULL if nothing tells, or if the evidence disagrees. */
const char *azure_cluster_name(struct arena *arena, const struct azure_config *config,
                               const struct view *view, struct bases bases);

/* False if it cannot be told now. Nothing in `orphans` points into the view. */
bool azure_find_orphans(struct arena *arena, const struct azure_config *config,
                        const char *cluster_name, const struct view *view, struct services services,
                        struct orphans *orphans, struct error *err);

#endif
