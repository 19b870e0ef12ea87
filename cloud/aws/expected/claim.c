#include "aws/expected/claim.h"

#include "aws/expected/catalogue.h"

static const struct controller_claim {
    const struct controller *controller;
    const char *class_name, *finalizer;
    const char *unclaimed_cause, *unclaimed_fix;
} claims[CONTROLLER_KIND_COUNT] = {
    [CONTROLLER_CLOUD] =
        {&aws_cloud_controller, NULL, "service.kubernetes.io/load-balancer-cleanup",
         "no controller has claimed the Service, which is left to the AWS cloud controller",
         "check that the AWS cloud controller is running, and read its log"},
    [CONTROLLER_LBC] =
        {&aws_load_balancer_controller, "service.k8s.aws/nlb", "service.k8s.aws/resources",
         "no controller has claimed the Service, which asks for the AWS Load Balancer Controller",
         "install the AWS Load Balancer Controller, or check that it is running and read its log"},
    [CONTROLLER_AUTO_MODE] =
        {&aws_auto_mode, "eks.amazonaws.com/nlb", "service.eks.amazonaws.com/resources",
         "no controller has claimed the Service, which asks for EKS Auto Mode",
         "enable Auto Mode on the cluster, or recreate the Service without its loadBalancerClass "
         "(note that the AWS cloud controller may then take it, and make it public)"},
};

enum controller_kind aws_controller_kind(const struct controller *controller)
{
    for (enum controller_kind kind = CONTROLLER_CLOUD; kind < CONTROLLER_KIND_COUNT; kind++)
        if (claims[kind].controller == controller)
            return kind;
    return CONTROLLER_NONE;
}

bool aws_holds_finalizer(const struct service *service, enum controller_kind kind)
{
    return kind != CONTROLLER_NONE && strings_have(service->finalizers, claims[kind].finalizer);
}

static struct claim claim_for(const struct service *service, enum controller_kind kind)
{
    const struct controller_claim *row = &claims[kind];

    if (aws_holds_finalizer(service, kind))
        return (struct claim){CLAIM_ASKED, row->controller};
    return (struct claim){service->type == SERVICE_LOAD_BALANCER ? CLAIM_ASKED : CLAIM_LEFTOVER,
                          row->controller, row->unclaimed_cause, row->unclaimed_fix};
}

static struct claim claim_by_class(const struct service *service)
{
    for (enum controller_kind kind = CONTROLLER_LBC; kind < CONTROLLER_KIND_COUNT; kind++)
        if (text_is(service->load_balancer_class, claims[kind].class_name))
            return claim_for(service, kind);
    /* A controller can be configured with any class name, so its finalizer counts too. */
    for (enum controller_kind kind = CONTROLLER_LBC; kind < CONTROLLER_KIND_COUNT; kind++)
        if (aws_holds_finalizer(service, kind))
            return claim_for(service, kind);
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
    if (aws_holds_finalizer(service, CONTROLLER_AUTO_MODE) &&
        (handed_over || service->type == SERVICE_LOAD_BALANCER))
        return claim_for(service, CONTROLLER_AUTO_MODE);
    if (handed_over)
        return claim_for(service, CONTROLLER_LBC);
    if (service->type != SERVICE_LOAD_BALANCER)
        return (struct claim){CLAIM_NONE};
    if (!external)
        return claim_for(service, CONTROLLER_CLOUD);
    return (struct claim){
        CLAIM_ASKED, &aws_load_balancer_controller,
        "no controller has claimed the Service: the AWS cloud controller skips the type "
        "\"external\", and the AWS Load Balancer Controller also needs a target type",
        "set " KEY("nlb-target-type") " to exactly \"instance\", or to \"ip\" if the Pods have "
                                      "addresses in the VPC, and check that the AWS Load Balancer "
                                      "Controller is installed"};
}
