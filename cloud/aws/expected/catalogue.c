#include "aws/expected/catalogue.h"

const struct catalogue aws_catalogue = {
    .controllers =
        (const struct controller *const[]){&aws_cloud_controller, &aws_load_balancer_controller,
                                           &aws_auto_mode, NULL},
    .prefixes = (const char *const[]){"service.beta.kubernetes.io/aws-", NULL},
};
