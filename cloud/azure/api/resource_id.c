#include "azure/api/resource_id.h"

#include <string.h>

/* Every call that lbdrift makes to Resource Manager is a GET of one of these. */
static const struct {
    const char *collection, *action;
} operations[ARM_TYPES] = {
    [ARM_BALANCER] = {"loadBalancers", "Microsoft.Network/loadBalancers/read"},
    [ARM_PUBLIC_IP] = {"publicIPAddresses", "Microsoft.Network/publicIPAddresses/read"},
    [ARM_FIREWALL] = {"networkSecurityGroups", "Microsoft.Network/networkSecurityGroups/read"},
    [ARM_LINK] = {"privateLinkServices", "Microsoft.Network/privateLinkServices/read"},
};

/* 90 characters, which need not be ASCII. */
enum { LONGEST_NAME = 4 * 90 };

const char *arm_collection(enum arm_type type)
{
    return operations[type].collection;
}

const char *arm_action(enum arm_type type)
{
    return operations[type].action;
}

bool arm_name_possible(const char *name)
{
    if (text_empty(name) || strlen(name) > LONGEST_NAME || text_ends(name, "."))
        return false;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        if (*at <= ' ' || strchr("/\\?#%&:<>*\"'", *at))
            return false;
    return true;
}

/* Takes "/label/VALUE" from the front of an id. */
static const char *take_part(struct arena *arena, const char **id, const char *label)
{
    const char *at = *id;
    if (!text_starts(at, "/") || !text_starts_nocase(at + 1, label) || at[1 + strlen(label)] != '/')
        return NULL;
    at += strlen(label) + 2;
    size_t length = strcspn(at, "/");
    *id = at + length;
    const char *value = arena_strndup(arena, at, length);
    return arm_name_possible(value) ? value : NULL;
}

bool arm_id_parse(struct arena *arena, const char *id, const char *collection,
                  struct target *target)
{
    target->subscription = take_part(arena, &id, "subscriptions");
    target->group = take_part(arena, &id, "resourceGroups");
    const char *provider = take_part(arena, &id, "providers");
    target->name = take_part(arena, &id, collection);
    return target->subscription && target->group && provider && target->name;
}

const char *arm_id_name(const char *id)
{
    const char *slash = id ? strrchr(id, '/') : NULL;
    return slash ? slash + 1 : id;
}

char *target_id(struct arena *arena, struct target target)
{
    return arena_printf(arena,
                        "/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Network/%s%s%s",
                        target.subscription, target.group, arm_collection(target.type),
                        target.name ? "/" : "", target.name ? target.name : "");
}

char *target_url_path(struct arena *arena, struct target target)
{
    target.subscription = text_url_encode(arena, target.subscription);
    target.group = text_url_encode(arena, target.group);
    target.name = target.name ? text_url_encode(arena, target.name) : NULL;
    return target_id(arena, target);
}

char *target_key(struct arena *arena, struct target target)
{
    char *key = arena_printf(arena, "%d/%s/%s/%s", (int)target.type, target.subscription,
                             target.group, target.name ? target.name : "");
    for (char *at = key; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at = (char)(*at - 'A' + 'a');
    return key;
}

const char *shell_id(struct arena *arena, struct target target)
{
    return text_shell_word(arena, target_id(arena, target));
}
