/* Where a host name leads, judged from a resolver's answers. Pure. */
#ifndef LBDRIFT_DRIFT_DNS_VERDICT_H
#define LBDRIFT_DRIFT_DNS_VERDICT_H

#include "base/dns_answer.h"
#include "lbdrift/lb.h"

/* After the first, in the order in which they are tried. */
enum dns_outcome {
    DNS_NOT_ASKED,
    DNS_RESOLVER_FAILED,
    DNS_LEADS_HERE,
    DNS_BALANCER_UNRESOLVED, /* the load balancer's own host name has no address */
    DNS_DANGLING,            /* a CNAME for a load balancer's name that does not exist */
    DNS_MISSING,             /* no address, and the resolver is known to see the zone */
    DNS_NOT_VISIBLE,         /* no address, but it may be in a zone that the resolver cannot see */
    DNS_TO_DUPLICATE,
    DNS_TO_ORPHAN,
    DNS_TO_OTHER_SERVICE,
    DNS_SHARED,        /* to another Service that lists it too */
    DNS_SPLIT_HORIZON, /* to another Service of the other exposure */
    DNS_TO_OTHER_BALANCER,
    DNS_TO_FORMER_ADDRESS,
    DNS_PROXIED, /* to unknown addresses, as the Service says that it will */
    DNS_TO_UNKNOWN,
};

struct dns_verdict {
    const char *name;
    enum dns_outcome outcome;
    const char *answer; /* completes "NAME ...": "has the address 192.0.2.1" */
    /* What it leads to, or for DNS_MISSING the name that shows that the zone is visible, if any. */
    const char *other;
    bool led_here_before;
    bool incomplete; /* it might lead to a load balancer whose addresses could not be learnt */
    bool too_early;  /* a finding, but external-dns and caches may still be catching up */
};

/* What is known of a Service's names. All zero means that they have not been looked up. */
struct dns_result {
    struct dns_verdicts LIST_OF(struct dns_verdict) verdicts;
    bool may_be_broken; /* no name is reported, but an earlier finding has not been refuted */
};

/* A load balancer that a name may lead to. */
struct dns_target {
    const char *label;     /* "Service shop/api" */
    struct strings hosts;  /* in lower case */
    struct strings ips;    /* with what the hosts resolve to */
    struct strings listed; /* the names that its Service lists */
    enum exposure exposure;
};
struct dns_targets LIST_OF(struct dns_target);

/* Adds host names and IPs, as copies. */
void dns_target_add(struct arena *arena, struct dns_target *target, struct strings addresses);
bool dns_leads_to(const struct dns_answer *answer, const struct dns_target *target);
/* Sorts what the cloud has for a Service into the load balancer of its status, and duplicates.
 * Returns false if it has none, or if its status names another. Its names are then not judged. */
bool dns_own_targets(struct arena *arena, const struct service *service, const struct lb *have,
                     struct dns_target *own, struct dns_targets *duplicates);

/* The answers for A and AAAA as one. It has failed if either has. */
struct dns_answer dns_answers_merge(struct arena *arena, const struct dns_answer *a,
                                    const struct dns_answer *aaaa);

/* Everything that is known about one name. */
struct dns_evidence {
    const char *name;
    struct dns_answer answer;
    struct dns_target own;
    const char *own_failure; /* of the query for its host name */
    struct dns_targets duplicates, orphans, other_services;
    bool others_incomplete;
    bool ends_at_balancer; /* the last CNAME has the form of a load balancer's name */
    bool proxied;
    /* Another name with the same parent domain that leads to its own load balancer, of the same
     * exposure as this one; or NULL. */
    const char *working_sibling;

    bool led_here_before; /* these two need a memory */
    struct strings former_ips;

    double age; /* since the Service's names or status address changed */
    double grace, ttl;
};

struct dns_verdict dns_judge(struct arena *arena, const struct dns_evidence *evidence);

bool dns_is_finding(const struct dns_verdict *verdict);
/* False if the name may be broken although the verdict is no finding. */
bool dns_is_conclusive(const struct dns_verdict *verdict);
enum severity dns_severity(const struct dns_verdict *verdict);

#endif
