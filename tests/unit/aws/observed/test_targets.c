#include "aws/traffic_fixture.h"

#define EXCLUDE "node.kubernetes.io/exclude-from-external-load-balancers"

TEST(each_controller_is_silent_when_all_is_well)
{
    struct fixture *fixtures[] = {fixture_classic(), fixture_nlb(), fixture_lbc(),
                                  fixture_auto_mode()};

    for (unsigned i = 0; i < 4; i++) {
        struct world *world = world_of(fixtures[i]);

        assert_faults(world, "");

        struct target_count count = world->verdict.traffic.targets.items[0];

        assert_true(count.registered == 2 && count.healthy == 2 && count.expected == 2);
    }
}

TEST(the_cloud_controller_needs_each_node_that_every_release_registers)
{
    struct world *world = world_of(fixture_classic());
    struct node *node = world_add_node(world);

    fixture_set(&node->labels, "node-role.kubernetes.io/master", "");
    fixture_set(&node->taints, "karpenter.sh/disrupted", "NoSchedule");
    assert_faults(world, "targets");
    assert_mentions(world_words(world), "node-3 (i-3)");
    node->ready = NODE_READY_UNKNOWN;
    assert_faults(world, "");
    node->ready = NODE_READY_TRUE;
    node->deleting = true;
    assert_faults(world, "");
    node->deleting = false;
    fixture_set(&node->labels, EXCLUDE, "false");
    assert_faults(world, "");
    world_register(world, "i-of-a-scaling-group", 0);
    assert_faults(world, "");
}

TEST(an_empty_selector_value_matches_any_only_for_the_cloud_controller)
{
    struct world *cloud = world_of(fixture_nlb()), *lbc = world_of(fixture_lbc());

    fixture_set(&world_add_node(cloud)->labels, "pool", "edge");
    fixture_annotate(cloud->fixture, "target-node-labels", "pool=");
    assert_faults(cloud, "targets");
    fixture_set(&lbc->nodes[0]->labels, "pool", "edge");
    fixture_annotate(lbc->fixture, "target-node-labels", "pool=");
    lbc->targets.count = 0;
    assert_faults(lbc, "targets!");
    assert_mentions(world_words(lbc), "has the labels");
}

TEST(the_instances_show_why_nodes_are_absent)
{
    struct world *world = world_of(fixture_nlb());

    world->targets.count = 0;
    world->nodes[1]->ready = NODE_READY_UNKNOWN;
    world->instances[1]->state = "stopped";
    assert_faults(world, "targets!");
    assert_mentions(world_words(world), "start i-2");
    world->instances[0]->clusters.count = 0;
    assert_faults(world, "targets!");
    assert_mentions(world_words(world), "--resources i-1 --tags Key=kubernetes.io/cluster/prod");

    world = world_of(fixture_lbc());
    world->targets.count = 0;
    strings_add(scratch, &world_add_group(world, "sg-second")->tagged_clusters, "prod");
    strings_add(scratch, &world->instances[0]->groups, "sg-second");
    assert_faults(world, "targets!");
    assert_mentions(world_words(world), "exactly one of sg-nodes, sg-second");
}

TEST(objects_date_a_fault_only_in_an_empty_group)
{
    struct world *world = world_of(fixture_nlb());

    world->nodes[0]->changed_at = 100;
    world->fixture->service.changed_at = 200;
    world->targets.items[0].state = TARGET_DRAINING;
    assert_faults(world, "targets");
    assert_true(world->verdict.traffic.faults.items[0].items.items[0].since == 0);
    world->targets.count = 0;
    assert_faults(world, "targets!");
    assert_true(world->verdict.traffic.faults.items[0].items.items[0].since == 200);
}

