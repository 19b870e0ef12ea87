/* Looking keys up in a cloud's tables. */
#ifndef LBDRIFT_MODEL_CATALOGUE_H
#define LBDRIFT_MODEL_CATALOGUE_H

#include "lbdrift/annotation.h"

/* The controller's row for exactly this key, or NULL. */
const struct annotation_spec *controller_find(const struct controller *controller, const char *key);
/* What the row's `*` stands for in `key`, or NULL. */
const char *spec_wildcard_part(struct arena *arena, const struct annotation_spec *row,
                               const char *key);

bool catalogue_has_prefix_of(const struct catalogue *catalogue, const char *key);
/* The controller's key that is most like this one, or NULL if none is like it. */
const char *controller_nearest_key(struct arena *arena, const struct catalogue *catalogue,
                                   const struct controller *controller, const char *key);

#endif
