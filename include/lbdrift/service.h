/* What lbdrift keeps of a Service. Absent text is NULL, and an absent number or time is 0. */
#ifndef LBDRIFT_SERVICE_H
#define LBDRIFT_SERVICE_H

#include "lbdrift/text.h"

#define SOURCE_RANGES_FIELD "loadBalancerSourceRanges"

enum service_type { SERVICE_CLUSTER_IP, SERVICE_NODE_PORT, SERVICE_LOAD_BALANCER, SERVICE_OTHER };

struct service_port {
    const char *name;
    const char *protocol; /* "TCP", "UDP" or "SCTP" */
    const char *app_protocol;
    const char *target_name; /* a named target port */
    int port, node_port;
    int target_port; /* 0 if it is named */
};
struct service_ports LIST_OF(struct service_port);

struct owner_reference {
    const char *api_version, *kind, *name, *uid;
};
struct owner_references LIST_OF(struct owner_reference);

struct service {
    const char *namespace, *name, *uid;
    struct pairs annotations, labels; /* only the keys that matter to lbdrift */
    /* Such annotations in its own last applied manifest. That manifest's source ranges are here
     * too, under the field's name, if the Service has none. */
    struct pairs applied;
    struct owner_references owners;
    struct strings finalizers;

    const char *load_balancer_class, *load_balancer_ip;
    struct service_ports ports;
    struct strings source_ranges;
    struct strings addresses; /* each IP and host name in the status */

    double created_at, deleted_at;
    double changed_at; /* the newest managedFields time but for the status, or else the creation */
    double status_changed_at; /* the newest for the status */

    enum service_type type;
    int health_check_node_port;
    bool ipv4, ipv6; /* spec.ipFamilies */
    bool ipv6_first; /* the first of them */
    bool requires_dual_stack;
    bool local_traffic; /* externalTrafficPolicy: Local */
    bool client_ip_affinity;
    bool has_external_ips;
    bool no_node_ports; /* allocateLoadBalancerNodePorts: false */
};

struct services LIST_OF(const struct service *);

/* "namespace/name", or "/name" for a manifest that names no namespace. */
const char *namespaced_name(struct arena *arena, const char *namespace, const char *name);
const char *service_key(struct arena *arena, const struct service *service);

#endif
