#include "azure/api/denials.h"

#include "lbdrift/loop.h"

enum { FIRST_PAUSE = 300, LONGEST_PAUSE = 3600, MOST_REMEMBERED = 1000 };

struct denial {
    unsigned count; /* in a row */
    double until;
};

void denials_init(struct denials *denials, struct arena *arena)
{
    *denials = (struct denials){arena};
    map_free_with(arena, &denials->by_id);
}

bool denials_hold(const struct denials *denials, struct arena *scratch, struct resource_id id,
                  double now)
{
    const struct denial *denial = map_get(&denials->by_id, resource_id_key(scratch, id));
    return denial && now < denial->until;
}

void denials_note(struct denials *denials, struct arena *scratch, const struct lookup *lookup,
                  double now)
{
    const char *key = resource_id_key(scratch, lookup->id);
    struct denial *denial = map_get(&denials->by_id, key);
    if (denial && lookup->outcome == OUTCOME_READ)
        *denial = (struct denial){0};
    if (lookup->outcome != OUTCOME_DENIED)
        return;
    if (!denial && denials->by_id.count < MOST_REMEMBERED) {
        denial = ARENA_NEW(denials->arena, struct denial);
        map_put(&denials->by_id, arena_strdup(denials->arena, key), denial);
    }
    if (denial && now >= denial->until)
        denial->until = now + backoff_delay(++denial->count, FIRST_PAUSE, LONGEST_PAUSE);
}
