/* From the records of a load balancer to its fields. A detail that failed gives none. */
#include "site.h"

#define INVENTORY_CHECKS                                                                           \
    (CHECK_BIT(CHECK_DUPLICATE) | CHECK_BIT(CHECK_TYPE) | CHECK_BIT(CHECK_EXPOSURE) |              \
     CHECK_BIT(CHECK_ADDRESS) | CHECK_BIT(CHECK_IP_FAMILY))

struct observer {
    struct arena *arena;
    const struct site *site;
    const struct balancer *balancer;
    struct lb *have;
    const char *scope;
};

static struct field *add_field(const struct observer *o, enum check check, const char *name)
{
    return lb_add(o->arena, o->have, check, o->scope, name, NULL);
}

static void add(const struct observer *o, enum check check, const char *name, const char *value)
{
    if (value)
        lb_add(o->arena, o->have, check, o->scope, name, value);
}

static const char *on_off(bool on)
{
    return on ? "on" : "off";
}

static void add_addresses(const struct observer *o, enum check check, const char *name,
                          const char *key)
{
    struct pairs addresses = o->balancer->addresses;
    struct strings values = {0};

    for (unsigned i = 0; i < addresses.count; i++)
        if (text_is(addresses.items[i].key, key))
            strings_add(o->arena, &values, addresses.items[i].value);
    if (values.count)
        add_field(o, check, name)->values = values;
}

static void observe_identity(const struct observer *o)
{
    const struct balancer *balancer = o->balancer;
    struct balancers all = o->site->pairing.all;
    struct field *duplicate = add_field(o, CHECK_DUPLICATE, NULL);
    struct lb *have = o->have;

    have->existence = EXISTENCE_PRESENT;
    have->type = balancer->classic ? "classic" : "network";
    have->exposure = balancer->internal ? EXPOSURE_INTERNAL : EXPOSURE_PUBLIC;
    strings_add(o->arena, &have->resources, aws_balancer_id(balancer));
    for (unsigned i = 0; i < all.count; i++) {
        strings_add(o->arena, &duplicate->values, aws_balancer_value(o->arena, all.items[i]));
        strings_add_once(o->arena, &have->resources, aws_balancer_id(all.items[i]));
    }
    add(o, CHECK_TYPE, NULL, have->type);
    lb_add(o->arena, have, CHECK_EXPOSURE, NULL, NULL, exposure_name(have->exposure))->note =
        balancer->dns_name;
    add(o, CHECK_ADDRESS, FIELD_HOST_NAME, balancer->dns_name);
    add(o, CHECK_ADDRESS, FIELD_NAME, balancer->name);
    add_addresses(o, CHECK_ADDRESS, FIELD_ELASTIC_IPS, ADDRESS_ALLOCATION);
    add_addresses(o, CHECK_ADDRESS, FIELD_PRIVATE_IPV4, ADDRESS_PRIVATE_IPV4);
    add_addresses(o, CHECK_ADDRESS, FIELD_IPV6, ADDRESS_IPV6);
    add(o, CHECK_IP_FAMILY, NULL, balancer->dual_stack ? "dualstack" : "ipv4");
}

static void observe_probe(const struct observer *o, const struct probe *probe)
{
    add(o, CHECK_HEALTH_CHECK, FIELD_PROBE_PROTOCOL, probe->protocol);
    add(o, CHECK_HEALTH_CHECK, FIELD_PROBE_PORT, probe->port);
    add(o, CHECK_HEALTH_CHECK, FIELD_PROBE_PATH, probe->path);
    add(o, CHECK_HEALTH_CHECK, FIELD_PROBE_CODES, probe->codes);
    add(o, CHECK_HEALTH_CHECK, FIELD_PROBE_INTERVAL, probe->interval);
    add(o, CHECK_HEALTH_CHECK, FIELD_PROBE_TIMEOUT, probe->timeout);
    add(o, CHECK_HEALTH_CHECK, FIELD_PROBE_HEALTHY, probe->healthy);
    add(o, CHECK_HEALTH_CHECK, FIELD_PROBE_UNHEALTHY, probe->unhealthy);
}

static void observe_attributes(const struct observer *o, struct pairs pairs)
{
    for (unsigned i = 0; i < pairs.count; i++) {
        struct pair pair = pairs.items[i];

        if (text_is(pair.key, ATTRIBUTE_PROXY))
            add(o, CHECK_PROXY_PROTOCOL, FIELD_PROXY, on_off(text_is_nocase(pair.value, "true")));
        else
            add(o, CHECK_ATTRIBUTES, pair.key, pair.value);
    }
}

