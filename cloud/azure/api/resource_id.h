/* What can be read from Resource Manager, and how it is named. */
#ifndef LBDRIFT_AZURE_API_RESOURCE_ID_H
#define LBDRIFT_AZURE_API_RESOURCE_ID_H

#include "lbdrift/text.h"

enum arm_type { ARM_BALANCER, ARM_PUBLIC_IP, ARM_FIREWALL, ARM_LINK, ARM_TYPES };

/* One resource or, without a name, all of its type in a resource group. */
struct target {
    enum arm_type type;
    const char *subscription, *group, *name;
};
struct targets LIST_OF(struct target);

/* "loadBalancers", and the right that it takes to read them. */
const char *arm_collection(enum arm_type type);
const char *arm_action(enum arm_type type);

/* Fills in all but the type, from the id of a resource in that collection or of a part of one. */
bool arm_id_parse(struct arena *arena, const char *id, const char *collection,
                  struct target *target);
/* The last part of an id, borrowed. NULL stays NULL. */
const char *arm_id_name(const char *id);
/* Whether Azure could have a subscription, group or resource of this name. */
bool arm_name_possible(const char *name);

char *target_id(struct arena *arena, struct target target);
/* The same, quoted for a suggested shell command. */
const char *shell_id(struct arena *arena, struct target target);
char *target_url_path(struct arena *arena, struct target target);
/* Short, and the same for every spelling. */
char *target_key(struct arena *arena, struct target target);

#endif
