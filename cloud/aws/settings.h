/* Which region and cluster this is, as far as flags, files and the environment say. */
#ifndef LBDRIFT_AWS_SETTINGS_H
#define LBDRIFT_AWS_SETTINGS_H

#include "aws/auth/profile.h"

/* Absent text is NULL. */
struct settings {
    const char *region, *cluster_name;
    bool cluster_name_guessed; /* from the kubeconfig, so tags may overrule it */

    /* From the cloud controller's config. */
    const char *role_arn;
    const char *classic_group;
    bool has_config, manages_nlb_groups;
    bool never_shared_probe, always_shared_probe;
    const char *shared_probe_port, *shared_probe_path;
};

bool aws_settings_load(struct arena *arena, const struct cloud_hints *hints,
                       const struct aws_profile *profile, struct settings *settings,
                       struct error *err);

/* The region that the Nodes, the API server's address or the cluster's ARN is in, or NULL. */
const char *aws_region_of_cluster(struct arena *arena, const struct cloud_hints *hints);
/* The region in a load balancer's DNS name; NULL for any other address. */
const char *aws_region_of_hostname(struct arena *arena, const char *hostname);
/* The account of the cluster's ARN in the kubeconfig, else of its plugin's role, else NULL. */
const char *aws_account_of_kubeconfig(struct arena *arena, const struct cloud_hints *hints);

unsigned aws_recognise(const struct cloud_hints *hints);

#endif
