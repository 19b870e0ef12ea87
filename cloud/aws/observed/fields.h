/* The names and values of fields, which the expected and the observed side must spell alike. */
#ifndef LBDRIFT_AWS_OBSERVED_FIELDS_H
#define LBDRIFT_AWS_OBSERVED_FIELDS_H

#include "aws/api/records.h"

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
#define FIELD_WEIGHT "weight"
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
#define ATTRIBUTE_CROSS_ZONE "load_balancing.cross_zone.enabled"
#define ATTRIBUTE_PROTECTION "deletion_protection.enabled"
#define EVERY_IPV4 "0.0.0.0/0"
#define EVERY_IPV6 "::/0"

const char *aws_node_sources_field(struct arena *arena, const struct security_group *group);
const char *aws_port_scope(struct arena *arena, int port);
/* The scope of a weighted listener's target group, other than the Service's own. */
const char *aws_forward_scope(struct arena *arena, int port, const struct forward *forward);
const char *aws_tag_field(struct arena *arena, const char *key);
/* Values: "443/TCP", "classic load balancer HOST" and "own 90, other 10". */
const char *aws_listener_value(struct arena *arena, int port, const char *transport);
const char *aws_balancer_value(struct arena *arena, const struct balancer *balancer);
const char *aws_weights_value(struct arena *arena, const char *own, struct strings others);

#endif
