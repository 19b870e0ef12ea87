/* The job that reads some Services' load balancers: find them, then their details. */
#include "catalogue.h"
#include "details.h"
#include "expected.h"
#include "state.h"

/* A load balancer that is asked for by name. */
struct lookup {
    const char *name;
    bool classic;
    struct balancer *found;
    struct pairs tags;
};

struct task {
    struct survey survey;
    bool searching; /* the inventory is not trusted */
    bool lost;      /* the search failed */
    struct lookups LIST_OF(struct lookup *) lookups;
};

struct batch {
    struct cloud *cloud;
    struct cloud_job job;
    struct fetcher *fetcher;
    struct task *tasks;
    size_t count;
    bool live;
    struct security_groups node_groups;
};

#define EACH_TASK(task, batch)                                                                     \
    for (struct task *task = (batch)->tasks; (task) < (batch)->tasks + (batch)->count; (task)++)

static const struct annotations *request_of(const struct task *task)
{
    return task->survey.comparison->annotations;
}

/* In `arena`, so that the next inventory cannot disturb it. */
static struct pairing pair_from_inventory(const struct cloud *cloud, struct arena *arena,
                                          const struct annotations *annotations)
{
    struct pairing pairing =
        aws_pair(arena, &cloud->cluster, annotations,
                 aws_candidates(arena, cloud->inventory, annotations->service));

    for (unsigned i = 0; i < pairing.all.count; i++) {
        struct balancer *copy = aws_copy_balancer(arena, NULL, pairing.all.items[i]);

        if (pairing.in_use == pairing.all.items[i])
            pairing.in_use = copy;
        pairing.all.items[i] = copy;
    }
    return pairing;
}

void aws_glance(struct cloud *cloud, struct arena *arena, struct comparison *comparison)
{
    struct site site = {.pairing = pair_from_inventory(cloud, arena, comparison->annotations)};

    if (site.pairing.in_use)
        aws_observe(arena, &site, &comparison->have);
    aws_expect(arena, &cloud->settings, comparison->annotations, site.pairing.in_use ? &site : NULL,
               &comparison->want);
}

static void on_lookup_failure(const struct fetch *fetch, const struct error *err)
{
    struct task *task = fetch->owner;
    struct lookup *lookup = fetch->record;

    lookup->found = NULL;
    if (err->kind == ERROR_NOT_FOUND || task->lost)
        return;
    task->lost = true;
    task->survey.comparison->have.failure = arena_strdup(task->survey.arena, err->text);
}

static bool fill_lookup(struct arena *arena, const struct xml *member, void *record)
{
    struct lookup *lookup = record;

    return aws_parse_balancer(arena, member, lookup->classic, &lookup->found);
}

static bool fill_marks(struct arena *arena, const struct xml *member, void *record)
{
    struct lookup *lookup = record;

    lookup->tags = aws_parse_tags(arena, member);
    if (lookup->found)
        lookup->found->marks = aws_marks(arena, lookup->tags);
    return true;
}

static void look_up(struct batch *batch, struct task *task, const char *name, bool classic)
{
    if (!name || !aws_is_balancer_name(name))
        return;
    for (unsigned i = 0; i < task->lookups.count; i++)
        if (task->lookups.items[i]->classic == classic &&
            text_is_nocase(task->lookups.items[i]->name, name))
            return;

    struct lookup *lookup = ARENA_NEW(batch->job.arena, struct lookup);

    *lookup = (struct lookup){name, classic};
    *LIST_PUSH(batch->job.arena, &task->lookups) = lookup;
    aws_fetch(batch->fetcher, (struct fetch){classic ? OP_CLASSIC_BALANCERS : OP_BALANCERS, name,
                                             fill_lookup, lookup, on_lookup_failure, task});
}

static void look_up_known_names(struct batch *batch, struct task *task)
{
    struct arena *arena = batch->job.arena;
    const struct annotations *annotations = request_of(task);
    struct strings addresses = annotations->service->addresses;
    const struct balancers *listed = &task->survey.site.pairing.all;
    const char *uid_name = aws_uid_name(arena, annotations->service);
    bool by_uid = annotations->controller == &aws_cloud_controller;

    for (unsigned i = 0; i < listed->count; i++)
        look_up(batch, task, listed->items[i]->name, listed->items[i]->classic);
    for (unsigned i = 0; i < addresses.count; i++) {
        const char *name = aws_name_in_hostname(arena, addresses.items[i]);

        look_up(batch, task, name, false);
        by_uid |= text_is(name, uid_name);
    }
    if (by_uid) {
        look_up(batch, task, uid_name, true);
        look_up(batch, task, uid_name, false);
    }
}

