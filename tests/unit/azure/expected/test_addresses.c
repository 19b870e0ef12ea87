#include "azure/fixture.h"

#define OWN_IP IN_GROUP("network") "publicIPAddresses/ingress"
#define PREFIX_ID IN_GROUP("network") "publicIPPrefixes/partners"

static struct fixture *with_own_ip(void)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_put(fixture->ip, "'id':'" OWN_IP "','tags':null");
    azure_fixture_set(fixture->frontend, "'publicIPAddress':{'id':'" OWN_IP "'}");
    azure_fixture_annotate(fixture, KEY_IP_GROUP, " Network ");
    azure_fixture_annotate(fixture, KEY_IP_NAME, "Ingress");
    return fixture;
}

TEST(any_spelling_of_internal_on_a_public_address_is_an_exposure)
{
    static const char *const spellings[] = {"True", "TRUE", " true", "yes", "on", "1", "'true'"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        struct fixture *fixture = azure_fixture_public();
        assert_in_sync(fixture);
        azure_fixture_annotate(fixture, KEY_INTERNAL, spellings[i]);
        struct finding finding = azure_fixture_finding(fixture);
        assert_int_equal(finding.check, CHECK_EXPOSURE);
        assert_int_equal(finding.severity, SEVERITY_CRITICAL);
        assert_mentions(fix_of_finding(finding), "new, private address");
    }
}

TEST(internal_false_overrides_a_subnet_and_another_clouds_annotation)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_annotate(fixture, "networking.gke.io/load-balancer-type", "Internal");
    assert_checks(fixture, "exposure");
    azure_fixture_annotate(fixture, KEY_INTERNAL, "False");
    assert_in_sync(fixture);
    azure_fixture_annotate(fixture, KEY_SUBNET, "ingress");
    assert_checks(fixture, "annotation-ignored");
}

TEST(an_unclear_value_is_invalid_and_its_field_is_not_compared)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, KEY_INTERNAL, "perhaps");
    assert_checks(fixture, "annotation-invalid");
    assert_mentions(azure_fixture_fix(fixture), "can replace the Service's address");
}

TEST(the_fix_for_an_internal_frontend_warns_that_it_becomes_public)
{
    struct fixture *fixture = azure_fixture_internal();
    fixture->service.annotations.count = 0;
    assert_int_equal(azure_fixture_finding(fixture).severity, SEVERITY_WARNING);
    assert_mentions(azure_fixture_fix(fixture), "open to the internet");
}

TEST(the_sku_is_compared_only_with_a_cloud_config)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_put(fixture->balancer, "'sku':{'name':'Basic'}");
    azure_fixture_set(fixture->rule, "'enableTcpReset':false");
    azure_fixture_annotate(fixture, KEY_MODE, "__auto__");
    assert_checks(fixture, "type");
    fixture->settings.sku = NULL;
    assert_in_sync(fixture);
}

TEST(only_a_get_by_id_proves_a_frontend_missing)
{
    struct fixture *fixture = azure_fixture_internal();
    fixture->hidden = "kubernetes-internal";
    assert_checks(fixture, "");
    assert_int_equal(fixture->assessment.state, STATE_UNKNOWN);
    fixture->hidden = NULL;
    azure_fixture_put(fixture->balancer,
                      "'id':'" IN_GROUP("elsewhere") "loadBalancers/kubernetes-internal'");
    assert_checks(fixture, "missing");
}

TEST(the_published_ip_leads_to_a_load_balancer_in_another_resource_group)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_put(fixture->balancer, "'id':'" IN_GROUP("balancers") "loadBalancers/prod'");
    assert_checks(fixture, "missing");
    azure_fixture_set(fixture->ip,
                      "'ipConfiguration':{'id':'" IN_GROUP(
                          "balancers") "loadBalancers/prod/frontendIPConfigurations/" NAME_PREFIX
                                       "'}");
    assert_in_sync(fixture);
}

TEST(during_an_update_a_difference_is_unknown_and_a_match_is_in_sync)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_set(fixture->balancer, "'provisioningState':'Updating'");
    assert_in_sync(fixture);
    azure_fixture_remove_parts(fixture->balancer, "loadBalancingRules");
    assert_checks(fixture, "");
    assert_mentions(fixture->assessment.reason, "updating");
    azure_fixture_remove_parts(fixture->balancer, "frontendIPConfigurations");
    assert_checks(fixture, "");
    assert_int_equal(fixture->assessment.state, STATE_UNKNOWN);
    azure_fixture_set(fixture->balancer, "'provisioningState':'Failed'");
    assert_checks(fixture, "missing");
}

