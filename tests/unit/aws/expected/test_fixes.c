/* The rules that keep causes true and fixes harmless, across the controllers. */
#include <string.h>

#include "aws/api/names.h"
#include "aws/expected/expected.h"
#include "aws/expected/failures.h"
#include "aws/expected/policy.h"
#include "aws/fixture.h"
#include "drift/assess.h"
#include "lbdrift/memory.h"

static const char *hints(const struct fixture *fixture)
{
    return strings_join(scratch, fixture->want.hints, "; ");
}

static void assert_in_order(const char *text, const char *first, const char *second)
{
    assert_mentions(text, first);
    assert_mentions(strstr(text, first), second);
}

static struct fixture *lbc_without_groups(void)
{
    struct fixture *fixture = fixture_lbc();

    fixture->balancer.groups.count = fixture->details.groups.count = 0;
    return fixture;
}

static struct comparison comparison_of(const struct fixture *fixture)
{
    return (struct comparison){annotations_parse(scratch, &aws_catalogue,
                                                 aws_claim(&fixture->service).controller,
                                                 &fixture->service, (struct lost_annotations){0})};
}

TEST(an_internal_load_balancer_that_nothing_keeps_internal_gets_a_hint_and_stays_so)
{
    struct fixture *fixtures[] = {fixture_classic(), fixture_nlb()};

    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        fixtures[i]->balancer.internal = true;
        assert_finds(fixtures[i], "");
        assert_mentions(hints(fixtures[i]), "internal only until the Service is recreated");
    }

    struct fixture *nlb = fixtures[1];

    fixture_annotate(nlb, "private-ipv4-addresses", "10.0.0.9");
    assert_finds(nlb, "address");
    assert_mentions(fixture_commands(nlb, CHECK_ADDRESS), KEY("internal") "=true");
    fixture_annotate(nlb, "internal", "true");
    assert_finds(nlb, "address");
    assert_string_equal(hints(nlb), "");
}

TEST(a_recreated_nlb_keeps_the_scheme_that_nobody_asked_for)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "name", "other");
    assert_finds(fixture, "address");
    assert_mentions(fixture_commands(fixture, CHECK_ADDRESS), KEY("scheme") "=internet-facing");
}

TEST(deletion_protection_is_lifted_before_the_service_is_deleted)
{
    struct fixture *lbc = fixture_lbc(), *nlb = fixture_nlb();

    fixture_annotate(lbc, "name", "other");
    fixture_annotate(lbc, "attributes", ATTRIBUTE_PROTECTION "=true");
    assert_finds(lbc, "address");
    assert_in_order(fixture_commands(lbc, CHECK_ADDRESS), ATTRIBUTE_PROTECTION "=false",
                    "replace --force");
    fixture_annotate(nlb, "internal", "true");
    assert_finds(nlb, "exposure");
    assert_false(text_has(fixture_commands(nlb, CHECK_EXPOSURE), ATTRIBUTE_PROTECTION));
    fixture_set(&nlb->details.attributes, ATTRIBUTE_PROTECTION, "true");
    assert_finds(nlb, "exposure");
    assert_in_order(fixture_commands(nlb, CHECK_EXPOSURE), ATTRIBUTE_PROTECTION ",Value=false",
                    "replace --force");
}

TEST(a_foreign_group_is_detached_by_hand_and_before_any_recreation)
{
    struct fixture *fixture = fixture_classic();

    fixture_attach(fixture, "sg-nodes");
    fixture_annotate(fixture, "internal", "true");
    assert_finds(fixture, "exposure security-groups");
    assert_false(text_has(fixture_commands(fixture, CHECK_SECURITY_GROUPS), "resync-at"));
    assert_in_order(fixture_commands(fixture, CHECK_EXPOSURE), "--security-groups sg-own\n",
                    "replace --force");
}

