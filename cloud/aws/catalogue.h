/* AWS's three controllers: their annotations, and which of them takes a Service. */
#ifndef LBDRIFT_AWS_CATALOGUE_H
#define LBDRIFT_AWS_CATALOGUE_H

#include "lbdrift/cloud.h"
#include "records.h"

#define KEY(name) "service.beta.kubernetes.io/aws-load-balancer-" name
#define RANGES_KEY "service.beta.kubernetes.io/load-balancer-source-ranges"
#define ACTIONS_KEY(part) "service.beta.kubernetes.io/actions." part

enum trait {
    CLASSIC_ONLY = 1,
    NLB_ONLY = 2,
    NOT_IN_AUTO_MODE = 4,
    REFUSED_ELSEWHERE = 8, /* on the other kind, by recent releases of the cloud controller */
};

extern const struct controller aws_cloud_controller, aws_load_balancer_controller, aws_auto_mode;
extern const struct catalogue aws_catalogue;

struct claim aws_claim(const struct service *service);
/* MAKER_NONE for NULL. */
enum maker aws_maker(const struct controller *controller);
bool aws_holds_finalizer(const struct service *service, enum maker maker);

#endif
