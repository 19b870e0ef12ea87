#include "engine/engine.h"

#include <stdlib.h>

#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

struct step {
    struct arena *arena;
    struct http_group *group;
    engine_done_fn *done;
    void *user;
    struct cloud_hints hints;
    struct cloud_job job;
    double began_at;
    unsigned parts_left;
};

static struct step *step_begin(struct engine *engine, engine_done_fn *done, void *user)
{
    struct arena *arena = arena_new();
    struct step *step = engine->step = ARENA_NEW(arena, struct step);
    step->arena = arena;
    /* Only in `run` is there anyone to leave a part of the quota to. */
    bool shares = engine->runtime->options->command == COMMAND_RUN;
    step->group = http_group_new(engine->runtime->loop, shares ? HTTP_ROUTINE : HTTP_URGENT);
    step->done = done;
    step->user = user;
    step->began_at = clock_steady();
    return step;
}

static void step_cancel(struct engine *engine)
{
    if (!engine->step)
        return;
    http_group_free(engine->step->group);
    arena_free(engine->step->arena);
    engine->step = NULL;
}

static void step_end(struct engine *engine, struct error err)
{
    struct step step = *engine->step;
    step_cancel(engine);
    step.done(step.user, err.kind == ERROR_NONE ? NULL : &err);
}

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
    if (!best)
        error_set(err, ERROR_INVALID, "cannot tell which cloud this cluster is in: set --cloud %s",
                  strings_join(arena, ids, " or --cloud "));
    return best;
}

static void open_cloud(struct engine *engine, struct error *err)
{
    struct runtime *runtime = engine->runtime;
    const struct options *options = runtime->options;
    const struct cloud_hints *hints = &engine->step->hints;
    engine->provider = options->provider;
    if (!engine->provider && !(engine->provider = recognise_cloud(engine->step->arena, hints, err)))
        return;
    engine->cloud = engine->provider->open(runtime->loop, hints, runtime->rate_limiter,
                                           &runtime->cloud_calls, err);
    if (!engine->cloud)
        return;
    *err = (struct error){0};
    engine->intent = intent_new(&(struct intent_options){
        .kube = runtime->kube,
        .provider = engine->provider,
        .sources = options->intent_sources,
        .manifests = runtime->manifests,
        .policy = &options->policy,
        .only_namespace = runtime_namespace(runtime),
        .default_namespace =
            options->namespace ? options->namespace : kube_namespace(runtime->kube),
        .may_list_other_namespaces = options->command != COMMAND_RUN,
        .keep_arrived = options->command == COMMAND_EXPLAIN,
    });
    engine->service_store = service_store_new(&(struct service_store_options){
        .kube = runtime->kube,
        .provider = engine->provider,
        .intent = engine->intent,
        .namespace = runtime_namespace(runtime),
        .name = options->name,
        .selector = options->selector,
    });
}

static void hints_gathered(void *user, const struct error *failure)
{
    struct engine *engine = user;
    struct error err = failure ? *failure : (struct error){0};
    if (!failure)
        open_cloud(engine, &err);
    step_end(engine, err);
}

struct engine *engine_open(struct runtime *runtime, engine_done_fn *done, void *user)
{
    struct engine *engine = memory_zeroed(sizeof *engine);
    engine->runtime = runtime;
    struct step *step = step_begin(engine, done, user);
    step->hints = runtime->options->hints;
    kube_gather_hints(runtime->kube, step->arena, step->group, &step->hints, hints_gathered,
                      engine);
    return engine;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    step_cancel(engine);
    intent_free(engine->intent); /* first, as it points to the registry's Services */
    service_store_free(engine->service_store);
    if (engine->cloud)
        engine->provider->close(engine->cloud);
    free(engine);
}

static void stock_part_done(void *user)
{
    struct engine *engine = user;
    if (--engine->step->parts_left == 0)
        step_end(engine, engine->inventory_error);
}

static void inventory_taken(void *user, const struct error *err)
{
    struct engine *engine = user;
    engine->inventory_error = err ? *err : (struct error){0};
    if (engine->inventory_error.kind == ERROR_NONE) {
        engine->has_inventory = true;
        engine->inventory_began_at = engine->step->began_at;
    }
    stock_part_done(engine);
}

void engine_take_inventory(struct engine *engine, engine_done_fn *done, void *user)
{
    struct step *step = step_begin(engine, done, user);
    struct arena *lists = arena_new();
    step->parts_left = 2;
    step->job = (struct cloud_job){step->arena, step->group, inventory_taken, engine};
    engine->provider->take_inventory(engine->cloud, service_store_all(engine->service_store, lists),
                                     &step->job);
    intent_refresh(engine->intent, step->arena, step->group,
                   service_store_in_scope(engine->service_store, lists), stock_part_done, engine);
    arena_free(lists);
}

void engine_cancel_inventory(struct engine *engine, const struct error *why)
{
    step_cancel(engine);
    if (engine->inventory_error.kind == ERROR_NONE)
        engine->inventory_error = *why;
}

bool engine_find_orphans(struct engine *engine, struct arena *arena, struct orphans *orphans,
                         struct error *err)
{
    const struct options *options = engine->runtime->options;
    bool sees_all = options->all_namespaces && !options->selector && !options->name;
    if (!sees_all || !engine->has_inventory || engine->inventory_error.kind != ERROR_NONE ||
        !service_store_current(engine->service_store))
        return false;
    return engine->provider->find_orphans(
        engine->cloud, arena, service_store_all(engine->service_store, arena), orphans, err);
}
