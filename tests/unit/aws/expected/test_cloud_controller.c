#include <string.h>

#include "aws/fixture.h"

TEST(the_controllers_defaults_give_no_finding)
{
    assert_finds(fixture_classic(), "");
    assert_finds(fixture_nlb(), "");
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
                                       "additional-resource-tags",
                                       "extra-security-groups",
                                       "scheme",
                                       RANGES_KEY,
                                       NULL};
    struct fixture *classic = fixture_classic(), *nlb = fixture_nlb();

    for (const char *const *key = keys; *key; key++) {
        fixture_annotate(classic, *key, "");
        fixture_annotate(nlb, *key, "");
    }
    assert_finds(classic, "");
    assert_finds(nlb, "");
    /* The controller fails on this one, with "unable to resolve empty subnet slice". */
    fixture_annotate(nlb, "subnets", "");
    assert_finds(nlb, "annotation-invalid");
}

TEST(the_wrong_type_hides_every_finding_but_exposure)
{
    struct fixture *fixture = fixture_classic();

    fixture_annotate(fixture, "type", "NLB");
    fixture_annotate(fixture, "cross-zone-load-balancing-enabled", "true");
    assert_finds(fixture, "type");
    assert_mentions(fixture_advice(fixture, CHECK_TYPE), "editing the live Service fails or leaks");
    fixture_annotate(fixture, "internal", "true");
    assert_finds(fixture, "exposure type");
}

TEST(the_fix_for_a_type_added_later_warns_of_the_leak)
{
    struct fixture *fixture = fixture_classic();

    fixture_annotate(fixture, "type", "nlb");
    assert_finds(fixture, "type");
    assert_mentions(fixture_advice(fixture, CHECK_TYPE), "leaks");
    assert_mentions(fixture_advice(fixture, CHECK_TYPE), "create it again");

    const char *commands = fixture_commands(fixture, CHECK_TYPE);

    assert_true(text_starts(commands, ANNOTATE KEY("type") "-\n"));

    assert_string_equal(
        strstr(commands, "aws elb"),
        "aws elb delete-load-balancer --region us-east-1 --load-balancer-name " UID_NAME);
}

TEST(the_fix_for_exposure_warns_of_a_leak_after_a_type_change)
{
    struct fixture *fixture = fixture_classic();

    fixture_annotate(fixture, "internal", "true");
    assert_finds(fixture, "exposure");
    assert_false(text_has(fixture_advice(fixture, CHECK_EXPOSURE), "leaks"));
    fixture_annotate(fixture, "type", "nlb");
    assert_finds(fixture, "exposure type");
    assert_mentions(fixture_advice(fixture, CHECK_EXPOSURE),
                    "leaks because the type annotation has changed: `aws elb delete");
    fixture_annotate(fixture, "type", "nlb-ip");
    assert_finds(fixture, "exposure type");
    assert_mentions(fixture_advice(fixture, CHECK_EXPOSURE), "deleted by hand");
}

TEST(elb_and_alb_are_not_taken_for_a_misspelt_nlb)
{
    struct fixture *fixture = fixture_classic();

    fixture_annotate(fixture, "type", "elb");
    assert_finds(fixture, "annotation-invalid");
    fixture_annotate(fixture, "type", "alb");
    assert_finds(fixture, "annotation-invalid");
    assert_mentions(fixture_advice(fixture, CHECK_ANNOTATION_INVALID), "leaks");
}

TEST(the_fix_for_a_misspelt_external_type_warns_of_the_leak)
{
    struct fixture *fixture = fixture_nlb();

    fixture_annotate(fixture, "type", "External");
    assert_finds(fixture, "annotation-invalid");
    assert_mentions(fixture_advice(fixture, CHECK_ANNOTATION_INVALID), "leaks the present NLB");
}

