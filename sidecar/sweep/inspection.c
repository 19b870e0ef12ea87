#include "sweep/inspection.h"

#include <math.h>

#include "kube/service_record.h"
#include "lbdrift/clock.h"

bool appraisal_counts(const struct appraisal *appraisal)
{
    const struct lb *have = &appraisal->comparison->have;
    return appraisal->evidence.claim.kind != CLAIM_LEFTOVER || have->existence == EXISTENCE_PRESENT;
}

/* Gathers all but the cloud's part. */
static struct request *prepare(struct sweep *sweep, struct arena *arena,
                               struct appraisal *appraisal)
{
    const struct service *service = appraisal->service;
    struct claim claim = appraisal->evidence.claim = sweep->provider->claim(service);
    if (claim.kind == CLAIM_FOREIGN) {
        struct request *request = ARENA_NEW(arena, struct request);
        request->service = service;
        return request;
    }
    appraisal->declared = intent_declared(sweep->intent, arena, service);
    return request_read(arena, sweep->provider->catalogue, claim.controller, service,
                        appraisal->declared.lost);
}

static bool needs_cloud(const struct appraisal *appraisal)
{
    return appraisal->evidence.claim.kind != CLAIM_FOREIGN &&
           !appraisal->declared.policy.ignore_all && !appraisal->declared.failure &&
           appraisal->service->deleted_at == 0;
}

static void go_without_cloud(struct sweep *sweep, struct arena *arena, struct appraisal *appraisal)
{
    struct comparison *comparison = appraisal->comparison;
    if (!needs_cloud(appraisal))
        return;
    sweep->provider->expect(arena, comparison->request, &comparison->want);
    comparison->have.failure = sweep->inventory_error.kind == ERROR_NONE
                                   ? "the cloud has not been read yet"
                                   : arena_strdup(arena, sweep->inventory_error.text);
}

static void conclude(struct sweep *sweep, struct arena *arena, struct appraisal *appraisal)
{
    const struct options *options = sweep->site->options;
    struct evidence *evidence = &appraisal->evidence;
    appraisal->history = registry_history(sweep->registry, arena, appraisal->service->uid);
    evidence->comparison = appraisal->comparison;
    evidence->declared = &appraisal->declared;
    evidence->history = &appraisal->history;
    evidence->now = clock_wall();
    /* In `run` the ledger grants the grace, which must not be granted twice. */
    evidence->grace = options->command == COMMAND_RUN ? 0 : options->grace;
    evidence->changed_at = fmax(appraisal->service->changed_at, appraisal->service->created_at);
    appraisal->assessment = assess(arena, evidence);
}

struct appraisal *sweep_glance(struct sweep *sweep, struct arena *arena,
                               const struct service *service)
{
    struct appraisal *appraisal = ARENA_NEW(arena, struct appraisal);
    appraisal->service = service;
    appraisal->comparison = ARENA_NEW(arena, struct comparison);
    appraisal->comparison->request = prepare(sweep, arena, appraisal);
    if (needs_cloud(appraisal) && sweep->has_inventory && sweep->inventory_error.kind == ERROR_NONE)
        sweep->provider->glance(sweep->cloud, arena, appraisal->comparison);
    else
        go_without_cloud(sweep, arena, appraisal);
    conclude(sweep, arena, appraisal);
    return appraisal;
}

static void finish(void *user)
{
    struct inspection *inspection = user;
    for (unsigned i = 0; i < inspection->count; i++)
        conclude(inspection->sweep, inspection->arena, &inspection->appraisals[i]);
    inspection->plan.done(inspection);
}

static void cloud_read(void *user, const struct error *err)
{
    (void)err; /* a read's failures are in each comparison */
    finish(user);
}

static void read_cloud(void *user)
{
    struct inspection *inspection = user;
    struct sweep *sweep = inspection->sweep;
    struct arena *arena = inspection->arena;
    struct comparison *comparisons = arena_alloc(arena, inspection->count * sizeof *comparisons);
    /* The provider takes one array, so those that it is to read are put at the front. */
    unsigned front = 0, back = inspection->count;
    for (unsigned i = 0; i < inspection->count; i++) {
        struct appraisal *appraisal = &inspection->appraisals[i];
        struct request *request = prepare(sweep, arena, appraisal);
        bool is_read = needs_cloud(appraisal) && sweep->has_inventory;
        appraisal->comparison = &comparisons[is_read ? front++ : --back];
        appraisal->comparison->request = request;
        if (!is_read)
            go_without_cloud(sweep, arena, appraisal);
    }
    inspection->job = (struct cloud_job){arena, inspection->group, cloud_read, inspection};
    if (front)
        sweep->provider->read(sweep->cloud, comparisons, front, inspection->plan.fresh,
                              &inspection->job);
    else
        http_group_defer(inspection->group, finish, inspection);
}

struct inspection *inspection_start(struct sweep *sweep, struct services services,
                                    struct inspection_plan plan)
{
    struct arena *arena = arena_new();
    struct inspection *inspection = ARENA_NEW(arena, struct inspection);
    *inspection = (struct inspection){
        .sweep = sweep,
        .plan = plan,
        .arena = arena,
        .group = http_group_new(sweep->site->loop, plan.priority),
        .appraisals = arena_alloc(arena, services.count * sizeof *inspection->appraisals),
        .count = services.count,
    };
    for (unsigned i = 0; i < services.count; i++)
        inspection->appraisals[i].service = service_copy(arena, services.items[i]);
    if (plan.fresh)
        intent_refresh(sweep->intent, arena, inspection->group, services, read_cloud, inspection);
    else
        read_cloud(inspection);
    return inspection;
}

void inspection_free(struct inspection *inspection)
{
    if (!inspection)
        return;
    http_group_free(inspection->group);
    arena_free(inspection->arena);
}