TEST(without_the_cloud_config_a_reconcile_is_tried_first_for_a_swapped_group)
{
    struct fixture *fixture = fixture_classic();

    strings_add(scratch, &fixture->service.source_ranges, "10.0.0.0/8");
    fixture->group->name = "shared";
    assert_finds(fixture, "source-ranges");
    assert_true(text_starts(fixture_commands(fixture, CHECK_SOURCE_RANGES), ANNOTATE "resync-at"));
    fixture->settings.classic_group = fixture->group->id;
    assert_finds(fixture, "source-ranges");
    assert_string_equal(fixture_commands(fixture, CHECK_SOURCE_RANGES), "");
}

TEST(a_target_groups_name_tells_an_edited_probe_from_a_changed_service)
{
    struct fixture *fixture = fixture_nlb();

    strings_add(scratch, &fixture->balancer.owner_tags.clusters, "prod");
    fixture->targets->name = aws_target_group_name(scratch, "prod", &fixture->service, 443,
                                                   fixture->targets, &fixture->targets->probe);
    fixture->targets->probe.interval = "10";
    assert_finds(fixture, "health-check");
    assert_in_order(fixture_commands(fixture, CHECK_HEALTH_CHECK), "AttributeValue=arn:targets",
                    "modify-target-group");
    assert_in_order(fixture_commands(fixture, CHECK_HEALTH_CHECK), "interval-seconds 30",
                    "resync-at");

    fixture->targets->probe.interval = "30";
    fixture_annotate(fixture, "healthcheck-interval", "10");
    assert_finds(fixture, "health-check");
    assert_mentions(fixture_advice(fixture, CHECK_HEALTH_CHECK), "has not followed");
    assert_false(text_has(fixture_commands(fixture, CHECK_HEALTH_CHECK), "aws "));
}

TEST(a_listener_is_deleted_only_if_the_controller_will_make_it_again)
{
    struct fixture *fixture = fixture_nlb();

    fixture_terminate_tls(fixture);
    assert_finds(fixture, "tls");
    assert_in_order(fixture_commands(fixture, CHECK_TLS), "delete-listener", "resync-at");
    fixture->service.client_ip_affinity = true;
    assert_finds(fixture, "tls");
    assert_string_equal(fixture_commands(fixture, CHECK_TLS),
                        "kubectl patch service -n shop web --type merge -p "
                        "'{\"spec\":{\"sessionAffinity\":\"None\"}}'");
}

TEST(only_a_rule_for_just_the_node_port_is_revoked_by_command)
{
    struct fixture *fixture = fixture_nlb();

    strings_add(scratch, &fixture->service.source_ranges, "10.0.0.0/8");
    fixture->group->rules.items[0].source = "10.0.0.0/8";
    fixture_allow(fixture->group, 30443, 30443, EVERY_IPV4);
    assert_finds(fixture, "source-ranges");
    assert_mentions(fixture_commands(fixture, CHECK_SOURCE_RANGES), "--protocol tcp --port 30443");
    fixture_allow(fixture->group, 30000, 32767, EVERY_IPV4);
    assert_finds(fixture, "source-ranges");
    assert_false(text_has(fixture_commands(fixture, CHECK_SOURCE_RANGES), "revoke"));
}

TEST(with_hidden_clients_the_ranges_admit_everyone_or_nobody)
{
    struct fixture *fixture = fixture_nlb();

    strings_add(scratch, &fixture->service.source_ranges, "192.0.2.0/24");
    fixture->group->rules.items[0].source = "192.0.2.0/24";

    struct rule *probe = fixture_allow(fixture->group, 30443, 30443, "10.0.0.0/24");

    probe->description = "kubernetes.io/rule/nlb/health=" UID_NAME;
    assert_finds(fixture, "");
    fixture_set(&fixture->targets->attributes, ATTRIBUTE_CLIENT_IP, "false");
    assert_finds(fixture, "source-ranges");
    assert_int_equal(fixture_severity(fixture, CHECK_SOURCE_RANGES), SEVERITY_CRITICAL);
    probe->first_port = probe->last_port = 10256;
    assert_finds(fixture, "source-ranges");
    assert_int_equal(fixture_severity(fixture, CHECK_SOURCE_RANGES), SEVERITY_CRITICAL);
}

