/* Applies a parameter to Helm values, as `helm --set` does. */
#ifndef LBDRIFT_MANIFEST_HELM_SET_H
#define LBDRIFT_MANIFEST_HELM_SET_H

#include "lbdrift/json.h"

/* Puts a copy of `value` into the map `values`. A NULL value is a null, and so is the text "null"
 * unless `force_string` is set. Returns the path that `name` stands for, without its escapes. */
const char *helm_set(struct arena *arena, cJSON *values, const char *name, const cJSON *value,
                     bool force_string);

#endif
