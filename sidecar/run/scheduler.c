#include "run/scheduler.h"

#include <math.h>
#include <stdlib.h>

#include "lbdrift/memory.h"
#include "run/log_limiter.h"

#define DEBOUNCE 0.02 /* seconds to wait, so that a burst of changes shares one read */

enum {
    FEW = 8,               /* more Services than this are read in bulk, at low priority */
    CACHED_PER_TICK = 100, /* so that /metrics is answered quickly in between */

    FIRST_READ_RETRY = 2,
    FIRST_INVENTORY_RETRY = 5,
    SHORTEST_INVENTORY_PAUSE = 2,

    FOLLOW_UP_INTERVAL = 15, /* between reads of a drifted Service that has just been edited */
    FOLLOW_UP_PERIOD = 60,   /* they go on this long, or for the grace period if that is longer */

    CALLS_PER_READ = 10, /* what a read counts as: about twice the calls that it makes */
    READ_BURST = 20,     /* more edits in a row than a person makes while trying things out */

    /* A Service that outruns this many reads, for this long, is judged as it was when read. */
    RESTLESS_READS = 3,
    RESTLESS_SECONDS = 15,

    BULK_JOBS_PER_BACKGROUND_JOB = 3,
};

/* Each slot runs one read job at a time. */
enum slot {
    SLOT_CHANGED_1, /* these three: live reads of a few Services that have changed */
    SLOT_CHANGED_2,
    SLOT_CHANGED_3,
    SLOT_EXPOSURE, /* live reads that are about exposure or type */
    SLOT_RECHECK,  /* live reads of a few Services that are due for another reason */
    SLOT_BULK,     /* live reads that the slots above do not take */
    SLOT_BACKGROUND,
    SLOTS
};

/* Why a live read is due. */
enum reason { REASON_CHANGED, REASON_RECHECK, REASON_DIGEST, REASON_EXPOSURE, REASONS };

/* One read of some Services, from its start until all its results are applied. */
struct read_job {
    struct scheduler *scheduler;
    enum slot slot;
    bool live;
    double began_at;
    void *read;                           /* the backend's handle */
    const struct evaluation *evaluations; /* NULL until the read is done */
    unsigned count;
    unsigned next;       /* the index of the evaluation to apply next */
    unsigned versions[]; /* of the Services, when the job began */
};

struct inventory_schedule {
    double due_at; /* infinity while one is running, or the Services are stale */
    bool running;
    double began_at;
    double duration;     /* of the last complete one */
    unsigned generation; /* how many have ended, complete or not */
    unsigned failures;   /* in a row */
};

struct scheduler {
    struct scheduler_settings settings;
    const struct backend *backend;
    const struct notifier *notifier;
    const struct map *states;

    struct inventory_schedule inventory;
    double cached_pass_at; /* when the cached pass goes on; infinity if it is over */
    double dispatch_at;    /* when to look for Services that are due */
    struct read_job *jobs[SLOTS];
    enum reason bulk_turn; /* whose queue the bulk slot tries first */
    unsigned bulk_jobs;    /* since the last background job began */

    struct log_limiter read_log;
    struct denial_log denial_log;
};

static struct engine_status status_of(const struct scheduler *scheduler)
{
    return scheduler->backend->status(scheduler->backend->user);
}

/* Whether the last inventory succeeded, and is newer than all else that is known of the Service. */
static bool inventory_covers(struct engine_status status, const struct read_schedule *schedule)
{
    return status.has_inventory && !status.inventory_failed &&
           fmax(schedule->changed_at, schedule->live_read_at) < status.inventory_began_at;
}

/* Making Services due. */

static void dispatch_by(struct scheduler *scheduler, double time, struct instant now)
{
    scheduler->dispatch_at = fmin(scheduler->dispatch_at, fmax(time, now.steady + DEBOUNCE));
}

void scheduler_wake(struct scheduler *scheduler, struct instant now)
{
    dispatch_by(scheduler, now.steady, now);
}

/* Without a limit for each Service, one that never stops changing would use all that the rate
 * limit has for changed Services. */
void scheduler_add_service(const struct scheduler *scheduler, struct service_state *state)
{
    state->schedule = (struct read_schedule){
        .due_at = INFINITY,
        .share = token_bucket_new(scheduler->settings.cloud_qps / CALLS_PER_READ, READ_BURST),
    };
}

