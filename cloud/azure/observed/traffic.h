/* The checks `targets`, `target-health` and `network-path`. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_TRAFFIC_H
#define LBDRIFT_AZURE_OBSERVED_TRAFFIC_H

#include "azure/observed/match.h"
#include "azure/observed/zero_history.h"
#include "lbdrift/cloud.h"

/* What the Services of one read share. They must all have the same Nodes. */
struct survey;
/* `network` holds what is read for these checks alone. Verdicts live in `arena`. `zeros` may be
 * NULL. */
struct survey *azure_survey_new(struct arena *arena, const struct search *search,
                                const struct resource_set *network,
                                const struct zero_history *zeros);

/* Makes those of the `*open` checks whose records are at hand, and takes them out of that set.
 * Returns what the others need and `network` has no lookup of. Call it after azure_compare(). */
struct resource_ids azure_judge_traffic(struct survey *survey, struct arena *scratch,
                                        struct comparison *comparison, check_set *open);

#endif
