/* A place where annotations were declared, reduced to its blocks: the maps that hold a watched key.
 */
#ifndef LBDRIFT_MANIFEST_SOURCE_H
#define LBDRIFT_MANIFEST_SOURCE_H

#include "lbdrift/annotation.h"
#include "lbdrift/json.h"

#define LAST_APPLIED_KEY "kubectl.kubernetes.io/last-applied-configuration"

struct entry {
    const char *key, *value; /* as written */
    int line;                /* 0 if it is unknown */
    bool split;              /* the key was nested maps, one for each dot */
    bool excused;            /* it is for something that is switched off, or is no Service */
};

struct block {
    const char *path;  /* "spec.http.service.metadata.annotations" */
    const char *words; /* of the path, with spaces between them */
    /* The name that it sits beside, or NULL. A NULL namespace is any. */
    const char *service, *namespace;
    bool under_service; /* the path has the word "service" */
    bool applied;       /* it is from an owner's last applied manifest */
    struct entries LIST_OF(struct entry) entries;
};

enum origin {
    ORIGIN_OWNER,
    ORIGIN_RELEASE,
    ORIGIN_APPLIED,
    ORIGIN_FILE,
    ORIGIN_TERRAFORM,
};

struct source {
    enum origin origin;
    const char *name;                   /* "AWX awx/awx" */
    const struct known_operator *known; /* or NULL */
    struct blocks LIST_OF(struct block) blocks;
    unsigned entry_count;
};

struct scan {
    const struct catalogue *catalogue; /* NULL: every cloud's */
    const char *path;                  /* of the root; NULL for none */
    const cJSON *defaults;             /* what the root is laid over, for its switches */
    const char *service, *namespace;   /* the root is this Service's annotations */
    bool templates; /* `metadata: {name, annotations}` below it names a Service */
    bool applied;
};

enum { SOURCE_MOST_ENTRIES = 2000 };

/* Adds the blocks at and below `root`, which may be NULL. Copies what it keeps. */
void source_scan(struct arena *arena, struct source *source, const cJSON *root,
                 const struct scan *scan);
/* The same for the annotations and the spec of an owner, or of a manifest of one. */
void source_scan_object(struct arena *arena, struct source *source, const cJSON *object,
                        const struct scan *scan);

/* The entry for this key at this path, or NULL. */
const struct entry *source_find(const struct source *source, const char *path, const char *key);

#endif
