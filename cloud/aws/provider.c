#include "aws/provider.h"

#include "aws/api/read.h"
#include "aws/auth/credentials.h"
#include "aws/auth/sts.h"
#include "aws/expected/catalogue.h"
#include "aws/expected/claim.h"
#include "aws/expected/expected.h"
#include "aws/observed/host_names.h"
#include "aws/observed/orphans.h"

/* A multiple of the 20 ARNs that one call takes. */
enum { BATCH_SIZE = 60 };

static void close_cloud(struct cloud *cloud)
{
    http_client_free(cloud->role_client);
    identity_free(cloud->role_identity);
    http_client_free(cloud->client);
    aws_digests_free(&cloud->digests);
    aws_inventory_progress_free(&cloud->progress);
    identity_free(cloud->identity);
    if (cloud->inventory)
        arena_free(cloud->inventory->arena);
    aws_vpc_cache_release(cloud->traffic.cache);
    arena_free(cloud->arena);
}

static bool set_up(struct cloud *cloud, struct loop *loop, const struct cloud_hints *hints,
                   struct http_client_options *options, struct error *err)
{
    struct api *api = &cloud->api;
    struct aws_profile profile;

    if (!aws_profile_load(cloud->arena, hints, &profile, err) ||
        !aws_settings_load(cloud->arena, hints, &profile, &cloud->settings, err))
        return false;
    api->region = cloud->settings.region;
    for (enum aws_service service = AWS_ELB; service <= AWS_EC2; service++) {
        api->endpoints[service] = aws_endpoint(cloud->arena, &profile, service, api->region, err);
        if (!api->endpoints[service])
            return false;
    }
    /* Only a role cannot do without STS. */
    api->endpoints[AWS_STS] = aws_endpoint(cloud->arena, &profile, AWS_STS, api->region, err);
    if (!api->endpoints[AWS_STS] && cloud->settings.role_arn)
        return false;
    api->page_sizes = arena_alloc(cloud->arena, OP_COUNT * sizeof *api->page_sizes);
    aws_profile_warn_of_override(hints, &profile);
    cloud->identity = aws_identity_new(loop, hints, api->region, err);
    if (!cloud->identity)
        return false;
    options->identity = cloud->identity;
    aws_profile_http_options(&profile, options);
    api->client = cloud->client = http_client_new(loop, options);
    if (cloud->settings.role_arn) {
        cloud->role_identity = aws_role_identity_new(loop, api, cloud->settings.role_arn, *options);
        options->identity = cloud->role_identity;
        cloud->role_client = http_client_new(loop, options);
    }
    return true;
}

static struct cloud *open_cloud(struct loop *loop, const struct cloud_hints *hints,
                                struct rate_limiter *rate_limiter, struct call_stats *call_stats,
                                struct error *err)
{
    struct http_client_options options = {
        .rate_limiter = rate_limiter, .call_stats = call_stats, .classify = aws_classify};
    struct arena *arena = arena_new();
    struct cloud *cloud = ARENA_NEW(arena, struct cloud);

    cloud->arena = arena;
    if (set_up(cloud, loop, hints, &options, err))
        return cloud;
    close_cloud(cloud);
    return NULL;
}

static void expect_offline(struct arena *arena, struct annotations *annotations, struct lb *want)
{
    aws_expect(arena, &(struct settings){0}, annotations, NULL, want);
}

static bool find_orphans(struct cloud *cloud, struct arena *arena, struct services services,
                         struct orphans *orphans, struct error *err)
{
    return aws_find_orphans(arena, &cloud->settings, &cloud->cluster, cloud->inventory, services,
                            orphans, err);
}

static const struct cloud_flag flags[] = {
    {"region", "REGION", "The cluster's AWS region; by default that of its Nodes.",
     aws_check_region},
    {0},
};

const struct provider aws_provider = {
    .id = "aws",
    .catalogue = &aws_catalogue,
    .flags = flags,
    .batch_size = BATCH_SIZE,
    .claim = aws_claim,
    .expect = expect_offline,
    .is_balancer_host = aws_is_balancer_host,
    .recognise = aws_recognise,
    .open = open_cloud,
    .close = close_cloud,
    .locate = aws_locate,
    .take_inventory = aws_take_inventory,
    .read_cached = aws_read_cached,
    .read = aws_read,
    .find_orphans = find_orphans,
};