TEST(a_frontend_that_keeps_the_name_of_a_service_that_left_is_not_its_own)
{
    struct fixture *fixture = azure_fixture_internal();
    cJSON *public_side = azure_fixture_add(fixture, BALANCER_ID, "");
    azure_fixture_add(fixture, PUBLIC_IP_ID, "'ipAddress':'203.0.113.7'");
    azure_fixture_add_part(public_side, "frontendIPConfigurations", NAME_PREFIX,
                           "'publicIPAddress':{'id':'" PUBLIC_IP_ID "'}");
    assert_checks(fixture, "duplicate,exposure");
    azure_fixture_add_part(
        public_side, "loadBalancingRules", OTHER_NAME_PREFIX "-TCP-443",
        "'protocol':'Tcp','frontendPort':443,'frontendIPConfiguration':{'id':'/" NAME_PREFIX "'}");
    assert_in_sync(fixture);
}

TEST(a_shared_frontend_without_the_services_rules_is_found_by_the_requested_address)
{
    struct fixture *fixtures[] = {azure_fixture_public(), azure_fixture_internal(), with_own_ip()};
    for (int i = 0; i < 3; i++) {
        fixtures[i]->service.uid = "99999999-8888-4777-8666-555555555555";
        if (i < 2) {
            const char **status = &fixtures[i]->service.addresses.items[0], *address = *status;
            assert_checks(fixtures[i], "listeners");
            *status = "192.0.2.1";
            assert_checks(fixtures[i], "missing");
            fixtures[i]->service.load_balancer_ip = address;
            assert_checks(fixtures[i], "address,listeners");
            *status = address;
        }
        assert_checks(fixtures[i], "listeners");
    }
}

TEST(the_status_holds_the_frontends_addresses_and_the_additional_ones)
{
    struct fixture *fixture = azure_fixture_public();
    strings_add(scratch, &fixture->service.addresses, "192.0.2.1");
    assert_checks(fixture, "address");
    azure_fixture_annotate(fixture, KEY_ADDITIONAL_IPS, "192.0.2.1,203.0.113.7");
    assert_in_sync(fixture);
    azure_fixture_annotate(fixture, KEY_ADDITIONAL_IPS, "192.0.2.1, 203.0.113.7");
    assert_checks(fixture, "annotation-invalid");
}

TEST(an_absent_family_is_reported_alone_unless_its_address_is_published)
{
    struct fixture *fixture = azure_fixture_public();
    fixture->service.ipv6 = true;
    assert_checks(fixture, "ip-family");
    strings_add(scratch, &fixture->service.addresses, "2001:db8::7");
    assert_checks(fixture, "address,ip-family");
}

TEST(the_fix_for_an_extra_family_warns_that_its_address_is_lost)
{
    struct fixture *fixture = azure_fixture_public();
    fixture->service.ipv6 = true;
    assert_false(text_has(azure_fixture_fix(fixture), "lose its address"));
    fixture->service.ipv4 = false;
    assert_mentions(azure_fixture_fix(fixture), "lose its address");
}

TEST(an_ipv6_only_service_may_use_the_plain_keys)
{
    struct fixture *fixture = with_own_ip();
    fixture->service.ipv4 = false;
    fixture->service.ipv6 = true;
    fixture->service.addresses.items[0] = "2001:DB8:0::7";
    azure_fixture_set(fixture->ip, "'ipAddress':'2001:db8::7'");
    azure_fixture_set(fixture->allow, "'destinationAddressPrefix':'2001:0db8::7/128'");
    assert_in_sync(fixture);
    azure_fixture_annotate(fixture, KEY_IP_NAME, "other");
    assert_checks(fixture, "address");
    azure_fixture_annotate(fixture, KEY_IP_NAME_V6, "ingress");
    assert_in_sync(fixture);
}

TEST(the_annotation_beats_the_spec_and_a_named_ip_beats_both)
{
    struct fixture *fixture = azure_fixture_public();
    fixture->service.load_balancer_ip = "203.0.113.9";
    assert_mentions(azure_fixture_fix(fixture), "replaces the Service's address");
    azure_fixture_annotate(fixture, KEY_IPV4, "203.0.113.7");
    assert_in_sync(fixture);
    fixture = with_own_ip();
    azure_fixture_annotate(fixture, KEY_IPV4, "203.0.113.9");
    assert_in_sync(fixture);
}

