/* Azure as a provider. Its lists hold every detail, so the inventory answers for all Services, and
 * a read calls only for what a match says is still needed. */
#include <stdlib.h>

#include "api.h"
#include "expected.h"
#include "lbdrift/memory.h"
#include "observed.h"
#include "orphans.h"

enum {
    BATCH_SIZE = 50,
    MOST_READ_BY_ID = 4, /* Services in a read; more are cheaper with lists of public IPs */
    MOST_OTHER_GROUPS = 50,
};

/* Reads that began with it keep it alive. */
struct inventory {
    struct arena *arena;
    struct view *view;
    unsigned holders;
};

struct azure {
    struct arena *arena;
    struct azure_config config;
    struct identity *identity;
    struct http_client *client;
    struct inventory *inventory;
    char *learnt_name; /* kept when the last Service that showed it has gone */
};

static struct azure *azure_of(struct cloud *cloud)
{
    return (struct azure *)cloud;
}

static const char *cluster_name(const struct azure *azure)
{
    return azure->config.cluster_name ? azure->config.cluster_name : azure->learnt_name;
}

static void release(void *argument)
{
    struct inventory *inventory = argument;
    if (inventory && --inventory->holders == 0)
        arena_free(inventory->arena);
}

static void hold_for_job(struct inventory *inventory, const struct cloud_job *job)
{
    inventory->holders++;
    arena_on_free(job->arena, release, inventory);
}

static struct claim claim(const struct service *service)
{
    if (service->type != SERVICE_LOAD_BALANCER)
        return (struct claim){CLAIM_NONE};
    if (service->load_balancer_class)
        return (struct claim){CLAIM_FOREIGN};
    /* Its load balancer has other names, so it would seem to be missing. */
    if (strings_have(service->finalizers, "servicegateway.azure.com/service-cleanup"))
        return (struct claim){CLAIM_FOREIGN,
                              .foreign_reason =
                                  "Azure's Service Gateway serves it, which lbdrift does not know"};
    struct claim claim = {CLAIM_ASKED, &azure_controller};
    /* Adding the finalizer is the first thing that the controller does. */
    if (!service->addresses.count &&
        !strings_have(service->finalizers, "service.kubernetes.io/load-balancer-cleanup")) {
        claim.unclaimed_cause = "no controller has claimed the Service";
        claim.unclaimed_fix = "check that Azure's cloud-controller-manager is running, with its "
                              "service controller on, and read its log";
    }
    return claim;
}

static void expect(struct arena *arena, struct annotations *annotations, struct lb *want)
{
    azure_expect(arena, annotations, &(struct azure_config){0}, &(struct matched){0}, want);
}

static void close_cloud(struct cloud *cloud)
{
    struct azure *azure = azure_of(cloud);
    release(azure->inventory);
    if (azure->client)
        http_client_free(azure->client);
    identity_free(azure->identity);
    free(azure->learnt_name);
    arena_free(azure->arena);
}

static struct cloud *open_cloud(struct loop *loop, const struct cloud_hints *hints,
                                struct rate_limiter *rate_limiter, struct call_stats *call_stats,
                                struct error *err)
{
    struct arena *arena = arena_new();
    struct azure *azure = ARENA_NEW(arena, struct azure);
    azure->arena = arena;
    if (azure_config_load(arena, hints, &azure->config, err))
        azure->identity = azure_identity_new(loop, &azure->config.login, err);
    if (!azure->identity) {
        arena_free(arena);
        return NULL;
    }
    azure->client =
        http_client_new(loop, &(struct http_client_options){.identity = azure->identity,
                                                            .rate_limiter = rate_limiter,
                                                            .call_stats = call_stats,
                                                            .classify = arm_classify});
    return (struct cloud *)azure;
}

static struct arm_reader reader_for(const struct azure *azure, const struct cloud_job *job,
                                    struct view *view, loop_fn *idle, void *user)
{
    return (struct arm_reader){azure->client, azure->config.endpoint, job->group, view, idle, user};
}

struct stocktaking {
    struct azure *azure;
    struct cloud_job job;
    struct inventory *inventory;
    struct arm_reader reader;
    struct witnesses witnesses;
    struct strings link_groups;
};

static struct target own_public_ips(const struct azure_config *config)
{
    return (struct target){ARM_PUBLIC_IP, config->subscription, config->group};
}

/* Without this list there is no inventory. The others only leave their checks open. */
static bool check_list(const struct stocktaking *stock, struct target target, struct error *err)
{
    const struct lookup *lookup = view_lookup(stock->inventory->view, stock->job.arena, target);
    return lookup->outcome == OUTCOME_READ ||
           error_set(err, lookup->failure_kind, "%s", lookup->failure);
}

static void adopt_inventory(struct stocktaking *stock)
{
    struct azure *azure = stock->azure;
    struct arena *scratch = arena_new();
    const char *name =
        azure_cluster_name(scratch, &azure->config, stock->inventory->view, stock->witnesses);
    if (name) {
        free(azure->learnt_name);
        azure->learnt_name = memory_strdup(name);
    }
    arena_free(scratch);
    release(azure->inventory);
    azure->inventory = stock->inventory;
    azure->inventory->holders++;
}

