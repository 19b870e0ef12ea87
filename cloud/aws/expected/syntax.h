/* How AWS's controllers parse annotation values, and what an author means by them. An empty `meant`
 * is the same as no annotation. A list's `meant` has its items between commas, without spaces. */
#ifndef LBDRIFT_AWS_EXPECTED_SYNTAX_H
#define LBDRIFT_AWS_EXPECTED_SYNTAX_H

#include "lbdrift/annotation.h"

/* For all controllers. */
extern const struct syntax aws_syntax_type, aws_syntax_word, aws_syntax_status_codes,
    aws_syntax_list;
extern const struct syntax aws_syntax_backend_protocol, aws_syntax_probe_path;
extern const struct syntax aws_syntax_probe_interval, aws_syntax_probe_timeout,
    aws_syntax_probe_threshold;

/* For the cloud controller. */
extern const struct syntax aws_syntax_internal, aws_syntax_optional_bool, aws_syntax_optional_star;
extern const struct syntax aws_syntax_certificate, aws_syntax_strict_ports, aws_syntax_strict_list;
extern const struct syntax aws_syntax_strict_ranges, aws_syntax_loose_map, aws_syntax_group_ids;
extern const struct syntax aws_syntax_idle_timeout, aws_syntax_draining_timeout,
    aws_syntax_emit_interval;
extern const struct syntax aws_syntax_loose_attributes, aws_syntax_probe_protocol_or_ssl,
    aws_syntax_probe_port;

/* For the AWS Load Balancer Controller. */
extern const struct syntax aws_syntax_scheme, aws_syntax_target_type, aws_syntax_address_type;
extern const struct syntax aws_syntax_name, aws_syntax_switch, aws_syntax_star, aws_syntax_alpn;
extern const struct syntax aws_syntax_certificates, aws_syntax_ports, aws_syntax_port_numbers;
extern const struct syntax aws_syntax_ranges, aws_syntax_ipv4_addresses, aws_syntax_ipv6_addresses;
extern const struct syntax aws_syntax_strict_map, aws_syntax_action, aws_syntax_capacity;
extern const struct syntax aws_syntax_internal_bool, aws_syntax_attributes;
extern const struct syntax aws_syntax_probe_protocol, aws_syntax_named_probe_port;

/* The pairs in a map's `meant`. The last of a repeated key wins, and NULL gives none. */
struct pairs aws_loose_pairs(struct arena *arena, const char *meant);
struct pairs aws_strict_pairs(struct arena *arena, const char *meant);
/* The reverse of those two. */
const char *aws_loose_map(struct arena *arena, struct pairs pairs);
const char *aws_strict_map(struct arena *arena, struct pairs pairs);

/* A target group of a forward action, given either by ARN or by a Service and its port. */
struct action_target {
    const char *arn, *service, *port, *weight;
};

/* What a forward action adds to the Service's own target group. */
struct action {
    struct strings weights; /* of every group, its own first */
    struct strings arns;    /* of those that are given by ARN */
    struct action_targets LIST_OF(struct action_target) targets;
};
bool aws_parse_action(struct arena *arena, const char *text, struct action *action);

#endif