TEST(the_address_check_covers_the_ip_prefix_and_the_configuration)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_annotate(fixture, KEY_IP_PREFIX, text_lower(scratch, PREFIX_ID));
    assert_checks(fixture, "address");
    azure_fixture_set(fixture->ip, "'publicIPPrefix':{'id':'" PREFIX_ID "'}");
    assert_in_sync(fixture);
    fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, KEY_CONFIGURATIONS, "blue, green");
    assert_checks(fixture, "address");
    azure_fixture_put(fixture->balancer,
                      "'id':'" IN_GROUP("nodes") "loadBalancers/Green-internal'");
    assert_in_sync(fixture);
}

TEST(a_subnet_is_compared_only_while_it_is_asked_for)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_set(fixture->frontend, "'subnet':{'id':'/x/ingress'}");
    assert_in_sync(fixture);
    azure_fixture_annotate(fixture, KEY_SUBNET, "Ingress");
    assert_in_sync(fixture);
    azure_fixture_annotate(fixture, KEY_SUBNET, "other");
    assert_checks(fixture, "subnet");
}

TEST(an_empty_dns_label_asks_for_none)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_set(fixture->ip, "'dnsSettings':{'domainNameLabel':'shop'}");
    assert_in_sync(fixture);
    azure_fixture_annotate(fixture, KEY_DNS_LABEL, "");
    assert_checks(fixture, "dns-label");
    assert_mentions(azure_fixture_fix(fixture), "stops resolving");
}

TEST(configured_tags_are_for_the_controllers_ips_and_the_annotation_wins)
{
    struct fixture *fixture = azure_fixture_public();
    struct fixture *unmanaged = with_own_ip();
    pairs_add(scratch, &fixture->settings.tags, "env", "prod");
    unmanaged->settings = fixture->settings;
    assert_in_sync(unmanaged);
    assert_checks(fixture, "tags");
    azure_fixture_put(cJSON_GetObjectItem(fixture->ip, "tags"), "'ENV':'Test'");
    assert_checks(fixture, "tags");
    azure_fixture_annotate(fixture, KEY_TAGS, " Env = test,");
    assert_in_sync(fixture);
    azure_fixture_annotate(fixture, KEY_TAGS, "env=test,url=a=b");
    assert_checks(fixture, "annotation-invalid");
}

TEST(the_fix_for_ip_tags_warns_of_the_new_address)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_annotate(fixture, KEY_IP_TAGS, "RoutingPreference=Internet");
    assert_mentions(azure_fixture_fix(fixture), "new address");
    azure_fixture_set(fixture->ip, "'ipTags':[{'ipTagType':'RoutingPreference','tag':'Internet'}]");
    assert_in_sync(fixture);
}

TEST(a_public_ip_that_may_not_be_read_skips_only_its_checks)
{
    struct fixture *fixture = with_own_ip();
    fixture->hidden = "/network/";
    azure_fixture_annotate(fixture, KEY_DNS_LABEL, "shop");
    azure_fixture_set(fixture->rule, "'idleTimeoutInMinutes':30");
    assert_checks(fixture, "attributes");
    assert_int_equal(fixture->assessment.verdicts[CHECK_DNS_LABEL], VERDICT_SKIPPED);
    assert_int_equal(fixture->assessment.verdicts[CHECK_TAGS], VERDICT_SAME);
    assert_int_equal(fixture->assessment.verdicts[CHECK_EXPOSURE], VERDICT_SAME);
    assert_true(
        strings_have(fixture->assessment.denied, "Microsoft.Network/publicIPAddresses/read"));
}

TEST(annotations_without_effect_are_reported_unless_they_are_empty)
{
    static const struct pair cases[] = {
        {KEY_TAGS, "a=b"},     {KEY_IP_NAME, "ip"},     {KEY_IP_GROUP, "group"},
        {KEY_PLS_NAME, "pls"}, {KEY_DENY_ALL, "true"},  {KEY_MODE, "__auto__"},
        {KEY_IPV6, "fd00::1"}, {KEY_PLS_PROXY, "true"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct fixture *fixture = azure_fixture_internal();
        azure_fixture_annotate(fixture, cases[i].key, cases[i].value);
        assert_checks(fixture, "annotation-ignored");
        azure_fixture_annotate(fixture, cases[i].key, "");
        assert_in_sync(fixture);
    }
}

TEST(retired_keys_are_harmless)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_annotate(fixture, KEY_PREFIX "azure-load-balancer-mixed-protocols", "true");
    azure_fixture_annotate(fixture, KEY_PREFIX "azure-shared-securityrule", "anything");
    assert_in_sync(fixture);
}