TEST(partial_absence_is_doubt_unless_something_is_stale)
{
    struct world *world = world_with_ip_targets();

    world_add_pod(world, "10.0.1.2", "node-1");
    assert_faults(world, "");
    world_register(world, "10.0.9.9", 8443)->state = TARGET_DRAINING;
    assert_faults(world, "");
    world_register(world, "10.0.1.2", 9000);
    assert_faults(world, "targets");
    assert_mentions(world_words(world), "lacks 10.0.1.2:8443, and has the stale 10.0.1.2:9000");
    assert_mentions(world_words(world), "elbv2.k8s.aws/checkpoint-");
    assert_false(fix_has(world->verdict.traffic.faults.items[0].fix, STEP_RECONCILE));
    fixture_annotate(world->fixture, "multi-cluster-target-group", "true");
    assert_faults(world, "");
}

TEST(only_ready_pods_of_the_groups_family_are_required)
{
    struct world *world = world_with_ip_targets();
    struct endpoint *pods = world->backends.endpoints.items;

    pods[0].ready = false;
    pods[1].terminating = true;
    assert_faults(world, "");
    pods[1].terminating = false;
    pods[1].is_pod = false;
    world->targets.count = 0;
    assert_faults(world, "targets!");
    assert_mentions(world_words(world), "targetRef");
    pods[1].ports.count = 0;
    assert_faults(world, "");

    world = world_with_ip_targets();
    world->fixture->targets->ipv6 = true;
    world->targets.count = 0;
    world_add_pod(world, "2001:db8::1", "node-1")->ipv6 = true;
    world_register(world, "2001:db8::1", 8443);
    assert_faults(world, "");
}

TEST(a_service_of_weight_zero_needs_no_target)
{
    struct world *world = world_with_ip_targets();
    struct forwards *forwards = &world->fixture->listener->forwards;

    world->targets.count = 0;
    *LIST_PUSH(scratch, forwards) = (struct forward){"arn:other", "1"};
    assert_faults(world, "targets!");
    forwards->items[0].weight = "0";
    assert_faults(world, "");
}

TEST(local_traffic_needs_a_target_with_a_pod)
{
    struct world *world = world_of(fixture_lbc());

    fixture_set(&world_add_node(world)->labels, EXCLUDE, "");
    world->fixture->service.local_traffic = true;
    world->backends.endpoints.items[0].node_name = "node-3";
    assert_faults(world, "");
    world->backends.endpoints.items[1].node_name = "node-3";
    assert_faults(world, "targets!");
    assert_mentions(world_words(world), "only on Node node-3");
}

TEST(both_protocols_of_a_port_share_one_target_port)
{
    struct world *world = world_of(fixture_lbc());
    struct service_port *udp = fixture_add_port(world->fixture, 443, "UDP");

    world->fixture->listener->protocol = world->fixture->targets->protocol = "TCP_UDP";
    world->checks = CHECK_BIT(CHECK_TARGETS);
    assert_faults(world, "");
    udp->node_port++;
    assert_faults(world, "targets!");
}

TEST(an_unused_zone_matters_when_it_has_every_target)
{
    struct world *world = world_of(fixture_classic());

    world->fixture->balancer.zones.count = 1;
    world->targets.items[1].state = TARGET_UNSETTLED;
    assert_faults(world, "");
    assert_int_equal(world->verdict.hints.count, 1);
    world->fixture->service.local_traffic = true;
    assert_faults(world, "targets");
    world->backends.endpoints.items[0].ready = false;
    assert_faults(world, "targets!");
    assert_mentions(world_words(world), "unused in b");

    world = world_with_ip_targets();
    world_set_states(world, TARGET_UNUSED);
    world->targets.items[0].zone = "c";
    world->targets.items[1].zone = "all";
    assert_faults(world, "");
    world->targets.items[1].zone = "c";
    assert_faults(world, "targets!");
}

TEST(health_is_a_finding_only_when_every_probe_has_failed)
{
    struct world *classic = world_of(fixture_classic()), *nlb = world_of(fixture_nlb());

    world_set_states(classic, TARGET_UNHEALTHY);
    assert_faults(classic, "target-health!");
    world_set_states(nlb, TARGET_UNHEALTHY);
    assert_faults(nlb, "target-health");
    nlb->targets.items[0].state = TARGET_UNSETTLED;
    assert_faults(nlb, "");
    nlb->targets.items[0].state = TARGET_HEALTHY;
    assert_faults(nlb, "");
}

