/* What the checks `targets`, `target-health` and `network-path` take from the cluster, and what a
 * provider gives back. Absent text is NULL, and times are wall time. */
#ifndef LBDRIFT_TRAFFIC_H
#define LBDRIFT_TRAFFIC_H

#include "lbdrift/finding.h"
#include "lbdrift/fix.h"

enum node_ready { NODE_READY_UNKNOWN, NODE_READY_FALSE, NODE_READY_TRUE };

struct node {
    const char *name, *provider_id;
    struct pairs labels;
    struct pairs taints;      /* each key with its effect */
    struct strings addresses; /* its InternalIPs */
    enum node_ready ready;
    bool deleting;
    double created_at;
    double changed_at; /* of its labels, its spec or its Ready condition */
};
struct nodes LIST_OF(const struct node *);

struct endpoint_port {
    const char *name; /* of the Service's port; "" for an unnamed one */
    int port;
};
struct endpoint_ports LIST_OF(struct endpoint_port);

struct endpoint {
    const char *address; /* the first, in its usual spelling */
    const char *node_name, *zone;
    struct endpoint_ports ports; /* of its EndpointSlice */
    double changed_at;           /* the same */
    bool ipv6, is_pod;
    bool ready, serving, terminating; /* with Kubernetes' defaults filled in */
};
struct endpoints LIST_OF(struct endpoint);

/* Where a Service's traffic should go. */
struct backends {
    struct endpoints endpoints;
    struct nodes nodes; /* all of the cluster's, ordered by name */
    double now, grace;
};

/* NULL if there is none. Takes a NULL name. */
const struct node *nodes_find(struct nodes nodes, const char *name);
unsigned endpoints_ready(struct endpoints endpoints);
/* The endpoint's port for the Service's port of this name, which may be NULL; 0 if it has none. */
int endpoint_port(const struct endpoint *endpoint, const char *name);

/* The way from a client to a Pod, in order. */
enum hop {
    HOP_NAME,
    HOP_ADDRESS, /* with the route to and from the internet */
    HOP_LB_FIREWALL,
    HOP_LISTENER,
    HOP_TARGETS,
    HOP_NODE_FIREWALL,
    HOP_ENDPOINTS,
    HOPS
};

/* One reason why traffic is lost. The faults of one check make up its finding. */
struct traffic_fault {
    enum check check;
    enum severity severity;
    enum hop hop;
    const char *expected, *actual, *cause;
    struct fix fix;
    /* Each target or rule that is wrong, at least one. A fault is reported only when the same one
     * has been wrong for the whole grace period. */
    struct wrong_items items;
    /* Optional: a rule or route that may cut off other Services too, "security group sg-1". */
    const char *shared_by;
};
struct traffic_faults LIST_OF(struct traffic_fault);

enum { COUNT_UNKNOWN = -1 };

struct target_count {
    const char *scope; /* "port 443" */
    int registered, healthy, expected;
};
struct target_counts LIST_OF(struct target_count);

/* What a provider found on the way. Its coverage is in `struct lb`, like that of any check. */
struct traffic_result {
    struct traffic_faults faults;
    /* The checks that had no target to go by on some port, such as while all are new. That they
     * found nothing does not show that a fault has ended. */
    check_set unsettled;
    /* For `explain`. */
    struct target_counts targets;
    struct strings node_firewalls; /* the groups that were read for the Nodes or Pods */
};

#endif
