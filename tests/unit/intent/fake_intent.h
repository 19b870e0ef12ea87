/* An intent for a cluster on AWS, which tests fill without an API server. Objects are given as
 * YAML. They are in the namespace "shop" unless they name another, and an owner's UID is its name.
 */
#ifndef LBDRIFT_TESTS_INTENT_FAKE_INTENT_H
#define LBDRIFT_TESTS_INTENT_FAKE_INTENT_H

#include "intent/sources/helm.h"
#include "manifest/sample_keys.h"
#include "unit.h"

/* Parts of a Service's metadata. */
#define OWNED_BY(name)                                                                             \
    "ownerReferences: [{apiVersion: x.io/v1, kind: X, name: " name ", uid: " name "}]"
#define OF_RELEASE "meta.helm.sh/release-name: app, meta.helm.sh/release-namespace: shop"

/* The result lives in `scratch`. Its options may be changed before the first declared_for() or
 * all_losses(). */
struct intent *fake_intent(void);
cJSON *fake_object(const char *text);

/* `metadata` holds further members of the Service's metadata, or is "". */
void fake_load_balancer(struct intent *intent, const char *name, const char *metadata);
void fake_cluster_ip(struct intent *intent, const char *name, const char *metadata);
/* `key` is as for owner_store(). */
void fake_owner(struct intent *intent, const char *key, const char *object);
/* Stores a revision of the release shop/app. */
void fake_revision(struct intent *intent, int slot, const char *config, const char *defaults,
                   const char *manifest);
void fake_manifests(struct intent *intent, const char *text);

struct declared declared_for(struct intent *intent, const char *name);
/* Lists the lost keys of every Service, sorted by name: "a: KEY KEY; b: KEY". */
const char *all_losses(struct intent *intent);

#endif
