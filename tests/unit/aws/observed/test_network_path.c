#include "aws/traffic_fixture.h"

static struct world *path_of(struct world *world)
{
    world->checks = CHECK_BIT(CHECK_NETWORK_PATH);
    return world;
}

static void admit_only(struct world *world, const char *source)
{
    world->node_group->rules.items[0].source = source;
}

TEST(any_rule_of_any_group_may_admit_the_load_balancer)
{
    static const char *const sources[] = {"sg-own", "10.0.0.0/16", "10.0.0.128/25", "pl-1"};
    struct world *world = path_of(world_of(fixture_classic()));

    world_set_states(world, TARGET_UNHEALTHY);
    for (unsigned i = 0; i < 4; i++) {
        admit_only(world, sources[i]);
        assert_faults(world, "");
    }
    admit_only(world, "10.1.0.0/16");
    assert_faults(world, "network-path!");
    assert_mentions(world_words(world), "--group-id sg-nodes");
    assert_string_equal(world->verdict.traffic.faults.items[0].shared_by,
                        "security group sg-nodes");
    fixture_allow(world_add_group(world, "sg-more"), 0, 65535, "sg-own");
    strings_add(scratch, &world->instances[0]->groups, "sg-more");
    assert_faults(world, "network-path");
    strings_add(scratch, &world->instances[1]->groups, "sg-more");
    assert_faults(world, "");
}

TEST(what_was_not_read_is_no_fault)
{
    struct world *world = path_of(world_of(fixture_classic()));

    world_set_states(world, TARGET_UNHEALTHY);
    admit_only(world, "10.1.0.0/16");
    world_know(world, RESOURCE_SUBNET, "subnet-a", NULL);
    assert_faults(world, "");
    admit_only(world, "sg-other");
    for (unsigned i = 0; i < 2; i++)
        strings_add(scratch, &world->instances[i]->groups, "sg-unread");
    assert_faults(world, "");
}

TEST(a_healthy_target_proves_only_its_probes_port)
{
    struct world *world = path_of(world_of(fixture_classic()));

    admit_only(world, "sg-other");
    assert_faults(world, "");
    assert_int_equal(world->lookups[RESOURCE_INSTANCE], 0);
    world->fixture->balancer.classic->probe.port = "10256";
    assert_faults(world, "network-path!");
}

TEST(a_rule_for_the_vpc_admits_no_client_of_a_public_nlb)
{
    struct world *world = path_of(world_of(fixture_nlb()));
    struct fixture *fixture = world->fixture;

    assert_faults(world, "");
    assert_int_equal(world->lookups[RESOURCE_ATTRIBUTES], 0);
    admit_only(world, "198.51.100.0/24");
    assert_faults(world, "");
    admit_only(world, "198.19.0.0/16");
    assert_faults(world, "network-path!");
    admit_only(world, "10.0.0.0/16");
    assert_faults(world, "network-path!");
    fixture_set(&fixture->targets->attributes, ATTRIBUTE_CLIENT_IP, "false");
    assert_faults(world, "");
    fixture_set(&fixture->targets->attributes, ATTRIBUTE_CLIENT_IP, "true");
    fixture->balancer.internal = true;
    assert_faults(world, "");
    strings_add(scratch, &fixture->service.source_ranges, "172.16.0.0/12");
    assert_faults(world, "network-path!");
    assert_mentions(world_words(world), "CidrIp=172.16.0.0/12");
}

TEST(hidden_clients_are_not_let_in_by_opening_the_port_to_all)
{
    struct world *world = path_of(world_of(fixture_nlb()));

    world->fixture->targets->probe.port = "10256";
    fixture_set(&world->fixture->targets->attributes, ATTRIBUTE_CLIENT_IP, "false");
    strings_add(scratch, &world->fixture->service.source_ranges, "192.0.2.0/24");
    admit_only(world, "192.0.2.0/24");
    assert_faults(world, "network-path!");
    assert_mentions(world_words(world), "preserve_client_ip.enabled=true");
    assert_false(text_has(world_words(world), "authorize"));
}

