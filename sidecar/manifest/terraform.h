/* Finds the Services and Helm releases in the output of `terraform show -json`, for a plan or a
 * state. */
#ifndef LBDRIFT_MANIFEST_TERRAFORM_H
#define LBDRIFT_MANIFEST_TERRAFORM_H

#include "lbdrift/json.h"

enum terraform_type {
    TERRAFORM_SERVICE,  /* kubernetes_service or kubernetes_service_v1 */
    TERRAFORM_MANIFEST, /* a kubernetes_manifest that holds a Service */
    TERRAFORM_HELM_RELEASE,
};

/* Borrowed until the callback returns. */
struct terraform_resource {
    enum terraform_type type;
    const char *address;          /* "module.shop.kubernetes_manifest.api" */
    const char *namespace, *name; /* of the Service or the release */
    const char *path;             /* of a Service's annotations; NULL for a release */
    const cJSON *content;         /* those annotations, or the release's merged values */
    const cJSON *source_ranges;   /* a Service's list of them, or NULL */
};

typedef void terraform_fn(void *user, const struct terraform_resource *resource);

/* Calls `each` for every managed Service and Helm release, in any module. */
void terraform_each(const cJSON *document, terraform_fn *each, void *user);

#endif
