#include "run/restore.h"

#include <math.h>

#include "lbdrift/clock.h"
#include "lbdrift/memory.h"
#include "run/events.h"

struct adoption {
    struct monitor *monitor;
    struct arena *arena;
    struct http_group *group;
    struct map latest; /* by UID and check: the Drift or Resolved Event that was written last */
};

static double steady_time_of(double wall_time)
{
    return clock_steady() - fmax(clock_wall() - wall_time, 0);
}

/* NULL unless it is about a finding, or about becoming public. */
static const char *key_of(struct arena *arena, const struct own_event *own)
{
    bool is_finding = (own->kind == OWN_DRIFT || own->kind == OWN_RESOLVED) && own->check;
    if (!own->uid || !(is_finding || own->kind == OWN_BECAME_PUBLIC))
        return NULL;
    return arena_printf(arena, "%s %s", own->uid, is_finding ? check_id(own->check) : "");
}

/* A list that keeps failing halfway brings the same Events each time, so only news is kept. */
void adoption_note(struct adoption *adoption, const cJSON *event)
{
    struct arena *scratch = arena_new();
    struct own_event own = own_event_parse(scratch, event);
    if (own.kind == OWN_ORPHANED)
        orphanage_adopt(&adoption->monitor->orphanage, own.name, steady_time_of(own.written_at));
    const char *key = key_of(scratch, &own);
    const struct own_event *other = map_get(&adoption->latest, key);
    if (key && (!other || other->written_at < own.written_at)) {
        struct own_event *kept = ARENA_NEW(adoption->arena, struct own_event);
        *kept = own_event_parse(adoption->arena, event);
        map_put(&adoption->latest, arena_strdup(adoption->arena, key), kept);
    }
    arena_free(scratch);
}

static void pod_event_listed(void *user, const cJSON *event)
{
    adoption_note(user, event);
}

/* Without them, orphans only wait out their grace again. */
static void pod_events_listed(void *user, const struct error *err)
{
    (void)user;
    if (err)
        log_message(LOG_DEBUG, "cannot read earlier orphan Events: %s", err->text);
}

struct adoption *adoption_start(struct monitor *monitor)
{
    const struct runtime *runtime = monitor->engine->runtime;
    struct arena *arena = arena_new();
    struct adoption *adoption = ARENA_NEW(arena, struct adoption);
    *adoption = (struct adoption){monitor, arena, http_group_new(runtime->loop, HTTP_URGENT)};
    struct kube_listing *listing = ARENA_NEW(arena, struct kube_listing);
    *listing = (struct kube_listing){
        {.path = own_pod_events_path(arena), .operation = "list events"},
        pod_event_listed,
        pod_events_listed,
        adoption,
    };
    if (listing->request.path)
        kube_list(runtime->kube, arena, adoption->group, listing);
    return adoption;
}

void adoption_apply(struct adoption *adoption)
{
    const struct own_event *own = NULL;
    for (size_t cursor = 0; (own = map_next(&adoption->latest, &cursor));) {
        struct subject *subject = map_get(&adoption->monitor->subjects, own->uid);
        if (subject && own->kind == OWN_BECAME_PUBLIC)
            subject->became_public_at = own->written_at;
        if (!subject || own->kind != OWN_DRIFT)
            continue;
        const struct alert *known = alerts_find(&subject->alerts, own->check);
        if (known && known->announced)
            continue;
        struct alert *alert = alerts_adopt(&subject->alerts, own->check, own->severity);
        alert->message = memory_strdup(own->message);
        alert->written_at = steady_time_of(own->written_at);
        subject->counts = true;
        subject->due_at = 0;
    }
}

void adoption_free(struct adoption *adoption)
{
    if (!adoption)
        return;
    http_group_free(adoption->group);
    map_free(&adoption->latest);
    arena_free(adoption->arena);
}
