/* Which sources the security groups let through to a listener. */
#ifndef LBDRIFT_AWS_OBSERVED_FIREWALL_H
#define LBDRIFT_AWS_OBSERVED_FIREWALL_H

#include "aws/api/details.h"
#include "aws/observed/admission.h"

/* Whether the cloud controller wrote this rule for the named NLB. A NULL name matches any. */
bool aws_is_client_rule(const struct rule *rule, const char *name);
bool aws_has_rules_for(const struct security_group *group, const char *name);
/* Whether the targets see the NLB's addresses in place of the clients'. */
bool aws_hides_clients(const struct details *details, const struct target_group *group);
/* Whether nothing filters by source address: the NLB has no security group, and its targets do not
 * see the clients' addresses. */
bool aws_is_unfiltered(const struct details *details, const struct target_group *group);

/* Adds the sources that may reach the listener. `target` is the Service's target group, or NULL. */
void aws_observe_firewall(struct arena *arena, const struct details *details,
                          const struct listener *listener, const struct target_group *target,
                          struct lb *have);

#endif
