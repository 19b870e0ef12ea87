#include "aws/observed/firewall.h"

#include <string.h>

#include "aws/observed/fields.h"
#include "lbdrift/ranges.h"

static bool has_description(const struct rule *rule, const char *prefix, const char *name)
{
    return text_starts(rule->description, prefix) &&
           (!name || text_is(rule->description + strlen(prefix), name));
}

bool aws_is_client_rule(const struct rule *rule, const char *name)
{
    return has_description(rule, "kubernetes.io/rule/nlb/client=", name);
}

static bool is_probe_rule(const struct rule *rule, const char *name)
{
    return has_description(rule, "kubernetes.io/rule/nlb/health=", name);
}

bool aws_has_rules_for(const struct security_group *group, const char *name)
{
    for (unsigned i = 0; i < group->rules.count; i++)
        if (aws_is_client_rule(&group->rules.items[i], name) ||
            is_probe_rule(&group->rules.items[i], name))
            return true;
    return false;
}

bool aws_hides_clients(const struct details *details, const struct target_group *group)
{
    return group && aws_was_read(details, DETAIL_TARGET_GROUP_ATTRIBUTES) &&
           text_is(pairs_get(group->attributes, ATTRIBUTE_CLIENT_IP), "false");
}

/* Whether only the nodes' rules can filter, and those are not compared. */
static bool relies_on_unread_rules(const struct details *details)
{
    const struct balancer *balancer = details->match.in_use;

    return !balancer->classic && !balancer->groups.count && !details->needs[DETAIL_NODE_GROUPS];
}

bool aws_is_unfiltered(const struct details *details, const struct target_group *group)
{
    return aws_hides_clients(details, group) && relies_on_unread_rules(details);
}

/* Whether the NLB's own addresses may reach this node port. The probe's rules name its subnets. */
static bool admits_the_nlb(struct arena *arena, const struct security_group *group,
                           const char *name, int port)
{
    struct strings subnets = {0};

    for (unsigned i = 0; i < group->rules.count; i++)
        if (is_probe_rule(&group->rules.items[i], name))
            strings_add(arena, &subnets, group->rules.items[i].source);

    struct strings admitted =
        aws_admitted(arena, (struct security_groups){&group, 1}, INBOUND, false, port);

    return !subnets.count ||
           aws_admits(arena, admitted,
                      (struct peer){.addresses = ranges_parse(arena, subnets, NULL)});
}

/* A security group holds only one rule for a port and a range, so the controller adds no client
 * rule if another exists. That happens when the Service allows the NLB's subnet, which already has
 * a health check rule. */
static bool replaces_client_rule(const struct details *details, const struct rule *rule)
{
    return rule->first_port == rule->last_port &&
           strings_have(details->requested_ranges, rule->source);
}

static void observe_node_rules(struct arena *arena, const struct details *details,
                               const char *scope, const struct target_group *target,
                               struct lb *have)
{
    const char *name = details->match.in_use->name;
    bool udp = text_is(target->protocol, "UDP");
    long port;

    if (!target->port || !text_to_long(target->port, &port))
        return;
    for (unsigned i = 0; i < details->node_groups->count; i++) {
        const struct security_group *group = details->node_groups->items[i];

        if (!aws_has_rules_for(group, name))
            continue;

        struct field *field = lb_add(arena, have, CHECK_SOURCE_RANGES, scope,
                                     aws_node_sources_field(arena, group), NULL);

        strings_add_once(arena, &have->resources, group->id);
        if (aws_restricts_sources(details) && aws_hides_clients(details, target)) {
            field->note = "as the nodes see only the NLB's own addresses";
            if (admits_the_nlb(arena, group, name, (int)port))
                strings_add(arena, &field->values, EVERY_IPV4);
            continue;
        }
        for (unsigned j = 0; j < group->rules.count; j++) {
            const struct rule *rule = &group->rules.items[j];

            if (aws_rule_covers(rule, udp, (int)port) &&
                (aws_is_client_rule(rule, name) || replaces_client_rule(details, rule) ||
                 text_is(rule->source, EVERY_IPV4)))
                strings_add_once(arena, &field->values, rule->source);
        }
    }
}

static void observe_sources(struct arena *arena, const struct details *details,
                            const struct listener *listener, bool udp,
                            const struct target_group *target, struct lb *have)
{
    const char *name = udp ? FIELD_UDP_SOURCES : FIELD_TCP_SOURCES;
    const char *scope = aws_port_scope(arena, listener->port);

    if (aws_is_unfiltered(details, target) ||
        (relies_on_unread_rules(details) && !details->requested_ranges.count))
        lb_add(arena, have, CHECK_SOURCE_RANGES, scope, name, EVERY_IPV4)->note =
            "as nothing filters it";
    else if (details->unread_prefix_lists)
        lb_add(arena, have, CHECK_SOURCE_RANGES, scope, name, NULL)->values =
            details->requested_ranges;
    if (aws_was_read(details, DETAIL_SECURITY_GROUPS))
        lb_add(arena, have, CHECK_SOURCE_RANGES, scope, name, NULL)->values =
            aws_admitted(arena, details->groups, INBOUND, udp, listener->port);
}

void aws_observe_firewall(struct arena *arena, const struct details *details,
                          const struct listener *listener, const struct target_group *target,
                          struct lb *have)
{
    const char *transport = aws_transport(listener);

    if (text_starts(transport, "TCP"))
        observe_sources(arena, details, listener, false, target, have);
    if (!text_is(transport, "TCP"))
        observe_sources(arena, details, listener, true, target, have);
    if (target && aws_was_read(details, DETAIL_NODE_GROUPS) &&
        aws_was_read(details, DETAIL_TARGET_GROUPS))
        observe_node_rules(arena, details, aws_port_scope(arena, listener->port), target, have);
}
