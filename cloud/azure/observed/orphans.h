/* Which cluster a view shows, and what its Services have left behind. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_ORPHANS_H
#define LBDRIFT_AZURE_OBSERVED_ORPHANS_H

#include "azure/api/resource_set.h"
#include "azure/settings.h"

/* False if it cannot be told now. Nothing in `orphans` points into the view. */
bool azure_find_orphans(struct arena *arena, const struct azure_settings *settings,
                        const char *cluster_name, const struct resource_set *resources,
                        struct services services, struct orphans *orphans, struct error *err);

#endif
