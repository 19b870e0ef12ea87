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

static void remove_alert(struct alerts *alerts, struct alert *alert)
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

/* Whether a finding that is seen now has outlasted the grace period. `alert` may be NULL. */
static bool is_past_grace(const struct alert *alert, double now, double grace)
{
    if (alert && alert->firing)
        return true;
    return now >= (alert && alert->pending ? alert->pending_since : now) + grace;
}

/* Only findings that are past their own grace period may inhibit a firing alert. Otherwise the
 * alert would flap whenever a read catches the controller replacing the load balancer. */
static bool all_past_grace(const struct alerts *alerts, const struct assessment *assessment,
                           double now, double grace)
{
    for (unsigned i = 0; i < assessment->findings.count; i++)
        if (!is_past_grace(alerts_find(alerts, assessment->findings.items[i].check), now, grace))
            return false;
    return true;
}

bool alerts_would_transition(const struct alerts *alerts, const struct assessment *assessment,
                             double now, double grace)
{
    for (unsigned i = 0; i < assessment->findings.count; i++) {
        const struct alert *alert = alerts_find(alerts, assessment->findings.items[i].check);
        if (!(alert && alert->firing) && is_past_grace(alert, now, grace))
            return true;
    }
    for (unsigned i = 0; i < alerts->count; i++) {
        const struct alert *alert = &alerts->items[i];
        enum verdict verdict = assessment->verdicts[alert->check];
        if (verdict == VERDICT_SAME && alert->has_event)
            return true;
        if (verdict == VERDICT_SUPPRESSED && alert->firing &&
            all_past_grace(alerts, assessment, now, grace))
            return true;
    }
    return false;
}

static bool update_finding(struct alerts *alerts, const struct finding *finding,
                           struct alert_context context, const struct alerts_listener *listener)
{
    struct alert *alert = find_or_add(alerts, finding->check);
    bool is_new = !alert->firing && !alert->pending;
    if (is_new) {
        alert->pending = true;
        alert->pending_since = context.now;
    }
    bool started_firing = alert->pending && context.kind == READ_LIVE &&
                          is_past_grace(alert, context.now, context.grace);
    if (started_firing) {
        alert->pending = false;
        alert->firing = alert->has_event = true;
    }
    if (alert->firing && context.kind != READ_CACHED) {
        alert->severity = finding->severity;
        listener->seen(listener->user, alert, finding, started_firing);
    }
    return is_new;
}

bool alerts_update(struct alerts *alerts, const struct assessment *assessment,
                   struct alert_context context, const struct alerts_listener *listener)
{
    bool live = context.kind == READ_LIVE, has_new_pending = false;
    bool may_inhibit = live && all_past_grace(alerts, assessment, context.now, context.grace);
    for (unsigned i = 0; i < assessment->findings.count; i++)
        has_new_pending |=
            update_finding(alerts, &assessment->findings.items[i], context, listener);

    for (unsigned i = alerts->count; i-- > 0;) {
        struct alert *alert = &alerts->items[i];
        enum verdict verdict = assessment->verdicts[alert->check];
        if (verdict == VERDICT_SAME || verdict == VERDICT_SUPPRESSED ||
            verdict == VERDICT_INCONCLUSIVE || (verdict == VERDICT_SKIPPED && live))
            alert->pending = false;
        if (verdict == VERDICT_SUPPRESSED && may_inhibit)
            alert->firing = false;
        if (verdict == VERDICT_SAME && live && alert->has_event) {
            listener->resolved(listener->user, alert);
            alert->has_event = false;
        }
        if (!alert->pending && !alert->has_event)
            remove_alert(alerts, alert);
    }
    return has_new_pending;
}

struct alert *alerts_restore(struct alerts *alerts, enum check check, enum severity severity)
{
    struct alert *alert = find_or_add(alerts, check);
    alert->severity = severity;
    alert->pending = false;
    alert->firing = alert->has_event = true;
    return alert;
}

void alerts_restart_grace(struct alerts *alerts, double now)
{
    for (unsigned i = 0; i < alerts->count; i++)
        alerts->items[i].pending_since = now;
}

bool alerts_any_firing(const struct alerts *alerts)
{
    for (unsigned i = 0; i < alerts->count; i++)
        if (alerts->items[i].firing)
            return true;
    return false;
}

double alerts_pending_since(const struct alerts *alerts)
{
    double since = INFINITY;
    for (unsigned i = 0; i < alerts->count; i++)
        if (alerts->items[i].pending)
            since = fmin(since, alerts->items[i].pending_since);
    return since;
}
