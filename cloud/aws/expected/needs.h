/* Decides which details of a load balancer must be read for a Service. It does no I/O. */
#ifndef LBDRIFT_AWS_EXPECTED_NEEDS_H
#define LBDRIFT_AWS_EXPECTED_NEEDS_H

#include "aws/api/details.h"

/* Sets `needs` and `detailed`, from the controller's defaults and from the `details` in the
 * catalogue row of each annotation that is set. */
void aws_plan_details(struct arena *arena, const struct annotations *annotations,
                      struct details *details);

#endif
