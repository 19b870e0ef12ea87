/* Judges whether traffic gets through a load balancer to the Service's ready endpoints. */
#ifndef LBDRIFT_AWS_OBSERVED_TRAFFIC_H
#define LBDRIFT_AWS_OBSERVED_TRAFFIC_H

#include "aws/api/details.h"
#include "aws/api/traffic_records.h"

struct record_finder {
    /* Returns the record, which is all zero if the resource does not exist, or NULL if it has not
     * been read. `needed_by` has the checks that are incomplete without it; none if it would only
     * give a cause. */
    const void *(*find)(void *user, enum resource resource, const char *key, check_set needed_by);
    void *user;
};

struct traffic_verdict {
    struct traffic_result traffic;
    struct strings hints;
};

/* Makes the comparison's `traffic_checks`. What has not been read gives no fault. */
struct traffic_verdict aws_judge_traffic(struct arena *arena, const char *region,
                                         const struct comparison *comparison,
                                         const struct details *details,
                                         struct record_finder finder);
/* Covers the checks, as far as the details that they start from were read. */
void aws_cover_traffic(const struct details *details, check_set checks, struct lb *have);

#endif
