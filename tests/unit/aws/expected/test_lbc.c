#include <string.h>

#include "aws/fixture.h"

TEST(the_controllers_defaults_give_no_finding)
{
    assert_finds(fixture_lbc(), "");
    assert_finds(fixture_auto_mode(), "");
}

TEST(scheme_wins_over_internal)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "internal", "true");
    assert_finds(fixture, "exposure");
    assert_mentions(fixture_advice(fixture, CHECK_EXPOSURE), "address changes");
    fixture_annotate(fixture, "scheme", "internet-facing");
    assert_finds(fixture, "");
    fixture_annotate(fixture, "scheme", "external");
    assert_finds(fixture, "annotation-invalid");
}

TEST(internal_is_not_parsed_when_scheme_is_set)
{
    struct fixture *fixture = fixture_lbc();

    fixture->balancer.internal = true;
    fixture_annotate(fixture, "internal", "0.0.0.0/0");
    assert_finds(fixture, "annotation-invalid");
    fixture_annotate(fixture, "scheme", "internal");
    assert_finds(fixture, "");
}

TEST(a_classic_only_key_names_what_works_here)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "connection-idle-timeout", "3600");
    assert_finds(fixture, "annotation-ignored");
    assert_mentions(fixture_advice(fixture, CHECK_ANNOTATION_IGNORED), "tcp.idle_timeout.seconds");
}

TEST(auto_mode_blames_an_unsupported_key_only_for_a_difference)
{
    struct fixture *fixture = fixture_auto_mode();

    fixture_annotate(fixture, "cross-zone-load-balancing-enabled", "true");
    assert_finds(fixture, "attributes");
    assert_mentions(fixture_advice(fixture, CHECK_ATTRIBUTES), "Auto Mode does not support");
    fixture_set(&fixture->details.attributes, "load_balancing.cross_zone.enabled", "true");
    assert_finds(fixture, "");
    fixture->targets->target_type = "instance";
    assert_finds(fixture, "target-type");
}

TEST(auto_modes_finalizer_claims_a_service_without_a_class)
{
    struct fixture *fixture = fixture_auto_mode();

    fixture->service.load_balancer_class = NULL;
    assert_finds(fixture, "");
}

TEST(nlb_ip_wins_over_the_target_type)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "nlb-target-type", "instance");
    assert_finds(fixture, "");
    fixture_annotate(fixture, "type", "nlb-ip");
    assert_finds(fixture, "target-type");
}

TEST(ipv4_is_enforced_and_an_ipv6_service_needs_dual_stack)
{
    struct fixture *fixture = fixture_lbc();

    fixture->balancer.dual_stack = true;
    assert_finds(fixture, "ip-family");
    fixture_annotate(fixture, "ip-address-type", "dualstack");
    assert_finds(fixture, "source-ranges");
    fixture_allow(fixture->group, 443, 443, EVERY_IPV6);
    assert_finds(fixture, "");
    fixture = fixture_lbc();
    fixture->service.ipv6 = true;
    assert_finds(fixture, "ip-family");
}

TEST(addresses_are_sets_in_any_spelling)
{
    struct fixture *fixture = fixture_lbc();

    fixture->balancer.dual_stack = true;
    fixture_annotate(fixture, "ip-address-type", "dualstack");
    fixture_allow(fixture->group, 443, 443, EVERY_IPV6);
    pairs_add(scratch, &fixture->balancer.addresses, ADDRESS_IPV6, "2001:db8::1");
    fixture_annotate(fixture, "ipv6-addresses", "2001:DB8:0::1");
    assert_finds(fixture, "");
    fixture_annotate(fixture, "eip-allocations", "eipalloc-1");
    assert_finds(fixture, "address");
    assert_mentions(fixture_advice(fixture, CHECK_ADDRESS), "only along with a change of subnets");
}

TEST(tcp_and_udp_on_one_port_expect_one_listener_for_both)
{
    struct fixture *fixture = fixture_lbc();

    fixture_add_port(fixture, 443, "UDP")->name = "h3";
    assert_finds(fixture, "listeners");
    assert_mentions(fixture_advice(fixture, CHECK_LISTENERS), "enable-tcp-udp-listener");
    fixture->listener->protocol = fixture->targets->protocol = "TCP_UDP";
    assert_finds(fixture, "source-ranges");
    fixture->group->rules.items[0].udp = true;
    assert_finds(fixture, "");
    fixture_annotate(fixture, "quic-enabled-ports", "h3");
    assert_finds(fixture, "listeners");
    assert_string_equal(fixture_commands(fixture, CHECK_LISTENERS),
                        ANNOTATE KEY("quic-enabled-ports") "=443");
    fixture_annotate(fixture, "quic-enabled-ports", "443");
    fixture->listener->protocol = fixture->targets->protocol = "TCP_QUIC";
    assert_finds(fixture, "");
}

