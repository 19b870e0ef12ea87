#include "simulation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kube/event_json.h"
#include "lbdrift/log.h"
#include "net/rate_limiter.h"

#define STEADY_AT_START 1000.0
#define WALL_AT_START 1.8e9
#define CLOCK_STEP 1e-5 /* a real clock never gives the same time twice */

#define INVENTORY_CHECKS (CHECK_BIT(CHECK_TYPE) | CHECK_BIT(CHECK_EXPOSURE))

/* An inventory or a read that is under way. A read is also the backend's handle. */
struct sim_operation {
    struct sim *sim;
    struct sim_operation *next;
    struct arena *arena;
    enum { TAKING_INVENTORY, READING, VERIFYING } stage;
    enum http_priority priority;
    unsigned calls_left;        /* that wait for the rate limit */
    double served_at, ready_at; /* when its last call was made; when the next may be */
    double answer_at;           /* infinity until the last call has been made */

    struct read_job *job;
    struct sim_read read;
    unsigned *revisions; /* of the Services, as they were read */
    unsigned verifying;  /* the index of a Service */
    double began_at;
};

struct instant sim_instant(const struct sim *sim)
{
    return (struct instant){STEADY_AT_START + sim->now, WALL_AT_START + sim->now};
}

static struct instant read_clock(struct sim *sim)
{
    sim->now += CLOCK_STEP;
    return sim_instant(sim);
}

/* The cloud. */

static bool knows_policy(const struct sim *sim)
{
    return sim->now >= sim->started_at + sim->policy_seconds;
}

/* As assess() does it, once the fields have their verdicts. */
static enum verdict verdict_if_stuck(const enum verdict *verdicts)
{
    enum verdict verdict = VERDICT_DIFFERS;
    EACH_CHECK (check) {
        if (FIELD_CHECKS & CHECK_BIT(check) && verdicts[check] == VERDICT_DIFFERS)
            return VERDICT_SUPPRESSED;
        if (FIELD_CHECKS & CHECK_BIT(check) && verdicts[check] <= VERDICT_FAILED)
            verdict = verdicts[check];
    }
    return verdict;
}

static enum verdict verdict_for(const struct sim *sim, const struct sim_service *service,
                                enum check check, enum read_kind kind)
{
    bool in_inventory = CHECK_BIT(check) & INVENTORY_CHECKS;
    bool is_detail = !in_inventory && CHECK_BIT(check) & FIELD_CHECKS;
    if (!knows_policy(sim))
        return VERDICT_FAILED;
    if (sim->intent_denied && (check == CHECK_POLICY || check == CHECK_ANNOTATION_LOST))
        return VERDICT_SAME;
    if (service->ignored & CHECK_BIT(check) && !sim->intent_denied)
        return VERDICT_SUPPRESSED;
    if (kind == READ_CACHED ? sim->status.inventory_failed : sim->cloud_down)
        return VERDICT_FAILED;
    if (kind == READ_CACHED && !sim->status.has_inventory)
        return VERDICT_FAILED;
    if (check == CHECK_SYNC_FAILED && sim->events_denied)
        return VERDICT_SKIPPED;
    if (is_detail && kind == READ_CACHED)
        return VERDICT_UNREAD;
    if (is_detail && service->reads_fail)
        return VERDICT_FAILED;
    if (is_detail && sim->details_denied)
        return VERDICT_SKIPPED;
    check_set drift =
        in_inventory && kind != READ_LIVE ? service->in_inventory.drift : service->cloud.drift;
    return drift & CHECK_BIT(check) ? VERDICT_DIFFERS : VERDICT_SAME;
}

