#include "azure/observed/zero_history.h"

/* Two reads that are further apart say nothing of the time between them. */
enum { LONGEST_GAP = 900 };

static bool is_over(const struct zero_run *run, double now)
{
    return !*run->service.text || now - run->last > LONGEST_GAP;
}

static struct zero_run *find_run(const struct zero_history *history,
                                 const struct comparison *comparison)
{
    struct name_prefix service = name_prefix_of_uid(comparison->annotations->service->uid);
    for (unsigned i = 0; history && i < history->count; i++)
        if (text_is(history->items[i].service.text, service.text) &&
            !is_over(&history->items[i], comparison->backends->now))
            return &history->items[i];
    return NULL;
}

double zero_history_since(const struct zero_history *history, const struct comparison *comparison)
{
    const struct zero_run *run = find_run(history, comparison);
    return run ? run->first : comparison->backends->now;
}

static struct zero_run *unused_run(struct arena *arena, struct zero_history *history, double now)
{
    for (unsigned i = 0; i < history->count; i++)
        if (is_over(&history->items[i], now))
            return &history->items[i];
    return LIST_PUSH(arena, history);
}

void zero_history_note(struct arena *arena, struct zero_history *history,
                       const struct comparison *comparison)
{
    if (!comparison->backends)
        return;
    double now = comparison->backends->now;
    struct traffic_faults faults = comparison->have.traffic.faults;
    struct zero_run *run = find_run(history, comparison);
    bool fails = false;
    for (unsigned i = 0; i < faults.count; i++)
        fails |= faults.items[i].check == CHECK_TARGET_HEALTH;
    if (fails && run)
        run->last = now;
    else if (fails)
        *unused_run(arena, history, now) =
            (struct zero_run){name_prefix_of_uid(comparison->annotations->service->uid), now, now};
    else if (run)
        *run = (struct zero_run){0};
}
