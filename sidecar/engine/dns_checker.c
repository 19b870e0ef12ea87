#include "engine/dns_checker.h"

#include <math.h>
#include <stdlib.h>

#include "engine/dns_pass.h"
#include "lbdrift/clock.h"
#include "lbdrift/memory.h"
#include "model/dns_names.h"

/* Seconds. */
enum {
    SINGLE_PASS_LIMIT = 5, /* someone is waiting for it */
    REPEATED_PASS_LIMIT = 60,
    SECOND_QUERY_DELAY = 60,
    SHORTEST_DELAY = 1,
};

struct dns_checker {
    struct engine *engine;
    struct map histories; /* by UID, for the Services that have names */
    struct dns_pass *pass;
    struct timer *timer;
    double began_at; /* of the last attempt to start a pass */
    loop_fn *done;
    void *user;
};

static const struct engine_settings *settings_of(const struct dns_checker *checker)
{
    return &checker->engine->runtime->settings;
}

static void free_histories(struct map *histories)
{
    struct dns_history *history = NULL;
    for (size_t cursor = 0; (history = map_next(histories, &cursor));)
        dns_history_free(history);
    map_free(histories);
}

static void update_histories(struct dns_checker *checker, struct services services)
{
    struct map before = checker->histories;
    checker->histories = (struct map){0};
    for (unsigned i = 0; i < services.count; i++) {
        const struct service *service = services.items[i];
        struct arena *arena = arena_new();
        struct strings names = dns_names_of(arena, service).checked;
        struct dns_history *history = names.count ? map_remove(&before, service->uid) : NULL;
        if (history)
            dns_history_update(history, service, names, clock_wall());
        else if (names.count)
            history = dns_history_new(service, names);
        if (history)
            map_put(&checker->histories, history->uid, history);
        arena_free(arena);
    }
    free_histories(&before);
}

/* An early query would put an NXDOMAIN in the cache that the cluster's own Pods use. */
static bool is_too_new(const struct dns_checker *checker, const struct dns_history *history)
{
    double grace = settings_of(checker)->dns_grace;
    return grace > 0 && clock_wall() - history->changed_at < grace;
}

/* Names that were due and could not be asked for wait for the next inventory. */
static void plan_next_pass(struct dns_checker *checker)
{
    double due_at = INFINITY;
    const struct dns_history *history = NULL;
    for (size_t cursor = 0; (history = map_next(&checker->histories, &cursor));)
        if (history->due_at > checker->began_at)
            due_at = fmin(due_at, history->due_at);
    if (settings_of(checker)->dns_interval > 0 && isfinite(due_at))
        timer_start(checker->timer, due_at - clock_steady());
}

static void name_judged(void *user, struct dns_history *history, unsigned index,
                        const struct dns_verdict *verdict)
{
    const struct engine_settings *settings = settings_of(user);
    if (!dns_history_record(history, index, verdict, settings->dns_interval > 0))
        return;
    /* A shorter grace period shortens the delay too. */
    double delay = fmin(SECOND_QUERY_DELAY, fmax(settings->dns_grace, SHORTEST_DELAY));
    history->due_at = clock_steady() + delay;
}

static void pass_done(void *user)
{
    struct dns_checker *checker = user;
    dns_pass_free(checker->pass);
    checker->pass = NULL;
    plan_next_pass(checker);
    if (checker->done)
        checker->done(checker->user);
}

static bool add_if_due(struct dns_checker *checker, const struct service *service)
{
    struct dns_history *history = map_get(&checker->histories, service->uid);
    if (!history || history->due_at > checker->began_at || is_too_new(checker, history))
        return false;
    if (!dns_pass_add(checker->pass, service, history)) {
        /* Its last answers are too old to speak for their zones. */
        for (unsigned i = 0; i < history->count; i++)
            history->names[i].leads_here = false;
        return false;
    }
    history->due_at = checker->began_at + settings_of(checker)->dns_interval;
    return true;
}

bool dns_checker_start(struct dns_checker *checker, loop_fn *done, void *user)
{
    struct engine_status status = engine_status(checker->engine);
    if (checker->pass || !status.has_inventory || status.inventory_failed ||
        !status.services_current)
        return false;
    struct arena *lists = arena_new();
    struct services services = service_store_in_scope(checker->engine->service_store, lists);
    update_histories(checker, services);
    checker->began_at = clock_steady();
    checker->pass = dns_pass_new(checker->engine, &checker->histories);
    bool any = false;
    for (unsigned i = 0; i < services.count; i++)
        any |= add_if_due(checker, services.items[i]);
    arena_free(lists);

    checker->done = any ? done : NULL;
    checker->user = user;
    if (any)
        dns_pass_start(checker->pass,
                       settings_of(checker)->dns_interval > 0 ? REPEATED_PASS_LIMIT
                                                              : SINGLE_PASS_LIMIT,
                       (struct dns_pass_listener){name_judged, pass_done, checker});
    else
        pass_done(checker);
    return any;
}

struct dns_result dns_checker_result(const struct dns_checker *checker, struct arena *arena,
                                     const struct service *service)
{
    return dns_history_result(arena, map_get(&checker->histories, service->uid), service);
}

static void timer_fired(void *user)
{
    dns_checker_start(user, NULL, NULL);
}

struct dns_checker *dns_checker_new(struct engine *engine)
{
    struct dns_checker *checker = memory_zeroed(sizeof *checker);
    checker->engine = engine;
    checker->timer = timer_new(engine->runtime->loop, timer_fired, checker);
    return checker;
}

void dns_checker_free(struct dns_checker *checker)
{
    if (!checker)
        return;
    dns_pass_free(checker->pass);
    timer_free(checker->timer);
    free_histories(&checker->histories);
    free(checker);
}
