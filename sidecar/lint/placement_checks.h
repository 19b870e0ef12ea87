/* Finds annotations that are unquoted, split or in the wrong field, whatever their values mean. */
#ifndef LBDRIFT_LINT_PLACEMENT_CHECKS_H
#define LBDRIFT_LINT_PLACEMENT_CHECKS_H

#include "lint/lint.h"

/* A NULL catalogue stands for those of all clouds. */
void placement_checks_run(struct arena *arena, const struct catalogue *catalogue,
                          const struct lint_object *object, const cJSON *json,
                          struct lint_findings *findings);

#endif