static void observe_policies(const struct observer *o, const struct listener *listener)
{
    struct policies policies = o->site->policies;
    bool proxied = false;

    if (!aws_has(o->site, DETAIL_POLICIES)) {
        if (!listener->backend_policies.count)
            add(o, CHECK_PROXY_PROTOCOL, FIELD_PROXY, "off");
        return;
    }
    for (unsigned i = 0; i < policies.count; i++) {
        const struct classic_policy *policy = &policies.items[i];

        proxied |=
            policy->sends_proxy_protocol && strings_have(listener->backend_policies, policy->name);
        if (policy->negotiates_tls && strings_have(listener->policies, policy->name))
            add(o, CHECK_TLS, FIELD_TLS_POLICY,
                policy->reference ? policy->reference
                                  : arena_printf(o->arena, "custom (%s)", policy->name));
    }
    add(o, CHECK_PROXY_PROTOCOL, FIELD_PROXY, on_off(proxied));
}

static void observe_network_tls(const struct observer *o, const struct listener *listener)
{
    add(o, CHECK_TLS, FIELD_TLS_POLICY, listener->tls_policy);
    add(o, CHECK_TLS, FIELD_ALPN, listener->alpn_policy ? listener->alpn_policy : "None");
    if (!aws_has(o->site, DETAIL_CERTIFICATES))
        return;

    struct field *others = add_field(o, CHECK_TLS, FIELD_OTHER_CERTIFICATES);

    for (unsigned i = 0; i < listener->certificates.count; i++)
        if (!text_is(listener->certificates.items[i], listener->certificate))
            strings_add_once(o->arena, &others->values, listener->certificates.items[i]);
}

static void observe_forwards(const struct observer *o, struct forwards forwards,
                             const struct target_group *own)
{
    struct field *arns = add_field(o, CHECK_LISTENERS, FIELD_FORWARD_ARNS);
    struct strings roles = {0}, other_weights = {0};
    const char *own_weight = "none";

    for (unsigned i = 0; i < forwards.count; i++) {
        const struct forward *forward = &forwards.items[i];
        const char *role = forward->group ? forward->group->role : NULL;
        const char *weight = forward->weight ? forward->weight : "1";

        strings_add(o->arena, &arns->values, forward->arn);
        strings_add_once(o->arena, &o->have->resources, forward->arn);
        strings_add(o->arena, &roles, role ? role : forward->arn);
        if (own && forward->group == own)
            own_weight = weight;
        else
            strings_add(o->arena, &other_weights, weight);
    }
    if (!aws_has(o->site, DETAIL_ROLES))
        return;
    add_field(o, CHECK_LISTENERS, FIELD_FORWARDS)->values = roles;
    if (forwards.count > 1)
        add(o, CHECK_LISTENERS, FIELD_WEIGHTS,
            aws_weights_value(o->arena, own_weight, other_weights));
}

static void observe_target_group(const struct observer *o, const struct target_group *group)
{
    if (aws_has(o->site, DETAIL_TARGET_GROUPS)) {
        add(o, CHECK_LISTENERS, FIELD_BACKEND_PROTOCOL, group->protocol);
        /* Under the other controllers each target has a port of its own. */
        if (!o->site->needs[DETAIL_ROLES])
            add(o, CHECK_LISTENERS, FIELD_BACKEND_PORT, group->port);
        add(o, CHECK_TARGET_TYPE, FIELD_TARGETS, group->target_type);
        observe_probe(o, &group->probe);
    }
    if (aws_has(o->site, DETAIL_TARGET_GROUP_ATTRIBUTES))
        observe_attributes(o, group->attributes);
}

/* A group holds one rule for a port and a range. So the controller adds no client rule where there
 * is another already, as its own for probes is when the Service admits the NLB's subnet. */
static bool stands_for_client_rule(const struct observer *o, const struct rule *rule)
{
    return rule->first_port == rule->last_port && strings_have(o->site->asked_ranges, rule->source);
}

static void observe_node_rules(const struct observer *o, const struct target_group *target)
{
    const char *name = o->balancer->name;
    bool udp = text_is(target->protocol, "UDP");
    long port;

    if (!target->port || !text_to_long(target->port, &port))
        return;
    for (unsigned i = 0; i < o->site->node_groups->count; i++) {
        const struct security_group *group = o->site->node_groups->items[i];

        if (!aws_has_rules_for(group, name))
            continue;

        struct field *field =
            add_field(o, CHECK_SOURCE_RANGES, aws_node_sources_field(o->arena, group));

        strings_add_once(o->arena, &o->have->resources, group->id);
        for (unsigned j = 0; j < group->rules.count; j++) {
            const struct rule *rule = &group->rules.items[j];

            if (aws_rule_covers(rule, udp, (int)port) &&
                (aws_is_client_rule(rule, name) || stands_for_client_rule(o, rule) ||
                 text_is(rule->source, EVERY_IPV4)))
                strings_add_once(o->arena, &field->values, rule->source);
        }
    }
}

