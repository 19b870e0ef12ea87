#include "azure/fixture.h"

#define EVERYWHERE "'protocol':'*','destinationAddressPrefix':'*','destinationPortRanges':['*']"

static struct fixture *restricted(struct fixture *fixture, const char *range)
{
    strings_add(scratch, &fixture->service.source_ranges, range);
    azure_fixture_remove_parts(fixture->nsg, "securityRules");
    fixture->allow = azure_fixture_add_security_rule(fixture, 500, "Allow", range, "");
    return fixture;
}

TEST(each_way_to_allow_all_sources_is_recognised)
{
    static const char *const spellings[] = {"*", "internet", "0.0.0.0/0", "0.0.0.0/1,128.0.0.0/1"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        struct fixture *fixture = azure_fixture_public();
        azure_fixture_set(fixture->allow,
                          arena_printf(scratch, "'sourceAddressPrefix':'%s'", spellings[i]));
        assert_in_sync(fixture);
    }
}

TEST(manual_rules_may_deny_some_sources_of_an_open_service_but_not_all)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_add_security_rule(fixture, 100, "Deny", "192.0.2.0/24", EVERYWHERE);
    azure_fixture_add_security_rule(fixture, 4000, "Deny", "*", EVERYWHERE);
    assert_in_sync(fixture);
    azure_fixture_add_security_rule(fixture, 200, "Deny", "*",
                                    "'destinationPortRanges':['1-1024']");
    assert_mentions(azure_fixture_finding(fixture).cause, "rule-200");
}

TEST(a_rule_for_other_traffic_is_ignored)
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
        struct fixture *fixture = azure_fixture_public();
        azure_fixture_add_security_rule(fixture, 100, "Deny", "*", others[i]);
        assert_in_sync(fixture);
    }
}

TEST(a_rule_that_allows_more_is_named_as_the_cause)
{
    struct fixture *fixture = restricted(azure_fixture_public(), "198.51.100.0/24");
    azure_fixture_add_security_rule(fixture, 300, "Allow", "VirtualNetwork", EVERYWHERE);
    azure_fixture_add_security_rule(fixture, 301, "Allow", "198.51.100.9", EVERYWHERE);
    assert_in_sync(fixture);
    azure_fixture_add_security_rule(fixture, 900, "Allow", "192.0.2.0/24",
                                    "'destinationAddressPrefix':'203.0.113.0/24'");
    assert_int_equal(azure_fixture_finding(fixture).severity, SEVERITY_CRITICAL);
    assert_mentions(azure_fixture_finding(fixture).cause, "rule-900");
    azure_fixture_add_security_rule(fixture, 800, "Deny", "192.0.0.0/16", "");
    assert_in_sync(fixture);
}

TEST(a_denial_of_part_of_a_range_is_drift)
{
    struct fixture *fixture = restricted(azure_fixture_public(), "198.51.100.0/24");
    azure_fixture_add_security_rule(fixture, 100, "Deny", "198.51.100.0/25", "");
    assert_string_equal(azure_fixture_finding(fixture).actual, "198.51.100.128/25");
    assert_int_equal(azure_fixture_finding(fixture).severity, SEVERITY_WARNING);
}

TEST(service_tags_match_by_name_and_an_earlier_deny_all_blocks_them)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_annotate(fixture, KEY_ALLOWED_TAGS, "AzureFrontDoor.Backend");
    assert_checks(fixture, "source-ranges");
    azure_fixture_set(fixture->allow, "'sourceAddressPrefix':'azurefrontdoor.backend'");
    assert_in_sync(fixture);
    azure_fixture_add_security_rule(fixture, 100, "Deny", "Internet", "");
    assert_checks(fixture, "source-ranges");
}

TEST(both_range_annotations_add_up_and_conflict_with_the_spec)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_annotate(fixture, KEY_ALLOWED_RANGES, "192.0.2.0/25");
    azure_fixture_annotate(fixture, KEY_SOURCE_RANGES, "192.0.2.128/25");
    azure_fixture_set(fixture->allow, "'sourceAddressPrefix':'192.0.2.0/24'");
    assert_in_sync(fixture);
    strings_add(scratch, &fixture->service.source_ranges, "192.0.2.0/24");
    assert_checks(fixture, "annotation-invalid");
}

