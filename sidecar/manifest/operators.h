/* What is known of particular operators. It sharpens a cause and a fix, and finds the objects that
 * no owner reference leads to; whether an annotation is lost is the general rule's to say. Pure. */
#ifndef LBDRIFT_MANIFEST_OPERATORS_H
#define LBDRIFT_MANIFEST_OPERATORS_H

#include "lbdrift/json.h"
#include "lbdrift/service.h"

/* In a path, `*` stands for any text, such as a list's index. */
struct dead_end {
    const char *path, *cause;
    /* Set if it is a dead end only at times: whether the object alone shows that this is one. */
    bool (*proven)(const cJSON *object, const char *path);
};

struct known_operator {
    const char *group, *kind;
    const char *fix;
    const char *forwards[4];      /* the paths that reach a Service */
    struct dead_end dead_ends[4]; /* those that people try, and that do not */
};

/* NULL for any other. */
const struct known_operator *operator_find(const char *api_version, const char *kind);
/* These two take a NULL operator. */
bool operator_forwards(const struct known_operator *known, const char *path);
const struct dead_end *operator_dead_end(const struct known_operator *known, const char *path);

/* The way to an owner. One that is found by name has no UID. */
struct link {
    const char *api_version, *kind, *namespace, *name, *uid;
};

/* One more owner of a Service or of an owner, borrowed from it. False if there is none. */
bool operator_link_of_service(const struct service *service, struct link *link);
bool operator_link_of_owner(const struct known_operator *known, const cJSON *object,
                            struct link *link);

#endif
