/* The read job. It matches each Service, fetches what the match still lacks, and repeats that until
 * nothing is lacking. */
#include "azure/api/inventory.h"
#include "azure/api/traffic.h"
#include "azure/observed/observed.h"
#include "azure/observed/place.h"
#include "azure/provider.h"

/* For more Services than this, listing the public IPs takes fewer calls than getting each. */
enum { MOST_READ_BY_ID = 4 };

void azure_read_cached(struct cloud *cloud, struct arena *arena, struct comparison *comparison)
{
    struct azure *azure = azure_of(cloud);
    const struct resource_set *resources = azure->inventory->resources;
    struct search search = {&azure->settings, azure_cluster_name(azure), resources, resources};
    struct match_result match = azure_match_service(arena, &search, comparison->annotations);
    if (match.existence == EXISTENCE_ABSENT)
        match.existence = EXISTENCE_UNKNOWN;
    azure_compare(arena, &search, &match, comparison);
}

struct read_job {
    struct azure *azure;
    struct cloud_job job;
    struct search search;
    struct arm_reader reader;
    struct comparison *comparisons;
    bool *finished;
    size_t count;
    bool live;
    const char *doubt; /* that this is the right place, or NULL */
};

static void advance_read(void *user)
{
    struct read_job *reading = user;
    struct arena *scratch = arena_new();
    struct resource_ids to_read = {0};
    for (size_t i = 0; i < reading->count; i++) {
        if (reading->finished[i])
            continue;
        struct match_result match =
            azure_match_service(scratch, &reading->search, reading->comparisons[i].annotations);
        for (unsigned j = 0; j < match.to_read.count; j++)
            *LIST_PUSH(scratch, &to_read) = match.to_read.items[j];
        reading->finished[i] = match.to_read.count == 0;
        if (!reading->finished[i])
            continue;
        struct comparison *comparison = &reading->comparisons[i];
        azure_compare(reading->job.arena, &reading->search, &match, comparison);
        comparison->have.absence_cause = text_first(comparison->have.absence_cause, reading->doubt);
    }
    /* Start the lookups only after all Services are matched. Otherwise a later Service would see a
     * pending lookup, find nothing left to read, and finish too early. */
    for (unsigned i = 0; i < to_read.count; i++)
        arm_look_up(&reading->reader, to_read.items[i]);
    arena_free(scratch);
    if (!reading->reader.pending)
        azure_read_traffic(reading->azure, &reading->search, reading->comparisons, reading->count,
                           reading->live, &reading->job);
}

void azure_read(struct cloud *cloud, struct comparison *comparisons, size_t count, bool live,
                const struct cloud_job *job)
{
    struct azure *azure = azure_of(cloud);
    const struct resource_set *known = azure->inventory->resources;
    azure_inventory_hold(azure->inventory, job);
    struct resource_set *resources = resource_set_new(job->arena, live ? NULL : known);
    struct read_job *reading = ARENA_NEW(job->arena, struct read_job);
    *reading = (struct read_job){
        .azure = azure,
        .job = *job,
        .live = live,
        .search = {&azure->settings, arena_strdup(job->arena, azure_cluster_name(azure)), resources,
                   known, .by_id = live && count <= MOST_READ_BY_ID},
        .reader = azure_reader(azure, job, resources, advance_read, reading),
        .comparisons = comparisons,
        .finished = arena_alloc(job->arena, count * sizeof(bool)),
        .count = count,
        .doubt = azure_doubt_about_place(job->arena, &azure->settings, azure->cluster_found),
    };
    http_group_defer(job->group, advance_read, reading);
}
