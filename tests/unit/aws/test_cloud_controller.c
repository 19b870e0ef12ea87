#include "world.h"

TEST(what_the_controller_makes_by_default_is_no_finding)
{
    assert_finds(world_classic(), "");
    assert_finds(world_nlb(), "");
}

TEST(keys_that_a_chart_left_empty_ask_for_nothing)
{
    static const char *const keys[] = {"internal",
                                       "ssl-cert",
                                       "ssl-ports",
                                       "proxy-protocol",
                                       "access-log-enabled",
                                       "connection-idle-timeout",
                                       "backend-protocol",
                                       "subnets",
                                       "additional-resource-tags",
                                       "extra-security-groups",
                                       "scheme",
                                       RANGES_KEY,
                                       NULL};
    struct world *classic = world_classic(), *nlb = world_nlb();

    for (const char *const *key = keys; *key; key++) {
        world_annotate(classic, *key, "");
        world_annotate(nlb, *key, "");
    }
    assert_finds(classic, "");
    assert_finds(nlb, "");
}

TEST(the_wrong_kind_hides_all_but_the_exposure)
{
    struct world *w = world_classic();

    world_annotate(w, "type", "NLB");
    world_annotate(w, "cross-zone-load-balancing-enabled", "true");
    assert_finds(w, "type");
    assert_mentions(world_advice(w, CHECK_TYPE), "editing the live Service fails or leaks");
    world_annotate(w, "internal", "true");
    assert_finds(w, "exposure type");
}

TEST(a_type_that_came_later_is_fixed_with_a_warning_of_the_leak)
{
    struct world *w = world_classic();

    world_annotate(w, "type", "nlb");
    assert_finds(w, "type");
    assert_mentions(world_advice(w, CHECK_TYPE), "leaks");
    assert_mentions(
        world_advice(w, CHECK_TYPE),
        "`aws elb delete-load-balancer --region us-east-1 --load-balancer-name " UID_NAME "`");
}

TEST(the_fix_for_the_exposure_warns_of_that_leak_too)
{
    struct world *w = world_classic();

    world_annotate(w, "internal", "true");
    assert_finds(w, "exposure");
    assert_false(text_has(world_advice(w, CHECK_EXPOSURE), "leaks"));
    world_annotate(w, "type", "nlb");
    assert_finds(w, "exposure type");
    assert_mentions(world_advice(w, CHECK_EXPOSURE),
                    "leaks this one, so then run: `aws elb delete");
    world_annotate(w, "type", "nlb-ip");
    assert_finds(w, "exposure type");
    assert_mentions(world_advice(w, CHECK_EXPOSURE), "deleted by hand");
}

TEST(elb_and_alb_are_no_misspelt_nlb)
{
    struct world *w = world_classic();

    world_annotate(w, "type", "elb");
    assert_finds(w, "annotation-invalid");
    world_annotate(w, "type", "alb");
    assert_finds(w, "annotation-invalid");
    assert_mentions(world_advice(w, CHECK_ANNOTATION_INVALID), "leaks");
}

TEST(a_misspelt_hand_over_is_mended_with_a_warning_of_the_leak)
{
    struct world *w = world_nlb();

    world_annotate(w, "type", "External");
    assert_finds(w, "annotation-invalid");
    assert_mentions(world_advice(w, CHECK_ANNOTATION_INVALID), "leaks the present NLB");
}

TEST(only_exactly_false_is_public)
{
    struct world *w = world_classic();

    w->balancer.internal = true;
    world_annotate(w, "internal", "True");
    assert_finds(w, "");
    world_annotate(w, "internal", "off");
    assert_finds(w, "exposure");
    assert_int_equal(world_severity(w, CHECK_EXPOSURE), SEVERITY_WARNING);
}

