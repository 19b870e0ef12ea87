#include "engine/engine.h"

#include <stdlib.h>

#include "engine/dns_checker.h"
#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

struct engine_task {
    struct arena *arena;
    struct http_group *group;
    engine_done_fn *done;
    void *user;
    struct cloud_hints hints;
    struct cloud_job job;
    double began_at;
    unsigned parts_left;
};

static struct engine_task *task_begin(struct engine *engine, engine_done_fn *done, void *user)
{
    struct arena *arena = arena_new();
    struct engine_task *task = engine->task = ARENA_NEW(arena, struct engine_task);
    task->arena = arena;
    task->group = http_group_new(engine->runtime->loop, engine->runtime->settings.priority);
    task->done = done;
    task->user = user;
    task->began_at = clock_steady();
    return task;
}

static void task_cancel(struct engine *engine)
{
    if (!engine->task)
        return;
    http_group_free(engine->task->group);
    arena_free(engine->task->arena);
    engine->task = NULL;
}

static void task_end(struct engine *engine, struct error err)
{
    struct engine_task task = *engine->task;
    task_cancel(engine);
    task.done(task.user, err.kind == ERROR_NONE ? NULL : &err);
}

/* The provider with the highest score wins. A tie is an error. */
static const struct provider *recognise_cloud(struct arena *arena, const struct cloud_hints *hints,
                                              struct error *err)
{
    const struct provider *best = NULL;
    unsigned best_score = 0;
    struct strings ids = {0};
    for (const struct provider *const *each = providers; *each; each++) {
        unsigned score = (*each)->recognise(hints);
        if (score >= best_score)
            best = score > best_score ? *each : NULL;
        best_score = score > best_score ? score : best_score;
        strings_add(arena, &ids, (*each)->id);
    }
    /* The lowest score is for the environment, which says more of the laptop than the cluster. */
    const char *other = best_score <= 1 ? cloud_hints_other_cloud(arena, hints, NULL) : NULL;
    const char *choices = strings_join(arena, ids, " or --cloud ");
    if (other)
        error_set(
            err, ERROR_INVALID,
            "this cluster's Nodes are of a cloud that lbdrift does not know (%s); if its load "
            "balancers are elsewhere, set --cloud %s",
            other, choices);
    else if (!best)
        error_set(err, ERROR_INVALID, "cannot tell which cloud this cluster is in: set --cloud %s",
                  choices);
    return other ? NULL : best;
}

static void open_cloud(struct engine *engine, struct error *err)
{
    struct runtime *runtime = engine->runtime;
    const struct engine_settings *settings = &runtime->settings;
    const struct cloud_hints *hints = &engine->task->hints;
    engine->provider = settings->provider;
    if (!engine->provider && !(engine->provider = recognise_cloud(engine->task->arena, hints, err)))
        return;
    engine->cloud = engine->provider->open(runtime->loop, hints, runtime->rate_limiter,
                                           &runtime->cloud_calls, err);
    if (!engine->cloud)
        return;
    *err = (struct error){0};
    engine->intent = intent_new(&(struct intent_options){
        .kube = runtime->kube,
        .provider = engine->provider,
        .sources = settings->intent_sources,
        .manifests = runtime->manifests,
        .policy = settings->policy,
        .only_namespace = runtime_namespace(runtime),
        .default_namespace = runtime_default_namespace(runtime),
        .may_list_other_namespaces = settings->may_list_other_namespaces,
        .keep_arrived = settings->keep_all_declared,
    });
    engine->backends =
        backend_reader_new(runtime->kube, runtime_namespace(runtime), settings->watch_nodes);
    engine->dns = dns_checker_new(engine);
    engine->service_store = service_store_new(&(struct service_store_options){
        .kube = runtime->kube,
        .provider = engine->provider,
        .intent = engine->intent,
        .namespace = runtime_namespace(runtime),
        .name = settings->scope.name,
        .selector = settings->scope.selector,
    });
}

static void hints_gathered(void *user, const struct error *failure)
{
    struct engine *engine = user;
    struct error err = failure ? *failure : (struct error){0};
    if (!failure)
        open_cloud(engine, &err);
    task_end(engine, err);
}

