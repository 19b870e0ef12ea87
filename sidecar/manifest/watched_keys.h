/* Decides which annotation keys are watched, which means that lbdrift reports their loss. */
#ifndef LBDRIFT_MANIFEST_WATCHED_KEYS_H
#define LBDRIFT_MANIFEST_WATCHED_KEYS_H

#include "lbdrift/annotation.h"

/* A list in SOURCE_RANGES_FIELD counts as this annotation, which means the same to every
 * controller. */
#define SOURCE_RANGES_KEY "service.beta.kubernetes.io/load-balancer-source-ranges"

enum key_kind {
    KEY_UNWATCHED,
    KEY_CLOUD,
    KEY_OTHER_CLOUD, /* another cloud's request for a private address */
    KEY_DNS,
};

struct watched_key {
    enum key_kind kind;
    const char *key; /* with its spelling corrected */
};

/* A NULL catalogue stands for those of all clouds. With a NULL value, a key is watched if any value
 * would make it so. */
struct watched_key watched_key_classify(struct arena *arena, const struct catalogue *catalogue,
                                        const char *key, const char *value);
/* Whether the key is under the prefix of any cloud's annotations. */
bool key_has_cloud_prefix(const char *key);
/* Whether a watched key is somewhere in a longer text. */
bool watched_key_in_text(const struct catalogue *catalogue, const char *text);
/* Whether the Service has the key, even misspelt or split at its dots. */
bool watched_key_on_service(struct arena *arena, const struct catalogue *catalogue,
                            struct watched_key watched, const struct service *service);
/* Whether the Service has any key that is watched in some cloud, or pieces of one. */
bool service_has_watched_keys(const struct service *service);
/* Whether the Service limits its clients in any way: by the field, or by any annotation. */
bool service_limits_sources(const struct catalogue *catalogue, const struct service *service);

#endif