static void observe_sources(const struct observer *o, const struct listener *listener, bool udp,
                            const struct target_group *target)
{
    const char *name = udp ? FIELD_UDP_SOURCES : FIELD_TCP_SOURCES;
    struct security_groups groups = o->site->groups;

    if (aws_is_unfiltered(o->site, target))
        lb_add(o->arena, o->have, CHECK_SOURCE_RANGES, o->scope, name, EVERY_IPV4)->note =
            "as nothing filters it";
    if (!aws_has(o->site, DETAIL_SECURITY_GROUPS))
        return;

    struct field *field = add_field(o, CHECK_SOURCE_RANGES, name);

    for (unsigned i = 0; i < groups.count; i++)
        for (unsigned j = 0; j < groups.items[i]->rules.count; j++) {
            const struct rule *rule = &groups.items[i]->rules.items[j];

            if (aws_rule_covers(rule, udp, listener->port))
                strings_add_once(o->arena, &field->values, rule->source);
        }
}

static void observe_listener(struct observer o, const struct listener *listener)
{
    const struct target_group *group = aws_own_target_group(o.arena, o.site, listener);
    const char *transport = aws_transport(listener);

    o.scope = aws_port_scope(o.arena, listener->port);
    add(&o, CHECK_TLS, FIELD_TLS, on_off(aws_ends_tls(listener)));
    if (aws_ends_tls(listener))
        add(&o, CHECK_TLS, FIELD_CERTIFICATE, listener->certificate);
    if (o.balancer->classic) {
        add(&o, CHECK_LISTENERS, FIELD_PROTOCOL, listener->protocol);
        add(&o, CHECK_LISTENERS, FIELD_BACKEND_PROTOCOL, listener->backend_protocol);
        add(&o, CHECK_LISTENERS, FIELD_BACKEND_PORT, listener->backend_port);
        observe_policies(&o, listener);
    } else {
        if (aws_ends_tls(listener))
            observe_network_tls(&o, listener);
        observe_forwards(&o, listener->forwards, group);
        if (aws_has(o.site, DETAIL_LISTENER_ATTRIBUTES))
            observe_attributes(&o, listener->attributes);
    }
    if (group)
        observe_target_group(&o, group);
    if (text_starts(transport, "TCP"))
        observe_sources(&o, listener, false, group);
    if (!text_is(transport, "TCP"))
        observe_sources(&o, listener, true, group);
    if (group && aws_has(o.site, DETAIL_NODE_GROUPS) && aws_has(o.site, DETAIL_TARGET_GROUPS))
        observe_node_rules(&o, group);
}

static void observe_listeners(const struct observer *o)
{
    struct field *set = add_field(o, CHECK_LISTENERS, NULL);

    for (unsigned i = 0; i < o->site->listeners.count; i++) {
        const struct listener *listener = &o->site->listeners.items[i];

        strings_add(o->arena, &set->values,
                    aws_listener_value(o->arena, listener->port, aws_transport(listener)));
        observe_listener(*o, listener);
    }
}

static void observe_details(const struct observer *o)
{
    const struct site *site = o->site;
    const struct balancer *balancer = o->balancer;

    if (!site->failed[DETAIL_SUBNET_NAMES])
        add_field(o, CHECK_SUBNET, NULL)->values = balancer->subnets;
    if (!site->failed[DETAIL_SECURITY_GROUPS])
        add_field(o, CHECK_SECURITY_GROUPS, NULL)->values = balancer->groups;
    for (unsigned i = 0; i < balancer->groups.count; i++)
        strings_add(o->arena, &o->have->resources, balancer->groups.items[i]);
    if (aws_has(site, DETAIL_LISTENERS))
        observe_listeners(o);
    if (balancer->classic) {
        observe_probe(o, &balancer->classic->probe);
    } else {
        add(o, CHECK_ATTRIBUTES, FIELD_NAT_PREFIX_SWITCH, on_off(balancer->nat_prefixes));
        add_addresses(o, CHECK_ATTRIBUTES, FIELD_NAT_PREFIXES, ADDRESS_NAT_PREFIX);
        if (balancer->groups.count)
            add(o, CHECK_ATTRIBUTES, FIELD_PRIVATE_LINK,
                on_off(!balancer->private_link_unfiltered));
    }
    if (aws_has(site, DETAIL_ATTRIBUTES))
        observe_attributes(o, site->attributes);
    for (unsigned i = 0; aws_has(site, DETAIL_TAGS) && i < site->tags.count; i++)
        add(o, CHECK_TAGS, aws_tag_field(o->arena, site->tags.items[i].key),
            site->tags.items[i].value);
}

void aws_observe(struct arena *arena, const struct site *site, struct lb *have)
{
    struct observer observer = {arena, site, site->pairing.in_use, have};

    observe_identity(&observer);
    if (site->detailed)
        observe_details(&observer);
    lb_cover(have, site->detailed ? FIELD_CHECKS : INVENTORY_CHECKS, COVERED);
}
