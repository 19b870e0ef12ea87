/* Where the API server serves a kind. */
#ifndef LBDRIFT_INTENT_DISCOVERY_H
#define LBDRIFT_INTENT_DISCOVERY_H

#include "intent/calls.h"

struct resource {
    const char *prefix; /* "/apis/GROUP/VERSION"; NULL if the kind is not served */
    const char *plural;
    const char *name; /* as in RBAC's messages: "PLURAL.GROUP" */
    bool namespaced;
};

/* Exactly one of the two is set. The resource lives in the calls' arena. */
typedef void discovered_fn(void *user, const struct resource *resource, const struct error *err);

/* Answers at once if it was asked lately. If the version is gone, the group's preferred one stands
 * in. The texts live as long as the calls' arena. */
void discovery_find(struct calls *calls, const char *api_version, const char *kind,
                    discovered_fn *done, void *user);
/* Forgets the answers that are too old to use, or all of them. */
void discovery_prune(struct intent *intent, bool all);

#endif