TEST(a_listener_must_forward_to_this_ports_group_whatever_its_port)
{
    struct fixture *fixture = fixture_lbc();

    fixture->targets->port = "1";
    assert_finds(fixture, "");
    fixture->targets->resource_tag = "shop/web:80";
    fixture->targets->probe.interval = "30";
    assert_finds(fixture, "listeners");
}

TEST(weighted_groups_need_an_action_with_those_weights)
{
    struct fixture *fixture = fixture_lbc();
    struct target_group canary = {"TCP", "80", "ip", {"HTTP"}, "shop/canary:80"};

    fixture->listener->forwards.items[0].weight = "90";
    *LIST_PUSH(scratch, &fixture->listener->forwards) =
        (struct forward){"arn:canary", "10", &canary};
    assert_finds(fixture, "listeners");
    fixture_annotate(fixture, ACTIONS_KEY("TCP-443"),
                     "{\"type\": \"forward\", \"forwardConfig\": {\"baseServiceWeight\": 90, "
                     "\"targetGroups\": [{\"targetGroupArn\": \"arn:canary\", \"weight\": 10}]}}");
    assert_finds(fixture, "");
    fixture->listener->forwards.items[1].weight = "50";
    assert_finds(fixture, "listeners");
    fixture->listener->forwards.items[0].weight = "10";
    fixture->listener->forwards.items[1].weight = "90";
    assert_finds(fixture, "listeners");
    fixture_annotate(fixture, ACTIONS_KEY("TCP-443"), "{");
    assert_finds(fixture, "annotation-invalid");
}

TEST(certificates_are_a_default_and_a_set)
{
    struct fixture *fixture = fixture_lbc();

    fixture_terminate_tls(fixture);
    fixture_annotate(fixture, "ssl-cert", CERTIFICATE);
    strings_add(scratch, &fixture->listener->certificates, CERTIFICATE);
    assert_finds(fixture, "");
    strings_add(scratch, &fixture->listener->certificates, "arn:two");
    assert_finds(fixture, "tls");
    fixture_annotate(fixture, "ssl-cert", "arn:two, " CERTIFICATE);
    assert_finds(fixture, "tls");
    fixture_annotate(fixture, "ssl-cert", CERTIFICATE ", arn:two");
    fixture_annotate(fixture, "alpn-policy", "None");
    assert_finds(fixture, "");
    fixture_annotate(fixture, "alpn-policy", "HTTP2Only");
    assert_finds(fixture, "tls");
}

TEST(only_ssl_encrypts_behind_a_tls_port)
{
    struct fixture *fixture = fixture_lbc();

    fixture_terminate_tls(fixture);
    fixture_annotate(fixture, "ssl-cert", CERTIFICATE);
    fixture_annotate(fixture, "backend-protocol", "TCP");
    assert_finds(fixture, "");
    fixture_annotate(fixture, "backend-protocol", "https");
    assert_finds(fixture, "annotation-ignored");
    fixture_annotate(fixture, "backend-protocol", "ssl");
    assert_finds(fixture, "listeners");
}

TEST(proxy_protocol_annotations_have_an_order_of_precedence)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "target-group-attributes", "proxy_protocol_v2.enabled=true");
    assert_finds(fixture, "proxy-protocol");
    fixture_annotate(fixture, "target-group-attributes.443", "proxy_protocol_v2.enabled=");
    assert_finds(fixture, "proxy-protocol");
    fixture_annotate(fixture, "target-group-attributes.443", "proxy_protocol_v2.enabled=false");
    assert_finds(fixture, "");
    fixture_annotate(fixture, "proxy-protocol-per-target-group", "80, 443");
    assert_finds(fixture, "proxy-protocol");
    fixture_annotate(fixture, "proxy-protocol-per-target-group", "80");
    assert_finds(fixture, "annotation-invalid");
    fixture_annotate(fixture, "proxy-protocol", "*");
    assert_finds(fixture, "proxy-protocol");
}

