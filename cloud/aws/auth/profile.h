/* AWS's shared settings: the environment, then the chosen profile of ~/.aws. */
#ifndef LBDRIFT_AWS_AUTH_PROFILE_H
#define LBDRIFT_AWS_AUTH_PROFILE_H

#include "lbdrift/cloud.h"

struct aws_profile {
    const char *name;
    const char *named_by;  /* "AWS_PROFILE"; NULL for the default profile */
    bool found;            /* in either file */
    struct pairs settings; /* the value that wins comes first */
    bool has_keys;         /* in the credentials file, which beats a credential_process */
};

/* Takes AWS_PROFILE, else the profile of the kubeconfig's credential plugin, else "default". Absent
 * files are no error. */
bool aws_profile_load(struct arena *arena, const struct cloud_hints *hints,
                      struct aws_profile *profile, struct error *err);

/* Logs a warning if the shell's profile is used in place of the kubeconfig's. */
void aws_profile_warn_of_override(const struct cloud_hints *hints,
                                  const struct aws_profile *profile);

/* Reads the files again for the profile that is named. */
bool aws_profile_reload(struct arena *arena, struct aws_profile *profile, struct error *err);

/* The environment's `variable`, else the profile's `key`, else NULL. Empty counts as unset. Either
 * name may be NULL. */
const char *aws_setting(const struct aws_profile *profile, const char *variable, const char *key);
bool aws_setting_is_true(const struct aws_profile *profile, const char *variable, const char *key);

/* AWS_REGION, AWS_DEFAULT_REGION or the profile's, else NULL. */
const char *aws_profile_region(const struct aws_profile *profile);

/* Sets what AWS_CA_BUNDLE or the profile asks for in `options`, which borrows from `profile`. */
void aws_profile_http_options(const struct aws_profile *profile,
                              struct http_client_options *options);

#endif
