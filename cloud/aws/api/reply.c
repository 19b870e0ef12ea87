#include "aws/api/reply.h"

#include <string.h>

#include "lbdrift/memory.h"
#include "lbdrift/ranges.h"

static const char *copy_text(struct arena *arena, const struct xml *parent, const char *path)
{
    const char *text = xml_text(parent, path);

    return text_empty(text) ? NULL : arena_strdup(arena, text);
}

static const char *copy_upper(struct arena *arena, const struct xml *parent, const char *path)
{
    const char *text = xml_text(parent, path);

    return text_empty(text) ? NULL : text_upper(arena, text);
}

static struct strings copy_list(struct arena *arena, const struct xml *parent, const char *path)
{
    struct strings list = {0};

    XML_EACH (item, parent, path)
        strings_add(arena, &list, arena_strdup(arena, item->text));
    strings_sort(&list);
    return list;
}

static bool parse_port(const struct xml *parent, const char *path, int *port)
{
    const char *text = xml_text(parent, path);
    long number;

    if (!text || !text_to_long(text, &number) || number < 0 || number > 65535)
        return false;
    *port = (int)number;
    return true;
}

/* A classic health check's target is "TCP:30080" or "HTTP:30080/healthz". */
static bool parse_classic_probe(struct arena *arena, const struct xml *check, struct probe *probe)
{
    const char *target = xml_text(check, "Target");

    if (text_empty(target))
        return true;

    const char *colon = strchr(target, ':');

    if (!colon)
        return false;

    const char *path = strchr(colon, '/');

    *probe = (struct probe){
        .protocol = text_upper(arena, arena_strndup(arena, target, (size_t)(colon - target))),
        .port = arena_strndup(arena, colon + 1, strcspn(colon + 1, "/")),
        .path = arena_strdup(arena, path),
        .interval = copy_text(arena, check, "Interval"),
        .timeout = copy_text(arena, check, "Timeout"),
        .healthy = copy_text(arena, check, "HealthyThreshold"),
        .unhealthy = copy_text(arena, check, "UnhealthyThreshold"),
    };
    return true;
}

static bool parse_classic(struct arena *arena, const struct xml *member, struct balancer *balancer)
{
    balancer->classic = ARENA_NEW(arena, struct classic);
    balancer->vpc = copy_text(arena, member, "VPCId");
    balancer->subnets = copy_list(arena, member, "Subnets");
    balancer->zones = copy_list(arena, member, "AvailabilityZones");
    XML_EACH (item, member, "ListenerDescriptions") {
        struct listener *listener = LIST_PUSH(arena, &balancer->classic->listeners);

        listener->protocol = copy_upper(arena, item, "Listener/Protocol");
        listener->certificate = copy_text(arena, item, "Listener/SSLCertificateId");
        listener->backend_protocol = copy_upper(arena, item, "Listener/InstanceProtocol");
        listener->backend_port = copy_text(arena, item, "Listener/InstancePort");
        listener->policies = copy_list(arena, item, "PolicyNames");
        if (!parse_port(item, "Listener/LoadBalancerPort", &listener->port) || !listener->protocol)
            return false;
        XML_EACH (backend, member, "BackendServerDescriptions")
            if (text_is(xml_text(backend, "InstancePort"), listener->backend_port))
                listener->backend_policies = copy_list(arena, backend, "PolicyNames");
    }
    return parse_classic_probe(arena, xml_at(member, "HealthCheck"), &balancer->classic->probe);
}

static void parse_zone(struct arena *arena, const struct xml *zone, struct balancer *balancer)
{
    static const char *const keys[] = {ADDRESS_ALLOCATION, ADDRESS_PRIVATE_IPV4, ADDRESS_IPV6};
    const char *subnet = copy_text(arena, zone, "SubnetId");
    const char *name = copy_text(arena, zone, "ZoneName");

    if (name)
        strings_add(arena, &balancer->zones, name);
    if (subnet)
        strings_add(arena, &balancer->subnets, subnet);
    XML_EACH (address, zone, "LoadBalancerAddresses")
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            const char *value = copy_text(arena, address, keys[i]);

            if (value)
                pairs_add(arena, &balancer->addresses, keys[i], address_canonical(arena, value));
        }
    XML_EACH (prefix, zone, ADDRESS_NAT_PREFIX)
        pairs_add(arena, &balancer->addresses, ADDRESS_NAT_PREFIX,
                  arena_strdup(arena, prefix->text));
}