TEST(a_key_for_a_port_or_listener_that_is_not_there_has_no_effect)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "target-group-attributes.8443", "stickiness.enabled=true");
    assert_finds(fixture, "annotation-ignored");
    fixture = fixture_lbc();
    fixture_annotate(fixture, "listener-attributes.TLS-443", "tcp.idle_timeout.seconds=400");
    fixture_annotate(fixture, "ssl-cert", CERTIFICATE);
    fixture_terminate_tls(fixture);
    assert_finds(fixture, "annotation-ignored");
}

TEST(the_single_annotations_win_over_the_attributes)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "attributes", "load_balancing.cross_zone.enabled=true,not.listed=1");
    assert_finds(fixture, "attributes");
    fixture_annotate(fixture, "cross-zone-load-balancing-enabled", "false");
    assert_finds(fixture, "");
    fixture_set(&fixture->details.attributes, "access_logs.s3.enabled", "true");
    fixture_annotate(fixture, "access-log-enabled", "false");
    assert_finds(fixture, "attributes");
    fixture_annotate(fixture, "attributes", "access_logs.s3.enabled=true");
    assert_finds(fixture, "");
}

TEST(local_probe_defaults_go_by_the_real_target_type)
{
    struct fixture *fixture = fixture_lbc();

    fixture->service.local_traffic = true;
    fixture->service.health_check_node_port = 32000;
    assert_finds(fixture, "health-check");
    fixture->targets->target_type = "ip";
    fixture_annotate(fixture, "nlb-target-type", "instance");
    assert_finds(fixture, "target-type");
}

TEST(a_probe_ports_name_stands_for_the_node_port_or_the_target_port)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "healthcheck-port", "https");
    fixture->targets->probe.port = "30443";
    assert_finds(fixture, "");
    fixture->targets->target_type = "ip";
    assert_finds(fixture, "health-check");
    fixture->targets->probe.port = "8443";
    assert_finds(fixture, "");
    fixture_annotate(fixture, "healthcheck-port", "status");
    assert_finds(fixture, "annotation-invalid");
}

TEST(one_unknown_group_may_be_the_backend_group)
{
    struct fixture *fixture = fixture_lbc();
    struct security_group *unknown = fixture_attach(fixture, "sg-unknown");

    assert_finds(fixture, "");
    fixture_attach(fixture, "sg-backend")->backend = true;
    assert_finds(fixture, "security-groups");
    unknown->name_tag = "office";
    fixture_annotate(fixture, "security-groups", "office, sg-managed");
    assert_finds(fixture, "");
    fixture_annotate(fixture, "manage-backend-security-group-rules", "false");
    assert_finds(fixture, "security-groups");
}

TEST(without_the_managed_group_the_other_groups_give_the_sources)
{
    struct fixture *fixture = fixture_lbc();

    *fixture->group = (struct security_group){.id = "sg-managed", .backend = true};
    assert_finds(fixture, "security-groups source-ranges");
    fixture_allow(fixture_attach(fixture, "sg-open"), 0, 65535, EVERY_IPV4);
    assert_finds(fixture, "security-groups");
}

TEST(whether_an_nlb_has_security_groups_is_fixed_at_creation)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "disable-nlb-sg", "true");
    assert_finds(fixture, "security-groups");
    fixture->balancer.groups.count = 0;
    strings_add(scratch, &fixture->service.source_ranges, "192.0.2.0/24");
    assert_finds(fixture, "");
    fixture_set(&fixture->targets->attributes, ATTRIBUTE_CLIENT_IP, "false");
    assert_finds(fixture, "source-ranges");
    fixture_annotate(fixture, "security-groups", "sg-1");
    assert_finds(fixture, "security-groups source-ranges");
}

TEST(a_prefix_list_takes_the_place_of_everyone)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "security-group-prefix-lists", "pl-1");
    fixture_allow(fixture->group, 443, 443, "pl-1");
    assert_finds(fixture, "source-ranges");
    assert_int_equal(fixture_severity(fixture, CHECK_SOURCE_RANGES), SEVERITY_CRITICAL);
    fixture->group->rules.items[0].source = "pl-1";
    assert_finds(fixture, "");
}

