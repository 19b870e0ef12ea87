#include "world.h"

#define EVERYWHERE "'protocol':'*','destinationAddressPrefix':'*','destinationPortRanges':['*']"

static struct world *restricted(struct world *world, const char *range)
{
    strings_add(scratch, &world->service.source_ranges, range);
    world_remove_parts(world->firewall, "securityRules");
    world->allow = world_add_security_rule(world, 500, "Allow", range, "");
    return world;
}

TEST(everyone_has_several_spellings)
{
    static const char *const spellings[] = {"*", "internet", "0.0.0.0/0", "0.0.0.0/1,128.0.0.0/1"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        struct world *world = world_public();
        world_set(world->allow, arena_printf(scratch, "'sourceAddressPrefix':'%s'", spellings[i]));
        assert_in_sync(world);
    }
}

TEST(people_may_keep_some_out_of_an_open_service_but_not_all)
{
    struct world *world = world_public();
    world_add_security_rule(world, 100, "Deny", "192.0.2.0/24", EVERYWHERE);
    world_add_security_rule(world, 4000, "Deny", "*", EVERYWHERE);
    assert_in_sync(world);
    world_add_security_rule(world, 200, "Deny", "*", "'destinationPortRanges':['1-1024']");
    assert_mentions(world_finding(world).cause, "rule-200");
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
        struct world *world = world_public();
        world_add_security_rule(world, 100, "Deny", "*", others[i]);
        assert_in_sync(world);
    }
}

TEST(whoever_admits_more_is_named)
{
    struct world *world = restricted(world_public(), "198.51.100.0/24");
    world_add_security_rule(world, 300, "Allow", "VirtualNetwork", EVERYWHERE);
    world_add_security_rule(world, 301, "Allow", "198.51.100.9", EVERYWHERE);
    assert_in_sync(world);
    world_add_security_rule(world, 900, "Allow", "192.0.2.0/24",
                            "'destinationAddressPrefix':'203.0.113.0/24'");
    assert_int_equal(world_finding(world).severity, SEVERITY_CRITICAL);
    assert_mentions(world_finding(world).cause, "rule-900");
    world_add_security_rule(world, 800, "Deny", "192.0.0.0/16", "");
    assert_in_sync(world);
}

TEST(a_denial_of_part_of_a_range_is_drift)
{
    struct world *world = restricted(world_public(), "198.51.100.0/24");
    world_add_security_rule(world, 100, "Deny", "198.51.100.0/25", "");
    assert_string_equal(world_finding(world).actual, "198.51.100.128/25");
    assert_int_equal(world_finding(world).severity, SEVERITY_WARNING);
}

TEST(service_tags_go_by_name_and_fall_to_an_earlier_denial_of_all)
{
    struct world *world = world_public();
    world_annotate(world, KEY_ALLOWED_TAGS, "AzureFrontDoor.Backend");
    assert_checks(world, "source-ranges");
    world_set(world->allow, "'sourceAddressPrefix':'azurefrontdoor.backend'");
    assert_in_sync(world);
    world_add_security_rule(world, 100, "Deny", "Internet", "");
    assert_checks(world, "source-ranges");
}

TEST(both_annotations_add_up_and_neither_goes_with_the_spec)
{
    struct world *world = world_public();
    world_annotate(world, KEY_ALLOWED_RANGES, "192.0.2.0/25");
    world_annotate(world, KEY_SOURCE_RANGES, "192.0.2.128/25");
    world_set(world->allow, "'sourceAddressPrefix':'192.0.2.0/24'");
    assert_in_sync(world);
    strings_add(scratch, &world->service.source_ranges, "192.0.2.0/24");
    assert_checks(world, "annotation-invalid");
}

TEST(a_dropped_range_is_expected_in_its_plain_sense)
{
    struct world *world = world_public();
    world_remove_parts(world->firewall, "securityRules");
    world_annotate(world, KEY_ALLOWED_RANGES, "192.0.2.8");
    assert_mentions(world_finding(world).fix, "192.0.2.8/32");
    world_annotate(world, KEY_ALLOWED_RANGES, "office");
    assert_checks(world, "annotation-invalid");
    world->service.annotations.count = 0;
    strings_add(scratch, &world->service.source_ranges, "192.0.2.8/24");
    assert_mentions(world_finding(world).fix, "write 192.0.2.0/24");
}

TEST(the_virtual_network_matters_only_under_deny_all)
{
    struct world *world = restricted(world_internal(), "10.1.0.0/16");
    assert_in_sync(world);
    world_annotate(world, KEY_DENY_ALL, "True");
    assert_checks(world, "source-ranges");
    world_add_security_rule(world, 100, "Deny", "Internet", EVERYWHERE);
    assert_mentions(world_finding(world).expected, "virtual network");
    world_add_security_rule(world, 4095, "Deny", "*", EVERYWHERE);
    assert_in_sync(world);
}

TEST(an_internal_service_without_ranges_is_not_compared)
{
    struct world *world = world_internal();
    world_add_security_rule(world, 100, "Deny", "*", EVERYWHERE);
    assert_in_sync(world);
}

TEST(with_floating_ip_off_the_nodes_are_whatever_is_no_frontend)
{
    struct world *world = world_public();
    world_annotate(world, KEY_NO_FLOATING_IP, "true");
    world_set(world->rule, "'enableFloatingIP':false,'backendPort':30080");
    world_set(world->allow, "'destinationPortRanges':['30080']");
    assert_checks(world, "source-ranges");
    world_set(world->allow, "'destinationAddressPrefix':'10.0.0.4'");
    assert_in_sync(world);
}

TEST(without_a_config_the_group_names_the_address_or_is_the_only_one)
{
    struct world *world = world_public();
    world->config.firewall_name = NULL;
    cJSON *other = world_add(world, IN_GROUP("nodes") "networkSecurityGroups/aaa", "");
    assert_in_sync(world);
    world_set(world->allow, "'sourceAddressPrefix':'192.0.2.0/24'");
    assert_checks(world, "source-ranges");
    world_remove_parts(world->firewall, "securityRules");
    assert_in_sync(world);
    assert_mentions(world->comparison.want.hints.items[0], "unclear which security group");
    cJSON_Delete(cJSON_DetachItemViaPointer(world->resources, other));
    assert_checks(world, "source-ranges");
}

TEST(a_group_that_cannot_be_seen_is_skipped_and_one_that_is_gone_is_drift)
{
    struct world *world = world_public();
    world->hidden = "networkSecurityGroups";
    for (int named = 1; named >= 0; named--) {
        world->config.firewall_name = named ? "nsg" : NULL;
        assert_in_sync(world);
        assert_int_equal(world->assessment.verdicts[CHECK_SOURCE_RANGES], VERDICT_SKIPPED);
    }
    world->hidden = NULL;
    world->config.firewall_name = "gone";
    assert_mentions(world_finding(world).cause, "does not exist");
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
        UNIT(a_group_that_cannot_be_seen_is_skipped_and_one_that_is_gone_is_drift),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
