/* The names that the controllers give to load balancers, and those that AWS allows. */
#ifndef LBDRIFT_AWS_API_NAMES_H
#define LBDRIFT_AWS_API_NAMES_H

#include "aws/api/records.h"
#include "aws/settings.h"
#include "lbdrift/fix.h"

/* The cloud controller's name for the load balancer. */
const char *aws_uid_name(struct arena *arena, const struct service *service);
/* The AWS Load Balancer Controller's name for the load balancer. */
const char *aws_generated_name(struct arena *arena, const char *cluster_name,
                               const struct service *service, const char *scheme);
/* The prefix of that name and of its security group's name: "k8s-NAMESPACE-NAME-". */
const char *aws_generated_prefix(struct arena *arena, const struct service *service);
/* The cloud controller's name for a target group. It holds a hash of the probe's protocol and
 * interval, as they were when the group was made. */
const char *aws_target_group_name(struct arena *arena, const char *cluster_name,
                                  const struct service *service, int port,
                                  const struct target_group *group, const struct probe *probe);
/* Returns the name within a load balancer's DNS name, or NULL for any other host name. */
const char *aws_name_in_hostname(struct arena *arena, const char *hostname);
/* Whether AWS allows this name. */
bool aws_is_balancer_name(const char *name);
bool aws_is_uid_name(const char *name);

/* The step that turns an NLB's deletion protection off. It does no harm if that is off already. */
struct fix aws_fix_unprotect(struct arena *arena, const char *region, const char *arn);
/* The steps that delete the load balancer with the AWS CLI. The last is worded as `text`. */
struct fix aws_fix_delete(struct arena *arena, const struct settings *settings,
                          const struct balancer *balancer, const char *text);
/* The step that removes what such a deletion leaves behind. */
struct fix aws_fix_leftovers(struct arena *arena, const struct balancer *balancer);

#endif
