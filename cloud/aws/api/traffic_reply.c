#include "aws/api/traffic_reply.h"

#include <string.h>

#include "aws/api/reply.h"

int aws_compare_targets(const void *left, const void *right)
{
    const struct target *a = left, *b = right;
    int order = strcmp(a->id, b->id);

    return order ? order : a->port - b->port;
}

static uint16_t port_at(const struct xml *parent, const char *path)
{
    const char *text = xml_text(parent, path);
    long port;

    return text && text_to_long(text, &port) && port > 0 && port <= UINT16_MAX ? (uint16_t)port : 0;
}

static void collect(struct arena *arena, const struct xml *parent, const char *list,
                    const char *name, struct strings *texts)
{
    XML_EACH (item, parent, list)
        if (!text_empty(xml_text(item, name)))
            strings_add(arena, texts, arena_strdup(arena, xml_text(item, name)));
}

static enum target_state state_of_target(const char *state, const char *reason)
{
    if (text_is(state, "healthy"))
        return TARGET_HEALTHY;
    /* A target that fails its probes is also drained of its connections, and stays registered. */
    if (text_ends(state, "draining") && !text_is(reason, "Target.FailedHealthChecks"))
        return TARGET_DRAINING;
    if (text_starts(state, "unhealthy") && !text_starts(reason, "Elb."))
        return TARGET_UNHEALTHY;
    if (text_is(reason, "Target.NotInUse"))
        return TARGET_UNUSED;
    if (text_is(reason, "Target.InvalidState") || text_is(reason, "Target.IpUnusable"))
        return TARGET_STOPPED;
    return TARGET_UNSETTLED;
}

bool aws_parse_target(struct arena *arena, const struct xml *member, struct target *target)
{
    const char *id = arena_strdup(arena, xml_text(member, "Target/Id"));
    const char *state = xml_text(member, "TargetHealth/State");

    *target = (struct target){
        .id = text_has(id, ":") ? address_canonical(arena, id) : id,
        .port = port_at(member, "Target/Port"),
        .probe_port = port_at(member, "HealthCheckPort"),
        .state = state_of_target(state, xml_text(member, "TargetHealth/Reason")),
    };
    if (target->state == TARGET_UNUSED)
        target->zone = arena_strdup(arena, xml_text(member, "Target/AvailabilityZone"));
    return !text_empty(id) && state;
}

/* Only the description tells a failed probe from one that has not passed yet. */
static enum target_state state_of_classic_target(const struct xml *member)
{
    const char *state = xml_text(member, "State"), *description = xml_text(member, "Description");

    if (text_is(state, "InService"))
        return TARGET_HEALTHY;
    if (!text_is(state, "OutOfService") || text_is(xml_text(member, "ReasonCode"), "ELB"))
        return TARGET_UNSETTLED;
    if (text_has_nocase(description, "unhealthy"))
        return TARGET_UNHEALTHY;
    if (text_has(description, "stopped") || text_has(description, "terminated"))
        return TARGET_STOPPED;
    return TARGET_UNSETTLED;
}

bool aws_parse_classic_target(struct arena *arena, const struct xml *member, struct target *target)
{
    *target = (struct target){.id = arena_strdup(arena, xml_text(member, "InstanceId")),
                              .state = state_of_classic_target(member)};
    return !text_empty(target->id) && xml_at(member, "State");
}

bool aws_parse_instance(struct arena *arena, const struct xml *item, struct instance *instance)
{
    *instance = (struct instance){
        .clusters = aws_parse_cluster_tags(arena, item),
        .state = arena_strdup(arena, xml_text(item, "instanceState/name")),
    };
    collect(arena, item, "groupSet", "groupId", &instance->groups);
    strings_sort(&instance->groups);
    return instance->state != NULL;
}

bool aws_parse_interface(struct arena *arena, const struct xml *member, struct interface *interface)
{
    *interface = (struct interface){.vpc = arena_strdup(arena, xml_text(member, "vpcId"))};
    collect(arena, member, "groupSet", "groupId", &interface->groups);
    strings_sort(&interface->groups);
    collect(arena, member, "ipv4PrefixSet", "ipv4Prefix", &interface->prefixes);
    collect(arena, member, "ipv6PrefixSet", "ipv6Prefix", &interface->prefixes);
    return xml_at(member, "networkInterfaceId") != NULL;
}

bool aws_parse_subnet(struct arena *arena, const struct xml *member, struct subnet *subnet)
{
    const char *ipv4 = xml_text(member, "cidrBlock");

    *subnet = (struct subnet){0};
    if (!text_empty(ipv4))
        strings_add(arena, &subnet->cidrs, arena_strdup(arena, ipv4));
    collect(arena, member, "ipv6CidrBlockAssociationSet", "ipv6CidrBlock", &subnet->cidrs);
    return xml_at(member, "subnetId") != NULL;
}

static enum internet_route kind_of_route(const struct xml *route)
{
    const char *cidr = xml_text(route, "destinationCidrBlock");
    bool blackhole = text_is(xml_text(route, "state"), "blackhole");

    if (!text_empty(xml_text(route, "destinationIpv6CidrBlock")))
        return ROUTE_NONE;
    /* A narrower route to the gateway may be all that the clients need. */
    if (text_starts(xml_text(route, "gatewayId"), "igw-") && !blackhole)
        return ROUTE_INTERNET_GATEWAY;
    /* Two halves are the usual way to override a default route. */
    if (!text_ends(cidr, "/0") && !text_ends(cidr, "/1"))
        return ROUTE_NONE;
    if (blackhole)
        return ROUTE_BLACKHOLE;
    return text_empty(xml_text(route, "natGatewayId")) ? ROUTE_OTHER : ROUTE_NAT;
}

bool aws_parse_route_table(struct arena *arena, const struct xml *member, struct route_table *table)
{
    *table = (struct route_table){.id = arena_strdup(arena, xml_text(member, "routeTableId"))};
    XML_EACH (association, member, "associationSet") {
        const char *state = xml_text(association, "associationState/state");
        const char *subnet = xml_text(association, "subnetId");

        if (text_starts(state, "disassociat") || text_is(state, "failed"))
            continue;
        table->main |= text_is(xml_text(association, "main"), "true");
        if (!text_empty(subnet))
            strings_add(arena, &table->subnets, arena_strdup(arena, subnet));
    }
    XML_EACH (route, member, "routeSet") {
        enum internet_route kind = kind_of_route(route);

        if (kind > table->internet_route)
            table->internet_route = kind;
    }
    return table->id && xml_at(member, "routeSet");
}
