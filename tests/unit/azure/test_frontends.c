#include "world.h"

#define OWN_IP IN_GROUP("network") "publicIPAddresses/ingress"
#define PREFIX_ID IN_GROUP("network") "publicIPPrefixes/partners"

static struct world *with_own_ip(void)
{
    struct world *world = world_public();
    world_put(world->ip, "'id':'" OWN_IP "','tags':null");
    world_set(world->frontend, "'publicIPAddress':{'id':'" OWN_IP "'}");
    world_annotate(world, KEY_IP_GROUP, " Network ");
    world_annotate(world, KEY_IP_NAME, "Ingress");
    return world;
}

TEST(every_plain_request_for_internal_is_an_exposure_on_a_public_address)
{
    static const char *const spellings[] = {"True", "TRUE", " true", "yes", "on", "1", "'true'"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        struct world *world = world_public();
        assert_in_sync(world);
        world_annotate(world, KEY_INTERNAL, spellings[i]);
        struct finding finding = world_finding(world);
        assert_int_equal(finding.check, CHECK_EXPOSURE);
        assert_int_equal(finding.severity, SEVERITY_CRITICAL);
        assert_mentions(finding.fix, "new, private address");
    }
}

TEST(false_beats_a_subnet_and_another_clouds_request)
{
    struct world *world = world_public();
    world_annotate(world, "networking.gke.io/load-balancer-type", "Internal");
    assert_checks(world, "exposure");
    world_annotate(world, KEY_INTERNAL, "False");
    assert_in_sync(world);
    world_annotate(world, KEY_SUBNET, "ingress");
    assert_checks(world, "annotation-ignored");
}

TEST(a_senseless_value_is_invalid_and_its_field_is_not_compared)
{
    struct world *world = world_internal();
    world_annotate(world, KEY_INTERNAL, "perhaps");
    assert_checks(world, "annotation-invalid");
}

TEST(mending_an_internal_frontend_warns_that_it_becomes_public)
{
    struct world *world = world_internal();
    world->service.annotations.count = 0;
    assert_int_equal(world_finding(world).severity, SEVERITY_WARNING);
    assert_mentions(world_finding(world).fix, "open to the internet");
}

TEST(the_sku_is_compared_only_with_a_cloud_config)
{
    struct world *world = world_public();
    world_put(world->balancer, "'sku':{'name':'Basic'}");
    world_set(world->rule, "'enableTcpReset':false");
    world_annotate(world, KEY_MODE, "__auto__");
    assert_checks(world, "type");
    world->config.sku = NULL;
    assert_in_sync(world);
}

TEST(only_a_get_by_id_proves_a_frontend_missing)
{
    struct world *world = world_internal();
    world->hidden = "kubernetes-internal";
    assert_checks(world, "");
    assert_int_equal(world->assessment.state, STATE_UNKNOWN);
    world->hidden = NULL;
    world_put(world->balancer, "'id':'" IN_GROUP("elsewhere") "loadBalancers/kubernetes-internal'");
    assert_checks(world, "missing");
}

TEST(the_published_ip_leads_to_a_load_balancer_in_a_group_that_nobody_named)
{
    struct world *world = world_public();
    world_put(world->balancer, "'id':'" IN_GROUP("balancers") "loadBalancers/prod'");
    assert_checks(world, "missing");
    world_set(world->ip, "'ipConfiguration':{'id':'" IN_GROUP(
                             "balancers") "loadBalancers/prod/frontendIPConfigurations/" BASE "'}");
    assert_in_sync(world);
}

TEST(a_write_that_is_under_way_raises_no_alarm_and_hides_no_health)
{
    struct world *world = world_public();
    world_set(world->balancer, "'provisioningState':'Updating'");
    assert_in_sync(world);
    world_remove_parts(world->balancer, "loadBalancingRules");
    assert_checks(world, "");
    assert_mentions(world->assessment.reason, "updating");
    world_remove_parts(world->balancer, "frontendIPConfigurations");
    assert_checks(world, "");
    assert_int_equal(world->assessment.state, STATE_UNKNOWN);
    world_set(world->balancer, "'provisioningState':'Failed'");
    assert_checks(world, "missing");
}

