/* Works out which cluster this is, from the tags of its Services' load balancers.
 */
#ifndef LBDRIFT_AWS_OBSERVED_CLUSTER_H
#define LBDRIFT_AWS_OBSERVED_CLUSTER_H

#include "aws/api/inventory.h"
#include "aws/settings.h"

/* Which cluster this is. It has a name for each kind of controller, because each is configured
 * separately. */
struct cluster {
    const char *names[CONTROLLER_KIND_COUNT]; /* NULL where it is not known */
    struct strings vpcs;     /* of the load balancers that certainly belong to it */
    const char *why_unknown; /* why no orphan may be reported, or NULL */
};

/* What identifies a Service's load balancers. It is copied, because the Service may change while
 * the inventory is taken. */
struct service_identity {
    const char *service, *uid_name, *hostname;
    const char *uid;
    bool node_port; /* such a Service can have an NLB, which its status does not show */
};
struct service_identities LIST_OF(struct service_identity);

struct service_identities aws_service_identities(struct arena *arena, struct services services);
/* The load balancers that may be those of the Services, each once. */
struct balancers aws_balancers_of_services(struct arena *arena, const struct inventory *inventory,
                                           struct service_identities identities);
/* Whether one of them is beyond doubt. Tags are not enough: a cluster in another account can have
 * the same name and the same Services. */
bool aws_cluster_is_found(const struct inventory *inventory, struct service_identities identities);
/* Keeps what `before` knew, unless a load balancer's tags contradict it. */
struct cluster aws_identify_cluster(struct arena *arena, const struct settings *settings,
                                    const struct cluster *before, const struct inventory *inventory,
                                    struct service_identities identities);

#endif