TEST(only_exactly_false_is_public)
{
    struct fixture *fixture = fixture_classic();

    fixture->balancer.internal = true;
    fixture_annotate(fixture, "internal", "True");
    assert_finds(fixture, "");
    fixture_annotate(fixture, "internal", "off");
    assert_finds(fixture, "exposure");
    assert_int_equal(fixture_severity(fixture, CHECK_EXPOSURE), SEVERITY_WARNING);
}

TEST(the_other_controllers_scheme_names_the_key_that_works)
{
    struct fixture *fixture = fixture_nlb();

    fixture_annotate(fixture, "scheme", "internal");
    assert_finds(fixture, "exposure");
    assert_int_equal(fixture_severity(fixture, CHECK_EXPOSURE), SEVERITY_CRITICAL);
    assert_mentions(fixture_advice(fixture, CHECK_EXPOSURE), KEY("internal") ": \"true\"");
    fixture_annotate(fixture, "scheme", "internet-facing");
    assert_finds(fixture, "annotation-ignored");
}

TEST(the_fix_for_a_misspelt_lbc_key_names_the_key_that_works)
{
    struct fixture *fixture = fixture_nlb();

    fixture_annotate(fixture, "schema", "internal");
    assert_finds(fixture, "exposure");
    assert_mentions(fixture_commands(fixture, CHECK_EXPOSURE),
                    KEY("internal") "=true " KEY("schema") "-");
}

TEST(the_aws_internal_annotation_wins_over_another_clouds)
{
    struct fixture *fixture = fixture_nlb();

    fixture_annotate(fixture, "service.beta.kubernetes.io/azure-load-balancer-internal", "true");
    assert_finds(fixture, "exposure");
    fixture_annotate(fixture, "internal", "false");
    assert_finds(fixture, "");
}

TEST(classic_protocols_follow_the_backend_protocol)
{
    static const char *const rows[][3] = {{"tcp", "SSL", "TCP"},
                                          {"http", "HTTPS", "HTTP"},
                                          {"ssl", "SSL", "SSL"},
                                          {"https", "HTTPS", "HTTPS"},
                                          {NULL}};

    for (unsigned i = 0; rows[i][0]; i++) {
        struct fixture *fixture = fixture_classic();

        fixture_terminate_tls(fixture);
        fixture_annotate(fixture, "ssl-cert", CERTIFICATE);
        fixture_annotate(fixture, "backend-protocol", rows[i][0]);
        fixture->balancer.classic->probe.protocol = i < 2 ? "TCP" : "SSL";
        fixture->listener->protocol = rows[i][1];
        fixture->listener->backend_protocol = rows[i][2];
        assert_finds(fixture, "");
        fixture->listener->backend_protocol = rows[(i + 1) % 4][2];
        assert_finds(fixture, "listeners");
    }
}

TEST(a_listener_that_differs_only_in_tls_is_a_tls_finding)
{
    struct fixture *fixture = fixture_classic();

    fixture_annotate(fixture, "ssl-cert", CERTIFICATE);
    assert_finds(fixture, "tls");
    assert_int_equal(fixture_severity(fixture, CHECK_TLS), SEVERITY_CRITICAL);
    fixture = fixture_nlb();
    fixture_terminate_tls(fixture);
    assert_finds(fixture, "tls");
    assert_mentions(fixture_advice(fixture, CHECK_TLS), "DuplicateListener");
}

TEST(tls_ports_that_name_no_port_are_a_mistake)
{
    struct fixture *fixture = fixture_nlb();

    fixture_annotate(fixture, "ssl-ports", "8443");
    assert_finds(fixture, "");
    fixture_annotate(fixture, "ssl-cert", CERTIFICATE);
    assert_finds(fixture, "tls");
    assert_mentions(fixture_advice(fixture, CHECK_TLS), "names no port");
    fixture_terminate_tls(fixture);
    assert_finds(fixture, "annotation-invalid");
    fixture_annotate(fixture, "ssl-ports", "8443,https");
    assert_finds(fixture, "");
}