TEST(a_frontend_that_keeps_the_name_of_a_service_that_left_is_not_its_own)
{
    struct world *world = world_internal();
    cJSON *public = world_add(world, BALANCER_ID, "");
    world_add(world, PUBLIC_IP_ID, "'ipAddress':'203.0.113.7'");
    world_add_part(public, "frontendIPConfigurations", BASE,
                   "'publicIPAddress':{'id':'" PUBLIC_IP_ID "'}");
    assert_checks(world, "duplicate,exposure");
    world_add_part(public, "loadBalancingRules", OTHER_BASE "-TCP-443",
                   "'protocol':'Tcp','frontendPort':443,'frontendIPConfiguration':{'id':'/" BASE
                   "'}");
    assert_in_sync(world);
}

TEST(a_sharer_without_rules_is_found_by_the_address_or_ip_that_it_asks_for)
{
    struct world *worlds[] = {world_public(), world_internal(), with_own_ip()};
    for (int i = 0; i < 3; i++) {
        worlds[i]->service.uid = "99999999-8888-4777-8666-555555555555";
        if (i < 2) {
            assert_checks(worlds[i], "missing");
            worlds[i]->service.load_balancer_ip = worlds[i]->service.addresses.items[0];
        }
        assert_checks(worlds[i], "listeners");
    }
}

TEST(the_status_holds_the_frontends_addresses_and_the_additional_ones)
{
    struct world *world = world_public();
    strings_add(scratch, &world->service.addresses, "192.0.2.1");
    assert_checks(world, "address");
    world_annotate(world, KEY_ADDITIONAL_IPS, "192.0.2.1,203.0.113.7");
    assert_in_sync(world);
    world_annotate(world, KEY_ADDITIONAL_IPS, "192.0.2.1, 203.0.113.7");
    assert_checks(world, "annotation-invalid");
}

TEST(an_absent_family_is_reported_alone)
{
    struct world *world = world_public();
    world->service.ipv6 = true;
    strings_add(scratch, &world->service.addresses, "2001:db8::7");
    assert_checks(world, "ip-family");
}

TEST(an_ipv6_only_service_may_use_the_plain_keys)
{
    struct world *world = with_own_ip();
    world->service.ipv4 = false;
    world->service.ipv6 = true;
    world->service.addresses.items[0] = "2001:DB8:0::7";
    world_set(world->ip, "'ipAddress':'2001:db8::7'");
    world_set(world->allow, "'destinationAddressPrefix':'2001:0db8::7/128'");
    assert_in_sync(world);
    world_annotate(world, KEY_IP_NAME, "other");
    assert_checks(world, "address");
    world_annotate(world, KEY_IP_NAME_V6, "ingress");
    assert_in_sync(world);
}

TEST(the_annotation_beats_the_spec_and_a_named_ip_beats_both)
{
    struct world *world = world_public();
    world->service.load_balancer_ip = "203.0.113.9";
    assert_mentions(world_finding(world).fix, "replaces the Service's address");
    world_annotate(world, KEY_IPV4, "203.0.113.7");
    assert_in_sync(world);
    world = with_own_ip();
    world_annotate(world, KEY_IPV4, "203.0.113.9");
    assert_in_sync(world);
}

TEST(a_prefix_and_a_configuration_are_addresses)
{
    struct world *world = world_public();
    world_annotate(world, KEY_IP_PREFIX, text_lower(scratch, PREFIX_ID));
    assert_checks(world, "address");
    world_set(world->ip, "'publicIPPrefix':{'id':'" PREFIX_ID "'}");
    assert_in_sync(world);
    world = world_internal();
    world_annotate(world, KEY_CONFIGURATIONS, "blue, green");
    assert_checks(world, "address");
    world_put(world->balancer, "'id':'" IN_GROUP("nodes") "loadBalancers/Green-internal'");
    assert_in_sync(world);
}

TEST(a_subnet_is_compared_only_while_it_is_asked_for)
{
    struct world *world = world_internal();
    world_set(world->frontend, "'subnet':{'id':'/x/ingress'}");
    assert_in_sync(world);
    world_annotate(world, KEY_SUBNET, "Ingress");
    assert_in_sync(world);
    world_annotate(world, KEY_SUBNET, "other");
    assert_checks(world, "subnet");
}

TEST(an_empty_dns_label_asks_for_none)
{
    struct world *world = world_public();
    world_set(world->ip, "'dnsSettings':{'domainNameLabel':'shop'}");
    assert_in_sync(world);
    world_annotate(world, KEY_DNS_LABEL, "");
    assert_checks(world, "dns-label");
}

