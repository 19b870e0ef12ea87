/* The host names that a Service asks external-dns to point at its load balancer. Pure. */
#ifndef LBDRIFT_MODEL_DNS_NAMES_H
#define LBDRIFT_MODEL_DNS_NAMES_H

#include "lbdrift/service.h"

/* Names are in lower case, with no final dot. A wildcard keeps its "*.". */
struct dns_names {
    struct strings listed; /* under either prefix */
    /* Those that must lead to the load balancer, whichever prefix external-dns reads. None if the
     * Service sends its names elsewhere, or shares them. */
    struct strings checked;
    const char *key; /* of the annotation that lists them */
    double ttl;      /* or 0 */
    bool proxied;    /* by Cloudflare, so the addresses are the proxy's */
};

struct dns_names dns_names_of(struct arena *arena, const struct service *service);

/* The name to ask for: the name itself, or one that its wildcard covers. */
const char *dns_query_name(struct arena *arena, const char *name);
/* The name without its first label. NULL if that is a top-level domain, whose names share no zone.
 */
const char *dns_parent_domain(const char *name);

#endif
