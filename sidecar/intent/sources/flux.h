/* What the Helm source has to know about a release that Flux made. */
#ifndef LBDRIFT_INTENT_SOURCES_FLUX_H
#define LBDRIFT_INTENT_SOURCES_FLUX_H

#include "intent/state.h"
#include "manifest/gitops_object.h"

extern const struct intent_source flux_source;

struct flux_release {
    const char *namespace, *name;       /* of the HelmRelease; NULL if the Service names none */
    const struct gitops_object *object; /* NULL if it has not been read */
};

struct flux_release flux_release_of(const struct intent *intent, struct arena *arena,
                                    const struct service *service);

#endif
