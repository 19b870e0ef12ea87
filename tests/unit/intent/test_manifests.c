#include "intent/fake_intent.h"

#define SERVICE(metadata) "{kind: Service, metadata: {" metadata ", annotations: " ASKS_NLB "}}"
#define PLAN(resource) "{format_version: '1', planned_values: {root_module: " MODULE(resource) "}}"
#define MODULE(resource) "{resources: [{mode: managed, address: a.b, " resource "}]}"
#define TF_SERVICE                                                                                 \
    "type: kubernetes_service, values: {metadata: [{name: web, namespace: shop, "                  \
    "annotations: " ASKS_NLB "}]}"
#define RELEASE(values) PLAN("type: helm_release, values: {name: app, namespace: shop, " values "}")
#define NLB_VALUES "values: ['service: {annotations: " ASKS_NLB "}']"
#define TYPE_SETTING "'service.annotations.service\\.beta\\.kubernetes\\.io/aws-load-balancer-type'"
#define LOST "web: " TYPE

static struct intent *with_manifests(const char *text)
{
    struct intent *intent = fake_intent();
    fake_load_balancer(intent, "web", "annotations: {" OF_RELEASE "}");
    fake_manifests(intent, text);
    return intent;
}

static const char *losses(const char *text)
{
    return all_losses(with_manifests(text));
}

TEST(a_manifest_is_matched_by_namespace_and_name)
{
    assert_string_equal(losses(SERVICE("name: web, namespace: shop")), LOST);
    assert_string_equal(losses(SERVICE("name: web, namespace: blog")), "");
    assert_string_equal(losses(SERVICE("name: api, namespace: shop")), "");
}

TEST(without_a_namespace_it_is_in_the_one_that_kubectl_would_use)
{
    struct intent *intent = with_manifests(SERVICE("name: web"));
    assert_string_equal(all_losses(intent), LOST);
    intent->options.default_namespace = "default";
    assert_string_equal(all_losses(intent), "");
}

TEST(services_are_found_in_every_kind_of_list)
{
    assert_string_equal(losses("[" SERVICE("name: web") "]"), LOST);
    assert_string_equal(
        losses("{kind: List, items: [{kind: List, items: [" SERVICE("name: web") "]}]}"), LOST);
    assert_string_equal(
        losses("{kind: ServiceList, items: [{metadata: {name: web, annotations: " ASKS_NLB "}}]}"),
        LOST);
}

TEST(another_clouds_keys_in_a_manifest_are_not_lost)
{
    assert_string_equal(losses("{kind: Service, metadata: {name: web, annotations: "
                               "{service.beta.kubernetes.io/azure-dns-label-name: a}}}"),
                        "");
}

static const char *losses_of_applied(const char *name, const char *annotations, const char *more)
{
    struct intent *intent = fake_intent();
    fake_load_balancer(intent, "web",
                       arena_printf(scratch,
                                    "annotations: {" LAST_APPLIED_KEY ": '{\"kind\":\"Service\","
                                    "\"metadata\":{\"name\":\"%s\",\"annotations\":{\"" TYPE
                                    "\":\"nlb\"}}}', %s}, %s",
                                    name, annotations, more));
    return all_losses(intent);
}

TEST(the_last_applied_manifest_counts_unless_it_is_superseded_or_copied)
{
    assert_string_equal(losses_of_applied("web", "", ""), LOST);
    assert_string_equal(losses_of_applied("api", "", ""), "");
    assert_string_equal(losses_of_applied("web", OF_RELEASE, ""), "");
    assert_string_equal(losses_of_applied("web", "", OWNED_BY("db")), "");
}

TEST(terraform_is_read_from_a_plan_or_a_state_at_any_depth)
{
    assert_string_equal(losses(PLAN(TF_SERVICE)), LOST);
    assert_string_equal(losses("{format_version: '1', values: {root_module: {child_modules: "
                               "[{child_modules: [" MODULE(TF_SERVICE) "]}]}}}"),
                        LOST);
}

TEST(prior_state_and_data_sources_declare_nothing)
{
    assert_string_equal(losses("{format_version: '1', planned_values: {}, prior_state: {values: "
                               "{root_module: " MODULE(TF_SERVICE) "}}}"),
                        "");
    assert_string_equal(losses("{format_version: '1', values: {root_module: {resources: "
                               "[{mode: data, " TF_SERVICE "}]}}}"),
                        "");
#define MANIFEST(field)                                                                            \
    PLAN("type: kubernetes_manifest, values: {" field                                              \
         ": " SERVICE("name: web, namespace: shop") "}")
    assert_string_equal(losses(MANIFEST("object")), "");
    assert_string_equal(losses(MANIFEST("manifest")), LOST);
}

