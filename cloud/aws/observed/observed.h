/* Builds the observed load balancer from what was read. It does no I/O. */
#ifndef LBDRIFT_AWS_OBSERVED_OBSERVED_H
#define LBDRIFT_AWS_OBSERVED_OBSERVED_H

#include "aws/api/details.h"

/* Adds the observed fields, which borrow from `details`. aws_cover() sets the coverage. */
void aws_observe(struct arena *arena, const struct details *details, struct lb *have);

#endif
