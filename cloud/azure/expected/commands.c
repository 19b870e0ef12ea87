#include "azure/expected/commands.h"

const char *az_activity_log(struct arena *arena, struct resource_id id)
{
    return arena_printf(
        arena, "az monitor activity-log list --resource-id %s --subscription %s --offset 89d",
        resource_id_shell_word(arena, id), text_shell_word(arena, id.subscription));
}

const char *az_balancer_part(struct arena *arena, const char *action,
                             const struct balancer *balancer, const char *name)
{
    struct resource_id id = balancer->id;
    return arena_printf(
        arena, "az network lb %s --subscription %s --resource-group %s --lb-name %s --name %s",
        action, text_shell_word(arena, id.subscription), text_shell_word(arena, id.group),
        text_shell_word(arena, id.name), text_shell_word(arena, name));
}

const char *az_security_rule(struct arena *arena, const char *verb, const struct nsg *nsg,
                             const struct security_rule *rule)
{
    const char *id =
        arena_printf(arena, "%s/securityRules/%s", resource_id_text(arena, nsg->id), rule->name);
    return arena_printf(arena, "az network nsg rule %s --ids %s", verb, text_shell_word(arena, id));
}