TEST(the_other_controllers_scheme_names_the_key_that_works)
{
    struct world *w = world_nlb();

    world_annotate(w, "scheme", "internal");
    assert_finds(w, "exposure");
    assert_int_equal(world_severity(w, CHECK_EXPOSURE), SEVERITY_CRITICAL);
    assert_mentions(world_advice(w, CHECK_EXPOSURE), KEY("internal") ": \"true\"");
    world_annotate(w, "scheme", "internet-facing");
    assert_finds(w, "annotation-ignored");
}

TEST(a_misspelt_key_of_the_other_controller_is_not_mended_by_its_spelling)
{
    struct world *w = world_nlb();

    world_annotate(w, "schema", "internal");
    assert_finds(w, "exposure");
    assert_mentions(world_advice(w, CHECK_EXPOSURE),
                    "in place of " KEY("schema") ", use " KEY("internal"));
}

TEST(another_clouds_private_flag_yields_to_the_services_own_word)
{
    struct world *w = world_nlb();

    world_annotate(w, "service.beta.kubernetes.io/azure-load-balancer-internal", "true");
    assert_finds(w, "exposure");
    world_annotate(w, "internal", "false");
    assert_finds(w, "");
}

TEST(classic_protocols_follow_the_backend_protocol)
{
    static const char *const rows[][3] = {{"tcp", "SSL", "TCP"},
                                          {"http", "HTTPS", "HTTP"},
                                          {"ssl", "SSL", "SSL"},
                                          {"https", "HTTPS", "HTTPS"},
                                          {NULL}};

    for (unsigned i = 0; rows[i][0]; i++) {
        struct world *w = world_classic();

        world_end_tls(w);
        world_annotate(w, "ssl-cert", CERTIFICATE);
        world_annotate(w, "backend-protocol", rows[i][0]);
        w->balancer.classic->probe.protocol = i < 2 ? "TCP" : "SSL";
        w->listener->protocol = rows[i][1];
        w->listener->backend_protocol = rows[i][2];
        assert_finds(w, "");
        w->listener->backend_protocol = rows[(i + 1) % 4][2];
        assert_finds(w, "listeners");
    }
}

TEST(a_listener_that_differs_only_in_tls_is_tls)
{
    struct world *w = world_classic();

    world_annotate(w, "ssl-cert", CERTIFICATE);
    assert_finds(w, "tls");
    assert_int_equal(world_severity(w, CHECK_TLS), SEVERITY_CRITICAL);
    w = world_nlb();
    world_end_tls(w);
    assert_finds(w, "tls");
    assert_mentions(world_advice(w, CHECK_TLS), "DuplicateListener");
}

TEST(tls_ports_that_name_no_port_are_a_mistake)
{
    struct world *w = world_nlb();

    world_annotate(w, "ssl-ports", "8443");
    assert_finds(w, "");
    world_annotate(w, "ssl-cert", CERTIFICATE);
    assert_finds(w, "annotation-invalid");
    world_annotate(w, "ssl-ports", "8443,https");
    world_end_tls(w);
    assert_finds(w, "");
}

TEST(a_classic_tls_policy_is_compared_by_its_reference)
{
    struct world *w = world_classic();
    struct classic_policy *policy = LIST_PUSH(scratch, &w->site.policies);

    *policy = (struct classic_policy){"AWSConsole-SSLNegotiationPolicy-1", true, false, "Strict"};
    strings_add(scratch, &w->listener->policies, policy->name);
    world_end_tls(w);
    world_annotate(w, "ssl-cert", CERTIFICATE);
    world_annotate(w, "ssl-negotiation-policy", "Strict");
    assert_finds(w, "");
    policy->reference = "Lax";
    assert_finds(w, "tls");
}

TEST(proxy_protocol_counts_only_where_a_backend_uses_the_policy)
{
    struct world *w = world_classic();

    *LIST_PUSH(scratch, &w->site.policies) = (struct classic_policy){"proxy", false, true};
    assert_finds(w, "");
    world_annotate(w, "proxy-protocol", "true");
    assert_finds(w, "proxy-protocol");
    strings_add(scratch, &w->listener->backend_policies, "proxy");
    assert_finds(w, "annotation-invalid");
    world_annotate(w, "proxy-protocol", "*");
    assert_finds(w, "");
}

