/* Turns the records of a load balancer into fields. A detail that was not read gives no field. */
#include "aws/observed/observed.h"

#include "aws/observed/fields.h"
#include "aws/observed/firewall.h"
#include "aws/observed/host_names.h"

struct observer {
    struct arena *arena;
    const struct details *details;
    const struct balancer *balancer;
    struct lb *have;
    const char *scope;
};

static struct field *add_field(const struct observer *observer, enum check check, const char *name)
{
    return lb_add(observer->arena, observer->have, check, observer->scope, name, NULL);
}

static void add(const struct observer *observer, enum check check, const char *name,
                const char *value)
{
    if (value)
        lb_add(observer->arena, observer->have, check, observer->scope, name, value);
}

static const char *on_off(bool on)
{
    return on ? "on" : "off";
}

static void add_addresses(const struct observer *observer, enum check check, const char *name,
                          const char *key)
{
    struct pairs addresses = observer->balancer->addresses;
    struct strings values = {0};

    for (unsigned i = 0; i < addresses.count; i++)
        if (text_is(addresses.items[i].key, key))
            strings_add(observer->arena, &values, addresses.items[i].value);
    if (values.count)
        add_field(observer, check, name)->values = values;
}

static void observe_identity(const struct observer *observer)
{
    const struct balancer *balancer = observer->balancer;
    struct balancers all = observer->details->match.all;
    struct field *duplicate = add_field(observer, CHECK_DUPLICATE, NULL);
    struct lb *have = observer->have;

    have->existence = EXISTENCE_PRESENT;
    have->type = balancer->classic ? "classic" : "network";
    have->exposure = balancer->internal ? EXPOSURE_INTERNAL : EXPOSURE_PUBLIC;
    strings_add(observer->arena, &have->resources, aws_balancer_id(balancer));
    for (unsigned i = 0; i < all.count; i++) {
        strings_add(observer->arena, &duplicate->values,
                    aws_balancer_value(observer->arena, all.items[i]));
        strings_add_once(observer->arena, &have->resources, aws_balancer_id(all.items[i]));
        *LIST_PUSH(observer->arena, &have->destinations) =
            aws_destination(observer->arena, all.items[i]);
    }
    add(observer, CHECK_TYPE, NULL, have->type);
    lb_add(observer->arena, have, CHECK_EXPOSURE, NULL, NULL, exposure_name(have->exposure))->note =
        balancer->dns_name;
    add(observer, CHECK_ADDRESS, FIELD_HOST_NAME, balancer->dns_name);
    add(observer, CHECK_ADDRESS, FIELD_NAME, balancer->name);
    add_addresses(observer, CHECK_ADDRESS, FIELD_ELASTIC_IPS, ADDRESS_ALLOCATION);
    add_addresses(observer, CHECK_ADDRESS, FIELD_PRIVATE_IPV4, ADDRESS_PRIVATE_IPV4);
    add_addresses(observer, CHECK_ADDRESS, FIELD_IPV6, ADDRESS_IPV6);
    add(observer, CHECK_IP_FAMILY, NULL, balancer->dual_stack ? "dualstack" : "ipv4");
}

static void observe_probe(const struct observer *observer, const struct probe *probe)
{
    add(observer, CHECK_HEALTH_CHECK, FIELD_PROBE_PROTOCOL, probe->protocol);
    add(observer, CHECK_HEALTH_CHECK, FIELD_PROBE_PORT, probe->port);
    add(observer, CHECK_HEALTH_CHECK, FIELD_PROBE_PATH, probe->path);
    add(observer, CHECK_HEALTH_CHECK, FIELD_PROBE_CODES, probe->codes);
    add(observer, CHECK_HEALTH_CHECK, FIELD_PROBE_INTERVAL, probe->interval);
    add(observer, CHECK_HEALTH_CHECK, FIELD_PROBE_TIMEOUT, probe->timeout);
    add(observer, CHECK_HEALTH_CHECK, FIELD_PROBE_HEALTHY, probe->healthy);
    add(observer, CHECK_HEALTH_CHECK, FIELD_PROBE_UNHEALTHY, probe->unhealthy);
}

