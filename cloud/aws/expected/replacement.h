/* What a load balancer loses when it is replaced, and what keeps it from being deleted. */
#ifndef LBDRIFT_AWS_EXPECTED_REPLACEMENT_H
#define LBDRIFT_AWS_EXPECTED_REPLACEMENT_H

#include "lbdrift/annotation.h"

#define BINDINGS "targetgroupbindings.elbv2.k8s.aws"
#define WEBHOOK_WARNING                                                                            \
    "if the AWS Load Balancer Controller's webhook is on, the new Service goes to that "           \
    "controller, whose NLBs are internal by default"

/* The edit without which a new load balancer might not have this exposure. Empty if the Service
 * asks for one in words that its controller reads. */
struct fix aws_fix_keep_exposure(struct arena *arena, const struct annotations *annotations,
                                 bool internal);
/* Sets deletion protection in the attributes annotation. Empty unless that asks for protection. */
struct fix aws_fix_set_protection(struct arena *arena, const struct annotations *annotations,
                                  bool on);

#endif
