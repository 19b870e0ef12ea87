/* Helm's values files, merged as `helm --values` merges them. */
#ifndef LBDRIFT_MANIFEST_HELM_VALUES_H
#define LBDRIFT_MANIFEST_HELM_VALUES_H

#include "lbdrift/json.h"
#include "lbdrift/text.h"

struct values_file {
    const char *name;
    int lines_before; /* in the earlier files */
};

/* All zero is no values. A node's line counts through all the files, one after the other. */
struct helm_values {
    cJSON *merged;
    struct values_files LIST_OF(struct values_file) files;
    int lines;
};

/* Merges a file over the earlier ones: maps key by key, while anything else replaces what was
 * there. An error names the file and the line, and quotes no value. */
bool helm_values_add_file(struct arena *arena, struct helm_values *values, const char *path,
                          struct error *err);
/* Returns the file of a node's line, and changes `line` to the one in that file. */
const char *helm_values_locate(const struct helm_values *values, int *line);

/* Merges `over` into the map `values`. */
void helm_values_merge(cJSON *values, const cJSON *over);

#endif
