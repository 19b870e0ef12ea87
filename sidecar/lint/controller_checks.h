/* Finds what a cloud's controllers would reject, misread or ignore in a Service's manifest. */
#ifndef LBDRIFT_LINT_CONTROLLER_CHECKS_H
#define LBDRIFT_LINT_CONTROLLER_CHECKS_H

#include "lbdrift/cloud.h"

/* Whether the Service has a key of this cloud, even a misspelt one. */
bool service_has_cloud_keys(const struct provider *provider, const struct service *service);

/* The `source` of each finding is a key as it was written, or the path of a field. */
struct findings controller_checks_run(struct arena *arena, const struct provider *provider,
                                      const struct service *service, bool cloud_is_known);

#endif
