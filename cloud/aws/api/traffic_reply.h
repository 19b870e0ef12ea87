/* Parses targets, instances, interfaces, subnets and route tables. Each function copies what it
 * keeps into `arena`, and returns false for a malformed member. */
#ifndef LBDRIFT_AWS_API_TRAFFIC_REPLY_H
#define LBDRIFT_AWS_API_TRAFFIC_REPLY_H

#include "aws/api/traffic_records.h"
#include "aws/api/xml.h"

bool aws_parse_target(struct arena *arena, const struct xml *member, struct target *target);
bool aws_parse_classic_target(struct arena *arena, const struct xml *member, struct target *target);
/* Takes one instance of a reservation. */
bool aws_parse_instance(struct arena *arena, const struct xml *item, struct instance *instance);
bool aws_parse_interface(struct arena *arena, const struct xml *member,
                         struct interface *interface);
bool aws_parse_subnet(struct arena *arena, const struct xml *member, struct subnet *subnet);
bool aws_parse_route_table(struct arena *arena, const struct xml *member,
                           struct route_table *table);

#endif
