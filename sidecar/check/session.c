#include "check/session.h"

#include <math.h>
#include <stdio.h>

#include "engine/dns_checker.h"
#include "lbdrift/clock.h"
#include "lbdrift/log.h"

#define TICK 0.25

enum {
    PROGRESS_DELAY = 2, /* seconds before the progress line shows */
    CLOUD_TIMEOUT = 50, /* seconds without an answer from the cloud */
    MOST_INVENTORY_ATTEMPTS = 100,
    PARALLEL_BATCHES = 2, /* so that one batch's last calls overlap the next one's first */
};

static void end_step(void *user, const struct error *err)
{
    struct session *session = user;
    if (err && !session->step_done)
        session->err = *err;
    session->step_done = true;
    loop_stop(session->runtime.loop);
}

static void show_progress(const struct session *session)
{
    char line[128];
    if (session->total)
        snprintf(line, sizeof line, "%s: %u of %u", session->activity, session->done,
                 session->total);
    else
        snprintf(line, sizeof line, "%s...", session->activity);
    log_progress(line);
}

static unsigned long answered_calls(const struct session *session)
{
    unsigned long answered = 0;
    for (size_t i = 0; i < session->runtime.cloud_calls.count; i++) {
        const unsigned long *counts = session->runtime.cloud_calls.rows[i].counts;
        answered += counts[HTTP_OK] + counts[HTTP_NOT_FOUND] + counts[HTTP_DENIED];
    }
    return answered;
}

static void check_cloud_timeout(struct session *session, double now)
{
    unsigned long answered = answered_calls(session);
    if (answered != session->answered_calls)
        session->answered_at = now;
    session->answered_calls = answered;
    if (now - session->answered_at < fmax(CLOUD_TIMEOUT, 3 / session->runtime.settings.cloud_qps))
        return;
    struct error err;
    error_set(&err, ERROR_UNAVAILABLE, "gave up on the cloud, which has not answered for %d s",
              CLOUD_TIMEOUT);
    end_step(session, &err);
}

static void tick(void *user)
{
    struct session *session = user;
    double now = clock_steady();
    timer_start(session->ticker, TICK);
    if (now - session->began_at >= PROGRESS_DELAY)
        show_progress(session);
    if (session->reads_cloud)
        check_cloud_timeout(session, now);
}

static bool run_step(struct session *session, const char *activity, bool reads_cloud)
{
    session->activity = activity;
    session->reads_cloud = reads_cloud;
    session->answered_at = clock_steady();
    session->err = (struct error){0};
    for (session->step_done = false; !session->step_done;)
        loop_run(session->runtime.loop);
    log_progress(NULL);
    session->total = 0;
    return session->err.kind == ERROR_NONE;
}

bool session_open(struct session *session, const struct engine_settings *settings)
{
    *session = (struct session){.began_at = clock_steady()};
    if (!runtime_open(&session->runtime, settings, &session->err) ||
        !runtime_connect(&session->runtime, &session->err))
        return false;
    session->ticker = timer_new(session->runtime.loop, tick, session);
    timer_start(session->ticker, TICK);
    session->engine = engine_open(&session->runtime, end_step, session);
    return run_step(session, "reaching the cluster", false);
}

void session_close(struct session *session)
{
    engine_free(session->engine);
    timer_free(session->ticker);
    runtime_close(&session->runtime);
}

bool session_list_services(struct session *session)
{
    service_store_start(session->engine->service_store, false,
                        (struct service_store_observer){.status = end_step, .user = session});
    return run_step(session, "listing Services", false);
}

/* A throttled inventory goes on from where it was, for as long as each attempt gets further. */
void session_take_inventory(struct session *session)
{
    for (unsigned attempt = 1;; attempt++) {
        unsigned long before = answered_calls(session);
        engine_take_inventory(session->engine, end_step, session);
        if (run_step(session, "listing load balancers", true))
            return;
        if (session->err.kind != ERROR_THROTTLED || answered_calls(session) == before ||
            attempt == MOST_INVENTORY_ATTEMPTS)
            break;
    }
    engine_fail_inventory(session->engine, &session->err);
}

struct cloud_location session_locate(struct session *session, struct arena *arena)
{
    struct cloud_location location = {0};
    struct cloud_job job = {arena, http_group_new(session->runtime.loop, HTTP_URGENT), end_step,
                            session};
    session->engine->provider->locate(session->engine->cloud, &location, &job);
    run_step(session, "asking which account this is", true);
    http_group_free(job.group);
    return location;
}

