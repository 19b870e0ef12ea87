#include "sweep/sweep.h"

#include <stdlib.h>

#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

struct step {
    struct arena *arena;
    struct http_group *group;
    sweep_done_fn *done;
    void *user;
    struct cloud_hints hints;
    struct cloud_job job;
    double began_at;
    unsigned parts_left;
};

static struct step *step_begin(struct sweep *sweep, sweep_done_fn *done, void *user)
{
    struct arena *arena = arena_new();
    struct step *step = sweep->step = ARENA_NEW(arena, struct step);
    step->arena = arena;
    /* Only in `run` is there anyone to leave a part of the quota to. */
    bool shares = sweep->site->options->command == COMMAND_RUN;
    step->group = http_group_new(sweep->site->loop, shares ? HTTP_ROUTINE : HTTP_URGENT);
    step->done = done;
    step->user = user;
    step->began_at = clock_steady();
    return step;
}

static void step_cancel(struct sweep *sweep)
{
    if (!sweep->step)
        return;
    http_group_free(sweep->step->group);
    arena_free(sweep->step->arena);
    sweep->step = NULL;
}

static void step_end(struct sweep *sweep, struct error err)
{
    struct step step = *sweep->step;
    step_cancel(sweep);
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

static void open_cloud(struct sweep *sweep, struct error *err)
{
    struct site *site = sweep->site;
    const struct options *options = site->options;
    const struct cloud_hints *hints = &sweep->step->hints;
    sweep->provider = options->provider;
    if (!sweep->provider && !(sweep->provider = recognise_cloud(sweep->step->arena, hints, err)))
        return;
    sweep->cloud = sweep->provider->open(site->loop, hints, site->quota, &site->cloud_calls, err);
    if (!sweep->cloud)
        return;
    *err = (struct error){0};
    sweep->intent = intent_new(&(struct intent_options){
        .kube = site->kube,
        .provider = sweep->provider,
        .sources = options->intent_sources,
        .manifests = site->manifests,
        .policy = &options->policy,
        .only_namespace = site_namespace(site),
        .default_namespace = options->namespace ? options->namespace : kube_namespace(site->kube),
        .may_look_outside = options->command != COMMAND_RUN,
        .keep_arrived = options->command == COMMAND_EXPLAIN,
    });
    sweep->registry = registry_new(&(struct registry_options){
        .kube = site->kube,
        .provider = sweep->provider,
        .intent = sweep->intent,
        .namespace = site_namespace(site),
        .name = options->name,
        .selector = options->selector,
    });
}

static void hints_gathered(void *user, const struct error *failure)
{
    struct sweep *sweep = user;
    struct error err = failure ? *failure : (struct error){0};
    if (!failure)
        open_cloud(sweep, &err);
    step_end(sweep, err);
}

struct sweep *sweep_open(struct site *site, sweep_done_fn *done, void *user)
{
    struct sweep *sweep = memory_zeroed(sizeof *sweep);
    sweep->site = site;
    struct step *step = step_begin(sweep, done, user);
    step->hints = site->options->hints;
    kube_gather_hints(site->kube, step->arena, step->group, &step->hints, hints_gathered, sweep);
    return sweep;
}

void sweep_free(struct sweep *sweep)
{
    if (!sweep)
        return;
    step_cancel(sweep);
    intent_free(sweep->intent); /* first, as it points to the registry's Services */
    registry_free(sweep->registry);
    if (sweep->cloud)
        sweep->provider->close(sweep->cloud);
    free(sweep);
}

static void stock_part_done(void *user)
{
    struct sweep *sweep = user;
    if (--sweep->step->parts_left == 0)
        step_end(sweep, sweep->inventory_error);
}

static void inventory_taken(void *user, const struct error *err)
{
    struct sweep *sweep = user;
    sweep->inventory_error = err ? *err : (struct error){0};
    if (sweep->inventory_error.kind == ERROR_NONE) {
        sweep->has_inventory = true;
        sweep->inventory_began_at = sweep->step->began_at;
    }
    stock_part_done(sweep);
}

void sweep_take_stock(struct sweep *sweep, sweep_done_fn *done, void *user)
{
    struct step *step = step_begin(sweep, done, user);
    struct arena *lists = arena_new();
    step->parts_left = 2;
    step->job = (struct cloud_job){step->arena, step->group, inventory_taken, sweep};
    sweep->provider->take_inventory(sweep->cloud, registry_all(sweep->registry, lists), &step->job);
    intent_refresh(sweep->intent, step->arena, step->group,
                   registry_in_scope(sweep->registry, lists), stock_part_done, sweep);
    arena_free(lists);
}

void sweep_abandon_stock(struct sweep *sweep, const struct error *why)
{
    step_cancel(sweep);
    if (sweep->inventory_error.kind == ERROR_NONE)
        sweep->inventory_error = *why;
}

bool sweep_find_orphans(struct sweep *sweep, struct arena *arena, struct orphans *orphans,
                        struct error *err)
{
    const struct options *options = sweep->site->options;
    bool sees_all = options->all_namespaces && !options->selector && !options->name;
    if (!sees_all || !sweep->has_inventory || sweep->inventory_error.kind != ERROR_NONE ||
        !registry_current(sweep->registry))
        return false;
    return sweep->provider->find_orphans(sweep->cloud, arena, registry_all(sweep->registry, arena),
                                         orphans, err);
}
