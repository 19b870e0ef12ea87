#include "azure/fixture.h"

#include "azure/observed/cluster.h"
#include "azure/observed/orphans.h"

static struct orphans orphans_of(struct fixture *fixture, const char *cluster, bool certain)
{
    const struct service *service = &fixture->service;
    struct orphans orphans = {0};
    struct error err;
    azure_fixture_checks(fixture);
    assert_int_equal(azure_find_orphans(scratch, &fixture->settings, cluster, fixture->resources,
                                        (struct services){&service, 1, 1}, &orphans, &err),
                     certain);
    return orphans;
}

static unsigned count(struct fixture *fixture)
{
    return orphans_of(fixture, "kubernetes", true).count;
}

static const char *cluster_name(struct fixture *fixture)
{
    struct cluster_evidence evidence = azure_cluster_evidence(scratch, &fixture->service);
    azure_fixture_checks(fixture);
    return azure_detect_cluster_name(scratch, &fixture->settings, fixture->resources,
                                     (struct cluster_evidence_list){&evidence, 1, 1});
}

static void recreate(struct fixture *fixture)
{
    fixture->service.uid = "99999999-8888-4777-8666-555555555555";
}

TEST(a_frontend_and_its_ip_count_once)
{
    struct fixture *fixture = azure_fixture_public();
    assert_int_equal(count(fixture), 0);
    fixture->service.type = SERVICE_CLUSTER_IP;
    struct orphans orphans = orphans_of(fixture, "kubernetes", true);
    assert_int_equal(orphans.count, 1);
    assert_string_equal(orphans.items[0].service, "web");
    assert_true(fix_has(orphans.items[0].fix, STEP_COMMAND));
    assert_mentions(fix_in_words(orphans.items[0].fix),
                    "`az network public-ip delete --ids " PUBLIC_IP_ID "`");
}

TEST(a_frontend_with_another_services_rule_is_not_an_orphan)
{
    struct fixture *fixture = azure_fixture_public();
    recreate(fixture);
    assert_int_equal(count(fixture), 1);
    azure_fixture_add_rule(fixture, OTHER_NAME_PREFIX "-TCP-443", 443, "");
    assert_int_equal(count(fixture), 0);
}

TEST(a_load_balancer_belongs_to_the_cluster_by_its_name_or_a_pool_name)
{
    struct fixture *fixture = azure_fixture_internal();
    recreate(fixture);
    azure_fixture_put(fixture->balancer, "'id':'" IN_GROUP("nodes") "loadBalancers/custom'");
    assert_int_equal(count(fixture), 1);
    azure_fixture_set(fixture->balancer, "'backendAddressPools':[{'name':'kubernetes-staging'}]");
    assert_int_equal(count(fixture), 0);
}

