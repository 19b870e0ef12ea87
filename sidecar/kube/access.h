/* Where the API server is and how to log in, from kubeconfigs or from inside a Pod. */
#ifndef LBDRIFT_KUBE_ACCESS_H
#define LBDRIFT_KUBE_ACCESS_H

#include "kube/pem.h"
#include "lbdrift/text.h"

struct exec_plugin {
    struct strings words;     /* the command and its arguments; none if there is no plugin */
    struct pairs environment; /* the kubeconfig's */
    const char *request;      /* the value of KUBERNETES_EXEC_INFO */
    const char *install_hint;
};

/* Absent text is NULL. */
struct access {
    const char *cluster_origin; /* for messages: `kubeconfig PATH: cluster "prod"` */
    const char *server;         /* with no slash at the end */
    const char *tls_server_name, *proxy_url;
    struct pem_source authority;
    bool insecure;

    const char *user_origin;
    const char *token, *token_file;
    struct pem_source certificate, key;
    struct exec_plugin plugin;

    const char *namespace;
};

/* As kubectl, then in-cluster.  `kubeconfig` and `context` may be NULL. */
struct access *access_find(struct arena *arena, const char *kubeconfig, const char *context,
                           struct error *err);

#endif
