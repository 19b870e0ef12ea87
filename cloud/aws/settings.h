/* Which region and cluster this is, as far as flags, files and the environment say. */
#ifndef LBDRIFT_AWS_SETTINGS_H
#define LBDRIFT_AWS_SETTINGS_H

#include "aws/auth/profile.h"

/* Absent text is NULL. */
struct settings {
    const char *region, *cluster_name;
    bool cluster_name_guessed; /* from the kubeconfig, so tags may overrule it */

    /* From the cloud controller's config. */
    const char *classic_group;
    bool has_config, manages_nlb_groups;
    bool never_shared_probe, always_shared_probe;
    const char *shared_probe_port, *shared_probe_path;
};

bool aws_settings_load(struct arena *arena, const struct cloud_hints *hints,
                       const struct aws_profile *profile, struct settings *settings,
                       struct error *err);

unsigned aws_recognise(const struct cloud_hints *hints);

#endif
