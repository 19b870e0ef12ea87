/* --values: finds the annotations in Helm values that the chart did not render onto their Service.
 */
#ifndef LBDRIFT_LINT_VALUES_CHECKS_H
#define LBDRIFT_LINT_VALUES_CHECKS_H

#include "lint/findings.h"

struct values_checks;
/* The store's options must have values. */
struct values_checks *values_checks_new(struct lint_store *store);
/* Takes every rendered object. */
void values_checks_add(struct values_checks *checks, const struct lint_context *context,
                       const cJSON *json);
void values_checks_finish(struct values_checks *checks);

#endif
