/* Resource ids: the types of resource that lbdrift reads, and how Resource Manager names them. */
#ifndef LBDRIFT_AZURE_API_RESOURCE_ID_H
#define LBDRIFT_AZURE_API_RESOURCE_ID_H

#include "lbdrift/text.h"

enum arm_type {
    ARM_BALANCER,
    ARM_PUBLIC_IP,
    ARM_NSG,
    ARM_PLS,
    /* Only the traffic checks read these. */
    ARM_SCALE_SET,
    ARM_VNET,
    ARM_SUBNET,
    ARM_ROUTE_TABLE,
    ARM_HEALTH, /* the health metric of the load balancer that has this name */
    ARM_TYPES
};

/* One resource or, without a name, all of its type in a resource group. */
struct resource_id {
    enum arm_type type;
    const char *subscription, *group, *name;
    const char *part; /* a subnet of that virtual network, or an instance of that scale set */
};
struct resource_ids LIST_OF(struct resource_id);

/* The type's URL segment, such as "loadBalancers", and the permission needed to read it. */
const char *arm_collection(enum arm_type type);
const char *arm_action(enum arm_type type);

/* Parses the id of a resource in `collection`, or of one of its subresources. It leaves `type` as
 * it is. */
bool resource_id_parse(struct arena *arena, const char *text, const char *collection,
                       struct resource_id *id);
/* The same for an id that goes on to a subnet or an instance, as `id->type` says. */
bool resource_id_parse_part(struct arena *arena, const char *text, struct resource_id *id);
/* Points into `text`. NULL stays NULL. */
const char *resource_id_last_segment(const char *text);
/* Whether Azure could have a subscription, group or resource of this name. */
bool arm_name_is_valid(const char *name);

char *resource_id_text(struct arena *arena, struct resource_id id);
/* The same, quoted for a suggested shell command. */
const char *resource_id_shell_word(struct arena *arena, struct resource_id id);
char *resource_id_url_path(struct arena *arena, struct resource_id id);
/* A map key, which is the same however the id is capitalised. */
char *resource_id_key(struct arena *arena, struct resource_id id);

#endif