static struct evaluation evaluate(const struct sim *sim, struct arena *arena,
                                  const struct sim_service *service, enum read_kind kind)
{
    struct evaluation evaluation = {.service = &service->record,
                                    .comparison = ARENA_NEW(arena, struct comparison),
                                    .evidence.claim.kind = CLAIM_ASKED};
    struct assessment *assessment = &evaluation.assessment;
    struct lb *have = &evaluation.comparison->have;
    evaluation.declared.failure = knows_policy(sim) ? NULL : "its Namespace has not been read yet";
    evaluation.declared.changed_at = service->source_changed_at;
    evaluation.lacks_namespace = evaluation.lacks_source = sim->intent_denied && knows_policy(sim);
    EACH_CHECK (check)
        assessment->verdicts[check] = verdict_for(sim, service, check, kind);
    if (service->stuck && assessment->verdicts[CHECK_SYNC_FAILED] == VERDICT_SAME)
        assessment->verdicts[CHECK_SYNC_FAILED] = verdict_if_stuck(assessment->verdicts);
    EACH_CHECK (check) {
        enum verdict verdict = assessment->verdicts[check];
        if (verdict == VERDICT_FAILED)
            assessment->reason = have->failure = "the simulated cloud failed";
        if (verdict <= VERDICT_FAILED)
            assessment->state = STATE_UNKNOWN;
        if (verdict == VERDICT_DIFFERS)
            *LIST_PUSH(arena, &assessment->findings) =
                (struct finding){.check = check,
                                 .expected = "a",
                                 .actual = "b",
                                 .cause = "an edit",
                                 .advice = plain_advice("undo it")};
    }
    if (assessment->findings.count)
        assessment->state = STATE_DRIFTED;
    if (assessment->verdicts[CHECK_EXPOSURE] != VERDICT_FAILED) {
        have->existence = EXISTENCE_PRESENT;
        have->details_digest = kind == READ_CACHED ? service->in_inventory.details_digest : 0;
        assessment->exposure =
            (kind == READ_LIVE ? service->cloud : service->in_inventory).exposure;
    }
    return evaluation;
}

static struct sim_operation *operation_start(struct sim *sim, enum http_priority priority,
                                             unsigned calls)
{
    struct arena *arena = arena_new();
    struct sim_operation *operation = ARENA_NEW(arena, struct sim_operation);
    *operation = (struct sim_operation){.sim = sim,
                                        .arena = arena,
                                        .priority = priority,
                                        .calls_left = calls,
                                        .answer_at = INFINITY};
    struct sim_operation **end = &sim->operations;
    while (*end)
        end = &(*end)->next;
    return *end = operation;
}

static void operation_free(void *handle)
{
    struct sim_operation *operation = handle, **link = &operation->sim->operations;
    while (*link != operation)
        link = &(*link)->next;
    *link = operation->next;
    arena_free(operation->arena);
}

static void answer_inventory(struct sim *sim, struct sim_operation *operation)
{
    sim->status.inventory_failed = sim->cloud_down;
    if (!sim->cloud_down) {
        sim->status.has_inventory = true;
        sim->status.inventory_began_at = operation->began_at;
        for (unsigned i = 0; i < sim->services.count; i++)
            sim->services.items[i]->in_inventory = sim->services.items[i]->cloud;
    }
    *LIST_PUSH(scratch, &sim->inventory_ends) = sim->now;
    operation_free(operation);
    struct error err = {ERROR_UNAVAILABLE, "the simulated cloud is down"};
    monitor_inventory_done(sim->monitor, sim->cloud_down ? &err : NULL, read_clock(sim));
}

static void answer_read(struct sim *sim, struct sim_operation *operation)
{
    struct sim_read read = operation->read;
    struct evaluation *evaluations =
        arena_alloc(operation->arena, read.services.count * sizeof *evaluations);
    for (unsigned i = 0; i < read.services.count; i++)
        evaluations[i] = evaluate(sim, operation->arena, read.services.items[i],
                                  read.live ? READ_LIVE : READ_BACKGROUND);
    read_job_done(operation->job, evaluations, read_clock(sim));
}

static void answer_verification(struct sim *sim, struct sim_operation *operation)
{
    const struct sim_service *service = operation->read.services.items[operation->verifying];
    bool unchanged = sim->status.services_current && !service->deleted &&
                     service->revision == operation->revisions[operation->verifying];
    read_job_verified(operation->job, unchanged, read_clock(sim));
}

static void answer(struct sim *sim, struct sim_operation *operation)
{
    operation->answer_at = INFINITY;
    if (operation->stage == TAKING_INVENTORY)
        answer_inventory(sim, operation);
    else if (operation->stage == READING)
        answer_read(sim, operation);
    else
        answer_verification(sim, operation);
}

/* The monitor's backend. */

static struct engine_status status(void *user)
{
    const struct sim *sim = user;
    return sim->status;
}

