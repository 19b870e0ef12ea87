/* Lists a collection and then watches it, like client-go's reflector. It recovers from server
 * restarts, expired resource versions and silent connections. */
#ifndef LBDRIFT_KUBE_REFLECTOR_H
#define LBDRIFT_KUBE_REFLECTOR_H

#include "kube/client.h"

/* Objects are borrowed. Only `listed` and `failed` may free the reflector. */
struct reflector_handler {
    /* A list starts, or starts over. An object that it does not deliver before `listed` has been
     * deleted. */
    void (*listing)(void *user);
    void (*changed)(void *user, const cJSON *object);
    void (*deleted)(void *user, const cJSON *object);
    void (*listed)(void *user);
    /* What was seen may be stale from now until the next `listed` or `resumed`. */
    void (*failed)(void *user, const struct error *err);
    void (*resumed)(void *user);
};

struct reflector_options {
    const char *path;     /* of the collection, with any selectors */
    const char *resource; /* such as "services"; errors use it to name the permission */
    unsigned page_size;   /* optional, as in `struct kube_listing` */
    bool metadata_only;
    bool once; /* one list and no watch; it ends with `listed` or `failed` */
    /* `resumed` follows each `listed`, as soon as a short watch has shown that watches work. */
    bool probes_watch;
    const struct reflector_handler *handler; /* borrowed; a member may be NULL */
    void *user;
};

struct reflector;
/* Copies `options`. After a failure it tries again, at least every 15 s. */
struct reflector *reflector_start(struct kube *kube, const struct reflector_options *options);
/* Accepts NULL. */
void reflector_free(struct reflector *reflector);

#endif
