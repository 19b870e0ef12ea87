/* What `run` believes of one Service. A read can catch the controller halfway, so a difference is
 * only suspected until it has outlasted the grace period and a fresh read confirms it. Pure. */
#ifndef LBDRIFT_DRIFT_LEDGER_H
#define LBDRIFT_DRIFT_LEDGER_H

#include "drift/assess.h"

struct belief {
    enum check check;
    enum severity severity;
    bool suspected, confirmed;
    bool announced; /* an Event stands, and is owed its Resolved even if another finding hides it */
    double suspected_since;
    char *message;     /* of that Event; on the heap, and freed with the belief */
    double written_at; /* when it was last written */
};

/* All zero is empty. */
struct ledger {
    struct belief *beliefs;
    unsigned count;
};

/* How an assessment was come by. Only a fresh read raises or resolves. */
enum look { LOOK_GLANCE, LOOK_PACED, LOOK_FRESH };

struct occasion {
    enum look look;
    double now, grace;
};

struct ledger_listener {
    /* A read has seen a confirmed finding: for the first time, if `raised`. */
    void (*seen)(void *user, struct belief *belief, const struct finding *finding, bool raised);
    void (*resolved)(void *user, const struct belief *belief);
    void *user;
};

/* Whether a fresh read with these verdicts would raise, resolve or hide a finding. */
bool ledger_has_news(const struct ledger *ledger, const struct assessment *assessment, double now,
                     double grace);
/* Returns whether something is suspected that was not before. */
bool ledger_absorb(struct ledger *ledger, const struct assessment *assessment,
                   struct occasion occasion, const struct ledger_listener *listener);

/* Takes over a finding that an earlier process confirmed. */
struct belief *ledger_adopt(struct ledger *ledger, enum check check, enum severity severity);
void ledger_restart_grace(struct ledger *ledger, double now);
void ledger_clear(struct ledger *ledger);

struct belief *ledger_find(const struct ledger *ledger, enum check check);
bool ledger_has_confirmed(const struct ledger *ledger);
/* When the oldest suspicion began; infinity if there is none. */
double ledger_suspected_since(const struct ledger *ledger);

#endif