TEST(blocked_probes_lose_traffic_only_under_local)
{
    struct world *world = path_of(world_of(fixture_nlb()));

    world->fixture->targets->probe.port = "32000";
    world_set_states(world, TARGET_UNHEALTHY);
    assert_faults(world, "network-path");
    assert_mentions(world_words(world), "TCP 32000");
    world->fixture->service.local_traffic = true;
    assert_faults(world, "network-path!");
}

TEST(a_pod_is_found_in_its_own_vpc_or_in_a_prefix)
{
    struct world *world = path_of(world_with_ip_targets());
    struct interfaces elsewhere = {0}, of_node = {0};
    struct strings closed = {0};

    strings_add(scratch, &closed, world_add_group(world, "sg-closed")->id);
    *LIST_PUSH(scratch, &elsewhere) = (struct interface){"vpc-other", closed};
    world_know(world, RESOURCE_IPV4_INTERFACES, "10.0.1.1", &elsewhere);
    world_know(world, RESOURCE_NODE_INTERFACES, "i-1", &of_node);
    world->targets.items[0].state = TARGET_UNHEALTHY;
    assert_faults(world, "");
    assert_int_equal(world->lookups[RESOURCE_IPV4_INTERFACES], 1);
    *LIST_PUSH(scratch, &of_node) = (struct interface){"vpc-1", closed};
    strings_add(scratch, &of_node.items[0].prefixes, "10.0.1.0/28");
    assert_faults(world, "network-path");
    assert_mentions(world_words(world), "sg-closed");
}

TEST(the_load_balancers_outbound_rules_count)
{
    struct world *world = path_of(world_with_ip_targets());
    struct security_group *own = world->fixture->group;

    world_set_states(world, TARGET_UNHEALTHY);
    own->lists_outbound_rules = true;
    *LIST_PUSH(scratch, &own->outbound_rules) = (struct rule){true, false, 0, 65535, "10.0.0.0/16"};
    assert_faults(world, "");
    own->outbound_rules.items[0].source = "sg-nodes";
    assert_faults(world, "");
    own->outbound_rules.items[0].source = "192.0.2.0/24";
    assert_faults(world, "network-path!");
    assert_mentions(world_words(world), "egress --region us-east-1 --group-id sg-managed");
}

TEST(closed_own_groups_are_reported_unless_source_ranges_does)
{
    struct world *world = path_of(world_of(fixture_lbc()));
    struct fixture *fixture = world->fixture;

    fixture->group->rules.count = 0;
    assert_finds(fixture, "source-ranges");
    assert_faults(world, "");
    fixture->group->resource_tag = NULL;
    fixture_annotate(fixture, "security-groups", "sg-managed");
    assert_finds(fixture, "");
    assert_faults(world, "network-path!");
    fixture->balancer.private_link_unfiltered = true;
    assert_faults(world, "");
}

TEST(only_a_public_load_balancer_needs_a_route)
{
    struct world *world = path_of(world_of(fixture_lbc()));

    world->routes->internet_route = ROUTE_OTHER;
    assert_faults(world, "");
    world->routes->internet_route = ROUTE_NAT;
    assert_faults(world, "network-path!");
    assert_mentions(world_words(world), "subnet-a");
    assert_false(text_has(world_words(world), "route 0.0.0.0/0"));
    fixture_annotate(world->fixture, "scheme", "internal");
    assert_faults(world, "");
    world->fixture->balancer.internal = true;
    assert_faults(world, "");
    assert_int_equal(world->lookups[RESOURCE_ROUTE_TABLES], 0);
}

TEST(a_check_that_is_not_asked_for_looks_nothing_up)
{
    struct world *world = world_of(fixture_nlb());

    world->checks = CHECK_BIT(CHECK_TARGET_HEALTH);
    assert_faults(world, "");
    for (enum resource resource = RESOURCE_ATTRIBUTES; resource < RESOURCE_COUNT; resource++)
        assert_int_equal(world->lookups[resource], 0);
}

TEST(a_node_that_may_be_dropped_needs_a_rule_only_if_there_is_no_other)
{
    struct world *world = path_of(world_of(fixture_classic()));

    world->instances[0]->groups.items[0] = world_add_group(world, "sg-closed")->id;
    world->targets.items[0].state = TARGET_UNHEALTHY;
    fixture_set(&world->nodes[0]->taints, "ToBeDeletedByClusterAutoscaler", "NoSchedule");
    assert_faults(world, "");
    world->targets.count = 1;
    assert_faults(world, "network-path!");
}