TEST(a_subnet_is_added_in_place_and_swapped_only_by_recreation)
{
    struct fixture *fixture = fixture_nlb();

    fixture_annotate(fixture, "subnets", "subnet-a,it's $(id)");
    assert_finds(fixture, "subnet");
    assert_mentions(fixture_commands(fixture, CHECK_SUBNET), "--subnets subnet-a $(aws ec2");
    assert_false(text_has(fixture_commands(fixture, CHECK_SUBNET), "it's"));
    fixture_annotate(fixture, "subnets", "subnet-b");
    assert_finds(fixture, "subnet");
    assert_mentions(fixture_commands(fixture, CHECK_SUBNET), "replace --force");
}

TEST(a_path_on_a_tcp_probe_is_not_fixed_by_an_http_probe)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "healthcheck-path", "/ready");
    assert_finds(fixture, "health-check");
    assert_true(text_starts(fixture_commands(fixture, CHECK_HEALTH_CHECK),
                            ANNOTATE KEY("healthcheck-path") "-\n"));
    assert_mentions(fixture_advice(fixture, CHECK_HEALTH_CHECK), "become unhealthy");
}

TEST(a_rejected_address_is_removed_without_recreating_the_service)
{
    struct fixture *fixture = fixture_lbc();

    fixture->balancer.internal = true;
    fixture_annotate(fixture, "scheme", "internal");
    fixture_annotate(fixture, "eip-allocations", "eipalloc-1");
    assert_finds(fixture, "address");
    assert_string_equal(fixture_commands(fixture, CHECK_ADDRESS),
                        ANNOTATE KEY("eip-allocations") "-");
}

TEST(an_empty_list_of_proxy_ports_is_blamed_for_overriding_the_attribute)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "proxy-protocol-per-target-group", "");
    assert_finds(fixture, "");
    fixture_annotate(fixture, "target-group-attributes", ATTRIBUTE_PROXY "=true");
    assert_finds(fixture, "proxy-protocol");
    assert_string_equal(fixture_commands(fixture, CHECK_PROXY_PROTOCOL),
                        ANNOTATE KEY("proxy-protocol-per-target-group") "-");
}

TEST(proxy_protocol_for_some_ports_is_not_turned_into_all)
{
    struct fixture *fixture = fixture_classic();

    fixture_annotate(fixture, "proxy-protocol-per-target-group", "80");
    assert_finds(fixture, "annotation-ignored");
    assert_false(text_has(fixture_advice(fixture, CHECK_ANNOTATION_IGNORED), "\"*\""));
}

TEST(a_target_group_may_overrule_cross_zone_only_on_request)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "attributes", ATTRIBUTE_CROSS_ZONE "=true");
    fixture_set(&fixture->details.attributes, ATTRIBUTE_CROSS_ZONE, "true");
    fixture_set(&fixture->targets->attributes, ATTRIBUTE_CROSS_ZONE, "false");
    assert_finds(fixture, "attributes");
    fixture_annotate(fixture, "target-group-attributes.443", ATTRIBUTE_CROSS_ZONE "=false");
    assert_finds(fixture, "");
}

TEST(only_an_enforced_field_is_put_down_to_an_edit)
{
    struct fixture *lbc = fixture_lbc(), *auto_mode = fixture_auto_mode();

    lbc->targets->probe.interval = auto_mode->targets->probe.interval = "20";
    assert_finds(lbc, "health-check");
    assert_mentions(fixture_advice(lbc, CHECK_HEALTH_CHECK), "probably edited");
    assert_mentions(fixture_commands(lbc, CHECK_HEALTH_CHECK), "AttributeValue=arn:targets");
    assert_finds(auto_mode, "health-check");
    assert_false(text_has(fixture_advice(auto_mode, CHECK_HEALTH_CHECK), "probably edited"));

    lbc = fixture_lbc();
    fixture_annotate(lbc, "scheme", "internal");
    assert_finds(lbc, "exposure");
    assert_false(text_has(fixture_advice(lbc, CHECK_EXPOSURE), "probably edited"));
}

