/* Which details of a load balancer a Service's expectations need, and reading them. */
#ifndef LBDRIFT_AWS_DETAILS_H
#define LBDRIFT_AWS_DETAILS_H

#include "fetch.h"
#include "site.h"

struct survey {
    struct arena *arena;
    struct comparison *comparison;
    struct site site;
    bool vanished; /* the load balancer was deleted meanwhile */
};

/* Sets `needs` and `detailed`. Pure. */
void aws_plan_details(struct arena *arena, const struct annotations *annotations,
                      struct site *site);

/* The two rounds. Failures go to the comparison's `have`. The surveys of one fetcher share
 * `node_groups`. */
void aws_fetch_details(struct fetcher *fetcher, struct survey *survey,
                       struct security_groups *node_groups);
void aws_fetch_listener_details(struct fetcher *fetcher, struct survey *survey);

#endif
