#include "azure/fixture.h"

#define OWN_IP IN_GROUP("network") "publicIPAddresses/ingress"
#define PREFIX_ID IN_GROUP("network") "publicIPPrefixes/partners"

static struct estate *with_own_ip(void)
{
    struct estate *estate = estate_public();
    estate_put(estate->ip, "'id':'" OWN_IP "','tags':null");
    estate_set(estate->frontend, "'publicIPAddress':{'id':'" OWN_IP "'}");
    estate_annotate(estate, KEY_IP_GROUP, " Network ");
    estate_annotate(estate, KEY_IP_NAME, "Ingress");
    return estate;
}

TEST(every_plain_request_for_internal_is_an_exposure_on_a_public_address)
{
    static const char *const spellings[] = {"True", "TRUE", " true", "yes", "on", "1", "'true'"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        struct estate *estate = estate_public();
        assert_in_sync(estate);
        estate_annotate(estate, KEY_INTERNAL, spellings[i]);
        struct finding finding = estate_finding(estate);
        assert_int_equal(finding.check, CHECK_EXPOSURE);
        assert_int_equal(finding.severity, SEVERITY_CRITICAL);
        assert_mentions(finding.fix, "new, private address");
    }
}

TEST(false_beats_a_subnet_and_another_clouds_request)
{
    struct estate *estate = estate_public();
    estate_annotate(estate, "networking.gke.io/load-balancer-type", "Internal");
    assert_checks(estate, "exposure");
    estate_annotate(estate, KEY_INTERNAL, "False");
    assert_in_sync(estate);
    estate_annotate(estate, KEY_SUBNET, "ingress");
    assert_checks(estate, "annotation-ignored");
}

TEST(a_senseless_value_is_invalid_and_its_field_is_not_compared)
{
    struct estate *estate = estate_internal();
    estate_annotate(estate, KEY_INTERNAL, "perhaps");
    assert_checks(estate, "annotation-invalid");
    assert_mentions(estate_finding(estate).fix, "can replace the Service's address");
}

TEST(mending_an_internal_frontend_warns_that_it_becomes_public)
{
    struct estate *estate = estate_internal();
    estate->service.annotations.count = 0;
    assert_int_equal(estate_finding(estate).severity, SEVERITY_WARNING);
    assert_mentions(estate_finding(estate).fix, "open to the internet");
}

TEST(the_sku_is_compared_only_with_a_cloud_config)
{
    struct estate *estate = estate_public();
    estate_put(estate->balancer, "'sku':{'name':'Basic'}");
    estate_set(estate->rule, "'enableTcpReset':false");
    estate_annotate(estate, KEY_MODE, "__auto__");
    assert_checks(estate, "type");
    estate->config.sku = NULL;
    assert_in_sync(estate);
}

TEST(only_a_get_by_id_proves_a_frontend_missing)
{
    struct estate *estate = estate_internal();
    estate->hidden = "kubernetes-internal";
    assert_checks(estate, "");
    assert_int_equal(estate->assessment.state, STATE_UNKNOWN);
    estate->hidden = NULL;
    estate_put(estate->balancer,
               "'id':'" IN_GROUP("elsewhere") "loadBalancers/kubernetes-internal'");
    assert_checks(estate, "missing");
}

TEST(the_published_ip_leads_to_a_load_balancer_in_a_group_that_nobody_named)
{
    struct estate *estate = estate_public();
    estate_put(estate->balancer, "'id':'" IN_GROUP("balancers") "loadBalancers/prod'");
    assert_checks(estate, "missing");
    estate_set(estate->ip,
               "'ipConfiguration':{'id':'" IN_GROUP(
                   "balancers") "loadBalancers/prod/frontendIPConfigurations/" BASE "'}");
    assert_in_sync(estate);
}

TEST(a_write_that_is_under_way_raises_no_alarm_and_hides_no_health)
{
    struct estate *estate = estate_public();
    estate_set(estate->balancer, "'provisioningState':'Updating'");
    assert_in_sync(estate);
    estate_remove_parts(estate->balancer, "loadBalancingRules");
    assert_checks(estate, "");
    assert_mentions(estate->assessment.reason, "updating");
    estate_remove_parts(estate->balancer, "frontendIPConfigurations");
    assert_checks(estate, "");
    assert_int_equal(estate->assessment.state, STATE_UNKNOWN);
    estate_set(estate->balancer, "'provisioningState':'Failed'");
    assert_checks(estate, "missing");
}

