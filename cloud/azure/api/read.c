/* The read job. It matches each Service, fetches what the match still lacks, and repeats that until
 * nothing is lacking. */
#include "azure/api/inventory.h"
#include "azure/observed/observed.h"
#include "azure/provider.h"

/* For more Services than this, listing the public IPs takes fewer calls than getting each. */
enum { MOST_READ_BY_ID = 4 };

void azure_read_cached(struct cloud *cloud, struct arena *arena, struct comparison *comparison)
{
    struct azure *azure = azure_of(cloud);
    const struct view *view = azure->inventory->view;
    struct search search = {&azure->config, azure_cluster_name(azure), view, view};
    struct matched match = azure_match(arena, &search, comparison->annotations);
    if (match.existence == EXISTENCE_ABSENT)
        match.existence = EXISTENCE_UNKNOWN;
    azure_compare(arena, &search, &match, comparison);
}

struct batch {
    struct cloud_job job;
    struct search search;
    struct arm_reader reader;
    struct comparison *comparisons;
    bool *finished;
    size_t count;
};

static void advance_read(void *user)
{
    struct batch *batch = user;
    struct arena *scratch = arena_new();
    struct targets needs = {0};
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->finished[i])
            continue;
        struct matched match =
            azure_match(scratch, &batch->search, batch->comparisons[i].annotations);
        for (unsigned j = 0; j < match.needs.count; j++)
            *LIST_PUSH(scratch, &needs) = match.needs.items[j];
        batch->finished[i] = match.needs.count == 0;
        if (batch->finished[i])
            azure_compare(batch->job.arena, &batch->search, &match, &batch->comparisons[i]);
    }
    /* Only now, or a later Service would take an earlier one's pending lookup for an answer. */
    for (unsigned i = 0; i < needs.count; i++)
        arm_look_up(&batch->reader, needs.items[i]);
    arena_free(scratch);
    if (!batch->reader.pending)
        batch->job.done(batch->job.user, NULL);
}

void azure_read(struct cloud *cloud, struct comparison *comparisons, size_t count, bool live,
                const struct cloud_job *job)
{
    struct azure *azure = azure_of(cloud);
    const struct view *known = azure->inventory->view;
    azure_inventory_hold(azure->inventory, job);
    struct view *view = view_new(job->arena, live ? NULL : known);
    struct batch *batch = ARENA_NEW(job->arena, struct batch);
    *batch = (struct batch){
        .job = *job,
        .search = {&azure->config, arena_strdup(job->arena, azure_cluster_name(azure)), view, known,
                   .by_id = live && count <= MOST_READ_BY_ID},
        .reader = azure_reader(azure, job, view, advance_read, batch),
        .comparisons = comparisons,
        .finished = arena_alloc(job->arena, count * sizeof(bool)),
        .count = count,
    };
    http_group_defer(job->group, advance_read, batch);
}
