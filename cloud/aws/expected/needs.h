/* Decides which details of a load balancer must be read for a Service. It does no I/O. */
#ifndef LBDRIFT_AWS_EXPECTED_NEEDS_H
#define LBDRIFT_AWS_EXPECTED_NEEDS_H

#include "aws/api/details.h"

/* Sets `needs` and `detailed`. */
void aws_plan_details(struct arena *arena, const struct annotations *annotations,
                      struct details *details);

#endif
