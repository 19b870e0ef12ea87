#include "check/pass.h"

#include <math.h>
#include <stdio.h>

#include "lbdrift/clock.h"

#define TICK 0.25

enum {
    QUIET_START = 2, /* seconds before the progress line shows */
    PATIENCE = 50,   /* seconds without one good answer from the cloud */
    LANES = 2,       /* so that one batch's last calls overlap the next one's first */
};

static void end_step(void *user, const struct error *err)
{
    struct pass *pass = user;
    if (err && !pass->step_over)
        pass->err = *err;
    pass->step_over = true;
    loop_stop(pass->runtime.loop);
}

static void show_progress(const struct pass *pass)
{
    char line[128];
    if (pass->total)
        snprintf(line, sizeof line, "%s: %u of %u", pass->activity, pass->done, pass->total);
    else
        snprintf(line, sizeof line, "%s...", pass->activity);
    log_progress(line);
}

static void watch_cloud(struct pass *pass, double now)
{
    unsigned long answered = 0;
    for (size_t i = 0; i < pass->runtime.cloud_calls.count; i++) {
        const unsigned long *counts = pass->runtime.cloud_calls.rows[i].counts;
        answered += counts[HTTP_OK] + counts[HTTP_NOT_FOUND] + counts[HTTP_DENIED];
    }
    if (answered != pass->answered_calls)
        pass->answered_at = now;
    pass->answered_calls = answered;
    if (now - pass->answered_at < fmax(PATIENCE, 3 / pass->runtime.options->cloud_qps))
        return;
    struct error err;
    error_set(&err, ERROR_UNAVAILABLE, "gave up on the cloud, which has not answered for %d s",
              PATIENCE);
    end_step(pass, &err);
}

static void tick(void *user)
{
    struct pass *pass = user;
    double now = clock_steady();
    timer_start(pass->ticker, TICK);
    if (now - pass->began_at >= QUIET_START)
        show_progress(pass);
    if (pass->reads_cloud)
        watch_cloud(pass, now);
}

static bool run_step(struct pass *pass, const char *activity, bool reads_cloud)
{
    pass->activity = activity;
    pass->reads_cloud = reads_cloud;
    pass->answered_at = clock_steady();
    pass->err = (struct error){0};
    for (pass->step_over = false; !pass->step_over;)
        loop_run(pass->runtime.loop);
    log_progress(NULL);
    pass->total = 0;
    return pass->err.kind == ERROR_NONE;
}

bool pass_open(struct pass *pass, const struct options *options)
{
    *pass = (struct pass){.began_at = clock_steady()};
    if (!runtime_open(&pass->runtime, options, &pass->err) ||
        !runtime_connect(&pass->runtime, &pass->err))
        return false;
    pass->ticker = timer_new(pass->runtime.loop, tick, pass);
    timer_start(pass->ticker, TICK);
    pass->engine = engine_open(&pass->runtime, end_step, pass);
    return run_step(pass, "reaching the cluster", false);
}

void pass_close(struct pass *pass)
{
    engine_free(pass->engine);
    timer_free(pass->ticker);
    runtime_close(&pass->runtime);
}

bool pass_list_services(struct pass *pass)
{
    service_store_follow(pass->engine->service_store, false,
                         (struct service_store_observer){.status = end_step, .user = pass});
    return run_step(pass, "listing Services", false);
}

void pass_take_stock(struct pass *pass)
{
    engine_take_inventory(pass->engine, end_step, pass);
    if (!run_step(pass, "listing load balancers", true))
        engine_cancel_inventory(pass->engine, &pass->err);
}

static void wait_over(void *user)
{
    end_step(user, NULL);
}

void pass_wait(struct pass *pass, double seconds)
{
    struct timer *timer = timer_new(pass->runtime.loop, wait_over, pass);
    timer_start(timer, seconds);
    run_step(pass, "waiting for the controller", false);
    timer_free(timer);
}

struct round {
    struct pass *pass;
    struct services services;
    bool live;
    pass_each_fn *each;
    void *user;
    unsigned next;
    struct lane {
        struct round *round;
        struct batch *batch;
        struct services services;
    } lanes[LANES];
};

static void batch_inspected(struct batch *batch);

static void fill_lane(struct lane *lane)
{
    struct round *round = lane->round;
    unsigned left = round->services.count - round->next;
    unsigned most = round->pass->engine->provider->batch_size;
    if (!left)
        return;
    lane->services =
        (struct services){round->services.items + round->next, left < most ? left : most};
    round->next += lane->services.count;
    lane->batch = batch_start(round->pass->engine, lane->services,
                              (struct batch_plan){round->live, HTTP_URGENT, batch_inspected, lane});
}

static void batch_inspected(struct batch *batch)
{
    struct lane *lane = batch->plan.user;
    struct round *round = lane->round;
    struct pass *pass = round->pass;
    unsigned failures = 0;
    struct error err = {0};
    for (unsigned i = 0; i < batch->count; i++) {
        const struct evaluation *evaluation = &batch->evaluations[i];
        round->each(round->user, batch->arena, evaluation);
        const char *failure = evaluation->comparison->have.failure;
        if (failure && evaluation->assessment.state == STATE_UNKNOWN && !failures++)
            error_set(&err, ERROR_UNAVAILABLE, "%s", failure);
    }
    pass->done += batch->count;
    batch_free(batch);
    lane->batch = NULL;

    /* When most of a batch fails, the others would only fail as slowly. */
    if (pass->done < pass->total && failures > lane->services.count / 2 && failures > 1) {
        end_step(pass, &err);
    } else if (pass->done == pass->total) {
        end_step(pass, NULL);
    } else {
        fill_lane(lane);
    }
}

/* What the Service alone shows is still worth reporting. */
static void go_without_cloud(const struct round *round, const struct service *const *services,
                             unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        struct arena *arena = arena_new();
        round->each(round->user, arena,
                    engine_evaluate_cached(round->pass->engine, arena, services[i]));
        arena_free(arena);
    }
}

void pass_inspect(struct pass *pass, struct services services, bool live, pass_each_fn *each,
                  void *user)
{
    struct round round = {pass, services, live, each, user};
    if (!services.count)
        return;
    if (pass->engine->inventory_error.kind == ERROR_NONE) {
        pass->done = 0;
        pass->total = services.count;
        for (unsigned i = 0; i < LANES; i++) {
            round.lanes[i].round = &round;
            fill_lane(&round.lanes[i]);
        }
        if (run_step(pass, "reading load balancers", true))
            return;
        engine_cancel_inventory(pass->engine, &pass->err);
    }
    for (const struct lane *lane = round.lanes; lane < round.lanes + LANES; lane++) {
        batch_free(lane->batch);
        go_without_cloud(&round, lane->services.items, lane->batch ? lane->services.count : 0);
    }
    go_without_cloud(&round, services.items + round.next, services.count - round.next);
}
