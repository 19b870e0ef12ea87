#include "run/alerts.h"

#include <math.h>
#include <stdlib.h>

#include "lbdrift/memory.h"

struct alert *alerts_find(const struct alerts *alerts, enum check check)
{
    for (unsigned i = 0; i < alerts->count; i++)
        if (alerts->items[i].check == check)
            return &alerts->items[i];
    return NULL;
}

static struct alert *find_or_add(struct alerts *alerts, enum check check)
{
    struct alert *alert = alerts_find(alerts, check);
    if (alert)
        return alert;
    alerts->items = memory_resize(alerts->items, (alerts->count + 1) * sizeof *alert);
    alert = &alerts->items[alerts->count++];
    *alert = (struct alert){.check = check};
    return alert;
}

static void forget(struct alerts *alerts, struct alert *alert)
{
    free(alert->message);
    *alert = alerts->items[--alerts->count];
    if (!alerts->count)
        alerts_clear(alerts);
}

void alerts_clear(struct alerts *alerts)
{
    for (unsigned i = 0; i < alerts->count; i++)
        free(alerts->items[i].message);
    free(alerts->items);
    *alerts = (struct alerts){0};
}

/* Whether a difference seen now has had its grace. */
static bool is_ripe(const struct alert *alert, double now, double grace)
{
    if (alert && alert->confirmed)
        return true;
    return now >= (alert && alert->suspected ? alert->suspected_since : now) + grace;
}

/* A finding gives way only to findings that are confirmed themselves, or its alert would flap
 * whenever a read catches the controller replacing the load balancer. */
static bool all_are_ripe(const struct alerts *alerts, const struct assessment *assessment,
                         double now, double grace)
{
    for (unsigned i = 0; i < assessment->findings.count; i++)
        if (!is_ripe(alerts_find(alerts, assessment->findings.items[i].check), now, grace))
            return false;
    return true;
}

bool alerts_has_news(const struct alerts *alerts, const struct assessment *assessment, double now,
                     double grace)
{
    for (unsigned i = 0; i < assessment->findings.count; i++) {
        const struct alert *alert = alerts_find(alerts, assessment->findings.items[i].check);
        if (!(alert && alert->confirmed) && is_ripe(alert, now, grace))
            return true;
    }
    for (unsigned i = 0; i < alerts->count; i++) {
        const struct alert *alert = &alerts->items[i];
        enum verdict verdict = assessment->verdicts[alert->check];
        if (verdict == VERDICT_SAME && alert->announced)
            return true;
        if (verdict == VERDICT_MOOT && alert->confirmed &&
            all_are_ripe(alerts, assessment, now, grace))
            return true;
    }
    return false;
}

static bool absorb_finding(struct alerts *alerts, const struct finding *finding,
                           struct occasion occasion, const struct alerts_listener *listener)
{
    struct alert *alert = find_or_add(alerts, finding->check);
    bool is_new = !alert->confirmed && !alert->suspected;
    if (is_new) {
        alert->suspected = true;
        alert->suspected_since = occasion.now;
    }
    bool raised = alert->suspected && occasion.look == LOOK_FRESH &&
                  is_ripe(alert, occasion.now, occasion.grace);
    if (raised) {
        alert->suspected = false;
        alert->confirmed = alert->announced = true;
    }
    if (alert->confirmed && occasion.look != LOOK_GLANCE) {
        alert->severity = finding->severity;
        listener->seen(listener->user, alert, finding, raised);
    }
    return is_new;
}

bool alerts_absorb(struct alerts *alerts, const struct assessment *assessment,
                   struct occasion occasion, const struct alerts_listener *listener)
{
    bool live = occasion.look == LOOK_FRESH, suspects_more = false;
    bool may_hide = live && all_are_ripe(alerts, assessment, occasion.now, occasion.grace);
    for (unsigned i = 0; i < assessment->findings.count; i++)
        suspects_more |= absorb_finding(alerts, &assessment->findings.items[i], occasion, listener);

    for (unsigned i = alerts->count; i-- > 0;) {
        struct alert *alert = &alerts->items[i];
        enum verdict verdict = assessment->verdicts[alert->check];
        if (verdict == VERDICT_SAME || verdict == VERDICT_MOOT ||
            (verdict == VERDICT_SKIPPED && live))
            alert->suspected = false;
        if (verdict == VERDICT_MOOT && may_hide)
            alert->confirmed = false;
        if (verdict == VERDICT_SAME && live && alert->announced) {
            listener->resolved(listener->user, alert);
            alert->announced = false;
        }
        if (!alert->suspected && !alert->announced)
            forget(alerts, alert);
    }
    return suspects_more;
}

struct alert *alerts_adopt(struct alerts *alerts, enum check check, enum severity severity)
{
    struct alert *alert = find_or_add(alerts, check);
    alert->severity = severity;
    alert->suspected = false;
    alert->confirmed = alert->announced = true;
    return alert;
}

void alerts_restart_grace(struct alerts *alerts, double now)
{
    for (unsigned i = 0; i < alerts->count; i++)
        alerts->items[i].suspected_since = now;
}

bool alerts_has_confirmed(const struct alerts *alerts)
{
    for (unsigned i = 0; i < alerts->count; i++)
        if (alerts->items[i].confirmed)
            return true;
    return false;
}

double alerts_suspected_since(const struct alerts *alerts)
{
    double since = INFINITY;
    for (unsigned i = 0; i < alerts->count; i++)
        if (alerts->items[i].suspected)
            since = fmin(since, alerts->items[i].suspected_since);
    return since;
}
