/* What `run`, `check` and `explain` share: a cluster, its cloud, and what was declared. */
#ifndef LBDRIFT_ENGINE_ENGINE_H
#define LBDRIFT_ENGINE_ENGINE_H

#include "engine/service_store.h"

/* What lasts as long as the process. */
struct runtime {
    const struct options *options;
    struct loop *loop;
    struct manifests *manifests;
    struct rate_limiter *rate_limiter;
    struct call_stats cloud_calls, kube_calls;
    struct kube *kube; /* NULL until runtime_connect() has succeeded */
};

/* Close it even if this fails. */
bool runtime_open(struct runtime *runtime, const struct options *options, struct error *err);
bool runtime_connect(struct runtime *runtime, struct error *err);
void runtime_close(struct runtime *runtime);
/* The only namespace in scope, or NULL. */
const char *runtime_namespace(const struct runtime *runtime);

typedef void engine_done_fn(void *user, const struct error *err);

struct engine {
    struct runtime *runtime;
    const struct provider *provider; /* these four are set once it has opened */
    struct cloud *cloud;
    struct intent *intent;
    struct service_store *service_store;

    bool has_inventory;
    double inventory_began_at;    /* of the last complete one, by the steady clock */
    struct error inventory_error; /* of the last attempt */

    struct step *step; /* the opening or the stocktaking that is under way */
};

/* Finds out which cloud this is, and opens it. After an error, all that is left is to free it.
 * `done` may do that. The caller then starts the registry. */
struct engine *engine_open(struct runtime *runtime, engine_done_fn *done, void *user);
/* After every inspection has been freed. Accepts NULL. */
void engine_free(struct engine *engine);

/* Takes the cloud's inventory, and brings declared intent up to date. One at a time. */
void engine_take_inventory(struct engine *engine, engine_done_fn *done, void *user);
/* Ends that without calling back, as a failure. */
void engine_cancel_inventory(struct engine *engine, const struct error *why);

/* False when they cannot be judged. `err` says why, unless that is just the narrowed scope. */
bool engine_find_orphans(struct engine *engine, struct arena *arena, struct orphans *orphans,
                         struct error *err);

#endif
