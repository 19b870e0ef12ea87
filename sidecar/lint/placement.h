/* Mistakes in how and where an object's annotations are written, whatever their values mean. */
#ifndef LBDRIFT_LINT_PLACEMENT_H
#define LBDRIFT_LINT_PLACEMENT_H

#include "lint/lint.h"

/* A NULL catalogue stands for every cloud's. */
void placement_check(struct arena *arena, const struct catalogue *catalogue,
                     const struct lint_object *subject, const cJSON *object,
                     struct lint_findings *problems);

#endif
