/* The state that the files of intent/ share. A record may be pruned while a call about it is in
 * flight, so a reply must look its record up again by key. */
#ifndef LBDRIFT_INTENT_STATE_H
#define LBDRIFT_INTENT_STATE_H

#include "intent/intent.h"
#include "intent/record_map.h"
#include "intent/source.h"

/* Results that are computed when first needed. They point into Services and block sets, so the
 * cache must be cleared whenever one of those changes. */
struct attribution_cache {
    struct arena *arena;       /* NULL while the cache is empty */
    struct map attributions;   /* struct attributions, by the address of the block set */
    struct map sibling_groups; /* a map of struct services, by the address of the source */
};

/* See other_namespaces.h. */
struct other_namespaces {
    struct arena *arena; /* holds their Services; NULL until they are requested */
    char *failure;       /* why the last list failed, or NULL */
    bool listed;
};

struct intent {
    struct intent_options options;
    struct map services;     /* struct tracked_service, by "namespace/name" */
    unsigned load_balancers; /* how many of those have the type LoadBalancer */
    struct map namespaces;   /* for namespace_policy.c */
    struct map kinds;        /* for api_discovery.c */
    struct map denials;      /* for api_calls.c */
    struct map hung_kinds;   /* for hung_kinds.c */
    struct other_namespaces other_namespaces;
    struct attribution_cache cache;
    bool needs_pruning; /* some stored object may no longer be needed */
    double pruned_at;
    void **source_states; /* in the order of `intent_sources` */
};

struct tracked_service {
    const struct service *service;
    char key[];
};

/* Returns the Service with this "namespace/name", or NULL. */
const struct service *tracked_service(const struct intent *intent, const char *key);
void attribution_cache_clear(struct intent *intent);

/* Returns the source's private state, of `state_size` bytes. */
void *source_state(const struct intent *intent, const struct intent_source *source);
/* Whether --intent enables the source. */
bool source_is_enabled(const struct intent *intent, const struct intent_source *source);

/* Replaces `*failure`, which is on the heap, with "cannot read WHAT: ...". A NULL error clears it.
 */
void failure_set(char **failure, const char *what, const struct error *err);
/* Whether the text is safe as one segment of a URL's path. */
bool is_path_segment(const char *text);
/* Whether it has the form of a label's value, whatever its length. Anyone can write a Service's
 * marks, and their values go into selectors, paths and commands. */
bool is_label_like(const char *text);

#endif
