#include "drift/ledger.h"

#include <math.h>
#include <stdlib.h>

#include "lbdrift/memory.h"

struct belief *ledger_find(const struct ledger *ledger, enum check check)
{
    for (unsigned i = 0; i < ledger->count; i++)
        if (ledger->beliefs[i].check == check)
            return &ledger->beliefs[i];
    return NULL;
}

static struct belief *find_or_add(struct ledger *ledger, enum check check)
{
    struct belief *belief = ledger_find(ledger, check);
    if (belief)
        return belief;
    ledger->beliefs = memory_resize(ledger->beliefs, (ledger->count + 1) * sizeof *belief);
    belief = &ledger->beliefs[ledger->count++];
    *belief = (struct belief){.check = check};
    return belief;
}

static void forget(struct ledger *ledger, struct belief *belief)
{
    free(belief->message);
    *belief = ledger->beliefs[--ledger->count];
    if (!ledger->count)
        ledger_clear(ledger);
}

void ledger_clear(struct ledger *ledger)
{
    for (unsigned i = 0; i < ledger->count; i++)
        free(ledger->beliefs[i].message);
    free(ledger->beliefs);
    *ledger = (struct ledger){0};
}

/* Whether a difference seen now has had its grace. */
static bool is_ripe(const struct belief *belief, double now, double grace)
{
    if (belief && belief->confirmed)
        return true;
    return now >= (belief && belief->suspected ? belief->suspected_since : now) + grace;
}

/* A finding gives way only to findings that are confirmed themselves, or its alert would flap
 * whenever a read catches the controller replacing the load balancer. */
static bool all_are_ripe(const struct ledger *ledger, const struct assessment *assessment,
                         double now, double grace)
{
    for (unsigned i = 0; i < assessment->findings.count; i++)
        if (!is_ripe(ledger_find(ledger, assessment->findings.items[i].check), now, grace))
            return false;
    return true;
}

bool ledger_has_news(const struct ledger *ledger, const struct assessment *assessment, double now,
                     double grace)
{
    for (unsigned i = 0; i < assessment->findings.count; i++) {
        const struct belief *belief = ledger_find(ledger, assessment->findings.items[i].check);
        if (!(belief && belief->confirmed) && is_ripe(belief, now, grace))
            return true;
    }
    for (unsigned i = 0; i < ledger->count; i++) {
        const struct belief *belief = &ledger->beliefs[i];
        enum verdict verdict = assessment->verdicts[belief->check];
        if (verdict == VERDICT_SAME && belief->announced)
            return true;
        if (verdict == VERDICT_MOOT && belief->confirmed &&
            all_are_ripe(ledger, assessment, now, grace))
            return true;
    }
    return false;
}

static bool absorb_finding(struct ledger *ledger, const struct finding *finding,
                           struct occasion occasion, const struct ledger_listener *listener)
{
    struct belief *belief = find_or_add(ledger, finding->check);
    bool is_new = !belief->confirmed && !belief->suspected;
    if (is_new) {
        belief->suspected = true;
        belief->suspected_since = occasion.now;
    }
    bool raised = belief->suspected && occasion.look == LOOK_FRESH &&
                  is_ripe(belief, occasion.now, occasion.grace);
    if (raised) {
        belief->suspected = false;
        belief->confirmed = belief->announced = true;
    }
    if (belief->confirmed && occasion.look != LOOK_GLANCE) {
        belief->severity = finding->severity;
        listener->seen(listener->user, belief, finding, raised);
    }
    return is_new;
}

bool ledger_absorb(struct ledger *ledger, const struct assessment *assessment,
                   struct occasion occasion, const struct ledger_listener *listener)
{
    bool fresh = occasion.look == LOOK_FRESH, suspects_more = false;
    bool may_hide = fresh && all_are_ripe(ledger, assessment, occasion.now, occasion.grace);
    for (unsigned i = 0; i < assessment->findings.count; i++)
        suspects_more |= absorb_finding(ledger, &assessment->findings.items[i], occasion, listener);

    for (unsigned i = ledger->count; i-- > 0;) {
        struct belief *belief = &ledger->beliefs[i];
        enum verdict verdict = assessment->verdicts[belief->check];
        if (verdict == VERDICT_SAME || verdict == VERDICT_MOOT ||
            (verdict == VERDICT_SKIPPED && fresh))
            belief->suspected = false;
        if (verdict == VERDICT_MOOT && may_hide)
            belief->confirmed = false;
        if (verdict == VERDICT_SAME && fresh && belief->announced) {
            listener->resolved(listener->user, belief);
            belief->announced = false;
        }
        if (!belief->suspected && !belief->announced)
            forget(ledger, belief);
    }
    return suspects_more;
}

struct belief *ledger_adopt(struct ledger *ledger, enum check check, enum severity severity)
{
    struct belief *belief = find_or_add(ledger, check);
    belief->severity = severity;
    belief->suspected = false;
    belief->confirmed = belief->announced = true;
    return belief;
}

void ledger_restart_grace(struct ledger *ledger, double now)
{
    for (unsigned i = 0; i < ledger->count; i++)
        ledger->beliefs[i].suspected_since = now;
}

bool ledger_has_confirmed(const struct ledger *ledger)
{
    for (unsigned i = 0; i < ledger->count; i++)
        if (ledger->beliefs[i].confirmed)
            return true;
    return false;
}

double ledger_suspected_since(const struct ledger *ledger)
{
    double since = INFINITY;
    for (unsigned i = 0; i < ledger->count; i++)
        if (ledger->beliefs[i].suspected)
            since = fmin(since, ledger->beliefs[i].suspected_since);
    return since;
}
