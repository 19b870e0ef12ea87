/* What was declared for one Service outside of it. All zero means that nothing was declared, and
 * that no source failed. */
#ifndef LBDRIFT_MODEL_DECLARED_H
#define LBDRIFT_MODEL_DECLARED_H

#include "model/policy.h"

/* What creates and updates the Service, and so where a change to it has to be made. All zero means
 * that a person applies its manifest. */
struct manager {
    const char *place;          /* "the values of Helm release shop/web" */
    struct advice_step apply;   /* how a change there reaches the Service; optional */
    struct advice_step restore; /* how a deleted Service comes back */
    /* Set if a change there reaches the live Service by itself: how to hold it back, and how to let
     * it go on, which also brings a deleted Service back. */
    struct advice_step pause, resume;
    bool reverts_live_edits;
    /* Argo CD or Flux: `apply` is the only way to bring a change to the Service, and `resume` has
     * to be followed by `restore`. */
    bool is_gitops;
    bool takes_cluster_flags;  /* its commands are for this cluster, and take kubectl's flags */
    bool takes_no_annotations; /* none can be declared there, and those on the live Service last */
};

struct declared {
    struct manager manager;
    struct policy policy;
    /* Without ignored keys, and each key once. It includes other clouds' requests for a private
     * address, which the comparison reports only where the load balancer is public. */
    struct lost_annotations lost;
    struct lost_annotations unclear; /* perhaps meant for this Service: only `explain` shows them */
    struct lost_annotations arrived; /* declared and present, perhaps with another value */
    double changed_at;               /* wall time of the last change to a source of `lost`, or 0 */
    bool needs_other_namespaces;     /* a key is lost unless it is meant for a Service there */
    /* The sources that manage the Service and that lbdrift does not or may not read, as a set of
     * intent_source_bit(). */
    unsigned unread;
    /* Why a source could not be read for now, or NULL. Then nothing can be concluded. A source that
     * lbdrift has no permission to read is left out, and is not a failure. */
    const char *failure;
};

#endif
