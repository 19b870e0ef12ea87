#include "run/alerts.h"

#include <math.h>
#include <stdlib.h>

#include "drift/traffic.h"
#include "lbdrift/memory.h"

enum { MOST_GRACE_RESTARTS = 2 };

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

static void free_alert(struct alert *alert)
{
    free(alert->message);
    arena_free(alert->items_arena);
}

static void remove_alert(struct alerts *alerts, struct alert *alert)
{
    free_alert(alert);
    *alert = alerts->items[--alerts->count];
    if (!alerts->count)
        alerts_clear(alerts);
}

void alerts_clear(struct alerts *alerts)
{
    for (unsigned i = 0; i < alerts->count; i++)
        free_alert(&alerts->items[i]);
    free(alerts->items);
    *alerts = (struct alerts){0};
}

/* The finding's items, each with the time at which a pending alert first had it. The objects' own
 * times are wall times, and are left out. */
static struct wrong_items first_seen(struct arena *arena, const struct alert *alert,
                                     const struct finding *finding, double now)
{
    struct wrong_items items = wrong_items_copy(arena, finding->items);
    for (unsigned i = 0; i < items.count; i++)
        items.items[i].since = 0;
    wrong_items_date(items, alert && alert->pending ? alert->items : (struct wrong_items){0}, now);
    return items;
}

/* Whether a finding that is seen now has outlasted the grace period. `alert` may be NULL. */
static bool is_past_grace(const struct alert *alert, const struct finding *finding, double now,
                          double grace)
{
    if (alert && alert->firing)
        return true;
    if (finding->items.count) {
        struct arena *arena = arena_new();
        double since = wrong_items_since(first_seen(arena, alert, finding, now));
        arena_free(arena);
        if (now < since + grace)
            return false;
    }
    return now >= (alert && alert->pending ? alert->pending_since : now) + grace;
}

/* Only findings that are past their own grace period may inhibit a firing alert. Otherwise the
 * alert would flap whenever a read catches the controller replacing the load balancer. */
static bool all_past_grace(const struct alerts *alerts, const struct assessment *assessment,
                           double now, double grace)
{
    for (unsigned i = 0; i < assessment->findings.count; i++)
        if (!is_past_grace(alerts_find(alerts, assessment->findings.items[i].check),
                           &assessment->findings.items[i], now, grace))
            return false;
    return true;
}

bool alerts_would_transition(const struct alerts *alerts, const struct assessment *assessment,
                             double now, double grace)
{
    for (unsigned i = 0; i < assessment->findings.count; i++) {
        const struct alert *alert = alerts_find(alerts, assessment->findings.items[i].check);
        if (!(alert && alert->firing) &&
            is_past_grace(alert, &assessment->findings.items[i], now, grace))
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

/* The alert has been pending for as long as the oldest item that is still wrong. */
static void update_items(struct alert *alert, const struct finding *finding, double now)
{
    struct arena *arena = arena_new();
    alert->items = first_seen(arena, alert, finding, now);
    arena_free(alert->items_arena);
    alert->items_arena = arena;
    double since = wrong_items_since(alert->items);
    alert->is_moving = alert->pending && since >= now && finding->severity != SEVERITY_CRITICAL;
    alert->pending_since = fmax(alert->pending_since, since);
}

static bool update_finding(struct alerts *alerts, const struct finding *finding,
                           struct alert_context context, const struct alerts_listener *listener)
{
    struct alert *alert = find_or_add(alerts, finding->check);
    bool is_new = !alert->firing && !alert->pending;
    alert->is_restored = alert->is_moving = false;
    if (!alert->firing && finding->items.count)
        update_items(alert, finding, context.now);
    if (is_new) {
        alert->pending = true;
        alert->pending_since = context.now;
        alert->grace_restarts = 0;
    }
    bool started_firing = alert->pending && context.kind == READ_LIVE &&
                          is_past_grace(alert, finding, context.now, context.grace);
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
    alert->firing = alert->has_event = alert->is_restored = true;
    return alert;
}

static bool is_firing(const struct alerts *alerts, enum check check)
{
    const struct alert *alert = alerts_find(alerts, check);
    return alert && alert->firing;
}

void alerts_inhibit_followers(struct alerts *alerts)
{
    check_set followers = is_firing(alerts, CHECK_MISSING) ? FIELD_CHECKS | TRAFFIC_CHECKS : 0;
    if (is_firing(alerts, CHECK_TARGETS) || is_firing(alerts, CHECK_NETWORK_PATH))
        followers |= CHECK_BIT(CHECK_TARGET_HEALTH);
    for (unsigned i = 0; i < alerts->count; i++)
        if (followers & CHECK_BIT(alerts->items[i].check))
            alerts->items[i].firing = false;
}

void alerts_restart_grace(struct alerts *alerts, double now)
{
    for (unsigned i = 0; i < alerts->count; i++)
        if (alerts->items[i].pending && alerts->items[i].grace_restarts++ < MOST_GRACE_RESTARTS)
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

double alerts_held_back_until(const struct alerts *alerts)
{
    double until = INFINITY;
    for (unsigned i = 0; i < alerts->count; i++)
        if (alerts->items[i].held_back_until > 0)
            until = fmin(until, alerts->items[i].held_back_until);
    return until;
}

double alerts_due_at(const struct alerts *alerts, double grace)
{
    double due_at = alerts_held_back_until(alerts);
    for (unsigned i = 0; i < alerts->count; i++)
        if (alerts->items[i].pending && !alerts->items[i].is_moving)
            due_at = fmin(due_at, alerts->items[i].pending_since + grace);
    return due_at;
}
