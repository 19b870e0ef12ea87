/* Parses the members of AWS's replies into records. */
#ifndef LBDRIFT_AWS_API_REPLY_H
#define LBDRIFT_AWS_API_REPLY_H

#include "aws/api/records.h"
#include "aws/api/xml.h"

/* These copy what they keep into `arena`, and return false for a malformed member. */

/* Takes either API's form. `*balancer` is NULL for an application or gateway load balancer.
 */
bool aws_parse_balancer(struct arena *arena, const struct xml *member, bool classic,
                        struct balancer **balancer);
bool aws_parse_listener(struct arena *arena, const struct xml *member, struct listener *listener);
/* Leaves `resource_tag` and `attributes` as they are. */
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
/* The clusters that an EC2 resource is tagged for, in the present or the legacy form. */
struct strings aws_parse_cluster_tags(struct arena *arena, const struct xml *member);
/* The name or ARN that a member of DescribeTags is about, borrowed; or NULL. */
const char *aws_tagged_resource(const struct xml *member);

#endif
