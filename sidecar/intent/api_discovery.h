/* Finds the path at which the API server serves a kind, and caches it. */
#ifndef LBDRIFT_INTENT_API_DISCOVERY_H
#define LBDRIFT_INTENT_API_DISCOVERY_H

#include "intent/api_calls.h"

struct api_resource {
    const char *prefix; /* "/apis/GROUP/VERSION"; NULL if the kind is not served */
    const char *plural;
    const char *name; /* as in RBAC's messages: "PLURAL.GROUP" */
    bool namespaced;
};

/* Exactly one of `resource` and `err` is set. The resource lives in the arena of the calls. */
typedef void api_discovery_fn(void *user, const struct api_resource *resource,
                              const struct error *err);

/* Calls `done` at once if the kind is cached. If the version is no longer served, it tries the
 * group's preferred version. `unreadable` says in the log what a denial hides. The texts must live
 * as long as the arena of the calls. */
void api_discovery_find(struct api_calls *calls, const char *api_version, const char *kind,
                        const char *unreadable, api_discovery_fn *done, void *user);
/* Forgets the kinds that have expired, or all of them. */
void api_discovery_prune(struct intent *intent, bool all);

#endif
