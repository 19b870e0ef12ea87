#include "run/orphans.h"

#include <math.h>

#include "lbdrift/log.h"
#include "lbdrift/memory.h"

void orphans_restore(struct orphan_alerts *orphans, const char *event_name, double written_at)
{
    if (orphans->has_full_list)
        return;
    if (!orphans->arena)
        orphans->arena = arena_new();
    *LIST_PUSH(orphans->arena, &orphans->alerts) =
        (struct orphan_alert){.event_name = arena_strdup(orphans->arena, event_name),
                              .written_at = written_at,
                              .firing = true};
}

static struct orphan copy_orphan(struct arena *arena, const struct orphan *orphan)
{
    return (struct orphan){
        .id = arena_strdup(arena, orphan->id),
        .name = arena_strdup(arena, orphan->name),
        .kind = arena_strdup(arena, orphan->kind),
        .namespace = arena_strdup(arena, orphan->namespace),
        .service = arena_strdup(arena, orphan->service),
        .fix = fix_copy(arena, orphan->fix),
    };
}

static void emit_alert(struct orphan_alert *alert, const struct notifier *notifier,
                       bool is_heartbeat, struct instant now)
{
    emit_orphan_event(notifier, &alert->orphan, is_heartbeat, now);
    alert->written_at = now.steady;
}

static void log_orphan(struct arena *arena, const struct orphan *orphan)
{
    struct pair fields[] = {{"namespace", orphan->namespace ? orphan->namespace : ""},
                            {"service", orphan->service ? orphan->service : ""},
                            {"check", "orphan"},
                            {"severity", severity_name(SEVERITY_WARNING)}};
    log_with_fields(LOG_WARNING, (struct pairs){fields, COUNT_OF(fields)},
                    orphan_message(arena, orphan));
}

void orphans_update(struct orphan_alerts *orphans, struct orphans found, double began_at,
                    const struct notifier *notifier, struct instant now)
{
    struct map before = {0};
    for (unsigned i = 0; i < orphans->alerts.count; i++)
        map_put(&before, orphans->alerts.items[i].event_name, &orphans->alerts.items[i]);

    struct orphan_alerts next = {.arena = arena_new(), .has_full_list = true};
    for (unsigned i = 0; i < found.count; i++) {
        if (found.items[i].accepted) {
            strings_add(
                next.arena, &next.accepted_namespaces,
                arena_strdup(next.arena, found.items[i].namespace ? found.items[i].namespace : ""));
            continue;
        }
        const char *event_name = orphan_event_name(next.arena, &found.items[i]);
        const struct orphan_alert *earlier = map_remove(&before, event_name);
        struct orphan_alert *alert = LIST_PUSH(next.arena, &next.alerts);
        *alert = earlier ? *earlier : (struct orphan_alert){.first_seen_at = now.steady};
        alert->event_name = event_name;
        alert->orphan = copy_orphan(next.arena, &found.items[i]);
        if (earlier && !alert->firing && began_at >= alert->first_seen_at + notifier->grace) {
            alert->firing = true;
            log_orphan(next.arena, &alert->orphan);
            emit_alert(alert, notifier, false, now);
        }
    }
    const struct orphan_alert *gone = NULL;
    for (size_t cursor = 0; (gone = map_next(&before, &cursor));)
        notifier_forget(notifier, gone->event_name);
    map_free(&before);
    orphans_free(orphans);
    *orphans = next;
}

void orphans_heartbeat(struct orphan_alerts *orphans, const struct notifier *notifier,
                       struct instant now)
{
    for (unsigned i = 0; orphans->has_full_list && i < orphans->alerts.count; i++) {
        struct orphan_alert *alert = &orphans->alerts.items[i];
        if (alert->firing && now.steady - alert->written_at >= notifier->heartbeat_interval)
            emit_alert(alert, notifier, true, now);
    }
}

double orphans_due_at(const struct orphan_alerts *orphans, double grace)
{
    double due_at = INFINITY;
    for (unsigned i = 0; i < orphans->alerts.count; i++)
        if (!orphans->alerts.items[i].firing)
            due_at = fmin(due_at, orphans->alerts.items[i].first_seen_at + grace);
    return due_at;
}

void orphans_free(struct orphan_alerts *orphans)
{
    arena_free(orphans->arena);
    *orphans = (struct orphan_alerts){0};
}
