#include "aws/settings.h"
#include "environment.h"
#include "unit.h"

static struct settings settings;
static struct error err;

static bool load(const struct cloud_hints *hints)
{
    return aws_settings_load(scratch, hints, &(struct aws_profile){0}, &settings, &err);
}

static const char *region_of(const struct cloud_hints *hints)
{
    return load(hints) ? settings.region : err.text;
}

TEST(the_cluster_says_more_about_its_region_than_the_environment)
{
    struct cloud_hints hints = {0};

    environment_become("");
    assert_int_equal(aws_recognise(&hints), 0);
    assert_mentions(region_of(&hints), "--region");
    environment_become("AWS_REGION=eu-west-1");
    assert_int_equal(aws_recognise(&hints), 1);
    assert_string_equal(region_of(&hints), "eu-west-1");
    hints.exec_words = text_split(scratch, "aws --region=eu-west-2 eks get-token", " ");
    assert_string_equal(region_of(&hints), "eu-west-2");
    hints.api_server_url = "https://0A1B.gr7.cn-north-1.eks.amazonaws.com.cn";
    assert_string_equal(region_of(&hints), "cn-north-1");
    strings_add(scratch, &hints.provider_ids, "aws:///us-west-2-lax-1a/i-1");
    assert_string_equal(region_of(&hints), "us-west-2");
    pairs_add(scratch, &hints.flags, "region", "us-gov-east-1");
    assert_string_equal(region_of(&hints), "us-gov-east-1");
}

TEST(a_provider_id_without_a_zone_gives_no_region)
{
    struct cloud_hints hints = {0};

    environment_become("");
    strings_add(scratch, &hints.provider_ids, "aws:////i-0123");
    assert_mentions(region_of(&hints), "--region");
    pairs_add(scratch, &hints.node_labels, "topology.kubernetes.io/region", "sa-east-1");
    assert_string_equal(region_of(&hints), "sa-east-1");
}

TEST(the_credential_plugins_cluster_name_is_only_a_guess)
{
    struct cloud_hints hints = {0};

    environment_become("AWS_REGION=eu-west-1");
    hints.exec_words = text_split(scratch, "aws eks get-token --cluster-name prod", " ");
    assert_true(load(&hints));
    assert_string_equal(settings.cluster_name, "prod");
    assert_true(settings.cluster_name_guessed);
    hints.cluster_name = "other";
    assert_true(load(&hints));
    assert_string_equal(settings.cluster_name, "other");
    assert_false(settings.cluster_name_guessed);
}

TEST(a_load_balancers_host_name_has_its_region)
{
    static const struct pair cases[] = {
        {"internal-a1-2.us-east-1.elb.amazonaws.com", "us-east-1"},
        {"k8s-web-1.ELB.us-gov-west-1.amazonaws.com", "us-gov-west-1"},
        {"a1-2.cn-north-1.elb.amazonaws.com.cn", "cn-north-1"},
        {"a1-2.elb.cn-north-1.amazonaws.com.cn", "cn-north-1"},
        {"my-web-1.elb.amazonaws.com"},
        {"web.elb.us-east-1.example.com"},
        {"203.0.113.7"},
        {""},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_true(text_is(aws_region_of_hostname(scratch, cases[i].key), cases[i].value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(the_cluster_says_more_about_its_region_than_the_environment),
        UNIT(a_provider_id_without_a_zone_gives_no_region),
        UNIT(the_credential_plugins_cluster_name_is_only_a_guess),
        UNIT(a_load_balancers_host_name_has_its_region),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
