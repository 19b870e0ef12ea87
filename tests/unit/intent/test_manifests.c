#include "intent/world.h"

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
    struct intent *world = world_new();
    world_load_balancer(world, "web", "annotations: {" OF_RELEASE "}");
    world_manifests(world, text);
    return world;
}

static const char *losses(const char *text)
{
    return world_losses(with_manifests(text));
}

TEST(a_manifest_is_matched_by_namespace_and_name)
{
    assert_string_equal(losses(SERVICE("name: web, namespace: shop")), LOST);
    assert_string_equal(losses(SERVICE("name: web, namespace: blog")), "");
    assert_string_equal(losses(SERVICE("name: api, namespace: shop")), "");
}

TEST(without_a_namespace_it_is_in_the_one_that_kubectl_would_use)
{
    struct intent *world = with_manifests(SERVICE("name: web"));
    assert_string_equal(world_losses(world), LOST);
    world->options.default_namespace = "default";
    assert_string_equal(world_losses(world), "");
}

TEST(lists_of_every_shape_are_opened)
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
    struct intent *world = world_new();
    world_load_balancer(world, "web",
                        arena_printf(scratch,
                                     "annotations: {" LAST_APPLIED_KEY ": '{\"kind\":\"Service\","
                                     "\"metadata\":{\"name\":\"%s\",\"annotations\":{\"" TYPE
                                     "\":\"nlb\"}}}', %s}, %s",
                                     name, annotations, more));
    return world_losses(world);
}

TEST(the_last_applied_manifest_counts_unless_it_is_stale_or_anothers)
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

TEST(old_reads_and_data_sources_are_no_wishes)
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

    struct intent *world =
        with_manifests(RELEASE(NLB_VALUES ", set: [{name: " TYPE_SETTING ", value: 'a\\,b'}]"));
    assert_string_equal(world_declared(world, "web").lost.items[0].value, "a,b");
}

TEST(a_setting_may_have_an_index_or_unescaped_dots)
{
    assert_string_equal(
        losses(RELEASE("set: [{name: 'services[1].annotations." TYPE "', value: nlb}]")), LOST);
    assert_string_equal(
        losses(RELEASE("set: [{name: 'services[999999999].annotations." TYPE "', value: nlb}]")),
        "");
}

TEST(merged_values_go_before_the_inputs_in_both_of_the_providers_shapes)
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

TEST(the_live_release_excuses_a_value_that_terraform_cannot_judge)
{
    struct intent *world = with_manifests(RELEASE(NLB_VALUES));
    assert_string_equal(world_losses(world), LOST);
    world_revision(world, NEWEST, "service: {annotations: " ASKS_NLB "}",
                   "service: {enabled: false}", "{kind: Service, metadata: {name: web}}");
    assert_string_equal(world_losses(world), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_manifest_is_matched_by_namespace_and_name),
        UNIT(without_a_namespace_it_is_in_the_one_that_kubectl_would_use),
        UNIT(lists_of_every_shape_are_opened),
        UNIT(another_clouds_keys_in_a_manifest_are_not_lost),
        UNIT(the_last_applied_manifest_counts_unless_it_is_stale_or_anothers),
        UNIT(terraform_is_read_from_a_plan_or_a_state_at_any_depth),
        UNIT(old_reads_and_data_sources_are_no_wishes),
        UNIT(a_planned_release_merges_its_values_and_then_its_settings),
        UNIT(a_setting_may_have_an_index_or_unescaped_dots),
        UNIT(merged_values_go_before_the_inputs_in_both_of_the_providers_shapes),
        UNIT(a_sensitive_setting_is_never_read),
        UNIT(the_live_release_excuses_a_value_that_terraform_cannot_judge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
