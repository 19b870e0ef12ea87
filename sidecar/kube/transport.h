/* The lower level of the client, for lists and watches, which parse their replies themselves. */
#ifndef LBDRIFT_KUBE_TRANSPORT_H
#define LBDRIFT_KUBE_TRANSPORT_H

#include "kube/client.h"
#include "kube/kubeconfig.h"

const struct access *kube_access(const struct kube *kube);

struct kube_exchange {
    struct kube_request request;
    const char *query; /* more parameters for the path, or NULL */
    /* Set this for a watch. The reply that `done` gets then has no body. */
    void (*on_line)(void *user, const char *line, size_t length);
    http_done_fn *done; /* an error says which server or credential is at fault */
    void *user;
};

void kube_exchange(struct kube *kube, struct http_group *group,
                   const struct kube_exchange *exchange);

#endif
