/* Declared intent: owners, Helm releases, last applied manifests, --manifests, and policy. */
#ifndef LBDRIFT_INTENT_INTENT_H
#define LBDRIFT_INTENT_INTENT_H

#include "kube/client.h"
#include "lbdrift/cloud.h"
#include "model/declared.h"

enum intent_source { INTENT_OWNER = 1, INTENT_LAST_APPLIED = 2, INTENT_HELM = 4 };

/* The files and folders of --manifests, read once at the start and reduced to what they declare. */
struct manifests;
struct manifests *manifests_load(struct strings paths, struct error *err);
/* Accepts NULL. */
void manifests_free(struct manifests *manifests);

/* Everything is borrowed, and outlives the intent. */
struct intent_options {
    struct kube *kube;
    const struct provider *provider;
    unsigned sources;                  /* a set of intent_source */
    const struct manifests *manifests; /* or NULL */
    const struct policy_flags *policy;
    const char *only_namespace;     /* the only one whose Services are seen, or NULL */
    const char *default_namespace;  /* for a manifest that names none */
    bool may_list_other_namespaces; /* at other namespaces, once: for a process that soon ends */
    bool keep_arrived;              /* fill in `arrived` and `unclear` */
};

struct intent;
struct intent *intent_new(const struct intent_options *options);
/* After every refresh has ended. Accepts NULL. */
void intent_free(struct intent *intent);

/* True of most Services: it has no load balancer, and is in no family that is read. Its annotations
 * and labels are then of no use. */
bool intent_can_ignore(const struct intent *intent, const struct service *service);

/* Every Service of any type passes through here. `before` is NULL for a new one, and `after` for a
 * deleted one. `after` stays valid until it comes back as `before`. */
void intent_track(struct intent *intent, const struct service *before, const struct service *after);

/* Brings the sources of these Services up to date: it asks cheaply what changed, and reads only
 * that. `services` is borrowed for this call alone. Several may run at once. `done` comes once,
 * from the loop; end it early by freeing `group` and then `arena`. */
void intent_refresh(struct intent *intent, struct arena *arena, struct http_group *group,
                    struct services services, loop_fn *done, void *user);

/* From what was last read, with no call; `failure` is set if a source has never been read.
 * `service` may be a copy of the tracked one. The result points only into `arena`. */
struct declared intent_declared(struct intent *intent, struct arena *arena,
                                const struct service *service);

#endif
