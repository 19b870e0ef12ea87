#include "intent/fake_intent.h"

#define HELM "annotations: {" OF_RELEASE "}"
#define SERVICE(metadata) "---\n# Source: app/s.yaml\nkind: Service\nmetadata: {" metadata "}\n"
#define WEB SERVICE("name: web")
#define VALUES "service: {annotations: " ASKS_INTERNAL "}"

static struct intent *with_release(const char *config, const char *defaults, const char *manifest)
{
    struct intent *intent = fake_intent();
    fake_load_balancer(intent, "web", HELM);
    fake_revision(intent, REVISION_NEWEST, config, defaults, manifest);
    return intent;
}

static const char *losses(const char *config, const char *defaults, const char *manifest)
{
    return all_losses(with_release(config, defaults, manifest));
}

TEST(a_value_that_the_chart_does_not_render_is_lost_but_a_default_is_not)
{
    assert_string_equal(losses(VALUES, "", WEB), "web: " INTERNAL);
    assert_string_equal(losses("", VALUES, WEB), "");
}

TEST(a_rendered_key_that_was_removed_is_lost_and_its_rendered_value_wins)
{
    struct intent *intent = with_release("service: {annotations: {" TYPE ": '{{ .Values.t }}'}}",
                                         "", SERVICE("name: web, annotations: " ASKS_NLB));
    struct lost_annotations lost = declared_for(intent, "web").lost;
    assert_int_equal(lost.count, 1);
    assert_string_equal(lost.items[0].value, "nlb");
    assert_mentions(lost.items[0].cause, "removed");
}

TEST(a_service_that_the_release_did_not_render_loses_nothing)
{
    assert_string_equal(losses(VALUES, "", SERVICE("name: other")), "");
    assert_string_equal(losses(VALUES, "", SERVICE("name: web, namespace: blog")), "");
    assert_string_equal(losses(VALUES, "",
                               "apiVersion: serving.knative.dev/v1\nkind: Service\n"
                               "metadata: {name: web}"),
                        "");
}

TEST(a_service_is_found_in_a_list_and_in_json)
{
    assert_string_equal(
        losses(VALUES, "", "---\nkind: List\nitems: [{kind: Service, metadata: {name: web}}]"),
        "web: " INTERNAL);
    assert_string_equal(
        losses(VALUES, "", "{\"kind\":\"Service\",\"metadata\":{\"name\":\"web\"}}"),
        "web: " INTERNAL);
}

TEST(enabled_in_the_values_overrides_the_charts_default)
{
    assert_string_equal(losses(VALUES, "service: {enabled: false}", WEB), "");
    assert_string_equal(losses("service: {enabled: true, annotations: " ASKS_INTERNAL "}",
                               "service: {enabled: false}", WEB),
                        "web: " INTERNAL);
}

TEST(a_key_rendered_into_another_object_is_not_lost_unless_that_is_a_workload)
{
#define RENDERED_INTO(kind, key) WEB "---\nkind: " kind "\nspec: {x: \"" key ": true\"}\n"
    assert_string_equal(losses(VALUES, "", RENDERED_INTO("ConfigMap", INTERNAL)), "");
    assert_string_equal(losses(VALUES, "", RENDERED_INTO("'Kafka'", INTERNAL)), "");
    assert_string_equal(losses(VALUES, "", RENDERED_INTO("Deployment", INTERNAL)),
                        "web: " INTERNAL);
    assert_string_equal(losses(VALUES, "", RENDERED_INTO("ConfigMap", INTERNAL "-x")),
                        "web: " INTERNAL);
}

TEST(split_dots_are_rejoined_and_a_boolean_stands_for_its_text)
{
    struct intent *intent = with_release(
        "service: {service: {beta: {kubernetes: {io/aws-load-balancer-internal: true}}}}", "", WEB);
    struct lost_annotation lost = declared_for(intent, "web").lost.items[0];
    assert_string_equal(lost.key, INTERNAL);
    assert_string_equal(lost.value, "true");
    assert_string_equal(lost.source, "Helm release shop/app, values at service");
    assert_mentions(lost.cause, "--set");

    fake_load_balancer(intent, "web",
                       "annotations: {" OF_RELEASE ", service: "
                       "'map[beta:map[kubernetes:map[io/aws-load-balancer-internal:true]]]'}");
    assert_string_equal(all_losses(intent), "");
}

TEST(after_a_failed_upgrade_a_key_must_be_lost_by_both_revisions)
{
    struct intent *intent =
        with_release("service: {annotations: {" INTERNAL ": true, " TYPE ": nlb}}", "", WEB);
    fake_revision(intent, REVISION_DEPLOYED, VALUES, "", WEB);
    assert_string_equal(all_losses(intent), "web: " INTERNAL);
    fake_revision(intent, REVISION_DEPLOYED, "", "", WEB);
    assert_string_equal(all_losses(intent), "");
}

TEST(a_sibling_in_another_namespace_affects_only_the_blocks_that_match_it)
{
    struct intent *intent = with_release(VALUES ", web: {annotations: " ASKS_NLB "}", "",
                                         WEB SERVICE("name: api, namespace: blog"));
    intent->options.only_namespace = "shop";
    assert_string_equal(all_losses(intent), "web: " TYPE);
}

