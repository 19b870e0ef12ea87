/* A port on which security groups keep the load balancer from some targets, and its fault. */
#ifndef LBDRIFT_AWS_OBSERVED_BLOCKAGE_H
#define LBDRIFT_AWS_OBSERVED_BLOCKAGE_H

#include "aws/observed/judge.h"

struct blockage {
    struct security_groups groups; /* of the targets */
    bool outbound;                 /* it is the load balancer's groups that lack the rule */
    bool udp;
    int port;
    bool clients, probes; /* what is blocked */
    enum severity severity;
    const struct culprits *targets;
};

void aws_report_blockage(struct judge *judge, const struct pool *pool,
                         const struct blockage *blockage);

#endif
