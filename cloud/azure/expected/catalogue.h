/* The annotations that cloud-provider-azure reads. */
#ifndef LBDRIFT_AZURE_EXPECTED_CATALOGUE_H
#define LBDRIFT_AZURE_EXPECTED_CATALOGUE_H

#include "azure/api/resource_id.h"
#include "lbdrift/annotation.h"

#define KEY_PREFIX "service.beta.kubernetes.io/"
#define KEY_INTERNAL KEY_PREFIX "azure-load-balancer-internal"
#define KEY_SUBNET KEY_PREFIX "azure-load-balancer-internal-subnet"
#define KEY_IPV4 KEY_PREFIX "azure-load-balancer-ipv4"
#define KEY_IPV6 KEY_PREFIX "azure-load-balancer-ipv6"
#define KEY_IP_NAME KEY_PREFIX "azure-pip-name"
#define KEY_IP_NAME_V6 KEY_PREFIX "azure-pip-name-ipv6"
#define KEY_IP_PREFIX KEY_PREFIX "azure-pip-prefix-id"
#define KEY_IP_PREFIX_V6 KEY_PREFIX "azure-pip-prefix-id-ipv6"
#define KEY_IP_GROUP KEY_PREFIX "azure-load-balancer-resource-group"
#define KEY_ADDITIONAL_IPS KEY_PREFIX "azure-additional-public-ips"
#define KEY_CONFIGURATIONS KEY_PREFIX "azure-load-balancer-configurations"
#define KEY_MODE KEY_PREFIX "azure-load-balancer-mode"
#define KEY_DNS_LABEL KEY_PREFIX "azure-dns-label-name"
#define KEY_TAGS KEY_PREFIX "azure-pip-tags"
#define KEY_IP_TAGS KEY_PREFIX "azure-pip-ip-tags"
#define KEY_IDLE_TIMEOUT KEY_PREFIX "azure-load-balancer-tcp-idle-timeout"
#define KEY_NO_TCP_RESET KEY_PREFIX "azure-load-balancer-disable-tcp-reset"
#define KEY_NO_FLOATING_IP KEY_PREFIX "azure-disable-load-balancer-floating-ip"
#define KEY_HA_PORTS KEY_PREFIX "azure-load-balancer-enable-high-availability-ports"
#define KEY_PROBE_PROTOCOL KEY_PREFIX "azure-load-balancer-health-probe-protocol"
#define KEY_PROBE_PATH KEY_PREFIX "azure-load-balancer-health-probe-request-path"
#define KEY_PROBE_INTERVAL KEY_PREFIX "azure-load-balancer-health-probe-interval"
#define KEY_PROBE_COUNT KEY_PREFIX "azure-load-balancer-health-probe-num-of-probe"
#define KEY_PORT_NO_RULE KEY_PREFIX "port_*_no_lb_rule"
#define KEY_PORT_NO_PROBE KEY_PREFIX "port_*_no_probe_rule"
#define KEY_PORT_PROBE_PROTOCOL KEY_PREFIX "port_*_health-probe_protocol"
#define KEY_PORT_PROBE_PORT KEY_PREFIX "port_*_health-probe_port"
#define KEY_PORT_PROBE_PATH KEY_PREFIX "port_*_health-probe_request-path"
#define KEY_PORT_PROBE_INTERVAL KEY_PREFIX "port_*_health-probe_interval"
#define KEY_PORT_PROBE_COUNT KEY_PREFIX "port_*_health-probe_num-of-probe"
#define KEY_ALLOWED_RANGES KEY_PREFIX "azure-allowed-ip-ranges"
#define KEY_SOURCE_RANGES KEY_PREFIX "load-balancer-source-ranges"
#define KEY_ALLOWED_TAGS KEY_PREFIX "azure-allowed-service-tags"
#define KEY_DENY_ALL KEY_PREFIX "azure-deny-all-except-load-balancer-source-ranges"
#define KEY_NO_NSG_RULE KEY_PREFIX "azure-disable-load-balancer-nsg-rule"
#define KEY_PLS KEY_PREFIX "azure-pls-create"
#define KEY_PLS_NAME KEY_PREFIX "azure-pls-name"
#define KEY_PLS_GROUP KEY_PREFIX "azure-pls-resource-group"
#define KEY_PLS_SUBNET KEY_PREFIX "azure-pls-ip-configuration-subnet"
#define KEY_PLS_COUNT KEY_PREFIX "azure-pls-ip-configuration-ip-address-count"
#define KEY_PLS_ADDRESSES KEY_PREFIX "azure-pls-ip-configuration-ip-address"
#define KEY_PLS_FQDNS KEY_PREFIX "azure-pls-fqdns"
#define KEY_PLS_VISIBILITY KEY_PREFIX "azure-pls-visibility"
#define KEY_PLS_APPROVAL KEY_PREFIX "azure-pls-auto-approval"
#define KEY_PLS_PROXY KEY_PREFIX "azure-pls-proxy-protocol"

/* The bits of a row's `traits`. */
enum azure_trait {
    /* The resources that must be read to compare the annotation. A compared row names at least one,
     * or else its check is never in sync. The bit of a resource is 1 << its `enum arm_type`. */
    READS_BALANCER = 1 << ARM_BALANCER,
    READS_PUBLIC_IP = 1 << ARM_PUBLIC_IP,
    READS_NSG = 1 << ARM_NSG,
    READS_PLS = 1 << ARM_PLS,
    READS_MASK = (1 << ARM_TYPES) - 1,

    /* The conditions under which the annotation has an effect. */
    ONLY_IF_PUBLIC = 1 << ARM_TYPES,
    ONLY_WITH_PLS = ONLY_IF_PUBLIC << 1,
    ONLY_WITH_IPV4 = ONLY_IF_PUBLIC << 2,
    ONLY_WITH_IPV6 = ONLY_IF_PUBLIC << 3,
    PER_PORT = ONLY_IF_PUBLIC << 4,
};

extern const struct controller azure_controller;
extern const struct catalogue azure_catalogue;

#endif