TEST(source_nat_is_off_unless_asked_and_aws_may_pick_prefixes)
{
    struct fixture *fixture = fixture_lbc();

    fixture->balancer.nat_prefixes = fixture->balancer.dual_stack = true;
    fixture_annotate(fixture, "ip-address-type", "dualstack");
    fixture_allow(fixture->group, 443, 443, "::/0");
    pairs_add(scratch, &fixture->balancer.addresses, ADDRESS_NAT_PREFIX, "2001:db8:0:1:1::/80");
    pairs_add(scratch, &fixture->balancer.addresses, ADDRESS_NAT_PREFIX, "2001:db8:0:2:1::/80");
    assert_finds(fixture, "attributes");
    fixture_annotate(fixture, "enable-prefix-for-ipv6-source-nat", "on");
    fixture_annotate(fixture, "source-nat-ipv6-prefixes", "auto_assigned, 2001:db8:0:2:1::/80");
    assert_finds(fixture, "");
    fixture_annotate(fixture, "source-nat-ipv6-prefixes", "auto_assigned, 2001:db8:0:2:2::/80");
    assert_finds(fixture, "attributes");
}

TEST(misplaced_attributes_move_and_the_others_stay)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "attributes", "a=1\\,2,stickiness.enabled=true,stickiness.type=old");
    fixture_annotate(fixture, "target-group-attributes", "stickiness.type=source_ip");
    assert_finds(fixture, "annotation-invalid");
    assert_string_equal(
        fixture_commands(fixture, CHECK_ANNOTATION_INVALID),
        ANNOTATE KEY("target-group-attributes") "=stickiness.type=source_ip,stickiness.enabled="
                                                "true '" KEY("attributes") "=a=1\\,2'");
}

TEST(auto_modes_substitutes_give_the_attributes_one_value)
{
    struct fixture *fixture = fixture_auto_mode();

    fixture_set(&fixture->details.attributes, "access_logs.s3.enabled", "true");
    fixture_annotate(fixture, "cross-zone-load-balancing-enabled", "true");
    fixture_annotate(fixture, "access-log-enabled", "false");
    assert_finds(fixture, "attributes");

    const char *command = fixture_commands(fixture, CHECK_ATTRIBUTES);
    const char *edit = strstr(
        command,
        KEY("attributes") "=load_balancing.cross_zone.enabled=true,access_logs.s3.enabled=false ");

    assert_ptr_equal(edit, strstr(command, KEY("attributes")));
    assert_non_null(edit);
    assert_false(text_has(edit + 1, KEY("attributes")));
}

TEST(auto_modes_source_ranges_move_into_the_spec)
{
    struct fixture *fixture = fixture_auto_mode();

    fixture_annotate(fixture, RANGES_KEY, "10.0.0.0/8, 192.0.2.0/24");
    assert_finds(fixture, "source-ranges");
    assert_mentions(fixture_commands(fixture, CHECK_SOURCE_RANGES),
                    "{\"loadBalancerSourceRanges\":[\"10.0.0.0/8\",\"192.0.2.0/24\"]}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(the_controllers_defaults_give_no_finding),
        UNIT(scheme_wins_over_internal),
        UNIT(internal_is_not_parsed_when_scheme_is_set),
        UNIT(a_classic_only_key_names_what_works_here),
        UNIT(auto_mode_blames_an_unsupported_key_only_for_a_difference),
        UNIT(auto_modes_finalizer_claims_a_service_without_a_class),
        UNIT(nlb_ip_wins_over_the_target_type),
        UNIT(ipv4_is_enforced_and_an_ipv6_service_needs_dual_stack),
        UNIT(addresses_are_sets_in_any_spelling),
        UNIT(tcp_and_udp_on_one_port_expect_one_listener_for_both),
        UNIT(a_listener_must_forward_to_this_ports_group_whatever_its_port),
        UNIT(weighted_groups_need_an_action_with_those_weights),
        UNIT(certificates_are_a_default_and_a_set),
        UNIT(only_ssl_encrypts_behind_a_tls_port),
        UNIT(proxy_protocol_annotations_have_an_order_of_precedence),
        UNIT(a_key_for_a_port_or_listener_that_is_not_there_has_no_effect),
        UNIT(the_single_annotations_win_over_the_attributes),
        UNIT(local_probe_defaults_go_by_the_real_target_type),
        UNIT(a_probe_ports_name_stands_for_the_node_port_or_the_target_port),
        UNIT(one_unknown_group_may_be_the_backend_group),
        UNIT(without_the_managed_group_the_other_groups_give_the_sources),
        UNIT(whether_an_nlb_has_security_groups_is_fixed_at_creation),
        UNIT(a_prefix_list_takes_the_place_of_everyone),
        UNIT(source_nat_is_off_unless_asked_and_aws_may_pick_prefixes),
        UNIT(misplaced_attributes_move_and_the_others_stay),
        UNIT(auto_modes_substitutes_give_the_attributes_one_value),
        UNIT(auto_modes_source_ranges_move_into_the_spec),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