TEST(a_move_to_internal_drops_the_public_address_in_the_same_command)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_annotate(fixture, KEY_IPV4, "203.0.113.7");
    assert_in_sync(fixture);
    struct diagnosis policy =
        azure_controller.explain_policy(scratch, &fixture->comparison, CHECK_EXPOSURE, "internal");
    assert_mentions(fix_in_words(policy.fix), "remove " KEY_IPV4);
    azure_fixture_annotate(fixture, KEY_INTERNAL, "True");
    assert_mentions(azure_fixture_fix(fixture), KEY_INTERNAL "=true");
    assert_mentions(azure_fixture_fix(fixture), KEY_IPV4 "-`");
}

TEST(a_private_service_is_not_published_by_the_main_step)
{
    struct fixture *fixture = azure_fixture_internal();
    fixture->service.annotations.count = 0;
    assert_mentions(azure_fixture_fix(fixture), KEY_INTERNAL "=true`; or, to make it public");
}

TEST(a_failure_that_retries_cannot_end_has_a_fix)
{
    struct fixture *fixture = azure_fixture_public();
    assert_in_sync(fixture);
    struct fix fix =
        azure_controller.fix_failure(scratch, &fixture->comparison, "SyncLoadBalancerFailed",
                                     "cannot find public IP with IP address 192.0.2.1");
    assert_mentions(fix_in_words(fix), KEY_IP_GROUP);
    assert_int_equal(
        azure_controller
            .fix_failure(scratch, &fixture->comparison, "SyncLoadBalancerFailed", "timeout")
            .count,
        0);
}

TEST(with_no_frontend_at_all_the_cause_says_where_lbdrift_looked)
{
    struct fixture *fixture = azure_fixture_internal();
    cJSON_Delete(cJSON_DetachItemViaPointer(fixture->cloud, fixture->balancer));
    assert_mentions(azure_fixture_finding(fixture).cause, "subscription sub, resource group nodes");
}

TEST(new_ip_tags_may_be_why_a_frontend_is_missing)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_annotate(fixture, KEY_IP_TAGS, "RoutingPreference=Internet");
    azure_fixture_remove_parts(fixture->balancer, "loadBalancingRules");
    azure_fixture_remove_parts(fixture->balancer, "frontendIPConfigurations");
    assert_mentions(azure_fixture_finding(fixture).cause, KEY_IP_TAGS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(any_spelling_of_internal_on_a_public_address_is_an_exposure),
        UNIT(internal_false_overrides_a_subnet_and_another_clouds_annotation),
        UNIT(an_unclear_value_is_invalid_and_its_field_is_not_compared),
        UNIT(the_fix_for_an_internal_frontend_warns_that_it_becomes_public),
        UNIT(the_sku_is_compared_only_with_a_cloud_config),
        UNIT(only_a_get_by_id_proves_a_frontend_missing),
        UNIT(the_published_ip_leads_to_a_load_balancer_in_another_resource_group),
        UNIT(during_an_update_a_difference_is_unknown_and_a_match_is_in_sync),
        UNIT(a_frontend_that_keeps_the_name_of_a_service_that_left_is_not_its_own),
        UNIT(a_shared_frontend_without_the_services_rules_is_found_by_the_requested_address),
        UNIT(the_status_holds_the_frontends_addresses_and_the_additional_ones),
        UNIT(an_absent_family_is_reported_alone_unless_its_address_is_published),
        UNIT(the_fix_for_an_extra_family_warns_that_its_address_is_lost),
        UNIT(an_ipv6_only_service_may_use_the_plain_keys),
        UNIT(the_annotation_beats_the_spec_and_a_named_ip_beats_both),
        UNIT(the_address_check_covers_the_ip_prefix_and_the_configuration),
        UNIT(a_subnet_is_compared_only_while_it_is_asked_for),
        UNIT(an_empty_dns_label_asks_for_none),
        UNIT(configured_tags_are_for_the_controllers_ips_and_the_annotation_wins),
        UNIT(the_fix_for_ip_tags_warns_of_the_new_address),
        UNIT(a_public_ip_that_may_not_be_read_skips_only_its_checks),
        UNIT(annotations_without_effect_are_reported_unless_they_are_empty),
        UNIT(retired_keys_are_harmless),
        UNIT(a_move_to_internal_drops_the_public_address_in_the_same_command),
        UNIT(a_private_service_is_not_published_by_the_main_step),
        UNIT(a_failure_that_retries_cannot_end_has_a_fix),
        UNIT(with_no_frontend_at_all_the_cause_says_where_lbdrift_looked),
        UNIT(new_ip_tags_may_be_why_a_frontend_is_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
