#include "azure/fixture.h"

#define PORT_80(key) azure_port_key((key), 80).text
#define HA_RULE "'protocol':'All','frontendPort':0,'backendPort':0"

static struct fixture *local(void)
{
    struct fixture *fixture = azure_fixture_internal();
    fixture->service.local_traffic = true;
    fixture->service.health_check_node_port = 32000;
    azure_fixture_set(fixture->probe, "'protocol':'Http','port':32000,'requestPath':'/healthz'");
    return fixture;
}

static struct fixture *shared_probe(void)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_put(fixture->probe, "'name':'cluster-service-shared-health-probe'");
    azure_fixture_set(fixture->probe, "'protocol':'Http','port':10356,'requestPath':'/healthz'");
    azure_fixture_set(fixture->rule, "'probe':{'id':'/x/cluster-service-shared-health-probe'}");
    return fixture;
}

TEST(a_missing_port_is_critical_and_a_manual_rule_is_ignored)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_add_rule(fixture, "admin-ssh", 22, "");
    assert_in_sync(fixture);
    azure_fixture_add_port(fixture, "UDP", 53);
    assert_int_equal(azure_fixture_finding(fixture).severity, SEVERITY_CRITICAL);
    azure_fixture_add_rule(fixture, NAME_PREFIX "-UDP-53", 53,
                           "'protocol':'Udp','probe':null,'enableTcpReset':false");
    assert_in_sync(fixture);
}

TEST(a_port_can_go_without_a_rule_or_a_probe)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, PORT_80(KEY_PORT_NO_PROBE), "True");
    assert_checks(fixture, "health-check");
    azure_fixture_set(fixture->rule, "'probe':null");
    assert_in_sync(fixture);
    azure_fixture_annotate(fixture, PORT_80(KEY_PORT_NO_RULE), "true");
    assert_checks(fixture, "listeners");
    azure_fixture_remove_parts(fixture->balancer, "loadBalancingRules");
    assert_in_sync(fixture);
}

TEST(a_bool_that_the_controller_misreads_is_the_cause)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, KEY_NO_FLOATING_IP, "yes");
    assert_checks(fixture, "attributes");
    assert_mentions(azure_fixture_finding(fixture).cause, "reads it as false");
}

TEST(an_idle_timeout_is_trimmed_and_in_minutes)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_set(fixture->rule, "'idleTimeoutInMinutes':30");
    azure_fixture_annotate(fixture, KEY_IDLE_TIMEOUT, " 30 ");
    assert_in_sync(fixture);
    azure_fixture_annotate(fixture, KEY_IDLE_TIMEOUT, "1800");
    assert_mentions(azure_fixture_finding(fixture).cause, "minutes, not seconds");
    azure_fixture_annotate(fixture, KEY_IDLE_TIMEOUT, "long");
    assert_checks(fixture, "annotation-invalid");
}

TEST(sctp_is_a_rule_for_all_protocols_and_only_internal)
{
    struct fixture *fixture = azure_fixture_internal();
    struct fixture *public_side = azure_fixture_public();
    azure_fixture_add_port(fixture, "SCTP", 3868);
    azure_fixture_add_rule(fixture, NAME_PREFIX "-SCTP-3868", 3868,
                           "'protocol':'All','probe':null,'enableTcpReset':false");
    assert_in_sync(fixture);
    assert_int_equal(fixture->comparison.want.rejections.count, 0);
    azure_fixture_add_port(public_side, "SCTP", 3868);
    assert_checks(public_side, "listeners");
    assert_int_equal(public_side->comparison.want.rejections.count, 1);
}

TEST(a_difference_in_ha_ports_is_reported_only_under_listeners)
{
    struct fixture *fixture = azure_fixture_internal();
    strings_add(scratch, &fixture->service.source_ranges, "10.1.0.0/16");
    azure_fixture_add_security_rule(fixture, 500, "Allow", "10.1.0.0/16", "");
    azure_fixture_annotate(fixture, KEY_HA_PORTS, "true");
    assert_checks(fixture, "listeners");
    azure_fixture_set(fixture->rule, HA_RULE);
    assert_in_sync(fixture);
    azure_fixture_annotate(fixture, KEY_HA_PORTS, "false");
    assert_checks(fixture, "listeners");
}