static struct claim claim(void *user, const struct service *service)
{
    (void)user, (void)service;
    return (struct claim){.kind = CLAIM_ASKED};
}

static enum edit classify_edit(void *user, const struct service *before,
                               const struct service *after)
{
    const struct sim *sim = user;
    const struct sim_service *service = map_get(&sim->by_uid, after->uid);
    (void)before;
    return service->edit;
}

static const struct service *find_service(void *user, const char *namespace, const char *name)
{
    const struct sim *sim = user;
    for (unsigned i = 0; i < sim->services.count; i++) {
        const struct sim_service *service = sim->services.items[i];
        if (service->watched && text_is(service->record.namespace, namespace) &&
            text_is(service->record.name, name))
            return &service->record;
    }
    return NULL;
}

static const struct evaluation *evaluate_cached(void *user, struct arena *arena,
                                                const struct service *service)
{
    const struct sim *sim = user;
    struct evaluation *evaluation = ARENA_NEW(arena, struct evaluation);
    *evaluation = evaluate(sim, arena, map_get(&sim->by_uid, service->uid), READ_CACHED);
    return evaluation;
}

static bool find_orphans(void *user, struct arena *arena, struct orphans *orphans,
                         struct error *err)
{
    const struct sim *sim = user;
    (void)arena, (void)err;
    *orphans = sim->orphans;
    return sim->status.services_current;
}

static void start_inventory(void *user)
{
    struct sim *sim = user;
    struct sim_operation *operation = operation_start(sim, HTTP_ROUTINE, sim->inventory_calls);
    operation->stage = TAKING_INVENTORY;
    operation->began_at = read_clock(sim).steady;
    operation->ready_at = sim->started_at + sim->policy_seconds; /* it includes the Namespaces */
    *LIST_PUSH(scratch, &sim->inventories) = sim->now;
}

static void *start_read(void *user, const struct read_request *request)
{
    struct sim *sim = user;
    unsigned count = request->services.count;
    struct sim_operation *operation =
        operation_start(sim, request->priority, count * sim->read_calls);
    operation->stage = READING;
    operation->job = request->job;
    operation->read = (struct sim_read){sim->now, request->live, request->priority};
    operation->revisions = arena_alloc(operation->arena, count * sizeof *operation->revisions);
    for (unsigned i = 0; i < count; i++) {
        struct sim_service *service = map_get(&sim->by_uid, request->services.items[i]->uid);
        *LIST_PUSH(scratch, &operation->read.services) = service;
        operation->revisions[i] = service->watched_revision;
    }
    *LIST_PUSH(scratch, &sim->reads) = operation->read;
    return operation;
}

static void verify_service(void *handle, const struct service *service)
{
    struct sim_operation *operation = handle;
    operation->stage = VERIFYING;
    operation->answer_at = operation->sim->now + operation->sim->call_seconds;
    while (&operation->read.services.items[operation->verifying]->record != service)
        operation->verifying++;
}

static cJSON *parse_event(const char *text)
{
    struct error err;
    return json_parse(text, strlen(text), &err);
}

static void write_event(void *user, const struct event *event)
{
    struct sim *sim = user;
    char *text = event_json_new(event, WALL_AT_START + sim->now);
    cJSON *json = parse_event(text);
    *LIST_PUSH(scratch, &sim->events) = (struct sim_event){
        sim->now, own_event_parse(scratch, json), event->routine, arena_strdup(scratch, text)};
    cJSON_Delete(json);
    free(text);
}

/* Events are stored at once, so none is ever waiting. */
static void forget_events(void *user, const char *topic)
{
    (void)user, (void)topic;
}

/* The cluster. */

/* Tells the monitor how the Service differs from what the watch last delivered. */
static void deliver(struct sim *sim, struct sim_service *service)
{
    const struct service *before = service->watched ? &service->record : NULL;
    const struct service *after = service->deleted ? NULL : &service->record;
    if (before == after &&
        (!after || (service->watched_revision == service->revision && !service->touched)))
        return;
    service->watched = !service->deleted;
    service->watched_revision = service->revision;
    monitor_service_changed(sim->monitor, before, after, read_clock(sim));
    service->edit = EDIT_HARMLESS;
    service->touched = false;
}

