#include "aws/expected/attribute_names.h"

#include "lbdrift/text.h"

enum { MISSPELLING_EDITS = 2 };

/* From the API reference of Elastic Load Balancing. */
static const char *const names[] = {
    "access_logs.s3.bucket",
    "access_logs.s3.enabled",
    "access_logs.s3.prefix",
    "deletion_protection.enabled",
    "dns_record.client_routing_policy",
    "ipv6.deny_all_igw_traffic",
    "load_balancing.cross_zone.enabled",
    "secondary_ips.auto_assigned.per_subnet",
    "zonal_shift.config.enabled",
    "deregistration_delay.connection_termination.enabled",
    "deregistration_delay.timeout_seconds",
    "preserve_client_ip.enabled",
    "proxy_protocol_v2.enabled",
    "stickiness.enabled",
    "stickiness.type",
    "target_group_health.dns_failover.minimum_healthy_targets.count",
    "target_group_health.dns_failover.minimum_healthy_targets.percentage",
    "target_group_health.unhealthy_state_routing.minimum_healthy_targets.count",
    "target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage",
    "target_health_state.unhealthy.connection_termination.enabled",
    "target_health_state.unhealthy.draining_interval_seconds",
    "tcp.idle_timeout.seconds",
    NULL,
};

const char *aws_meant_attribute(const char *name)
{
    for (const char *const *known = names; *known; known++)
        if (text_distance(name, *known, MISSPELLING_EDITS) <= MISSPELLING_EDITS)
            return *known;
    return NULL;
}
