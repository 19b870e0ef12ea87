/* The cluster's Services, and what their controllers' Events say: listed, or listed and watched. */
#ifndef LBDRIFT_ENGINE_SERVICE_STORE_H
#define LBDRIFT_ENGINE_SERVICE_STORE_H

#include "engine/controller_events.h"
#include "intent/intent.h"
#include "options/options.h"

/* A member may be NULL. None may free the registry. */
struct service_store_observer {
    /* `before` is NULL for a Service that has come into scope, and `after` for one that has left
     * it. `after` stays valid until it comes back as `before`. */
    void (*changed)(void *user, const struct service *before, const struct service *after);
    void (*controller_spoke)(void *user, const char *uid, enum history_news news);
    /* Each of lbdrift's own Events in the first list, and that list's end, which may come late. */
    void (*own_event)(void *user, const cJSON *event);
    void (*own_events_listed)(void *user);
    /* With NULL, what is known has become current; with an error, it may be stale from now on. */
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
/* Tells the observer nothing. Accepts NULL. */
void service_store_free(struct service_store *service_store);
/* Lists, and with `watch` goes on. Without it, call again to list again. */
void service_store_follow(struct service_store *service_store, bool watch,
                          struct service_store_observer observer);
/* It does not wait for Events that are denied or keep failing, as only `sync-failed` needs them. */
bool service_store_current(const struct service_store *service_store);
bool service_store_events_fail(const struct service_store *service_store);

/* The Services are borrowed until the loop runs again. In scope are those that are selected and
 * ask for a load balancer. */
struct services service_store_all(const struct service_store *service_store, struct arena *arena);
struct services service_store_in_scope(const struct service_store *service_store,
                                       struct arena *arena);
const struct service *service_store_find(const struct service_store *service_store,
                                         const char *namespace, const char *name);
struct controller_events service_store_history(const struct service_store *service_store,
                                               struct arena *arena, const char *uid);

#endif
