/* The controller's answers to a failure Event and to a broken policy; see `struct controller`. */
#ifndef LBDRIFT_AZURE_EXPECTED_REMEDIES_H
#define LBDRIFT_AZURE_EXPECTED_REMEDIES_H

#include "lbdrift/cloud.h"

struct fix azure_fix_failure(struct arena *arena, const struct comparison *comparison,
                             const char *reason, const char *message);
struct diagnosis azure_explain_policy(struct arena *arena, const struct comparison *comparison,
                                      enum check check, const char *expected);

#endif
