/* What a cloud's controllers would make of a Service's manifest. */
#ifndef LBDRIFT_LINT_CONTROLLERS_H
#define LBDRIFT_LINT_CONTROLLERS_H

#include "lbdrift/cloud.h"

/* Whether it has a key of this cloud, rightly written or not. */
bool controllers_are_addressed(const struct provider *provider, const struct service *service);

/* Each finding's source is a key as written, or a field's path. With `certain`, the cluster is
 * known to be in this cloud. */
struct findings controllers_judge(struct arena *arena, const struct provider *provider,
                                  const struct service *service, bool certain);

#endif