void scheduler_request_read(struct scheduler *scheduler, struct service_state *state,
                            struct instant now)
{
    struct read_schedule *schedule = &state->schedule;
    schedule->due_at = 0;
    schedule->is_about_digest = false;
    schedule->not_before = now.steady + token_bucket_wait(&schedule->share, 1, now.steady);
    scheduler_wake(scheduler, now);
}

void scheduler_service_changed(struct scheduler *scheduler, struct service_state *state,
                               enum edit edit, struct instant now)
{
    state->schedule.changed_at = now.steady;
    state->schedule.is_urgent = true;
    state->schedule.is_about_exposure |= edit == EDIT_EXPOSURE;
    service_state_track_pending(state, now);
    scheduler_request_read(scheduler, state, now);
}

/* Applying the results of a read job. */

static const struct evaluation *next_evaluation(const struct read_job *job)
{
    return &job->evaluations[job->next];
}

/* Returns NULL if the Service has gone. */
static struct service_state *next_state(const struct read_job *job)
{
    return map_get(job->scheduler->states, next_evaluation(job)->service->uid);
}

/* False if the Service has gone or changed, or if a live read has overtaken a background read. */
static bool is_up_to_date(const struct read_job *job, const struct service_state *state)
{
    return state && state->version == job->versions[job->next] &&
           (job->live || state->schedule.live_read_at < job->began_at);
}

/* Records that the Service has changed during this read. Returns whether the result must count all
 * the same, because a Service that never stops changing would otherwise never be judged. Its watch
 * is plainly alive, so the result needs no verification. */
static bool outruns_its_reads(const struct read_job *job, struct service_state *state,
                              struct instant now)
{
    struct read_schedule *schedule = &state->schedule;
    if (!job->live || job->began_at < schedule->details_tried_at)
        return false;
    if (schedule->overtaken++ == 0)
        schedule->overtaken_since = now.steady;
    return schedule->overtaken >= RESTLESS_READS &&
           now.steady - schedule->overtaken_since >= RESTLESS_SECONDS &&
           status_of(job->scheduler).services_current;
}

/* The delay grows to --details-interval, so that a call that always fails is made no more often
 * than one that works. It grows only to --interval if the failure is likely to end soon. Either
 * way, a cached read that asks for a live one gets it within --interval. */
static void back_off(const struct read_job *job, struct read_schedule *schedule, struct instant now)
{
    const struct scheduler_settings *settings = &job->scheduler->settings;
    double short_cap = fmax(settings->interval, FIRST_READ_RETRY);
    bool is_transient = engine_status_is_degraded(status_of(job->scheduler)) ||
                        next_evaluation(job)->comparison->have.updating;
    double cap = is_transient ? short_cap : fmax(settings->details_interval, short_cap);
    double delay = backoff_delay(++schedule->failures, FIRST_READ_RETRY, cap);
    schedule->retry_at = now.steady + delay;
    schedule->not_before = now.steady + fmin(delay, short_cap);
    if (job->live)
        schedule->due_at = fmin(schedule->due_at, schedule->retry_at);
    schedule->is_urgent = schedule->is_about_exposure = false;
}

/* An edit made after a finding appeared may be its fix. The edit that caused the finding is not. */
static bool edit_may_be_a_fix(const struct service_state *state)
{
    for (unsigned i = 0; i < state->alerts.count; i++) {
        const struct alert *alert = &state->alerts.items[i];
        if (alert->firing && alert->pending_since < state->schedule.changed_at)
            return true;
    }
    return false;
}

/* The controller needs time to apply a fix. Reading again soon resolves the alert without waiting
 * for the background pass. */
static void plan_follow_up(const struct scheduler *scheduler, struct service_state *state,
                           struct instant now)
{
    struct read_schedule *schedule = &state->schedule;
    double period = fmax(scheduler->settings.grace, FOLLOW_UP_PERIOD);
    if (schedule->changed_at > 0 && now.steady - schedule->changed_at < period &&
        edit_may_be_a_fix(state))
        schedule->due_at = fmin(schedule->due_at, now.steady + FOLLOW_UP_INTERVAL);
}

static void log_failed_read(struct scheduler *scheduler, const struct evaluation *evaluation,
                            struct instant now)
{
    /* An outage has its own log line, and a write that is under way is not a fault. */
    if (engine_status_is_degraded(status_of(scheduler)) || evaluation->comparison->have.updating)
        return;
    struct arena *arena = arena_new();
    log_failure(
        &scheduler->read_log,
        arena_printf(arena, "cannot read all of %s", service_key(arena, evaluation->service)),
        text_first(evaluation->assessment.reason, "unknown"), now);
    arena_free(arena);
}