TEST(an_nlb_gets_proxy_protocol_only_as_a_target_group_attribute)
{
    struct world *w = world_nlb();

    world_annotate(w, "proxy-protocol", "true");
    assert_finds(w, "proxy-protocol");
    assert_mentions(world_advice(w, CHECK_PROXY_PROTOCOL), "proxy_protocol_v2.enabled=true");
    w = world_nlb();
    world_annotate(w, "target-group-attributes", "proxy_protocol_v2.enabled=true");
    assert_finds(w, "proxy-protocol");
    w->targets->attributes.count = 0;
    assert_finds(w, "");
    world_annotate(w, "target-group-attributes", "stickiness.enabled=true");
    assert_finds(w, "annotation-invalid");
}

TEST(a_key_of_the_other_kind_may_stop_recent_releases)
{
    struct world *w = world_nlb();

    world_annotate(w, "extra-security-groups", "sg-1");
    assert_finds(w, "annotation-ignored");
    assert_mentions(world_advice(w, CHECK_ANNOTATION_IGNORED), "refuse the Service");
}

TEST(enforced_attributes_are_compared_and_leftovers_are_not)
{
    struct world *w = world_classic();

    world_set(&w->site.attributes, "AccessLog.S3BucketName", "old");
    world_annotate(w, "access-log-s3-bucket-name", "new");
    assert_finds(w, "");
    world_set(&w->site.attributes, "ConnectionSettings.IdleTimeout", "300");
    assert_finds(w, "attributes");
    world_annotate(w, "connection-idle-timeout", "5m");
    assert_finds(w, "annotation-invalid");
    world_annotate(w, "connection-idle-timeout", "300");
    world_annotate(w, "access-log-enabled", "true");
    world_set(&w->site.attributes, "AccessLog.Enabled", "true");
    assert_finds(w, "attributes");
    world_set(&w->site.attributes, "AccessLog.S3BucketName", "new");
    assert_finds(w, "");
}

TEST(the_shared_probe_is_accepted_unless_the_config_rules_it_out)
{
    struct world *w = world_nlb();
    struct probe *probe = &w->targets->probe;

    *probe = (struct probe){"HTTP", "10256", "/healthz", "200-399", "30", "6", "3", "3"};
    assert_finds(w, "");
    w->settings.never_shared_probe = true;
    assert_finds(w, "health-check");
    w->settings = (struct settings){.shared_probe_port = "9000"};
    assert_finds(w, "health-check");
    probe->port = "9000";
    assert_finds(w, "");
    world_annotate(w, "healthcheck-port", "8080");
    assert_finds(w, "health-check");
    assert_mentions(world_advice(w, CHECK_HEALTH_CHECK), "Shared probe mode");
}

TEST(traffic_port_is_the_first_node_port_of_a_local_classic)
{
    struct world *w = world_classic();

    w->service.local_traffic = true;
    w->service.health_check_node_port = 32000;
    w->balancer.classic->probe =
        (struct probe){"HTTP", "32000", "/healthz", NULL, "10", "5", "2", "6"};
    assert_finds(w, "");
    world_annotate(w, "healthcheck-port", "traffic-port");
    assert_finds(w, "health-check");
    w->balancer.classic->probe.port = "30443";
    assert_finds(w, "");
}

TEST(a_probe_path_needs_an_http_probe)
{
    struct world *w = world_nlb();

    world_annotate(w, "healthcheck-path", "/ready");
    assert_finds(w, "health-check");
    world_annotate(w, "healthcheck-protocol", "tcp");
    assert_finds(w, "");
}

TEST(one_group_of_any_name_may_stand_for_the_controllers)
{
    struct world *w = world_classic();

    w->group->name = "from-the-cloud-config";
    w->group->rules.items[0].source = "10.0.0.0/8";
    assert_finds(w, "");
    strings_add(scratch, &w->service.source_ranges, " 10.1.2.3/8");
    assert_finds(w, "");
    world_attach(w, "sg-other");
    assert_finds(w, "security-groups");
    world_annotate(w, "extra-security-groups", "sg-other");
    assert_finds(w, "");
}

