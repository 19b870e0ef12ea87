/* A table of known operators. It makes causes and fixes more exact, and finds owners that no owner
 * reference leads to. It does not decide whether an annotation is lost on a live Service:
 * intent/attribution.h does that in the same way for every operator. */
#ifndef LBDRIFT_MANIFEST_OPERATORS_H
#define LBDRIFT_MANIFEST_OPERATORS_H

#include "manifest/blocks.h"

/* A field in which people put annotations, and which the operator does not copy to the Service. In
 * a path, `*` matches any text, such as a list's index. */
struct ignored_path {
    const char *path, *cause;
    /* Set if the field is ignored only in some cases. Returns true if the object alone proves that
     * this is such a case. */
    bool (*applies)(const cJSON *object, const char *path);
};

struct known_operator {
    const char *group, *kind;
    const char *fix;
    const char *forwarded_paths[6]; /* the fields that are copied to a Service */
    struct ignored_path ignored_paths[4];
    bool needs_live_annotation; /* no field reaches the Service, and its own annotations last */
    const char *numbered_path;  /* blocks here are for the Services whose names end in a number */
    const char *shared_path;    /* blocks here are for all of its Services */
    const char *filler_words;   /* words of its paths that are in no Service's name */
    bool never_updates;         /* it writes annotations only when it creates the Service */
};

/* Returns NULL if the kind is not in the table. */
const struct known_operator *operator_find(const char *api_version, const char *kind);
/* These three accept a NULL operator. */
/* Says in the object's blocks which Services they are for, where their words would not. An owner
 * that was found `by_name` keeps only the blocks for the Services that lead to it in that way. */
void operator_address_blocks(struct arena *arena, const struct known_operator *known,
                             const cJSON *object, struct block_set *set, bool by_name);
bool operator_forwards(const struct known_operator *known, const char *path);
const struct ignored_path *operator_ignored_path(const struct known_operator *known,
                                                 const char *path);

/* Identifies an owner. One that is found by name, and not through an owner reference, has no UID.
 */
struct owner_link {
    const char *api_version, *kind, *namespace, *name, *uid;
    bool is_default; /* a nearer owner of the same kind replaces it */
};

/* These find an owner that is named in a label or a field. `link` borrows from the Service or the
 * object. They return false if there is none. */
bool operator_link_of_service(const struct service *service, struct owner_link *link);
bool operator_link_of_owner(const struct known_operator *known, const cJSON *object,
                            struct owner_link *link);

#endif
