/* The last step of a read: the checks `targets`, `target-health` and `network-path`. */
#ifndef LBDRIFT_AWS_API_TRAFFIC_H
#define LBDRIFT_AWS_API_TRAFFIC_H

#include "aws/api/details.h"
#include "aws/api/lookups.h"

/* What outlives a read. All zero is the state at the start. */
struct traffic_state {
    struct permission permissions[RESOURCE_COUNT];
    struct vpc_cache *cache;
};

struct details_reads LIST_OF(struct details_read *);

/* Takes the reads that found a load balancer, with both sides of their comparisons filled in. Adds
 * `have.traffic` and its coverage, and then ends the job. */
void aws_read_traffic(struct cloud *cloud, struct details_reads reads, bool live,
                      const struct cloud_job *job);

#endif