/* For an NLB that is newer than the inventory, and that no status names. */
static void look_up_likely_names(struct batch *batch, struct task *task)
{
    struct arena *arena = batch->job.arena;
    const struct annotations *annotations = request_of(task);
    const struct service *service = annotations->service;
    const char *cluster_name = batch->cloud->cluster.names[aws_maker(annotations->controller)];
    const char *own_name = pairs_get(service->annotations, KEY("name"));

    if (own_name) {
        look_up(batch, task, own_name, false);
    } else if (cluster_name) {
        look_up(batch, task, aws_generated_name(arena, cluster_name, service, "internal"), false);
        look_up(batch, task, aws_generated_name(arena, cluster_name, service, "internet-facing"),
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

static void conclude(const struct batch *batch, struct task *task)
{
    struct arena *arena = batch->job.arena;
    struct comparison *comparison = task->survey.comparison;
    struct site *site = &task->survey.site;
    struct lb *have = &comparison->have;
    bool present = !task->lost && !task->survey.vanished && site->pairing.in_use;

    if (present) {
        aws_observe(arena, site, have);
    } else if (have->failure) {
        lb_cover(have, FIELD_CHECKS, COVERAGE_FAILED);
    } else {
        have->existence = EXISTENCE_ABSENT;
        lb_cover(have, FIELD_CHECKS, COVERED);
    }
    aws_expect(arena, &batch->cloud->settings, comparison->annotations, present ? site : NULL,
               &comparison->want);
}

static void on_all_read(void *user)
{
    struct batch *batch = user;

    EACH_TASK (task, batch)
        conclude(batch, task);
    batch->job.done(batch->job.user, NULL);
}

static void on_listeners_read(void *user)
{
    struct batch *batch = user;

    EACH_TASK (task, batch)
        aws_fetch_listener_details(batch->fetcher, &task->survey);
    aws_fetch_all(batch->fetcher, on_all_read, batch);
}

static void pair_from_lookups(const struct batch *batch, struct task *task)
{
    struct arena *arena = batch->job.arena;
    struct site *site = &task->survey.site;
    bool had_namesakes = site->pairing.needs_cluster_name;

    site->pairing =
        aws_pair(arena, &batch->cloud->cluster, request_of(task), found_by(arena, task));
    for (unsigned i = 0; i < task->lookups.count; i++)
        if (site->pairing.in_use && task->lookups.items[i]->found == site->pairing.in_use)
            site->tags = task->lookups.items[i]->tags;
    if (!site->pairing.in_use && (had_namesakes || site->pairing.needs_cluster_name))
        task->survey.comparison->have.failure =
            "an NLB is tagged with this Service's name, and it may be another cluster's; set "
            "--cluster-name";
}

static void on_tags_read(void *user)
{
    struct batch *batch = user;

    EACH_TASK (task, batch) {
        const struct service *service = request_of(task)->service;
        /* Nothing is compared until the controller has published an address. */
        bool half_made = service->type == SERVICE_LOAD_BALANCER && !service->addresses.count;

        if (task->searching && !task->lost)
            pair_from_lookups(batch, task);
        if (task->lost || !task->survey.site.pairing.in_use || half_made)
            continue;
        aws_plan_details(batch->job.arena, request_of(task), &task->survey.site);
        aws_fetch_details(batch->fetcher, &task->survey, &batch->node_groups);
    }
    aws_fetch_all(batch->fetcher, on_listeners_read, batch);
}

static void on_likely_names_read(void *user)
{
    struct batch *batch = user;

    EACH_TASK (task, batch)
        for (unsigned i = 0; i < task->lookups.count && !task->lost; i++) {
            struct lookup *lookup = task->lookups.items[i];

            if (lookup->found)
                aws_fetch(batch->fetcher,
                          (struct fetch){lookup->classic ? OP_CLASSIC_TAGS : OP_TAGS,
                                         aws_balancer_id(lookup->found), fill_marks, lookup,
                                         on_lookup_failure, task});
        }
    aws_fetch_all(batch->fetcher, on_tags_read, batch);
}

static void on_known_names_read(void *user)
{
    struct batch *batch = user;

    EACH_TASK (task, batch)
        if (task->searching && !task->lost && !found_by(batch->job.arena, task).count &&
            request_of(task)->controller != &aws_cloud_controller)
            look_up_likely_names(batch, task);
    aws_fetch_all(batch->fetcher, on_likely_names_read, batch);
}

static void start_task(struct batch *batch, struct task *task, struct comparison *comparison)
{
    struct arena *arena = batch->job.arena;
    const struct service *service = comparison->annotations->service;
    struct site *site = &task->survey.site;

    task->survey.arena = arena;
    task->survey.comparison = comparison;
    site->service_key = aws_service_key(arena, service);
    site->pairing = pair_from_inventory(batch->cloud, arena, comparison->annotations);
    /* A status that the inventory does not know may be newer than it. */
    task->searching = batch->live || !site->pairing.in_use ||
                      (service->addresses.count && !site->pairing.in_status);
    if (task->searching)
        look_up_known_names(batch, task);
}

void aws_read(struct cloud *cloud, struct comparison *comparisons, size_t count, bool live,
              const struct cloud_job *job)
{
    struct batch *batch = ARENA_NEW(job->arena, struct batch);

    *batch = (struct batch){
        .cloud = cloud,
        .job = *job,
        .fetcher = aws_fetcher_new(&cloud->api, job),
        .tasks = arena_alloc(job->arena, count * sizeof *batch->tasks),
        .count = count,
        .live = live,
    };
    for (size_t i = 0; i < count; i++)
        start_task(batch, &batch->tasks[i], &comparisons[i]);
    aws_fetch_all(batch->fetcher, on_known_names_read, batch);
}
