#include "world.h"

TEST(what_the_controllers_make_by_default_is_no_finding)
{
    assert_finds(world_lbc(), "");
    assert_finds(world_auto_mode(), "");
}

TEST(scheme_wins_over_internal_and_neither_means_kept)
{
    struct world *w = world_lbc();

    world_annotate(w, "internal", "true");
    assert_finds(w, "exposure");
    assert_mentions(world_advice(w, CHECK_EXPOSURE), "address changes");
    world_annotate(w, "scheme", "internet-facing");
    assert_finds(w, "");
    world_annotate(w, "scheme", "external");
    assert_finds(w, "annotation-invalid");
}

TEST(the_older_key_is_not_parsed_beside_a_scheme)
{
    struct world *w = world_lbc();

    w->balancer.internal = true;
    world_annotate(w, "internal", "0.0.0.0/0");
    assert_finds(w, "annotation-invalid");
    world_annotate(w, "scheme", "internal");
    assert_finds(w, "");
}

TEST(a_classic_only_key_names_what_works_here)
{
    struct world *w = world_lbc();

    world_annotate(w, "connection-idle-timeout", "3600");
    assert_finds(w, "annotation-ignored");
    assert_mentions(world_advice(w, CHECK_ANNOTATION_IGNORED), "tcp.idle_timeout.seconds");
}

TEST(auto_mode_blames_an_unsupported_key_only_for_a_difference)
{
    struct world *w = world_auto_mode();

    world_annotate(w, "cross-zone-load-balancing-enabled", "true");
    assert_finds(w, "attributes");
    assert_mentions(world_advice(w, CHECK_ATTRIBUTES), "Auto Mode does not support");
    world_set(&w->site.attributes, "load_balancing.cross_zone.enabled", "true");
    assert_finds(w, "");
    w->targets->target_type = "instance";
    assert_finds(w, "target-type");
}

TEST(auto_modes_finalizer_claims_a_service_without_a_class)
{
    struct world *w = world_auto_mode();

    w->service.load_balancer_class = NULL;
    assert_finds(w, "");
}

TEST(nlb_ip_wins_over_the_target_type)
{
    struct world *w = world_lbc();

    world_annotate(w, "nlb-target-type", "instance");
    assert_finds(w, "");
    world_annotate(w, "type", "nlb-ip");
    assert_finds(w, "target-type");
}

TEST(ipv4_is_enforced_and_an_ipv6_service_needs_dual_stack)
{
    struct world *w = world_lbc();

    w->balancer.dual_stack = true;
    assert_finds(w, "ip-family");
    world_annotate(w, "ip-address-type", "dualstack");
    assert_finds(w, "source-ranges");
    world_admit(w->group, 443, 443, EVERY_IPV6);
    assert_finds(w, "");
    w = world_lbc();
    w->service.ipv6 = true;
    assert_finds(w, "ip-family");
}

TEST(addresses_are_sets_in_any_spelling)
{
    struct world *w = world_lbc();

    pairs_add(scratch, &w->balancer.addresses, ADDRESS_IPV6, "2001:db8::1");
    world_annotate(w, "ipv6-addresses", "2001:DB8:0::1");
    assert_finds(w, "");
    world_annotate(w, "eip-allocations", "eipalloc-1");
    assert_finds(w, "address");
    assert_mentions(world_advice(w, CHECK_ADDRESS), "only along with a change of subnets");
}

TEST(tcp_and_udp_on_one_port_expect_one_listener_for_both)
{
    struct world *w = world_lbc();

    world_add_port(w, 443, "UDP")->name = "h3";
    assert_finds(w, "listeners");
    assert_mentions(world_advice(w, CHECK_LISTENERS), "enable-tcp-udp-listener");
    w->listener->protocol = w->targets->protocol = "TCP_UDP";
    assert_finds(w, "source-ranges");
    w->group->rules.items[0].udp = true;
    assert_finds(w, "");
    world_annotate(w, "quic-enabled-ports", "h3");
    assert_finds(w, "listeners");
    w->listener->protocol = w->targets->protocol = "TCP_QUIC";
    assert_finds(w, "");
}

TEST(a_listener_must_forward_to_this_ports_group_whatever_its_port)
{
    struct world *w = world_lbc();

    w->targets->port = "1";
    assert_finds(w, "");
    w->targets->role = "shop/web:80";
    w->targets->probe.interval = "30";
    assert_finds(w, "listeners");
}