static void apply_result(const struct read_job *job, struct service_state *state,
                         struct instant now)
{
    struct scheduler *scheduler = job->scheduler;
    struct read_schedule *schedule = &state->schedule;
    const struct evaluation *evaluation = next_evaluation(job);
    if (service_state_update(state, evaluation, job->live ? READ_LIVE : READ_BACKGROUND,
                             scheduler->notifier, now))
        schedule->due_at = 0;
    log_denials(&scheduler->denial_log, evaluation->assessment.denied);
    schedule->details_tried_at = job->began_at;
    schedule->is_urgent &= isfinite(schedule->due_at);

    bool failed = evaluation_is_reported(evaluation) ? state->last_read == STATE_UNKNOWN
                                                     : evaluation->comparison->have.failure != NULL;
    if (failed) {
        back_off(job, schedule, now);
        log_failed_read(scheduler, evaluation, now);
    } else {
        schedule->failures = 0;
        if (is_up_to_date(job, state))
            schedule->not_before = 0;
        plan_follow_up(scheduler, state, now);
    }
    if (is_up_to_date(job, state))
        schedule->overtaken = 0;
    schedule->is_about_exposure &= schedule->is_urgent;
    service_state_track_pending(state, now);
}

/* Marks the Service as no longer being read by this job, and moves on to the next one. */
static void advance(struct read_job *job, struct service_state *state)
{
    if (state && !job->live)
        state->schedule.in_background_read = false;
    else if (state && state->schedule.live_read_version == job->versions[job->next])
        state->schedule.live_read_version = 0;
    job->next++;
}

static void read_job_free(struct read_job *job)
{
    job->scheduler->jobs[job->slot] = NULL;
    job->scheduler->backend->free_read(job->read);
    free(job);
}

/* A watch can lag, or go silent while its connection stays open. So before a result fires or
 * resolves anything, the job waits for the API server to confirm that the Service is unchanged. */
static void apply_remaining_results(struct read_job *job, struct instant now)
{
    struct scheduler *scheduler = job->scheduler;
    while (job->next < job->count) {
        const struct evaluation *evaluation = next_evaluation(job);
        struct service_state *state = next_state(job);
        bool usable = is_up_to_date(job, state);
        if (usable && !status_of(scheduler).services_current) {
            if (job->live)
                state->schedule.due_at = 0;
        } else if (usable && job->live &&
                   service_state_would_transition(state, evaluation, scheduler->settings.grace,
                                                  now)) {
            scheduler->backend->verify_service(job->read, evaluation->service);
            return;
        } else if (usable || (state && outruns_its_reads(job, state, now))) {
            apply_result(job, state, now);
        }
        advance(job, state);
    }
    read_job_free(job);
    scheduler_wake(scheduler, now);
}

void read_job_done(struct read_job *job, const struct evaluation *evaluations, struct instant now)
{
    job->evaluations = evaluations;
    apply_remaining_results(job, now);
}

void read_job_verified(struct read_job *job, bool unchanged, struct instant now)
{
    struct service_state *state = next_state(job);
    bool usable = is_up_to_date(job, state);
    if (usable ? unchanged : state && outruns_its_reads(job, state, now))
        apply_result(job, state, now);
    else if (usable)
        back_off(job, &state->schedule, now);
    advance(job, state);
    apply_remaining_results(job, now);
}

/* Starting read jobs. */

struct queue LIST_OF(struct service_state *);

/* The Services that are due, by the kind of read that they need. */
struct queues {
    struct queue live[REASONS], background;
    bool background_is_due; /* if not, its Services are only nearly due, and can wait for more */
    double next_due_at;     /* of the first Service that is not due yet */
};

static double live_read_due_at(const struct scheduler *scheduler, const struct service_state *state)
{
    double for_alerts = alerts_due_at(&state->alerts, scheduler->settings.grace);
    return fmax(fmin(state->schedule.due_at, for_alerts), state->schedule.not_before);
}

static double background_read_due_at(const struct scheduler *scheduler,
                                     const struct read_schedule *schedule)
{
    if (schedule->failures)
        return schedule->retry_at;
    if (schedule->details_tried_at == 0)
        return 0;
    return schedule->details_tried_at + scheduler->settings.details_interval;
}

