/* Where an AWS API is: by partition, FIPS and dual-stack, or by AWS_ENDPOINT_URL[_SERVICE]. */
#ifndef LBDRIFT_AWS_API_ENDPOINT_H
#define LBDRIFT_AWS_API_ENDPOINT_H

#include "aws/auth/profile.h"

enum aws_service { AWS_ELB, AWS_ELBV2, AWS_EC2, AWS_STS };

/* The URL to POST to. NULL, with the setting named in `err`, if one is wrong. */
const char *aws_endpoint(struct arena *arena, const struct aws_profile *profile,
                         enum aws_service service, const char *region, struct error *err);

/* Whether this can be a region's name, and so part of a host name. */
bool aws_check_region(const char *region, struct error *err);

#endif
