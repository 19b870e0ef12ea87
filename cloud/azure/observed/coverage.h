/* Decides what a match proves: whether the load balancer exists, and which checks had all their
 * resources read. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_COVERAGE_H
#define LBDRIFT_AZURE_OBSERVED_COVERAGE_H

#include "azure/observed/match.h"

/* Sets the existence, coverage and failure of `have`. A check stays COVERAGE_UNREAD unless
 * coverage.c lists it and all that its expected fields need was looked for. */
void azure_cover(struct arena *arena, const struct resource_set *resources,
                 const struct match_result *match, const struct lb *want, struct lb *have);

#endif
