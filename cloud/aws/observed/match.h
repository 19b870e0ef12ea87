/* Decides which load balancers are a Service's. It does no I/O. */
#ifndef LBDRIFT_AWS_OBSERVED_MATCH_H
#define LBDRIFT_AWS_OBSERVED_MATCH_H

#include "aws/observed/cluster.h"

/* The load balancers of one Service. More than one is a `duplicate` finding. */
struct lb_match {
    struct balancers all;    /* ordered by DNS name */
    struct balancer *in_use; /* or NULL */
    bool in_status;          /* `in_use` has the status address */
    bool needs_cluster_name; /* one has the Service's tags, but its cluster is unknown */
};

/* Returns the load balancers that might be the Service's, borrowed from the inventory. */
struct balancers aws_candidates(struct arena *arena, const struct inventory *inventory,
                                const struct service *service);
struct lb_match aws_match(struct arena *arena, const struct cluster *cluster,
                          const struct annotations *annotations, struct balancers candidates);

/* Which controller made this load balancer of the Service. */
enum controller_kind aws_made_by(struct arena *arena, const struct annotations *annotations,
                                 const struct balancer *balancer);

#endif
