/* Finds the frontends and public IPs whose Services are gone. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_ORPHANS_H
#define LBDRIFT_AZURE_OBSERVED_ORPHANS_H

#include "azure/api/resource_set.h"
#include "azure/settings.h"

/* Returns false if the cluster's name is unknown, or a candidate is being updated. Nothing in
 * `orphans` points into the resource set. */
bool azure_find_orphans(struct arena *arena, const struct azure_settings *settings,
                        const char *cluster_name, const struct resource_set *resources,
                        struct services services, struct orphans *orphans, struct error *err);

#endif