TEST(an_extra_group_can_widen_only_a_restricted_port)
{
    struct world *w = world_classic();
    struct security_group *extra = world_attach(w, "sg-extra");

    world_annotate(w, "extra-security-groups", "sg-extra");
    world_admit(extra, 0, 65535, "sg-peers");
    world_admit(extra, 443, 443, EVERY_IPV6);
    assert_finds(w, "");
    w->group->rules.items[0].source = "192.0.2.0/24";
    world_annotate(w, RANGES_KEY, "192.0.2.0/24");
    assert_finds(w, "source-ranges");
    assert_mentions(world_advice(w, CHECK_SOURCE_RANGES), "sg-extra admits more");
    extra->rules.count = 0;
    world_admit(extra, 444, 500, EVERY_IPV4);
    assert_finds(w, "");
}

TEST(node_rules_are_the_marked_ones_and_any_that_open_the_port)
{
    struct world *w = world_nlb();

    strings_add(scratch, &w->service.source_ranges, "192.0.2.0/24");
    assert_finds(w, "source-ranges");
    w->group->rules.items[0].source = "192.0.2.0/24";
    world_admit(w->group, 30000, 32767, "10.0.0.0/8");
    world_admit(w->group, 30443, 30443, "10.0.0.0/24")->description =
        "kubernetes.io/rule/nlb/health=" UID_NAME;
    assert_finds(w, "");
    w->group->rules.items[0].description = "kubernetes.io/rule/nlb/client=another";
    assert_finds(w, "");
    w->group->rules.items[0].source = "198.51.100.0/24";
    assert_finds(w, "source-ranges");
    w->group->rules.count = 2;
    assert_finds(w, "");
}

TEST(a_probes_rule_stands_for_the_client_rule_of_the_same_range)
{
    struct world *w = world_nlb();

    world_annotate(w, RANGES_KEY, "192.0.2.0/24, 10.0.0.0/24");
    w->group->rules.items[0].source = "192.0.2.0/24";
    world_admit(w->group, 30443, 30443, "10.0.1.0/24")->description =
        "kubernetes.io/rule/nlb/health=" UID_NAME;
    assert_finds(w, "source-ranges");
    world_admit(w->group, 30443, 30443, "10.0.0.0/24")->description =
        "kubernetes.io/rule/nlb/health=" UID_NAME;
    assert_finds(w, "");
    strings_add(scratch, &w->service.source_ranges, " 10.0.1.0/24");
    assert_finds(w, "source-ranges");
    strings_add(scratch, &w->service.source_ranges, "192.0.2.0/24");
    assert_finds(w, "");
}

TEST(an_absent_listener_is_reported_alone)
{
    struct world *w = world_nlb();

    world_add_port(w, 80, "TCP");
    assert_finds(w, "listeners");
    assert_int_equal(world_severity(w, CHECK_LISTENERS), SEVERITY_CRITICAL);
}

TEST(subnets_resolve_by_name_tag_and_an_nlb_keeps_its_own)
{
    struct world *w = world_nlb();

    world_annotate(w, "subnets", "public a");
    assert_finds(w, "");
    world_annotate(w, "subnets", "public a, subnet-b");
    assert_finds(w, "subnet");
    assert_mentions(world_advice(w, CHECK_SUBNET), "only when it makes the NLB");
}

TEST(an_nlbs_tags_are_mended_by_a_command_that_quotes_them)
{
    struct world *w = world_nlb();

    world_set(&w->site.tags, "env", "prod");
    world_set(&w->site.tags, "added by", "a cost tool");
    world_annotate(w, "additional-resource-tags", "env=prod");
    assert_finds(w, "");
    world_annotate(w, "additional-resource-tags", "env=prod,team=$(id)");
    assert_finds(w, "tags");
    assert_mentions(world_advice(w, CHECK_TAGS),
                    "--tags '[{\"Key\":\"team\",\"Value\":\"$(id)\"}]'`");
}

