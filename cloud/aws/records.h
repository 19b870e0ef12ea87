/* What lbdrift keeps of AWS's resources, and how it is taken from a reply. Absent text is NULL. */
#ifndef LBDRIFT_AWS_RECORDS_H
#define LBDRIFT_AWS_RECORDS_H

#include "lbdrift/map.h"
#include "lbdrift/text.h"
#include "xml.h"

/* Whose tags a load balancer has. */
enum maker { MAKER_NONE, MAKER_CLOUD_CONTROLLER, MAKER_LBC, MAKER_AUTO_MODE, MAKERS };

struct marks {
    enum maker maker;
    const char *service;     /* "namespace/name", unless the maker is none */
    struct strings clusters; /* nearly always one */
};

struct probe {
    const char *protocol, *port, *path, *codes;
    const char *interval, *timeout, *healthy, *unhealthy;
};

struct target_group {
    const char *protocol, *port, *target_type;
    struct probe probe;
    const char *role; /* the AWS Load Balancer Controller's or Auto Mode's tag */
    struct pairs attributes;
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

/* The list of classic load balancers has these too. */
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
    struct strings subnets, groups;
    struct pairs addresses;
    struct marks marks;
    double marked_at; /* steady time when the tags were read */
    bool internal, dual_stack, nat_prefixes, private_link_unfiltered;
};
struct balancers LIST_OF(struct balancer *);

/* A classic load balancer's. */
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
    struct marks marks;
    const char *role;
    bool backend; /* the AWS Load Balancer Controller's shared one */
    struct rules LIST_OF(struct rule) rules;
};
struct security_groups LIST_OF(const struct security_group *);

/* These copy what they keep, and return false for a member of another shape. */

/* From either API. `*balancer` is NULL for an application or gateway load balancer. */
bool aws_parse_balancer(struct arena *arena, const struct xml *member, bool classic,
                        struct balancer **balancer);
bool aws_parse_listener(struct arena *arena, const struct xml *member, struct listener *listener);
/* Leaves `role` and `attributes` as they are. */
bool aws_parse_target_group(struct arena *arena, const struct xml *member,
                            struct target_group *group);
bool aws_parse_policy(struct arena *arena, const struct xml *member, struct classic_policy *policy);
bool aws_parse_security_group(struct arena *arena, const struct xml *member,
                              struct security_group *group);
bool aws_parse_attribute(struct arena *arena, const struct xml *member, struct pairs *attributes);
/* One child of LoadBalancerAttributes, under keys such as "AccessLog.Enabled". */
void aws_parse_classic_attribute(struct arena *arena, const struct xml *member,
                                 struct pairs *attributes);
/* The tags of a member of DescribeTags, or of an EC2 resource. */
struct pairs aws_parse_tags(struct arena *arena, const struct xml *member);
/* The name or ARN that a member of DescribeTags is about, borrowed; or NULL. */
const char *aws_tagged_resource(const struct xml *member);

struct marks aws_marks(struct arena *arena, struct pairs tags);
const char *aws_role(struct pairs tags);

/* Deep copies with no room to grow. If `shared` is given, it holds the texts that recur. */
struct balancer *aws_copy_balancer(struct arena *arena, struct map *shared,
                                   const struct balancer *balancer);
struct marks aws_copy_marks(struct arena *arena, struct map *shared, struct marks marks);

/* What DescribeTags knows it by: the ARN, or a classic one's name. */
const char *aws_balancer_id(const struct balancer *balancer);

#endif
