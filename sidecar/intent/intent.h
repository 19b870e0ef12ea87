/* Finds what was declared for a Service outside of it: annotations in the sources of intent (see
 * source.h), and lbdrift's policy. */
#ifndef LBDRIFT_INTENT_INTENT_H
#define LBDRIFT_INTENT_INTENT_H

#include "kube/client.h"
#include "kube/service_record.h"
#include "lbdrift/cloud.h"
#include "model/declared.h"

/* The annotations in the files and folders of --manifests, which are read once at the start. */
struct manifests;
struct manifests *manifests_load(struct strings paths, struct error *err);
/* Accepts NULL. */
void manifests_free(struct manifests *manifests);

/* Everything is borrowed, and outlives the intent. */
struct intent_options {
    struct kube *kube;
    const struct provider *provider;
    unsigned sources; /* the sources that --intent enables, as a set of intent_source_bit() */
    const struct manifests *manifests; /* or NULL */
    const struct policy_flags *policy;
    /* the only namespace whose Services are tracked, or NULL for all */
    const char *only_namespace;
    const char *default_namespace; /* for a manifest that names none */
    /* Their Services are listed once and never updated, so this suits only a command that soon
     * ends. */
    bool may_list_other_namespaces;
    bool keep_arrived; /* fill in `arrived` and `unclear` */
};

struct intent;
struct intent *intent_new(const struct intent_options *options);
/* Call this after every refresh has ended. Accepts NULL. */
void intent_free(struct intent *intent);

/* Whether some source recognises its Services by this label or annotation. */
bool intent_needs_key(const char *key, bool is_label);
/* What to keep of a Service that is to be tracked. */
struct kept_keys intent_kept_keys(const struct provider *provider);

/* Whether the Service has no load balancer and cannot be the sibling of one. That is true of most
 * Services, and their annotations and labels need not be kept. */
bool intent_can_ignore(const struct intent *intent, const struct service *service);

/* Call this for every change to a Service of any type. `before` is NULL for a new Service, and
 * `after` for a deleted one. `after` must stay valid until it is passed as `before`. */
void intent_track(struct intent *intent, const struct service *before, const struct service *after);

/* Brings the sources of these Services up to date, and reads only the objects that changed.
 * `services` is borrowed for this call alone. Several refreshes may run at once. `done` is called
 * once, from the loop. To cancel, free `group` and then `arena`. */
void intent_refresh(struct intent *intent, struct arena *arena, struct http_group *group,
                    struct services services, loop_fn *done, void *user);

/* Answers from what was last read, and makes no call. The result has a `failure` if a source has
 * never been read, and points only into `arena`. `service` may be a copy of the tracked one. */
struct declared intent_declared(struct intent *intent, struct arena *arena,
                                const struct service *service);
/* Whether the Service's Namespace is denied, and has never been read. */
bool intent_lacks_namespace(const struct intent *intent, const struct service *service);

#endif
