/* Groups Services into siblings, and caches the attributions of each group. All results are
 * borrowed until attribution_cache_clear(). */
#ifndef LBDRIFT_INTENT_SIBLINGS_H
#define LBDRIFT_INTENT_SIBLINGS_H

#include "intent/attribution.h"
#include "intent/state.h"

/* Returns the tracked Services for which the source's `sibling_keys` gives this key. */
struct services siblings_by_key(struct intent *intent, const struct intent_source *source,
                                const char *key);

/* What it allocates in `arena` lives as long as the cached attributions. */
typedef struct siblings find_siblings_fn(struct intent *intent, struct arena *arena,
                                         const void *user);

/* Returns what became of the annotations of `set` on `service`. The first call for a set finds its
 * siblings and attributes for all of them at once. */
struct attributions siblings_attribute(struct intent *intent, const struct block_set *set,
                                       const struct service *service,
                                       find_siblings_fn *find_siblings, const void *user);

#endif