TEST(weighted_groups_need_an_action_with_those_weights)
{
    struct world *w = world_lbc();
    struct target_group canary = {"TCP", "80", "ip", {"HTTP"}, "shop/canary:80"};

    w->listener->forwards.items[0].weight = "90";
    *LIST_PUSH(scratch, &w->listener->forwards) = (struct forward){"arn:canary", "10", &canary};
    assert_finds(w, "listeners");
    world_annotate(w, ACTIONS_KEY("TCP-443"),
                   "{\"type\": \"forward\", \"forwardConfig\": {\"baseServiceWeight\": 90, "
                   "\"targetGroups\": [{\"targetGroupArn\": \"arn:canary\", \"weight\": 10}]}}");
    assert_finds(w, "");
    w->listener->forwards.items[1].weight = "50";
    assert_finds(w, "listeners");
    w->listener->forwards.items[0].weight = "10";
    w->listener->forwards.items[1].weight = "90";
    assert_finds(w, "listeners");
    world_annotate(w, ACTIONS_KEY("TCP-443"), "{");
    assert_finds(w, "annotation-invalid");
}

TEST(certificates_are_a_default_and_a_set)
{
    struct world *w = world_lbc();

    world_end_tls(w);
    world_annotate(w, "ssl-cert", CERTIFICATE);
    strings_add(scratch, &w->listener->certificates, CERTIFICATE);
    assert_finds(w, "");
    strings_add(scratch, &w->listener->certificates, "arn:two");
    assert_finds(w, "tls");
    world_annotate(w, "ssl-cert", "arn:two, " CERTIFICATE);
    assert_finds(w, "tls");
    world_annotate(w, "ssl-cert", CERTIFICATE ", arn:two");
    world_annotate(w, "alpn-policy", "None");
    assert_finds(w, "");
    world_annotate(w, "alpn-policy", "HTTP2Only");
    assert_finds(w, "tls");
}

TEST(only_ssl_encrypts_behind_a_tls_port)
{
    struct world *w = world_lbc();

    world_end_tls(w);
    world_annotate(w, "ssl-cert", CERTIFICATE);
    world_annotate(w, "backend-protocol", "TCP");
    assert_finds(w, "");
    world_annotate(w, "backend-protocol", "https");
    assert_finds(w, "annotation-ignored");
    world_annotate(w, "backend-protocol", "ssl");
    assert_finds(w, "listeners");
}

TEST(proxy_protocol_goes_by_the_strongest_annotation)
{
    struct world *w = world_lbc();

    world_annotate(w, "target-group-attributes", "proxy_protocol_v2.enabled=true");
    assert_finds(w, "proxy-protocol");
    world_annotate(w, "target-group-attributes.443", "proxy_protocol_v2.enabled=");
    assert_finds(w, "proxy-protocol");
    world_annotate(w, "target-group-attributes.443", "proxy_protocol_v2.enabled=false");
    assert_finds(w, "");
    world_annotate(w, "proxy-protocol-per-target-group", "80, 443");
    assert_finds(w, "proxy-protocol");
    world_annotate(w, "proxy-protocol-per-target-group", "80");
    assert_finds(w, "");
    world_annotate(w, "proxy-protocol", "*");
    assert_finds(w, "proxy-protocol");
}

TEST(a_key_for_a_port_or_listener_that_is_not_there_has_no_effect)
{
    struct world *w = world_lbc();

    world_annotate(w, "target-group-attributes.8443", "stickiness.enabled=true");
    assert_finds(w, "annotation-ignored");
    w = world_lbc();
    world_annotate(w, "listener-attributes.TLS-443", "tcp.idle_timeout.seconds=400");
    world_annotate(w, "ssl-cert", CERTIFICATE);
    world_end_tls(w);
    assert_finds(w, "annotation-ignored");
}

TEST(the_single_annotations_win_over_the_attributes)
{
    struct world *w = world_lbc();

    world_annotate(w, "attributes", "load_balancing.cross_zone.enabled=true,not.listed=1");
    assert_finds(w, "attributes");
    world_annotate(w, "cross-zone-load-balancing-enabled", "false");
    assert_finds(w, "");
    world_set(&w->site.attributes, "access_logs.s3.enabled", "true");
    world_annotate(w, "access-log-enabled", "false");
    assert_finds(w, "attributes");
    world_annotate(w, "attributes", "access_logs.s3.enabled=true");
    assert_finds(w, "");
}

TEST(local_probe_defaults_go_by_the_real_target_type)
{
    struct world *w = world_lbc();

    w->service.local_traffic = true;
    w->service.health_check_node_port = 32000;
    assert_finds(w, "health-check");
    w->targets->target_type = "ip";
    world_annotate(w, "nlb-target-type", "instance");
    assert_finds(w, "target-type");
}

