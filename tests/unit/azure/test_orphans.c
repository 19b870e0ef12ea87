#include "world.h"

#include "azure/orphans.h"

static struct orphans orphans_of(struct world *world, const char *cluster, bool certain)
{
    const struct service *service = &world->service;
    struct orphans orphans = {0};
    struct error err;
    world_checks(world);
    assert_int_equal(azure_find_orphans(scratch, &world->config, cluster, world->view,
                                        (struct services){&service, 1, 1}, &orphans, &err),
                     certain);
    return orphans;
}

static unsigned count(struct world *world)
{
    return orphans_of(world, "kubernetes", true).count;
}

static const char *cluster_name(struct world *world)
{
    struct witness witness = azure_witness(scratch, &world->service);
    world_checks(world);
    return azure_cluster_name(scratch, &world->config, world->view,
                              (struct witnesses){&witness, 1, 1});
}

static void recreate(struct world *world)
{
    world->service.uid = "99999999-8888-4777-8666-555555555555";
}

TEST(a_frontend_and_its_ip_count_once)
{
    struct world *world = world_public();
    assert_int_equal(count(world), 0);
    world->service.type = SERVICE_CLUSTER_IP;
    struct orphans orphans = orphans_of(world, "kubernetes", true);
    assert_int_equal(orphans.count, 1);
    assert_string_equal(orphans.items[0].service, "web");
    assert_mentions(orphans.items[0].fix, "public-ip delete");
}

TEST(a_sharers_rule_keeps_a_frontend_alive)
{
    struct world *world = world_public();
    recreate(world);
    assert_int_equal(count(world), 1);
    world_add_rule(world, OTHER_BASE "-TCP-443", 443, "");
    assert_int_equal(count(world), 0);
}

TEST(a_load_balancer_is_the_clusters_by_its_name_or_a_pools)
{
    struct world *world = world_internal();
    recreate(world);
    world_put(world->balancer, "'id':'" IN_GROUP("nodes") "loadBalancers/custom'");
    assert_int_equal(count(world), 1);
    world_set(world->balancer, "'backendAddressPools':[{'name':'kubernetes-staging'}]");
    assert_int_equal(count(world), 0);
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
        struct world *world = world_internal();
        cJSON *ip = world_add(world, IN_GROUP("nodes") "publicIPAddresses/loose", "");
        world_put(ip, arena_printf(scratch, "'tags':{%s}", cases[i].tags));
        assert_int_equal(count(world), cases[i].orphans);
        world_set(ip, "'ipConfiguration':{'id':'/a/network/card'}");
        assert_int_equal(count(world), 0);
    }
}

TEST(nothing_is_said_while_the_cluster_or_the_resource_is_uncertain)
{
    struct world *world = world_public();
    recreate(world);
    assert_int_equal(orphans_of(world, NULL, false).count, 0);
    world_set(world->balancer, "'provisioningState':'Updating'");
    assert_int_equal(orphans_of(world, "kubernetes", false).count, 0);
}

TEST(the_clusters_name_comes_from_its_services_or_from_aks)
{
    struct world *world = world_public();
    world_set(world->rule, "'backendAddressPool':{'id':'/x/prod-IPv6'}");
    assert_string_equal(cluster_name(world), "prod");
    world_add_part(world->balancer, "frontendIPConfigurations", BASE "-2", "'subnet':{'id':'/a'}");
    world_add_rule(world, BASE "-TCP-81", 81, "'frontendIPConfiguration':{'id':'/" BASE "-2'}");
    assert_null(cluster_name(world));

    recreate(world);
    world_put(world->balancer, "'tags':{'aks-managed-cluster-name':'prod'}");
    assert_null(cluster_name(world));
    world->config.nodes_in_group = true;
    assert_string_equal(cluster_name(world), "kubernetes");
}

TEST(the_pool_of_a_local_service_is_not_the_clusters_name)
{
    struct world *world = world_public();
    world->service.local_traffic = true;
    world_set(world->rule, "'backendAddressPool':{'id':'/x/shop-web'}");
    assert_string_equal(cluster_name(world), "kubernetes");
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
