/* Where the cluster's resources are, according to flags, azure.json, the environment and Nodes. */
#ifndef LBDRIFT_AZURE_SETTINGS_H
#define LBDRIFT_AZURE_SETTINGS_H

#include "azure/api/resource_id.h"
#include "azure/auth/credentials.h"
#include "lbdrift/cloud.h"

/* NULL means "not known". All zero means that there is no cloud to ask, as in `lint`. */
struct azure_settings {
    const char *endpoint; /* with no final slash */
    const char *subscription;
    const char *group, *balancer_group, *nsg_group, *pls_group;
    const char *cluster_name;    /* from the flag */
    bool nodes_in_group;         /* the Nodes are in `balancer_group` */
    bool aks;                    /* they are, and they have AKS's label */
    const char *nodes_elsewhere; /* where they are instead, and which settings to check */
    struct azure_login login;

    /* These come only from azure.json. */
    const char *sku;                  /* in lower case */
    const char *network_subscription; /* by design not that of the Nodes */
    const char *subnet, *nsg_name;
    const char *vnet, *vnet_group;
    bool several_balancers;
    bool own_public_pools, own_internal_pools; /* a person fills them, not the controller */
    struct strings balancer_names;             /* used instead of the cluster's name */
    struct pairs tags;
    const char *shared_probe_path; /* set only in the shared mode */
    int shared_probe_port;
};

extern const struct cloud_flag azure_flags[];
unsigned azure_recognise(const struct cloud_hints *hints);

/* Reads `hints->config_file`, if there is one, and the environment. */
bool azure_settings_load(struct arena *arena, const struct cloud_hints *hints,
                         struct azure_settings *settings, struct error *err);

/* Parses the text of an azure.json. `*cloud` is the name of its Azure cloud, or NULL. */
bool azure_settings_parse(struct arena *arena, const char *file_name, const char *text,
                          struct azure_settings *settings, const char **cloud, struct error *err);

/* What to read: the list of load balancers; and the NSG, or the list of NSGs if its name is not
 * known. */
struct resource_id azure_balancer_list_id(const struct azure_settings *settings);
struct resource_id azure_nsg_id(const struct azure_settings *settings);

#endif
