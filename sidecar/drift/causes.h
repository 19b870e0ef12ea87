/* The findings about a load balancer and its controller: what differs, why, and the fix. Pure. */
#ifndef LBDRIFT_DRIFT_CAUSES_H
#define LBDRIFT_DRIFT_CAUSES_H

#include "drift/assess.h"
#include "drift/compare.h"
#include "drift/finding_builder.h"

/* Whether the controller's latest Event on the Service is a failure. */
bool controller_is_failing(const struct evidence *evidence);

/* That failure, and its fix if the provider knows one. Empty if the controller is not failing. */
struct finding_part explain_controller_failure(struct arena *arena,
                                               const struct evidence *evidence);

/* An edit to the Service, followed by what else it takes to bring `field` about, or a warning. */
struct fix fix_with_consequence(struct arena *arena, struct fix edit, const struct field *field);

/* Why the load balancer has `check`'s field other than the policy's `expected`, and the fix. */
struct diagnosis explain_policy_violation(struct arena *arena, const struct evidence *evidence,
                                          enum check check, const char *expected,
                                          struct differences differences);

/* `differences` are all of one check. */
struct finding describe_differences(struct arena *arena, const struct evidence *evidence,
                                    struct differences differences);
struct finding describe_missing(struct arena *arena, const struct evidence *evidence);
struct finding describe_not_provisioned(struct arena *arena, const struct evidence *evidence);
struct finding describe_stuck_controller(struct arena *arena, const struct evidence *evidence);
struct finding describe_stuck_deletion(struct arena *arena, const struct evidence *evidence);

#endif