TEST(a_planned_release_merges_its_values_and_then_its_settings)
{
    assert_string_equal(losses(RELEASE("values: ['service: {annotations: " ASKS_NLB "}', "
                                       "'service: {annotations: {" INTERNAL ": true}}']")),
                        LOST " " INTERNAL);
    assert_string_equal(
        losses(RELEASE(NLB_VALUES ", set: [{name: " TYPE_SETTING ", value: 'null'}]")), "");
    assert_string_equal(
        losses(RELEASE(NLB_VALUES ", set: [{name: service.enabled, value: 'false'}]")), "");

    struct intent *intent =
        with_manifests(RELEASE(NLB_VALUES ", set: [{name: " TYPE_SETTING ", value: 'a\\,b'}]"));
    assert_string_equal(declared_for(intent, "web").lost.items[0].value, "a,b");
}

TEST(a_setting_may_have_an_index_or_unescaped_dots)
{
    assert_string_equal(
        losses(RELEASE("set: [{name: 'services[1].annotations." TYPE "', value: nlb}]")), LOST);
    assert_string_equal(
        losses(RELEASE("set: [{name: 'services[999999999].annotations." TYPE "', value: nlb}]")),
        "");
}

TEST(merged_values_override_the_inputs_in_old_and_new_providers)
{
    assert_string_equal(losses(RELEASE(NLB_VALUES ", metadata: {values: '{}'}")), "");
    assert_string_equal(losses(RELEASE("metadata: [{values: '{\"svc\":{\"" TYPE "\":\"nlb\"}}'}]")),
                        LOST);
}

TEST(a_sensitive_setting_is_never_read)
{
    assert_string_equal(losses(RELEASE("set_sensitive: [{name: " TYPE_SETTING ", value: nlb}]")),
                        "");
    assert_string_equal(
        losses(RELEASE("metadata: {values: '{\"svc\":{\"" TYPE "\":\"(sensitive value)\"}}'}")),
        "");
}

TEST(a_terraform_value_is_not_lost_if_the_live_release_disables_it)
{
    struct intent *intent = with_manifests(RELEASE(NLB_VALUES));
    assert_string_equal(all_losses(intent), LOST);
    fake_revision(intent, REVISION_NEWEST, "service: {annotations: " ASKS_NLB "}",
                  "service: {enabled: false}", "{kind: Service, metadata: {name: web}}");
    assert_string_equal(all_losses(intent), "");
}

TEST(source_ranges_are_lost_from_a_manifest_and_from_the_last_applied_one)
{
#define WITH_RANGES                                                                                \
    "{\"kind\": \"Service\", \"metadata\": {\"name\": \"web\"}, \"spec\": "                        \
    "{\"loadBalancerSourceRanges\": [\"10.0.0.0/8\"]}}"
    struct intent *from_file = fake_intent(), *applied = fake_intent();
    fake_manifests(from_file, WITH_RANGES);
    fake_load_balancer(from_file, "web", "");
    fake_load_balancer(applied, "web", "annotations: {" LAST_APPLIED_KEY ": '" WITH_RANGES "'}");
    assert_string_equal(declared_for(from_file, "web").lost.items[0].value, "10.0.0.0/8");
    assert_string_equal(declared_for(applied, "web").lost.items[0].value, "10.0.0.0/8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_manifest_is_matched_by_namespace_and_name),
        UNIT(without_a_namespace_it_is_in_the_one_that_kubectl_would_use),
        UNIT(services_are_found_in_every_kind_of_list),
        UNIT(another_clouds_keys_in_a_manifest_are_not_lost),
        UNIT(the_last_applied_manifest_counts_unless_it_is_superseded_or_copied),
        UNIT(terraform_is_read_from_a_plan_or_a_state_at_any_depth),
        UNIT(prior_state_and_data_sources_declare_nothing),
        UNIT(a_planned_release_merges_its_values_and_then_its_settings),
        UNIT(a_setting_may_have_an_index_or_unescaped_dots),
        UNIT(merged_values_override_the_inputs_in_old_and_new_providers),
        UNIT(a_sensitive_setting_is_never_read),
        UNIT(a_terraform_value_is_not_lost_if_the_live_release_disables_it),
        UNIT(source_ranges_are_lost_from_a_manifest_and_from_the_last_applied_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
