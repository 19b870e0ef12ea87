/* What lbdrift keeps of an Application, HelmRelease or Kustomization that has a status: what it
 * declares, which Services it created, and how much of its spec has reached them. */
#ifndef LBDRIFT_MANIFEST_GITOPS_OBJECT_H
#define LBDRIFT_MANIFEST_GITOPS_OBJECT_H

#include "manifest/gitops.h"

enum sync_state { SYNC_UNKNOWN, SYNC_SYNCED, SYNC_OUT_OF_SYNC };

struct gitops_member {
    const char *namespace, *name;
    enum sync_state state; /* only Argo CD has one */
};

/* One path of Argo CD's `ignoreDifferences` or a Kustomization's `ignore`. */
struct ignore_rule {
    const char *field;            /* "spec.ignoreDifferences[0]" */
    const char *namespace, *name; /* NULL matches any */
    const char *path;             /* a JSON Pointer without its escapes, or a jq expression */
};

struct gitops_object {
    enum gitops_kind kind;
    const char *namespace, *name;
    const char *title;                /* "Application argocd/edge" */
    const char *parent;               /* the ApplicationSet that generates it, or NULL */
    const char *controller_namespace; /* Argo CD's own, if the status has it */
    const char *storage_namespace;    /* that of a HelmRelease's Secret */

    struct gitops_sources sources;
    /* An Application's sources when it was last compared, and at its last whole sync. They are left
     * out if `sources` declares nothing. */
    struct gitops_sources compared, synced;

    struct gitops_members LIST_OF(struct gitops_member) services;
    /* "KIND NAMESPACE/NAME" of its objects that may create Services in turn. */
    struct strings possible_owners;
    struct ignore_rules LIST_OF(struct ignore_rule) ignore_rules;

    bool has_inventory;     /* it lists its objects */
    bool has_other_targets; /* one is a Gateway, an Ingress or a custom resource */
    bool is_live;           /* its status tells what has been applied */
    bool is_busy;           /* it is not live for the moment, as during a sync */
    bool is_remote;         /* it is for another cluster */
    bool syncs_itself;      /* a change in Git is applied without anyone asking */
};

/* Returns NULL for another kind, or an object without a name. */
struct gitops_object *gitops_object_scan(struct arena *arena, const struct catalogue *catalogue,
                                         const cJSON *json);
/* Returns NULL if the object does not list this Service as its own. */
const struct gitops_member *gitops_find_member(const struct gitops_object *object,
                                               const struct service *service);

enum ignored { IGNORED_NOT, IGNORED_WITH_OTHERS, IGNORED_BY_NAME };
/* Says whether the object leaves this key of the Service alone, and sets `*field` to the rule. */
enum ignored gitops_ignores(const struct gitops_object *object, const struct service *service,
                            const char *key, const char **field);

#endif
