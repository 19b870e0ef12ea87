/* Why a load balancer is not what lbdrift/expect or --expect says, and how to make it so. */
#ifndef LBDRIFT_AWS_EXPECTED_POLICY_H
#define LBDRIFT_AWS_EXPECTED_POLICY_H

#include "lbdrift/cloud.h"

struct diagnosis aws_explain_policy(struct arena *arena, const struct comparison *comparison,
                                    enum check check, const char *expected);

#endif