TEST(a_probe_ports_name_stands_for_the_node_port_or_the_target_port)
{
    struct world *w = world_lbc();

    world_annotate(w, "healthcheck-port", "https");
    w->targets->probe.port = "30443";
    assert_finds(w, "");
    w->targets->target_type = "ip";
    assert_finds(w, "health-check");
    w->targets->probe.port = "8443";
    assert_finds(w, "");
    world_annotate(w, "healthcheck-port", "status");
    assert_finds(w, "annotation-invalid");
}

TEST(one_unknown_group_may_be_the_backend_group)
{
    struct world *w = world_lbc();
    struct security_group *unknown = world_attach(w, "sg-unknown");

    assert_finds(w, "");
    world_attach(w, "sg-backend")->backend = true;
    assert_finds(w, "security-groups");
    unknown->name_tag = "office";
    world_annotate(w, "security-groups", "office, sg-managed");
    assert_finds(w, "");
    world_annotate(w, "manage-backend-security-group-rules", "false");
    assert_finds(w, "security-groups");
}

TEST(without_the_managed_group_the_others_decide_who_gets_in)
{
    struct world *w = world_lbc();

    *w->group = (struct security_group){.id = "sg-managed", .backend = true};
    assert_finds(w, "security-groups source-ranges");
    world_admit(world_attach(w, "sg-open"), 0, 65535, EVERY_IPV4);
    assert_finds(w, "security-groups");
}

TEST(an_nlb_keeps_having_groups_or_having_none)
{
    struct world *w = world_lbc();

    world_annotate(w, "disable-nlb-sg", "true");
    assert_finds(w, "security-groups");
    w->balancer.groups.count = 0;
    strings_add(scratch, &w->service.source_ranges, "192.0.2.0/24");
    assert_finds(w, "");
    world_set(&w->targets->attributes, ATTRIBUTE_CLIENT_IP, "false");
    assert_finds(w, "source-ranges");
    world_annotate(w, "security-groups", "sg-1");
    assert_finds(w, "security-groups source-ranges");
}

TEST(a_prefix_list_takes_the_place_of_everyone)
{
    struct world *w = world_lbc();

    world_annotate(w, "security-group-prefix-lists", "pl-1");
    world_admit(w->group, 443, 443, "pl-1");
    assert_finds(w, "source-ranges");
    assert_int_equal(world_severity(w, CHECK_SOURCE_RANGES), SEVERITY_CRITICAL);
    w->group->rules.items[0].source = "pl-1";
    assert_finds(w, "");
}

TEST(source_nat_is_off_unless_asked_and_aws_may_pick_prefixes)
{
    struct world *w = world_lbc();

    w->balancer.nat_prefixes = true;
    pairs_add(scratch, &w->balancer.addresses, ADDRESS_NAT_PREFIX, "2001:db8:0:1:1::/80");
    pairs_add(scratch, &w->balancer.addresses, ADDRESS_NAT_PREFIX, "2001:db8:0:2:1::/80");
    assert_finds(w, "attributes");
    world_annotate(w, "enable-prefix-for-ipv6-source-nat", "on");
    world_annotate(w, "source-nat-ipv6-prefixes", "auto_assigned, 2001:db8:0:2:1::/80");
    assert_finds(w, "");
    world_annotate(w, "source-nat-ipv6-prefixes", "auto_assigned, 2001:db8:0:2:2::/80");
    assert_finds(w, "attributes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(what_the_controllers_make_by_default_is_no_finding),
        UNIT(scheme_wins_over_internal_and_neither_means_kept),
        UNIT(the_older_key_is_not_parsed_beside_a_scheme),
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
        UNIT(proxy_protocol_goes_by_the_strongest_annotation),
        UNIT(a_key_for_a_port_or_listener_that_is_not_there_has_no_effect),
        UNIT(the_single_annotations_win_over_the_attributes),
        UNIT(local_probe_defaults_go_by_the_real_target_type),
        UNIT(a_probe_ports_name_stands_for_the_node_port_or_the_target_port),
        UNIT(one_unknown_group_may_be_the_backend_group),
        UNIT(without_the_managed_group_the_others_decide_who_gets_in),
        UNIT(an_nlb_keeps_having_groups_or_having_none),
        UNIT(a_prefix_list_takes_the_place_of_everyone),
        UNIT(source_nat_is_off_unless_asked_and_aws_may_pick_prefixes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
