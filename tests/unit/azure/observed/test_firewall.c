#include "azure/fixture.h"

#define EVERYWHERE "'protocol':'*','destinationAddressPrefix':'*','destinationPortRanges':['*']"

static struct estate *restricted(struct estate *estate, const char *range)
{
    strings_add(scratch, &estate->service.source_ranges, range);
    estate_remove_parts(estate->firewall, "securityRules");
    estate->allow = estate_add_security_rule(estate, 500, "Allow", range, "");
    return estate;
}

TEST(everyone_has_several_spellings)
{
    static const char *const spellings[] = {"*", "internet", "0.0.0.0/0", "0.0.0.0/1,128.0.0.0/1"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        struct estate *estate = estate_public();
        estate_set(estate->allow,
                   arena_printf(scratch, "'sourceAddressPrefix':'%s'", spellings[i]));
        assert_in_sync(estate);
    }
}

TEST(people_may_keep_some_out_of_an_open_service_but_not_all)
{
    struct estate *estate = estate_public();
    estate_add_security_rule(estate, 100, "Deny", "192.0.2.0/24", EVERYWHERE);
    estate_add_security_rule(estate, 4000, "Deny", "*", EVERYWHERE);
    assert_in_sync(estate);
    estate_add_security_rule(estate, 200, "Deny", "*", "'destinationPortRanges':['1-1024']");
    assert_mentions(estate_finding(estate).cause, "rule-200");
}

TEST(a_rule_for_other_traffic_decides_nothing)
{
    static const char *const others[] = {
        "'protocol':'Udp'",
        "'protocol':'Icmp'",
        "'direction':'Outbound'",
        "'destinationPortRanges':['81-443']",
        "'destinationAddressPrefix':'203.0.114.0/24'",
        "'destinationAddressPrefix':'VirtualNetwork'",
        "'sourcePortRange':'53'",
    };
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        struct estate *estate = estate_public();
        estate_add_security_rule(estate, 100, "Deny", "*", others[i]);
        assert_in_sync(estate);
    }
}

TEST(whoever_admits_more_is_named)
{
    struct estate *estate = restricted(estate_public(), "198.51.100.0/24");
    estate_add_security_rule(estate, 300, "Allow", "VirtualNetwork", EVERYWHERE);
    estate_add_security_rule(estate, 301, "Allow", "198.51.100.9", EVERYWHERE);
    assert_in_sync(estate);
    estate_add_security_rule(estate, 900, "Allow", "192.0.2.0/24",
                             "'destinationAddressPrefix':'203.0.113.0/24'");
    assert_int_equal(estate_finding(estate).severity, SEVERITY_CRITICAL);
    assert_mentions(estate_finding(estate).cause, "rule-900");
    estate_add_security_rule(estate, 800, "Deny", "192.0.0.0/16", "");
    assert_in_sync(estate);
}

TEST(a_denial_of_part_of_a_range_is_drift)
{
    struct estate *estate = restricted(estate_public(), "198.51.100.0/24");
    estate_add_security_rule(estate, 100, "Deny", "198.51.100.0/25", "");
    assert_string_equal(estate_finding(estate).actual, "198.51.100.128/25");
    assert_int_equal(estate_finding(estate).severity, SEVERITY_WARNING);
}

TEST(service_tags_go_by_name_and_fall_to_an_earlier_denial_of_all)
{
    struct estate *estate = estate_public();
    estate_annotate(estate, KEY_ALLOWED_TAGS, "AzureFrontDoor.Backend");
    assert_checks(estate, "source-ranges");
    estate_set(estate->allow, "'sourceAddressPrefix':'azurefrontdoor.backend'");
    assert_in_sync(estate);
    estate_add_security_rule(estate, 100, "Deny", "Internet", "");
    assert_checks(estate, "source-ranges");
}

TEST(both_annotations_add_up_and_neither_goes_with_the_spec)
{
    struct estate *estate = estate_public();
    estate_annotate(estate, KEY_ALLOWED_RANGES, "192.0.2.0/25");
    estate_annotate(estate, KEY_SOURCE_RANGES, "192.0.2.128/25");
    estate_set(estate->allow, "'sourceAddressPrefix':'192.0.2.0/24'");
    assert_in_sync(estate);
    strings_add(scratch, &estate->service.source_ranges, "192.0.2.0/24");
    assert_checks(estate, "annotation-invalid");
}

TEST(a_dropped_range_is_expected_in_its_plain_sense)
{
    struct estate *estate = estate_public();
    estate_remove_parts(estate->firewall, "securityRules");
    estate_annotate(estate, KEY_ALLOWED_RANGES, "192.0.2.8");
    assert_mentions(estate_finding(estate).fix, "192.0.2.8/32");
    estate_annotate(estate, KEY_ALLOWED_RANGES, "office");
    assert_checks(estate, "annotation-invalid");
    estate->service.annotations.count = 0;
    strings_add(scratch, &estate->service.source_ranges, "192.0.2.8/24");
    assert_mentions(estate_finding(estate).fix, "write 192.0.2.0/24");
}

TEST(the_virtual_network_matters_only_under_deny_all)
{
    struct estate *estate = restricted(estate_internal(), "10.1.0.0/16");
    assert_in_sync(estate);
    estate_annotate(estate, KEY_DENY_ALL, "True");
    assert_checks(estate, "source-ranges");
    estate_add_security_rule(estate, 100, "Deny", "Internet", EVERYWHERE);
    assert_mentions(estate_finding(estate).expected, "virtual network");
    estate_add_security_rule(estate, 4095, "Deny", "*", EVERYWHERE);
    assert_in_sync(estate);
}

