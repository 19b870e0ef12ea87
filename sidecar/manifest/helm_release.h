/* One revision of a Helm release, decoded and reduced. Of its content only watched annotations,
 * their paths and the names of Services are kept, and no error quotes any of it. Pure. */
#ifndef LBDRIFT_MANIFEST_HELM_RELEASE_H
#define LBDRIFT_MANIFEST_HELM_RELEASE_H

#include "manifest/source.h"

enum { REVISION_MOST_BYTES = 32 << 20 }; /* unpacked */

struct rendered_service {
    const char *namespace, *name;
    const char *component; /* its labels of that name, or NULL */
};

struct revision {
    struct source source;
    struct rendered_services LIST_OF(struct rendered_service) services;
};

/* From the text that Helm stores: base64 of JSON, which is usually gzipped. The caller deletes the
 * tree. */
cJSON *revision_unpack(const char *stored, struct error *err);

/* `name` is the source's; `namespace` is the release's. */
struct revision *revision_reduce(struct arena *arena, const struct catalogue *catalogue,
                                 const cJSON *release, const char *name, const char *namespace);

#endif
