#include "azure/fixture.h"

#include "azure/observed/cluster.h"
#include "azure/observed/orphans.h"

static struct orphans orphans_of(struct estate *estate, const char *cluster, bool certain)
{
    const struct service *service = &estate->service;
    struct orphans orphans = {0};
    struct error err;
    estate_checks(estate);
    assert_int_equal(azure_find_orphans(scratch, &estate->config, cluster, estate->view,
                                        (struct services){&service, 1, 1}, &orphans, &err),
                     certain);
    return orphans;
}

static unsigned count(struct estate *estate)
{
    return orphans_of(estate, "kubernetes", true).count;
}

static const char *cluster_name(struct estate *estate)
{
    struct witness witness = azure_witness(scratch, &estate->service);
    estate_checks(estate);
    return azure_detect_cluster_name(scratch, &estate->config, estate->view,
                                     (struct witnesses){&witness, 1, 1});
}

static void recreate(struct estate *estate)
{
    estate->service.uid = "99999999-8888-4777-8666-555555555555";
}

TEST(a_frontend_and_its_ip_count_once)
{
    struct estate *estate = estate_public();
    assert_int_equal(count(estate), 0);
    estate->service.type = SERVICE_CLUSTER_IP;
    struct orphans orphans = orphans_of(estate, "kubernetes", true);
    assert_int_equal(orphans.count, 1);
    assert_string_equal(orphans.items[0].service, "web");
    assert_mentions(orphans.items[0].fix, "public-ip delete");
}

TEST(a_sharers_rule_keeps_a_frontend_alive)
{
    struct estate *estate = estate_public();
    recreate(estate);
    assert_int_equal(count(estate), 1);
    estate_add_rule(estate, OTHER_BASE "-TCP-443", 443, "");
    assert_int_equal(count(estate), 0);
}

TEST(a_load_balancer_is_the_clusters_by_its_name_or_a_pools)
{
    struct estate *estate = estate_internal();
    recreate(estate);
    estate_put(estate->balancer, "'id':'" IN_GROUP("nodes") "loadBalancers/custom'");
    assert_int_equal(count(estate), 1);
    estate_set(estate->balancer, "'backendAddressPools':[{'name':'kubernetes-staging'}]");
    assert_int_equal(count(estate), 0);
}

TEST(a_loose_ip_needs_both_tags_and_no_service)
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
        struct estate *estate = estate_internal();
        cJSON *ip = estate_add(estate, IN_GROUP("nodes") "publicIPAddresses/loose", "");
        estate_put(ip, arena_printf(scratch, "'tags':{%s}", cases[i].tags));
        assert_int_equal(count(estate), cases[i].orphans);
        estate_set(ip, "'ipConfiguration':{'id':'/a/network/card'}");
        assert_int_equal(count(estate), 0);
    }
}

TEST(nothing_is_said_while_the_cluster_or_the_resource_is_uncertain)
{
    struct estate *estate = estate_public();
    recreate(estate);
    assert_int_equal(orphans_of(estate, NULL, false).count, 0);
    estate_set(estate->balancer, "'provisioningState':'Updating'");
    assert_int_equal(orphans_of(estate, "kubernetes", false).count, 0);
}

TEST(the_clusters_name_comes_from_its_services_or_from_aks)
{
    struct estate *estate = estate_public();
    estate_set(estate->rule, "'backendAddressPool':{'id':'/x/prod-IPv6'}");
    assert_string_equal(cluster_name(estate), "prod");
    estate_add_part(estate->balancer, "frontendIPConfigurations", BASE "-2",
                    "'subnet':{'id':'/a'}");
    estate_add_rule(estate, BASE "-TCP-81", 81, "'frontendIPConfiguration':{'id':'/" BASE "-2'}");
    assert_null(cluster_name(estate));

    recreate(estate);
    estate_put(estate->balancer, "'tags':{'aks-managed-cluster-name':'prod'}");
    assert_null(cluster_name(estate));
    estate->config.nodes_in_group = true;
    assert_string_equal(cluster_name(estate), "kubernetes");
}

TEST(the_pool_of_a_local_service_is_not_the_clusters_name)
{
    struct estate *estate = estate_public();
    estate->service.local_traffic = true;
    estate_set(estate->rule, "'backendAddressPool':{'id':'/x/shop-web'}");
    assert_string_equal(cluster_name(estate), "kubernetes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_frontend_and_its_ip_count_once),
        UNIT(a_sharers_rule_keeps_a_frontend_alive),
        UNIT(a_load_balancer_is_the_clusters_by_its_name_or_a_pools),
        UNIT(a_loose_ip_needs_both_tags_and_no_service),
        UNIT(nothing_is_said_while_the_cluster_or_the_resource_is_uncertain),
        UNIT(the_clusters_name_comes_from_its_services_or_from_aks),
        UNIT(the_pool_of_a_local_service_is_not_the_clusters_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
