/* A cluster on AWS whose sources have all been read, for tests of what is declared. Every object is
 * YAML; it is in the namespace "shop" unless it says otherwise, and an owner's UID is its name. */
#ifndef LBDRIFT_TESTS_INTENT_WORLD_H
#define LBDRIFT_TESTS_INTENT_WORLD_H

#include "intent/release.h"
#include "unit.h"

#define AWS "service.beta.kubernetes.io/aws-load-balancer-"
#define INTERNAL AWS "internal"
#define TYPE AWS "type"
#define HOSTNAME "external-dns.alpha.kubernetes.io/hostname"
/* Blocks, in flow style. */
#define ASKS_INTERNAL "{" INTERNAL ": 'true'}"
#define ASKS_NLB "{" TYPE ": nlb}"
#define ASKS_HOSTNAME "{" HOSTNAME ": a.example.com}"

/* Parts of a Service's metadata. */
#define OWNED_BY(name)                                                                             \
    "ownerReferences: [{apiVersion: x.io/v1, kind: X, name: " name ", uid: " name "}]"
#define OF_RELEASE "meta.helm.sh/release-name: app, meta.helm.sh/release-namespace: shop"

/* It lives in `scratch`. Its options may be changed before the first question. */
struct intent *world_new(void);
cJSON *world_yaml(const char *text);

/* `metadata` is more members of that map, or "". */
void world_load_balancer(struct intent *world, const char *name, const char *metadata);
void world_cluster_ip(struct intent *world, const char *name, const char *metadata);
/* `key` is its UID, or for one that is found by name, "KIND NAMESPACE/NAME". */
void world_owner(struct intent *world, const char *key, const char *object);
/* Of the release shop/app. */
void world_revision(struct intent *world, int place, const char *config, const char *defaults,
                    const char *manifest);
void world_manifests(struct intent *world, const char *text);

struct declared world_declared(struct intent *world, const char *name);
/* Each Service that lost something, in order: "a: KEY KEY; b: KEY". */
const char *world_losses(struct intent *world);

#endif
