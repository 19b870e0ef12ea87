#include "azure/fixture.h"

static struct fixture *with_pls_requested(void)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, KEY_PLS, " True ");
    return fixture;
}

TEST(only_a_get_by_id_proves_a_pls_absent)
{
    struct fixture *fixture = with_pls_requested();
    assert_checks(fixture, "private-link");
    fixture->hidden = "privateLinkServices";
    assert_in_sync(fixture);
    assert_int_equal(fixture->assessment.verdicts[CHECK_PRIVATE_LINK], VERDICT_SKIPPED);
}

TEST(a_pls_is_compared_only_for_the_service_that_owns_it)
{
    struct fixture *fixture = azure_fixture_internal();
    cJSON *pls = azure_fixture_add_pls(fixture, "shop/web-2");
    azure_fixture_set(pls, "'enableProxyProtocol':true");
    assert_in_sync(fixture);
    azure_fixture_annotate(fixture, KEY_PLS, "true");
    assert_in_sync(fixture);
    azure_fixture_put(pls, "'tags':{'k8s-azure-owner-service':'Shop/Web'}");
    assert_checks(fixture, "proxy-protocol");
    azure_fixture_annotate(fixture, KEY_PLS, "false");
    assert_mentions(azure_fixture_fix(fixture), "cuts off its private endpoints");
    azure_fixture_annotate(fixture, KEY_PLS_GROUP, "nodes");
    assert_checks(fixture, "private-link");
}

TEST(each_setting_is_compared_with_its_annotation_or_its_default)
{
    static const struct {
        const char *key, *value, *properties;
    } cases[] = {
        {KEY_PLS_FQDNS, "a.example  b.example", "'fqdns':['b.example','a.example']"},
        {KEY_PLS_VISIBILITY, "one *", "'visibility':{'subscriptions':['*']}"},
        {KEY_PLS_APPROVAL, "one", "'autoApproval':{'subscriptions':['ONE']}"},
        {KEY_PLS_SUBNET, "links", "'ipConfigurations':[{'properties':{'subnet':{'id':'/links'}}}]"},
        {KEY_PLS_COUNT, "2", "'ipConfigurations':[{'properties':{'subnet':{'id':'/default'}}},{}]"},
        {KEY_PLS_ADDRESSES, "10.0.0.9",
         "'ipConfigurations':[{'properties':{'subnet':{'id':'/default'},"
         "'privateIPAllocationMethod':'Static','privateIPAddress':'10.0.0.9'}}]"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct fixture *fixture = with_pls_requested();
        cJSON *pls = azure_fixture_add_pls(fixture, "shop/web");
        assert_in_sync(fixture);
        azure_fixture_annotate(fixture, cases[i].key, cases[i].value);
        assert_checks(fixture, "private-link");
        azure_fixture_set(pls, cases[i].properties);
        assert_in_sync(fixture);
        fixture->service.annotations.count--;
        assert_checks(fixture, "private-link");
    }
}

TEST(a_pls_cannot_be_renamed_or_moved)
{
    static const char *const keys[] = {KEY_PLS_NAME, KEY_PLS_GROUP};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        struct fixture *fixture = with_pls_requested();
        azure_fixture_add_pls(fixture, "shop/web");
        azure_fixture_annotate(fixture, keys[i], "other");
        assert_mentions(azure_fixture_finding(fixture).cause, "cannot rename or move");
    }
}

TEST(a_pls_on_a_public_service_needs_floating_ip_off)
{
    struct fixture *fixture = azure_fixture_public();
    azure_fixture_annotate(fixture, KEY_PLS, "true");
    assert_checks(fixture, "private-link");
    assert_mentions(azure_fixture_fix(fixture), "floating-ip");
}

TEST(a_command_requests_one_only_where_the_controller_accepts_it)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, KEY_PLS_NAME, "web");
    assert_mentions(azure_fixture_fix(fixture), KEY_PLS "=true`");
    fixture = azure_fixture_public();
    azure_fixture_annotate(fixture, KEY_PLS_NAME, "web");
    assert_false(text_has(azure_fixture_fix(fixture), "kubectl"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(only_a_get_by_id_proves_a_pls_absent),
        UNIT(a_pls_is_compared_only_for_the_service_that_owns_it),
        UNIT(each_setting_is_compared_with_its_annotation_or_its_default),
        UNIT(a_pls_cannot_be_renamed_or_moved),
        UNIT(a_pls_on_a_public_service_needs_floating_ip_off),
        UNIT(a_command_requests_one_only_where_the_controller_accepts_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