TEST(an_unattached_ip_is_an_orphan_only_with_both_tags_and_no_service)
{
    static const struct {
        const char *tags;
        unsigned orphans;
    } cases[] = {
        {"'k8s-azure-service':'blog/web','k8s-azure-cluster-name':'Kubernetes'", 1},
        {"'service':'blog/web','kubernetes-cluster-name':'kubernetes'", 1},
        {"'k8s-azure-service':'blog/web,Shop/Web','k8s-azure-cluster-name':'kubernetes'", 0},
        {"'k8s-azure-service':'blog/web','k8s-azure-cluster-name':'staging'", 0},
        {"'k8s-azure-service':'','k8s-azure-cluster-name':'kubernetes'", 0},
        {"'k8s-azure-service':'blog/web'", 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct fixture *fixture = azure_fixture_internal();
        cJSON *ip = azure_fixture_add(fixture, IN_GROUP("nodes") "publicIPAddresses/loose", "");
        azure_fixture_put(ip, arena_printf(scratch, "'tags':{%s}", cases[i].tags));
        assert_int_equal(count(fixture), cases[i].orphans);
        azure_fixture_set(ip, "'ipConfiguration':{'id':'/a/network/card'}");
        assert_int_equal(count(fixture), 0);
    }
}

TEST(no_orphan_is_reported_for_an_unknown_cluster_or_during_an_update)
{
    struct fixture *fixture = azure_fixture_public();
    recreate(fixture);
    assert_int_equal(orphans_of(fixture, NULL, false).count, 0);
    azure_fixture_set(fixture->balancer, "'provisioningState':'Updating'");
    assert_int_equal(orphans_of(fixture, "kubernetes", false).count, 0);
}

TEST(the_clusters_name_comes_from_its_services_or_from_aks)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_set(fixture->rule, "'backendAddressPool':{'id':'/x/prod-IPv6'}");
    assert_string_equal(cluster_name(fixture), "prod");
    azure_fixture_add_part(fixture->balancer, "frontendIPConfigurations", NAME_PREFIX "-2",
                           "'subnet':{'id':'/a'}");
    azure_fixture_add_rule(fixture, NAME_PREFIX "-TCP-81", 81,
                           "'frontendIPConfiguration':{'id':'/" NAME_PREFIX "-2'}");
    assert_null(cluster_name(fixture));

    recreate(fixture);
    azure_fixture_put(fixture->balancer, "'tags':{'aks-managed-cluster-name':'prod'}");
    assert_null(cluster_name(fixture));
    fixture->settings.nodes_in_group = true;
    assert_string_equal(cluster_name(fixture), "kubernetes");
}

TEST(the_pool_of_a_local_service_is_not_the_clusters_name)
{
    struct fixture *fixture = azure_fixture_public();
    fixture->service.local_traffic = true;
    azure_fixture_set(fixture->rule, "'backendAddressPool':{'id':'/x/shop-web'}");
    assert_string_equal(cluster_name(fixture), "kubernetes");
}

TEST(rules_go_before_their_frontend_and_a_probe_that_others_use_stays)
{
    struct fixture *fixture = azure_fixture_public();
    recreate(fixture);
    fixture->service.addresses.count = 0;
    const char *fix = fix_in_words(orphans_of(fixture, "kubernetes", true).items[0].fix);
    assert_true(text_starts(fix, "delete the frontend's rules"));
    assert_mentions(fix, "--name " NAME_PREFIX "-TCP-80");
    assert_mentions(fix, "az network lb probe delete");

    azure_fixture_add_rule(fixture, "manual", 22, "'frontendIPConfiguration':{'id':'/x/other'}");
    assert_false(text_has(fix_in_words(orphans_of(fixture, "kubernetes", true).items[0].fix),
                          "probe delete"));
    azure_fixture_add_rule(fixture, "manual-2", 23, "");
    assert_true(text_starts(fix_in_words(orphans_of(fixture, "kubernetes", true).items[0].fix),
                            "keep the frontend"));
}

TEST(a_frontend_is_kept_while_a_live_service_publishes_its_address)
{
    struct fixture *fixture = azure_fixture_public();
    recreate(fixture);
    struct fix fix = orphans_of(fixture, "kubernetes", true).items[0].fix;
    assert_false(fix_has(fix, STEP_COMMAND));
    assert_mentions(fix_in_words(fix), "while shop/web publishes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_frontend_and_its_ip_count_once),
        UNIT(a_frontend_with_another_services_rule_is_not_an_orphan),
        UNIT(a_load_balancer_belongs_to_the_cluster_by_its_name_or_a_pool_name),
        UNIT(an_unattached_ip_is_an_orphan_only_with_both_tags_and_no_service),
        UNIT(no_orphan_is_reported_for_an_unknown_cluster_or_during_an_update),
        UNIT(the_clusters_name_comes_from_its_services_or_from_aks),
        UNIT(the_pool_of_a_local_service_is_not_the_clusters_name),
        UNIT(rules_go_before_their_frontend_and_a_probe_that_others_use_stays),
        UNIT(a_frontend_is_kept_while_a_live_service_publishes_its_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
