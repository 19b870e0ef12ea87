/* Where the cluster's resources are, from flags, azure.json, the environment and Nodes. */
#ifndef LBDRIFT_AZURE_SETTINGS_H
#define LBDRIFT_AZURE_SETTINGS_H

#include "azure/api/resource_id.h"
#include "azure/auth/credentials.h"
#include "lbdrift/cloud.h"

/* NULL is "not known". All zero stands for no cloud at all, as in `lint`. */
struct azure_settings {
    const char *endpoint; /* with no final slash */
    const char *subscription;
    const char *group, *balancer_group, *nsg_group, *pls_group;
    const char *cluster_name; /* from the flag */
    bool nodes_in_group;      /* Nodes show that `balancer_group` is this cluster's */
    bool aks;                 /* and that AKS runs it */
    struct azure_login login;

    /* Only azure.json tells these. */
    const char *sku; /* in lower case */
    const char *subnet, *nsg_name;
    struct strings balancer_names; /* that replace the cluster's */
    struct pairs tags;
    const char *shared_probe_path; /* set only in the shared mode */
    int shared_probe_port;
};

extern const struct cloud_flag azure_flags[];
unsigned azure_recognise(const struct cloud_hints *hints);

/* Reads `hints->config_file`, if there is one, and the environment. */
bool azure_settings_load(struct arena *arena, const struct cloud_hints *hints,
                         struct azure_settings *settings, struct error *err);

/* What the text of an azure.json says. `*cloud` is its name for the sovereign cloud, or NULL. */
bool azure_settings_parse(struct arena *arena, const char *file_name, const char *text,
                          struct azure_settings *settings, const char **cloud, struct error *err);

/* The list of load balancers, and the security group or the list that holds it. */
struct resource_id azure_balancer_list_id(const struct azure_settings *settings);
struct resource_id azure_nsg_id(const struct azure_settings *settings);

#endif
