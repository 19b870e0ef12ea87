/* The parts of the Helm source that the Flux source uses, and that tests use to give it releases
 * without an API server. */
#ifndef LBDRIFT_INTENT_SOURCES_HELM_H
#define LBDRIFT_INTENT_SOURCES_HELM_H

#include "intent/state.h"
#include "manifest/helm_release.h"

extern const struct intent_source helm_source;

/* Two revisions of a release are kept: the newest, and the deployed one if that is another. */
enum { REVISION_NEWEST, REVISION_DEPLOYED, REVISION_SLOTS };

struct stored_revision {
    /* The UID and resource version of its Secret or ConfigMap, or NULL if the slot is empty. */
    char *object_version;
    /* Both are NULL if the revision has no blocks or could not be decoded. */
    struct arena *arena;
    const struct helm_revision *revision;
    char *
        refusal; /* why it is too large to read, or NULL. It may hold a request, for all we know. */
    double changed_at;
};

/* Returns "namespace/name" of the release that the Service's annotations name, or NULL. */
const char *helm_release_key(struct arena *arena, const struct service *service);
/* Whether the release that the Service belongs to has been read. */
bool helm_has_release(const struct intent *intent, struct arena *arena,
                      const struct service *service);
/* Replaces one revision of the release with this key, and takes ownership of `stored`. */
void helm_store_revision(struct intent *intent, const char *key, int slot,
                         struct stored_revision stored);

#endif
