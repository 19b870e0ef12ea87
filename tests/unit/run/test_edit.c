/* Which edits matter, with the real providers. */
#include "unit.h"

#include "run/edit.h"

#define AWS "service.beta.kubernetes.io/aws-load-balancer-"
#define AZURE "service.beta.kubernetes.io/azure-load-balancer-"
#define DNS "external-dns.alpha.kubernetes.io/"

/* Sets one annotation of a Service that has a `ttl`. */
static enum edit classify(const char *cloud, const char *key, const char *value)
{
    const struct provider *const *provider = providers;
    while (!text_is((*provider)->id, cloud))
        provider++;
    struct service before = {.namespace = "shop",
                             .name = "web",
                             .uid = "1",
                             .type = SERVICE_LOAD_BALANCER,
                             .ipv4 = true};
    *LIST_PUSH(scratch, &before.ports) =
        (struct service_port){.protocol = "TCP", .port = 80, .node_port = 30080};
    struct service after = before;
    pairs_add(scratch, &before.annotations, DNS "ttl", "60");
    if (!text_is(key, DNS "ttl"))
        pairs_add(scratch, &after.annotations, DNS "ttl", "60");
    if (value)
        pairs_add(scratch, &after.annotations, key, value);
    return edit_classify(*provider, &before, &after);
}

TEST(dns_options_change_no_expectation)
{
    assert_int_equal(classify("aws", DNS "ttl", "61"), EDIT_HARMLESS);
    assert_int_equal(classify("aws", DNS "ttl", NULL), EDIT_INTENT);
    assert_int_equal(classify("aws", DNS "aws-weight", "5"), EDIT_INTENT);
    assert_int_equal(classify("aws", DNS "hostname", "shop.example.com"), EDIT_DETAILS);
}

TEST(the_origin_of_a_service_changes_only_what_may_be_lost)
{
    assert_int_equal(classify("aws", "meta.helm.sh/release-name", "web"), EDIT_INTENT);
    assert_int_equal(classify("azure", "argocd.argoproj.io/tracking-id", "web"), EDIT_INTENT);
}

TEST(exposure_and_type_stand_out_from_other_edits)
{
    assert_int_equal(classify("aws", AWS "additional-resource-tags", "a=b"), EDIT_DETAILS);
    assert_int_equal(classify("aws", AWS "internal", "true"), EDIT_EXPOSURE);
    assert_int_equal(classify("aws", AWS "type", "nlb"), EDIT_EXPOSURE);
    assert_int_equal(classify("aws", "lbdrift/expect", "exposure=internal"), EDIT_EXPOSURE);
    assert_int_equal(classify("azure", AZURE "tcp-idle-timeout", "10"), EDIT_DETAILS);
    assert_int_equal(classify("azure", AZURE "internal", "True"), EDIT_EXPOSURE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(dns_options_change_no_expectation),
        UNIT(the_origin_of_a_service_changes_only_what_may_be_lost),
        UNIT(exposure_and_type_stand_out_from_other_edits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
