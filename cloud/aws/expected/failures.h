/* What ends a controller's failure, where its own retries never will. */
#ifndef LBDRIFT_AWS_EXPECTED_FAILURES_H
#define LBDRIFT_AWS_EXPECTED_FAILURES_H

#include "lbdrift/cloud.h"

struct fix aws_fix_failure(struct arena *arena, const struct comparison *comparison,
                           const char *reason, const char *message);

#endif
