/* Builds the load balancer that a Service should have. It does no I/O. */
#ifndef LBDRIFT_AWS_EXPECTED_EXPECTED_H
#define LBDRIFT_AWS_EXPECTED_EXPECTED_H

#include "aws/api/details.h"

/* `details` is NULL if no load balancer was found. It is used only to resolve what the annotations
 * leave open, such as the id behind a Name tag, and to name resources in causes and fixes. */
void aws_expect(struct arena *arena, const struct settings *settings,
                struct annotations *annotations, const struct details *details, struct lb *want);
bool aws_expects_classic(const struct annotations *annotations);

#endif