TEST(an_internal_service_without_ranges_is_not_compared)
{
    struct estate *estate = estate_internal();
    estate_add_security_rule(estate, 100, "Deny", "*", EVERYWHERE);
    assert_in_sync(estate);
}

TEST(with_floating_ip_off_the_nodes_are_whatever_is_no_frontend)
{
    struct estate *estate = estate_public();
    estate_annotate(estate, KEY_NO_FLOATING_IP, "true");
    estate_set(estate->rule, "'enableFloatingIP':false,'backendPort':30080");
    estate_set(estate->allow, "'destinationPortRanges':['30080']");
    assert_checks(estate, "source-ranges");
    estate_set(estate->allow, "'destinationAddressPrefix':'10.0.0.4'");
    assert_in_sync(estate);
}

TEST(without_a_config_the_group_names_the_address_or_is_the_only_one)
{
    struct estate *estate = estate_public();
    estate->config.firewall_name = NULL;
    cJSON *other = estate_add(estate, IN_GROUP("nodes") "networkSecurityGroups/aaa", "");
    assert_in_sync(estate);
    estate_set(estate->allow, "'sourceAddressPrefix':'192.0.2.0/24'");
    assert_checks(estate, "source-ranges");
    estate_remove_parts(estate->firewall, "securityRules");
    assert_in_sync(estate);
    assert_int_equal(estate->assessment.verdicts[CHECK_SOURCE_RANGES], VERDICT_SKIPPED);
    assert_mentions(estate->assessment.unclear, "securityGroupName");
    cJSON_Delete(cJSON_DetachItemViaPointer(estate->resources, other));
    assert_checks(estate, "source-ranges");
}

TEST(a_clusters_group_is_known_by_its_other_rules_or_its_name)
{
    struct estate *estate = estate_public();
    estate->config.firewall_name = NULL;
    estate_add(estate, IN_GROUP("nodes") "networkSecurityGroups/aaa", "");
    estate_set(estate->allow, "'destinationAddressPrefix':'203.0.113.8'");
    estate_put(estate->allow, "'name':'k8s-azure-lb_allow_IPv4_1'");
    assert_checks(estate, "source-ranges");
    estate_remove_parts(estate->firewall, "securityRules");
    estate_add(estate, IN_GROUP("nodes") "networkSecurityGroups/aks-agentpool-1-nsg", "");
    assert_checks(estate, "source-ranges");
    estate_add(estate, IN_GROUP("nodes") "networkSecurityGroups/aks-agentpool-2-nsg", "");
    assert_in_sync(estate);
    assert_int_equal(estate->assessment.verdicts[CHECK_SOURCE_RANGES], VERDICT_SKIPPED);
}

TEST(a_persons_group_that_names_the_address_too_is_not_the_clusters)
{
    struct estate *estate = estate_public();
    estate->config.firewall_name = NULL;
    estate_put(estate->allow, "'name':'k8s-azure-lb_allow_IPv4_1'");
    estate->firewall = estate_add(estate, IN_GROUP("nodes") "networkSecurityGroups/aaa", "");
    estate_add_security_rule(estate, 100, "Allow", "192.0.2.0/24", "");
    assert_in_sync(estate);

    estate_annotate(estate, KEY_NO_FLOATING_IP, "true");
    estate_set(estate->rule, "'enableFloatingIP':false,'backendPort':30080");
    estate_set(estate->allow,
               "'destinationPortRanges':['30080'],'destinationAddressPrefix':'10.0.0.4'");
    assert_in_sync(estate);
    assert_int_equal(estate->assessment.verdicts[CHECK_SOURCE_RANGES], VERDICT_SAME);
}

TEST(a_group_that_cannot_be_seen_is_skipped_and_one_that_is_gone_is_drift)
{
    struct estate *estate = estate_public();
    estate->hidden = "networkSecurityGroups";
    for (int named = 1; named >= 0; named--) {
        estate->config.firewall_name = named ? "nsg" : NULL;
        assert_in_sync(estate);
        assert_int_equal(estate->assessment.verdicts[CHECK_SOURCE_RANGES], VERDICT_SKIPPED);
    }
    estate->hidden = NULL;
    estate->config.firewall_name = "gone";
    assert_mentions(estate_finding(estate).cause, "does not exist");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(everyone_has_several_spellings),
        UNIT(people_may_keep_some_out_of_an_open_service_but_not_all),
        UNIT(a_rule_for_other_traffic_decides_nothing),
        UNIT(whoever_admits_more_is_named),
        UNIT(a_denial_of_part_of_a_range_is_drift),
        UNIT(service_tags_go_by_name_and_fall_to_an_earlier_denial_of_all),
        UNIT(both_annotations_add_up_and_neither_goes_with_the_spec),
        UNIT(a_dropped_range_is_expected_in_its_plain_sense),
        UNIT(the_virtual_network_matters_only_under_deny_all),
        UNIT(an_internal_service_without_ranges_is_not_compared),
        UNIT(with_floating_ip_off_the_nodes_are_whatever_is_no_frontend),
        UNIT(without_a_config_the_group_names_the_address_or_is_the_only_one),
        UNIT(a_clusters_group_is_known_by_its_other_rules_or_its_name),
        UNIT(a_persons_group_that_names_the_address_too_is_not_the_clusters),
        UNIT(a_group_that_cannot_be_seen_is_skipped_and_one_that_is_gone_is_drift),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