TEST(an_ha_rule_keeps_floating_ip_on)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, KEY_HA_PORTS, "true");
    azure_fixture_annotate(fixture, KEY_NO_FLOATING_IP, "true");
    azure_fixture_set(fixture->rule, HA_RULE);
    assert_in_sync(fixture);
}

TEST(a_public_service_does_not_get_ha_ports)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_annotate(fixture, KEY_HA_PORTS, "true");
    assert_checks(fixture, "listeners");
    assert_mentions(azure_fixture_finding(fixture).cause, "only on an internal");
}

TEST(app_protocol_gives_a_probe_on_the_root_path_and_a_hint)
{
    struct fixture *fixture = azure_fixture_internal();
    fixture->service.ports.items[0].app_protocol = "http";
    azure_fixture_annotate(fixture, KEY_PROBE_PROTOCOL, "tcp");
    assert_checks(fixture, "annotation-ignored");
    azure_fixture_set(fixture->probe, "'protocol':'Http','requestPath':'/'");
    assert_mentions(azure_fixture_fix(fixture), "port_80_health-probe_protocol=tcp");
    fixture->service.annotations.count--;
    assert_in_sync(fixture);
    assert_mentions(fixture->comparison.want.hints.items[0], "health-probe_protocol: tcp");
    assert_mentions(fixture->comparison.want.hints.items[0], "ingress controllers");
    azure_fixture_annotate(fixture, KEY_PROBE_PATH, "/healthz");
    azure_fixture_set(fixture->probe, "'requestPath':'/healthz'");
    assert_in_sync(fixture);
    assert_int_equal(fixture->comparison.want.hints.count, 0);
}

TEST(the_basic_sku_turns_https_into_tcp)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, KEY_PROBE_PROTOCOL, "HTTPS");
    assert_checks(fixture, "health-check");
    fixture->settings.sku = "basic";
    azure_fixture_put(fixture->balancer, "'sku':{'name':'Basic'}");
    assert_in_sync(fixture);
}

TEST(a_path_must_be_on_some_probe)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, KEY_PROBE_PATH, "/ready");
    assert_mentions(azure_fixture_fix(fixture), "--overwrite " KEY_PROBE_PROTOCOL "=http`");
    azure_fixture_add_port(fixture, "TCP", 81)->app_protocol = "http";
    azure_fixture_add_rule(fixture, NAME_PREFIX "-TCP-81", 81, "'probe':{'id':'/x/web'}");
    azure_fixture_add_part(
        fixture->balancer, "probes", "web",
        "'protocol':'Http','port':30081,'requestPath':'/ready','intervalInSeconds':5,"
        "'probeThreshold':2");
    assert_in_sync(fixture);

    fixture = local();
    azure_fixture_annotate(fixture, KEY_PROBE_PATH, "/ready");
    assert_mentions(azure_fixture_finding(fixture).cause, "Local");
}

TEST(only_a_probe_port_annotation_replaces_the_probe_of_a_local_service)
{
    struct fixture *fixture = local();
    azure_fixture_annotate(fixture, PORT_80(KEY_PORT_PROBE_INTERVAL), "10");
    assert_mentions(azure_fixture_fix(fixture), KEY_PROBE_INTERVAL "=10");
    azure_fixture_annotate(fixture, PORT_80(KEY_PORT_PROBE_PORT), "HTTP");
    assert_checks(fixture, "health-check");
    azure_fixture_set(fixture->probe,
                      "'protocol':'Tcp','port':30080,'requestPath':null,'intervalInSeconds':10");
    assert_in_sync(fixture);
    azure_fixture_annotate(fixture, PORT_80(KEY_PORT_PROBE_PORT), "metrics");
    assert_checks(fixture, "annotation-invalid");
}

