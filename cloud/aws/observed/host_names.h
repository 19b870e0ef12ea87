/* Load balancers as DNS sees them. It does no I/O. */
#ifndef LBDRIFT_AWS_OBSERVED_HOST_NAMES_H
#define LBDRIFT_AWS_OBSERVED_HOST_NAMES_H

#include "aws/api/records.h"
#include "lbdrift/lb.h"

/* The texts are copies. */
struct destination aws_destination(struct arena *arena, const struct balancer *balancer);
bool aws_is_balancer_host(const char *host);

#endif
