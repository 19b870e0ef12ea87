/* Detects the cluster's name from the resources of its Services. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_CLUSTER_H
#define LBDRIFT_AZURE_OBSERVED_CLUSTER_H

#include "azure/api/resource_set.h"
#include "azure/settings.h"

/* What is needed to find a Service's resources, which show the cluster's name. */
struct cluster_evidence {
    struct name_prefix name_prefix;
    const char *own_pool; /* the pool that a Local Service may have to itself, or NULL */
};
struct cluster_evidence_list LIST_OF(struct cluster_evidence);
struct cluster_evidence azure_cluster_evidence(struct arena *arena, const struct service *service);

/* The controller's name for the cluster. NULL if there is no evidence, or if it disagrees. */
const char *azure_detect_cluster_name(struct arena *arena, const struct azure_settings *settings,
                                      const struct resource_set *resources,
                                      struct cluster_evidence_list evidence_list);

/* A backend pool is named after the cluster, even where the load balancer is not. */
const char *azure_cluster_of_pool(struct arena *arena, const char *pool);

#endif