static void observe_attributes(const struct observer *observer, struct pairs pairs)
{
    for (unsigned i = 0; i < pairs.count; i++) {
        struct pair pair = pairs.items[i];

        if (text_is(pair.key, ATTRIBUTE_PROXY))
            add(observer, CHECK_PROXY_PROTOCOL, FIELD_PROXY,
                on_off(text_is_nocase(pair.value, "true")));
        else
            add(observer, CHECK_ATTRIBUTES, pair.key, pair.value);
    }
}

static void observe_policies(const struct observer *observer, const struct listener *listener)
{
    struct policies policies = observer->details->policies;
    bool proxied = false;

    if (!aws_was_read(observer->details, DETAIL_POLICIES)) {
        if (!listener->backend_policies.count)
            add(observer, CHECK_PROXY_PROTOCOL, FIELD_PROXY, "off");
        return;
    }
    for (unsigned i = 0; i < policies.count; i++) {
        const struct classic_policy *policy = &policies.items[i];

        proxied |=
            policy->sends_proxy_protocol && strings_have(listener->backend_policies, policy->name);
        if (policy->negotiates_tls && strings_have(listener->policies, policy->name))
            add(observer, CHECK_TLS, FIELD_TLS_POLICY,
                policy->reference ? policy->reference
                                  : arena_printf(observer->arena, "custom (%s)", policy->name));
    }
    add(observer, CHECK_PROXY_PROTOCOL, FIELD_PROXY, on_off(proxied));
}

static void observe_network_tls(const struct observer *observer, const struct listener *listener)
{
    add(observer, CHECK_TLS, FIELD_TLS_POLICY, listener->tls_policy);
    add(observer, CHECK_TLS, FIELD_ALPN, listener->alpn_policy ? listener->alpn_policy : "None");
    if (!aws_was_read(observer->details, DETAIL_CERTIFICATES))
        return;

    struct field *others = add_field(observer, CHECK_TLS, FIELD_OTHER_CERTIFICATES);

    for (unsigned i = 0; i < listener->certificates.count; i++)
        if (!text_is(listener->certificates.items[i], listener->certificate))
            strings_add_once(observer->arena, &others->values, listener->certificates.items[i]);
}

static void observe_forwards(const struct observer *observer, struct forwards forwards,
                             const struct target_group *own)
{
    struct field *arns = add_field(observer, CHECK_LISTENERS, FIELD_FORWARD_ARNS);
    struct strings resource_tags = {0}, other_weights = {0};
    const char *own_weight = "none";

    for (unsigned i = 0; i < forwards.count; i++) {
        const struct forward *forward = &forwards.items[i];
        const char *resource_tag = forward->group ? forward->group->resource_tag : NULL;
        const char *weight = forward->weight ? forward->weight : "1";

        strings_add(observer->arena, &arns->values, forward->arn);
        strings_add_once(observer->arena, &observer->have->resources, forward->arn);
        strings_add(observer->arena, &resource_tags, resource_tag ? resource_tag : forward->arn);
        if (own && forward->group == own)
            own_weight = weight;
        else
            strings_add(observer->arena, &other_weights, weight);
    }
    if (!aws_was_read(observer->details, DETAIL_TARGET_GROUP_TAGS))
        return;
    add_field(observer, CHECK_LISTENERS, FIELD_FORWARDS)->values = resource_tags;
    if (forwards.count > 1)
        add(observer, CHECK_LISTENERS, FIELD_WEIGHTS,
            aws_weights_value(observer->arena, own_weight, other_weights));
}

static void observe_target_group(const struct observer *observer, const struct target_group *group)
{
    if (aws_was_read(observer->details, DETAIL_TARGET_GROUPS)) {
        add(observer, CHECK_LISTENERS, FIELD_BACKEND_PROTOCOL, group->protocol);
        /* Under the other controllers each target has a port of its own. */
        if (!observer->details->needs[DETAIL_TARGET_GROUP_TAGS])
            add(observer, CHECK_LISTENERS, FIELD_BACKEND_PORT, group->port);
        add(observer, CHECK_TARGET_TYPE, FIELD_TARGETS, group->target_type);
        observe_probe(observer, &group->probe);
    }
    if (aws_was_read(observer->details, DETAIL_TARGET_GROUP_ATTRIBUTES))
        observe_attributes(observer, group->attributes);
}

