/* The job that reads a batch of Services: it finds their load balancers, and then reads the
 * details. */
#include "aws/api/read.h"

#include "aws/api/details.h"
#include "aws/api/names.h"
#include "aws/api/reply.h"
#include "aws/api/traffic.h"
#include "aws/expected/catalogue.h"
#include "aws/expected/claim.h"
#include "aws/expected/expected.h"
#include "aws/expected/needs.h"
#include "aws/observed/coverage.h"
#include "aws/observed/observed.h"
#include "aws/provider.h"

/* A load balancer that is looked up by name. */
struct lookup {
    const char *name;
    bool classic;
    struct balancer *found;
    struct pairs tags;
};

struct task {
    struct details_read details_read;
    bool searching;     /* by name, as the inventory may be out of date */
    bool search_failed; /* the search failed */
    struct lookups LIST_OF(struct lookup *) lookups;
};

struct read_job {
    struct cloud *cloud;
    struct cloud_job job;
    struct batch *batch;
    struct task *tasks;
    size_t count;
    bool live;
    struct node_groups node_groups;
};

#define EACH_TASK(task, read)                                                                      \
    for (struct task *task = (read)->tasks; (task) < (read)->tasks + (read)->count; (task)++)

static const struct annotations *annotations_of(const struct task *task)
{
    return task->details_read.comparison->annotations;
}

/* Copies the result into `arena`, because the next inventory frees the original. */
static struct lb_match match_from_inventory(const struct cloud *cloud, struct arena *arena,
                                            const struct annotations *annotations)
{
    struct lb_match match =
        aws_match(arena, &cloud->cluster, annotations,
                  aws_candidates(arena, cloud->inventory, annotations->service));

    for (unsigned i = 0; i < match.all.count; i++) {
        struct balancer *copy = aws_copy_balancer(arena, NULL, match.all.items[i]);

        if (match.in_use == match.all.items[i])
            match.in_use = copy;
        match.all.items[i] = copy;
    }
    return match;
}

/* Fills in both sides of the comparison. `details` is NULL if there is no load balancer to observe.
 */
static void fill_comparison(const struct cloud *cloud, struct arena *arena,
                            const struct details *details, struct comparison *comparison)
{
    aws_expect(arena, &cloud->settings, comparison->annotations, details, &comparison->want);
    if (!details)
        return;
    aws_observe(arena, details, &comparison->have);
    aws_cover(arena, details, &comparison->want, &comparison->have);
}

void aws_read_cached(struct cloud *cloud, struct arena *arena, struct comparison *comparison)
{
    struct details details = {.match = match_from_inventory(cloud, arena, comparison->annotations)};

    fill_comparison(cloud, arena, details.match.in_use ? &details : NULL, comparison);
    if (details.match.in_use)
        comparison->have.details_digest = aws_digest_of(&cloud->digests, details.match.in_use);
}

static void on_lookup_failure(const struct batch_item *item, const struct error *err)
{
    struct task *task = item->owner;
    struct lookup *lookup = item->record;

    lookup->found = NULL;
    if (err->kind == ERROR_NOT_FOUND || task->search_failed)
        return;
    task->search_failed = true;
    task->details_read.comparison->have.failure = arena_strdup(task->details_read.arena, err->text);
}

static bool fill_lookup(struct arena *arena, const struct xml *member, void *record)
{
    struct lookup *lookup = record;

    return aws_parse_balancer(arena, member, lookup->classic, &lookup->found);
}

static bool fill_owner_tags(struct arena *arena, const struct xml *member, void *record)
{
    struct lookup *lookup = record;

    lookup->tags = aws_parse_tags(arena, member);
    if (lookup->found)
        lookup->found->owner_tags = aws_owner_tags(arena, lookup->tags);
    return true;
}

