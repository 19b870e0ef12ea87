/* The one place that turns a fix into words and commands for the Service at hand. Pure. */
#ifndef LBDRIFT_DRIFT_ADVICE_H
#define LBDRIFT_DRIFT_ADVICE_H

#include "lbdrift/lb.h"
#include "model/declared.h"

/* The live Service that a fix is for. */
struct advice_context {
    const struct service *service;
    const struct manager *manager;
    const struct lb *want; /* says what has to be done around recreating the Service */
    /* As the user named them, or NULL. Without them a command might reach another cluster. */
    const char *kubeconfig, *kube_context;
};

/* With no context, as for a manifest in `lint` or for an orphan, no kubectl command is offered. */
struct advice advice_for(struct arena *arena, struct fix fix, const struct advice_context *context);

/* All steps as one text, with the commands in backticks or left out. */
const char *advice_text(struct arena *arena, struct advice advice, bool with_commands);
/* " --kubeconfig FILE --context NAME", with those that are not NULL. */
const char *cluster_flags(struct arena *arena, const char *kubeconfig, const char *context);
/* A deep copy. */
struct advice advice_copy(struct arena *arena, struct advice advice);

#endif
