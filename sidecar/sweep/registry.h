/* The cluster's Services, and what their controllers' Events say: listed, or listed and watched. */
#ifndef LBDRIFT_SWEEP_REGISTRY_H
#define LBDRIFT_SWEEP_REGISTRY_H

#include "intent/intent.h"
#include "options.h"
#include "sweep/histories.h"

/* A member may be NULL. None may free the registry. */
struct registry_observer {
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

struct registry_options {
    struct kube *kube;
    const struct provider *provider;
    struct intent *intent;
    const char *namespace; /* NULL: all */
    const char *name;      /* these two narrow the scope, and may be NULL */
    const struct selector *selector;
};

struct registry;
struct registry *registry_new(const struct registry_options *options);
/* Tells the observer nothing. Accepts NULL. */
void registry_free(struct registry *registry);
/* Lists, and with `watch` goes on. Without it, call again to list again. */
void registry_follow(struct registry *registry, bool watch, struct registry_observer observer);
/* It does not wait for Events that are denied or keep failing, as only `sync-failed` needs them. */
bool registry_current(const struct registry *registry);
bool registry_events_fail(const struct registry *registry);

/* The Services are borrowed until the loop runs again. In scope are those that are selected and
 * ask for a load balancer. */
struct services registry_all(const struct registry *registry, struct arena *arena);
struct services registry_in_scope(const struct registry *registry, struct arena *arena);
const struct service *registry_find(const struct registry *registry, const char *namespace,
                                    const char *name);
struct history registry_history(const struct registry *registry, struct arena *arena,
                                const char *uid);

#endif
