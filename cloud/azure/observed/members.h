/* Which Nodes are in a backend pool, and which the controller must put there. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_MEMBERS_H
#define LBDRIFT_AZURE_OBSERVED_MEMBERS_H

#include "azure/api/records.h"
#include "azure/settings.h"

#define EXCLUSION_LABEL "node.kubernetes.io/exclude-from-external-load-balancers"

enum membership { MEMBER_NO, MEMBER_UNKNOWN, MEMBER_YES };

enum membership azure_membership(struct arena *scratch, const struct pool *pool,
                                 const struct node *node, int family);
/* Whether the Node is an instance of a uniform scale set, and which. */
bool azure_node_instance(struct arena *arena, const struct node *node, struct resource_id *id);
/* Its first InternalIP of that family, or NULL. */
const char *azure_node_address(const struct node *node, int family);

/* Whether a label or its providerID keeps the Node out of pools. */
bool azure_node_is_excluded(const struct azure_settings *settings, const struct node *node);
/* Any other Node may be in a pool or not. */
bool azure_node_is_required(const struct azure_settings *settings, const struct backends *backends,
                            const struct node *node, int family);

/* The addresses of the pool's required Nodes that have not changed within the grace period. Takes
 * NULL for `backends` and `pool`. */
struct strings azure_settled_addresses(struct arena *arena, const struct azure_settings *settings,
                                       const struct backends *backends, const struct pool *pool,
                                       int family);

#endif