static bool is_pending(const struct service_state *state, enum check check)
{
    const struct alert *alert = alerts_find(&state->alerts, check);
    return alert && alert->pending;
}

static enum reason reason_for_read(const struct service_state *state)
{
    const struct read_schedule *schedule = &state->schedule;
    if (schedule->is_about_exposure || (!schedule->failures && (is_pending(state, CHECK_EXPOSURE) ||
                                                                is_pending(state, CHECK_TYPE))))
        return REASON_EXPOSURE;
    if (schedule->is_urgent)
        return REASON_CHANGED;
    return schedule->is_about_digest && !isfinite(alerts_pending_since(&state->alerts))
               ? REASON_DIGEST
               : REASON_RECHECK;
}

static void enqueue_if_due(const struct scheduler *scheduler, struct engine_status status,
                           struct arena *arena, struct queues *queues, struct service_state *state,
                           double now)
{
    const struct read_schedule *schedule = &state->schedule;
    if (schedule->live_read_version == state->version)
        return;
    double due_at = live_read_due_at(scheduler, state);
    if (due_at <= now) {
        *LIST_PUSH(arena, &queues->live[reason_for_read(state)]) = state;
        return;
    }
    queues->next_due_at = fmin(queues->next_due_at, due_at);

    /* A background read relies on the inventory, so it waits for one that covers the Service. */
    if (schedule->in_background_read || !inventory_covers(status, schedule))
        return;
    due_at = background_read_due_at(scheduler, schedule);
    /* A Service that is nearly due joins a batch early, so that batches stay full. */
    double early = schedule->failures ? 0 : scheduler->settings.details_interval / 10;
    if (due_at <= now + early)
        *LIST_PUSH(arena, &queues->background) = state;
    if (due_at <= now)
        queues->background_is_due = true;
    else
        queues->next_due_at = fmin(queues->next_due_at, due_at);
}

static int longest_unread_first(const void *left, const void *right)
{
    double a = (*(struct service_state *const *)left)->schedule.details_tried_at;
    double b = (*(struct service_state *const *)right)->schedule.details_tried_at;
    return (a > b) - (a < b);
}

static void mark_being_read(struct service_state *state, const struct read_job *job)
{
    struct read_schedule *schedule = &state->schedule;
    if (!job->live) {
        schedule->in_background_read = true;
        return;
    }
    schedule->live_read_version = state->version;
    schedule->live_read_at = job->began_at;
    schedule->due_at = INFINITY;
    schedule->is_about_digest = false;
    if (schedule->is_urgent)
        token_bucket_take(&schedule->share, job->began_at);
}

/* If the slot is free, takes one batch of Services off the queue and starts to read them. */
static void start_job(struct scheduler *scheduler, enum slot slot, enum http_priority priority,
                      struct queue *queue, struct instant now)
{
    if (scheduler->jobs[slot] || !queue->count)
        return;
    unsigned most = scheduler->settings.batch_size;
    unsigned count = queue->count < most ? queue->count : most;
    qsort(queue->items, queue->count, sizeof *queue->items, longest_unread_first);

    struct read_job *job = memory_zeroed(sizeof *job + count * sizeof *job->versions);
    job->scheduler = scheduler;
    job->slot = slot;
    job->live = slot != SLOT_BACKGROUND;
    job->began_at = now.steady;
    job->count = count;

    struct arena *arena = arena_new();
    struct read_request request = {.job = job, .live = job->live, .priority = priority};
    for (unsigned i = 0; i < count; i++) {
        *LIST_PUSH(arena, &request.services) = queue->items[i]->service;
        job->versions[i] = queue->items[i]->version;
        mark_being_read(queue->items[i], job);
    }
    queue->items += count;
    queue->count -= count;
    scheduler->jobs[slot] = job;
    job->read = scheduler->backend->start_read(scheduler->backend->user, &request);
    arena_free(arena);
}

static void start_if_few(struct scheduler *scheduler, enum slot slot, enum http_priority priority,
                         struct queue *queue, struct instant now)
{
    if (queue->count <= FEW)
        start_job(scheduler, slot, priority, queue, now);
}

/* The reasons take turns, so that a flood of one kind holds up no other. */
static void start_bulk_job(struct scheduler *scheduler, struct queues *queues, struct instant now)
{
    for (unsigned i = 0; i < REASONS && !scheduler->jobs[SLOT_BULK]; i++) {
        enum reason reason = (scheduler->bulk_turn + i) % REASONS;
        if (!queues->live[reason].count)
            continue;
        start_job(scheduler, SLOT_BULK, HTTP_BACKGROUND, &queues->live[reason], now);
        scheduler->bulk_turn = (reason + 1) % REASONS;
        scheduler->bulk_jobs++;
    }
}