static void namespace_read(void *user, const cJSON *object, const struct error *err)
{
    (void)object;
    end_step(user, err);
}

bool session_namespace_is_absent(struct session *session, const char *namespace)
{
    struct arena *arena = arena_new();
    struct http_group *group = http_group_new(session->runtime.loop, HTTP_URGENT);
    kube_send(session->runtime.kube, group,
              &(struct kube_request){.path = arena_printf(arena, "/api/v1/namespaces/%s",
                                                          text_url_encode(arena, namespace)),
                                     .operation = "get namespaces",
                                     .metadata_only = true},
              namespace_read, session);
    run_step(session, "looking for the namespace", false);
    http_group_free(group);
    arena_free(arena);
    return session->err.kind == ERROR_NOT_FOUND;
}

static void wait_done(void *user)
{
    end_step(user, NULL);
}

void session_look_up_names(struct session *session)
{
    if (dns_checker_start(session->engine->dns, wait_done, session))
        run_step(session, "looking up host names", false);
}

void session_wait(struct session *session, double seconds)
{
    struct timer *timer = timer_new(session->runtime.loop, wait_done, session);
    timer_start(timer, seconds);
    run_step(session, "waiting for the controller", false);
    timer_free(timer);
}

struct batch_queue {
    struct session *session;
    struct services services;
    bool live;
    session_each_fn *each;
    void *user;
    unsigned next;
    struct batch_slot {
        struct batch_queue *queue;
        struct batch *batch;
        struct services services;
    } slots[PARALLEL_BATCHES];
};

static void batch_done(struct batch *batch);

static void start_next_batch(struct batch_slot *slot)
{
    struct batch_queue *queue = slot->queue;
    unsigned left = queue->services.count - queue->next;
    unsigned most = queue->session->engine->provider->batch_size;
    if (!left)
        return;
    slot->services =
        (struct services){queue->services.items + queue->next, left < most ? left : most};
    queue->next += slot->services.count;
    slot->batch = batch_start(queue->session->engine, slot->services,
                              (struct batch_plan){queue->live, HTTP_URGENT, batch_done, slot});
}

static void batch_done(struct batch *batch)
{
    struct batch_slot *slot = batch->plan.user;
    struct batch_queue *queue = slot->queue;
    struct session *session = queue->session;
    unsigned failures = 0;
    struct error err = {0};
    for (unsigned i = 0; i < batch->count; i++) {
        const struct evaluation *evaluation = &batch->evaluations[i];
        queue->each(queue->user, batch->arena, evaluation);
        const char *failure = evaluation->comparison->have.failure;
        if (failure && evaluation->assessment.state == STATE_UNKNOWN && !failures++)
            error_set(&err, ERROR_UNAVAILABLE, "%s", failure);
    }
    session->done += batch->count;
    batch_free(batch);
    slot->batch = NULL;

    /* If most of a batch has failed, give up: the other batches would fail too, and as slowly. */
    if (session->done < session->total && failures > slot->services.count / 2 && failures > 1) {
        end_step(session, &err);
    } else if (session->done == session->total) {
        end_step(session, NULL);
    } else {
        start_next_batch(slot);
    }
}

/* Findings that need only the Service are still reported when the cloud fails. */
static void evaluate_without_cloud(const struct batch_queue *queue,
                                   const struct service *const *services, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        struct arena *arena = arena_new();
        queue->each(queue->user, arena,
                    engine_evaluate_cached(queue->session->engine, arena, services[i]));
        arena_free(arena);
    }
}

void session_evaluate(struct session *session, struct services services, bool live,
                      session_each_fn *each, void *user)
{
    struct batch_queue queue = {session, services, live, each, user};
    if (!services.count)
        return;
    if (session->engine->inventory_error.kind == ERROR_NONE) {
        session->done = 0;
        session->total = services.count;
        for (unsigned i = 0; i < PARALLEL_BATCHES; i++) {
            queue.slots[i].queue = &queue;
            start_next_batch(&queue.slots[i]);
        }
        if (run_step(session, "reading load balancers", true))
            return;
        engine_fail_inventory(session->engine, &session->err);
    }
    for (const struct batch_slot *slot = queue.slots; slot < queue.slots + PARALLEL_BATCHES;
         slot++) {
        batch_free(slot->batch);
        evaluate_without_cloud(&queue, slot->services.items,
                               slot->batch ? slot->services.count : 0);
    }
    evaluate_without_cloud(&queue, services.items + queue.next, services.count - queue.next);
}
