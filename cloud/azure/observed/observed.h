/* Builds the observed load balancer from a Service's matched resources. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_OBSERVED_H
#define LBDRIFT_AZURE_OBSERVED_OBSERVED_H

#include "azure/observed/match.h"
#include "lbdrift/cloud.h"

/* Fills in both sides of a comparison. Nothing in them points into the resource set. */
void azure_compare(struct arena *arena, const struct search *search,
                   const struct match_result *match, struct comparison *comparison);

#endif
