/* The client of the API server, for single requests and paged lists. */
#ifndef LBDRIFT_KUBE_CLIENT_H
#define LBDRIFT_KUBE_CLIENT_H

#include "lbdrift/cloud.h"
#include "lbdrift/json.h"

struct kube;

/* Finds the API server as kubectl does, or else from inside a Pod. It reads files and makes no
 * requests. `kubeconfig` and `context` may be NULL. Free every group, reflector, lease and Event
 * writer before closing it. */
struct kube *kube_open(struct loop *loop, const char *kubeconfig, const char *context,
                       struct call_stats *call_stats, struct error *err);
/* Accepts NULL. */
void kube_close(struct kube *kube);
struct loop *kube_loop(const struct kube *kube);
/* The context's namespace, or the Pod's, or "default". */
const char *kube_namespace(const struct kube *kube);

/* The kubeconfig's context, or NULL in a Pod. */
const char *kube_context(const struct kube *kube);

struct kube_request {
    const char *method;    /* NULL: GET. PATCH is a merge patch. */
    const char *path;      /* with its query, already encoded */
    const char *operation; /* RBAC's verb and resource: "list services" */
    const char *body;
    bool metadata_only;
    double single_attempt_timeout; /* in seconds; 0: the usual timeout and retries */
};

/* Exactly one of `object` and `err` is set, and it is borrowed. */
typedef void kube_done_fn(void *user, const cJSON *object, const struct error *err);
/* Copies `request`; see http_send(). */
void kube_send(struct kube *kube, struct http_group *group, const struct kube_request *request,
               kube_done_fn *done, void *user);

/* A paged list. Its state lives in `arena`. To end it early, cancel the group and then free the
 * arena; `each` must do neither. A list that has to start over repeats its items. */
struct kube_listing {
    struct kube_request request;
    void (*each)(void *user, const cJSON *item);
    void (*done)(void *user, const struct error *err); /* NULL: it was complete */
    void *user;
    void (*starting_over)(void *user); /* optional */
    /* Optional. With it a throttled list never gives up, and this is called where it would have:
     * on the first page, or after 30 s on a later one. */
    void (*throttled)(void *user, const struct error *err);
    const char **version; /* optional: gets the list's resourceVersion, or NULL, before `done` */
    unsigned page_size;   /* optional: fewer items than usual, because they are large */
};
void kube_list(struct kube *kube, struct arena *arena, struct http_group *group,
               const struct kube_listing *listing);

/* Adds the API server's URL, the credential plugin, and the provider ids and labels of a few Nodes
 * to `hints`. It is not an error if listing Nodes is denied. */
void kube_gather_hints(struct kube *kube, struct arena *arena, struct http_group *group,
                       struct cloud_hints *hints, void (*done)(void *user, const struct error *err),
                       void *user);

#endif
