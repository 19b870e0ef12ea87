/* Decides whether Azure's cloud controller is responsible for a Service. Pure. */
#include "azure/expected/catalogue.h"
#include "azure/provider.h"

struct claim azure_claim(const struct service *service)
{
    if (service->type != SERVICE_LOAD_BALANCER)
        return (struct claim){CLAIM_NONE};
    if (service->load_balancer_class)
        return (struct claim){CLAIM_FOREIGN};
    /* Its load balancer has other names, so it would seem to be missing. */
    if (strings_have(service->finalizers, "servicegateway.azure.com/service-cleanup"))
        return (struct claim){
            CLAIM_FOREIGN,
            .foreign_reason = "Azure's Service Gateway serves it, which lbdrift does not support"};
    struct claim claim = {CLAIM_ASKED, &azure_controller};
    /* Adding the finalizer is the first thing that the controller does. */
    if (!service->addresses.count &&
        !strings_have(service->finalizers, "service.kubernetes.io/load-balancer-cleanup")) {
        claim.unclaimed_cause = "no controller has claimed the Service";
        claim.unclaimed_fix = "check that Azure's cloud-controller-manager is running, with its "
                              "service controller enabled, and read its log";
    }
    return claim;
}
