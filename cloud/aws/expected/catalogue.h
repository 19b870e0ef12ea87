/* The annotations that each of AWS's three controllers reads.
 *
 * A row's `details` names what must be read when the annotation is set. It may leave out what
 * needs.c reads for every Service of that controller. */
#ifndef LBDRIFT_AWS_EXPECTED_CATALOGUE_H
#define LBDRIFT_AWS_EXPECTED_CATALOGUE_H

#include "aws/api/details.h"
#include "lbdrift/annotation.h"

#define KEY(name) "service.beta.kubernetes.io/aws-load-balancer-" name
#define RANGES_KEY "service.beta.kubernetes.io/load-balancer-source-ranges"
#define ACTIONS_KEY(part) "service.beta.kubernetes.io/actions." part

enum trait {
    CLASSIC_ONLY = 1,
    NLB_ONLY = 2,
    NOT_IN_AUTO_MODE = 4,
    REFUSED_ON_OTHER_TYPE = 8, /* recent cloud controllers refuse it on the other type */
};

extern const struct controller aws_cloud_controller, aws_load_balancer_controller, aws_auto_mode;
extern const struct catalogue aws_catalogue;

#endif