TEST(a_classic_tls_policy_is_compared_by_its_reference)
{
    struct fixture *fixture = fixture_classic();
    struct classic_policy *policy = LIST_PUSH(scratch, &fixture->details.policies);

    *policy = (struct classic_policy){"AWSConsole-SSLNegotiationPolicy-1", true, false, "Strict"};
    strings_add(scratch, &fixture->listener->policies, policy->name);
    fixture_terminate_tls(fixture);
    fixture_annotate(fixture, "ssl-cert", CERTIFICATE);
    fixture_annotate(fixture, "ssl-negotiation-policy", "Strict");
    assert_finds(fixture, "");
    policy->reference = "Lax";
    assert_finds(fixture, "tls");
}

TEST(proxy_protocol_counts_only_where_a_backend_uses_the_policy)
{
    struct fixture *fixture = fixture_classic();

    *LIST_PUSH(scratch, &fixture->details.policies) = (struct classic_policy){"proxy", false, true};
    assert_finds(fixture, "");
    fixture_annotate(fixture, "proxy-protocol", "true");
    assert_finds(fixture, "proxy-protocol");
    strings_add(scratch, &fixture->listener->backend_policies, "proxy");
    assert_finds(fixture, "annotation-invalid");
    fixture_annotate(fixture, "proxy-protocol", "*");
    assert_finds(fixture, "");
}

TEST(an_nlb_gets_proxy_protocol_only_as_a_target_group_attribute)
{
    struct fixture *fixture = fixture_nlb();

    fixture_annotate(fixture, "proxy-protocol", "true");
    assert_finds(fixture, "proxy-protocol");
    assert_mentions(fixture_advice(fixture, CHECK_PROXY_PROTOCOL),
                    "proxy_protocol_v2.enabled=true");
    fixture = fixture_nlb();
    fixture_annotate(fixture, "target-group-attributes", "proxy_protocol_v2.enabled=true");
    assert_finds(fixture, "proxy-protocol");
    fixture->targets->attributes.count = 0;
    assert_finds(fixture, "");
    fixture_annotate(fixture, "target-group-attributes", "stickiness.enabled=true");
    assert_finds(fixture, "annotation-invalid");
}

TEST(a_classic_only_key_on_an_nlb_warns_that_recent_releases_refuse_it)
{
    struct fixture *fixture = fixture_nlb();

    fixture_annotate(fixture, "extra-security-groups", "sg-1");
    assert_finds(fixture, "annotation-ignored");
    assert_mentions(fixture_advice(fixture, CHECK_ANNOTATION_IGNORED), "refuse the Service");
}

TEST(attributes_are_compared_unless_their_feature_is_off)
{
    struct fixture *fixture = fixture_classic();

    fixture_set(&fixture->details.attributes, "AccessLog.S3BucketName", "old");
    fixture_annotate(fixture, "access-log-s3-bucket-name", "new");
    assert_finds(fixture, "");
    fixture_set(&fixture->details.attributes, "ConnectionSettings.IdleTimeout", "300");
    assert_finds(fixture, "attributes");
    fixture_annotate(fixture, "connection-idle-timeout", "5m");
    assert_finds(fixture, "annotation-invalid");
    fixture_annotate(fixture, "connection-idle-timeout", "300");
    fixture_annotate(fixture, "access-log-enabled", "true");
    fixture_set(&fixture->details.attributes, "AccessLog.Enabled", "true");
    assert_finds(fixture, "attributes");
    fixture_set(&fixture->details.attributes, "AccessLog.S3BucketName", "new");
    assert_finds(fixture, "");
}

TEST(the_shared_probe_is_accepted_unless_the_config_rules_it_out)
{
    struct fixture *fixture = fixture_nlb();
    struct probe *probe = &fixture->targets->probe;

    *probe = (struct probe){"HTTP", "10256", "/healthz", "200-399", "30", "6", "3", "3"};
    assert_finds(fixture, "");
    fixture->settings.never_shared_probe = true;
    assert_finds(fixture, "health-check");
    fixture->settings = (struct settings){.shared_probe_port = "9000"};
    assert_finds(fixture, "health-check");
    probe->port = "9000";
    assert_finds(fixture, "");
    fixture_annotate(fixture, "healthcheck-port", "8080");
    assert_finds(fixture, "health-check");
    assert_mentions(fixture_advice(fixture, CHECK_HEALTH_CHECK), "Shared probe mode");
}

