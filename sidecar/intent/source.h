/* The interface of a source of intent: a place outside a Service where its annotations are
 * declared.
 *
 * To add one, write a file in sources/ that defines a `struct intent_source`, and list it in
 * sources/table.c. sources/last_applied.c is the smallest example, and sources/helm.c reads from
 * the API server. */
#ifndef LBDRIFT_INTENT_SOURCE_H
#define LBDRIFT_INTENT_SOURCE_H

#include "lbdrift/json.h"
#include "lbdrift/map.h"
#include "model/declared.h"

struct api_calls;
struct collector;
struct intent;
struct manifests;
struct terraform_resource;

/* Only `collect` is required. */
struct intent_source {
    /* Its name in --intent. A source without one is always on, or is used through --manifests. */
    const char *name;
    const char *help_note; /* follows the name in the help, in parentheses */
    bool default_in_check; /* and in `explain` */
    bool default_in_run;
    bool always_on; /* it reads only the Services, so it needs neither a name nor a flag */

    /* Which Services it concerns. */

    /* The labels and annotations that it reads on a Service, ending in NULL. Others are not kept.
     */
    const char *const *label_prefixes, *const *annotation_prefixes;
    /* Whether the Service has this source's label, annotation or owner reference. Such a Service is
     * tracked even without a load balancer, because an annotation may be meant for it. */
    bool (*manages)(const struct service *service);
    /* Set if any Service may be a sibling, even one for which `manages` is false. */
    bool needs_all_services;
    /* Whether the Service's last applied manifest is out of date, or a copy of another's, because
     * this source writes the Service. It is asked even if the source is disabled. */
    bool (*supersedes_last_applied)(const struct service *service);
    /* Returns a key for each object of this source that is behind the Service. Services that share
     * a key are siblings, and siblings_by_key() finds them. */
    struct strings (*sibling_keys)(struct intent *intent, struct arena *arena,
                                   const struct service *service);
    /* Names what created the Service, from the Service's own marks: "Helm release shop/web". It is
     * asked even if the source is disabled. */
    struct strings (*creators)(struct arena *arena, const struct service *service);

    /* Reading the cluster. Nothing is read unless --intent enables the source. */

    /* The size of its private state, which starts zeroed. source_state() returns it. */
    size_t state_size;
    /* Queues the calls that bring the state up to date for these Services, and returns whether it
     * queued any. `requested` is the source's own, and is empty at the start of each refresh. */
    bool (*refresh)(struct api_calls *calls, struct map *requested, struct services services);
    /* Set if one reply can lead to further objects. `refresh` is then called again after each round
     * of replies, until it returns false. */
    bool refresh_in_rounds;
    /* Adds the keys of further Services to refresh, because they may turn out to be siblings of
     * `services`. It is called once, when nothing else is left to read. */
    void (*add_possible_siblings)(struct intent *intent, struct arena *arena,
                                  struct services services, struct strings *service_keys);
    /* Frees the state that none of these Services needs. With no Services, it must free all. */
    void (*prune)(struct intent *intent, struct services services);

    /* Reading --manifests. These keep what they find with manifests_store(). A source that has
     * either one is used whenever that flag is given. */

    void (*load_object)(struct manifests *manifests, const char *file, const cJSON *object,
                        const char *kind);
    void (*load_terraform)(struct manifests *manifests, const char *file,
                           const struct terraform_resource *resource);

    /* Reporting. */

    /* Passes what it declares for the collector's Service to collector_add(), with its own wording
     * of causes and fixes. It makes no calls. */
    void (*collect)(struct intent *intent, struct collector *collector);
    /* Set if it holds the manifest of the Service itself. Such sources are collected first. */
    bool is_service_manifest;
    /* Says where a fix has to change the Service, if this source writes it; otherwise all zero. It
     * is asked even if the source is disabled, and the first answer in the table counts. */
    struct manager (*manager)(const struct intent *intent, struct arena *arena,
                              const struct service *service);
    /* Whether the source has an object behind the Service that lbdrift does not or may not read. It
     * is asked even if the source is disabled. */
    bool (*is_unread)(const struct intent *intent, struct arena *arena,
                      const struct service *service);
    const char *how_to_read; /* what a user has to grant then, besides naming it in --intent */
};

/* It ends in NULL. */
extern const struct intent_source *const intent_sources[];

/* Returns the bit that stands for the source of this name in a set, or 0 if there is none. */
unsigned intent_source_bit(const char *name);

#endif