TEST(only_targets_that_can_answer_should_be_healthy)
{
    struct world *world = world_with_ip_targets();

    world_set_states(world, TARGET_UNHEALTHY);
    world_register(world, "10.9.9.9", 8443);
    fixture_annotate(world->fixture, "multi-cluster-target-group", "true");
    assert_faults(world, "target-health");
    for (unsigned i = 0; i < 2; i++)
        world->backends.endpoints.items[i].serving = false;
    assert_faults(world, "");

    world = world_of(fixture_nlb());
    world->fixture->service.ports.items[0].protocol = "UDP";
    world->fixture->listener->protocol = world->fixture->targets->protocol = "UDP";
    world->node_group->rules.items[0] = (struct rule){false, true, 30443, 30443, EVERY_IPV4};
    world_set_states(world, TARGET_UNHEALTHY);
    assert_faults(world, "");
}

TEST(a_provider_id_may_be_a_bare_instance_id)
{
    struct world *worlds[] = {world_of(fixture_classic()), world_of(fixture_lbc())};

    for (unsigned i = 0; i < 2; i++) {
        worlds[i]->nodes[0]->provider_id = "i-1";
        worlds[i]->nodes[1]->provider_id = "i-2";
        assert_faults(worlds[i], "");
        assert_int_equal(worlds[i]->verdict.traffic.targets.items[0].expected, 2);
    }
}

TEST(absence_is_certain_when_no_target_can_answer)
{
    struct world *world = world_with_ip_targets();
    struct endpoint *pods = world->backends.endpoints.items;

    world->targets.count = 1;
    assert_faults(world, "");
    pods[0].ready = false;
    assert_faults(world, "targets!");
    assert_mentions(world_words(world), "lacks 10.0.2.1:8443");

    struct world *worlds[] = {world_of(fixture_nlb()), world_of(fixture_lbc())};

    for (unsigned i = 0; i < 2; i++) {
        worlds[i]->targets.count = 1;
        worlds[i]->nodes[0]->ready = NODE_READY_UNKNOWN;
        assert_faults(worlds[i], i ? "" : "targets");
        worlds[i]->targets.items[0].state = TARGET_UNHEALTHY;
        assert_faults(worlds[i], "targets!");
    }
}

TEST(a_dead_node_does_not_make_up_for_an_unused_zone)
{
    struct world *world = world_of(fixture_nlb());

    world->fixture->balancer.zones.count = 1;
    world->targets.items[1].state = TARGET_UNUSED;
    world->nodes[0]->ready = NODE_READY_UNKNOWN;
    assert_faults(world, "");
    world->targets.items[0].state = TARGET_STOPPED;
    assert_faults(world, "targets!");
    assert_mentions(world_words(world), "unused in b");
}

TEST(a_classic_load_balancer_finds_a_subnet_by_the_clusters_tag)
{
    struct world *world = world_of(fixture_classic());

    world->fixture->balancer.zones.count = 1;
    world->fixture->balancer.zones.items[0] = "c";
    world_set_states(world, TARGET_UNSETTLED);
    assert_faults(world, "targets!");
    assert_mentions(world_words(world), "a public subnet with the tag kubernetes.io/cluster/prod");
}

TEST(pods_on_an_excluded_node_are_not_blamed_on_another_absent_node)
{
    struct world *world = world_of(fixture_nlb());

    fixture_set(&world_add_node(world)->labels, EXCLUDE, "");
    world->fixture->service.local_traffic = true;
    for (unsigned i = 0; i < 2; i++)
        world->backends.endpoints.items[i].node_name = "node-3";
    world->targets.count = 1;
    assert_faults(world, "targets! targets");
    assert_mentions(world_words(world), "only on Node node-3");
}