TEST(only_required_dual_stack_is_a_finding)
{
    struct world *w = world_nlb();

    w->service.ipv4 = w->service.ipv6 = true;
    assert_finds(w, "");
    w->service.requires_dual_stack = true;
    assert_finds(w, "ip-family");
}

TEST(what_the_controller_refuses_is_the_cause_of_no_address)
{
    struct world *w = world_classic();

    w->service.addresses.count = 0;
    w->service.client_ip_affinity = true;
    w->service.ports.items[0].protocol = "UDP";
    assert_finds(w, "not-provisioned");
    assert_mentions(world_advice(w, CHECK_NOT_PROVISIONED), "does not carry UDP");
    assert_mentions(world_advice(w, CHECK_NOT_PROVISIONED), "leaks");
    assert_mentions(world_advice(w, CHECK_NOT_PROVISIONED), "ClientIP");
}

TEST(an_abandoned_nlb_is_held_only_to_what_was_asked)
{
    struct world *w = world_nlb();

    world_annotate(w, "type", "external");
    world_annotate(w, "nlb-target-type", "instance");
    assert_finds(w, "");
    world_annotate(w, "nlb-target-type", "ip");
    assert_finds(w, "target-type");
    assert_mentions(world_advice(w, CHECK_TARGET_TYPE), "deleted by hand");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(what_the_controller_makes_by_default_is_no_finding),
        UNIT(keys_that_a_chart_left_empty_ask_for_nothing),
        UNIT(the_wrong_kind_hides_all_but_the_exposure),
        UNIT(a_type_that_came_later_is_fixed_with_a_warning_of_the_leak),
        UNIT(the_fix_for_the_exposure_warns_of_that_leak_too),
        UNIT(elb_and_alb_are_no_misspelt_nlb),
        UNIT(a_misspelt_hand_over_is_mended_with_a_warning_of_the_leak),
        UNIT(only_exactly_false_is_public),
        UNIT(the_other_controllers_scheme_names_the_key_that_works),
        UNIT(a_misspelt_key_of_the_other_controller_is_not_mended_by_its_spelling),
        UNIT(another_clouds_private_flag_yields_to_the_services_own_word),
        UNIT(classic_protocols_follow_the_backend_protocol),
        UNIT(a_listener_that_differs_only_in_tls_is_tls),
        UNIT(tls_ports_that_name_no_port_are_a_mistake),
        UNIT(a_classic_tls_policy_is_compared_by_its_reference),
        UNIT(proxy_protocol_counts_only_where_a_backend_uses_the_policy),
        UNIT(an_nlb_gets_proxy_protocol_only_as_a_target_group_attribute),
        UNIT(a_key_of_the_other_kind_may_stop_recent_releases),
        UNIT(enforced_attributes_are_compared_and_leftovers_are_not),
        UNIT(the_shared_probe_is_accepted_unless_the_config_rules_it_out),
        UNIT(traffic_port_is_the_first_node_port_of_a_local_classic),
        UNIT(a_probe_path_needs_an_http_probe),
        UNIT(one_group_of_any_name_may_stand_for_the_controllers),
        UNIT(an_extra_group_can_widen_only_a_restricted_port),
        UNIT(node_rules_are_the_marked_ones_and_any_that_open_the_port),
        UNIT(a_probes_rule_stands_for_the_client_rule_of_the_same_range),
        UNIT(an_absent_listener_is_reported_alone),
        UNIT(subnets_resolve_by_name_tag_and_an_nlb_keeps_its_own),
        UNIT(an_nlbs_tags_are_mended_by_a_command_that_quotes_them),
        UNIT(only_required_dual_stack_is_a_finding),
        UNIT(what_the_controller_refuses_is_the_cause_of_no_address),
        UNIT(an_abandoned_nlb_is_held_only_to_what_was_asked),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