static void observe_weighted_groups(struct observer observer, const struct listener *listener,
                                    const struct target_group *own)
{
    for (unsigned i = 0; own && i < listener->forwards.count; i++) {
        const struct forward *forward = &listener->forwards.items[i];

        if (!forward->group || forward->group == own)
            continue;
        observer.scope = aws_forward_scope(observer.arena, listener->port, forward);
        add(&observer, CHECK_LISTENERS, FIELD_WEIGHT, text_first(forward->weight, "1"));
        observe_target_group(&observer, forward->group);
        if (aws_is_unfiltered(observer.details, forward->group))
            lb_add(observer.arena, observer.have, CHECK_SOURCE_RANGES, observer.scope,
                   FIELD_TCP_SOURCES, EVERY_IPV4)
                ->note = "as nothing filters it";
    }
}

static void observe_listener(struct observer observer, const struct listener *listener)
{
    const struct target_group *group =
        aws_own_target_group(observer.arena, observer.details, listener);

    observer.scope = aws_port_scope(observer.arena, listener->port);
    add(&observer, CHECK_TLS, FIELD_TLS, on_off(aws_terminates_tls(listener)));
    if (aws_terminates_tls(listener))
        add(&observer, CHECK_TLS, FIELD_CERTIFICATE, listener->certificate);
    if (observer.balancer->classic) {
        add(&observer, CHECK_LISTENERS, FIELD_PROTOCOL, listener->protocol);
        add(&observer, CHECK_LISTENERS, FIELD_BACKEND_PROTOCOL, listener->backend_protocol);
        add(&observer, CHECK_LISTENERS, FIELD_BACKEND_PORT, listener->backend_port);
        observe_policies(&observer, listener);
    } else {
        if (aws_terminates_tls(listener))
            observe_network_tls(&observer, listener);
        observe_forwards(&observer, listener->forwards, group);
        if (aws_was_read(observer.details, DETAIL_LISTENER_ATTRIBUTES))
            observe_attributes(&observer, listener->attributes);
    }
    if (group)
        observe_target_group(&observer, group);
    observe_weighted_groups(observer, listener, group);
    aws_observe_firewall(observer.arena, observer.details, listener, group, observer.have);
}

static void observe_listeners(const struct observer *observer)
{
    struct field *set = add_field(observer, CHECK_LISTENERS, NULL);

    for (unsigned i = 0; i < observer->details->listeners.count; i++) {
        const struct listener *listener = &observer->details->listeners.items[i];

        strings_add(observer->arena, &set->values,
                    aws_listener_value(observer->arena, listener->port, aws_transport(listener)));
        observe_listener(*observer, listener);
    }
}

static void observe_details(const struct observer *observer)
{
    const struct details *details = observer->details;
    const struct balancer *balancer = observer->balancer;

    if (!details->errors[DETAIL_SUBNET_NAMES])
        add_field(observer, CHECK_SUBNET, NULL)->values = balancer->subnets;
    if (!details->errors[DETAIL_SECURITY_GROUPS])
        add_field(observer, CHECK_SECURITY_GROUPS, NULL)->values = balancer->groups;
    for (unsigned i = 0; i < balancer->groups.count; i++)
        strings_add(observer->arena, &observer->have->resources, balancer->groups.items[i]);
    if (aws_was_read(details, DETAIL_LISTENERS))
        observe_listeners(observer);
    if (balancer->classic) {
        observe_probe(observer, &balancer->classic->probe);
    } else {
        add(observer, CHECK_ATTRIBUTES, FIELD_NAT_PREFIX_SWITCH, on_off(balancer->nat_prefixes));
        add_addresses(observer, CHECK_ATTRIBUTES, FIELD_NAT_PREFIXES, ADDRESS_NAT_PREFIX);
        if (balancer->groups.count)
            add(observer, CHECK_ATTRIBUTES, FIELD_PRIVATE_LINK,
                on_off(!balancer->private_link_unfiltered));
    }
    if (aws_was_read(details, DETAIL_ATTRIBUTES))
        observe_attributes(observer, details->attributes);
    for (unsigned i = 0; aws_was_read(details, DETAIL_TAGS) && i < details->tags.count; i++)
        add(observer, CHECK_TAGS, aws_tag_field(observer->arena, details->tags.items[i].key),
            details->tags.items[i].value);
}

void aws_observe(struct arena *arena, const struct details *details, struct lb *have)
{
    struct observer observer = {arena, details, details->match.in_use, have};

    observe_identity(&observer);
    if (details->detailed)
        observe_details(&observer);
}