TEST(a_frontend_that_keeps_the_name_of_a_service_that_left_is_not_its_own)
{
    struct estate *estate = estate_internal();
    cJSON *outer = estate_add(estate, BALANCER_ID, "");
    estate_add(estate, PUBLIC_IP_ID, "'ipAddress':'203.0.113.7'");
    estate_add_part(outer, "frontendIPConfigurations", BASE,
                    "'publicIPAddress':{'id':'" PUBLIC_IP_ID "'}");
    assert_checks(estate, "duplicate,exposure");
    estate_add_part(outer, "loadBalancingRules", OTHER_BASE "-TCP-443",
                    "'protocol':'Tcp','frontendPort':443,'frontendIPConfiguration':{'id':'/" BASE
                    "'}");
    assert_in_sync(estate);
}

TEST(a_sharer_without_rules_is_found_by_the_address_or_ip_that_it_asks_for)
{
    struct estate *estates[] = {estate_public(), estate_internal(), with_own_ip()};
    for (int i = 0; i < 3; i++) {
        estates[i]->service.uid = "99999999-8888-4777-8666-555555555555";
        if (i < 2) {
            assert_checks(estates[i], "missing");
            estates[i]->service.load_balancer_ip = estates[i]->service.addresses.items[0];
        }
        assert_checks(estates[i], "listeners");
    }
}

TEST(the_status_holds_the_frontends_addresses_and_the_additional_ones)
{
    struct estate *estate = estate_public();
    strings_add(scratch, &estate->service.addresses, "192.0.2.1");
    assert_checks(estate, "address");
    estate_annotate(estate, KEY_ADDITIONAL_IPS, "192.0.2.1,203.0.113.7");
    assert_in_sync(estate);
    estate_annotate(estate, KEY_ADDITIONAL_IPS, "192.0.2.1, 203.0.113.7");
    assert_checks(estate, "annotation-invalid");
}

TEST(an_absent_family_is_reported_alone_unless_its_address_is_published)
{
    struct estate *estate = estate_public();
    estate->service.ipv6 = true;
    assert_checks(estate, "ip-family");
    strings_add(scratch, &estate->service.addresses, "2001:db8::7");
    assert_checks(estate, "address,ip-family");
}

TEST(mending_an_extra_family_warns_that_its_address_goes)
{
    struct estate *estate = estate_public();
    estate->service.ipv6 = true;
    assert_false(text_has(estate_finding(estate).fix, "lose its address"));
    estate->service.ipv4 = false;
    assert_mentions(estate_finding(estate).fix, "lose its address");
}

TEST(an_ipv6_only_service_may_use_the_plain_keys)
{
    struct estate *estate = with_own_ip();
    estate->service.ipv4 = false;
    estate->service.ipv6 = true;
    estate->service.addresses.items[0] = "2001:DB8:0::7";
    estate_set(estate->ip, "'ipAddress':'2001:db8::7'");
    estate_set(estate->allow, "'destinationAddressPrefix':'2001:0db8::7/128'");
    assert_in_sync(estate);
    estate_annotate(estate, KEY_IP_NAME, "other");
    assert_checks(estate, "address");
    estate_annotate(estate, KEY_IP_NAME_V6, "ingress");
    assert_in_sync(estate);
}

TEST(the_annotation_beats_the_spec_and_a_named_ip_beats_both)
{
    struct estate *estate = estate_public();
    estate->service.load_balancer_ip = "203.0.113.9";
    assert_mentions(estate_finding(estate).fix, "replaces the Service's address");
    estate_annotate(estate, KEY_IPV4, "203.0.113.7");
    assert_in_sync(estate);
    estate = with_own_ip();
    estate_annotate(estate, KEY_IPV4, "203.0.113.9");
    assert_in_sync(estate);
}

TEST(a_prefix_and_a_configuration_are_addresses)
{
    struct estate *estate = estate_public();
    estate_annotate(estate, KEY_IP_PREFIX, text_lower(scratch, PREFIX_ID));
    assert_checks(estate, "address");
    estate_set(estate->ip, "'publicIPPrefix':{'id':'" PREFIX_ID "'}");
    assert_in_sync(estate);
    estate = estate_internal();
    estate_annotate(estate, KEY_CONFIGURATIONS, "blue, green");
    assert_checks(estate, "address");
    estate_put(estate->balancer, "'id':'" IN_GROUP("nodes") "loadBalancers/Green-internal'");
    assert_in_sync(estate);
}

