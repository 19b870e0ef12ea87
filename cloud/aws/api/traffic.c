/* Each Service is judged with the records that are known. If it asked for others, they are read and
 * it is judged again. So only what a verdict depends on is ever read. */
#include "aws/api/traffic.h"

#include "aws/observed/traffic.h"
#include "aws/provider.h"
#include "lbdrift/clock.h"

/* Every target group may list every Node. So a batch is taken in parts of about this many targets,
 * and each part's records are freed before the next. */
enum { TARGETS_AT_ONCE = 2500 };

struct traffic_job {
    struct cloud *cloud;
    struct cloud_job job;
    struct record_store *shared;
    struct details_reads reads; /* NULL for each that has its verdict */
    unsigned first, end;        /* of the current part */
    struct arena *part_arena;
    struct lookups_job *lookups;
};

/* One attempt to judge one Service. */
struct attempt {
    struct lookups_job *lookups;
    bool incomplete;
    check_set failed, denied[RESOURCE_COUNT];
    const char *failure;
};

static const void *find(void *user, enum resource resource, const char *key, check_set needed_by)
{
    struct attempt *attempt = user;
    struct lookup_result result = aws_look_up(attempt->lookups, resource, key);

    if (!result.error) {
        attempt->incomplete |= !result.record;
    } else if (result.error->kind == ERROR_DENIED) {
        attempt->denied[resource] |= needed_by;
    } else if (needed_by) {
        attempt->failed |= needed_by;
        attempt->failure = result.error->text;
    }
    return result.record;
}

static void cover(const struct attempt *attempt, const struct details_read *read)
{
    check_set checks = read->comparison->traffic_checks;
    struct lb *have = &read->comparison->have;

    lb_cover(have, checks & attempt->failed, COVERAGE_FAILED);
    if (checks & attempt->failed && !have->failure)
        have->failure = arena_strdup(read->arena, attempt->failure);
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (!(checks & attempt->denied[resource]))
            continue;
        lb_cover(have, checks & attempt->denied[resource], COVERAGE_DENIED);
        strings_add_once(read->arena, &have->denied, aws_action_for(resource));
    }
    aws_cover_traffic(&read->details, checks, have);
}

static struct traffic_fault copy_fault(struct arena *arena, struct traffic_fault fault)
{
    struct wrong_items items = fault.items;

    fault.expected = arena_strdup(arena, fault.expected);
    fault.actual = arena_strdup(arena, fault.actual);
    fault.cause = arena_strdup(arena, fault.cause);
    fault.shared_by = arena_strdup(arena, fault.shared_by);
    fault.fix = fix_copy(arena, fault.fix);
    fault.items = (struct wrong_items){0};
    for (unsigned i = 0; i < items.count; i++)
        *LIST_PUSH(arena, &fault.items) =
            (struct wrong_item){arena_strdup(arena, items.items[i].key), items.items[i].since};
    return fault;
}

static void keep_verdict(const struct traffic_verdict *verdict, const struct details_read *read)
{
    struct arena *arena = read->arena;
    const struct traffic_result *found = &verdict->traffic;
    struct traffic_result *kept = &read->comparison->have.traffic;

    kept->unsettled = found->unsettled;
    for (unsigned i = 0; i < found->faults.count; i++)
        *LIST_PUSH(arena, &kept->faults) = copy_fault(arena, found->faults.items[i]);
    for (unsigned i = 0; i < found->targets.count; i++) {
        struct target_count count = found->targets.items[i];

        count.scope = arena_strdup(arena, count.scope);
        *LIST_PUSH(arena, &kept->targets) = count;
    }
    for (unsigned i = 0; i < found->node_firewalls.count; i++)
        strings_add(arena, &kept->node_firewalls,
                    arena_strdup(arena, found->node_firewalls.items[i]));
    for (unsigned i = 0; i < verdict->hints.count; i++)
        lb_add_hint(arena, &read->comparison->want, arena_strdup(arena, verdict->hints.items[i]));
}