static bool parse_network(struct arena *arena, const struct xml *member, struct balancer *balancer)
{
    balancer->arn = copy_text(arena, member, "LoadBalancerArn");
    balancer->vpc = copy_text(arena, member, "VpcId");
    balancer->dual_stack = text_starts(xml_text(member, "IpAddressType"), "dualstack");
    balancer->nat_prefixes = text_is(xml_text(member, "EnablePrefixForIpv6SourceNat"), "on");
    balancer->private_link_unfiltered =
        text_is(xml_text(member, "EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic"), "off");
    XML_EACH (zone, member, "AvailabilityZones")
        parse_zone(arena, zone, balancer);
    strings_sort(&balancer->subnets);
    return balancer->arn && text_is(xml_text(member, "Type"), "network");
}

bool aws_parse_balancer(struct arena *arena, const struct xml *member, bool classic,
                        struct balancer **result)
{
    const char *type = xml_text(member, "Type"), *dns_name = xml_text(member, "DNSName");

    *result = NULL;
    if (!classic && !text_empty(type) && !text_is(type, "network"))
        return true;

    struct balancer *balancer = ARENA_NEW(arena, struct balancer);

    balancer->name = copy_text(arena, member, "LoadBalancerName");
    if (!balancer->name || text_empty(dns_name))
        return false;
    balancer->dns_name = text_lower(arena, dns_name);
    balancer->internal = text_is(xml_text(member, "Scheme"), "internal");
    balancer->groups = copy_list(arena, member, "SecurityGroups");
    if (!(classic ? parse_classic : parse_network)(arena, member, balancer))
        return false;
    *result = balancer;
    return true;
}

static void add_forward(struct arena *arena, struct listener *listener, const struct xml *tuple)
{
    const char *arn = copy_text(arena, tuple, "TargetGroupArn");

    for (unsigned i = 0; i < listener->forwards.count; i++)
        if (text_is(listener->forwards.items[i].arn, arn))
            return;
    if (arn)
        *LIST_PUSH(arena, &listener->forwards) =
            (struct forward){.arn = arn, .weight = copy_text(arena, tuple, "Weight")};
}

bool aws_parse_listener(struct arena *arena, const struct xml *member, struct listener *listener)
{
    *listener = (struct listener){
        .arn = copy_text(arena, member, "ListenerArn"),
        .protocol = copy_upper(arena, member, "Protocol"),
        .certificate = copy_text(arena, member, "Certificates/member/CertificateArn"),
        .tls_policy = copy_text(arena, member, "SslPolicy"),
        .alpn_policy = copy_text(arena, member, "AlpnPolicy/member"),
    };
    XML_EACH (action, member, "DefaultActions") {
        XML_EACH (tuple, action, "ForwardConfig/TargetGroups")
            add_forward(arena, listener, tuple);
        add_forward(arena, listener, action);
    }
    return parse_port(member, "Port", &listener->port) && listener->arn && listener->protocol;
}

bool aws_parse_target_group(struct arena *arena, const struct xml *member,
                            struct target_group *group)
{
    struct probe *probe = &group->probe;

    group->name = copy_text(arena, member, "TargetGroupName");
    group->protocol = copy_upper(arena, member, "Protocol");
    group->port = copy_text(arena, member, "Port");
    group->target_type = copy_text(arena, member, "TargetType");
    group->ipv6 = text_is(xml_text(member, "IpAddressType"), "ipv6");
    *probe = (struct probe){
        .protocol = copy_upper(arena, member, "HealthCheckProtocol"),
        .port = copy_text(arena, member, "HealthCheckPort"),
        .interval = copy_text(arena, member, "HealthCheckIntervalSeconds"),
        .timeout = copy_text(arena, member, "HealthCheckTimeoutSeconds"),
        .healthy = copy_text(arena, member, "HealthyThresholdCount"),
        .unhealthy = copy_text(arena, member, "UnhealthyThresholdCount"),
    };
    if (text_starts(probe->protocol, "HTTP")) {
        probe->path = copy_text(arena, member, "HealthCheckPath");
        probe->codes = copy_text(arena, member, "Matcher/HttpCode");
    }
    return group->protocol && group->target_type;
}

bool aws_parse_policy(struct arena *arena, const struct xml *member, struct classic_policy *policy)
{
    const char *type = xml_text(member, "PolicyTypeName");

    *policy = (struct classic_policy){
        .name = copy_text(arena, member, "PolicyName"),
        .negotiates_tls = text_is(type, "SSLNegotiationPolicyType"),
        .sends_proxy_protocol = text_is(type, "ProxyProtocolPolicyType"),
    };
    XML_EACH (attribute, member, "PolicyAttributeDescriptions") {
        const char *name = xml_text(attribute, "AttributeName");

        if (text_is(name, "Reference-Security-Policy"))
            policy->reference = copy_text(arena, attribute, "AttributeValue");
        if (text_is(name, "ProxyProtocol") &&
            text_is_nocase(xml_text(attribute, "AttributeValue"), "false"))
            policy->sends_proxy_protocol = false;
    }
    if (!policy->reference && text_starts(policy->name, "ELBSecurityPolicy-"))
        policy->reference = policy->name;
    return policy->name && type;
}