static bool watch_works(const struct sim *sim)
{
    return sim->monitor && sim->status.services_current && !sim->watch_silent;
}

void sim_edit_as(struct sim *sim, struct sim_service *service, enum edit edit)
{
    service->revision += edit != EDIT_HARMLESS;
    service->touched = true;
    service->edit = edit > service->edit ? edit : service->edit;
    if (watch_works(sim))
        deliver(sim, service);
}

void sim_edit(struct sim *sim, struct sim_service *service)
{
    sim_edit_as(sim, service, EDIT_DETAILS);
}

struct sim_service *sim_create(struct sim *sim, unsigned count)
{
    struct sim_service *services = arena_alloc(scratch, count * sizeof *services);
    for (struct sim_service *service = services; service < services + count; service++) {
        const char *name = arena_printf(scratch, "web-%u", sim->services.count);
        service->record = (struct service){.namespace = "shop", .name = name, .uid = name};
        service->cloud.exposure = EXPOSURE_INTERNAL;
        *LIST_PUSH(scratch, &sim->services) = service;
        map_put(&sim->by_uid, name, service);
        sim_edit(sim, service);
    }
    return services;
}

void sim_delete(struct sim *sim, struct sim_service *service)
{
    service->deleted = true;
    sim_edit(sim, service);
}

void sim_controller_event(struct sim *sim, const struct sim_service *service,
                          enum controller_transition transition)
{
    if (watch_works(sim))
        monitor_controller_changed(sim->monitor, service->record.uid, transition, read_clock(sim));
}

void sim_cluster_down(struct sim *sim)
{
    struct error err = {ERROR_UNAVAILABLE, "the simulated cluster is down"};
    sim->status.services_current = false;
    monitor_cluster_status(sim->monitor, &err, read_clock(sim));
}

void sim_cluster_up(struct sim *sim)
{
    for (unsigned i = 0; i < sim->services.count; i++)
        deliver(sim, sim->services.items[i]);
    sim->status.services_current = true;
    monitor_cluster_status(sim->monitor, NULL, read_clock(sim));
}

/* The API server keeps only the last version of each Event. */
static void list_own_events(struct sim *sim)
{
    struct map listed = {0};
    for (unsigned i = sim->events.count; i-- > 0;) {
        struct sim_event *event = &sim->events.items[i];
        if (map_get(&listed, event->parsed.name))
            continue;
        map_put(&listed, event->parsed.name, event);
        cJSON *json = parse_event(event->json);
        monitor_own_event(sim->monitor, json, read_clock(sim));
        cJSON_Delete(json);
    }
    map_free(&listed);
    monitor_own_events_listed(sim->monitor, read_clock(sim));
}

/* The process, and the passing of time. */

void sim_stop(struct sim *sim)
{
    if (sim->monitor)
        monitor_free(sim->monitor);
    if (sim->operations) /* the inventory; the monitor has freed the reads */
        operation_free(sim->operations);
    if (sim->rate_limiter)
        rate_limiter_free(sim->rate_limiter);
    sim->rate_limiter = NULL;
    sim->monitor = NULL;
    sim->status = (struct engine_status){0};
    for (unsigned i = 0; i < sim->services.count; i++)
        sim->services.items[i]->watched = false;
}

void sim_start(struct sim *sim)
{
    struct backend backend = {
        .user = sim,
        .status = status,
        .claim = claim,
        .find_service = find_service,
        .evaluate_cached = evaluate_cached,
        .find_orphans = find_orphans,
        .classify_edit = classify_edit,
        .start_inventory = start_inventory,
        .start_read = start_read,
        .verify_service = verify_service,
        .free_read = operation_free,
        .write_event = write_event,
        .forget_events = forget_events,
    };
    sim_stop(sim);
    sim->rate_limiter = rate_limiter_new(NULL, sim->settings.cloud_qps);
    sim->fair_share = (struct fair_share){0};
    sim->started_at = sim->now;
    sim->monitor = monitor_new(sim->settings, backend, read_clock(sim));
    list_own_events(sim);
    sim_cluster_up(sim);
}

static void sim_free(void *user)
{
    struct sim *sim = user;
    sim_stop(sim);
    map_free(&sim->by_uid);
}