/* Returns false if it takes another round of calls. */
static bool try_to_judge(const struct traffic_job *traffic, const struct details_read *read)
{
    struct arena *scratch = arena_new();
    struct attempt attempt = {traffic->lookups};
    struct traffic_verdict verdict =
        aws_judge_traffic(scratch, traffic->cloud->settings.region, read->comparison,
                          &read->details, (struct record_finder){find, &attempt});

    if (!attempt.incomplete) {
        keep_verdict(&verdict, read);
        cover(&attempt, read);
        aws_digests_note_traffic(&traffic->cloud->digests, &verdict.traffic);
    }
    arena_free(scratch);
    return !attempt.incomplete;
}

static bool has_ip_targets(const struct details_read *read)
{
    struct listeners listeners = read->details.listeners;

    for (unsigned i = 0; i < listeners.count; i++)
        for (unsigned j = 0; j < listeners.items[i].forwards.count; j++) {
            const struct target_group *group = listeners.items[i].forwards.items[j].group;

            if (group && text_is(group->target_type, "ip"))
                return true;
        }
    return false;
}

static unsigned likely_targets(const struct details_read *read)
{
    const struct backends *backends = read->comparison->backends;
    unsigned lists = read->details.match.in_use->classic ? 1 : read->details.listeners.count;

    return lists * (has_ip_targets(read) ? backends->endpoints.count : backends->nodes.count);
}

static void free_part(void *user)
{
    struct traffic_job *traffic = user;

    arena_free(traffic->part_arena);
    traffic->part_arena = NULL;
}

static void start_part(struct traffic_job *traffic)
{
    struct cloud *cloud = traffic->cloud;
    struct cloud_job job = traffic->job;

    traffic->first = traffic->end;
    for (unsigned targets = 0; traffic->end < traffic->reads.count && targets < TARGETS_AT_ONCE;)
        targets += likely_targets(traffic->reads.items[traffic->end++]);
    job.arena = traffic->part_arena = arena_new();
    traffic->lookups =
        aws_lookups_new(&cloud->api, &job, cloud->traffic.permissions, traffic->shared);
}

static bool judge_part(struct traffic_job *traffic)
{
    bool complete = true;

    for (unsigned i = traffic->first; i < traffic->end; i++) {
        struct details_read **read = &traffic->reads.items[i];

        if (*read && try_to_judge(traffic, *read))
            *read = NULL;
        complete &= !*read;
    }
    return complete;
}

static void advance(void *user)
{
    struct traffic_job *traffic = user;

    while (judge_part(traffic)) {
        free_part(traffic);
        if (traffic->end == traffic->reads.count) {
            traffic->job.done(traffic->job.user, NULL);
            return;
        }
        start_part(traffic);
    }
    aws_lookups_send(traffic->lookups, advance, traffic);
}

/* A live read makes alerts fire and resolve, so it trusts nothing that was read before. */
static struct record_store *shared_store(const struct traffic_job *traffic, bool live)
{
    struct arena *arena = traffic->job.arena;
    struct services services = {0};

    if (live || !traffic->reads.count) {
        struct record_store *store = ARENA_NEW(arena, struct record_store);

        aws_record_store_init(store, arena);
        return store;
    }
    for (unsigned i = 0; i < traffic->reads.count; i++)
        *LIST_PUSH(arena, &services) = traffic->reads.items[i]->comparison->annotations->service;
    return aws_vpc_cache_use(&traffic->cloud->traffic.cache, arena, services, clock_steady());
}

void aws_read_traffic(struct cloud *cloud, struct details_reads reads, bool live,
                      const struct cloud_job *job)
{
    struct traffic_job *traffic = ARENA_NEW(job->arena, struct traffic_job);

    *traffic = (struct traffic_job){cloud, *job};
    /* Those with IP targets go together, so that they share the calls for their interfaces. */
    for (int ip = 0; ip <= 1; ip++)
        for (unsigned i = 0; i < reads.count; i++)
            if (reads.items[i]->comparison->traffic_checks && reads.items[i]->details.detailed &&
                has_ip_targets(reads.items[i]) == ip)
                *LIST_PUSH(job->arena, &traffic->reads) = reads.items[i];
    traffic->shared = shared_store(traffic, live);
    arena_on_free(job->arena, free_part, traffic);
    advance(traffic);
}