TEST(traffic_port_is_the_first_node_port_of_a_local_classic)
{
    struct fixture *fixture = fixture_classic();

    fixture->service.local_traffic = true;
    fixture->service.health_check_node_port = 32000;
    fixture->balancer.classic->probe =
        (struct probe){"HTTP", "32000", "/healthz", NULL, "10", "5", "2", "6"};
    assert_finds(fixture, "");
    fixture_annotate(fixture, "healthcheck-port", "traffic-port");
    assert_finds(fixture, "health-check");
    fixture->balancer.classic->probe.port = "30443";
    assert_finds(fixture, "");
}

TEST(a_probe_path_needs_an_http_probe)
{
    struct fixture *fixture = fixture_nlb();

    fixture_annotate(fixture, "healthcheck-path", "/ready");
    assert_finds(fixture, "health-check");
    fixture_annotate(fixture, "healthcheck-protocol", "tcp");
    assert_finds(fixture, "");
}

TEST(one_group_of_any_name_is_accepted_as_the_controllers_own)
{
    struct fixture *fixture = fixture_classic();

    fixture->group->name = "from-the-cloud-config";
    fixture->group->rules.items[0].source = "10.0.0.0/8";
    assert_finds(fixture, "");
    strings_add(scratch, &fixture->service.source_ranges, " 10.1.2.3/8");
    assert_finds(fixture, "");
    fixture_attach(fixture, "sg-other");
    assert_finds(fixture, "security-groups");
    fixture_annotate(fixture, "extra-security-groups", "sg-other");
    assert_finds(fixture, "");
}

TEST(an_extra_group_can_widen_only_a_restricted_port)
{
    struct fixture *fixture = fixture_classic();
    struct security_group *extra = fixture_attach(fixture, "sg-extra");

    fixture_annotate(fixture, "extra-security-groups", "sg-extra");
    fixture_allow(extra, 0, 65535, "sg-peers");
    fixture_allow(extra, 443, 443, EVERY_IPV6);
    assert_finds(fixture, "");
    fixture->group->rules.items[0].source = "192.0.2.0/24";
    fixture_annotate(fixture, RANGES_KEY, "192.0.2.0/24");
    assert_finds(fixture, "source-ranges");
    assert_mentions(fixture_advice(fixture, CHECK_SOURCE_RANGES), "sg-extra allows more");
    extra->rules.count = 0;
    fixture_allow(extra, 444, 500, EVERY_IPV4);
    assert_finds(fixture, "");
}

TEST(node_rules_count_if_they_name_the_nlb_or_allow_everyone)
{
    struct fixture *fixture = fixture_nlb();

    strings_add(scratch, &fixture->service.source_ranges, "192.0.2.0/24");
    assert_finds(fixture, "source-ranges");
    fixture->group->rules.items[0].source = "192.0.2.0/24";
    fixture_allow(fixture->group, 30000, 32767, "10.0.0.0/8");
    fixture_allow(fixture->group, 30443, 30443, "10.0.0.0/24")->description =
        "kubernetes.io/rule/nlb/health=" UID_NAME;
    assert_finds(fixture, "");
    fixture->group->rules.items[0].description = "kubernetes.io/rule/nlb/client=another";
    assert_finds(fixture, "");
    fixture->group->rules.items[0].source = "198.51.100.0/24";
    assert_finds(fixture, "source-ranges");
    fixture->group->rules.count = 2;
    assert_finds(fixture, "");
}

