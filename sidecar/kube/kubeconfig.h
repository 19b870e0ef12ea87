/* Finds the API server's address and the way to log in to it, in kubeconfigs or from inside a Pod.
 * Kubeconfigs are merged as kubectl merges them: the first file to set something wins. */
#ifndef LBDRIFT_KUBE_KUBECONFIG_H
#define LBDRIFT_KUBE_KUBECONFIG_H

#include "kube/pem.h"
#include "lbdrift/json.h"
#include "lbdrift/text.h"

struct exec_plugin {
    struct strings words;     /* the command and its arguments; none if there is no plugin */
    struct pairs environment; /* the kubeconfig's */
    const char *request;      /* the value of KUBERNETES_EXEC_INFO */
    const char *install_hint;
};

/* The address of the API server and the credentials for it. A text that is not set is NULL. */
struct access {
    const char *cluster_origin; /* for messages: `kubeconfig PATH: cluster "prod"` */
    const char *context_name, *cluster_name;
    const char *server; /* with no slash at the end */
    const char *tls_server_name, *proxy_url;
    struct pem_source authority;
    bool insecure;

    const char *user_origin;
    const char *token, *token_file;
    struct pem_source certificate, key;
    struct exec_plugin plugin;

    const char *namespace;
};

/* Looks for a kubeconfig as kubectl does, and then for a Pod's service account. `kubeconfig` and
 * `context` may be NULL. */
struct access *access_find(struct arena *arena, const char *kubeconfig, const char *context,
                           struct error *err);

/* The rest are the steps of access_find() that open no file. The fuzz target calls them
 * directly. */

struct kubeconfig {
    const char *path;
    const cJSON *root;
};
struct kubeconfigs LIST_OF(struct kubeconfig);

/* Parses one more file, unless it is empty. Its tree lives until `arena` is freed. */
bool kubeconfigs_add(struct arena *arena, struct kubeconfigs *files, const char *path,
                     const char *text, struct error *err);
/* Returns NULL if no file sets a current context. */
const char *kubeconfigs_current_context(struct arena *arena, struct kubeconfigs files);
/* Fills in `access`, which borrows nothing from `files`. It is an error if `context_name` is
 * NULL. */
bool kubeconfigs_resolve(struct arena *arena, struct kubeconfigs files, const char *context_name,
                         struct access *access, struct error *err);

#endif
