#include "run/restore.h"

#include <math.h>

#include "lbdrift/memory.h"
#include "run/service_state.h"

/* Seconds. The alert rules bridge a gap of three minutes, and the first two together stay within
 * that. The last is for an Event so old that its alert has ended anyway. */
enum { LONGEST_WAIT = 30, HOLD_BACK = 60, LONG_HOLD_BACK = 600 };

struct restore {
    struct arena *arena;
    struct map *states;
    struct orphan_alerts *orphans;
    struct map latest;  /* by UID and check: the Event that was written last */
    double waits_until; /* 0 before the first restore_apply() */
    double heartbeat_interval;
    bool is_closed, has_waiting;
};

struct restore *restore_new(struct map *states, struct orphan_alerts *orphans,
                            double heartbeat_interval)
{
    struct arena *arena = arena_new();
    struct restore *restore = ARENA_NEW(arena, struct restore);
    *restore = (struct restore){.arena = arena,
                                .states = states,
                                .orphans = orphans,
                                .heartbeat_interval = heartbeat_interval};
    return restore;
}

static double steady_time_of(double wall_time, struct instant now)
{
    return now.steady - fmax(now.wall - wall_time, 0);
}

/* Returns NULL unless the Event is about a finding or about becoming public. */
static const char *key_of(struct arena *arena, const struct own_event *own)
{
    bool is_finding = (own->kind == OWN_DRIFT || own->kind == OWN_RESOLVED) && own->check;
    if (!own->uid || !(is_finding || own->kind == OWN_BECAME_PUBLIC))
        return NULL;
    return arena_printf(arena, "%s %s", own->uid, is_finding ? check_id(own->check) : "");
}

/* A list that keeps failing halfway delivers the same Events again and again. Only a newer Event
 * is copied, so that memory does not grow. */
void restore_add_event(struct restore *restore, const cJSON *event, struct instant now)
{
    if (restore->is_closed)
        return;
    struct arena *scratch = arena_new();
    struct own_event own = own_event_parse(scratch, event);
    if (own.kind == OWN_ORPHANED)
        orphans_restore(restore->orphans, own.name, steady_time_of(own.written_at, now));
    const char *key = key_of(scratch, &own);
    const struct own_event *other = map_get(&restore->latest, key);
    if (key && (!other || other->written_at < own.written_at)) {
        struct own_event *kept = ARENA_NEW(restore->arena, struct own_event);
        *kept = own_event_parse(restore->arena, event);
        map_put(&restore->latest, arena_strdup(restore->arena, key), kept);
    }
    arena_free(scratch);
}

/* Whether the last process had stopped writing the Event again, as it does for an ignored finding.
 */
static bool was_left_to_expire(const struct restore *restore, const struct own_event *own,
                               struct instant now)
{
    return own->kind == OWN_DRIFT &&
           now.wall - own->written_at > 1.5 * restore->heartbeat_interval + 2 * LONGEST_WAIT;
}

static void restore_one(const struct restore *restore, struct service_state *state,
                        const struct own_event *own, const struct evaluation *evaluation,
                        struct instant now)
{
    const struct assessment *assessment = &evaluation->assessment;
    if (own->kind == OWN_BECAME_PUBLIC) {
        if (assessment->state != STATE_IGNORED)
            state->became_public_at = own->written_at;
        return;
    }
    const struct alert *known = alerts_find(&state->alerts, own->check);
    if (known && known->has_event)
        return;
    struct alert *alert = alerts_restore(&state->alerts, own->check, own->severity);
    alert->firing = assessment->verdicts[own->check] != VERDICT_SUPPRESSED;
    if (finding_may_be_accepted(evaluation, own->check, READ_CACHED)) {
        alert->firing = false;
        alert->held_back_until =
            now.steady + (was_left_to_expire(restore, own, now) ? LONG_HOLD_BACK : HOLD_BACK);
    }
    alert->message = memory_strdup(own->message);
    alert->written_at = steady_time_of(own->written_at, now);
    alerts_inhibit_followers(&state->alerts);
    state->is_reported = true;
    state->restored_at = now.steady;
    state->schedule.due_at = 0;
}

bool restore_apply(struct restore *restore, const struct backend *backend, bool may_wait,
                   struct instant now)
{
    if (restore->waits_until == 0)
        restore->waits_until = now.steady + LONGEST_WAIT;
    bool is_done = true;
    restore->is_closed |= !may_wait;
    restore->has_waiting = false;
    struct own_event *own = NULL;
    for (size_t cursor = 0; (own = map_next(&restore->latest, &cursor));) {
        struct service_state *state = map_get(restore->states, own->uid);
        if (!state || (own->kind != OWN_DRIFT && own->kind != OWN_BECAME_PUBLIC))
            continue;
        struct arena *arena = arena_new();
        const struct evaluation *evaluation =
            backend->evaluate_cached(backend->user, arena, state->service);
        if (evaluation->declared.failure && may_wait && now.steady < restore->waits_until) {
            is_done = false;
            restore->has_waiting = true;
        } else if (evaluation->declared.failure && was_left_to_expire(restore, own, now)) {
            restore->has_waiting = true;
        } else {
            restore_one(restore, state, own, evaluation, now);
            own->kind = OWN_OTHER; /* so that the next call leaves it alone */
        }
        arena_free(arena);
    }
    return is_done;
}

bool restore_has_waiting(const struct restore *restore)
{
    return restore->has_waiting;
}

void restore_free(struct restore *restore)
{
    if (!restore)
        return;
    map_free(&restore->latest);
    arena_free(restore->arena);
}
