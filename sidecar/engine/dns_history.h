/* What is remembered of one Service's host names between lookups. Pure; `changed_at` is wall time,
 * and all other times are steady. */
#ifndef LBDRIFT_ENGINE_DNS_HISTORY_H
#define LBDRIFT_ENGINE_DNS_HISTORY_H

#include "drift/dns_verdict.h"

struct name_history {
    struct dns_verdict verdict;   /* the one that holds; its texts are on the heap */
    bool led_here;                /* ever, at this exposure */
    bool leads_here;              /* in the last answer */
    bool is_reported;             /* it had a finding, and no answer has refuted that */
    enum dns_outcome unconfirmed; /* of an answer that a second one must agree with, if any */
};

struct dns_history {
    char *uid;
    struct name_history *names;
    unsigned count;
    char *addresses;  /* of the status, with commas between them */
    char *former_ips; /* the same, the newest first; or NULL */
    enum exposure exposure;
    bool has_reported;
    double changed_at; /* of the names or the status address */
    double due_at;     /* of the next lookup */
};

struct dns_history *dns_history_new(const struct service *service, struct strings names);
void dns_history_free(struct dns_history *history);

/* Takes note of the Service's names and status. If they have changed, the verdicts are dropped and
 * a lookup is due. */
void dns_history_update(struct dns_history *history, const struct service *service,
                        struct strings names, double wall_now);
/* A name may move to another zone along with the exposure, so a change forgets where it led. */
void dns_history_set_exposure(struct dns_history *history, enum exposure exposure);

/* Takes the verdict on the name at `index`. With `needs_two`, a finding begins or changes only when
 * two answers in a row agree. Returns whether the second is awaited. */
bool dns_history_record(struct dns_history *history, unsigned index,
                        const struct dns_verdict *verdict, bool needs_two);

/* A copy of the verdicts. Empty if the Service has changed since. Takes a NULL `history`. */
struct dns_result dns_history_result(struct arena *arena, const struct dns_history *history,
                                     const struct service *service);

#endif