TEST(a_range_that_the_controller_drops_is_expected_as_it_was_meant)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_remove_parts(fixture->nsg, "securityRules");
    azure_fixture_annotate(fixture, KEY_ALLOWED_RANGES, "192.0.2.8");
    assert_mentions(azure_fixture_fix(fixture), "192.0.2.8/32");
    azure_fixture_annotate(fixture, KEY_ALLOWED_RANGES, "office");
    assert_checks(fixture, "annotation-invalid");
    fixture->service.annotations.count = 0;
    strings_add(scratch, &fixture->service.source_ranges, "192.0.2.8/24");
    assert_mentions(azure_fixture_fix(fixture),
                    "{\"spec\":{\"loadBalancerSourceRanges\":[\"192.0.2.0/24\"]}}");
}

TEST(the_virtual_network_matters_only_under_deny_all)
{
    struct fixture *fixture = restricted(azure_fixture_internal(), "10.1.0.0/16");
    assert_in_sync(fixture);
    azure_fixture_annotate(fixture, KEY_DENY_ALL, "True");
    assert_checks(fixture, "source-ranges");
    azure_fixture_add_security_rule(fixture, 100, "Deny", "Internet", EVERYWHERE);
    assert_mentions(azure_fixture_finding(fixture).expected, "virtual network");
    azure_fixture_add_security_rule(fixture, 4095, "Deny", "*", EVERYWHERE);
    assert_in_sync(fixture);
}

TEST(an_internal_service_without_ranges_differs_only_if_everyone_is_shut_out)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_add_security_rule(fixture, 200, "Deny", "Internet", EVERYWHERE);
    azure_fixture_add_security_rule(fixture, 201, "Deny", "10.9.0.0/16", EVERYWHERE);
    assert_in_sync(fixture);
    azure_fixture_add_security_rule(fixture, 300, "Deny", "*", EVERYWHERE);
    assert_mentions(azure_fixture_finding(fixture).cause, "rule-300");
    azure_fixture_add_security_rule(fixture, 100, "Allow", "10.1.0.0/16", EVERYWHERE);
    assert_in_sync(fixture);
}

TEST(with_floating_ip_off_any_address_but_a_frontends_counts_as_a_node)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_annotate(fixture, KEY_NO_FLOATING_IP, "true");
    azure_fixture_set(fixture->rule, "'enableFloatingIP':false,'backendPort':30080");
    azure_fixture_set(fixture->allow, "'destinationPortRanges':['30080']");
    assert_checks(fixture, "source-ranges");
    azure_fixture_set(fixture->allow, "'destinationAddressPrefix':'10.0.0.4'");
    assert_in_sync(fixture);
}

TEST(without_azure_json_the_nsg_must_name_the_address_or_be_the_only_one)
{
    struct fixture *fixture = azure_fixture_public();
    fixture->settings.nsg_name = NULL;
    cJSON *other = azure_fixture_add(fixture, IN_GROUP("nodes") "networkSecurityGroups/aaa", "");
    assert_in_sync(fixture);
    azure_fixture_set(fixture->allow, "'sourceAddressPrefix':'192.0.2.0/24'");
    assert_checks(fixture, "source-ranges");
    azure_fixture_remove_parts(fixture->nsg, "securityRules");
    assert_in_sync(fixture);
    assert_int_equal(fixture->assessment.verdicts[CHECK_SOURCE_RANGES], VERDICT_SKIPPED);
    assert_mentions(fixture->assessment.unclear, "securityGroupName");
    cJSON_Delete(cJSON_DetachItemViaPointer(fixture->cloud, other));
    assert_checks(fixture, "source-ranges");
}

