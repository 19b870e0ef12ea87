/* What `run` believes of one Service. A read can catch the controller halfway, so a difference is
 * only suspected until it has outlasted the grace period and a fresh read confirms it. Pure. */
#ifndef LBDRIFT_RUN_ALERTS_H
#define LBDRIFT_RUN_ALERTS_H

#include "drift/assess.h"

struct alert {
    enum check check;
    enum severity severity;
    bool suspected, confirmed;
    bool announced; /* an Event stands, and is owed its Resolved even if another finding hides it */
    double suspected_since;
    char *message;     /* of that Event; on the heap, and freed with the belief */
    double written_at; /* when it was last written */
};

/* All zero is empty. */
struct alerts {
    struct alert *items;
    unsigned count;
};

/* How an assessment was come by. Only a fresh read raises or resolves. */
enum look { LOOK_GLANCE, LOOK_PACED, LOOK_FRESH };

struct occasion {
    enum look look;
    double now, grace;
};

struct alerts_listener {
    /* A read has seen a confirmed finding: for the first time, if `raised`. */
    void (*seen)(void *user, struct alert *alert, const struct finding *finding, bool raised);
    void (*resolved)(void *user, const struct alert *alert);
    void *user;
};

/* Whether a fresh read with these verdicts would raise, resolve or hide a finding. */
bool alerts_has_news(const struct alerts *alerts, const struct assessment *assessment, double now,
                     double grace);
/* Returns whether something is suspected that was not before. */
bool alerts_absorb(struct alerts *alerts, const struct assessment *assessment,
                   struct occasion occasion, const struct alerts_listener *listener);

/* Takes over a finding that an earlier process confirmed. */
struct alert *alerts_adopt(struct alerts *alerts, enum check check, enum severity severity);
void alerts_restart_grace(struct alerts *alerts, double now);
void alerts_clear(struct alerts *alerts);

struct alert *alerts_find(const struct alerts *alerts, enum check check);
bool alerts_has_confirmed(const struct alerts *alerts);
/* When the oldest suspicion began; infinity if there is none. */
double alerts_suspected_since(const struct alerts *alerts);

#endif
