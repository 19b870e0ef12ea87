#include "azure/fixture.h"

#define PORT_80(key) azure_port_key((key), 80).text
#define HA_RULE "'protocol':'All','frontendPort':0,'backendPort':0"

static struct estate *local(void)
{
    struct estate *estate = estate_internal();
    estate->service.local_traffic = true;
    estate->service.health_check_node_port = 32000;
    estate_set(estate->probe, "'protocol':'Http','port':32000,'requestPath':'/healthz'");
    return estate;
}

static struct estate *shared_probe(void)
{
    struct estate *estate = estate_internal();
    estate_put(estate->probe, "'name':'cluster-service-shared-health-probe'");
    estate_set(estate->probe, "'protocol':'Http','port':10356,'requestPath':'/healthz'");
    estate_set(estate->rule, "'probe':{'id':'/x/cluster-service-shared-health-probe'}");
    return estate;
}

TEST(an_absent_port_is_critical_and_a_persons_rule_is_nothing)
{
    struct estate *estate = estate_internal();
    estate_add_rule(estate, "admin-ssh", 22, "");
    assert_in_sync(estate);
    estate_add_port(estate, "UDP", 53);
    assert_int_equal(estate_finding(estate).severity, SEVERITY_CRITICAL);
    estate_add_rule(estate, BASE "-UDP-53", 53,
                    "'protocol':'Udp','probe':null,'enableTcpReset':false");
    assert_in_sync(estate);
}

TEST(a_port_can_go_without_a_rule_or_a_probe)
{
    struct estate *estate = estate_internal();
    estate_annotate(estate, PORT_80(KEY_PORT_NO_PROBE), "True");
    assert_checks(estate, "health-check");
    estate_set(estate->rule, "'probe':null");
    assert_in_sync(estate);
    estate_annotate(estate, PORT_80(KEY_PORT_NO_RULE), "true");
    assert_checks(estate, "listeners");
    estate_remove_parts(estate->balancer, "loadBalancingRules");
    assert_in_sync(estate);
}

TEST(a_bool_that_the_controller_misreads_is_the_cause)
{
    struct estate *estate = estate_internal();
    estate_annotate(estate, KEY_NO_FLOATING_IP, "yes");
    assert_checks(estate, "attributes");
    assert_mentions(estate_finding(estate).cause, "reads it as false");
}

TEST(an_idle_timeout_is_trimmed_and_in_minutes)
{
    struct estate *estate = estate_internal();
    estate_set(estate->rule, "'idleTimeoutInMinutes':30");
    estate_annotate(estate, KEY_IDLE_TIMEOUT, " 30 ");
    assert_in_sync(estate);
    estate_annotate(estate, KEY_IDLE_TIMEOUT, "1800");
    assert_mentions(estate_finding(estate).cause, "minutes, not seconds");
    estate_annotate(estate, KEY_IDLE_TIMEOUT, "long");
    assert_checks(estate, "annotation-invalid");
}

TEST(sctp_is_a_rule_for_all_protocols_and_only_internal)
{
    struct estate *estate = estate_internal();
    struct estate *outer = estate_public();
    estate_add_port(estate, "SCTP", 3868);
    estate_add_rule(estate, BASE "-SCTP-3868", 3868,
                    "'protocol':'All','probe':null,'enableTcpReset':false");
    assert_in_sync(estate);
    assert_int_equal(estate->comparison.want.rejections.count, 0);
    estate_add_port(outer, "SCTP", 3868);
    assert_checks(outer, "listeners");
    assert_int_equal(outer->comparison.want.rejections.count, 1);
}

TEST(an_ha_rule_stands_for_all_ports_and_nothing_else_follows_from_it)
{
    struct estate *estate = estate_internal();
    strings_add(scratch, &estate->service.source_ranges, "10.1.0.0/16");
    estate_add_security_rule(estate, 500, "Allow", "10.1.0.0/16", "");
    estate_annotate(estate, KEY_HA_PORTS, "true");
    assert_checks(estate, "listeners");
    estate_set(estate->rule, HA_RULE);
    assert_in_sync(estate);
    estate_annotate(estate, KEY_HA_PORTS, "false");
    assert_checks(estate, "listeners");
}

TEST(an_ha_rule_keeps_floating_ip_on)
{
    struct estate *estate = estate_internal();
    estate_annotate(estate, KEY_HA_PORTS, "true");
    estate_annotate(estate, KEY_NO_FLOATING_IP, "true");
    estate_set(estate->rule, HA_RULE);
    assert_in_sync(estate);
}

TEST(a_public_service_does_not_get_ha_ports)
{
    struct estate *estate = estate_public();
    estate_annotate(estate, KEY_HA_PORTS, "true");
    assert_checks(estate, "listeners");
    assert_mentions(estate_finding(estate).cause, "only on an internal");
}

