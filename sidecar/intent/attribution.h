/* Decides which Service each declared annotation was meant for, and whether it arrived there. The
 * rule is the same for every source, operator and chart, and makes no calls. */
#ifndef LBDRIFT_INTENT_ATTRIBUTION_H
#define LBDRIFT_INTENT_ATTRIBUTION_H

#include "lbdrift/cloud.h"
#include "manifest/patches.h"
#include "manifest/watched_keys.h"

/* For Helm values whose chart is out of sight: what stands in for its defaults and its manifest. */
struct unseen_chart {
    const char *release; /* its words in a Service's name say nothing about that Service */
    const char *name;    /* or NULL */
    /* A block is only for a Service whose name has no word that the block or the chart lacks. */
    bool is_strict;
    bool hides_values;       /* further values may have switched the block's own Service off */
    bool needs_service_word; /* a block may be for another kind of object */
};

/* The Services, of any type, that one owner, release or manifest creates. */
struct siblings {
    struct services known;
    struct services name_only; /* further ones, of which only the name and labels are known */
    bool incomplete;           /* there may be more in namespaces that were not read */
    struct services indirect;  /* those that its other objects create: a key there has arrived */
    struct unseen_chart chart;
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

/* Makes a lost annotation unclear unless `earlier` loses it too. */
struct attributions attributions_lost_by_both(struct arena *arena, struct attributions newest,
                                              struct attributions earlier);
bool attribution_is_patched_out(const struct attribution *attribution,
                                const struct patches *patches);
/* Whether any of the Services has the annotation, or for source ranges, any limit. */
bool attribution_is_on_any(struct arena *arena, const struct provider *provider,
                           const struct attribution *attribution, struct services services);

/* Returns the name in the Service's chart label, without the version, or NULL. */
const char *service_chart(struct arena *arena, const struct service *service);

/* A NodePort Service can have a load balancer too, although its status shows no address. */
bool service_is_load_balancer(const struct provider *provider, const struct service *service);

/* A quick test that needs no siblings. Returns false if the Service has every key that could be
 * meant for it. */
bool attribution_may_find_loss(const struct block_set *set, const struct service *service);

#endif
