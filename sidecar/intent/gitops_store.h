/* Reads and keeps the objects of one kind of Argo CD or Flux. Their metadata shows which have
 * changed, and only those are read in full. */
#ifndef LBDRIFT_INTENT_GITOPS_STORE_H
#define LBDRIFT_INTENT_GITOPS_STORE_H

#include <stdint.h>

#include "intent/api_calls.h"
#include "manifest/gitops_object.h"

struct gitops_record {
    /* Both are NULL if the object is absent, or if no load balancer needs it. */
    struct arena *arena;
    const struct gitops_object *object;
    char *services;    /* each "namespace/name" that it lists, separated by spaces; or NULL */
    char *failure;     /* why the last read failed, or NULL */
    uint64_t version;  /* of its UID and resource version; 0 if it is absent or was not read */
    uint64_t digest;   /* of what it declares */
    double changed_at; /* the wall time at which that last changed */
    double read_at, seen_at; /* steady times: in full, and at all */
    char key[];              /* "namespace/name" */
};

struct gitops_store {
    struct map records;
    char *failure;    /* why the kind could not be discovered or listed, or NULL */
    double listed_at; /* the steady time of the last list of all objects, or 0 */
    unsigned changes; /* counts every change to a record's `object` */
    bool is_served;
    bool is_out_of_reach; /* the kind is not served, or discovering it is denied */
};

struct gitops_query {
    const char *api_version, *kind;
    const char *unreadable; /* says in the log what a denial hides */
    struct strings wanted;  /* the keys of the objects to bring up to date */
    bool finds_all;         /* also look at all others, and keep those that list a load balancer */
    const char *usual_namespace; /* where to list if that is denied for the whole cluster */
};

/* The query's texts must live as long as the arena of the calls. */
void gitops_store_refresh(struct api_calls *calls, struct gitops_store *store,
                          struct gitops_query query);
/* Replaces a record's object. NULL means that it is gone. */
void gitops_store_put(struct intent *intent, struct gitops_store *store, const char *key,
                      const cJSON *json, bool is_wanted);
/* Frees the records whose keys are not in `needed`. With `only_objects` they stay, without their
 * objects, so that they are not read again. */
void gitops_store_prune(struct gitops_store *store, const struct map *needed, bool only_objects);

#endif