struct engine *engine_open(struct runtime *runtime, engine_done_fn *done, void *user)
{
    struct engine *engine = memory_zeroed(sizeof *engine);
    engine->runtime = runtime;
    struct engine_task *task = task_begin(engine, done, user);
    task->hints = runtime->settings.hints;
    kube_gather_hints(runtime->kube, task->arena, task->group, &task->hints, hints_gathered,
                      engine);
    return engine;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    task_cancel(engine);
    dns_checker_free(engine->dns);
    intent_free(engine->intent); /* before the store, because it points to the store's Services */
    service_store_free(engine->service_store);
    backend_reader_free(engine->backends);
    if (engine->cloud)
        engine->provider->close(engine->cloud);
    free(engine);
}

static void inventory_part_done(void *user)
{
    struct engine *engine = user;
    if (--engine->task->parts_left)
        return;
    if (engine->runtime->settings.dns_interval > 0)
        dns_checker_start(engine->dns, NULL, NULL);
    task_end(engine, engine->inventory_error);
}

static void inventory_taken(void *user, const struct error *err)
{
    struct engine *engine = user;
    engine->inventory_error = err ? *err : (struct error){0};
    if (engine->inventory_error.kind == ERROR_NONE) {
        engine->has_inventory = true;
        engine->inventory_began_at = engine->task->began_at;
    }
    inventory_part_done(engine);
}

static void gather_hints_again(const struct cloud_job *job, struct cloud_hints *hints,
                               engine_done_fn *done, void *user)
{
    const struct engine *engine = job->user;
    *hints = engine->runtime->settings.hints;
    kube_gather_hints(engine->runtime->kube, job->arena, job->group, hints, done, user);
}

void engine_take_inventory(struct engine *engine, engine_done_fn *done, void *user)
{
    struct engine_task *task = task_begin(engine, done, user);
    struct arena *lists = arena_new();
    task->parts_left = 2;
    const struct engine_settings *settings = &engine->runtime->settings;
    task->job = (struct cloud_job){
        .arena = task->arena,
        .group = task->group,
        .done = inventory_taken,
        .user = engine,
        .gather_hints = gather_hints_again,
        .began_at = &task->began_at,
        /* The other half is left for reading the details. */
        .digest_rate = settings->wants_digests ? settings->cloud_qps / 2 : 0,
    };
    engine->provider->take_inventory(engine->cloud, service_store_all(engine->service_store, lists),
                                     &task->job);
    intent_refresh(engine->intent, task->arena, task->group,
                   service_store_in_scope(engine->service_store, lists), inventory_part_done,
                   engine);
    arena_free(lists);
}

void engine_fail_inventory(struct engine *engine, const struct error *why)
{
    task_cancel(engine);
    if (engine->inventory_error.kind == ERROR_NONE)
        engine->inventory_error = *why;
}

struct engine_status engine_status(const struct engine *engine)
{
    return (struct engine_status){
        .services_current = service_store_current(engine->service_store),
        .events_failing = service_store_events_failing(engine->service_store),
        .has_inventory = engine->has_inventory,
        .inventory_failed = engine->inventory_error.kind != ERROR_NONE,
        .inventory_began_at = engine->inventory_began_at,
    };
}

bool engine_status_is_degraded(struct engine_status status)
{
    return status.inventory_failed || !status.services_current || status.events_failing;
}

bool engine_find_orphans(struct engine *engine, struct arena *arena, struct orphans *orphans,
                         struct error *err)
{
    const struct engine_scope *scope = &engine->runtime->settings.scope;
    bool sees_all = scope->all_namespaces && !scope->selector && !scope->name;
    if (!sees_all || !engine->has_inventory || engine->inventory_error.kind != ERROR_NONE ||
        !service_store_current(engine->service_store))
        return false;
    if (!engine->provider->find_orphans(
            engine->cloud, arena, service_store_all(engine->service_store, arena), orphans, err))
        return false;
    for (unsigned i = 0; i < orphans->count; i++)
        orphans->items[i].accepted =
            baseline_has_orphan(engine->runtime->settings.baseline, orphans->items[i].id);
    return true;
}