TEST(an_ipv6_rule_admits_nobody_to_an_ipv4_load_balancer)
{
    struct world *world = path_of(world_of(fixture_lbc()));
    struct fixture *fixture = world->fixture;

    fixture->group->resource_tag = NULL;
    fixture_annotate(fixture, "security-groups", "sg-managed");
    fixture->group->rules.count = 0;
    fixture_allow(fixture->group, 443, 443, EVERY_IPV6);
    assert_faults(world, "network-path!");
    fixture->balancer.dual_stack = true;
    assert_faults(world, "");
}

TEST(an_outbound_rule_is_not_put_in_the_shared_backend_group)
{
    struct world *world = path_of(world_with_ip_targets());
    struct security_group *backend = world_add_group(world, "sg-backend");

    backend->backend = backend->lists_outbound_rules = true;
    world->fixture->group->lists_outbound_rules = true;
    *LIST_PUSH(scratch, &world->fixture->details.groups) = backend;
    world_set_states(world, TARGET_UNHEALTHY);
    assert_faults(world, "network-path!");
    assert_mentions(world_words(world), "egress --region us-east-1 --group-id sg-managed");
}

TEST(a_move_is_advised_only_if_the_vpc_has_a_public_subnet)
{
    struct world *world = path_of(world_of(fixture_lbc()));
    struct route_table both[] = {{"rtb-1", .main = true},
                                 {"rtb-2", .internet_route = ROUTE_INTERNET_GATEWAY}};
    struct route_tables tables = {both, 2};

    world_know(world, RESOURCE_ROUTE_TABLES, "vpc-1", &tables);
    assert_faults(world, "network-path!");
    assert_mentions(world_words(world), "put public subnets in place of subnet-a");
    tables.count = 1;
    assert_faults(world, "network-path!");
    assert_mentions(world_words(world), "route 0.0.0.0/0 to an internet gateway in rtb-1");
    assert_false(text_has(world_words(world), "in place of"));
}

TEST(a_classic_probe_is_reported_once_whatever_the_order_of_listeners)
{
    struct world *world = path_of(world_of(fixture_classic()));
    struct fixture *fixture = world->fixture;
    struct listener listeners[] = {*fixture->listener, *fixture->listener};

    fixture_add_port(fixture, 80, "TCP")->node_port = 30080;
    listeners[0].port = 80;
    listeners[0].backend_port = "30080";
    fixture->details.listeners = (struct listeners){listeners, 2};
    world->node_group->rules.items[0].last_port = 30080;
    world_set_states(world, TARGET_UNHEALTHY);
    assert_faults(world, "network-path!");
    assert_mentions(world_words(world), "traffic and probes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(any_rule_of_any_group_may_admit_the_load_balancer),
        UNIT(what_was_not_read_is_no_fault),
        UNIT(a_healthy_target_proves_only_its_probes_port),
        UNIT(a_rule_for_the_vpc_admits_no_client_of_a_public_nlb),
        UNIT(hidden_clients_are_not_let_in_by_opening_the_port_to_all),
        UNIT(blocked_probes_lose_traffic_only_under_local),
        UNIT(a_pod_is_found_in_its_own_vpc_or_in_a_prefix),
        UNIT(the_load_balancers_outbound_rules_count),
        UNIT(closed_own_groups_are_reported_unless_source_ranges_does),
        UNIT(only_a_public_load_balancer_needs_a_route),
        UNIT(a_check_that_is_not_asked_for_looks_nothing_up),
        UNIT(a_node_that_may_be_dropped_needs_a_rule_only_if_there_is_no_other),
        UNIT(an_ipv6_rule_admits_nobody_to_an_ipv4_load_balancer),
        UNIT(an_outbound_rule_is_not_put_in_the_shared_backend_group),
        UNIT(a_move_is_advised_only_if_the_vpc_has_a_public_subnet),
        UNIT(a_classic_probe_is_reported_once_whatever_the_order_of_listeners),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
