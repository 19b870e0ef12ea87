/* Services that share an address, or with floating IP off the Nodes. The controller's deny-all rule
 * covers every port of an address, and each of their reconciles sets or removes it. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_NEIGHBOURS_H
#define LBDRIFT_AZURE_OBSERVED_NEIGHBOURS_H

#include "azure/api/resource_set.h"
#include "azure/expected/catalogue.h"
#include "lbdrift/lb.h"

#define DENY_ALL_REASONS KEY_DENY_ALL " or a malformed source range"

void azure_add_neighbour(struct resource_set *inventory, const struct service *service);

enum neighbour_kind { WITH_DENY_ALL, WITHOUT_DENY_ALL, WITHOUT_ALLOW_RULE };

/* The names of the Service's neighbours of one kind, joined for a sentence; NULL if it has none.
 * `inventory` may be NULL. */
const char *azure_neighbours(struct arena *arena, const struct resource_set *inventory,
                             const struct service *service, bool on_nodes,
                             enum neighbour_kind kind);
/* The same for all Services whose deny-all rule names the Nodes. */
const char *azure_services_that_close_nodes(struct arena *arena,
                                            const struct resource_set *inventory);

/* Warns in each expected field if a reconcile of this Service changes who reaches a neighbour. */
void azure_warn_of_neighbours(struct arena *arena, const struct resource_set *inventory,
                              const struct service *service, struct lb *want);

#endif