static void start_jobs(struct scheduler *scheduler, struct queues *queues, struct instant now)
{
    struct queue *exposure = &queues->live[REASON_EXPOSURE];
    start_job(scheduler, SLOT_EXPOSURE, HTTP_URGENT, exposure, now);
    for (enum slot slot = SLOT_CHANGED_1; slot <= SLOT_CHANGED_3; slot++) {
        start_if_few(scheduler, slot, HTTP_URGENT, exposure, now);
        /* Urgent jobs take turns, so each further one would slow a read about exposure. */
        if (slot == SLOT_CHANGED_1 || !scheduler->jobs[SLOT_EXPOSURE])
            start_if_few(scheduler, slot, HTTP_URGENT, &queues->live[REASON_CHANGED], now);
    }
    start_if_few(scheduler, SLOT_RECHECK, HTTP_ROUTINE, &queues->live[REASON_RECHECK], now);
    start_if_few(scheduler, SLOT_RECHECK, HTTP_ROUTINE, &queues->live[REASON_DIGEST], now);
    /* These few wait for a faster slot, which is sooner than a bulk read would end. */
    if (exposure->count <= FEW)
        exposure->count = 0;
    if (queues->live[REASON_RECHECK].count <= FEW)
        queues->live[REASON_RECHECK].count = 0;
    start_bulk_job(scheduler, queues, now);

    bool yields =
        scheduler->jobs[SLOT_BULK] && scheduler->bulk_jobs <= BULK_JOBS_PER_BACKGROUND_JOB;
    if (queues->background_is_due && !yields && !scheduler->jobs[SLOT_BACKGROUND]) {
        start_job(scheduler, SLOT_BACKGROUND, HTTP_BACKGROUND, &queues->background, now);
        scheduler->bulk_jobs = 0;
    }
}

static void dispatch(struct scheduler *scheduler, struct instant now)
{
    struct engine_status status = status_of(scheduler);
    scheduler->dispatch_at = INFINITY;
    /* Even a live read needs an inventory, to know where to look. */
    if (!status.services_current || !scheduler->inventory.generation)
        return;
    struct arena *arena = arena_new();
    struct queues queues = {.next_due_at = INFINITY};
    struct service_state *state = NULL;
    for (size_t cursor = 0; (state = map_next(scheduler->states, &cursor));)
        enqueue_if_due(scheduler, status, arena, &queues, state, now.steady);

    start_jobs(scheduler, &queues, now);
    dispatch_by(scheduler, queues.next_due_at, now);
    arena_free(arena);
}

/* The inventory, and the cached pass that evaluates every Service against it. */

/* Whether this inventory shows other details than the last one that showed any. A first digest
 * says nothing of the time since an earlier read, such as that of a new Service. */
static bool details_may_have_changed(struct read_schedule *schedule,
                                     const struct evaluation *evaluation)
{
    uint64_t before = schedule->details_digest,
             digest = evaluation->comparison->have.details_digest;
    if (!digest)
        return false;
    schedule->details_digest = digest;
    return before ? before != digest : schedule->details_tried_at > 0;
}

static void apply_cached(const struct scheduler *scheduler, struct service_state *state,
                         const struct evaluation *evaluation, struct instant now)
{
    struct read_schedule *schedule = &state->schedule;
    if (details_may_have_changed(schedule, evaluation) && schedule->due_at > now.steady) {
        schedule->due_at = 0;
        schedule->is_about_digest = true;
    }
    if (service_state_update(state, evaluation, READ_CACHED, scheduler->notifier, now)) {
        schedule->due_at = 0;
        schedule->is_about_digest = false;
        schedule->is_about_exposure |=
            !schedule->failures && service_state_has_become_public(state, evaluation);
    }
    service_state_track_pending(state, now);
}

