/* What the files behind intent.h share. Whatever a call is about may be dropped before its reply
 * comes, so replies find their subject again by its key. */
#ifndef LBDRIFT_INTENT_STATE_H
#define LBDRIFT_INTENT_STATE_H

#include "intent/intent.h"
#include "intent/records.h"
#include "intent/rule.h"

/* Worked out when first needed, and thrown away when a Service or a source changes. */
struct derived {
    struct arena *arena; /* NULL while there is nothing */
    struct map rulings;  /* by the source's address */
    struct map families; /* by the key of an owner or a release */
    bool has_families;
};

/* See outsiders.h. */
struct outsiders {
    struct arena *arena; /* of their records; NULL until they are asked for */
    char *failure;       /* of the last attempt to list them, or NULL */
    bool listed;
};

struct intent {
    struct intent_options options;
    struct map services;     /* struct tracked, by "namespace/name" */
    unsigned load_balancers; /* among them */
    struct map namespaces, owners, kinds, releases;
    struct map denials;
    struct outsiders outsiders;
    struct derived derived;
    bool has_departures; /* some source may no longer be needed */
    double pruned_at;
};

struct tracked {
    const struct service *service;
    char key[];
};

/* NULL if there is none. */
const struct service *tracked_service(const struct intent *intent, const char *key);
void derived_forget(struct intent *intent);

/* Replaces a failure's text on the heap; a NULL error clears it. */
void failure_set(char **failure, const char *subject, const struct error *err);
/* Whether the text is safe as one segment of a path. */
bool is_path_segment(const char *text);
/* When an object last changed, but for its status; never in the future. */
double object_changed_at(const cJSON *object);

#endif
