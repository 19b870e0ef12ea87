/* What lbdrift keeps of targets, and of the network on the way to them. */
#ifndef LBDRIFT_AWS_API_TRAFFIC_RECORDS_H
#define LBDRIFT_AWS_API_TRAFFIC_RECORDS_H

#include "aws/api/records.h"
#include "lbdrift/ranges.h"

enum target_state {
    TARGET_UNSETTLED, /* registered, in a state that proves nothing */
    TARGET_HEALTHY,
    TARGET_UNHEALTHY,
    TARGET_STOPPED,
    TARGET_UNUSED,
    TARGET_DRAINING, /* no longer registered */
};

struct target {
    const char *id;            /* an instance, or an address in its usual spelling */
    const char *zone;          /* of an address; "all" outside the VPC */
    uint16_t port, probe_port; /* 0 on a classic load balancer */
    enum target_state state;
};
/* Ordered by aws_compare_targets(). */
struct targets LIST_OF(struct target);

struct instance {
    struct strings groups;   /* of its primary interface */
    struct strings clusters; /* whose tag it has */
    const char *state;       /* NULL if there is no such instance */
};

struct interface {
    const char *vpc;
    struct strings groups;
    struct strings prefixes; /* that are delegated to it */
};
struct interfaces LIST_OF(struct interface);

struct subnet {
    struct strings cidrs; /* of both families */
};

/* Where a route table sends IPv4 packets for the internet. */
enum internet_route {
    ROUTE_NONE,
    ROUTE_BLACKHOLE,
    ROUTE_NAT,
    ROUTE_OTHER, /* a firewall, an appliance or a transit gateway, say */
    ROUTE_INTERNET_GATEWAY,
};

struct route_table {
    const char *id;
    struct strings subnets;
    bool main;
    enum internet_route internet_route;
};
struct route_tables LIST_OF(struct route_table);

/* What can be looked up: by which key, and the type of the record. */
enum resource {
    RESOURCE_TARGETS,         /* a target group's ARN: struct targets */
    RESOURCE_CLASSIC_TARGETS, /* a load balancer's name: struct targets */
    RESOURCE_ATTRIBUTES,      /* a target group's ARN: struct pairs */
    RESOURCE_IPV4_INTERFACES, /* an address, which several VPCs may use: struct interfaces */
    RESOURCE_IPV6_INTERFACES,
    RESOURCE_NODE_INTERFACES, /* an instance: struct interfaces */
    /* From here on, many Services need the same records. */
    RESOURCE_INSTANCE,     /* struct instance */
    RESOURCE_GROUP,        /* struct security_group */
    RESOURCE_SUBNET,       /* struct subnet */
    RESOURCE_ROUTE_TABLES, /* a VPC: struct route_tables */
    RESOURCE_COUNT
};

/* By id and then by port, for qsort() and bsearch(). */
int aws_compare_targets(const void *left, const void *right);

#endif