TEST(configured_tags_are_for_the_controllers_ips_and_the_annotation_wins)
{
    struct world *world = world_public();
    struct world *persons = with_own_ip();
    pairs_add(scratch, &world->config.tags, "env", "prod");
    persons->config = world->config;
    assert_in_sync(persons);
    assert_checks(world, "tags");
    world_put(cJSON_GetObjectItem(world->ip, "tags"), "'ENV':'Test'");
    assert_checks(world, "tags");
    world_annotate(world, KEY_TAGS, " Env = test,");
    assert_in_sync(world);
    world_annotate(world, KEY_TAGS, "env=test,url=a=b");
    assert_checks(world, "annotation-invalid");
}

TEST(mending_ip_tags_warns_of_the_new_address)
{
    struct world *world = world_public();
    world_annotate(world, KEY_IP_TAGS, "RoutingPreference=Internet");
    assert_mentions(world_finding(world).fix, "new address");
    world_set(world->ip, "'ipTags':[{'ipTagType':'RoutingPreference','tag':'Internet'}]");
    assert_in_sync(world);
}

TEST(a_public_ip_that_may_not_be_read_skips_only_its_checks)
{
    struct world *world = with_own_ip();
    world->hidden = "/network/";
    world_annotate(world, KEY_DNS_LABEL, "shop");
    world_set(world->rule, "'idleTimeoutInMinutes':30");
    assert_checks(world, "attributes");
    assert_int_equal(world->assessment.verdicts[CHECK_DNS_LABEL], VERDICT_SKIPPED);
    assert_int_equal(world->assessment.verdicts[CHECK_TAGS], VERDICT_SAME);
    assert_int_equal(world->assessment.verdicts[CHECK_EXPOSURE], VERDICT_SAME);
    assert_true(strings_have(world->assessment.denied, "Microsoft.Network/publicIPAddresses/read"));
}

TEST(keys_with_nothing_to_land_in_are_ignored_unless_they_ask_for_nothing)
{
    static const struct pair cases[] = {
        {KEY_TAGS, "a=b"},      {KEY_IP_NAME, "ip"},      {KEY_IP_GROUP, "group"},
        {KEY_LINK_NAME, "pls"}, {KEY_DENY_ALL, "true"},   {KEY_MODE, "__auto__"},
        {KEY_IPV6, "fd00::1"},  {KEY_LINK_PROXY, "true"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct world *world = world_internal();
        world_annotate(world, cases[i].key, cases[i].value);
        assert_checks(world, "annotation-ignored");
        world_annotate(world, cases[i].key, "");
        assert_in_sync(world);
    }
}

TEST(retired_keys_are_harmless)
{
    struct world *world = world_public();
    world_annotate(world, KEY_PREFIX "azure-load-balancer-mixed-protocols", "true");
    world_annotate(world, KEY_PREFIX "azure-shared-securityrule", "anything");
    assert_in_sync(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(every_plain_request_for_internal_is_an_exposure_on_a_public_address),
        UNIT(false_beats_a_subnet_and_another_clouds_request),
        UNIT(a_senseless_value_is_invalid_and_its_field_is_not_compared),
        UNIT(mending_an_internal_frontend_warns_that_it_becomes_public),
        UNIT(the_sku_is_compared_only_with_a_cloud_config),
        UNIT(only_a_get_by_id_proves_a_frontend_missing),
        UNIT(the_published_ip_leads_to_a_load_balancer_in_a_group_that_nobody_named),
        UNIT(a_write_that_is_under_way_raises_no_alarm_and_hides_no_health),
        UNIT(a_frontend_that_keeps_the_name_of_a_service_that_left_is_not_its_own),
        UNIT(a_sharer_without_rules_is_found_by_the_address_or_ip_that_it_asks_for),
        UNIT(the_status_holds_the_frontends_addresses_and_the_additional_ones),
        UNIT(an_absent_family_is_reported_alone),
        UNIT(an_ipv6_only_service_may_use_the_plain_keys),
        UNIT(the_annotation_beats_the_spec_and_a_named_ip_beats_both),
        UNIT(a_prefix_and_a_configuration_are_addresses),
        UNIT(a_subnet_is_compared_only_while_it_is_asked_for),
        UNIT(an_empty_dns_label_asks_for_none),
        UNIT(configured_tags_are_for_the_controllers_ips_and_the_annotation_wins),
        UNIT(mending_ip_tags_warns_of_the_new_address),
        UNIT(a_public_ip_that_may_not_be_read_skips_only_its_checks),
        UNIT(keys_with_nothing_to_land_in_are_ignored_unless_they_ask_for_nothing),
        UNIT(retired_keys_are_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
