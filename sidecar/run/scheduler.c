#include "run/scheduler.h"

#include <math.h>
#include <stdlib.h>

#include "lbdrift/clock.h"
#include "lbdrift/memory.h"
#include "run/visit.h"

#define GATHERING_TIME 0.02 /* lets a burst of changes share one read */

enum { FEW = 8 };

/* Each holds one visit at a time. */
enum lane { QUICK_1, QUICK_2, QUICK_3, DOUBTS, BULK, PACED, LANES };

struct scheduler {
    struct monitor *monitor;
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

static void wake_at(struct scheduler *scheduler, double time)
{
    if (!isfinite(time) || (timer_running(scheduler->timer) && scheduler->wakes_at <= time))
        return;
    scheduler->wakes_at = time;
    timer_start(scheduler->timer, fmax(time - clock_steady(), GATHERING_TIME));
}

void scheduler_wake(struct scheduler *scheduler)
{
    wake_at(scheduler, clock_steady());
}

static double details_due_at(const struct monitor *monitor, const struct subject *subject)
{
    if (subject->failures)
        return subject->repeat_at;
    return subject->details_tried_at == 0
               ? 0
               : subject->details_tried_at + monitor->engine->runtime->options->details_interval;
}

static void consider(const struct monitor *monitor, struct arena *arena, struct agenda *agenda,
                     struct subject *subject, double now)
{
    if (subject->version_in_fresh_read == subject->version)
        return;
    double due_at = subject_due_at(subject, monitor->voice.grace);
    if (due_at <= now) {
        *LIST_PUSH(arena, subject->is_urgent ? &agenda->changed : &agenda->doubtful) = subject;
        return;
    }
    agenda->next_at = fmin(agenda->next_at, due_at);
    /* A paced read builds on the inventory, so it waits for one that is good and newer. */
    if (subject->in_paced_read || !monitor_inventory_covers(monitor, subject))
        return;
    due_at = details_due_at(monitor, subject);
    double early = subject->failures ? 0 : monitor->engine->runtime->options->details_interval / 10;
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
    struct scheduler *scheduler = user;
    for (enum lane lane = QUICK_1; lane < LANES; lane++)
        if (scheduler->visits[lane] == visit)
            scheduler->visits[lane] = NULL;
    visit_free(visit);
    scheduler_wake(scheduler);
}

/* Sends as many of `subjects` as make a batch, if the lane is free, and takes them off the list. */
static void dispatch(struct scheduler *scheduler, enum lane lane, enum http_priority priority,
                     struct subjects *subjects)
{
    if (scheduler->visits[lane] || !subjects->count)
        return;
    unsigned most = scheduler->monitor->engine->provider->batch_size;
    unsigned count = subjects->count < most ? subjects->count : most;
    qsort(subjects->items, subjects->count, sizeof *subjects->items, longest_unread_first);
    struct visit_plan plan = {lane != PACED, priority, visit_over, scheduler};
    scheduler->visits[lane] = visit_start(scheduler->monitor, subjects->items, count, plan);
    subjects->items += count;
    subjects->count -= count;
}

static void plan_reads(void *user)
{
    struct scheduler *scheduler = user;
    const struct monitor *monitor = scheduler->monitor;
    /* Before the first stocktaking there is nothing to build on. */
    if (!service_store_current(monitor->engine->service_store) || !monitor->stock)
        return;
    struct arena *arena = arena_new();
    struct agenda agenda = {.next_at = INFINITY};
    struct subject *subject = NULL;
    double now = clock_steady();
    for (size_t cursor = 0; (subject = map_next(&monitor->subjects, &cursor));)
        consider(monitor, arena, &agenda, subject, now);

    for (enum lane lane = QUICK_1; lane <= QUICK_3 && agenda.changed.count <= FEW; lane++)
        dispatch(scheduler, lane, HTTP_URGENT, &agenda.changed);
    if (agenda.doubtful.count <= FEW)
        dispatch(scheduler, DOUBTS, HTTP_ROUTINE, &agenda.doubtful);
    dispatch(scheduler, BULK, HTTP_BACKGROUND, &agenda.changed);
    if (agenda.doubtful.count > FEW)
        dispatch(scheduler, BULK, HTTP_BACKGROUND, &agenda.doubtful);
    if (!scheduler->visits[BULK] && agenda.stale_is_due)
        dispatch(scheduler, PACED, HTTP_BACKGROUND, &agenda.stale);
    wake_at(scheduler, agenda.next_at);
    arena_free(arena);
}

struct scheduler *scheduler_new(struct monitor *monitor)
{
    struct scheduler *scheduler = memory_zeroed(sizeof *scheduler);
    scheduler->monitor = monitor;
    scheduler->timer = timer_new(monitor->engine->runtime->loop, plan_reads, scheduler);
    return scheduler;
}

void scheduler_free(struct scheduler *scheduler)
{
    for (enum lane lane = QUICK_1; lane < LANES; lane++)
        visit_free(scheduler->visits[lane]);
    timer_free(scheduler->timer);
    free(scheduler);
}
