#include "run/rota.h"

#include <math.h>
#include <stdlib.h>

#include "lbdrift/clock.h"
#include "lbdrift/memory.h"
#include "run/visit.h"

#define GATHERING_TIME 0.02 /* lets a burst of changes share one read */

enum { FEW = 8 };

/* Each holds one visit at a time. */
enum lane { QUICK_1, QUICK_2, QUICK_3, DOUBTS, BULK, PACED, LANES };

struct rota {
    struct patrol *patrol;
    struct timer *timer;
    double wakes_at;
    struct visit *visits[LANES];
};

struct subjects LIST_OF(struct subject *);

struct agenda {
    struct subjects changed, doubtful, stale;
    bool stale_is_due; /* else they are only nearly so, and can wait for company */
    double next_at;
};

static void wake_at(struct rota *rota, double time)
{
    if (!isfinite(time) || (timer_running(rota->timer) && rota->wakes_at <= time))
        return;
    rota->wakes_at = time;
    timer_start(rota->timer, fmax(time - clock_steady(), GATHERING_TIME));
}

void rota_wake(struct rota *rota)
{
    wake_at(rota, clock_steady());
}

static double details_due_at(const struct patrol *patrol, const struct subject *subject)
{
    if (subject->failures)
        return subject->repeat_at;
    return subject->details_tried_at == 0
               ? 0
               : subject->details_tried_at + patrol->sweep->site->options->details_interval;
}

static void consider(const struct patrol *patrol, struct arena *arena, struct agenda *agenda,
                     struct subject *subject, double now)
{
    if (subject->version_in_fresh_read == subject->version)
        return;
    double due_at = subject_due_at(subject, patrol->voice.grace);
    if (due_at <= now) {
        *LIST_PUSH(arena, subject->is_urgent ? &agenda->changed : &agenda->doubtful) = subject;
        return;
    }
    agenda->next_at = fmin(agenda->next_at, due_at);
    /* A paced read builds on the inventory, so it waits for one that is good and newer. */
    if (subject->in_paced_read || !patrol_inventory_covers(patrol, subject))
        return;
    due_at = details_due_at(patrol, subject);
    double early = subject->failures ? 0 : patrol->sweep->site->options->details_interval / 10;
    if (due_at <= now + early)
        *LIST_PUSH(arena, &agenda->stale) = subject;
    if (due_at <= now)
        agenda->stale_is_due = true;
    else
        agenda->next_at = fmin(agenda->next_at, due_at);
}

static int longest_unread_first(const void *left, const void *right)
{
    const struct subject *a = *(struct subject *const *)left, *b = *(struct subject *const *)right;
    return (a->details_tried_at > b->details_tried_at) -
           (a->details_tried_at < b->details_tried_at);
}

static void visit_over(void *user, struct visit *visit)
{
    struct rota *rota = user;
    for (enum lane lane = QUICK_1; lane < LANES; lane++)
        if (rota->visits[lane] == visit)
            rota->visits[lane] = NULL;
    visit_free(visit);
    rota_wake(rota);
}

/* Sends as many of `subjects` as make a batch, if the lane is free, and takes them off the list. */
static void dispatch(struct rota *rota, enum lane lane, enum http_priority priority,
                     struct subjects *subjects)
{
    if (rota->visits[lane] || !subjects->count)
        return;
    unsigned most = rota->patrol->sweep->provider->batch_size;
    unsigned count = subjects->count < most ? subjects->count : most;
    qsort(subjects->items, subjects->count, sizeof *subjects->items, longest_unread_first);
    struct visit_plan plan = {lane != PACED, priority, visit_over, rota};
    rota->visits[lane] = visit_start(rota->patrol, subjects->items, count, plan);
    subjects->items += count;
    subjects->count -= count;
}

static void plan_reads(void *user)
{
    struct rota *rota = user;
    const struct patrol *patrol = rota->patrol;
    /* Before the first stocktaking there is nothing to build on. */
    if (!registry_current(patrol->sweep->registry) || !patrol->stock)
        return;
    struct arena *arena = arena_new();
    struct agenda agenda = {.next_at = INFINITY};
    struct subject *subject = NULL;
    double now = clock_steady();
    for (size_t cursor = 0; (subject = map_next(&patrol->subjects, &cursor));)
        consider(patrol, arena, &agenda, subject, now);

    for (enum lane lane = QUICK_1; lane <= QUICK_3 && agenda.changed.count <= FEW; lane++)
        dispatch(rota, lane, HTTP_URGENT, &agenda.changed);
    if (agenda.doubtful.count <= FEW)
        dispatch(rota, DOUBTS, HTTP_ROUTINE, &agenda.doubtful);
    dispatch(rota, BULK, HTTP_PACED, &agenda.changed);
    if (agenda.doubtful.count > FEW)
        dispatch(rota, BULK, HTTP_PACED, &agenda.doubtful);
    if (!rota->visits[BULK] && agenda.stale_is_due)
        dispatch(rota, PACED, HTTP_PACED, &agenda.stale);
    wake_at(rota, agenda.next_at);
    arena_free(arena);
}

struct rota *rota_new(struct patrol *patrol)
{
    struct rota *rota = memory_zeroed(sizeof *rota);
    rota->patrol = patrol;
    rota->timer = timer_new(patrol->sweep->site->loop, plan_reads, rota);
    return rota;
}

void rota_free(struct rota *rota)
{
    for (enum lane lane = QUICK_1; lane < LANES; lane++)
        visit_free(rota->visits[lane]);
    timer_free(rota->timer);
    free(rota);
}
