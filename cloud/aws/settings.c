#include "aws/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "aws/api/endpoint.h"
#include "aws/auth/ini.h"
#include "aws/auth/sts.h"

static bool exec_is_aws(const struct cloud_hints *hints)
{
    struct strings words = hints->exec_words;

    for (unsigned i = 0; i < words.count; i++)
        if (text_ends(words.items[i], "aws-iam-authenticator"))
            return true;
    return strings_have(words, "eks") && strings_have(words, "get-token");
}

/* "us-east-1a" and the Local Zone "us-west-2-lax-1a": the region ends with the first number. */
static const char *region_of_zone(struct arena *arena, const char *zone)
{
    if (!zone)
        return NULL;

    size_t length = strcspn(zone, "0123456789/");
    struct error unused;

    if (!isdigit((unsigned char)zone[length]))
        return NULL;

    const char *region = arena_strndup(arena, zone, length + strspn(zone + length, "0123456789"));

    /* A providerID may lack its zone, and an instance's id has one hyphen. */
    return text_split(arena, region, "-").count >= 3 && aws_check_region(region, &unused) ? region
                                                                                          : NULL;
}

/* A providerID is "aws:///ZONE/INSTANCE". */
static const char *region_of_nodes(struct arena *arena, const struct cloud_hints *hints)
{
    const char *region = NULL;

    for (unsigned i = 0; i < hints->provider_ids.count && !region; i++) {
        const char *id = hints->provider_ids.items[i];

        if (text_starts(id, "aws:"))
            region = region_of_zone(arena, id + 4 + strspn(id + 4, "/"));
    }
    if (region)
        return region;
    return region_of_zone(arena, pairs_get(hints->node_labels, "topology.kubernetes.io/region"));
}

/* "https://ID.gr7.REGION.eks.amazonaws.com", or dual-stack "https://ID.gr7.REGION.api.aws". */
static const char *region_of_server(struct arena *arena, const char *url)
{
    struct strings labels = text_split(arena, text_lower(arena, url ? url : ""), "./:");

    for (unsigned i = 1; i + 1 < labels.count; i++) {
        const char *label = labels.items[i], *next = labels.items[i + 1];

        if ((text_is(label, "eks") && text_is(next, "amazonaws")) ||
            (text_is(label, "api") && (text_is(next, "aws") || text_is(next, "amazonwebservices"))))
            return region_of_zone(arena, labels.items[i - 1]);
    }
    return NULL;
}

/* `aws eks update-kubeconfig` names the cluster "arn:aws:eks:REGION:ACCOUNT:cluster/NAME". */
static const char *cluster_arn(const struct cloud_hints *hints)
{
    const char *name = hints->kubeconfig_cluster;

    return text_starts(name, "arn:") && text_has(name, ":eks:") ? name : NULL;
}

const char *aws_region_of_cluster(struct arena *arena, const struct cloud_hints *hints)
{
    struct strings arn = text_split(arena, cluster_arn(hints), ":");
    const char *region =
        text_first(region_of_nodes(arena, hints), region_of_server(arena, hints->api_server_url));

    return text_first(region, arn.count > 3 ? region_of_zone(arena, arn.items[3]) : NULL);
}

/* "NAME.REGION.elb.amazonaws.com" is classic, and "NAME.elb.REGION.amazonaws.com" is an NLB. */
const char *aws_region_of_hostname(struct arena *arena, const char *hostname)
{
    struct strings labels = text_split(arena, text_lower(arena, hostname), ".");

    for (unsigned i = 1; i + 2 < labels.count; i++) {
        if (!text_is(labels.items[i], "elb"))
            continue;
        if (text_is(labels.items[i + 1], "amazonaws"))
            return i > 1 ? region_of_zone(arena, labels.items[i - 1]) : NULL;
        if (text_is(labels.items[i + 2], "amazonaws"))
            return region_of_zone(arena, labels.items[i + 1]);
    }
    return NULL;
}

const char *aws_account_of_kubeconfig(struct arena *arena, const struct cloud_hints *hints)
{
    static const char *const role_options[] = {"--role-arn", "--role", "-r", NULL};
    const char *arn = cluster_arn(hints);

    for (const char *const *option = role_options; *option && exec_is_aws(hints); option++)
        arn = text_first(arn, cloud_hints_plugin_option(hints, *option));
    return aws_account_in_arn(arena, arn);
}

/* The cluster's own data wins over a laptop's default region, in which every load balancer would
 * seem to be missing. */
static const char *find_region(struct arena *arena, const struct cloud_hints *hints,
                               const struct aws_profile *profile, struct ini config)
{
    const char *region = pairs_get(hints->flags, "region");

    region = text_first(region, ini_get(config, "Global", "Region"));
    region = text_first(region, region_of_zone(arena, ini_get(config, "Global", "Zone")));
    region = text_first(region, aws_region_of_cluster(arena, hints));
    if (exec_is_aws(hints)) {
        region = text_first(region, cloud_hints_plugin_option(hints, "--region"));
        region = text_first(region, pairs_get(hints->exec_environment, "AWS_REGION"));
        region = text_first(region, pairs_get(hints->exec_environment, "AWS_DEFAULT_REGION"));
    }
    return arena_strdup(arena, text_first(region, aws_profile_region(profile)));
}

