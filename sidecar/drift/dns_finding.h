/* The check `dns` for one Service: from the verdicts on its names to a finding and hints. Pure. */
#ifndef LBDRIFT_DRIFT_DNS_FINDING_H
#define LBDRIFT_DRIFT_DNS_FINDING_H

#include "drift/annotation_checks.h"
#include "model/dns_names.h"

bool dns_is_ignored(const struct policy *policy);

/* Adds to `hints`. The verdict is never one that makes the Service unknown. */
struct outcome check_dns(struct arena *arena, const struct evidence *evidence,
                         struct strings *hints);

/* Whether a name that is reported leads to no load balancer that serves the Service. */
bool dns_loses_traffic(const struct evidence *evidence);

/* Each name with its answer, those that are reported first. */
struct strings dns_names_in_words(struct arena *arena, const struct evidence *evidence);

#endif