TEST(the_clusters_nsg_is_recognised_by_its_other_rules_or_its_name)
{
    struct fixture *fixture = azure_fixture_public();
    fixture->settings.nsg_name = NULL;
    azure_fixture_add(fixture, IN_GROUP("nodes") "networkSecurityGroups/aaa", "");
    azure_fixture_set(fixture->allow, "'destinationAddressPrefix':'203.0.113.8'");
    azure_fixture_put(fixture->allow, "'name':'k8s-azure-lb_allow_IPv4_1'");
    assert_checks(fixture, "source-ranges");
    azure_fixture_remove_parts(fixture->nsg, "securityRules");
    azure_fixture_add(fixture, IN_GROUP("nodes") "networkSecurityGroups/aks-agentpool-1-nsg", "");
    assert_checks(fixture, "source-ranges");
    azure_fixture_add(fixture, IN_GROUP("nodes") "networkSecurityGroups/aks-agentpool-2-nsg", "");
    assert_in_sync(fixture);
    assert_int_equal(fixture->assessment.verdicts[CHECK_SOURCE_RANGES], VERDICT_SKIPPED);
}

TEST(a_manual_nsg_that_also_names_the_address_is_not_chosen)
{
    struct fixture *fixture = azure_fixture_public();
    fixture->settings.nsg_name = NULL;
    azure_fixture_put(fixture->allow, "'name':'k8s-azure-lb_allow_IPv4_1'");
    fixture->nsg = azure_fixture_add(fixture, IN_GROUP("nodes") "networkSecurityGroups/aaa", "");
    azure_fixture_add_security_rule(fixture, 100, "Allow", "192.0.2.0/24", "");
    assert_in_sync(fixture);

    azure_fixture_annotate(fixture, KEY_NO_FLOATING_IP, "true");
    azure_fixture_set(fixture->rule, "'enableFloatingIP':false,'backendPort':30080");
    azure_fixture_set(fixture->allow,
                      "'destinationPortRanges':['30080'],'destinationAddressPrefix':'10.0.0.4'");
    assert_in_sync(fixture);
    assert_int_equal(fixture->assessment.verdicts[CHECK_SOURCE_RANGES], VERDICT_SAME);
}

TEST(an_unreadable_nsg_is_skipped_and_a_deleted_one_is_drift)
{
    struct fixture *fixture = azure_fixture_public();
    fixture->hidden = "networkSecurityGroups";
    for (int named = 1; named >= 0; named--) {
        fixture->settings.nsg_name = named ? "nsg" : NULL;
        assert_in_sync(fixture);
        assert_int_equal(fixture->assessment.verdicts[CHECK_SOURCE_RANGES], VERDICT_SKIPPED);
    }
    fixture->hidden = NULL;
    fixture->settings.nsg_name = "gone";
    assert_mentions(azure_fixture_finding(fixture).cause, "does not exist");
}

TEST(ranges_in_both_places_are_merged_only_as_an_alternative)
{
    struct fixture *fixture = azure_fixture_public();
    strings_add(scratch, &fixture->service.source_ranges, "192.0.2.0/24");
    azure_fixture_annotate(fixture, KEY_ALLOWED_RANGES, "198.51.100.0/24,192.0.2.0/24");
    azure_fixture_annotate(fixture, KEY_SOURCE_RANGES, "10.1.0.0/16");
    azure_fixture_checks(fixture);
    struct fix fix = annotations_find(fixture->comparison.annotations, KEY_ALLOWED_RANGES)->fix;
    assert_false(fix_has(fix, STEP_EDIT));
    assert_string_equal(
        fix_in_words(fix),
        "remove " KEY_ALLOWED_RANGES ", and remove " KEY_SOURCE_RANGES
        " (note that only spec.loadBalancerSourceRanges may then connect); or, to admit the ranges "
        "of both, "
        "set spec.loadBalancerSourceRanges: "
        "[\"192.0.2.0/24\",\"198.51.100.0/24\",\"10.1.0.0/16\"], and remove " KEY_ALLOWED_RANGES
        ", and remove " KEY_SOURCE_RANGES);

    azure_fixture_annotate(fixture, KEY_SOURCE_RANGES, "office");
    azure_fixture_checks(fixture);
    fix = annotations_find(fixture->comparison.annotations, KEY_ALLOWED_RANGES)->fix;
    assert_false(fix_has(fix, STEP_SET_FIELD));
}