static bool parse_permission(struct arena *arena, const struct xml *permission, struct rules *rules)
{
    static const struct pair sources[] = {
        {"ipRanges", "cidrIp"},
        {"ipv6Ranges", "cidrIpv6"},
        {"prefixListIds", "prefixListId"},
        {"groups", "groupId"},
    };
    const char *protocol = xml_text(permission, "ipProtocol");
    bool all = text_is(protocol, "-1");
    struct rule rule = {
        .tcp = all || text_is_nocase(protocol, "tcp") || text_is(protocol, "6"),
        .udp = all || text_is_nocase(protocol, "udp") || text_is(protocol, "17"),
        .last_port = 65535,
    };

    if (!rule.tcp && !rule.udp)
        return protocol != NULL;
    if (!all && !(parse_port(permission, "fromPort", &rule.first_port) &&
                  parse_port(permission, "toPort", &rule.last_port)))
        return false;
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        XML_EACH (item, permission, sources[i].key) {
            rule.source = copy_text(arena, item, sources[i].value);
            rule.description = copy_text(arena, item, "description");
            if (!rule.source)
                return false;
            *LIST_PUSH(arena, rules) = rule;
        }
    return true;
}

bool aws_parse_security_group(struct arena *arena, const struct xml *member,
                              struct security_group *group)
{
    struct pairs tags = aws_parse_tags(arena, member);

    *group = (struct security_group){
        .id = copy_text(arena, member, "groupId"),
        .name = copy_text(arena, member, "groupName"),
        .name_tag = pairs_get(tags, "Name"),
        .owner_tags = aws_owner_tags(arena, tags),
        .resource_tag = aws_resource_tag(tags),
        .backend = text_is(pairs_get(tags, "elbv2.k8s.aws/resource"), "backend-sg"),
        .lists_outbound_rules = xml_at(member, "ipPermissionsEgress") != NULL,
        .tagged_clusters = aws_parse_cluster_tags(arena, member),
    };
    XML_EACH (permission, member, "ipPermissionsEgress")
        if (!parse_permission(arena, permission, &group->outbound_rules))
            return false;
    XML_EACH (permission, member, "ipPermissions")
        if (!parse_permission(arena, permission, &group->rules))
            return false;
    return group->id != NULL;
}

static bool parse_pair(struct arena *arena, const struct xml *item, const char *key_name,
                       const char *value_name, struct pairs *pairs)
{
    const char *key = copy_text(arena, item, key_name), *value = copy_text(arena, item, value_name);

    if (key)
        pairs_add(arena, pairs, key, value ? value : "");
    return key != NULL;
}

bool aws_parse_attribute(struct arena *arena, const struct xml *member, struct pairs *attributes)
{
    return parse_pair(arena, member, "Key", "Value", attributes);
}

void aws_parse_classic_attribute(struct arena *arena, const struct xml *member,
                                 struct pairs *attributes)
{
    XML_EACH (part, member, "")
        if (part->child)
            aws_parse_attribute(arena, part, attributes);
        else
            pairs_add(arena, attributes, arena_printf(arena, "%s.%s", member->name, part->name),
                      arena_strdup(arena, part->text));
}

struct pairs aws_parse_tags(struct arena *arena, const struct xml *member)
{
    struct pairs tags = {0};

    XML_EACH (tag, member, "Tags")
        parse_pair(arena, tag, "Key", "Value", &tags);
    XML_EACH (tag, member, "tagSet")
        parse_pair(arena, tag, "key", "value", &tags);
    return tags;
}

struct strings aws_parse_cluster_tags(struct arena *arena, const struct xml *member)
{
    static const char prefix[] = "kubernetes.io/cluster/";
    struct strings clusters = {0};

    XML_EACH (tag, member, "tagSet") {
        const char *key = xml_text(tag, "key"), *value = xml_text(tag, "value");

        if (text_starts(key, prefix))
            strings_add(arena, &clusters, arena_strdup(arena, key + sizeof prefix - 1));
        else if (text_is(key, "KubernetesCluster") && value)
            strings_add(arena, &clusters, arena_strdup(arena, value));
    }
    return clusters;
}

const char *aws_tagged_resource(const struct xml *member)
{
    const char *arn = xml_text(member, "ResourceArn");

    return arn ? arn : xml_text(member, "LoadBalancerName");
}
