/* The latest assessment of each Service, kept beyond the read that made it. All zero is empty. */
#ifndef LBDRIFT_CHECK_RESULTS_H
#define LBDRIFT_CHECK_RESULTS_H

#include "engine/batch.h"
#include "report/report.h"

struct result {
    struct assessment assessment;
    bool counts;
    bool may_settle;   /* it differs, or a write to its load balancer is under way */
    double changed_at; /* the Service, or a source of an annotation that it lost */
};

struct results {
    struct arena *arena;
    struct map by_uid;
};

void results_put(struct results *results, const struct evaluation *evaluation);
const struct result *results_get(const struct results *results, const struct service *service);
/* Those of `services` that count, in the report's order. */
struct assessments results_list(const struct results *results, struct arena *arena,
                                struct services services);
void results_free(struct results *results);

#endif