static cJSON *managed(cJSON *rule, const char *name)
{
    azure_fixture_put(rule, arena_printf(scratch, "'name':'k8s-azure-lb_%s'", name));
    return rule;
}

static void add_neighbour(struct fixture *fixture)
{
    fixture->neighbour = (struct service){
        .namespace = "shop", .name = "admin", .addresses = fixture->service.addresses};
    pairs_add(scratch, &fixture->neighbour.annotations, KEY_INTERNAL, "true");
}

TEST(a_deny_all_is_never_restored_or_removed_at_a_neighbours_cost)
{
    struct fixture *fixture = restricted(azure_fixture_internal(), "10.1.0.0/16");
    azure_fixture_annotate(fixture, KEY_DENY_ALL, "true");
    add_neighbour(fixture);
    assert_mentions(azure_fixture_finding(fixture).cause, "shop/admin");
    assert_false(text_has(azure_fixture_fix(fixture), "resync-at"));

    fixture = azure_fixture_internal();
    add_neighbour(fixture);
    strings_add(scratch, &fixture->neighbour.source_ranges, "10.1.0.0/16");
    pairs_add(scratch, &fixture->neighbour.annotations, KEY_DENY_ALL, "true");
    azure_fixture_set(fixture->rule, "'idleTimeoutInMinutes':9");
    assert_mentions(azure_fixture_fix(fixture), "removes the deny-all rule of shop/admin");
    azure_fixture_set(fixture->rule, "'idleTimeoutInMinutes':4");
    managed(azure_fixture_add_security_rule(fixture, 4095, "Deny", "*", EVERYWHERE),
            "deny-all_IPv4");
    assert_mentions(azure_fixture_finding(fixture).cause, "shop/admin");
    assert_false(text_has(azure_fixture_fix(fixture), "resync-at"));
}

TEST(an_ha_rule_keeps_the_frontend_as_its_destination)
{
    struct fixture *fixture = restricted(azure_fixture_internal(), "10.1.0.0/16");
    azure_fixture_annotate(fixture, KEY_HA_PORTS, "true");
    azure_fixture_annotate(fixture, KEY_NO_FLOATING_IP, "true");
    azure_fixture_set(fixture->rule, "'protocol':'All','frontendPort':0,'backendPort':0");
    azure_fixture_set(fixture->allow,
                      "'destinationAddressPrefix':'10.0.0.4','destinationPortRanges':['30080']");
    assert_in_sync(fixture);
    azure_fixture_annotate(fixture, KEY_DENY_ALL, "true");
    azure_fixture_add_security_rule(
        fixture, 4095, "Deny", "*",
        "'destinationAddressPrefix':'10.0.0.4','destinationPortRanges':['*']");
    assert_mentions(azure_fixture_fix(fixture), KEY_NO_FLOATING_IP "-`");
}

TEST(the_nodes_are_those_of_the_pool_or_else_of_the_controllers_rule)
{
    struct fixture *fixture = restricted(azure_fixture_public(), "198.51.100.0/24");
    azure_fixture_annotate(fixture, KEY_NO_FLOATING_IP, "true");
    azure_fixture_set(fixture->rule, "'enableFloatingIP':false,'backendPort':30080");
    azure_fixture_set(managed(fixture->allow, "allow_IPv4_1"),
                      "'destinationAddressPrefix':'10.0.0.4','destinationPortRanges':['30080']");
    azure_fixture_add_security_rule(
        fixture, 100, "Allow", "192.0.2.1",
        "'destinationAddressPrefix':'10.99.0.4','destinationPortRanges':['*']");
    assert_in_sync(fixture);
    azure_fixture_set(
        fixture->balancer,
        "'backendAddressPools':[{'name':'kubernetes','properties':{'loadBalancerBackendAddresses':["
        "{'properties':{'ipAddress':'10.0.0.4'}},{'properties':{'ipAddress':'10.0.0.5'}}]}}]");
    assert_mentions(azure_fixture_finding(fixture).cause, "the Nodes have changed");
}

