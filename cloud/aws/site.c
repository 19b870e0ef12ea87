#include "site.h"

#include <string.h>

bool aws_has(const struct site *site, enum detail detail)
{
    return site && site->needs[detail] && !site->failed[detail];
}

const struct listener *aws_listener_on(const struct site *site, int port)
{
    for (unsigned i = 0; aws_has(site, DETAIL_LISTENERS) && i < site->listeners.count; i++)
        if (site->listeners.items[i].port == port)
            return &site->listeners.items[i];
    return NULL;
}

const struct target_group *aws_own_target_group(struct arena *arena, const struct site *site,
                                                const struct listener *listener)
{
    struct forwards forwards = listener->forwards;

    if (!aws_has(site, DETAIL_ROLES))
        return forwards.count == 1 ? forwards.items[0].group : NULL;

    const char *role = arena_printf(arena, "%s:%d", site->service_key, listener->port);

    for (unsigned i = 0; i < forwards.count; i++)
        if (forwards.items[i].group && text_is(forwards.items[i].group->role, role))
            return forwards.items[i].group;
    return NULL;
}

bool aws_ends_tls(const struct listener *listener)
{
    const char *protocol = listener->protocol;

    return text_is(protocol, "TLS") || text_is(protocol, "SSL") || text_is(protocol, "HTTPS");
}

const char *aws_transport(const struct listener *listener)
{
    return aws_ends_tls(listener) || text_is(listener->protocol, "HTTP") ? "TCP"
                                                                         : listener->protocol;
}

const char *aws_port_scope(struct arena *arena, int port)
{
    return arena_printf(arena, "port %d", port);
}

const char *aws_tag_field(struct arena *arena, const char *key)
{
    return arena_printf(arena, "tag %s", key);
}

const char *aws_listener_value(struct arena *arena, int port, const char *transport)
{
    return arena_printf(arena, "%d/%s", port, transport);
}

const char *aws_balancer_value(struct arena *arena, const struct balancer *balancer)
{
    return arena_printf(arena, "%s load balancer %s", balancer->classic ? "classic" : "network",
                        balancer->dns_name);
}

const char *aws_weights_value(struct arena *arena, const char *own, struct strings others)
{
    strings_sort(&others);
    return arena_printf(arena, "own %s, other %s", own, strings_join(arena, others, " and "));
}

static bool is_marked(const struct rule *rule, const char *mark, const char *name)
{
    return text_starts(rule->description, mark) &&
           (!name || text_is(rule->description + strlen(mark), name));
}

bool aws_is_client_rule(const struct rule *rule, const char *name)
{
    return is_marked(rule, "kubernetes.io/rule/nlb/client=", name);
}

bool aws_has_rules_for(const struct security_group *group, const char *name)
{
    for (unsigned i = 0; i < group->rules.count; i++)
        if (aws_is_client_rule(&group->rules.items[i], name) ||
            is_marked(&group->rules.items[i], "kubernetes.io/rule/nlb/health=", name))
            return true;
    return false;
}

bool aws_rule_covers(const struct rule *rule, bool udp, int port)
{
    return (udp ? rule->udp : rule->tcp) && rule->first_port <= port && port <= rule->last_port;
}

const char *aws_node_sources_field(struct arena *arena, const struct security_group *group)
{
    return arena_printf(arena, "through the nodes' group %s from", group->id);
}

bool aws_is_unfiltered(const struct site *site, const struct target_group *group)
{
    return group && !site->pairing.in_use->groups.count && !site->needs[DETAIL_NODE_GROUPS] &&
           aws_has(site, DETAIL_TARGET_GROUP_ATTRIBUTES) &&
           text_is(pairs_get(group->attributes, ATTRIBUTE_CLIENT_IP), "false");
}
