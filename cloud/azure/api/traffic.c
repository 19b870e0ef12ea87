/* Each Service is judged with the records that are known. What it lacks is read, and it is judged
 * again. Batches that run side by side wait for each other's calls instead of repeating them. */
#include "azure/api/traffic.h"

#include "azure/api/network_cache.h"
#include "azure/observed/traffic.h"
#include "lbdrift/clock.h"

struct traffic_job {
    struct azure *azure;
    struct cloud_job job;
    struct network_cache *cache;
    struct traffic_job *next; /* of the same cache */
    struct arm_reader reader;
    struct resource_ids started; /* its calls since the reader was last idle */
    struct survey *survey;
    struct comparison *comparisons;
    check_set *open; /* of each comparison: the checks that have no verdict yet */
    size_t count;
    bool waiting;
};

static void start_lookup(struct traffic_job *traffic, struct arena *scratch, struct resource_id id)
{
    struct resource_set *resources = traffic->cache->resources;
    if (resource_set_lookup(resources, scratch, id))
        return;
    if (denials_hold(&traffic->azure->denials, scratch, id, clock_steady())) {
        resource_set_start_lookup(resources, id)->outcome = OUTCOME_DENIED;
        return;
    }
    *LIST_PUSH(traffic->job.arena, &traffic->started) = resource_set_intern_id(resources, id);
    arm_look_up(&traffic->reader, id);
}

static void finish(struct azure *azure, const struct comparison *comparisons, size_t count,
                   const struct cloud_job *job)
{
    for (size_t i = 0; i < count; i++)
        zero_history_note(azure->arena, &azure->zeros, &comparisons[i]);
    job->done(job->user, NULL);
}

static void advance(void *user)
{
    struct traffic_job *traffic = user;
    check_set open = 0;
    for (size_t i = 0; i < traffic->count; i++) {
        /* A remembered denial is an answer at once, so the Service is judged again. */
        for (bool asked = true; traffic->open[i] && asked;) {
            struct arena *scratch = arena_new();
            struct resource_ids to_read = azure_judge_traffic(
                traffic->survey, scratch, &traffic->comparisons[i], &traffic->open[i]);
            for (unsigned j = 0; j < to_read.count; j++)
                start_lookup(traffic, scratch, to_read.items[j]);
            asked = to_read.count > 0;
            arena_free(scratch);
        }
        open |= traffic->open[i];
    }
    traffic->waiting = open != 0;
    if (!open)
        finish(traffic->azure, traffic->comparisons, traffic->count, &traffic->job);
}

static void wake_all(const struct network_cache *cache)
{
    for (struct traffic_job *traffic = cache->jobs; traffic; traffic = traffic->next) {
        if (traffic->waiting)
            http_group_defer(traffic->job.group, advance, traffic);
        traffic->waiting = false;
    }
}

/* Notes how the job's calls ended. Those that were cancelled are left for another job to make. */
static void settle(void *user)
{
    struct traffic_job *traffic = user;
    struct resource_set *resources = traffic->cache->resources;
    struct arena *scratch = arena_new();
    for (unsigned i = 0; i < traffic->started.count; i++) {
        struct resource_id id = traffic->started.items[i];
        const struct lookup *lookup = resource_set_lookup(resources, scratch, id);
        if (lookup->outcome == OUTCOME_PENDING)
            map_remove(&resources->indexes[INDEX_LOOKUP], resource_id_key(scratch, id));
        else
            denials_note(&traffic->azure->denials, scratch, lookup, clock_steady());
    }
    arena_free(scratch);
    traffic->started.count = 0;
    wake_all(traffic->cache);
}

static void leave(void *user)
{
    struct traffic_job *traffic = user, **link = &traffic->cache->jobs;
    while (*link != traffic)
        link = &(*link)->next;
    *link = traffic->next;
    if (traffic->started.count)
        settle(traffic);
}

void azure_read_traffic(struct azure *azure, const struct search *search,
                        struct comparison *comparisons, size_t count, bool live,
                        const struct cloud_job *job)
{
    check_set *open = arena_alloc(job->arena, count * sizeof *open);
    struct strings uids = {0};
    for (size_t i = 0; i < count; i++) {
        if (comparisons[i].have.existence == EXISTENCE_PRESENT)
            open[i] = comparisons[i].traffic_checks;
        if (open[i])
            strings_add(job->arena, &uids, comparisons[i].annotations->service->uid);
    }
    if (!uids.count) {
        finish(azure, comparisons, count, job);
        return;
    }
    /* A live read makes alerts fire and resolve, so it trusts nothing that was read before. */
    struct network_cache *private = NULL;
    struct network_cache *cache =
        network_cache_use(live ? &private : &azure->network, job->arena, uids, clock_steady());
    struct traffic_job *traffic = ARENA_NEW(job->arena, struct traffic_job);
    *traffic = (struct traffic_job){
        .azure = azure,
        .job = *job,
        .cache = cache,
        .next = cache->jobs,
        .reader = azure_reader(azure, job, cache->resources, settle, traffic),
        .survey = azure_survey_new(job->arena, search, cache->resources, &azure->zeros),
        .comparisons = comparisons,
        .open = open,
        .count = count,
    };
    traffic->reader.nsgs_are_optional = true;
    cache->jobs = traffic;
    arena_on_free(job->arena, leave, traffic);
    network_cache_release(private);
    advance(traffic);
}
