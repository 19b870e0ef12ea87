/* What lbdrift keeps of AWS's resources. Absent text is NULL. */
#ifndef LBDRIFT_AWS_API_RECORDS_H
#define LBDRIFT_AWS_API_RECORDS_H

#include <stdint.h>

#include "lbdrift/map.h"
#include "lbdrift/text.h"

/* The controllers that make load balancers. LBC is the AWS Load Balancer Controller. */
enum controller_kind {
    CONTROLLER_NONE,
    CONTROLLER_CLOUD,
    CONTROLLER_LBC,
    CONTROLLER_AUTO_MODE,
    CONTROLLER_KIND_COUNT
};

/* What a resource's tags say about the controller, Service and cluster that own it. */
struct owner_tags {
    enum controller_kind controller_kind;
    const char *service;     /* "namespace/name"; NULL with CONTROLLER_NONE */
    struct strings clusters; /* nearly always one */
};

struct probe {
    const char *protocol, *port, *path, *codes;
    const char *interval, *timeout, *healthy, *unhealthy;
};

struct target_group {
    const char *protocol, *port, *target_type;
    struct probe probe;
    bool ipv6;
    const char *resource_tag; /* the tag service.k8s.aws/resource, or Auto Mode's */
    struct pairs attributes;
    const char *name;
};

struct forward {
    const char *arn, *weight;
    struct target_group *group;
};

struct listener {
    int port;
    const char *protocol, *certificate;

    /* Classic. */
    const char *backend_protocol, *backend_port;
    struct strings policies, backend_policies;

    /* Network. */
    const char *arn, *tls_policy, *alpn_policy;
    struct forwards LIST_OF(struct forward) forwards;
    struct strings certificates;
    struct pairs attributes;
};
struct listeners LIST_OF(struct listener);

/* What the list of classic load balancers holds beyond the common fields. */
struct classic {
    struct listeners listeners;
    struct probe probe;
};

/* Keys of `addresses`. */
#define ADDRESS_ALLOCATION "AllocationId"
#define ADDRESS_PRIVATE_IPV4 "PrivateIPv4Address"
#define ADDRESS_IPV6 "IPv6Address"
#define ADDRESS_NAT_PREFIX "SourceNatIpv6Prefixes"

/* A classic or network load balancer. */
struct balancer {
    const char *name, *dns_name, *vpc;
    const char *arn;         /* NULL if it is classic */
    struct classic *classic; /* NULL unless it is */
    struct strings subnets, zones, groups;
    struct pairs addresses;
    struct owner_tags owner_tags;
    double tags_read_at; /* steady time when the tags were read */
    uint64_t digest;     /* of its entry in the list; set only by an inventory */
    bool internal, dual_stack, nat_prefixes, private_link_unfiltered;
};
struct balancers LIST_OF(struct balancer *);

/* A policy of a classic load balancer. */
struct classic_policy {
    const char *name;
    bool negotiates_tls, sends_proxy_protocol;
    const char *reference; /* the predefined TLS policy that it stands for */
};
struct policies LIST_OF(struct classic_policy);

/* One source of an inbound rule for TCP or UDP. */
struct rule {
    bool tcp, udp;
    int first_port, last_port;
    const char *source; /* a CIDR, a prefix list or a security group */
    const char *description;
};

struct security_group {
    const char *id, *name, *name_tag;
    struct owner_tags owner_tags;
    const char *resource_tag;
    bool backend; /* it is the LBC's shared backend group */
    struct rules LIST_OF(struct rule) rules;
    struct rules outbound_rules; /* their `source` is the destination */
    bool lists_outbound_rules;   /* the reply had that list, even if empty */
    struct strings tagged_clusters;
};
struct security_groups LIST_OF(const struct security_group *);

struct owner_tags aws_owner_tags(struct arena *arena, struct pairs tags);
const char *aws_resource_tag(struct pairs tags);

/* Deep copies whose lists have no spare capacity. If `shared` is given, texts that recur are
 * interned in it. */
struct balancer *aws_copy_balancer(struct arena *arena, struct map *shared,
                                   const struct balancer *balancer);
struct owner_tags aws_copy_owner_tags(struct arena *arena, struct map *shared,
                                      struct owner_tags owner_tags);

/* The id that DescribeTags takes: the ARN, or the name of a classic load balancer. */
const char *aws_balancer_id(const struct balancer *balancer);

bool aws_terminates_tls(const struct listener *listener);
/* The transport protocol alone: "TCP" for TLS and HTTP. */
const char *aws_transport(const struct listener *listener);

#endif
