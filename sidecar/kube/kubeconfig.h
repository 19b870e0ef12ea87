/* Kubeconfigs, merged as kubectl merges them: the first file to set something wins. */
#ifndef LBDRIFT_KUBE_KUBECONFIG_H
#define LBDRIFT_KUBE_KUBECONFIG_H

#include "kube/access.h"
#include "lbdrift/json.h"

struct kubeconfig {
    const char *path;
    const cJSON *root;
};
struct kubeconfigs LIST_OF(struct kubeconfig);

/* Parses one more file, unless it is empty. Its tree lives until `arena` is freed. */
bool kubeconfigs_add(struct arena *arena, struct kubeconfigs *files, const char *path,
                     const char *text, struct error *err);
/* Or NULL. */
const char *kubeconfigs_current_context(struct arena *arena, struct kubeconfigs files);
/* Fills in `access`, which borrows nothing from `files`. It opens no file. A NULL name is an error.
 */
bool kubeconfigs_resolve(struct arena *arena, struct kubeconfigs files, const char *context_name,
                         struct access *access, struct error *err);

#endif