TEST(a_policy_is_explained_in_the_words_of_the_services_controller)
{
    struct comparison classic = comparison_of(fixture_classic()),
                      lbc = comparison_of(fixture_lbc());
    struct diagnosis diagnosis = aws_explain_policy(scratch, &classic, CHECK_EXPOSURE, "internal");

    assert_mentions(diagnosis.cause, KEY("internal"));
    assert_true(fix_has(diagnosis.fix, STEP_RECREATE));
    diagnosis = aws_explain_policy(scratch, &lbc, CHECK_EXPOSURE, "internal");
    assert_mentions(diagnosis.cause, KEY("scheme"));
    assert_false(fix_has(diagnosis.fix, STEP_RECREATE));
    classic.have.exposure = EXPOSURE_INTERNAL;
    assert_mentions(fix_in_words(aws_explain_policy(scratch, &classic, CHECK_TYPE, "network").fix),
                    KEY("internal") ": \"true\"");
}

TEST(a_hung_deletion_is_ended_where_the_protection_is_set)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "attributes", "a=b," ATTRIBUTE_PROTECTION "=true");

    struct comparison lbc = comparison_of(fixture), nlb = comparison_of(fixture_nlb());

    assert_mentions(
        fix_in_words(aws_fix_failure(scratch, &lbc, "", "deletion_protection is enabled")),
        "a=b," ATTRIBUTE_PROTECTION "=false");
    strings_add(scratch, &nlb.have.resources, "arn:aws:elasticloadbalancing:eu-west-1:1:nlb");
    assert_mentions(
        fix_in_words(aws_fix_failure(scratch, &nlb, "", "because deletion protection is enabled")),
        "modify-load-balancer-attributes --region eu-west-1");
    assert_int_equal(aws_fix_failure(scratch, &nlb, "", "something else").count, 0);
}

TEST(ranges_that_never_reach_the_controller_leave_an_nlb_without_groups_open)
{
    struct fixture *right = lbc_without_groups(), *misspelt = lbc_without_groups();

    fixture_annotate(right, RANGES_KEY, "10.0.0.0/8");
    assert_finds(right, "");
    fixture_annotate(misspelt, RANGES_KEY "s", "10.0.0.0/8");
    assert_finds(misspelt, "source-ranges");
    assert_int_equal(fixture_severity(misspelt, CHECK_SOURCE_RANGES), SEVERITY_CRITICAL);
    fixture_annotate(misspelt, "manage-backend-security-group-rules", "false");
    assert_finds(misspelt, "annotation-invalid");
    assert_mentions(hints(misspelt), "only your own rules");
}

TEST(ranges_in_place_of_a_prefix_list_need_the_clients_addresses)
{
    struct fixture *fixture = lbc_without_groups();

    fixture_annotate(fixture, "security-group-prefix-lists", "pl-1");
    assert_finds(fixture, "source-ranges");
    assert_false(text_has(fixture_advice(fixture, CHECK_SOURCE_RANGES), ATTRIBUTE_CLIENT_IP));
    fixture_set(&fixture->targets->attributes, ATTRIBUTE_CLIENT_IP, "false");
    assert_finds(fixture, "source-ranges");
    assert_mentions(fixture_advice(fixture, CHECK_SOURCE_RANGES), ATTRIBUTE_CLIENT_IP "=true");
}

TEST(a_substitute_is_one_that_this_load_balancer_takes)
{
    struct fixture *groups = lbc_without_groups(), *idle = fixture_lbc(),
                   *proxy = fixture_classic();

    fixture_annotate(groups, "extra-security-groups", "sg-1");
    assert_finds(groups, "annotation-ignored");
    assert_mentions(fixture_advice(groups, CHECK_ANNOTATION_IGNORED), "can never get any");
    fixture_annotate(idle, "connection-idle-timeout", "30");
    assert_finds(idle, "annotation-ignored");
    assert_mentions(fixture_advice(idle, CHECK_ANNOTATION_IGNORED),
                    KEY("listener-attributes.TCP-443"));
    fixture_annotate(proxy, "target-group-attributes", ATTRIBUTE_PROXY "=true");
    assert_finds(proxy, "annotation-ignored");
    assert_mentions(fixture_advice(proxy, CHECK_ANNOTATION_IGNORED),
                    KEY("proxy-protocol") ": \"*\"");
}

