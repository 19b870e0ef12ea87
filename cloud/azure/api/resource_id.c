#include "azure/api/resource_id.h"

#include <string.h>

/* Every call that lbdrift makes to Resource Manager is a GET of one of these. */
static const struct {
    const char *collection, *action;
    const char *parts; /* the collection that an id's `part` is in */
} operations[ARM_TYPES] = {
    [ARM_BALANCER] = {"loadBalancers", "Microsoft.Network/loadBalancers/read"},
    [ARM_PUBLIC_IP] = {"publicIPAddresses", "Microsoft.Network/publicIPAddresses/read"},
    [ARM_NSG] = {"networkSecurityGroups", "Microsoft.Network/networkSecurityGroups/read"},
    [ARM_PLS] = {"privateLinkServices", "Microsoft.Network/privateLinkServices/read"},
    [ARM_SCALE_SET] = {"virtualMachineScaleSets", "Microsoft.Compute/virtualMachineScaleSets/read",
                       "virtualMachines"},
    [ARM_VNET] = {"virtualNetworks", "Microsoft.Network/virtualNetworks/read"},
    [ARM_SUBNET] = {"virtualNetworks", "Microsoft.Network/virtualNetworks/subnets/read", "subnets"},
    [ARM_ROUTE_TABLE] = {"routeTables", "Microsoft.Network/routeTables/read"},
    [ARM_HEALTH] = {"loadBalancers", "Microsoft.Insights/metrics/read"},
};

/* Azure allows 90 characters, and each can take four bytes. */
enum { LONGEST_NAME = 4 * 90 };

const char *arm_collection(enum arm_type type)
{
    return operations[type].collection;
}

const char *arm_action(enum arm_type type)
{
    return operations[type].action;
}

bool arm_name_is_valid(const char *name)
{
    if (text_empty(name) || strlen(name) > LONGEST_NAME || text_ends(name, "."))
        return false;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        if (*at <= ' ' || strchr("/\\?#%&:<>*\"'", *at))
            return false;
    return true;
}

/* Consumes "/label/VALUE" at the start of `*text`, and returns VALUE. */
static const char *consume_segment(struct arena *arena, const char **text, const char *label)
{
    const char *at = *text;
    if (!text_starts(at, "/") || !text_starts_nocase(at + 1, label) || at[1 + strlen(label)] != '/')
        return NULL;
    at += strlen(label) + 2;
    size_t length = strcspn(at, "/");
    *text = at + length;
    const char *value = arena_strndup(arena, at, length);
    return arm_name_is_valid(value) ? value : NULL;
}

static bool consume_id(struct arena *arena, const char **text, const char *collection,
                       struct resource_id *id)
{
    id->subscription = consume_segment(arena, text, "subscriptions");
    id->group = consume_segment(arena, text, "resourceGroups");
    const char *provider = consume_segment(arena, text, "providers");
    id->name = consume_segment(arena, text, collection);
    return id->subscription && id->group && provider && id->name;
}

bool resource_id_parse(struct arena *arena, const char *text, const char *collection,
                       struct resource_id *id)
{
    return consume_id(arena, &text, collection, id);
}

bool resource_id_parse_part(struct arena *arena, const char *text, struct resource_id *id)
{
    if (!consume_id(arena, &text, arm_collection(id->type), id))
        return false;
    id->part = consume_segment(arena, &text, operations[id->type].parts);
    return id->part;
}

const char *resource_id_last_segment(const char *text)
{
    const char *slash = text ? strrchr(text, '/') : NULL;
    return slash ? slash + 1 : text;
}

char *resource_id_text(struct arena *arena, struct resource_id id)
{
    char *text =
        arena_printf(arena, "/subscriptions/%s/resourceGroups/%s/providers/Microsoft.%s/%s%s%s",
                     id.subscription, id.group, id.type == ARM_SCALE_SET ? "Compute" : "Network",
                     arm_collection(id.type), id.name ? "/" : "", id.name ? id.name : "");
    return id.part ? arena_printf(arena, "%s/%s/%s", text, operations[id.type].parts, id.part)
                   : text;
}

char *resource_id_url_path(struct arena *arena, struct resource_id id)
{
    id.subscription = text_url_encode(arena, id.subscription);
    id.group = text_url_encode(arena, id.group);
    id.name = id.name ? text_url_encode(arena, id.name) : NULL;
    id.part = id.part ? text_url_encode(arena, id.part) : NULL;
    return resource_id_text(arena, id);
}

char *resource_id_key(struct arena *arena, struct resource_id id)
{
    char *key = arena_printf(arena, "%d/%s/%s/%s%s%s", (int)id.type, id.subscription, id.group,
                             id.name ? id.name : "", id.part ? "/" : "", id.part ? id.part : "");
    for (char *at = key; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at = (char)(*at - 'A' + 'a');
    return key;
}

const char *resource_id_shell_word(struct arena *arena, struct resource_id id)
{
    return text_shell_word(arena, resource_id_text(arena, id));
}
