#include "catalogue.h"

const struct catalogue aws_catalogue = {
    .controllers =
        (const struct controller *const[]){&aws_cloud_controller, &aws_load_balancer_controller,
                                           &aws_auto_mode, NULL},
    .prefixes = (const char *const[]){"service.beta.kubernetes.io/aws-", NULL},
};

static const struct claimant {
    const struct controller *controller;
    const char *class_name, *finalizer;
    const char *unclaimed_cause, *unclaimed_fix;
} claimants[MAKERS] = {
    [MAKER_CLOUD_CONTROLLER] =
        {&aws_cloud_controller, NULL, "service.kubernetes.io/load-balancer-cleanup",
         "no controller has claimed the Service, which is left to the AWS cloud controller",
         "check that the AWS cloud controller is running, and read its log"},
    [MAKER_LBC] =
        {&aws_load_balancer_controller, "service.k8s.aws/nlb", "service.k8s.aws/resources",
         "no controller has claimed the Service, which asks for the AWS Load Balancer Controller",
         "install the AWS Load Balancer Controller, or check that it is running and read its log"},
    [MAKER_AUTO_MODE] =
        {&aws_auto_mode, "eks.amazonaws.com/nlb", "service.eks.amazonaws.com/resources",
         "no controller has claimed the Service, which asks for EKS Auto Mode",
         "enable Auto Mode on the cluster, or recreate the Service without its loadBalancerClass"},
};

enum maker aws_maker(const struct controller *controller)
{
    for (enum maker maker = MAKER_CLOUD_CONTROLLER; maker < MAKERS; maker++)
        if (claimants[maker].controller == controller)
            return maker;
    return MAKER_NONE;
}

bool aws_holds_finalizer(const struct service *service, enum maker maker)
{
    return maker != MAKER_NONE && strings_have(service->finalizers, claimants[maker].finalizer);
}

static struct claim claim_for(const struct service *service, enum maker maker)
{
    const struct claimant *claimant = &claimants[maker];

    if (aws_holds_finalizer(service, maker))
        return (struct claim){CLAIM_ASKED, claimant->controller};
    return (struct claim){service->type == SERVICE_LOAD_BALANCER ? CLAIM_ASKED : CLAIM_LEFTOVER,
                          claimant->controller, claimant->unclaimed_cause, claimant->unclaimed_fix};
}

static struct claim claim_by_class(const struct service *service)
{
    for (enum maker maker = MAKER_LBC; maker < MAKERS; maker++)
        if (text_is(service->load_balancer_class, claimants[maker].class_name))
            return claim_for(service, maker);
    /* The controller's class is a flag. */
    for (enum maker maker = MAKER_LBC; maker < MAKERS; maker++)
        if (aws_holds_finalizer(service, maker))
            return claim_for(service, maker);
    return (struct claim){CLAIM_FOREIGN};
}

struct claim aws_claim(const struct service *service)
{
    if (!text_empty(service->load_balancer_class))
        return claim_by_class(service);

    const char *type = pairs_get(service->annotations, KEY("type"));
    const char *targets = pairs_get(service->annotations, KEY("nlb-target-type"));
    bool external = text_is(type, "external");
    bool handed_over = text_is(type, "nlb-ip") ||
                       (external && (text_is(targets, "ip") || text_is(targets, "instance")));

    /* Auto Mode is the default where it runs, so it need not be named. */
    if (aws_holds_finalizer(service, MAKER_AUTO_MODE) &&
        (handed_over || service->type == SERVICE_LOAD_BALANCER))
        return claim_for(service, MAKER_AUTO_MODE);
    if (handed_over)
        return claim_for(service, MAKER_LBC);
    if (service->type != SERVICE_LOAD_BALANCER)
        return (struct claim){CLAIM_NONE};
    if (!external)
        return claim_for(service, MAKER_CLOUD_CONTROLLER);
    return (struct claim){
        CLAIM_ASKED, &aws_load_balancer_controller,
        "no controller has claimed the Service: the type \"external\" turns the AWS cloud "
        "controller away, and the AWS Load Balancer Controller also needs a target type",
        "set " KEY("nlb-target-type") " to exactly \"ip\" or \"instance\""};
}
