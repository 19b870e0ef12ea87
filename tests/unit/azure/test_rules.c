#include "world.h"

#define PORT_80(key) azure_port_key((key), 80).text
#define HA_RULE "'protocol':'All','frontendPort':0,'backendPort':0"

static struct world *local(void)
{
    struct world *world = world_internal();
    world->service.local_traffic = true;
    world->service.health_check_node_port = 32000;
    world_set(world->probe, "'protocol':'Http','port':32000,'requestPath':'/healthz'");
    return world;
}

static struct world *shared_probe(void)
{
    struct world *world = world_internal();
    world_put(world->probe, "'name':'cluster-service-shared-health-probe'");
    world_set(world->probe, "'protocol':'Http','port':10356,'requestPath':'/healthz'");
    world_set(world->rule, "'probe':{'id':'/x/cluster-service-shared-health-probe'}");
    return world;
}

TEST(an_absent_port_is_critical_and_a_persons_rule_is_nothing)
{
    struct world *world = world_internal();
    world_add_rule(world, "admin-ssh", 22, "");
    assert_in_sync(world);
    world_add_port(world, "UDP", 53);
    assert_int_equal(world_finding(world).severity, SEVERITY_CRITICAL);
    world_add_rule(world, BASE "-UDP-53", 53,
                   "'protocol':'Udp','probe':null,'enableTcpReset':false");
    assert_in_sync(world);
}

TEST(a_port_can_go_without_a_rule_or_a_probe)
{
    struct world *world = world_internal();
    world_annotate(world, PORT_80(KEY_PORT_NO_PROBE), "True");
    assert_checks(world, "health-check");
    world_set(world->rule, "'probe':null");
    assert_in_sync(world);
    world_annotate(world, PORT_80(KEY_PORT_NO_RULE), "true");
    assert_checks(world, "listeners");
    world_remove_parts(world->balancer, "loadBalancingRules");
    assert_in_sync(world);
}

TEST(a_bool_that_the_controller_misreads_is_the_cause)
{
    struct world *world = world_internal();
    world_annotate(world, KEY_NO_FLOATING_IP, "yes");
    assert_checks(world, "attributes");
    assert_mentions(world_finding(world).cause, "reads it as false");
}

TEST(an_idle_timeout_is_trimmed_and_in_minutes)
{
    struct world *world = world_internal();
    world_set(world->rule, "'idleTimeoutInMinutes':30");
    world_annotate(world, KEY_IDLE_TIMEOUT, " 30 ");
    assert_in_sync(world);
    world_annotate(world, KEY_IDLE_TIMEOUT, "1800");
    assert_mentions(world_finding(world).cause, "minutes, not seconds");
    world_annotate(world, KEY_IDLE_TIMEOUT, "long");
    assert_checks(world, "annotation-invalid");
}

TEST(sctp_is_a_rule_for_all_protocols_and_only_internal)
{
    struct world *world = world_internal();
    struct world *public = world_public();
    world_add_port(world, "SCTP", 3868);
    world_add_rule(world, BASE "-SCTP-3868", 3868,
                   "'protocol':'All','probe':null,'enableTcpReset':false");
    assert_in_sync(world);
    assert_int_equal(world->comparison.want.obstacles.count, 0);
    world_add_port(public, "SCTP", 3868);
    assert_checks(public, "listeners");
    assert_int_equal(public->comparison.want.obstacles.count, 1);
}

TEST(an_ha_rule_stands_for_all_ports_and_nothing_else_follows_from_it)
{
    struct world *world = world_internal();
    strings_add(scratch, &world->service.source_ranges, "10.1.0.0/16");
    world_add_security_rule(world, 500, "Allow", "10.1.0.0/16", "");
    world_annotate(world, KEY_HA_PORTS, "true");
    assert_checks(world, "listeners");
    world_set(world->rule, HA_RULE);
    assert_in_sync(world);
    world_annotate(world, KEY_HA_PORTS, "false");
    assert_checks(world, "listeners");
}

TEST(an_ha_rule_keeps_floating_ip_on)
{
    struct world *world = world_internal();
    world_annotate(world, KEY_HA_PORTS, "true");
    world_annotate(world, KEY_NO_FLOATING_IP, "true");
    world_set(world->rule, HA_RULE);
    assert_in_sync(world);
}

TEST(a_public_service_does_not_get_ha_ports)
{
    struct world *world = world_public();
    world_annotate(world, KEY_HA_PORTS, "true");
    assert_checks(world, "listeners");
    assert_mentions(world_finding(world).cause, "only on an internal");
}

TEST(app_protocol_brings_a_probe_on_the_root_and_a_hint)
{
    struct world *world = world_internal();
    world->service.ports.items[0].app_protocol = "http";
    world_annotate(world, KEY_PROBE_PROTOCOL, "tcp");
    assert_checks(world, "health-check");
    world_set(world->probe, "'protocol':'Http','requestPath':'/'");
    assert_in_sync(world);
    assert_mentions(world->comparison.want.hints.items[0], "ingress controllers");
    world_annotate(world, KEY_PROBE_PATH, "/healthz");
    world_set(world->probe, "'requestPath':'/healthz'");
    assert_in_sync(world);
    assert_int_equal(world->comparison.want.hints.count, 0);
}

