/* Merges what the sources declare for one Service into a `struct declared`. */
#ifndef LBDRIFT_INTENT_COLLECTOR_H
#define LBDRIFT_INTENT_COLLECTOR_H

#include "intent/attribution.h"
#include "model/declared.h"

/* How a source words its findings. The texts must be static or in `arena`. */
struct wording {
    /* Says where a block was declared: "AWX awx/awx, metadata.annotations". */
    const char *(*location)(struct arena *arena, const struct block_set *set,
                            const struct attribution *attribution);
    /* Says why an annotation is lost, and what to do. `user` is that of the `struct origin`. */
    struct diagnosis (*advise)(struct arena *arena, const struct attribution *lost,
                               const void *user);
    bool covers_source_ranges; /* `advise` also suits lost source ranges */
};

/* The object or file that some attributions come from. */
struct origin {
    const struct block_set *set;
    const struct wording *wording;
    const void *user;
    double changed_at;   /* the wall time of its last change, or 0 if that is unknown */
    bool only_if_public; /* as in `struct lost_annotation` */
    /* The Service's manifest is made from it, so it words a key that the manifest loses too. */
    bool is_upstream;
};

struct collector {
    struct arena *arena;
    const struct provider *provider;
    const struct service *service;
    bool keep_all;            /* also keep the annotations that arrived or are unclear */
    struct declared declared; /* its policy is set before the first source is collected */
    /* Those that Argo CD or Flux applies to the Service, once that source is collected; or NULL. */
    const struct patches *patches;
    struct strings named_keys;    /* the lost keys that come from a block which names the Service */
    struct strings upstream_keys; /* those that come from an upstream origin */
};

/* Adds attributions to the collector's Service. The first origin to lose a key is the one that is
 * reported, except that a block which names the Service replaces one which does not. */
void collector_add(struct collector *collector, struct origin origin,
                   struct attributions attributions);
/* The same for a manifest of this Service alone, which needs no siblings. */
void collector_add_manifest(struct collector *collector, struct origin origin);
/* Records why a source could not be read. The first failure is kept. Accepts NULL. */
void collector_add_failure(struct collector *collector, const char *failure);

/* The usual `location`: "NAME, PATH". */
const char *location_by_path(struct arena *arena, const struct block_set *set,
                             const struct attribution *attribution);

/* The diagnosis for an annotation that something may have removed. `action` puts it back. */
struct diagnosis diagnose_removal(struct arena *arena, const char *cause, struct fix action);
/* Whether the manager's `apply` is a step that someone has to take after each edit. */
bool manager_applies_changes(const struct manager *manager);
/* A step of the kind STEP_APPLY. */
struct fix fix_apply(struct arena *arena, const char *text);

#endif
