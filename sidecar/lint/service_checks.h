/* The checks on a Service that need other objects: its Namespace's expectations, its siblings, and
 * Services that ask for the same name. */
#ifndef LBDRIFT_LINT_SERVICE_CHECKS_H
#define LBDRIFT_LINT_SERVICE_CHECKS_H

#include "lint/controller_checks.h"

struct service_checks;
struct service_checks *service_checks_new(struct lint_store *store);
/* Keeps a small record, and nothing of `json`. */
void service_checks_add(struct service_checks *checks, const struct lint_context *context,
                        const cJSON *json, const struct forecast *forecast);
void service_checks_finish(struct service_checks *checks);

#endif
