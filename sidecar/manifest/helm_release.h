/* Decodes one revision of a Helm release. Values may hold passwords, so only watched annotations,
 * their paths and the names of Services are kept, and no error quotes the content. */
#ifndef LBDRIFT_MANIFEST_HELM_RELEASE_H
#define LBDRIFT_MANIFEST_HELM_RELEASE_H

#include "manifest/blocks.h"

enum { HELM_RELEASE_MAX_BYTES = 32 << 20 }; /* after decompression */

struct rendered_service {
    const char *namespace, *name;
    const char *component; /* the values of its component labels, or NULL */
};

struct helm_revision {
    struct block_set declared;
    /* The paths at which the chart's defaults take a Service's annotations or source ranges, as
     * blocks without entries. They are left out if the values declare nothing. */
    struct blocks places;
    struct rendered_services LIST_OF(struct rendered_service) services;
};

/* Decodes what Helm stores: base64 of JSON, which is usually gzipped. The tree has only what
 * helm_release_scan() needs, and the caller deletes it. */
cJSON *helm_release_decode(const char *stored, struct error *err);

/* Finds the blocks in the release's values and in its rendered Services. `name` is for messages,
 * and `namespace` is for a release that states none. */
struct helm_revision *helm_release_scan(struct arena *arena, const struct catalogue *catalogue,
                                        const cJSON *release, const char *name,
                                        const char *namespace);

#endif
