#include "azure/provider.h"

#include <stdlib.h>

#include "azure/api/inventory.h"
#include "azure/api/network_cache.h"
#include "azure/expected/expected.h"
#include "azure/observed/orphans.h"

enum { BATCH_SIZE = 50 };

struct azure *azure_of(struct cloud *cloud)
{
    return (struct azure *)cloud;
}

const char *azure_cluster_name(const struct azure *azure)
{
    return azure->settings.cluster_name ? azure->settings.cluster_name
                                        : azure->detected_cluster_name;
}

static void expect(struct arena *arena, struct annotations *annotations, struct lb *want)
{
    azure_expect(arena, annotations, &(struct azure_settings){0}, &(struct match_result){0}, want);
}

/* A public IP's DNS label, in the public, US Government and China clouds. */
static bool is_balancer_host(const char *host)
{
    return text_ends(host, ".cloudapp.azure.com") ||
           text_ends(host, ".cloudapp.usgovcloudapi.net") ||
           text_ends(host, ".cloudapp.chinacloudapi.cn");
}

static void close_cloud(struct cloud *cloud)
{
    struct azure *azure = azure_of(cloud);
    azure_inventory_release(azure->inventory);
    azure_inventory_release(azure->unfinished);
    network_cache_release(azure->network);
    if (azure->client)
        http_client_free(azure->client);
    identity_free(azure->identity);
    free(azure->detected_cluster_name);
    arena_free(azure->arena);
}

static struct cloud *open_cloud(struct loop *loop, const struct cloud_hints *hints,
                                struct rate_limiter *rate_limiter, struct call_stats *call_stats,
                                struct error *err)
{
    struct arena *arena = arena_new();
    struct azure *azure = ARENA_NEW(arena, struct azure);
    azure->arena = arena;
    denials_init(&azure->denials, arena);
    if (azure_settings_load(arena, hints, &azure->settings, err))
        azure->identity = azure_identity_new(loop, &azure->settings.login, err);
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

struct arm_reader azure_reader(const struct azure *azure, const struct cloud_job *job,
                               struct resource_set *resources, loop_fn *on_idle, void *user)
{
    return (struct arm_reader){
        azure->client, azure->settings.endpoint, job->group, resources, on_idle, user};
}

static bool find_orphans(struct cloud *cloud, struct arena *arena, struct services services,
                         struct orphans *orphans, struct error *err)
{
    const struct azure *azure = azure_of(cloud);
    return azure_find_orphans(arena, &azure->settings, azure_cluster_name(azure),
                              azure->inventory->resources, services, orphans, err);
}

static void located(void *user)
{
    const struct cloud_job *job = user;
    job->done(job->user, NULL);
}

static void locate(struct cloud *cloud, struct cloud_location *location,
                   const struct cloud_job *job)
{
    const struct azure_settings *settings = &azure_of(cloud)->settings;
    location->subscription = arena_strdup(job->arena, settings->subscription);
    location->resource_group = arena_strdup(job->arena, settings->balancer_group);
    http_group_defer(job->group, located, (void *)job);
}

const struct provider azure_provider = {
    .id = "azure",
    .catalogue = &azure_catalogue,
    .flags = azure_flags,
    .batch_size = BATCH_SIZE,
    .claim = azure_claim,
    .expect = expect,
    .is_balancer_host = is_balancer_host,
    .recognise = azure_recognise,
    .open = open_cloud,
    .close = close_cloud,
    .locate = locate,
    .take_inventory = azure_take_inventory,
    .read_cached = azure_read_cached,
    .read = azure_read,
    .find_orphans = find_orphans,
};
