#include "azure/fixture.h"

static cJSON *add_link(struct estate *estate, const char *owner)
{
    cJSON *link =
        estate_add(estate, IN_GROUP("nodes") "privateLinkServices/pls-" BASE,
                   "'loadBalancerFrontendIpConfigurations':[{'id':'" BALANCER_ID
                   "-INTERNAL/frontendIPConfigurations/" BASE "'}],"
                   "'ipConfigurations':[{'properties':{'subnet':{'id':'/x/default'},"
                   "'privateIPAllocationMethod':'Dynamic','privateIPAddress':'10.0.0.9'}}]");
    estate_put(link, arena_printf(scratch, "'tags':{'k8s-azure-owner-service':'%s'}", owner));
    return link;
}

static struct estate *asking(void)
{
    struct estate *estate = estate_internal();
    estate_annotate(estate, KEY_LINK, " True ");
    return estate;
}

TEST(only_a_get_by_id_proves_it_absent)
{
    struct estate *estate = asking();
    assert_checks(estate, "private-link");
    estate->hidden = "privateLinkServices";
    assert_in_sync(estate);
    assert_int_equal(estate->assessment.verdicts[CHECK_PRIVATE_LINK], VERDICT_SKIPPED);
}

TEST(only_its_owner_answers_for_it)
{
    struct estate *estate = estate_internal();
    cJSON *link = add_link(estate, "shop/web-2");
    estate_set(link, "'enableProxyProtocol':true");
    assert_in_sync(estate);
    estate_annotate(estate, KEY_LINK, "true");
    assert_in_sync(estate);
    estate_put(link, "'tags':{'k8s-azure-owner-service':'Shop/Web'}");
    assert_checks(estate, "proxy-protocol");
    estate_annotate(estate, KEY_LINK, "false");
    assert_mentions(estate_finding(estate).fix, "cuts off its private endpoints");
    estate_annotate(estate, KEY_LINK_GROUP, "nodes");
    assert_checks(estate, "private-link");
}

TEST(each_setting_is_compared_with_the_request_or_its_default)
{
    static const struct {
        const char *key, *value, *properties;
    } cases[] = {
        {KEY_LINK_FQDNS, "a.example  b.example", "'fqdns':['b.example','a.example']"},
        {KEY_LINK_VISIBILITY, "one *", "'visibility':{'subscriptions':['*']}"},
        {KEY_LINK_APPROVAL, "one", "'autoApproval':{'subscriptions':['ONE']}"},
        {KEY_LINK_SUBNET, "links",
         "'ipConfigurations':[{'properties':{'subnet':{'id':'/links'}}}]"},
        {KEY_LINK_COUNT, "2",
         "'ipConfigurations':[{'properties':{'subnet':{'id':'/default'}}},{}]"},
        {KEY_LINK_ADDRESSES, "10.0.0.9",
         "'ipConfigurations':[{'properties':{'subnet':{'id':'/default'},"
         "'privateIPAllocationMethod':'Static','privateIPAddress':'10.0.0.9'}}]"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct estate *estate = asking();
        cJSON *link = add_link(estate, "shop/web");
        assert_in_sync(estate);
        estate_annotate(estate, cases[i].key, cases[i].value);
        assert_checks(estate, "private-link");
        estate_set(link, cases[i].properties);
        assert_in_sync(estate);
        estate->service.annotations.count--;
        assert_checks(estate, "private-link");
    }
}

TEST(it_cannot_be_renamed_or_moved)
{
    static const char *const keys[] = {KEY_LINK_NAME, KEY_LINK_GROUP};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        struct estate *estate = asking();
        add_link(estate, "shop/web");
        estate_annotate(estate, keys[i], "other");
        assert_mentions(estate_finding(estate).cause, "cannot rename or move");
    }
}

TEST(a_public_service_needs_floating_ip_off_for_one)
{
    struct estate *estate = estate_public();
    estate_annotate(estate, KEY_LINK, "true");
    assert_checks(estate, "private-link");
    assert_mentions(estate_finding(estate).fix, "floating-ip");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(only_a_get_by_id_proves_it_absent),
        UNIT(only_its_owner_answers_for_it),
        UNIT(each_setting_is_compared_with_the_request_or_its_default),
        UNIT(it_cannot_be_renamed_or_moved),
        UNIT(a_public_service_needs_floating_ip_off_for_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
