/* What `run`, `check` and `explain` share: a cluster, its cloud, and the declared intent. */
#ifndef LBDRIFT_ENGINE_ENGINE_H
#define LBDRIFT_ENGINE_ENGINE_H

#include "engine/backends.h"
#include "engine/runtime.h"
#include "engine/service_store.h"

typedef void engine_done_fn(void *user, const struct error *err);

struct engine {
    struct runtime *runtime;
    const struct provider *provider; /* these are set once engine_open() has succeeded */
    struct cloud *cloud;
    struct intent *intent;
    struct service_store *service_store;
    struct dns_checker *dns;
    struct backend_reader *backends;

    bool has_inventory;
    double inventory_began_at;    /* of the last complete one, by the steady clock */
    struct error inventory_error; /* of the last attempt */

    struct engine_task *task; /* the opening or the inventory that is under way, or NULL */
};

/* Detects the cloud and opens it. The caller then starts the service store. After an error the
 * engine can only be freed, which `done` may do. */
struct engine *engine_open(struct runtime *runtime, engine_done_fn *done, void *user);
/* Free every batch first. Accepts NULL. */
void engine_free(struct engine *engine);

/* Lists the cloud's load balancers and refreshes declared intent. Only one may run at a time. */
void engine_take_inventory(struct engine *engine, engine_done_fn *done, void *user);
/* Marks the inventory as failed. One that is under way is cancelled, and does not call back. */
void engine_fail_inventory(struct engine *engine, const struct error *why);

/* How far the engine's view of the cluster and the cloud can be trusted at the moment. */
struct engine_status {
    bool services_current; /* see service_store_current() */
    bool events_failing;
    bool has_inventory;
    bool inventory_failed;     /* the last attempt */
    double inventory_began_at; /* of the last complete one, by the steady clock */
};
struct engine_status engine_status(const struct engine *engine);
/* Whether the cloud, the Services or their Events cannot be read. */
bool engine_status_is_degraded(struct engine_status status);

/* Returns false if it cannot tell, as when the scope leaves out some Services or a list is stale.
 * `err` is set only if the provider gave a reason. */
bool engine_find_orphans(struct engine *engine, struct arena *arena, struct orphans *orphans,
                         struct error *err);

#endif
