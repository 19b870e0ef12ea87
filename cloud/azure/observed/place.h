/* Tells the wrong subscription, resource group or cloud from a cluster whose frontends are all
 * gone. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_PLACE_H
#define LBDRIFT_AZURE_OBSERVED_PLACE_H

#include "azure/api/resource_set.h"
#include "azure/settings.h"

/* What shows that a resource is of one of the Services. It is copied, because they may change while
 * the inventory is taken. */
struct place_evidence {
    struct strings name_prefixes, addresses;
};
struct place_evidence azure_place_evidence(struct arena *arena, struct services services);

/* Returns false if nothing of the Services is in `resources` and the Nodes are elsewhere. `*found`
 * stays true once something was, as the settings never change. */
bool azure_check_place(const struct azure_settings *settings, const struct resource_set *resources,
                       struct place_evidence evidence, bool *found, struct error *err);

/* The cause of an absence while nothing shows that the place is the right one; otherwise NULL. */
const char *azure_doubt_about_place(struct arena *arena, const struct azure_settings *settings,
                                    bool found);

#endif