struct sim *sim_new(struct scheduler_settings settings, long seed)
{
    struct sim *sim = ARENA_NEW(scratch, struct sim);
    *sim = (struct sim){
        .settings = settings, .call_seconds = 0.1, .inventory_calls = 1, .read_calls = 1};
    arena_on_free(scratch, sim_free, sim);
    log_setup(LOG_PLAIN, LOG_ERROR);
    /* The first call of backoff_delay() seeds its jitter from the clock, so it goes first. */
    backoff_delay(1, 1, 1);
    srand48(seed);
    return sim;
}

static bool is_calling(const struct sim *sim, const struct sim_operation *operation)
{
    return operation->calls_left && operation->ready_at <= sim->now;
}

/* Makes the calls that the rate limiter allows now. Returns when it would allow the next. */
static double make_calls(struct sim *sim)
{
    for (;;) {
        struct turn turn = {0};
        struct sim_operation *next = NULL;
        for (struct sim_operation *each = sim->operations; each; each = each->next)
            turn.waiting[each->priority] |= is_calling(sim, each);
        fair_share_choose(&sim->fair_share, &turn);
        for (struct sim_operation *each = sim->operations; each; each = each->next)
            if (is_calling(sim, each) && each->priority == turn.priority &&
                (!next || each->served_at < next->served_at))
                next = each;
        if (!next)
            return INFINITY;
        double now = read_clock(sim).steady;
        double wait = rate_limiter_take(sim->rate_limiter, turn.rank, now);
        if (wait > 0)
            return sim->now + wait;
        fair_share_record(&sim->fair_share, &turn);
        next->served_at = now;
        if (--next->calls_left == 0)
            next->answer_at = sim->now + sim->call_seconds;
        else if (next->stage == TAKING_INVENTORY)
            next->ready_at = sim->now + sim->call_seconds;
    }
}

/* Does the next thing that is due by `end`. Returns false if there is none. */
static bool step(struct sim *sim, double end)
{
    double call_at = make_calls(sim);
    struct sim_operation *answered = NULL;
    for (struct sim_operation *each = sim->operations; each; each = each->next) {
        if (!answered || each->answer_at < answered->answer_at)
            answered = each;
        if (each->calls_left && each->ready_at > sim->now)
            call_at = fmin(call_at, each->ready_at);
    }
    double tick_at = monitor_next_tick(sim->monitor) - STEADY_AT_START;
    double answer_at = answered ? answered->answer_at : INFINITY;
    double at = fmin(tick_at, fmin(answer_at, call_at));
    if (at > end)
        return false;
    sim->now = fmax(sim->now, at);
    if (answered && at == answer_at)
        answer(sim, answered);
    else if (at == tick_at)
        monitor_tick(sim->monitor, read_clock(sim));
    return true;
}

void sim_run(struct sim *sim, double seconds)
{
    double end = sim->now + seconds;
    while (sim->monitor && step(sim, end))
        continue;
    sim->now = fmax(sim->now, end);
}

/* Questions that tests ask. */

struct sim_reads sim_reads_of(const struct sim *sim, const struct sim_service *service,
                              double since)
{
    struct sim_reads reads = {0};
    for (unsigned i = 0; i < sim->reads.count; i++) {
        const struct sim_read *read = &sim->reads.items[i];
        for (unsigned j = 0; read->began_at >= since && j < read->services.count; j++)
            if (read->services.items[j] == service)
                *LIST_PUSH(scratch, &reads) = *read;
    }
    return reads;
}

struct sim_events sim_events_of(const struct sim *sim, enum own_event_kind kind)
{
    struct sim_events events = {0};
    for (unsigned i = 0; i < sim->events.count; i++)
        if (sim->events.items[i].parsed.kind == kind && !sim->events.items[i].is_heartbeat)
            *LIST_PUSH(scratch, &events) = sim->events.items[i];
    return events;
}

enum state sim_state_of(const struct sim *sim, const struct sim_service *service)
{
    const struct service_state *state = map_get(&sim->monitor->states, service->record.uid);
    assert_non_null(state);
    return service_state_summary(state, monitor_is_degraded(sim->monitor));
}

void sim_assert_between(double value, double least, double most, const char *file, int line)
{
    if (value >= least && value <= most)
        return;
    print_error("%g is not between %g and %g\n", value, least, most);
    _fail(file, line);
}