TEST(a_subnet_is_compared_only_while_it_is_asked_for)
{
    struct estate *estate = estate_internal();
    estate_set(estate->frontend, "'subnet':{'id':'/x/ingress'}");
    assert_in_sync(estate);
    estate_annotate(estate, KEY_SUBNET, "Ingress");
    assert_in_sync(estate);
    estate_annotate(estate, KEY_SUBNET, "other");
    assert_checks(estate, "subnet");
}

TEST(an_empty_dns_label_asks_for_none)
{
    struct estate *estate = estate_public();
    estate_set(estate->ip, "'dnsSettings':{'domainNameLabel':'shop'}");
    assert_in_sync(estate);
    estate_annotate(estate, KEY_DNS_LABEL, "");
    assert_checks(estate, "dns-label");
    assert_mentions(estate_finding(estate).fix, "stops resolving");
}

TEST(configured_tags_are_for_the_controllers_ips_and_the_annotation_wins)
{
    struct estate *estate = estate_public();
    struct estate *persons = with_own_ip();
    pairs_add(scratch, &estate->config.tags, "env", "prod");
    persons->config = estate->config;
    assert_in_sync(persons);
    assert_checks(estate, "tags");
    estate_put(cJSON_GetObjectItem(estate->ip, "tags"), "'ENV':'Test'");
    assert_checks(estate, "tags");
    estate_annotate(estate, KEY_TAGS, " Env = test,");
    assert_in_sync(estate);
    estate_annotate(estate, KEY_TAGS, "env=test,url=a=b");
    assert_checks(estate, "annotation-invalid");
}

TEST(mending_ip_tags_warns_of_the_new_address)
{
    struct estate *estate = estate_public();
    estate_annotate(estate, KEY_IP_TAGS, "RoutingPreference=Internet");
    assert_mentions(estate_finding(estate).fix, "new address");
    estate_set(estate->ip, "'ipTags':[{'ipTagType':'RoutingPreference','tag':'Internet'}]");
    assert_in_sync(estate);
}

TEST(a_public_ip_that_may_not_be_read_skips_only_its_checks)
{
    struct estate *estate = with_own_ip();
    estate->hidden = "/network/";
    estate_annotate(estate, KEY_DNS_LABEL, "shop");
    estate_set(estate->rule, "'idleTimeoutInMinutes':30");
    assert_checks(estate, "attributes");
    assert_int_equal(estate->assessment.verdicts[CHECK_DNS_LABEL], VERDICT_SKIPPED);
    assert_int_equal(estate->assessment.verdicts[CHECK_TAGS], VERDICT_SAME);
    assert_int_equal(estate->assessment.verdicts[CHECK_EXPOSURE], VERDICT_SAME);
    assert_true(
        strings_have(estate->assessment.denied, "Microsoft.Network/publicIPAddresses/read"));
}

TEST(keys_with_nothing_to_land_in_are_ignored_unless_they_ask_for_nothing)
{
    static const struct pair cases[] = {
        {KEY_TAGS, "a=b"},      {KEY_IP_NAME, "ip"},      {KEY_IP_GROUP, "group"},
        {KEY_LINK_NAME, "pls"}, {KEY_DENY_ALL, "true"},   {KEY_MODE, "__auto__"},
        {KEY_IPV6, "fd00::1"},  {KEY_LINK_PROXY, "true"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct estate *estate = estate_internal();
        estate_annotate(estate, cases[i].key, cases[i].value);
        assert_checks(estate, "annotation-ignored");
        estate_annotate(estate, cases[i].key, "");
        assert_in_sync(estate);
    }
}

TEST(retired_keys_are_harmless)
{
    struct estate *estate = estate_public();
    estate_annotate(estate, KEY_PREFIX "azure-load-balancer-mixed-protocols", "true");
    estate_annotate(estate, KEY_PREFIX "azure-shared-securityrule", "anything");
    assert_in_sync(estate);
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
        UNIT(an_absent_family_is_reported_alone_unless_its_address_is_published),
        UNIT(mending_an_extra_family_warns_that_its_address_goes),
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