TEST(a_health_check_rule_replaces_the_client_rule_of_the_same_range)
{
    struct fixture *fixture = fixture_nlb();

    fixture_annotate(fixture, RANGES_KEY, "192.0.2.0/24, 10.0.0.0/24");
    fixture->group->rules.items[0].source = "192.0.2.0/24";
    fixture_allow(fixture->group, 30443, 30443, "10.0.1.0/24")->description =
        "kubernetes.io/rule/nlb/health=" UID_NAME;
    assert_finds(fixture, "source-ranges");
    fixture_allow(fixture->group, 30443, 30443, "10.0.0.0/24")->description =
        "kubernetes.io/rule/nlb/health=" UID_NAME;
    assert_finds(fixture, "");
    strings_add(scratch, &fixture->service.source_ranges, " 10.0.1.0/24");
    assert_finds(fixture, "source-ranges");
    strings_add(scratch, &fixture->service.source_ranges, "192.0.2.0/24");
    assert_finds(fixture, "");
}

TEST(an_absent_listener_is_reported_alone)
{
    struct fixture *fixture = fixture_nlb();

    fixture_add_port(fixture, 80, "TCP");
    assert_finds(fixture, "listeners");
    assert_int_equal(fixture_severity(fixture, CHECK_LISTENERS), SEVERITY_CRITICAL);
}

TEST(subnets_resolve_by_name_tag_and_cannot_change_on_an_nlb)
{
    struct fixture *fixture = fixture_nlb();

    fixture_annotate(fixture, "subnets", "public a");
    assert_finds(fixture, "");
    fixture_annotate(fixture, "subnets", "public a, subnet-b");
    assert_finds(fixture, "subnet");
    assert_mentions(fixture_advice(fixture, CHECK_SUBNET), "only when it creates the NLB");
}

TEST(the_fix_for_nlb_tags_is_a_command_that_quotes_them)
{
    struct fixture *fixture = fixture_nlb();

    fixture_set(&fixture->details.tags, "env", "prod");
    fixture_set(&fixture->details.tags, "added by", "a cost tool");
    fixture_annotate(fixture, "additional-resource-tags", "env=prod");
    assert_finds(fixture, "");
    fixture_annotate(fixture, "additional-resource-tags", "env=prod,team=$(id)");
    assert_finds(fixture, "tags");
    assert_mentions(fixture_advice(fixture, CHECK_TAGS),
                    "--tags '[{\"Key\":\"team\",\"Value\":\"$(id)\"}]'`");
}

TEST(only_required_dual_stack_is_a_finding)
{
    struct fixture *fixture = fixture_nlb();

    fixture->service.ipv4 = fixture->service.ipv6 = true;
    assert_finds(fixture, "");
    fixture->service.requires_dual_stack = true;
    assert_finds(fixture, "ip-family");
}

TEST(a_rejection_is_the_cause_of_not_provisioned)
{
    struct fixture *fixture = fixture_classic();

    fixture->service.addresses.count = 0;
    fixture->service.client_ip_affinity = true;
    fixture->service.ports.items[0].protocol = "UDP";
    assert_finds(fixture, "not-provisioned");
    assert_mentions(fixture_advice(fixture, CHECK_NOT_PROVISIONED), "does not support UDP");
    assert_mentions(fixture_advice(fixture, CHECK_NOT_PROVISIONED), "leaks");
    assert_mentions(fixture_advice(fixture, CHECK_NOT_PROVISIONED), "ClientIP");
}

TEST(an_abandoned_nlb_is_not_compared_with_defaults)
{
    struct fixture *fixture = fixture_nlb();

    fixture_annotate(fixture, "type", "external");
    fixture_annotate(fixture, "nlb-target-type", "instance");
    assert_finds(fixture, "");
    fixture_annotate(fixture, "nlb-target-type", "ip");
    assert_finds(fixture, "target-type");
    assert_mentions(fixture_advice(fixture, CHECK_TARGET_TYPE), "deleted by hand");
}