static void look_up(struct read_job *read, struct task *task, const char *name, bool classic)
{
    if (!name || !aws_is_balancer_name(name))
        return;
    for (unsigned i = 0; i < task->lookups.count; i++)
        if (task->lookups.items[i]->classic == classic &&
            text_is_nocase(task->lookups.items[i]->name, name))
            return;

    struct lookup *lookup = ARENA_NEW(read->job.arena, struct lookup);

    *lookup = (struct lookup){name, classic};
    *LIST_PUSH(read->job.arena, &task->lookups) = lookup;
    aws_batch_add(read->batch,
                  (struct batch_item){classic ? OP_CLASSIC_BALANCERS : OP_BALANCERS, name,
                                      fill_lookup, lookup, on_lookup_failure, task});
}

static void look_up_known_names(struct read_job *read, struct task *task)
{
    struct arena *arena = read->job.arena;
    const struct annotations *annotations = annotations_of(task);
    struct strings addresses = annotations->service->addresses;
    const struct balancers *listed = &task->details_read.details.match.all;
    const char *uid_name = aws_uid_name(arena, annotations->service);
    bool by_uid = annotations->controller == &aws_cloud_controller;

    for (unsigned i = 0; i < listed->count; i++)
        look_up(read, task, listed->items[i]->name, listed->items[i]->classic);
    for (unsigned i = 0; i < addresses.count; i++) {
        const char *name = aws_name_in_hostname(arena, addresses.items[i]);

        look_up(read, task, name, false);
        by_uid |= text_is(name, uid_name);
    }
    if (by_uid) {
        look_up(read, task, uid_name, true);
        look_up(read, task, uid_name, false);
    }
}

/* Finds an NLB that is newer than the inventory and not in the Service's status. */
static void look_up_likely_names(struct read_job *read, struct task *task)
{
    struct arena *arena = read->job.arena;
    const struct annotations *annotations = annotations_of(task);
    const struct service *service = annotations->service;
    const char *cluster_name =
        read->cloud->cluster.names[aws_controller_kind(annotations->controller)];
    const char *own_name = pairs_get(service->annotations, KEY("name"));

    if (own_name) {
        look_up(read, task, own_name, false);
    } else if (cluster_name) {
        look_up(read, task, aws_generated_name(arena, cluster_name, service, "internal"), false);
        look_up(read, task, aws_generated_name(arena, cluster_name, service, "internet-facing"),
                false);
    }
}

static struct balancers found_by(struct arena *arena, const struct task *task)
{
    struct balancers found = {0};

    for (unsigned i = 0; i < task->lookups.count; i++)
        if (task->lookups.items[i]->found)
            *LIST_PUSH(arena, &found) = task->lookups.items[i]->found;
    return found;
}

static void finish_task(const struct read_job *read, struct task *task)
{
    struct arena *arena = read->job.arena;
    struct comparison *comparison = task->details_read.comparison;
    struct details *details = &task->details_read.details;
    struct lb *have = &comparison->have;
    const struct place *place = &read->cloud->place;
    bool present = !task->search_failed && !task->details_read.deleted && details->match.in_use;

    fill_comparison(read->cloud, arena, present ? details : NULL, comparison);
    if (present) {
        aws_digests_note_resources(&read->cloud->digests, details->match.in_use, have->resources);
        return;
    }
    if (!have->failure && place->wrong.kind != ERROR_NONE)
        have->failure = arena_strdup(arena, place->wrong.text);
    if (*place->absence_cause)
        have->absence_cause = arena_strdup(arena, place->absence_cause);
    if (have->failure) {
        lb_cover(have, FIELD_CHECKS, COVERAGE_FAILED);
    } else {
        have->existence = EXISTENCE_ABSENT;
        lb_cover(have, FIELD_CHECKS, COVERED);
    }
}

static void on_all_read(void *user)
{
    struct read_job *read = user;
    struct details_reads present = {0};

    aws_remember_untagged_groups(&read->node_groups, &read->cloud->untagged_groups);
    EACH_TASK (task, read) {
        finish_task(read, task);
        if (task->details_read.comparison->have.existence == EXISTENCE_PRESENT)
            *LIST_PUSH(read->job.arena, &present) = &task->details_read;
    }
    aws_read_traffic(read->cloud, present, read->live, &read->job);
}

