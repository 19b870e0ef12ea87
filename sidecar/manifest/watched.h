/* The annotation keys whose loss is reported. Pure. */
#ifndef LBDRIFT_MANIFEST_WATCHED_H
#define LBDRIFT_MANIFEST_WATCHED_H

#include "lbdrift/annotation.h"

enum key_kind {
    KEY_UNWATCHED,
    KEY_CLOUD,
    KEY_FOREIGN, /* another cloud's request for a private address */
    KEY_DNS,
};

struct watched {
    enum key_kind kind;
    const char *key; /* spelt rightly */
};

/* A NULL catalogue stands for every cloud's. With a NULL value: whether it could be watched. */
struct watched watched_key(struct arena *arena, const struct catalogue *catalogue, const char *key,
                           const char *value);
/* Whether a watched key is somewhere in a longer text. */
bool watched_in_text(const struct catalogue *catalogue, const char *text);
/* Whether the Service has the key in any form that the comparison takes as a request for it. */
bool watched_on_service(struct arena *arena, const struct catalogue *catalogue,
                        struct watched watched, const struct service *service);

#endif
