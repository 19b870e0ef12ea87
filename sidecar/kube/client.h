/* The API server: finding it, and single requests and lists. */
#ifndef LBDRIFT_KUBE_CLIENT_H
#define LBDRIFT_KUBE_CLIENT_H

#include "lbdrift/cloud.h"
#include "lbdrift/json.h"

struct kube;

/* As kubectl, then in-cluster. Reads files and calls nobody. `kubeconfig` and `context` may be
 * NULL. Free every group, mirror, lease and writer before closing it. */
struct kube *kube_open(struct loop *loop, const char *kubeconfig, const char *context,
                       struct call_stats *call_stats, struct error *err);
/* Accepts NULL. */
void kube_close(struct kube *kube);
struct loop *kube_loop(const struct kube *kube);
/* The context's namespace, or the Pod's, or "default". */
const char *kube_namespace(const struct kube *kube);

struct kube_request {
    const char *method;    /* NULL: GET. PATCH is a merge patch. */
    const char *path;      /* with its query, already encoded */
    const char *operation; /* RBAC's verb and resource: "list services" */
    const char *body;
    bool metadata_only;
    double once_within; /* seconds for a single attempt; 0: the usual deadline and retries */
};

/* Exactly one of the two is set, and is borrowed. */
typedef void kube_done_fn(void *user, const cJSON *object, const struct error *err);
/* Copies `request`; see http_send(). */
void kube_send(struct kube *kube, struct http_group *group, const struct kube_request *request,
               kube_done_fn *done, void *user);

/* A list in pages. Its state lives in `arena`: end it early by cancelling the group, then freeing
 * that. `each` must do neither. A list that has to start over repeats its items. */
struct kube_listing {
    struct kube_request request;
    void (*each)(void *user, const cJSON *item);
    void (*done)(void *user, const struct error *err); /* NULL: it was complete */
    void *user;
    void (*starting_over)(void *user); /* optional */
    const char **version; /* optional: gets the list's resourceVersion, or NULL, before `done` */
};
void kube_list(struct kube *kube, struct arena *arena, struct http_group *group,
               const struct kube_listing *listing);

/* Adds the API server's URL, the credential plugin and what a few Nodes say to `hints`. Nodes that
 * may not be listed are no error. */
void kube_gather_hints(struct kube *kube, struct arena *arena, struct http_group *group,
                       struct cloud_hints *hints, void (*done)(void *user, const struct error *err),
                       void *user);

#endif
