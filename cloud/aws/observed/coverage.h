/* Decides which checks may be trusted after a read. It does no I/O. */
#ifndef LBDRIFT_AWS_OBSERVED_COVERAGE_H
#define LBDRIFT_AWS_OBSERVED_COVERAGE_H

#include "aws/api/details.h"

/* Call it after aws_observe() and aws_expect(). A check is covered only if no detail that it needs
 * has failed, and each of its expected fields was either observed or is missing from a detail that
 * was read. So a field whose row does not name its detail makes the Service unknown, and never in
 * sync. */
void aws_cover(struct arena *arena, const struct details *details, const struct lb *want,
               struct lb *have);

#endif
