/* Reads the endpoints of some Services, and the Nodes. EndpointSlices are listed for each read and
 * never watched, so a rollout costs nothing and no endpoint is kept. */
#ifndef LBDRIFT_ENGINE_BACKENDS_H
#define LBDRIFT_ENGINE_BACKENDS_H

#include "kube/client.h"

struct backend_reader;
/* `only_namespace` is NULL if all may be read. `watch` is as for node_store_new(). */
struct backend_reader *backend_reader_new(struct kube *kube, const char *only_namespace,
                                          bool watch);
/* After every read has ended. Accepts NULL. */
void backend_reader_free(struct backend_reader *reader);

struct backends_read {
    struct arena *arena;
    struct http_group *group;
    struct comparison *comparisons;
    unsigned count;
    bool live;
    double grace;
    loop_fn *done;
    void *user;
};

/* Sets `backends` in each comparison that has `traffic_checks`. Where that fails, it says why. It
 * leaves `traffic_checks` only where the provider has work to do, which takes a ready endpoint.
 * Calls `done` once, from the loop. To cancel, free `group` and then `arena`. */
void backends_read(struct backend_reader *reader, struct backends_read read);

#endif