TEST(the_shared_probe_is_accepted_unless_the_config_or_the_policy_says_otherwise)
{
    struct fixture *fixture = shared_probe();
    azure_fixture_annotate(fixture, KEY_PROBE_INTERVAL, "10");
    assert_mentions(azure_fixture_finding(fixture).cause, "shared probe");
    azure_fixture_annotate(fixture, KEY_PROBE_INTERVAL, "5");
    assert_in_sync(fixture);
    fixture->settings.shared_probe_path = "/healthz";
    fixture->settings.shared_probe_port = 10256;
    assert_checks(fixture, "health-check");

    fixture = shared_probe();
    fixture->service.local_traffic = true;
    fixture->service.health_check_node_port = 32000;
    assert_checks(fixture, "health-check");
}

TEST(the_older_number_of_probes_property_is_read_too)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, KEY_PROBE_COUNT, "3");
    azure_fixture_set(fixture->probe, "'numberOfProbes':3");
    assert_checks(fixture, "health-check");
    azure_fixture_set(fixture->probe, "'probeThreshold':1");
    assert_in_sync(fixture);
    azure_fixture_set(fixture->probe, "'probeThreshold':null");
    assert_in_sync(fixture);
}

TEST(probes_that_take_two_minutes_are_refused)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, KEY_PROBE_INTERVAL, "30");
    azure_fixture_annotate(fixture, KEY_PROBE_COUNT, "4");
    assert_checks(fixture, "health-check");
    assert_mentions(azure_fixture_fix(fixture), "under 120");
}

TEST(a_key_for_a_target_port_suggests_the_port)
{
    struct fixture *fixture = azure_fixture_internal();
    fixture->service.ports.items[0].target_port = 8080;
    azure_fixture_annotate(fixture, azure_port_key(KEY_PORT_NO_PROBE, 8080).text, "true");
    assert_checks(fixture, "annotation-ignored");
    assert_mentions(azure_fixture_fix(fixture),
                    "--overwrite " KEY_PREFIX "port_80_no_probe_rule=true " KEY_PREFIX
                    "port_8080_no_probe_rule-`");

    fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, azure_port_key(KEY_PORT_NO_RULE, 9090).text, "true");
    assert_false(text_has(azure_fixture_fix(fixture), "port_80_"));
}

TEST(no_command_both_corrects_and_removes_a_path)
{
    struct fixture *fixture = azure_fixture_internal();
    fixture->service.local_traffic = true;
    azure_fixture_annotate(fixture, KEY_PROBE_PATH, "/ready");
    assert_mentions(azure_fixture_fix(fixture), KEY_PROBE_PATH "-`");
    azure_fixture_annotate(fixture, KEY_PROBE_PATH, " /ready");
    assert_false(text_has(azure_fixture_fix(fixture), KEY_PROBE_PATH "="));
    assert_mentions(azure_fixture_fix(fixture), KEY_PROBE_PATH "-`");
}

TEST(a_path_never_puts_an_http_probe_on_another_port)
{
    struct fixture *fixture = azure_fixture_internal();
    struct service_port web = fixture->service.ports.items[0];
    fixture->service.ports.count = 0;
    azure_fixture_add_port(fixture, "TCP", 5432)->node_port = 30080;
    *azure_fixture_add_port(fixture, "TCP", 80) = web;
    azure_fixture_add_rule(fixture, NAME_PREFIX "-TCP-5432", 5432, "");
    azure_fixture_annotate(fixture, KEY_PROBE_PATH, "/ready");
    assert_mentions(azure_fixture_fix(fixture), "port_80_health-probe_protocol=http");
    assert_false(text_has(azure_fixture_fix(fixture), "5432"));
    assert_false(text_has(azure_fixture_fix(fixture), KEY_PROBE_PROTOCOL));
}

TEST(a_protocol_that_a_local_service_does_not_get_is_drift)
{
    struct fixture *fixture = local();
    azure_fixture_annotate(fixture, KEY_PROBE_PROTOCOL, "http");
    assert_in_sync(fixture);
    azure_fixture_annotate(fixture, KEY_PROBE_PROTOCOL, "tcp");
    assert_checks(fixture, "health-check");
    assert_mentions(azure_fixture_finding(fixture).cause, "externalTrafficPolicy");
}