TEST(no_command_chooses_between_two_unknown_groups)
{
    struct fixture *fixture = fixture_classic();

    fixture->group->name = "shared";
    fixture_attach(fixture, "sg-other");
    assert_finds(fixture, "security-groups");
    assert_false(text_has(fixture_commands(fixture, CHECK_SECURITY_GROUPS), "--security-groups"));
    fixture->settings.has_config = true;
    fixture->settings.classic_group = "sg-other";
    assert_finds(fixture, "security-groups");
    assert_mentions(fixture_commands(fixture, CHECK_SECURITY_GROUPS), "--security-groups sg-other");
}

TEST(a_rule_that_the_cloud_controller_cannot_write_is_not_put_down_to_an_edit)
{
    struct fixture *ipv6[] = {fixture_classic(), fixture_nlb()}, *tls = fixture_nlb();

    for (size_t i = 0; i < COUNT_OF(ipv6); i++) {
        strings_add(scratch, &ipv6[i]->service.source_ranges, EVERY_IPV4);
        strings_add(scratch, &ipv6[i]->service.source_ranges, EVERY_IPV6);
        assert_finds(ipv6[i], "source-ranges");
        assert_mentions(fixture_advice(ipv6[i], CHECK_SOURCE_RANGES), "only IPv4 rules");
    }
    fixture_attach(tls, "sg-managed")->name = "k8s-shop-web-1";
    fixture_annotate(tls, "ssl-cert", CERTIFICATE);
    fixture_terminate_tls(tls);
    assert_finds(tls, "source-ranges");
    assert_mentions(fixture_commands(tls, CHECK_SOURCE_RANGES),
                    "IpProtocol=tcp,FromPort=443,ToPort=443,IpRanges=[{CidrIp=0.0.0.0/0}]");
}

TEST(a_listener_that_was_added_or_split_in_the_cloud_is_put_right_with_a_warning)
{
    struct fixture *added = fixture_lbc(), *split = fixture_nlb();

    *LIST_PUSH(scratch, &added->details.listeners) = (struct listener){22, "TCP", .arn = "arn:ssh"};
    assert_finds(added, "listeners");
    assert_mentions(fixture_advice(added, CHECK_LISTENERS), "cuts off its clients");
    *LIST_PUSH(scratch, &split->listener->forwards) =
        (struct forward){"arn:other", "9", &(struct target_group){"TCP", "31000"}};
    assert_finds(split, "listeners");
    assert_mentions(fixture_commands(split, CHECK_LISTENERS), "TargetGroupArn=arn:targets");
}

TEST(the_default_probe_timeout_is_the_controllers_and_not_that_of_aws)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "healthcheck-protocol", "http");
    fixture->targets->probe =
        (struct probe){"HTTP", "traffic-port", "/", "200-399", "10", "10", "3", "3"};
    assert_finds(fixture, "");
    fixture->targets->probe.timeout = "6";
    assert_finds(fixture, "health-check");
}

TEST(another_services_probe_has_the_defaults_of_either_traffic_policy)
{
    struct fixture *fixture = fixture_lbc();
    struct target_group canary = *fixture->targets;

    canary.resource_tag = "shop/canary:80";
    *LIST_PUSH(scratch, &fixture->listener->forwards) =
        (struct forward){"arn:canary", "1", &canary};
    fixture_annotate(fixture, ACTIONS_KEY("TCP-443"),
                     "{\"type\":\"forward\",\"forwardConfig\":{\"targetGroups\":"
                     "[{\"serviceName\":\"canary\",\"servicePort\":80}]}}");
    assert_finds(fixture, "");
    canary.probe.unhealthy = "9";
    assert_finds(fixture, "health-check");
    canary.probe = (struct probe){"HTTP", "31999", "/healthz", "200-399", "10", "6", "2", "2"};
    assert_finds(fixture, "");
    canary.probe.path = "/gone";
    assert_finds(fixture, "health-check");
}