static void look_up_details(struct stocktaking *stock)
{
    const struct azure_config *config = &stock->azure->config;
    struct targets ip_groups = stock->inventory->view->ip_groups;
    arm_look_up(&stock->reader, azure_firewall_target(config));
    for (unsigned i = 0; i < ip_groups.count && i < MOST_OTHER_GROUPS; i++)
        arm_look_up(&stock->reader, ip_groups.items[i]);
    for (unsigned i = 0; i < stock->link_groups.count; i++)
        arm_look_up(&stock->reader,
                    (struct target){ARM_LINK, config->subscription, stock->link_groups.items[i]});
}

static void advance_inventory(void *user)
{
    struct stocktaking *stock = user;
    const struct azure_config *config = &stock->azure->config;
    struct error err = {0};
    if (!check_list(stock, azure_balancer_list(config), &err)) {
        stock->job.done(stock->job.user, &err);
        return;
    }
    /* After the load balancers: the controller makes a public IP before the frontend on it. */
    arm_look_up(&stock->reader, own_public_ips(config));
    look_up_details(stock);
    if (stock->reader.pending)
        return;
    bool whole = check_list(stock, own_public_ips(config), &err);
    if (whole)
        adopt_inventory(stock);
    stock->job.done(stock->job.user, whole ? NULL : &err);
}

static void note_service(struct stocktaking *stock, const struct service *service)
{
    struct arena *arena = stock->job.arena;
    if (claim(service).kind != CLAIM_ASKED)
        return;
    if (!stock->azure->config.cluster_name)
        *LIST_PUSH(arena, &stock->witnesses) = azure_witness(arena, service);
    const char *group = plain_text(arena, pairs_get(service->annotations, KEY_LINK_GROUP));
    if (arm_name_possible(group) && stock->link_groups.count <= MOST_OTHER_GROUPS &&
        !strings_have_nocase(stock->link_groups, group))
        strings_add(arena, &stock->link_groups, group);
}

static void take_inventory(struct cloud *cloud, struct services services,
                           const struct cloud_job *job)
{
    struct azure *azure = azure_of(cloud);
    struct arena *arena = arena_new();
    struct inventory *inventory = ARENA_NEW(arena, struct inventory);
    *inventory = (struct inventory){arena, view_new(arena, NULL)};
    hold_for_job(inventory, job);

    struct stocktaking *stock = ARENA_NEW(job->arena, struct stocktaking);
    *stock = (struct stocktaking){
        azure, *job, inventory, reader_for(azure, job, inventory->view, advance_inventory, stock)};
    strings_add(job->arena, &stock->link_groups, azure->config.link_group);
    for (unsigned i = 0; i < services.count; i++)
        note_service(stock, services.items[i]);
    arm_look_up(&stock->reader, azure_balancer_list(&azure->config));
}

static void read_cached(struct cloud *cloud, struct arena *arena, struct comparison *comparison)
{
    struct azure *azure = azure_of(cloud);
    const struct view *view = azure->inventory->view;
    struct search search = {&azure->config, cluster_name(azure), view, view};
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

static void read_services(struct cloud *cloud, struct comparison *comparisons, size_t count,
                          bool live, const struct cloud_job *job)
{
    struct azure *azure = azure_of(cloud);
    const struct view *known = azure->inventory->view;
    hold_for_job(azure->inventory, job);
    struct view *view = view_new(job->arena, live ? NULL : known);
    struct batch *batch = ARENA_NEW(job->arena, struct batch);
    *batch = (struct batch){
        .job = *job,
        .search = {&azure->config, arena_strdup(job->arena, cluster_name(azure)), view, known,
                   .by_id = live && count <= MOST_READ_BY_ID},
        .reader = reader_for(azure, job, view, advance_read, batch),
        .comparisons = comparisons,
        .finished = arena_alloc(job->arena, count * sizeof(bool)),
        .count = count,
    };
    http_group_defer(job->group, advance_read, batch);
}

static bool find_orphans(struct cloud *cloud, struct arena *arena, struct services services,
                         struct orphans *orphans, struct error *err)
{
    const struct azure *azure = azure_of(cloud);
    return azure_find_orphans(arena, &azure->config, cluster_name(azure), azure->inventory->view,
                              services, orphans, err);
}

extern const struct provider azure_provider;
const struct provider azure_provider = {
    .id = "azure",
    .catalogue = &azure_catalogue,
    .flags = azure_flags,
    .batch_size = BATCH_SIZE,
    .claim = claim,
    .expect = expect,
    .recognise = azure_recognise,
    .open = open_cloud,
    .close = close_cloud,
    .take_inventory = take_inventory,
    .read_cached = read_cached,
    .read = read_services,
    .find_orphans = find_orphans,
};
