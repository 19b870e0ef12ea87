/* From a Service's matched resources to the load balancer that it has. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_OBSERVED_H
#define LBDRIFT_AZURE_OBSERVED_OBSERVED_H

#include "azure/observed/match.h"
#include "lbdrift/cloud.h"

/* Fills in both sides of a comparison. Nothing in them points into the view. */
void azure_compare(struct arena *arena, const struct search *search,
                   const struct match_result *match, struct comparison *comparison);

/* The security group's part of that. Where a rule that the controller leaves alone decides who gets
 * in, it says so in the expected field. */
void azure_observe_firewall(struct arena *arena, const struct resource_set *resources,
                            const struct matched_frontend *matched, struct comparison *comparison);

#endif
