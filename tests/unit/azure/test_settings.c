#include "unit.h"

#include "azure/settings.h"
#include "environment.h"

#define NODE(group)                                                                                \
    "azure:///subscriptions/sub/resourceGroups/" group                                             \
    "/providers/Microsoft.Compute/virtualMachineScaleSets/pool/virtualMachines/0"

static struct azure_settings settings;
static struct error err;

static bool parses(const char *text)
{
    const char *cloud;
    settings = (struct azure_settings){0};
    return azure_settings_parse(scratch, "azure.json", text, &settings, &cloud, &err);
}

static struct cloud_hints *with_node(const char *provider_id)
{
    struct cloud_hints *hints = ARENA_NEW(scratch, struct cloud_hints);
    environment_become("");
    strings_add(scratch, &hints->provider_ids, provider_id);
    return hints;
}

static bool loads(const struct cloud_hints *hints)
{
    return azure_settings_load(scratch, hints, &settings, &err);
}

TEST(the_file_is_yaml_with_keys_in_any_case)
{
    assert_true(
        parses("# a comment\r\nTenantID: t\r\nsubscriptionid: own\r\nresourcegroup: g\r\n"
               "networkResourceTenantID: n\r\n"
               "networkResourceSubscriptionID: network\r\nloadBalancerSKU: Basic\r\n"
               "tags: a=1, b=2\r\ntagsMap: {B: x=y}\r\nuseManagedIdentityExtension: true\r\n"
               "multipleStandardLoadBalancerConfigurations: [{Name: blue}]\r\n"
               "clusterServiceLoadBalancerHealthProbeMode: Shared\r\n"));
    assert_string_equal(settings.login.tenant_id, "t");
    assert_string_equal(settings.login.network_tenant_id, "n");
    assert_true(settings.login.use_managed_identity);
    assert_string_equal(settings.subscription, "network");
    assert_string_equal(settings.sku, "basic");
    assert_int_equal(settings.tags.count, 2);
    assert_string_equal(pairs_get(settings.tags, "b"), "x=y");
    assert_string_equal(settings.balancer_names.items[0], "blue");
    assert_int_equal(settings.shared_probe_port, 10256);
}

TEST(a_bad_file_is_refused_by_field_and_line_and_shows_no_value)
{
    static const struct pair cases[] = {
        {"{\n\"cloud\": \"AzureStackCloud\"}", "azure.json:2: cloud is Azure Stack"},
        {"loadBalancerSku: service", "loadBalancerSku must be standard or basic"},
        {"aadClientSecret: [hunter2]", "aadClientSecret must be text"},
        {"resourceGroup: a/../hunter2", "resourceGroup is not a name"},
        {"useManagedIdentityExtension: 'hunter2'", "must be true or false"},
        {"{\"aadClientSecret\": \"hunter2", "azure.json:1"},
        {"// prod\n{\n\"cloud\": \"hunter2\"\n}", "azure.json:1: a comment must start with #"},
        {"```json\n{}\n```", "azure.json:1: remove the Markdown fence"},
        {"", "it is empty"},
        {"hunter2", "no JSON or YAML object"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_false(parses(cases[i].key));
        assert_mentions(err.text, cases[i].value);
        assert_false(text_has(err.text, "hunter2"));
    }
}

TEST(flags_beat_the_environment_and_that_beats_nodes)
{
    struct cloud_hints *hints = with_node(NODE("mc_shop"));
    assert_true(loads(hints));
    assert_string_equal(settings.subscription, "sub");
    assert_string_equal(settings.nsg_group, "mc_shop");
    assert_true(settings.nodes_in_group);
    assert_null(settings.sku);
    environment_become("AZURE_SUBSCRIPTION_ID=network");
    assert_true(loads(hints));
    assert_string_equal(settings.subscription, "network");
    pairs_add(scratch, &hints->flags, "subscription", "flagged");
    pairs_add(scratch, &hints->flags, "resource-group", "other");
    assert_true(loads(hints));
    assert_string_equal(settings.subscription, "flagged");
    assert_string_equal(settings.balancer_group, "other");
    assert_false(settings.nodes_in_group);
}

TEST(nodes_in_several_groups_need_the_label_of_aks_or_the_flag)
{
    struct cloud_hints *hints = with_node(NODE("extra"));
    strings_add(scratch, &hints->provider_ids, NODE("mc_shop"));
    strings_add(scratch, &hints->provider_ids, "");
    assert_false(loads(hints));
    assert_mentions(err.text, "set --resource-group");
    pairs_add(scratch, &hints->node_labels, "kubernetes.azure.com/cluster", "MC_shop");
    assert_true(loads(hints));
    assert_string_equal(settings.group, "mc_shop");
    assert_true(settings.aks);
}

TEST(a_sovereign_cloud_is_found_without_the_file)
{
    struct cloud_hints *hints = with_node(NODE("g"));
    assert_true(loads(hints));
    assert_string_equal(settings.endpoint, "https://management.azure.com");
    hints->api_server_url = "https://shop.hcp.chinaeast2.cx.prod.service.azk8s.cn:443";
    assert_true(loads(hints));
    assert_string_equal(settings.login.login_host, "login.chinacloudapi.cn");
    environment_become("AZURE_AUTHORITY_HOST=https://login.microsoftonline.us/");
    assert_true(loads(hints));
    assert_string_equal(settings.login.audience, "https://management.core.usgovcloudapi.net");
    environment_become("AZURE_ENVIRONMENT=azureusgovernmentcloud");
    assert_true(loads(hints));
    assert_string_equal(settings.endpoint, "https://management.usgovcloudapi.net");
    environment_become("AZURE_ENVIRONMENT=AzureStackCloud");
    assert_false(loads(hints));
    assert_mentions(err.text, "Azure Stack");
}

TEST(nodes_are_better_evidence_than_the_environment)
{
    struct cloud_hints *elsewhere = with_node("aws:///eu-west-1a/i-0123");
    unsigned by_nodes = azure_recognise(with_node(NODE("g")));
    assert_int_equal(azure_recognise(elsewhere), 0);
    environment_become("AZURE_CLIENT_ID=id");
    assert_in_range(azure_recognise(elsewhere), 1, by_nodes - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(the_file_is_yaml_with_keys_in_any_case),
        UNIT(a_bad_file_is_refused_by_field_and_line_and_shows_no_value),
        UNIT(flags_beat_the_environment_and_that_beats_nodes),
        UNIT(nodes_in_several_groups_need_the_label_of_aks_or_the_flag),
        UNIT(a_sovereign_cloud_is_found_without_the_file),
        UNIT(nodes_are_better_evidence_than_the_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
