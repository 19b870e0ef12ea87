/* What is kept of the Helm releases of Services. */
#ifndef LBDRIFT_INTENT_RELEASE_H
#define LBDRIFT_INTENT_RELEASE_H

#include "intent/state.h"
#include "manifest/helm_release.h"

struct stored_revision {
    char *stamp;         /* tells its Secret or ConfigMap from any other; NULL for an empty place */
    struct arena *arena; /* NULL if it has no block or could not be decoded */
    const struct revision *revision; /* the same */
    double changed_at;
};

/* The highest revision; and if that one is not deployed, the one that is. */
enum { NEWEST, DEPLOYED, REVISION_PLACES };

struct release {
    struct stored_revision revisions[REVISION_PLACES];
    char *failure; /* of the last attempt to read it, or NULL */
    char key[];
};

/* "namespace/name" of the release that the Service's annotations name, or NULL. */
const char *release_key_of(struct arena *arena, const struct service *service);
struct release *release_find_or_add(struct intent *intent, const char *key);
void stored_revision_clear(struct stored_revision *stored);
/* Keeps those whose keys are keys of `needed`. */
void releases_prune(struct intent *intent, const struct map *needed);

#endif