static const char *offline_fix(const char *key, const char *value)
{
    struct fixture *fixture = fixture_classic();
    struct lb want = {0};

    fixture_annotate(fixture, key, value);

    struct annotations *annotations =
        annotations_parse(scratch, &aws_catalogue, &aws_cloud_controller, &fixture->service,
                          (struct lost_annotations){0});

    aws_expect(scratch, &fixture->settings, annotations, NULL, &want);

    struct findings findings = assess_offline(scratch, annotations, &want);

    assert_int_equal(findings.count, 1);
    return findings.count ? fix_of_finding(findings.items[0]) : "";
}

TEST(a_fix_for_a_manifest_warns_of_what_it_does_to_a_live_service)
{
    assert_mentions(offline_fix("tpye", "nlb"), "leaks the old load balancer");
    assert_mentions(offline_fix("type", "NLB"), "leaks the old load balancer");
    assert_mentions(offline_fix("internl", "true"), "until the Service is recreated");
    assert_mentions(offline_fix("proxy-protocol", "true"), "PROXY header");
    assert_false(text_has(offline_fix("name", "web"), "note that"));
}

TEST(the_half_of_a_port_that_is_served_is_still_held_to_its_ranges)
{
    struct fixture *fixture = fixture_lbc();

    fixture_add_port(fixture, 443, "UDP");
    strings_add(scratch, &fixture->service.source_ranges, "10.0.0.0/8");
    assert_finds(fixture, "listeners source-ranges");
    fixture->group->rules.items[0].source = "10.0.0.0/8";
    assert_finds(fixture, "listeners");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(an_internal_load_balancer_that_nothing_keeps_internal_gets_a_hint_and_stays_so),
        UNIT(a_recreated_nlb_keeps_the_scheme_that_nobody_asked_for),
        UNIT(deletion_protection_is_lifted_before_the_service_is_deleted),
        UNIT(a_foreign_group_is_detached_by_hand_and_before_any_recreation),
        UNIT(without_the_cloud_config_a_reconcile_is_tried_first_for_a_swapped_group),
        UNIT(a_target_groups_name_tells_an_edited_probe_from_a_changed_service),
        UNIT(a_listener_is_deleted_only_if_the_controller_will_make_it_again),
        UNIT(only_a_rule_for_just_the_node_port_is_revoked_by_command),
        UNIT(with_hidden_clients_the_ranges_admit_everyone_or_nobody),
        UNIT(a_subnet_is_added_in_place_and_swapped_only_by_recreation),
        UNIT(a_path_on_a_tcp_probe_is_not_fixed_by_an_http_probe),
        UNIT(a_rejected_address_is_removed_without_recreating_the_service),
        UNIT(an_empty_list_of_proxy_ports_is_blamed_for_overriding_the_attribute),
        UNIT(proxy_protocol_for_some_ports_is_not_turned_into_all),
        UNIT(a_target_group_may_overrule_cross_zone_only_on_request),
        UNIT(only_an_enforced_field_is_put_down_to_an_edit),
        UNIT(a_policy_is_explained_in_the_words_of_the_services_controller),
        UNIT(a_hung_deletion_is_ended_where_the_protection_is_set),
        UNIT(ranges_that_never_reach_the_controller_leave_an_nlb_without_groups_open),
        UNIT(ranges_in_place_of_a_prefix_list_need_the_clients_addresses),
        UNIT(a_substitute_is_one_that_this_load_balancer_takes),
        UNIT(no_command_chooses_between_two_unknown_groups),
        UNIT(a_rule_that_the_cloud_controller_cannot_write_is_not_put_down_to_an_edit),
        UNIT(a_listener_that_was_added_or_split_in_the_cloud_is_put_right_with_a_warning),
        UNIT(the_default_probe_timeout_is_the_controllers_and_not_that_of_aws),
        UNIT(another_services_probe_has_the_defaults_of_either_traffic_policy),
        UNIT(a_fix_for_a_manifest_warns_of_what_it_does_to_a_live_service),
        UNIT(the_half_of_a_port_that_is_served_is_still_held_to_its_ranges),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