TEST(an_edited_rule_is_known_by_its_name)
{
    struct fixture *fixture = restricted(azure_fixture_public(), "192.0.2.0/24");
    strings_add(scratch, &fixture->service.source_ranges, "198.51.100.0/24");
    managed(fixture->allow, "allow_IPv4_c0c81ca9cebc7866fb5c11813d592ad4");
    assert_mentions(azure_fixture_fix(fixture),
                    "--source-address-prefixes 192.0.2.0/24 198.51.100.0/24");
    azure_fixture_set(
        fixture->allow,
        "'sourceAddressPrefix':null,'sourceAddressPrefixes':['192.0.2.0/24','10.0.0.0/8']");
    assert_mentions(azure_fixture_fix(fixture), "resync-at");
    assert_false(text_has(azure_fixture_fix(fixture), "az network"));
}

TEST(an_old_rule_is_deleted_only_when_a_new_one_exists)
{
    struct fixture *fixture = restricted(azure_fixture_public(), "192.0.2.0/24");
    azure_fixture_put(azure_fixture_add_security_rule(fixture, 501, "Allow", "Internet", ""),
                      "'name':'" NAME_PREFIX "-TCP-80-Internet'");
    azure_fixture_put(fixture->allow, "'name':'manual'");
    assert_mentions(azure_fixture_fix(fixture), "or, once a k8s-azure-lb_allow rule");
    managed(fixture->allow, "allow_IPv4_1");
    assert_true(text_starts(azure_fixture_fix(fixture), "delete the old rule"));
}

TEST(a_long_list_of_sources_is_cut_and_keeps_its_severity)
{
    struct fixture *fixture = restricted(azure_fixture_public(), "198.18.0.0/16");
    for (int i = 0; i < 100; i++)
        azure_fixture_add_security_rule(fixture, 100 + i, "Deny",
                                        arena_printf(scratch, "198.18.%d.0/24", 2 * i + 1), "");
    assert_int_equal(azure_fixture_finding(fixture).severity, SEVERITY_WARNING);
    azure_fixture_add_security_rule(fixture, 900, "Allow", "223.0.0.1", "");
    assert_int_equal(azure_fixture_finding(fixture).severity, SEVERITY_CRITICAL);
    assert_mentions(azure_fixture_finding(fixture).actual, "223.0.0.1");
}

static void add_deny_all(struct fixture *fixture)
{
    managed(azure_fixture_add_security_rule(fixture, 4095, "Deny", "*", EVERYWHERE),
            "deny-all_IPv4");
}

TEST(a_malformed_range_brings_a_deny_all_rule)
{
    struct fixture *fixture = azure_fixture_internal();
    add_deny_all(fixture);
    azure_fixture_annotate(fixture, KEY_SOURCE_RANGES, "");
    assert_checks(fixture, "source-ranges");
    assert_mentions(azure_fixture_fix(fixture), "to restrict nobody, remove " KEY_SOURCE_RANGES);
    assert_false(text_has(azure_fixture_fix(fixture), "resync-at"));

    azure_fixture_annotate(fixture, KEY_SOURCE_RANGES, "10.1.0.0/16,");
    azure_fixture_add_security_rule(fixture, 500, "Allow", "10.1.0.0/16", "");
    assert_mentions(azure_fixture_fix(fixture), "default rules admit the virtual network");

    fixture = azure_fixture_internal();
    add_deny_all(fixture);
    add_neighbour(fixture);
    strings_add(scratch, &fixture->neighbour.source_ranges, "10.1.2.3/16");
    assert_mentions(azure_fixture_finding(fixture).cause, "shop/admin");
    assert_false(text_has(azure_fixture_fix(fixture), "resync-at"));
}