TEST(the_pods_say_whether_two_target_ports_are_one)
{
    struct world *world = world_with_ip_targets();
    struct endpoint *pods = world->backends.endpoints.items;

    fixture_add_port(world->fixture, 443, "UDP")->name = "quic";
    world->fixture->listener->protocol = world->fixture->targets->protocol = "TCP_UDP";
    world->checks = CHECK_BIT(CHECK_TARGETS);
    for (unsigned i = 0; i < 2; i++)
        *LIST_PUSH(scratch, &pods[i].ports) = (struct endpoint_port){"quic", 8443};
    assert_faults(world, "");
    pods[1].ports.items[1].port = 9443;
    assert_faults(world, "targets!");
    pods[1].ready = false;
    assert_faults(world, "");
    for (unsigned i = 0; i < 2; i++)
        pods[i].ports.items[0].name = "other";
    world->targets.count = 0;
    assert_faults(world, "targets!");
    assert_mentions(world_words(world), "the same targetPort");
}

TEST(a_node_that_need_not_be_registered_is_still_probed)
{
    struct world *world = world_of(fixture_classic());

    for (unsigned i = 0; i < 2; i++)
        fixture_set(&world->nodes[i]->labels, EXCLUDE, "false");
    assert_faults(world, "");
    world_set_states(world, TARGET_UNHEALTHY);
    assert_faults(world, "target-health!");
    for (unsigned i = 0; i < 2; i++)
        world->nodes[i]->ready = NODE_READY_FALSE;
    assert_faults(world, "");
}

TEST(stopped_instances_are_not_blamed_on_the_probe)
{
    struct world *world = world_of(fixture_nlb());

    world_set_states(world, TARGET_STOPPED);
    assert_faults(world, "target-health");
    assert_mentions(world_words(world), "stopped or terminated");
    assert_false(text_has(world_words(world), "probe"));
}

TEST(a_classic_probe_of_a_port_that_no_pod_has_closes_the_others)
{
    struct world *world = world_of(fixture_classic());

    fixture_add_port(world->fixture, 80, "TCP")->name = "http";
    for (unsigned i = 0; i < 2; i++)
        world->backends.endpoints.items[i].ports.items[0].name = "http";
    assert_faults(world, "");
    world_set_states(world, TARGET_UNHEALTHY);
    assert_faults(world, "target-health!");
    assert_mentions(world_words(world), "first port, 443");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(each_controller_is_silent_when_all_is_well),
        UNIT(the_cloud_controller_needs_each_node_that_every_release_registers),
        UNIT(an_empty_selector_value_matches_any_only_for_the_cloud_controller),
        UNIT(the_instances_show_why_nodes_are_absent),
        UNIT(objects_date_a_fault_only_in_an_empty_group),
        UNIT(partial_absence_is_doubt_unless_something_is_stale),
        UNIT(only_ready_pods_of_the_groups_family_are_required),
        UNIT(a_service_of_weight_zero_needs_no_target),
        UNIT(local_traffic_needs_a_target_with_a_pod),
        UNIT(both_protocols_of_a_port_share_one_target_port),
        UNIT(an_unused_zone_matters_when_it_has_every_target),
        UNIT(health_is_a_finding_only_when_every_probe_has_failed),
        UNIT(only_targets_that_can_answer_should_be_healthy),
        UNIT(a_provider_id_may_be_a_bare_instance_id),
        UNIT(absence_is_certain_when_no_target_can_answer),
        UNIT(a_dead_node_does_not_make_up_for_an_unused_zone),
        UNIT(a_classic_load_balancer_finds_a_subnet_by_the_clusters_tag),
        UNIT(pods_on_an_excluded_node_are_not_blamed_on_another_absent_node),
        UNIT(the_pods_say_whether_two_target_ports_are_one),
        UNIT(a_node_that_need_not_be_registered_is_still_probed),
        UNIT(stopped_instances_are_not_blamed_on_the_probe),
        UNIT(a_classic_probe_of_a_port_that_no_pod_has_closes_the_others),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