TEST(an_invalid_release_name_is_rejected)
{
    struct service service = {.namespace = "shop"};
    pairs_add(scratch, &service.annotations, "meta.helm.sh/release-name", "a),owner notin (b");
    assert_null(helm_release_key(scratch, &service));
    service.annotations.items[0].value = "a.b-c";
    assert_string_equal(helm_release_key(scratch, &service), "shop/a.b-c");
}

TEST(an_upgrade_alone_is_no_fix_while_any_rendered_annotation_is_unquoted)
{
    struct intent *intent = with_release(
        "", "", SERVICE("name: web, annotations: {prometheus.io/port: 9100, " TYPE ": nlb}"));
    struct lost_annotation lost = declared_for(intent, "web").lost.items[0];
    assert_mentions(lost.cause, "prometheus.io/port");
    assert_int_equal(lost.fix.steps[0].kind, STEP_EDIT_SOURCE);
    assert_mentions(lost.fix.steps[0].text, "quotation marks");
    assert_int_equal(lost.fix.steps[1].kind, STEP_APPLY);
}

TEST(a_private_request_on_a_cluster_ip_is_for_the_load_balancers_of_its_release)
{
    struct intent *intent = fake_intent();
    intent->options.sources = 0;
    fake_load_balancer(intent, "web", HELM);
    fake_load_balancer(intent, "stranger", "");
    fake_cluster_ip(intent, "inner", "annotations: {" OF_RELEASE ", " INTERNAL ": 'false'}");
    assert_string_equal(all_losses(intent), "");
    fake_cluster_ip(intent, "inner", "annotations: {" OF_RELEASE ", " INTERNAL ": 'true'}");
    assert_string_equal(all_losses(intent), "web: " INTERNAL);
    assert_mentions(declared_for(intent, "web").lost.items[0].cause, "shop/inner");

    fake_load_balancer(intent, "admin", "annotations: {" OF_RELEASE ", " INTERNAL ": 'true'}");
    assert_string_equal(all_losses(intent), "");
    fake_load_balancer(intent, "admin",
                       "annotations: {" OF_RELEASE ", " AWS "scheme: internet-facing}");
    assert_string_equal(all_losses(intent), "");
}

TEST(source_ranges_are_lost_only_on_a_service_that_has_none)
{
#define RANGES(list) "service: {loadBalancerSourceRanges: [" list "]}"
#define RANGES_KEY "service.beta.kubernetes.io/load-balancer-source-ranges"
    struct intent *intent = with_release(RANGES("10.0.0.0/8, 192.0.2.0/24"), "", WEB);
    struct lost_annotation lost = declared_for(intent, "web").lost.items[0];
    assert_string_equal(lost.value, "10.0.0.0/8,192.0.2.0/24");
    assert_mentions(lost.cause, "service.loadBalancerSourceRanges");
    fake_load_balancer(intent, "web", "annotations: {" OF_RELEASE ", " RANGES_KEY ": 10.1.0.0/16}");
    assert_string_equal(all_losses(intent), "");

    assert_string_equal(losses(RANGES(""), "", WEB), "");
    assert_string_equal(losses(RANGES("0.0.0.0/0"), "", WEB), "");
    assert_string_equal(losses(RANGES("'{{ .Values.office }}/24'"), "", WEB), "");
    assert_string_equal(losses(RANGES("10.0.0.0/8"), "service: {enabled: false}", WEB), "");
    assert_string_equal(losses("admin: {" RANGES("10.0.0.0/8") "}", "", WEB), "");
    assert_string_equal(losses(RANGES("10.0.0.0/8"), "",
                               WEB "---\nkind: Kafka\nspec: {loadBalancerSourceRanges: []}\n"),
                        "");
}

TEST(the_fix_names_the_path_in_the_charts_defaults_that_fits_the_service)
{
    struct intent *intent = fake_intent();
    fake_revision(intent, REVISION_NEWEST, "service: {annotations: " ASKS_NLB "}",
                  "podAnnotations: {}, serviceAccount: {annotations: {}}, controller: "
                  "{annotations: {}, service: {annotations: {}, internal: {annotations: {}}}}",
                  "{kind: Service, metadata: {name: app-controller}}");
    fake_load_balancer(intent, "app-controller", "annotations: {" OF_RELEASE "}");
    assert_mentions(declared_for(intent, "app-controller").lost.items[0].fix.steps[0].text,
                    "to controller.service.annotations,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_value_that_the_chart_does_not_render_is_lost_but_a_default_is_not),
        UNIT(a_rendered_key_that_was_removed_is_lost_and_its_rendered_value_wins),
        UNIT(a_service_that_the_release_did_not_render_loses_nothing),
        UNIT(a_service_is_found_in_a_list_and_in_json),
        UNIT(enabled_in_the_values_overrides_the_charts_default),
        UNIT(a_key_rendered_into_another_object_is_not_lost_unless_that_is_a_workload),
        UNIT(split_dots_are_rejoined_and_a_boolean_stands_for_its_text),
        UNIT(after_a_failed_upgrade_a_key_must_be_lost_by_both_revisions),
        UNIT(a_sibling_in_another_namespace_affects_only_the_blocks_that_match_it),
        UNIT(an_invalid_release_name_is_rejected),
        UNIT(an_upgrade_alone_is_no_fix_while_any_rendered_annotation_is_unquoted),
        UNIT(a_private_request_on_a_cluster_ip_is_for_the_load_balancers_of_its_release),
        UNIT(source_ranges_are_lost_only_on_a_service_that_has_none),
        UNIT(the_fix_names_the_path_in_the_charts_defaults_that_fits_the_service),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
