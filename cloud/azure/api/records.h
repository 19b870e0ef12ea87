/* What lbdrift keeps of Azure's resources. Absent text is NULL. */
#ifndef LBDRIFT_AZURE_API_RECORDS_H
#define LBDRIFT_AZURE_API_RECORDS_H

#include "azure/api/resource_id.h"
#include "lbdrift/ranges.h"

/* The controller starts the names of a Service's frontends and rules with this prefix: "a" and the
 * first 31 hex digits of the Service's UID. */
enum { NAME_PREFIX_LENGTH = 32 };
struct name_prefix {
    char text[NAME_PREFIX_LENGTH + 1];
};
struct name_prefix name_prefix_of_uid(const char *uid);
/* Empty if the name does not start with such a prefix. */
struct name_prefix name_prefix_of_name(const char *name);

enum protocol { PROTOCOL_TCP, PROTOCOL_UDP, PROTOCOL_ALL, PROTOCOL_OTHER };

struct probe {
    const char *name;
    const char *protocol; /* in upper case */
    const char *path;
    int port, interval, count;
    unsigned rule_count; /* of the rules that use it, whoever wrote them */
    bool shared;         /* the one for all Services with externalTrafficPolicy: Cluster */
    bool fails_open;     /* when every member fails it, they all get traffic */
};

/* A backend pool. */
struct pool {
    const char *name;
    struct strings addresses, instances; /* sorted; an instance by its resource_id_key() */
    unsigned interfaces;                 /* of other machines, which their ids do not name */
    unsigned forced_up, forced_down;     /* members whose adminState overrides the probe */
    bool updating;
};
unsigned pool_size(const struct pool *pool);

/* A load-balancing rule. Only those whose names have a Service's prefix are kept. */
struct rule {
    const char *name, *name_prefix;
    const struct frontend *frontend;
    const struct probe *probe;
    const struct pool *pool; /* or NULL */
    const char *distribution;
    const struct rule *next_of_frontend;
    enum protocol protocol;
    int port, backend_port, idle_minutes;
    bool floating_ip, tcp_reset;
};

struct frontend {
    const struct balancer *balancer;
    const char *name;
    struct resource_id ip; /* has no name if the frontend is private */
    const char *private_address, *subnet;
    const struct rule *rules;
    bool has_other_users; /* a manual rule, a NAT rule or an outbound rule */
    bool has_gateway;     /* it is chained to a gateway load balancer */
};
struct frontends LIST_OF(const struct frontend *);

struct balancer {
    struct resource_id id;
    const char *sku; /* in lower case */
    struct strings pools;
    struct frontends frontends;
    struct resource_id vnet; /* has no name unless a pool or a private frontend names it */
    bool updating, managed_by_aks;
};
struct balancers LIST_OF(const struct balancer *);

struct public_ip {
    struct resource_id id;
    const char *address, *prefix_id, *dns_label;
    struct pairs tags;
    struct strings ip_tags;         /* "type=tag" */
    struct resource_id balancer_id; /* of the load balancer that uses it; else it has no name */
    int family;
    bool attached, updating;
};
struct public_ips LIST_OF(const struct public_ip *);

/* The controller's tags on a public IP that it made, or NULL: its Services, as "ns/a,ns/b", and the
 * cluster's name. */
const char *public_ip_services(const struct public_ip *ip);
const char *public_ip_cluster(const struct public_ip *ip);

struct port_range {
    int first, last;
};

/* A rule of an NSG. Only inbound rules that apply to every source port are kept. */
struct security_rule {
    const char *name;
    struct ranges sources, destinations;
    struct strings source_tags, destination_tags; /* all that is no address, such as "*" */
    struct strings hosts;                         /* the destinations that are single addresses */
    struct port_ranges LIST_OF(struct port_range) ports;
    enum protocol protocol;
    int priority;
    bool allows;
    bool source_is_list;         /* it has sourceAddressPrefixes, and not sourceAddressPrefix */
    bool from_groups, to_groups; /* it names application security groups */
};
struct security_rules LIST_OF(const struct security_rule *);

/* Whether cloud-provider-azure wrote it. The older in-tree provider's rules do not count; their
 * names start with a Service's name prefix. */
bool security_rule_is_managed(const struct security_rule *rule);

/* A network security group (NSG). */
struct nsg {
    struct resource_id id;
    struct security_rules rules; /* by priority */
    bool has_managed_rules;
    bool has_older_rules;    /* of the in-tree provider */
    bool belongs_to_cluster; /* it has a controller's rules, or the name that AKS gives it */
    bool updating;
};
struct nsgs LIST_OF(const struct nsg *);

/* A Private Link Service. */
struct pls {
    struct resource_id id;
    const char *owner; /* "namespace/name" */
    struct strings subnets, static_addresses, fqdns, visibility, auto_approval;
    unsigned address_count;
    bool proxy_protocol, updating;
};

/* What the controller makes of a Service, as far as that affects others on the same address. */
struct neighbour {
    const char *key; /* "namespace/name" */
    struct strings addresses;
    bool floating_ip_off, deny_all;
    bool has_no_allow_rule; /* it is internal and open, so it relies on Azure's default rules */
};
struct neighbours LIST_OF(struct neighbour);

#endif