TEST(a_correction_that_brings_a_deny_all_rule_says_whom_that_shuts_out)
{
    struct fixture *fixture = restricted(azure_fixture_internal(), "10.1.0.0/16");
    azure_fixture_annotate(fixture, KEY_DENY_ALL, "yes");
    add_neighbour(fixture);
    assert_mentions(azure_fixture_fix(fixture), "shuts out shop/admin");

    fixture = restricted(azure_fixture_internal(), "10.1.0.0/16");
    azure_fixture_annotate(fixture, KEY_DENY_ALL, "true");
    azure_fixture_annotate(fixture, KEY_NO_FLOATING_IP, "yes");
    assert_mentions(azure_fixture_fix(fixture), "closes every port of the Nodes");
}

TEST(a_denial_ahead_of_the_controllers_next_priority_is_the_cause)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_set(fixture->allow, "'destinationPortRanges':['22']");
    cJSON *denial = azure_fixture_add_security_rule(fixture, 501, "Deny", "*", EVERYWHERE);
    assert_mentions(azure_fixture_finding(fixture).cause, "rule-501");
    assert_true(text_starts(azure_fixture_fix(fixture), "trigger a reconcile"));
    azure_fixture_set(denial, "'priority':502");
    assert_false(text_has(azure_fixture_finding(fixture).cause, "rule-501"));
}

TEST(a_reconcile_cleans_a_leftover_rule_only_while_it_is_as_the_controller_wrote_it)
{
    static const char *const edits[] = {"", "'priority':100", "'destinationPortRanges':['80-90']"};
    for (size_t i = 0; i < sizeof edits / sizeof *edits; i++) {
        struct fixture *fixture = restricted(azure_fixture_public(), "192.0.2.0/24");
        managed(azure_fixture_add_security_rule(fixture, 501, "Allow", "Internet", edits[i]),
                "allow_IPv4_1");
        assert_mentions(azure_fixture_finding(fixture).cause, "k8s-azure-lb_allow_IPv4_1");
        assert_int_equal(text_has(azure_fixture_fix(fixture), "resync-at"), i == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(each_way_to_allow_all_sources_is_recognised),
        UNIT(manual_rules_may_deny_some_sources_of_an_open_service_but_not_all),
        UNIT(a_rule_for_other_traffic_is_ignored),
        UNIT(a_rule_that_allows_more_is_named_as_the_cause),
        UNIT(a_denial_of_part_of_a_range_is_drift),
        UNIT(service_tags_match_by_name_and_an_earlier_deny_all_blocks_them),
        UNIT(both_range_annotations_add_up_and_conflict_with_the_spec),
        UNIT(a_range_that_the_controller_drops_is_expected_as_it_was_meant),
        UNIT(the_virtual_network_matters_only_under_deny_all),
        UNIT(an_internal_service_without_ranges_differs_only_if_everyone_is_shut_out),
        UNIT(with_floating_ip_off_any_address_but_a_frontends_counts_as_a_node),
        UNIT(without_azure_json_the_nsg_must_name_the_address_or_be_the_only_one),
        UNIT(the_clusters_nsg_is_recognised_by_its_other_rules_or_its_name),
        UNIT(a_manual_nsg_that_also_names_the_address_is_not_chosen),
        UNIT(an_unreadable_nsg_is_skipped_and_a_deleted_one_is_drift),
        UNIT(ranges_in_both_places_are_merged_only_as_an_alternative),
        UNIT(a_deny_all_is_never_restored_or_removed_at_a_neighbours_cost),
        UNIT(an_ha_rule_keeps_the_frontend_as_its_destination),
        UNIT(the_nodes_are_those_of_the_pool_or_else_of_the_controllers_rule),
        UNIT(an_edited_rule_is_known_by_its_name),
        UNIT(an_old_rule_is_deleted_only_when_a_new_one_exists),
        UNIT(a_long_list_of_sources_is_cut_and_keeps_its_severity),
        UNIT(a_malformed_range_brings_a_deny_all_rule),
        UNIT(a_correction_that_brings_a_deny_all_rule_says_whom_that_shuts_out),
        UNIT(a_denial_ahead_of_the_controllers_next_priority_is_the_cause),
        UNIT(a_reconcile_cleans_a_leftover_rule_only_while_it_is_as_the_controller_wrote_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
