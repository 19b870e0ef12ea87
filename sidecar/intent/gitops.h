/* What Argo CD and Flux share: which inline annotations are lost, and where a fix goes. */
#ifndef LBDRIFT_INTENT_GITOPS_H
#define LBDRIFT_INTENT_GITOPS_H

#include "intent/collector.h"
#include "intent/state.h"
#include "manifest/gitops_object.h"

/* An object that manages the Service at hand. */
struct gitops_link {
    const struct gitops_object *object; /* NULL if there is none */
    const struct intent_source *source; /* its `sibling_keys` give the object's title */
    /* Whether a Service's marks agree that it belongs to the object. */
    bool (*has_marks)(const struct gitops_object *object, const struct service *service);
    double changed_at;
    bool from_file;
};

/* Adds what the object declares for the collector's Service. */
void gitops_collect(struct intent *intent, struct collector *collector, struct gitops_link link,
                    bool with_values);
/* Says where in Git the Service is declared. */
const char *gitops_place(struct arena *arena, const struct gitops_object *object,
                         const struct service *service);

/* Whether the Service can matter as a sibling: it is a load balancer, or has what one may lack. */
bool gitops_may_be_sibling(const struct service *service);

/* Keeps an object of --manifests under its name alone. Returns NULL if it is left out. */
const struct gitops_object *gitops_load(struct manifests *manifests,
                                        const struct intent_source *source, const char *file,
                                        const cJSON *json);

#endif
