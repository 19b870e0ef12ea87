#include "aws/api/endpoint.h"
#include "environment.h"
#include "lbdrift/memory.h"
#include "unit.h"

#define FIPS " AWS_USE_FIPS_ENDPOINT=true"
#define DUAL " AWS_USE_DUALSTACK_ENDPOINT=TRUE"
#define ALL " AWS_ENDPOINT_URL=https://all.example"
#define V2 " AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING_V2=https://v2.example"

/* The URL, or else the error. Nothing is called. */
static const char *endpoint(const char *environment, enum aws_service service, const char *region)
{
    struct error *err = ARENA_NEW(scratch, struct error);
    environment_become(environment);
    const char *url = aws_endpoint(scratch, &(struct aws_profile){0}, service, region, err);
    return url ? url : err->text;
}

TEST(each_partition_has_its_hosts)
{
    static const struct {
        const char *environment;
        enum aws_service service;
        const char *region, *host;
    } cases[] = {
        {"", AWS_ELB, "eu-west-1", "elasticloadbalancing.eu-west-1.amazonaws.com"},
        {"", AWS_EC2, "cn-north-1", "ec2.cn-north-1.amazonaws.com.cn"},
        {"", AWS_STS, "eusc-de-east-1", "sts.eusc-de-east-1.amazonaws.eu"},
        {FIPS, AWS_ELBV2, "us-east-1", "elasticloadbalancing-fips.us-east-1.amazonaws.com"},
        {FIPS, AWS_STS, "us-gov-west-1", "sts.us-gov-west-1.amazonaws.com"},
        {DUAL, AWS_EC2, "us-east-1", "ec2.us-east-1.api.aws"},
        {DUAL, AWS_EC2, "cn-north-1", "ec2.cn-north-1.api.amazonwebservices.com.cn"},
        {FIPS DUAL, AWS_EC2, "us-gov-east-1", "ec2-fips.us-gov-east-1.api.aws"},
        {ALL " AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true", AWS_EC2, "us-east-1",
         "ec2.us-east-1.amazonaws.com"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(endpoint(cases[i].environment, cases[i].service, cases[i].region),
                            arena_printf(scratch, "https://%s/", cases[i].host));
}

TEST(a_services_own_url_beats_the_general_one)
{
    assert_string_equal(endpoint(ALL V2, AWS_ELBV2, "us-iso-east-1"), "https://v2.example");
    assert_string_equal(endpoint(ALL V2, AWS_ELB, "us-east-1"), "https://all.example");
}

TEST(a_wrong_setting_is_named)
{
    assert_mentions(endpoint("AWS_ENDPOINT_URL_EC2=http://a.example", AWS_EC2, "us-east-1"),
                    "AWS_ENDPOINT_URL_EC2: plain http");
    assert_mentions(endpoint("", AWS_STS, "us-isob-east-1"), "set AWS_ENDPOINT_URL_STS");
    assert_mentions(endpoint("", AWS_STS, "evil.example/"), "is not an AWS region");
    assert_mentions(endpoint("", AWS_STS, NULL), "is not an AWS region");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(each_partition_has_its_hosts),
        UNIT(a_services_own_url_beats_the_general_one),
        UNIT(a_wrong_setting_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