static void continue_cached_pass(struct scheduler *scheduler, struct instant now)
{
    const struct backend *backend = scheduler->backend;
    struct engine_status status = status_of(scheduler);
    struct service_state *state = NULL;
    unsigned left = CACHED_PER_TICK;
    for (size_t cursor = 0;
         left && status.services_current && (state = map_next(scheduler->states, &cursor));) {
        struct read_schedule *schedule = &state->schedule;
        if (schedule->inventory_generation == scheduler->inventory.generation)
            continue;
        schedule->inventory_generation = scheduler->inventory.generation;
        /* After a failed inventory, the checks that need no cloud are still evaluated. */
        if (schedule->live_read_version ||
            !(status.inventory_failed || inventory_covers(status, schedule)))
            continue;
        struct arena *arena = arena_new();
        apply_cached(scheduler, state,
                     backend->evaluate_cached(backend->user, arena, state->service), now);
        arena_free(arena);
        left--;
    }
    if (!left) {
        scheduler->cached_pass_at = now.steady;
        return;
    }
    scheduler->cached_pass_at = INFINITY;
    scheduler_wake(scheduler, now);
    memory_trim();
}

static void start_inventory(struct scheduler *scheduler, struct instant now)
{
    scheduler->inventory.due_at = INFINITY;
    /* With stale Services it would prove nothing. scheduler_resume() makes it due again. */
    if (!status_of(scheduler).services_current)
        return;
    scheduler->inventory.running = true;
    scheduler->inventory.began_at = now.steady;
    scheduler->backend->start_inventory(scheduler->backend->user);
}

void scheduler_resume(struct scheduler *scheduler, struct instant now)
{
    if (!scheduler->inventory.running && !isfinite(scheduler->inventory.due_at))
        scheduler->inventory.due_at = now.steady;
    scheduler_wake(scheduler, now);
}

static double pause_after_inventory(const struct scheduler *scheduler, double wanted_in)
{
    const struct inventory_schedule *inventory = &scheduler->inventory;
    double interval = scheduler->settings.interval;
    if (inventory->failures)
        return backoff_delay(inventory->failures, fmin(FIRST_INVENTORY_RETRY, interval), interval);
    /* A slow inventory is followed by a pause as long as itself, up to the interval, so that it
     * leaves a part of the rate limit for the details. */
    double usual = fmax(interval - inventory->duration, fmin(inventory->duration, interval));
    /* The pause must not be why the next one begins more than two intervals after this one. */
    if (inventory->duration < 2 * interval)
        wanted_in = fmin(wanted_in, 2 * interval - inventory->duration);
    return fmin(usual, fmax(wanted_in, SHORTEST_INVENTORY_PAUSE));
}

void scheduler_inventory_done(struct scheduler *scheduler, bool succeeded, double wanted_at,
                              struct instant now)
{
    struct inventory_schedule *inventory = &scheduler->inventory;
    inventory->running = false;
    inventory->generation++;
    inventory->failures = succeeded ? 0 : inventory->failures + 1;
    if (succeeded)
        inventory->duration = now.steady - inventory->began_at;
    inventory->due_at = now.steady + pause_after_inventory(scheduler, wanted_at - now.steady);
    continue_cached_pass(scheduler, now);
}

double scheduler_inventory_duration(const struct scheduler *scheduler)
{
    return scheduler->inventory.duration;
}

/* The scheduler as a whole. */

double scheduler_next_tick(const struct scheduler *scheduler)
{
    return fmin(scheduler->dispatch_at,
                fmin(scheduler->inventory.due_at, scheduler->cached_pass_at));
}

void scheduler_tick(struct scheduler *scheduler, struct instant now)
{
    double due_at = scheduler_next_tick(scheduler);
    if (due_at > now.steady)
        return;
    if (due_at == scheduler->dispatch_at)
        dispatch(scheduler, now);
    else if (due_at == scheduler->cached_pass_at)
        continue_cached_pass(scheduler, now);
    else
        start_inventory(scheduler, now);
}

struct scheduler *scheduler_new(struct scheduler_settings settings, const struct backend *backend,
                                const struct notifier *notifier, const struct map *states)
{
    struct scheduler *scheduler = memory_alloc(sizeof *scheduler);
    *scheduler = (struct scheduler){
        .settings = settings,
        .backend = backend,
        .notifier = notifier,
        .states = states,
        .inventory = {.due_at = INFINITY},
        .cached_pass_at = INFINITY,
        .dispatch_at = INFINITY,
    };
    return scheduler;
}

void scheduler_free(struct scheduler *scheduler)
{
    for (enum slot slot = SLOT_CHANGED_1; slot < SLOTS; slot++)
        if (scheduler->jobs[slot])
            read_job_free(scheduler->jobs[slot]);
    denial_log_free(&scheduler->denial_log);
    free(scheduler);
}