TEST(app_protocol_brings_a_probe_on_the_root_and_a_hint)
{
    struct estate *estate = estate_internal();
    estate->service.ports.items[0].app_protocol = "http";
    estate_annotate(estate, KEY_PROBE_PROTOCOL, "tcp");
    assert_checks(estate, "health-check");
    estate_set(estate->probe, "'protocol':'Http','requestPath':'/'");
    assert_in_sync(estate);
    assert_mentions(estate->comparison.want.hints.items[0], "ingress controllers");
    estate_annotate(estate, KEY_PROBE_PATH, "/healthz");
    estate_set(estate->probe, "'requestPath':'/healthz'");
    assert_in_sync(estate);
    assert_int_equal(estate->comparison.want.hints.count, 0);
}

TEST(the_basic_sku_turns_https_into_tcp)
{
    struct estate *estate = estate_internal();
    estate_annotate(estate, KEY_PROBE_PROTOCOL, "HTTPS");
    assert_checks(estate, "health-check");
    estate->config.sku = "basic";
    estate_put(estate->balancer, "'sku':{'name':'Basic'}");
    assert_in_sync(estate);
}

TEST(a_path_must_be_on_some_probe)
{
    struct estate *estate = estate_internal();
    estate_annotate(estate, KEY_PROBE_PATH, "/ready");
    assert_mentions(estate_finding(estate).fix, "health-probe-protocol: http");
    estate_add_port(estate, "TCP", 81)->app_protocol = "http";
    estate_add_rule(estate, BASE "-TCP-81", 81, "'probe':{'id':'/x/web'}");
    estate_add_part(estate->balancer, "probes", "web",
                    "'protocol':'Http','port':30081,'requestPath':'/ready','intervalInSeconds':5,"
                    "'probeThreshold':2");
    assert_in_sync(estate);

    estate = local();
    estate_annotate(estate, KEY_PROBE_PATH, "/ready");
    assert_mentions(estate_finding(estate).cause, "Local");
}

TEST(a_local_service_leaves_its_probe_only_for_a_probe_port)
{
    struct estate *estate = local();
    estate_annotate(estate, PORT_80(KEY_PORT_PROBE_INTERVAL), "10");
    assert_in_sync(estate);
    estate_annotate(estate, PORT_80(KEY_PORT_PROBE_PORT), "HTTP");
    assert_checks(estate, "health-check");
    estate_set(estate->probe,
               "'protocol':'Tcp','port':30080,'requestPath':null,'intervalInSeconds':10");
    assert_in_sync(estate);
    estate_annotate(estate, PORT_80(KEY_PORT_PROBE_PORT), "metrics");
    assert_checks(estate, "annotation-invalid");
}

TEST(the_shared_probe_is_accepted_unless_the_config_or_the_policy_says_otherwise)
{
    struct estate *estate = shared_probe();
    estate_annotate(estate, KEY_PROBE_INTERVAL, "10");
    assert_in_sync(estate);
    estate->config.shared_probe_path = "/healthz";
    estate->config.shared_probe_port = 10256;
    assert_checks(estate, "health-check");

    estate = shared_probe();
    estate->service.local_traffic = true;
    estate->service.health_check_node_port = 32000;
    assert_checks(estate, "health-check");
}

TEST(the_count_of_an_older_writer_is_read_too)
{
    struct estate *estate = estate_internal();
    estate_annotate(estate, KEY_PROBE_COUNT, "3");
    estate_set(estate->probe, "'numberOfProbes':3");
    assert_checks(estate, "health-check");
    estate_set(estate->probe, "'probeThreshold':1");
    assert_in_sync(estate);
    estate_set(estate->probe, "'probeThreshold':null");
    assert_in_sync(estate);
}

TEST(probes_that_take_two_minutes_are_refused)
{
    struct estate *estate = estate_internal();
    estate_annotate(estate, KEY_PROBE_INTERVAL, "30");
    estate_annotate(estate, KEY_PROBE_COUNT, "4");
    assert_checks(estate, "health-check");
    assert_mentions(estate_finding(estate).fix, "under 120");
}

TEST(a_key_for_a_target_port_suggests_the_port)
{
    struct estate *estate = estate_internal();
    estate->service.ports.items[0].target_port = 8080;
    estate_annotate(estate, azure_port_key(KEY_PORT_NO_PROBE, 8080).text, "true");
    assert_checks(estate, "annotation-ignored");
    assert_mentions(estate_finding(estate).fix, "port_80_no_probe_rule");

    estate = estate_internal();
    estate_annotate(estate, azure_port_key(KEY_PORT_NO_RULE, 9090).text, "true");
    assert_false(text_has(estate_finding(estate).fix, "port_80_"));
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
