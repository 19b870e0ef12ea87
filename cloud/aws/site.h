/* All that was read about one Service's load balancer, and the fields that it gives. */
#ifndef LBDRIFT_AWS_SITE_H
#define LBDRIFT_AWS_SITE_H

#include "match.h"

enum detail {
    DETAIL_TAGS,
    DETAIL_ATTRIBUTES,
    DETAIL_POLICIES,
    DETAIL_SUBNET_NAMES,
    DETAIL_SECURITY_GROUPS,
    DETAIL_NODE_GROUPS,
    DETAIL_LISTENERS,
    /* These are found through the listeners. */
    DETAIL_CERTIFICATES,
    DETAIL_LISTENER_ATTRIBUTES,
    DETAIL_TARGET_GROUPS,
    DETAIL_ROLES,
    DETAIL_TARGET_GROUP_ATTRIBUTES,
    DETAILS
};

struct site {
    struct pairing pairing; /* with one in use */
    const char *service_key;
    struct strings asked_ranges; /* with DETAIL_NODE_GROUPS */
    bool detailed;               /* false with no more than the list at hand */
    check_set needs[DETAILS]; /* the checks that each detail is read for; none if it is not read */
    bool failed[DETAILS];

    struct pairs tags, attributes;
    struct listeners listeners;
    struct policies policies;
    struct pairs subnet_names;                 /* by id */
    struct security_groups groups;             /* those attached, ordered by id */
    const struct security_groups *node_groups; /* those with rules for some NLB */
};

/* Field names that the expected and the observed side share. */
#define FIELD_HOST_NAME "host name"
#define FIELD_NAME "name"
#define FIELD_ELASTIC_IPS "Elastic IPs"
#define FIELD_PRIVATE_IPV4 "private IPv4 addresses"
#define FIELD_IPV6 "IPv6 addresses"
#define FIELD_NAT_PREFIX_SWITCH "IPv6 source NAT prefixes"
#define FIELD_NAT_PREFIXES "IPv6 source NAT from"
#define FIELD_PRIVATE_LINK "inbound rules on PrivateLink traffic"
#define FIELD_PROTOCOL "protocol"
#define FIELD_BACKEND_PROTOCOL "backend protocol"
#define FIELD_BACKEND_PORT "backend port"
#define FIELD_FORWARDS "forwards to"
#define FIELD_FORWARD_ARNS "target groups"
#define FIELD_WEIGHTS "weights"
#define FIELD_TLS "TLS"
#define FIELD_CERTIFICATE "certificate"
#define FIELD_OTHER_CERTIFICATES "other certificates"
#define FIELD_TLS_POLICY "TLS policy"
#define FIELD_ALPN "ALPN policy"
#define FIELD_TARGETS "targets"
#define FIELD_PROXY "PROXY protocol"
#define FIELD_PROBE_PROTOCOL "probe protocol"
#define FIELD_PROBE_PORT "probe port"
#define FIELD_PROBE_PATH "probe path"
#define FIELD_PROBE_CODES "probe success codes"
#define FIELD_PROBE_INTERVAL "probe interval"
#define FIELD_PROBE_TIMEOUT "probe timeout"
#define FIELD_PROBE_HEALTHY "healthy threshold"
#define FIELD_PROBE_UNHEALTHY "unhealthy threshold"
#define FIELD_TCP_SOURCES "TCP from"
#define FIELD_UDP_SOURCES "UDP from"

#define ATTRIBUTE_PROXY "proxy_protocol_v2.enabled"
#define ATTRIBUTE_CLIENT_IP "preserve_client_ip.enabled"
#define EVERY_IPV4 "0.0.0.0/0"
#define EVERY_IPV6 "::/0"

/* Whether the detail was read, and whole. A NULL site has none. */
bool aws_has(const struct site *site, enum detail detail);
/* NULL if there is none, or if the listeners were not read. */
const struct listener *aws_listener_on(const struct site *site, int port);
/* The target group that serves the Service behind this listener, or NULL. */
const struct target_group *aws_own_target_group(struct arena *arena, const struct site *site,
                                                const struct listener *listener);

bool aws_ends_tls(const struct listener *listener);
/* Without what lies above it: "TCP" for TLS and HTTP. */
const char *aws_transport(const struct listener *listener);

const char *aws_port_scope(struct arena *arena, int port);
const char *aws_tag_field(struct arena *arena, const char *key);
/* Values: "443/TCP", "classic load balancer HOST" and "own 90, other 10". */
const char *aws_listener_value(struct arena *arena, int port, const char *transport);
const char *aws_balancer_value(struct arena *arena, const struct balancer *balancer);
const char *aws_weights_value(struct arena *arena, const char *own, struct strings others);

/* Whether the cloud controller wrote this rule for the NLB of that name, or for any with NULL. */
bool aws_is_client_rule(const struct rule *rule, const char *name);
bool aws_has_rules_for(const struct security_group *group, const char *name);
bool aws_rule_covers(const struct rule *rule, bool udp, int port);
const char *aws_node_sources_field(struct arena *arena, const struct security_group *group);
/* Nothing filters by address: the NLB has no group, and its targets do not see the clients. */
bool aws_is_unfiltered(const struct site *site, const struct target_group *group);

/* Lists the fields, and marks as covered the checks whose coverage no failure has set. The result
 * borrows from `site`. */
void aws_observe(struct arena *arena, const struct site *site, struct lb *have);

#endif
