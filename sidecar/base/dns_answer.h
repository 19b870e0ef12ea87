/* What a resolver said to one query. net/ fills it in, and drift/ judges it. */
#ifndef LBDRIFT_BASE_DNS_ANSWER_H
#define LBDRIFT_BASE_DNS_ANSWER_H

#include "lbdrift/text.h"

enum dns_type { DNS_A = 1, DNS_AAAA = 28 };

/* Names are in lower case, with no final dot. */
struct dns_answer {
    const char *failure;      /* static: "SERVFAIL", "a time-out". The rest is then empty. */
    bool nxdomain;            /* the name, or the end of its chain, does not exist */
    struct strings cnames;    /* the targets of the chain, in order */
    struct strings addresses; /* sorted, in their usual spelling */
    double ttl;               /* the longest that a cache may keep any part of it */
};

#endif
