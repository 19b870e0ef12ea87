/* Finds annotations at any depth of a YAML or JSON tree. A block is a map that holds at least one
 * watched key. Only those keys, their values and their paths are kept. */
#ifndef LBDRIFT_MANIFEST_BLOCKS_H
#define LBDRIFT_MANIFEST_BLOCKS_H

#include "lbdrift/annotation.h"
#include "lbdrift/json.h"

#define LAST_APPLIED_KEY "kubectl.kubernetes.io/last-applied-configuration"

struct block_entry {
    const char *key, *value; /* as written */
    int line;                /* 0 if it is unknown */
    bool split;              /* the key was written as nested maps, one for each dot */
    bool unquoted;           /* the value is a boolean or a number */
    bool inapplicable;       /* it is for something that is disabled, or that is not a Service */
    bool templated;          /* the value is filled in later */
    bool from_parameter;     /* it is from a Helm parameter of an Application */
    const char *field;       /* in a GitOps object, the field that holds it; otherwise NULL */
};

struct block {
    const char *path;  /* "spec.http.service.metadata.annotations" */
    const char *words; /* the path's words (see name_words.h), separated by spaces */
    /* The Service that the block names, or NULL if it names none. A NULL namespace matches any. */
    const char *service, *namespace;
    /* In a Service's own annotations: the first key, watched or not, whose value is no string. */
    const char *non_string_key;
    bool numbered; /* it is for every Service whose name ends in a number, whatever its words */
    /* If set, it is for each Service whose name fits this glob and none of the exceptions. */
    const char *name_glob;
    struct strings exceptions;
    bool is_source_ranges; /* it is no map but a list in that field, and has one entry */
    bool under_service;    /* the path has the word "service" */
    bool applied;          /* it is from an owner's last applied manifest */
    struct block_entries LIST_OF(struct block_entry) entries;
    struct block_entries policy; /* with `unknown_keys`: the lbdrift/ entries beside them */
};

/* The blocks of one object, manifest or release. */
struct block_set {
    const char *name; /* what they were found in, for messages: "AWX awx/awx" */
    struct blocks LIST_OF(struct block) blocks;
    unsigned entry_count;
};

struct scan_options {
    const struct catalogue *catalogue; /* NULL stands for the catalogues of all clouds */
    const char *path;                  /* the path of the root, or NULL */
    const cJSON *defaults;             /* default values for switches such as `enabled`, or NULL */
    const char *service, *namespace;   /* set if the root is the annotations of this Service */
    bool source_ranges;                /* also take lists under loadBalancerSourceRanges */
    bool templates;     /* a nested `metadata: {name, annotations}` names a Service */
    bool applied;       /* the root is from a manifest, and not from a live object */
    bool unknown_keys;  /* also take keys under a cloud's prefix that no controller knows */
    bool without_chart; /* the root is Helm values whose chart is out of sight */
};

enum {
    BLOCKS_MAX_ENTRIES = 2000,
    BLOCKS_MAX_KEY_PARTS = 6, /* how many nested maps a key's dots may have made */
};

/* The keys that switch a map off when they are false. It ends in NULL. */
extern const char *const block_switches[];

/* Adds the blocks at and below `root`, which may be NULL. Copies what it keeps. */
void blocks_scan(struct arena *arena, struct block_set *set, const cJSON *root,
                 const struct scan_options *scan);
/* Adds the blocks in the annotations and the spec of a Kubernetes object. */
void blocks_scan_object(struct arena *arena, struct block_set *set, const cJSON *object,
                        const struct scan_options *scan);
/* Adds a map of annotations that is for no Service in particular. Its path is also its field. */
void blocks_scan_annotations(struct arena *arena, struct block_set *set, const cJSON *annotations,
                             const struct scan_options *scan);
/* Adds a list of source ranges as a block with the path and the Service of `scan`. */
void blocks_scan_ranges(struct arena *arena, struct block_set *set, const cJSON *list,
                        const struct scan_options *scan);
/* The same for a list of texts. */
void blocks_add_ranges(struct arena *arena, struct block_set *set, struct strings ranges,
                       const struct scan_options *scan);

/* Parses a string node as YAML, into a list of documents that lives as long as the arena. Their
 * lines count from the top of the string's file. The list is empty if any is broken. */
const cJSON *blocks_parse_documents(struct arena *arena, const cJSON *string);

/* Returns the entry with this key at this path, or NULL. */
const struct block_entry *blocks_find_entry(const struct block_set *set, const char *path,
                                            const char *key);

#endif
