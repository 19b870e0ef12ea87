/* The `az` commands that several fixes share. Pure. */
#ifndef LBDRIFT_AZURE_EXPECTED_COMMANDS_H
#define LBDRIFT_AZURE_EXPECTED_COMMANDS_H

#include "azure/api/records.h"

/* Lists who changed a resource lately. */
const char *az_activity_log(struct arena *arena, struct resource_id id);
/* Acts on a part of a load balancer. `action` is such as "rule delete". */
const char *az_balancer_part(struct arena *arena, const char *action,
                             const struct balancer *balancer, const char *name);
const char *az_security_rule(struct arena *arena, const char *verb, const struct nsg *nsg,
                             const struct security_rule *rule);

#endif
