/* Finds annotations that are unquoted, or in a field that reaches no Service. */
#ifndef LBDRIFT_LINT_PLACEMENT_CHECKS_H
#define LBDRIFT_LINT_PLACEMENT_CHECKS_H

#include "lint/findings.h"

/* For an object's own annotations. A Service's cost more: see quote_checks_service(). */
void quote_checks_object(const struct lint_context *context, const cJSON *json);
/* One value that is no string costs a Service all its annotations, so `at_stake` is its severity.
 */
void quote_checks_service(const struct lint_context *context, const cJSON *json,
                          enum severity at_stake);

/* Also judges the keys and values in any other object than a Service. */
void placement_checks_run(const struct lint_context *lint, const cJSON *json);

#endif
