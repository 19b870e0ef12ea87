/* A cache of the cluster's Services and their controllers' Events, filled by list and watch. */
#ifndef LBDRIFT_ENGINE_SERVICE_STORE_H
#define LBDRIFT_ENGINE_SERVICE_STORE_H

#include "engine/controller_events.h"
#include "intent/intent.h"

/* Any callback may be NULL. None may free the store. */
struct service_store_observer {
    /* `before` is NULL for a Service that has come into scope, and `after` for one that has left
     * it. `after` stays valid until it comes back as `before`. */
    void (*changed)(void *user, const struct service *before, const struct service *after);
    void (*controller_changed)(void *user, const char *uid, enum controller_transition transition);
    /* Called for each of lbdrift's own Events in the first list, and then at the end of that list.
     * The end may come after the store has become current. */
    void (*own_event)(void *user, const cJSON *event);
    void (*own_events_listed)(void *user);
    /* `err` is NULL when the store has become current. After an error it may be stale. */
    void (*status)(void *user, const struct error *err);
    void *user;
};

struct service_store_options {
    struct kube *kube;
    const struct provider *provider;
    struct intent *intent;
    const char *namespace; /* NULL: all */
    const char *name;      /* these two narrow the scope, and may be NULL */
    const struct selector *selector;
};

struct service_store;
struct service_store *service_store_new(const struct service_store_options *options);
/* Does not call the observer. Accepts NULL. */
void service_store_free(struct service_store *store);
/* Lists the Services and Events, and with `watch` keeps them up to date. Without `watch`, call it
 * again to list again. */
void service_store_start(struct service_store *store, bool watch,
                         struct service_store_observer observer);
/* Whether the store is up to date. Events that are denied or keep failing do not count against
 * that, because only `sync-failed` needs them. */
bool service_store_current(const struct service_store *store);
bool service_store_events_failing(const struct service_store *store);

/* The Services are borrowed until the loop runs again. A Service is in scope if it is selected and
 * asks for a load balancer. */
struct services service_store_all(const struct service_store *store, struct arena *arena);
struct services service_store_in_scope(const struct service_store *store, struct arena *arena);
const struct service *service_store_find(const struct service_store *store, const char *namespace,
                                         const char *name);
struct controller_events service_store_controller_events(const struct service_store *store,
                                                         struct arena *arena, const char *uid);

#endif