TEST(a_substitute_that_says_the_opposite_is_not_overwritten)
{
    struct fixture *fixture = fixture_nlb();

    fixture->balancer.internal = true;
    fixture_annotate(fixture, "internal", "true");
    fixture_annotate(fixture, "scheme", "internet-facing");
    assert_finds(fixture, "annotation-ignored");
    assert_string_equal(fixture_commands(fixture, CHECK_ANNOTATION_IGNORED), "");
}

TEST(the_fix_for_proxy_protocol_keeps_other_target_group_attributes)
{
    struct fixture *fixture = fixture_nlb();

    fixture_set(&fixture->targets->attributes, ATTRIBUTE_CLIENT_IP, "false");
    fixture_annotate(fixture, "target-group-attributes", ATTRIBUTE_CLIENT_IP "=false");
    fixture_annotate(fixture, "proxy-protocol", "*");
    assert_finds(fixture, "proxy-protocol");
    assert_string_equal(
        fixture_commands(fixture, CHECK_PROXY_PROTOCOL),
        ANNOTATE KEY(
            "target-group-attributes") "=" ATTRIBUTE_CLIENT_IP "=false," ATTRIBUTE_PROXY
                                       "=true " KEY(
                                           "proxy-protocol") "-\naws elbv2 "
                                                             "modify-target-group-attributes "
                                                             "--region us-east-1 "
                                                             "--target-group-arn arn:targets "
                                                             "--attributes Key=" ATTRIBUTE_PROXY
                                                             ",Value=true");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(the_controllers_defaults_give_no_finding),
        UNIT(keys_that_a_chart_left_empty_ask_for_nothing),
        UNIT(the_wrong_type_hides_every_finding_but_exposure),
        UNIT(the_fix_for_a_type_added_later_warns_of_the_leak),
        UNIT(the_fix_for_exposure_warns_of_a_leak_after_a_type_change),
        UNIT(elb_and_alb_are_not_taken_for_a_misspelt_nlb),
        UNIT(the_fix_for_a_misspelt_external_type_warns_of_the_leak),
        UNIT(only_exactly_false_is_public),
        UNIT(the_other_controllers_scheme_names_the_key_that_works),
        UNIT(the_fix_for_a_misspelt_lbc_key_names_the_key_that_works),
        UNIT(the_aws_internal_annotation_wins_over_another_clouds),
        UNIT(classic_protocols_follow_the_backend_protocol),
        UNIT(a_listener_that_differs_only_in_tls_is_a_tls_finding),
        UNIT(tls_ports_that_name_no_port_are_a_mistake),
        UNIT(a_classic_tls_policy_is_compared_by_its_reference),
        UNIT(proxy_protocol_counts_only_where_a_backend_uses_the_policy),
        UNIT(an_nlb_gets_proxy_protocol_only_as_a_target_group_attribute),
        UNIT(a_classic_only_key_on_an_nlb_warns_that_recent_releases_refuse_it),
        UNIT(attributes_are_compared_unless_their_feature_is_off),
        UNIT(the_shared_probe_is_accepted_unless_the_config_rules_it_out),
        UNIT(traffic_port_is_the_first_node_port_of_a_local_classic),
        UNIT(a_probe_path_needs_an_http_probe),
        UNIT(one_group_of_any_name_is_accepted_as_the_controllers_own),
        UNIT(an_extra_group_can_widen_only_a_restricted_port),
        UNIT(node_rules_count_if_they_name_the_nlb_or_allow_everyone),
        UNIT(a_health_check_rule_replaces_the_client_rule_of_the_same_range),
        UNIT(an_absent_listener_is_reported_alone),
        UNIT(subnets_resolve_by_name_tag_and_cannot_change_on_an_nlb),
        UNIT(the_fix_for_nlb_tags_is_a_command_that_quotes_them),
        UNIT(only_required_dual_stack_is_a_finding),
        UNIT(a_rejection_is_the_cause_of_not_provisioned),
        UNIT(an_abandoned_nlb_is_not_compared_with_defaults),
        UNIT(a_substitute_that_says_the_opposite_is_not_overwritten),
        UNIT(the_fix_for_proxy_protocol_keeps_other_target_group_attributes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
