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
    loop_stop(pass->site.loop);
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
    for (size_t i = 0; i < pass->site.cloud_calls.count; i++) {
        const unsigned long *counts = pass->site.cloud_calls.rows[i].counts;
        answered += counts[HTTP_OK] + counts[HTTP_NOT_FOUND] + counts[HTTP_DENIED];
    }
    if (answered != pass->answered_calls)
        pass->answered_at = now;
    pass->answered_calls = answered;
    if (now - pass->answered_at < fmax(PATIENCE, 3 / pass->site.options->cloud_qps))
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
        loop_run(pass->site.loop);
    log_progress(NULL);
    pass->total = 0;
    return pass->err.kind == ERROR_NONE;
}

bool pass_open(struct pass *pass, const struct options *options)
{
    *pass = (struct pass){.began_at = clock_steady()};
    if (!site_open(&pass->site, options, &pass->err) || !site_connect(&pass->site, &pass->err))
        return false;
    pass->ticker = timer_new(pass->site.loop, tick, pass);
    timer_start(pass->ticker, TICK);
    pass->sweep = sweep_open(&pass->site, end_step, pass);
    return run_step(pass, "reaching the cluster", false);
}

void pass_close(struct pass *pass)
{
    sweep_free(pass->sweep);
    timer_free(pass->ticker);
    site_close(&pass->site);
}

bool pass_list_services(struct pass *pass)
{
    registry_follow(pass->sweep->registry, false,
                    (struct registry_observer){.status = end_step, .user = pass});
    return run_step(pass, "listing Services", false);
}

void pass_take_stock(struct pass *pass)
{
    sweep_take_stock(pass->sweep, end_step, pass);
    if (!run_step(pass, "listing load balancers", true))
        sweep_abandon_stock(pass->sweep, &pass->err);
}

static void wait_over(void *user)
{
    end_step(user, NULL);
}

void pass_wait(struct pass *pass, double seconds)
{
    struct timer *timer = timer_new(pass->site.loop, wait_over, pass);
    timer_start(timer, seconds);
    run_step(pass, "waiting for the controller", false);
    timer_free(timer);
}

struct round {
    struct pass *pass;
    struct services services;
    bool fresh;
    pass_each_fn *each;
    void *user;
    unsigned next;
    struct lane {
        struct round *round;
        struct inspection *inspection;
        struct services batch;
    } lanes[LANES];
};

static void batch_inspected(struct inspection *inspection);

static void fill_lane(struct lane *lane)
{
    struct round *round = lane->round;
    unsigned left = round->services.count - round->next;
    unsigned most = round->pass->sweep->provider->batch_size;
    if (!left)
        return;
    lane->batch = (struct services){round->services.items + round->next, left < most ? left : most};
    round->next += lane->batch.count;
    lane->inspection = inspection_start(
        round->pass->sweep, lane->batch,
        (struct inspection_plan){round->fresh, HTTP_URGENT, batch_inspected, lane});
}

static void batch_inspected(struct inspection *inspection)
{
    struct lane *lane = inspection->plan.user;
    struct round *round = lane->round;
    struct pass *pass = round->pass;
    unsigned failures = 0;
    struct error err = {0};
    for (unsigned i = 0; i < inspection->count; i++) {
        const struct appraisal *appraisal = &inspection->appraisals[i];
        round->each(round->user, inspection->arena, appraisal);
        const char *failure = appraisal->comparison->have.failure;
        if (failure && appraisal->assessment.state == STATE_UNKNOWN && !failures++)
            error_set(&err, ERROR_UNAVAILABLE, "%s", failure);
    }
    pass->done += inspection->count;
    inspection_free(inspection);
    lane->inspection = NULL;

    /* When most of a batch fails, the others would only fail as slowly. */
    if (pass->done < pass->total && failures > lane->batch.count / 2 && failures > 1) {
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
        round->each(round->user, arena, sweep_glance(round->pass->sweep, arena, services[i]));
        arena_free(arena);
    }
}

void pass_inspect(struct pass *pass, struct services services, bool fresh, pass_each_fn *each,
                  void *user)
{
    struct round round = {pass, services, fresh, each, user};
    if (!services.count)
        return;
    if (pass->sweep->inventory_error.kind == ERROR_NONE) {
        pass->done = 0;
        pass->total = services.count;
        for (unsigned i = 0; i < LANES; i++) {
            round.lanes[i].round = &round;
            fill_lane(&round.lanes[i]);
        }
        if (run_step(pass, "reading load balancers", true))
            return;
        sweep_abandon_stock(pass->sweep, &pass->err);
    }
    for (const struct lane *lane = round.lanes; lane < round.lanes + LANES; lane++) {
        inspection_free(lane->inspection);
        go_without_cloud(&round, lane->batch.items, lane->inspection ? lane->batch.count : 0);
    }
    go_without_cloud(&round, services.items + round.next, services.count - round.next);
}
