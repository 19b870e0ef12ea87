/* Checks the annotations in Helm values, parameters and patches, whether in a file of their own or
 * inside an object of Argo CD, Flux, k3s or Crossplane. */
#ifndef LBDRIFT_LINT_NESTED_CHECKS_H
#define LBDRIFT_LINT_NESTED_CHECKS_H

#include "lint/findings.h"

/* Returns false, and does nothing, if the object is of no such kind. */
bool nested_checks_object(const struct lint_context *context, const cJSON *json);
/* For a document without a kind. Returns whether it has any annotation that lint knows. */
bool nested_checks_document(const struct lint_context *context, const cJSON *root);

#endif
