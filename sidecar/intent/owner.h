/* What is kept of the owners of Services, and the chains that they form. */
#ifndef LBDRIFT_INTENT_OWNER_H
#define LBDRIFT_INTENT_OWNER_H

#include <stdint.h>

#include "intent/state.h"
#include "manifest/operators.h"

struct links LIST_OF(struct link);

/* What an owner holds, if it has any block or any owner of its own. */
struct owner_content {
    struct arena *arena;
    struct source source;
    struct links parents;
    bool cluster_scoped;
};

struct owner {
    struct owner_content *content; /* or NULL */
    char *failure;                 /* of the last attempt to read it, or NULL */
    uint64_t version;              /* of the metadata that it was read with; 0 if it was not */
    uint64_t digest;               /* of its blocks */
    double changed_at;
    bool denied; /* lbdrift has no right to read it */
    char key[];
};

/* Its UID, or for one that is found by name, that. */
const char *link_key(struct arena *arena, const struct link *link);
/* Changes with everything that lbdrift reads of an object, and not with its status. Never 0. */
uint64_t owner_version(const cJSON *object);

/* A NULL object is one that is gone. */
void owner_store(struct intent *intent, const char *key, const cJSON *object);
void owner_deny(struct intent *intent, const char *key);
void owner_fail(struct intent *intent, const char *key, const char *subject,
                const struct error *err);
/* Keeps those whose keys are keys of `needed`. */
void owners_prune(struct intent *intent, const struct map *needed);

enum { CHAIN_MOST_STEPS = 5, CHAIN_MOST_OWNERS = 32 };

struct step {
    struct link link;
    const char *key;
    const struct owner *owner; /* NULL if nobody has asked for it yet */
    unsigned distance;
};
struct chain LIST_OF(struct step);

/* As far as it is known, the nearest first. Borrowed until the next reply. */
struct chain owner_chain(const struct intent *intent, struct arena *arena,
                         const struct service *service);

#endif
