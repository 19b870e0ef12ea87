/* Decides which Service each declared annotation was meant for, and whether it arrived there. The
 * rule is the same for every source, operator and chart, and makes no calls. */
#ifndef LBDRIFT_INTENT_ATTRIBUTION_H
#define LBDRIFT_INTENT_ATTRIBUTION_H

#include "lbdrift/cloud.h"
#include "manifest/blocks.h"
#include "manifest/watched_keys.h"

/* The Services, of any type, that one owner, release or manifest creates. */
struct siblings {
    struct services known;
    struct services name_only; /* further ones, of which only the name and labels are known */
    bool incomplete;           /* there may be more in namespaces that were not read */
};

enum attribution_result { ATTRIBUTION_LOST, ATTRIBUTION_UNCLEAR, ATTRIBUTION_ARRIVED };

/* What became of one declared annotation on one Service. */
struct attribution {
    const struct service *service;
    const struct block *block;
    const struct block_entry *entry;
    struct watched_key watched;
    enum attribution_result result;
    /* It is unclear only because a sibling may be in a namespace that was not read. */
    bool needs_other_namespaces;
};
struct attributions LIST_OF(struct attribution);

/* Unless `keep_all` is set, this returns only the annotations that are lost or that need other
 * namespaces. The result points into `set` and `siblings`. */
struct attributions attribution_run(struct arena *arena, const struct provider *provider,
                                    const struct block_set *set, const struct siblings *siblings,
                                    bool keep_all);
/* Selects one Service's attributions. They are in the order of the blocks, and external-dns keys
 * come last in each block. */
struct attributions attributions_of_service(struct attributions attributions,
                                            const struct service *service);

/* A NodePort Service can have a load balancer too, although its status shows no address. */
bool service_is_load_balancer(const struct provider *provider, const struct service *service);

/* A quick test that needs no siblings. Returns false if the Service has every key that could be
 * meant for it. */
bool attribution_may_find_loss(const struct block_set *set, const struct service *service);

#endif