TEST(what_a_reconcile_does_not_compare_is_changed_in_azure)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, KEY_HA_PORTS, "true");
    azure_fixture_set(fixture->rule, HA_RULE ",'enableTcpReset':false");
    assert_mentions(azure_fixture_fix(fixture), "--enable-tcp-reset true");

    fixture = local();
    azure_fixture_set(fixture->probe, "'requestPath':'/Healthz'");
    assert_mentions(azure_fixture_fix(fixture), "--name probe --path /healthz");
}

TEST(an_edit_is_claimed_only_where_the_controller_sets_the_field)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_annotate(fixture, KEY_NO_TCP_RESET, "true");
    azure_fixture_put(fixture->allow, "'name':'manual'");
    assert_mentions(azure_fixture_fix(fixture), "resync-at");
    assert_mentions(azure_fixture_finding(fixture).cause, "too old");
    azure_fixture_put(fixture->allow, "'name':'k8s-azure-lb_allow_IPv4_1'");
    assert_mentions(azure_fixture_fix(fixture), "activity-log list --resource-id " BALANCER_ID);
}

TEST(a_correction_that_brings_an_http_probe_warns_of_it)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_annotate(fixture, KEY_PROBE_PROTOCOL "l", "http");
    assert_mentions(azure_fixture_fix(fixture), "port 80 then gets traffic only while");
}

TEST(a_probe_key_of_a_udp_port_is_not_read)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, azure_port_key(KEY_PORT_PROBE_PORT, 80).text, "80");
    azure_fixture_add_port(fixture, "UDP", 80);
    azure_fixture_add_rule(fixture, NAME_PREFIX "-UDP-80", 80, "'protocol':'Udp','probe':null");
    azure_fixture_add_port(fixture, "UDP", 53);
    azure_fixture_add_rule(fixture, NAME_PREFIX "-UDP-53", 53, "'protocol':'Udp','probe':null");
    assert_in_sync(fixture);
    azure_fixture_annotate(fixture, azure_port_key(KEY_PORT_PROBE_PORT, 53).text, "8080");
    assert_checks(fixture, "health-check");
    assert_mentions(azure_fixture_finding(fixture).cause, "only TCP ports are probed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_missing_port_is_critical_and_a_manual_rule_is_ignored),
        UNIT(a_port_can_go_without_a_rule_or_a_probe),
        UNIT(a_bool_that_the_controller_misreads_is_the_cause),
        UNIT(an_idle_timeout_is_trimmed_and_in_minutes),
        UNIT(sctp_is_a_rule_for_all_protocols_and_only_internal),
        UNIT(a_difference_in_ha_ports_is_reported_only_under_listeners),
        UNIT(an_ha_rule_keeps_floating_ip_on),
        UNIT(a_public_service_does_not_get_ha_ports),
        UNIT(app_protocol_gives_a_probe_on_the_root_path_and_a_hint),
        UNIT(the_basic_sku_turns_https_into_tcp),
        UNIT(a_path_must_be_on_some_probe),
        UNIT(only_a_probe_port_annotation_replaces_the_probe_of_a_local_service),
        UNIT(the_shared_probe_is_accepted_unless_the_config_or_the_policy_says_otherwise),
        UNIT(the_older_number_of_probes_property_is_read_too),
        UNIT(probes_that_take_two_minutes_are_refused),
        UNIT(a_key_for_a_target_port_suggests_the_port),
        UNIT(no_command_both_corrects_and_removes_a_path),
        UNIT(a_path_never_puts_an_http_probe_on_another_port),
        UNIT(a_protocol_that_a_local_service_does_not_get_is_drift),
        UNIT(what_a_reconcile_does_not_compare_is_changed_in_azure),
        UNIT(an_edit_is_claimed_only_where_the_controller_sets_the_field),
        UNIT(a_correction_that_brings_an_http_probe_warns_of_it),
        UNIT(a_probe_key_of_a_udp_port_is_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
