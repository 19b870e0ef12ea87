/* Which load balancers are a Service's, which cluster this is, and what no Service owns. Pure. */
#ifndef LBDRIFT_AWS_MATCH_H
#define LBDRIFT_AWS_MATCH_H

#include "inventory.h"
#include "settings.h"

/* Each controller has a setting of its own for the cluster's name. */
struct cluster {
    const char *names[MAKERS]; /* NULL where it is not known */
    struct strings vpcs;       /* of load balancers that are certainly its own */
    const char *doubt;         /* why no orphan may be reported, or NULL */
};

/* What identifies a Service's load balancers, kept while an inventory is under way. */
struct witness {
    const char *service, *uid_name, *hostname;
};
struct witnesses LIST_OF(struct witness);

struct witnesses aws_witnesses(struct arena *arena, struct services services);
/* What `before` knew holds until a load balancer says otherwise. */
struct cluster aws_identify_cluster(struct arena *arena, const struct settings *settings,
                                    const struct cluster *before, const struct inventory *inventory,
                                    struct witnesses witnesses);

bool aws_find_orphans(struct arena *arena, const struct settings *settings,
                      const struct cluster *cluster, const struct inventory *inventory,
                      struct services services, struct orphans *orphans, struct error *err);

struct pairing {
    struct balancers all;    /* ordered by DNS name */
    struct balancer *in_use; /* or NULL */
    bool in_status;          /* `in_use` has the status address */
    bool needs_cluster_name; /* there is none, unless a namesake's is this cluster's */
};

/* Those that might be the Service's, each once; borrowed from the inventory. */
struct balancers aws_candidates(struct arena *arena, const struct inventory *inventory,
                                const struct service *service);
struct pairing aws_pair(struct arena *arena, const struct cluster *cluster,
                        const struct annotations *annotations, struct balancers candidates);

/* The controller that made a load balancer of this Service. */
enum maker aws_made_by(struct arena *arena, const struct annotations *annotations,
                       const struct balancer *balancer);

/* "namespace/name" */
const char *aws_service_key(struct arena *arena, const struct service *service);
/* The cloud controller's name for the load balancer. */
const char *aws_uid_name(struct arena *arena, const struct service *service);
/* The AWS Load Balancer Controller's. */
const char *aws_generated_name(struct arena *arena, const char *cluster_name,
                               const struct service *service, const char *scheme);
/* The start of that, and of its security group's name: "k8s-NAMESPACE-NAME-". */
const char *aws_generated_prefix(struct arena *arena, const struct service *service);
/* The name within a load balancer's DNS name, or NULL if it is none. */
const char *aws_name_in_hostname(struct arena *arena, const char *hostname);
/* Whether AWS allows this name. */
bool aws_is_balancer_name(const char *name);
bool aws_is_uid_name(const char *name);

/* The AWS CLI's command that deletes it, in backticks. */
const char *aws_delete_command(struct arena *arena, const struct settings *settings,
                               const struct balancer *balancer);

#endif
