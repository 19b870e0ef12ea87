#include "aws/api/endpoint.h"

#include <string.h>

static const struct {
    const char *label, *variable;
} services[] = {
    [AWS_ELB] = {"elasticloadbalancing", "AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING"},
    [AWS_ELBV2] = {"elasticloadbalancing", "AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING_V2"},
    [AWS_EC2] = {"ec2", "AWS_ENDPOINT_URL_EC2"},
    [AWS_STS] = {"sts", "AWS_ENDPOINT_URL_STS"},
};

static const struct partition {
    const char *region_prefix;
    const char *suffix, *dual_stack_suffix; /* NULL in the isolated partitions */
    bool always_fips;                       /* except for its dual-stack endpoints */
} partitions[] = {
    {"cn-", "amazonaws.com.cn", "api.amazonwebservices.com.cn"},
    {"eusc-", "amazonaws.eu", "api.amazonwebservices.eu"},
    {"us-gov-", "amazonaws.com", "api.aws", true},
    {"us-iso"},
    {"eu-iso"},
    {"", "amazonaws.com", "api.aws"},
};

bool aws_check_region(const char *region, struct error *err)
{
    if (!text_empty(region) && strlen(region) < 64 && *region != '-' && !text_ends(region, "-") &&
        !region[strspn(region, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return true;
    struct arena *arena = arena_new();
    error_set(err, ERROR_INVALID, "%s is not an AWS region such as us-east-1",
              text_quote(arena, region ? region : ""));
    arena_free(arena);
    return false;
}

/* Returns the name of the setting and the URL that it gives. */
static struct pair configured_url(const struct aws_profile *profile, enum aws_service service)
{
    const char *own = services[service].variable;
    if (aws_setting_is_true(profile, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
                            "ignore_configured_endpoint_urls"))
        return (struct pair){0};
    const char *variable = aws_setting(profile, own, NULL) ? own : "AWS_ENDPOINT_URL";
    const char *url = aws_setting(profile, variable, NULL);
    if (url)
        return (struct pair){variable, url};
    return (struct pair){"the AWS profile's endpoint_url",
                         aws_setting(profile, NULL, "endpoint_url")};
}

static const char *standard_url(struct arena *arena, const struct aws_profile *profile,
                                enum aws_service service, const char *region, struct error *err)
{
    const struct partition *partition = partitions;
    while (!text_starts(region, partition->region_prefix))
        partition++;
    if (!partition->suffix) {
        error_set(err, ERROR_INVALID, "region %s is in an isolated partition: set %s", region,
                  services[service].variable);
        return NULL;
    }
    bool dual =
        aws_setting_is_true(profile, "AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint");
    bool fips = aws_setting_is_true(profile, "AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint") &&
                (dual || !partition->always_fips);
    return arena_printf(arena, "https://%s%s.%s.%s/", services[service].label, fips ? "-fips" : "",
                        region, dual ? partition->dual_stack_suffix : partition->suffix);
}

const char *aws_endpoint(struct arena *arena, const struct aws_profile *profile,
                         enum aws_service service, const char *region, struct error *err)
{
    if (!aws_check_region(region, err))
        return NULL;
    struct pair configured = configured_url(profile, service);
    if (!configured.value)
        return standard_url(arena, profile, service, region, err);
    if (url_check_endpoint(configured.value, err))
        return arena_strdup(arena, configured.value);
    error_wrap(err, "%s", configured.key);
    return NULL;
}