static void find_cluster_name(struct arena *arena, const struct cloud_hints *hints,
                              struct ini config, struct settings *settings)
{
    const char *name = hints->cluster_name;

    name = text_first(name, ini_get(config, "Global", "KubernetesClusterID"));
    name = text_first(name, ini_get(config, "Global", "KubernetesClusterTag"));
    if (!name && exec_is_aws(hints)) {
        name = text_first(cloud_hints_plugin_option(hints, "--cluster-name"),
                          cloud_hints_plugin_option(hints, "--cluster-id"));
        name = text_first(name, cloud_hints_plugin_option(hints, "-i"));
        settings->cluster_name_guessed = name != NULL;
    }
    settings->cluster_name = arena_strdup(arena, name);
}

static bool read_config(struct arena *arena, const char *path, struct ini *config,
                        struct error *err)
{
    if (!ini_read(arena, path, INI_GCFG, config, err))
        return false;
    for (unsigned i = 0; i < config->count; i++)
        if (text_is_nocase(config->items[i].section, "Global"))
            return true;
    /* Some installers give the controller an empty file. */
    return !config->count ||
           error_set(err, ERROR_INVALID,
                     "%s has no [Global] section; it must be the AWS cloud controller's config",
                     path);
}

bool aws_settings_load(struct arena *arena, const struct cloud_hints *hints,
                       const struct aws_profile *profile, struct settings *settings,
                       struct error *err)
{
    struct ini config = {0};

    if (hints->config_file && !read_config(arena, hints->config_file, &config, err))
        return error_wrap(err, "--cloud-config");

    const char *probe_mode = ini_get(config, "Global", "ClusterServiceLoadBalancerHealthProbeMode");
    const char *port = ini_get(config, "Global", "ClusterServiceSharedLoadBalancerHealthProbePort");
    const char *path = ini_get(config, "Global", "ClusterServiceSharedLoadBalancerHealthProbePath");

    *settings = (struct settings){
        .region = find_region(arena, hints, profile, config),
        .role_arn = text_first(ini_get(config, "Global", "RoleARN"), NULL),
        .classic_group = text_first(ini_get(config, "Global", "ElbSecurityGroup"), NULL),
        .has_config = hints->config_file != NULL,
        .manages_nlb_groups = text_is(ini_get(config, "Global", "NLBSecurityGroupMode"), "Managed"),
        .always_shared_probe = text_is(probe_mode, "Shared"),
        .never_shared_probe = hints->config_file && !text_is(probe_mode, "Shared"),
        .shared_probe_port = text_is(port, "0") ? NULL : text_first(port, NULL),
        .shared_probe_path = text_first(path, NULL),
    };
    find_cluster_name(arena, hints, config, settings);
    if (settings->role_arn && !aws_account_in_arn(arena, settings->role_arn))
        return error_set(err, ERROR_INVALID, "--cloud-config: RoleARN is not the ARN of a role");
    if (!settings->region)
        return error_set(err, ERROR_INVALID,
                         "cannot tell the cluster's AWS region; set --region or AWS_REGION");
    return aws_check_region(settings->region, err) ||
           error_wrap(err, "set --region to the cluster's AWS region");
}

static bool config_is_aws(struct arena *arena, const char *path)
{
    struct ini config = {0};
    struct error unused;

    return path && read_config(arena, path, &config, &unused) && config.count;
}

static bool environment_is_aws(void)
{
    static const char *const variables[] = {
        "AWS_REGION",  "AWS_DEFAULT_REGION", "AWS_ACCESS_KEY_ID",
        "AWS_PROFILE", "AWS_ROLE_ARN",       "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        NULL,
    };

    for (const char *const *variable = variables; *variable; variable++)
        if (!text_empty(getenv(*variable)))
            return true;
    return false;
}

static bool nodes_are_aws(const struct cloud_hints *hints)
{
    for (unsigned i = 0; i < hints->provider_ids.count; i++)
        if (text_starts(hints->provider_ids.items[i], "aws:"))
            return true;
    return false;
}

unsigned aws_recognise(const struct cloud_hints *hints)
{
    struct arena *arena = arena_new();
    unsigned certainty = 0;

    if (pairs_get(hints->flags, "region") || config_is_aws(arena, hints->config_file))
        certainty = 4;
    else if (nodes_are_aws(hints))
        certainty = 3;
    else if (region_of_server(arena, hints->api_server_url) || exec_is_aws(hints))
        certainty = 2;
    else if (environment_is_aws())
        certainty = 1;
    arena_free(arena);
    return certainty;
}
