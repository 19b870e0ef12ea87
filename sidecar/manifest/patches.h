/* Finds the annotations that kustomize patches add and remove. A patch is a partial object, or a
 * list of JSON Patch operations. */
#ifndef LBDRIFT_MANIFEST_PATCHES_H
#define LBDRIFT_MANIFEST_PATCHES_H

#include "manifest/blocks.h"

struct patches {
    /* A block's path is that of its patch. It names a Service if the patch's target is a Service
     * with a name and no selector. Otherwise its entries are inapplicable. */
    struct block_set added;
    struct strings removed_keys;
    struct strings dropping_all; /* the paths of those that remove or replace all annotations */
};

/* Adds the patches of a list, whose path is `scan->path`. */
void patches_scan(struct arena *arena, struct patches *patches, const cJSON *list,
                  const struct scan_options *scan);
/* Whether a patch takes this entry's key away. `block` may be from anywhere. */
bool patches_remove(const struct patches *patches, const struct block *block, const char *key);

/* Whether a field of a target, which is a regular expression, can match only its own text. */
bool pattern_is_plain(const char *pattern);
/* Replaces a JSON Pointer's ~1 and ~0 with what they stand for. */
const char *json_pointer_unescape(struct arena *arena, const char *text);

#endif
