/* The field names and scopes that the expected and the observed side share. */
#ifndef LBDRIFT_AZURE_OBSERVED_FIELDS_H
#define LBDRIFT_AZURE_OBSERVED_FIELDS_H

#include "azure/observed/match.h"
#include "lbdrift/lb.h"

#define FIELD_BALANCERS "load balancer"
#define FIELD_CONFIGURATION "load balancer configuration"
#define FIELD_STATUS "published address"
#define FIELD_RULES "rules"
#define FIELD_PROBE_PATHS "probe paths"
#define FIELD_NSG "security group"
#define FIELD_PLS "Private Link Service"
/* Of a frontend, and of its public IP. */
#define FIELD_ADDRESS "address"
#define FIELD_SUBNET "subnet"
#define FIELD_NAME "name"
#define FIELD_GROUP "resource group"
#define FIELD_PREFIX "prefix"
#define FIELD_DNS_LABEL "DNS label"
#define FIELD_IP_TAGS "IP tags"
/* Of a rule, and of its probe. */
#define FIELD_BACKEND_PORT "backend port"
#define FIELD_IDLE_TIMEOUT "idle minutes"
#define FIELD_TCP_RESET "TCP reset"
#define FIELD_FLOATING_IP "floating IP"
#define FIELD_DISTRIBUTION "load distribution"
#define FIELD_PROBE "probe"
#define FIELD_PROTOCOL "protocol"
#define FIELD_PORT "port"
#define FIELD_PATH "path"
#define FIELD_INTERVAL "interval"
#define FIELD_COUNT "count"
/* Of the traffic to a port. */
#define FIELD_SOURCES "from"
#define FIELD_NETWORK "from the rest of the virtual network"
#define FIELD_ANY_CLIENT "from the virtual network"
/* Of a Private Link Service. */
#define FIELD_ADDRESS_COUNT "address count"
#define FIELD_STATIC_ADDRESSES "static addresses"
#define FIELD_FQDNS "FQDNs"
#define FIELD_VISIBILITY "visibility"
#define FIELD_APPROVAL "auto-approval"
#define FIELD_PROXY "PROXY protocol"

/* Adds fields with one check and scope to a load balancer. It copies the values, because the
 * resource set may be freed first. */
struct field_writer {
    struct arena *arena;
    struct lb *lb;
    enum check check;
    const char *scope;
};

struct field *write_text(struct field_writer writer, const char *name, const char *value);
struct field *write_list(struct field_writer writer, const char *name, struct strings values);
/* The field gets no value if the number is 0. */
struct field *write_number(struct field_writer writer, const char *name, int value);
struct field *write_on_off(struct field_writer writer, const char *name, bool on);
struct field_writer writer_for_check(struct field_writer writer, enum check check);

/* "frontend", or "IPv6 frontend" for the second family of a dual-stack Service. */
const char *family_scope(struct arena *arena, const struct service *service, int family,
                         const char *what);
/* "443/TCP", or "all ports" for port 0. */
const char *rule_label(struct arena *arena, const struct service *service, int family,
                       enum protocol protocol, int port);
/* "port 443", "port 53/UDP" or "HA ports". */
const char *rule_scope(struct arena *arena, const struct service *service, int family,
                       enum protocol protocol, int port);
const char *probe_scope(struct arena *arena, const char *of_rule);
const char *traffic_scope(struct arena *arena, const struct service *service, int family,
                          const struct service_port *port);
const char *tag_field_name(struct arena *arena, const char *key);
/* A load balancer's name without "-internal". */
const char *configuration_name(struct arena *arena, const struct balancer *balancer);

#endif
