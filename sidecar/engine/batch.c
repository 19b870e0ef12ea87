#include "engine/batch.h"

#include <math.h>

#include "engine/dns_checker.h"
#include "kube/service_record.h"
#include "lbdrift/clock.h"

bool evaluation_is_reported(const struct evaluation *evaluation)
{
    const struct lb *have = &evaluation->comparison->have;
    return evaluation->evidence.claim.kind != CLAIM_LEFTOVER ||
           have->existence == EXISTENCE_PRESENT;
}

/* Fills in the claim and the declared intent, and parses the annotations. */
static struct annotations *prepare(struct engine *engine, struct arena *arena,
                                   struct evaluation *evaluation)
{
    const struct service *service = evaluation->service;
    struct claim claim = evaluation->evidence.claim = engine->provider->claim(service);
    if (claim.kind == CLAIM_FOREIGN) {
        struct annotations *annotations = ARENA_NEW(arena, struct annotations);
        annotations->service = service;
        return annotations;
    }
    evaluation->declared = intent_declared(engine->intent, arena, service);
    evaluation->lacks_namespace = intent_lacks_namespace(engine->intent, service);
    evaluation->lacks_source =
        evaluation->declared.unread & engine->runtime->settings.intent_sources;
    return annotations_parse(arena, engine->provider->catalogue, claim.controller, service,
                             evaluation->declared.lost);
}

static bool needs_cloud(const struct evaluation *evaluation)
{
    return evaluation->evidence.claim.kind != CLAIM_FOREIGN &&
           !evaluation->declared.policy.ignore_all && !evaluation->declared.failure &&
           evaluation->service->deleted_at == 0;
}

static void skip_cloud(struct engine *engine, struct arena *arena, struct evaluation *evaluation)
{
    struct comparison *comparison = evaluation->comparison;
    if (!needs_cloud(evaluation))
        return;
    engine->provider->expect(arena, comparison->annotations, &comparison->want);
    comparison->have.failure = engine->inventory_error.kind == ERROR_NONE
                                   ? "the cloud has not been read yet"
                                   : arena_strdup(arena, engine->inventory_error.text);
}

static void evaluate(struct engine *engine, struct arena *arena, struct evaluation *evaluation)
{
    struct evidence *evidence = &evaluation->evidence;
    evaluation->controller_events =
        service_store_controller_events(engine->service_store, arena, evaluation->service->uid);
    evidence->comparison = evaluation->comparison;
    evidence->declared = &evaluation->declared;
    evidence->controller_events = &evaluation->controller_events;
    evidence->dns = dns_checker_result(engine->dns, arena, evaluation->service);
    evidence->now = clock_wall();
    evidence->grace = engine->runtime->settings.grace;
    if (engine->runtime->settings.names_cluster_in_commands) {
        evidence->kubeconfig = engine->runtime->settings.kubeconfig;
        evidence->context = engine->runtime->settings.context;
    }
    evidence->baseline = engine->runtime->settings.baseline;
    evidence->changed_at = fmax(evaluation->service->changed_at, evaluation->service->created_at);
    evaluation->assessment = assess(arena, evidence);
}

struct evaluation *engine_evaluate_cached(struct engine *engine, struct arena *arena,
                                          const struct service *service)
{
    struct evaluation *evaluation = ARENA_NEW(arena, struct evaluation);
    evaluation->service = service;
    evaluation->comparison = ARENA_NEW(arena, struct comparison);
    evaluation->comparison->annotations = prepare(engine, arena, evaluation);
    if (needs_cloud(evaluation) && engine->has_inventory &&
        engine->inventory_error.kind == ERROR_NONE)
        engine->provider->read_cached(engine->cloud, arena, evaluation->comparison);
    else
        skip_cloud(engine, arena, evaluation);
    evaluate(engine, arena, evaluation);
    return evaluation;
}

static void finish(void *user)
{
    struct batch *batch = user;
    for (unsigned i = 0; i < batch->count; i++)
        evaluate(batch->engine, batch->arena, &batch->evaluations[i]);
    batch->plan.done(batch);
}

static void cloud_read(void *user, const struct error *err)
{
    (void)err; /* a read reports its failures in each comparison */
    finish(user);
}

static void backends_done(void *user)
{
    struct batch *batch = user;
    struct engine *engine = batch->engine;
    batch->job = (struct cloud_job){batch->arena, batch->group, cloud_read, batch};
    engine->provider->read(engine->cloud, batch->to_read, batch->read_count, batch->plan.live,
                           &batch->job);
}

static void read_cloud(void *user)
{
    struct batch *batch = user;
    struct engine *engine = batch->engine;
    struct arena *arena = batch->arena;
    struct comparison *comparisons = arena_alloc(arena, batch->count * sizeof *comparisons);
    /* The provider takes one array, so the comparisons that it must read go at the front. */
    unsigned front = 0, back = batch->count;
    for (unsigned i = 0; i < batch->count; i++) {
        struct evaluation *evaluation = &batch->evaluations[i];
        struct annotations *annotations = prepare(engine, arena, evaluation);
        bool is_read = needs_cloud(evaluation) && engine->has_inventory;
        evaluation->comparison = &comparisons[is_read ? front++ : --back];
        evaluation->comparison->annotations = annotations;
        if (is_read)
            evaluation->comparison->traffic_checks =
                TRAFFIC_CHECKS & ~evaluation->declared.policy.ignored_checks;
        else
            skip_cloud(engine, arena, evaluation);
    }
    batch->to_read = comparisons;
    batch->read_count = front;
    if (front)
        backends_read(engine->backends,
                      (struct backends_read){arena, batch->group, comparisons, front,
                                             batch->plan.live, engine->runtime->settings.grace,
                                             backends_done, batch});
    else
        http_group_defer(batch->group, finish, batch);
}

struct batch *batch_start(struct engine *engine, struct services services, struct batch_plan plan)
{
    struct arena *arena = arena_new();
    struct batch *batch = ARENA_NEW(arena, struct batch);
    *batch = (struct batch){
        .engine = engine,
        .plan = plan,
        .arena = arena,
        .group = http_group_new(engine->runtime->loop, plan.priority),
        .evaluations = arena_alloc(arena, services.count * sizeof *batch->evaluations),
        .count = services.count,
    };
    for (unsigned i = 0; i < services.count; i++)
        batch->evaluations[i].service = service_copy(arena, services.items[i]);
    if (plan.live)
        intent_refresh(engine->intent, arena, batch->group, services, read_cloud, batch);
    else
        read_cloud(batch);
    return batch;
}

void batch_free(struct batch *batch)
{
    if (!batch)
        return;
    http_group_free(batch->group);
    arena_free(batch->arena);
}