TEST(the_basic_sku_turns_https_into_tcp)
{
    struct world *world = world_internal();
    world_annotate(world, KEY_PROBE_PROTOCOL, "HTTPS");
    assert_checks(world, "health-check");
    world->config.sku = "basic";
    world_put(world->balancer, "'sku':{'name':'Basic'}");
    assert_in_sync(world);
}

TEST(a_path_must_be_on_some_probe)
{
    struct world *world = world_internal();
    world_annotate(world, KEY_PROBE_PATH, "/ready");
    assert_mentions(world_finding(world).fix, "health-probe-protocol: http");
    world_add_port(world, "TCP", 81)->app_protocol = "http";
    world_add_rule(world, BASE "-TCP-81", 81, "'probe':{'id':'/x/web'}");
    world_add_part(world->balancer, "probes", "web",
                   "'protocol':'Http','port':30081,'requestPath':'/ready','intervalInSeconds':5,"
                   "'probeThreshold':2");
    assert_in_sync(world);

    world = local();
    world_annotate(world, KEY_PROBE_PATH, "/ready");
    assert_mentions(world_finding(world).cause, "Local");
}

TEST(a_local_service_leaves_its_probe_only_for_a_probe_port)
{
    struct world *world = local();
    world_annotate(world, PORT_80(KEY_PORT_PROBE_INTERVAL), "10");
    assert_in_sync(world);
    world_annotate(world, PORT_80(KEY_PORT_PROBE_PORT), "HTTP");
    assert_checks(world, "health-check");
    world_set(world->probe,
              "'protocol':'Tcp','port':30080,'requestPath':null,'intervalInSeconds':10");
    assert_in_sync(world);
    world_annotate(world, PORT_80(KEY_PORT_PROBE_PORT), "metrics");
    assert_checks(world, "annotation-invalid");
}

TEST(the_shared_probe_is_accepted_unless_the_config_or_the_policy_says_otherwise)
{
    struct world *world = shared_probe();
    world_annotate(world, KEY_PROBE_INTERVAL, "10");
    assert_in_sync(world);
    world->config.shared_probe_path = "/healthz";
    world->config.shared_probe_port = 10256;
    assert_checks(world, "health-check");

    world = shared_probe();
    world->service.local_traffic = true;
    world->service.health_check_node_port = 32000;
    assert_checks(world, "health-check");
}

TEST(the_count_of_an_older_writer_is_read_too)
{
    struct world *world = world_internal();
    world_annotate(world, KEY_PROBE_COUNT, "3");
    world_set(world->probe, "'numberOfProbes':3");
    assert_checks(world, "health-check");
    world_set(world->probe, "'probeThreshold':1");
    assert_in_sync(world);
    world_set(world->probe, "'probeThreshold':null");
    assert_in_sync(world);
}

TEST(probes_that_take_two_minutes_are_refused)
{
    struct world *world = world_internal();
    world_annotate(world, KEY_PROBE_INTERVAL, "30");
    world_annotate(world, KEY_PROBE_COUNT, "4");
    assert_checks(world, "health-check");
    assert_mentions(world_finding(world).fix, "under 120");
}

TEST(a_key_for_a_target_port_suggests_the_port)
{
    struct world *world = world_internal();
    world->service.ports.items[0].target_port = 8080;
    world_annotate(world, azure_port_key(KEY_PORT_NO_PROBE, 8080).text, "true");
    assert_checks(world, "annotation-ignored");
    assert_mentions(world_finding(world).fix, "port_80_no_probe_rule");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(an_absent_port_is_critical_and_a_persons_rule_is_nothing),
        UNIT(a_port_can_go_without_a_rule_or_a_probe),
        UNIT(a_bool_that_the_controller_misreads_is_the_cause),
        UNIT(an_idle_timeout_is_trimmed_and_in_minutes),
        UNIT(sctp_is_a_rule_for_all_protocols_and_only_internal),
        UNIT(an_ha_rule_stands_for_all_ports_and_nothing_else_follows_from_it),
        UNIT(an_ha_rule_keeps_floating_ip_on),
        UNIT(a_public_service_does_not_get_ha_ports),
        UNIT(app_protocol_brings_a_probe_on_the_root_and_a_hint),
        UNIT(the_basic_sku_turns_https_into_tcp),
        UNIT(a_path_must_be_on_some_probe),
        UNIT(a_local_service_leaves_its_probe_only_for_a_probe_port),
        UNIT(the_shared_probe_is_accepted_unless_the_config_or_the_policy_says_otherwise),
        UNIT(the_count_of_an_older_writer_is_read_too),
        UNIT(probes_that_take_two_minutes_are_refused),
        UNIT(a_key_for_a_target_port_suggests_the_port),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