static void on_listeners_read(void *user)
{
    struct read_job *read = user;

    EACH_TASK (task, read)
        aws_fetch_listener_details(read->batch, &task->details_read);
    aws_batch_send(read->batch, on_all_read, read);
}

static void match_from_lookups(const struct read_job *read, struct task *task)
{
    struct arena *arena = read->job.arena;
    struct details *details = &task->details_read.details;
    bool needed_cluster_name = details->match.needs_cluster_name;

    details->match =
        aws_match(arena, &read->cloud->cluster, annotations_of(task), found_by(arena, task));
    for (unsigned i = 0; i < task->lookups.count; i++)
        if (details->match.in_use && task->lookups.items[i]->found == details->match.in_use)
            details->tags = task->lookups.items[i]->tags;
    if (!details->match.in_use && (needed_cluster_name || details->match.needs_cluster_name))
        task->details_read.comparison->have.failure =
            "an NLB is tagged with this Service's name, and it may be another cluster's; set "
            "--cluster-name";
}

static void on_tags_read(void *user)
{
    struct read_job *read = user;

    EACH_TASK (task, read) {
        const struct service *service = annotations_of(task)->service;
        /* Nothing is compared until the controller has published an address. */
        bool unpublished = service->type == SERVICE_LOAD_BALANCER && !service->addresses.count;

        if (task->searching && !task->search_failed)
            match_from_lookups(read, task);
        if (task->search_failed || !task->details_read.details.match.in_use || unpublished)
            continue;
        aws_plan_details(read->job.arena, annotations_of(task), &task->details_read.details);
        aws_fetch_details(read->batch, &task->details_read);
    }
    aws_batch_send(read->batch, on_listeners_read, read);
}

static void on_likely_names_read(void *user)
{
    struct read_job *read = user;

    EACH_TASK (task, read)
        for (unsigned i = 0; i < task->lookups.count && !task->search_failed; i++) {
            struct lookup *lookup = task->lookups.items[i];

            if (lookup->found)
                aws_batch_add(read->batch,
                              (struct batch_item){lookup->classic ? OP_CLASSIC_TAGS : OP_TAGS,
                                                  aws_balancer_id(lookup->found), fill_owner_tags,
                                                  lookup, on_lookup_failure, task});
        }
    aws_batch_send(read->batch, on_tags_read, read);
}

static void on_known_names_read(void *user)
{
    struct read_job *read = user;

    EACH_TASK (task, read)
        if (task->searching && !task->search_failed && !found_by(read->job.arena, task).count &&
            annotations_of(task)->controller != &aws_cloud_controller)
            look_up_likely_names(read, task);
    aws_batch_send(read->batch, on_likely_names_read, read);
}

static void start_task(struct read_job *read, struct task *task, struct comparison *comparison)
{
    struct arena *arena = read->job.arena;
    const struct service *service = comparison->annotations->service;
    struct details *details = &task->details_read.details;

    task->details_read.arena = arena;
    task->details_read.comparison = comparison;
    task->details_read.node_groups = &read->node_groups;
    details->service_key = service_key(arena, service);
    details->match = match_from_inventory(read->cloud, arena, comparison->annotations);
    /* If the inventory lacks the address in the status, the load balancer may be newer than the
     * inventory. */
    task->searching = read->live || !details->match.in_use ||
                      (service->addresses.count && !details->match.in_status);
    if (task->searching)
        look_up_known_names(read, task);
}

void aws_read(struct cloud *cloud, struct comparison *comparisons, size_t count, bool live,
              const struct cloud_job *job)
{
    struct read_job *read = ARENA_NEW(job->arena, struct read_job);

    *read = (struct read_job){
        .cloud = cloud,
        .job = *job,
        .batch = aws_batch_new(&cloud->api, job),
        .tasks = arena_alloc(job->arena, count * sizeof *read->tasks),
        .count = count,
        .live = live,
        .node_groups = {.known = cloud->untagged_groups, .trusts_known = live},
    };
    for (size_t i = 0; i < count; i++)
        start_task(read, &read->tasks[i], &comparisons[i]);
    aws_batch_send(read->batch, on_known_names_read, read);
}
