/* What `run`, `check` and `explain` share: a cluster, its cloud, and what was declared. */
#ifndef LBDRIFT_SWEEP_SWEEP_H
#define LBDRIFT_SWEEP_SWEEP_H

#include "sweep/registry.h"

/* What lasts as long as the process. */
struct site {
    const struct options *options;
    struct loop *loop;
    struct manifests *manifests;
    struct quota *quota;
    struct tally cloud_calls, kube_calls;
    struct kube *kube; /* NULL until site_connect() has succeeded */
};

/* Close it even if this fails. */
bool site_open(struct site *site, const struct options *options, struct error *err);
bool site_connect(struct site *site, struct error *err);
void site_close(struct site *site);
/* The only namespace in scope, or NULL. */
const char *site_namespace(const struct site *site);

typedef void sweep_done_fn(void *user, const struct error *err);

struct sweep {
    struct site *site;
    const struct provider *provider; /* these four are set once it has opened */
    struct cloud *cloud;
    struct intent *intent;
    struct registry *registry;

    bool has_inventory;
    double inventory_began_at;    /* of the last complete one, by the steady clock */
    struct error inventory_error; /* of the last attempt */

    struct step *step; /* the opening or the stocktaking that is under way */
};

/* Finds out which cloud this is, and opens it. After an error, all that is left is to free it.
 * `done` may do that. The caller then starts the registry. */
struct sweep *sweep_open(struct site *site, sweep_done_fn *done, void *user);
/* After every inspection has been freed. Accepts NULL. */
void sweep_free(struct sweep *sweep);

/* Takes the cloud's inventory, and brings declared intent up to date. One at a time. */
void sweep_take_stock(struct sweep *sweep, sweep_done_fn *done, void *user);
/* Ends that without calling back, as a failure. */
void sweep_abandon_stock(struct sweep *sweep, const struct error *why);

/* False when they cannot be judged. `err` says why, unless that is just the narrowed scope. */
bool sweep_find_orphans(struct sweep *sweep, struct arena *arena, struct orphans *orphans,
                        struct error *err);

#endif
