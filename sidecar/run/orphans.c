#include "run/orphans.h"

#include <math.h>

#include "lbdrift/clock.h"
#include "run/events.h"

void orphanage_adopt(struct orphanage *orphanage, const char *event_name, double written_at)
{
    if (orphanage->judged)
        return;
    if (!orphanage->arena)
        orphanage->arena = arena_new();
    *LIST_PUSH(orphanage->arena, &orphanage->known) =
        (struct known_orphan){.event_name = arena_strdup(orphanage->arena, event_name),
                              .written_at = written_at,
                              .confirmed = true};
}

static struct orphan copy_orphan(struct arena *arena, const struct orphan *orphan)
{
    return (struct orphan){
        .id = arena_strdup(arena, orphan->id),
        .name = arena_strdup(arena, orphan->name),
        .kind = arena_strdup(arena, orphan->kind),
        .namespace = arena_strdup(arena, orphan->namespace),
        .service = arena_strdup(arena, orphan->service),
        .fix = arena_strdup(arena, orphan->fix),
    };
}

static void write_event(struct known_orphan *known, const struct service_store *service_store,
                        const struct voice *voice, bool routine)
{
    const struct orphan *orphan = &known->orphan;
    write_orphan_event(voice->writer, orphan,
                       service_store_find(service_store, orphan->namespace, orphan->service),
                       routine);
    known->written_at = clock_steady();
}

void orphanage_absorb(struct orphanage *orphanage, struct orphans orphans,
                      const struct service_store *service_store, const struct voice *voice)
{
    struct map before = {0};
    for (unsigned i = 0; i < orphanage->known.count; i++)
        map_put(&before, orphanage->known.items[i].event_name, &orphanage->known.items[i]);

    struct orphanage next = {.arena = arena_new(), .judged = true};
    double now = clock_steady();
    for (unsigned i = 0; i < orphans.count; i++) {
        const char *event_name = orphan_event_name(next.arena, &orphans.items[i]);
        const struct known_orphan *earlier = map_remove(&before, event_name);
        struct known_orphan *known = LIST_PUSH(next.arena, &next.known);
        *known = earlier ? *earlier : (struct known_orphan){.first_seen_at = now};
        known->event_name = event_name;
        known->orphan = copy_orphan(next.arena, &orphans.items[i]);
        if (earlier && !known->confirmed && now >= known->first_seen_at + voice->grace) {
            known->confirmed = true;
            log_message(LOG_WARNING, "%s", orphan_message(next.arena, &known->orphan));
            write_event(known, service_store, voice, false);
        }
    }
    const struct known_orphan *gone = NULL;
    for (size_t cursor = 0; (gone = map_next(&before, &cursor));)
        event_writer_forget(voice->writer, gone->event_name);
    map_free(&before);
    orphanage_free(orphanage);
    *orphanage = next;
}

void orphanage_keep_events_alive(struct orphanage *orphanage,
                                 const struct service_store *service_store,
                                 const struct voice *voice)
{
    for (unsigned i = 0; orphanage->judged && i < orphanage->known.count; i++) {
        struct known_orphan *known = &orphanage->known.items[i];
        if (known->confirmed && clock_steady() - known->written_at >= voice->heartbeat)
            write_event(known, service_store, voice, true);
    }
}

double orphanage_due_at(const struct orphanage *orphanage, double grace)
{
    double due_at = INFINITY;
    for (unsigned i = 0; i < orphanage->known.count; i++)
        if (!orphanage->known.items[i].confirmed)
            due_at = fmin(due_at, orphanage->known.items[i].first_seen_at + grace);
    return due_at;
}

void orphanage_free(struct orphanage *orphanage)
{
    arena_free(orphanage->arena);
    *orphanage = (struct orphanage){0};
}
