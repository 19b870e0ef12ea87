#include <math.h>
#include <signal.h>
#include <stdlib.h>

#include "lbdrift/clock.h"
#include "lbdrift/memory.h"
#include "net/loop_internal.h"
#include "net/transfer.h"
#include "net/trust.h"

struct loop {
    struct ev_loop *events;
    struct transfers *transfers;
    struct trust *trust;
    bool stopping;
    ev_signal terminated, interrupted;
    loop_fn *terminate;
    void *user;
};

struct timer {
    ev_timer watcher;
    struct ev_loop *events;
    loop_fn *fire;
    void *user;
};

struct loop *loop_new(void)
{
    signal(SIGPIPE, SIG_IGN);
    struct loop *loop = memory_zeroed(sizeof *loop);
    /* Only libev's default loop can watch child processes. */
    loop->events = ev_default_loop(EVFLAG_NOENV);
    if (!loop->events)
        memory_exhausted();
    /* This reference makes a loop with no watchers wait for a signal instead of spinning. */
    ev_ref(loop->events);
    loop->transfers = transfers_new(loop);
    loop->trust = trust_new();
    return loop;
}

void loop_free(struct loop *loop)
{
    if (!loop)
        return;
    transfers_free(loop->transfers);
    trust_free(loop->trust);
    ev_signal_stop(loop->events, &loop->terminated);
    ev_signal_stop(loop->events, &loop->interrupted);
    ev_loop_destroy(loop->events);
    free(loop);
}

void loop_run(struct loop *loop)
{
    while (!loop->stopping)
        ev_run(loop->events, 0);
    loop->stopping = false;
}

void loop_stop(struct loop *loop)
{
    loop->stopping = true;
    ev_break(loop->events, EVBREAK_ALL);
}

static void on_signal(struct ev_loop *events, ev_signal *watcher, int kinds)
{
    (void)events, (void)kinds;
    struct loop *loop = watcher->data;
    loop->terminate(loop->user);
}

static void watch_signal(struct loop *loop, ev_signal *watcher, int number)
{
    ev_signal_stop(loop->events, watcher);
    ev_signal_init(watcher, on_signal, number);
    watcher->data = loop;
    ev_signal_start(loop->events, watcher);
}

void loop_on_termination(struct loop *loop, loop_fn *terminate, void *user)
{
    loop->terminate = terminate;
    loop->user = user;
    watch_signal(loop, &loop->terminated, SIGTERM);
    watch_signal(loop, &loop->interrupted, SIGINT);
}

struct ev_loop *loop_events(const struct loop *loop)
{
    return loop->events;
}

struct transfers *loop_transfers(const struct loop *loop)
{
    return loop->transfers;
}

struct trust *loop_trust(const struct loop *loop)
{
    return loop->trust;
}

static void on_timer(struct ev_loop *events, ev_timer *watcher, int kinds)
{
    (void)events, (void)kinds;
    struct timer *timer = watcher->data;
    timer->fire(timer->user);
}

struct timer *timer_new(struct loop *loop, loop_fn *fire, void *user)
{
    struct timer *timer = memory_alloc(sizeof *timer);
    *timer = (struct timer){.events = loop->events, .fire = fire, .user = user};
    ev_timer_init(&timer->watcher, on_timer, 0, 0);
    timer->watcher.data = timer;
    return timer;
}

void timer_start(struct timer *timer, double seconds)
{
    timer_stop(timer);
    /* libev measures from the start of the current iteration, which may be long past after slow
     * work. */
    ev_now_update(timer->events);
    ev_timer_set(&timer->watcher, fmax(seconds, 0), 0);
    ev_timer_start(timer->events, &timer->watcher);
}

void timer_stop(struct timer *timer)
{
    ev_timer_stop(timer->events, &timer->watcher);
}

bool timer_running(const struct timer *timer)
{
    return timer->watcher.active || timer->watcher.pending;
}

void timer_free(struct timer *timer)
{
    if (!timer)
        return;
    timer_stop(timer);
    free(timer);
}

double backoff_delay(unsigned failures, double first, double most)
{
    static bool seeded;
    if (!seeded)
        srand48((long)(clock_wall() * 1e6));
    seeded = true;

    double delay = fmin(first * exp2(fmax((double)failures - 1, 0)), most);
    return delay * (1 - drand48() / 2);
}
