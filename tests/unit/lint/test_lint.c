#include "lbdrift/yaml.h"
#include "lint/lint.h"
#include "manifest/sample_keys.h"
#include "unit.h"

#define AZURE_INTERNAL "service.beta.kubernetes.io/azure-load-balancer-internal"
/* The annotations are on line 3, and the rest of the spec on line 6. */
#define SERVICE_OF(type, annotations, spec)                                                        \
    "---\nkind: Service\nmetadata: {name: web, annotations: {" annotations "}}\n"                  \
    "spec:\n  type: " type "\n  " spec "\n"
#define TCP "ports: [{port: 80}]"
#define UDP "ports: [{port: 53, protocol: UDP}]"
#define SERVICE(annotations) SERVICE_OF("LoadBalancer", annotations, TCP)
#define OBJECT(version, kind, metadata, spec)                                                      \
    "---\n{apiVersion: " version ", kind: " kind ", metadata: {name: web, " metadata "}, "         \
    "spec: {" spec "}}\n"
#define ANNOTATED "annotations: " ASKS_INTERNAL

static bool add_document(void *lint, const cJSON *root, struct error *err)
{
    (void)err;
    lint_add(lint, &(struct document){root, "in.yaml"});
    return true;
}

static struct lint_findings findings_of(const char *cloud, const char *text)
{
    struct lint_options options = {.default_namespace = "default"};
    for (const struct provider *const *provider = providers; *provider; provider++)
        if (text_is((*provider)->id, cloud))
            options.provider = *provider;
    struct lint *lint = lint_new(scratch, &options);
    struct error err = {0};
    yaml_each_document("in.yaml", text, add_document, lint, &err);
    assert_string_equal(err.text, "");
    return lint_finish(lint).findings;
}

/* "LINE CHECK, LINE CHECK" */
static const char *lint_for(const char *cloud, const char *text)
{
    struct lint_findings findings = findings_of(cloud, text);
    struct strings lines = {0};
    for (unsigned i = 0; i < findings.count; i++)
        strings_add(scratch, &lines,
                    arena_printf(scratch, "%d %s", findings.items[i].line,
                                 check_id(findings.items[i].finding.check)));
    return strings_join(scratch, lines, ", ");
}

#define assert_lint(text, expected) assert_string_equal(lint_for(NULL, text), expected)

TEST(a_misspelt_key_and_a_bad_value_are_invalid)
{
    assert_lint(SERVICE(INTERNAL ": 'true'"), "");
    assert_lint(SERVICE(AWS "intenal: 'true'"), "3 annotation-invalid");
    assert_lint(SERVICE(AZURE_INTERNAL ": 'True'"), "3 annotation-invalid");
    assert_lint(SERVICE(TYPE ": NLB"), "3 annotation-invalid");
}

TEST(an_unquoted_boolean_or_number_is_invalid)
{
    assert_lint(SERVICE(INTERNAL ": true"), "3 annotation-invalid");
    assert_lint(SERVICE("external-dns.alpha.kubernetes.io/ttl: 60"), "3 annotation-invalid");
    assert_lint(SERVICE("external-dns.alpha.kubernetes.io/ttl: '60'"), "");
}

TEST(udp_needs_a_network_load_balancer)
{
    assert_string_equal(lint_for("aws", SERVICE_OF("LoadBalancer", "", UDP)), "6 not-provisioned");
    assert_lint(SERVICE_OF("LoadBalancer", INTERNAL ": 'true'", UDP), "6 not-provisioned");
    assert_lint(SERVICE_OF("LoadBalancer", TYPE ": nlb", UDP), "");
    assert_lint(SERVICE_OF("LoadBalancer", "", UDP), "");
    assert_mentions(findings_of("aws", SERVICE_OF("LoadBalancer", "", UDP)).items[0].finding.cause,
                    "names no class");
}

TEST(another_service_is_no_evidence_of_the_cloud)
{
    assert_lint(SERVICE_OF("LoadBalancer", "", UDP) SERVICE(TYPE ": nlb"), "");
    assert_lint(SERVICE_OF("LoadBalancer", "", UDP) SERVICE(AZURE_INTERNAL ": 'true'"), "");
}

TEST(the_keys_of_a_controller_that_a_webhook_will_choose_are_right)
{
    assert_lint(SERVICE_OF("LoadBalancer", AWS "scheme: internal, " AWS "nlb-target-type: ip", UDP),
                "");
    assert_lint(SERVICE(TYPE ": nlb, " AWS "scheme: internal"), "");
    assert_lint(SERVICE(AWS "scheme: internel"), "3 annotation-invalid");
}

TEST(several_clouds_keys_are_fine_unless_the_named_cloud_is_left_public)
{
    assert_lint(SERVICE(INTERNAL ": 'true', " AZURE_INTERNAL ": 'true'"), "");
    assert_lint(SERVICE(TYPE ": nlb, " AZURE_INTERNAL ": 'true'"), "");
    assert_string_equal(lint_for("aws", SERVICE(INTERNAL ": 'true', " AZURE_INTERNAL ": 'true'")),
                        "");
    assert_string_equal(lint_for("aws", SERVICE(AZURE_INTERNAL ": 'true'")), "3 exposure");
    assert_string_equal(lint_for("aws", SERVICE(AZURE_INTERNAL ": 'true', " TYPE ": external, " AWS
                                                               "nlb-target-type: ip")),
                        "");
    assert_string_equal(lint_for("azure", SERVICE(INTERNAL ": 'true'")), "3 exposure");
}

TEST(on_a_service_of_another_type_or_class_only_spelling_counts)
{
    assert_lint(SERVICE_OF("ClusterIP", INTERNAL ": 'true'", UDP), "");
    assert_lint(SERVICE_OF("ClusterIP", AWS "intenal: 'true'", UDP), "3 annotation-invalid");
    assert_lint(SERVICE_OF("LoadBalancer", AWS "intenal: 'true'", "loadBalancerClass: a.io/b"), "");
}

TEST(an_annotation_elsewhere_in_a_service_is_reported_once)
{
    assert_lint(SERVICE_OF("LoadBalancer", "", ANNOTATED), "6 annotation-lost");
    assert_lint(OBJECT("v1", "Service", "labels: " ASKS_INTERNAL, ""), "2 annotation-invalid");
    assert_lint(OBJECT("v1", "Service", "annotation: " ASKS_HOSTNAME, ""), "2 annotation-lost");
    assert_lint(OBJECT("serving.knative.dev/v1", "Service", "", ANNOTATED), "");
}

TEST(an_annotation_on_a_workload_is_lost_unless_a_service_has_it_too)
{
#define ON_PODS OBJECT("apps/v1", "Deployment", "", "template: {metadata: {" ANNOTATED "}}")
    assert_lint(ON_PODS, "2 annotation-lost");
    assert_lint(OBJECT("apps/v1", "Deployment", ANNOTATED, ""), "2 annotation-lost");
    assert_lint(ON_PODS SERVICE(INTERNAL ": 'true'"), "");
}

TEST(external_dns_is_right_on_ingresses_and_gateways)
{
#define INGRESS(annotations, class)                                                                \
    OBJECT("networking.k8s.io/v1", "Ingress", "annotations: " annotations,                         \
           "ingressClassName: " class)
    assert_lint(INGRESS(ASKS_HOSTNAME, "nginx"), "");
    assert_lint(INGRESS(ASKS_INTERNAL, "nginx"), "2 annotation-lost");
    assert_lint(INGRESS(ASKS_INTERNAL, "cilium"), "");
#define GATEWAY(annotations, spec)                                                                 \
    OBJECT("gateway.networking.k8s.io/v1", "Gateway", "annotations: " annotations, spec)
    assert_lint(GATEWAY(ASKS_HOSTNAME, "infrastructure: {annotations: " ASKS_NLB "}"), "");
    assert_lint(GATEWAY(ASKS_INTERNAL, "infrastructure: {annotations: " ASKS_NLB "}"),
                "2 annotation-lost");
    assert_lint(GATEWAY(ASKS_INTERNAL, ""), "");
}

TEST(a_field_that_a_known_operator_ignores_is_reported_but_not_an_unknown_operators)
{
#define AWX(metadata, spec) OBJECT("awx.ansible.com/v1beta1", "AWX", metadata, spec)
#define FORWARDED "service_annotations: '" INTERNAL ": true'"
    assert_mentions(fix_of_finding(findings_of(NULL, AWX(ANNOTATED, "")).items[0].finding),
                    "spec.service_annotations");
    assert_lint(AWX("", FORWARDED), "");
    assert_lint(AWX(ANNOTATED, FORWARDED), "");
    assert_lint(AWX("", "service_annotations: '" AWS "intenal: true'"), "2 annotation-invalid");
    assert_lint(
        OBJECT("kubeless.io/v1beta1", "Function", "", "service: {metadata: {" ANNOTATED "}}"),
        "2 annotation-lost");
    assert_lint(OBJECT("example.com/v1", "Function", ANNOTATED, ""), "");
}

TEST(a_stackable_override_needs_its_namespace)
{
#define LISTENER(namespace)                                                                        \
    OBJECT("listeners.stackable.tech/v1alpha1", "Listener", "",                                    \
           "objectOverrides: [{apiVersion: v1, kind: Service, metadata: {name: "                   \
           "web, " namespace ANNOTATED "}}]")
    assert_lint(LISTENER(""), "2 annotation-lost");
    assert_lint(LISTENER("namespace: shop, "), "");
}

TEST(lbdrifts_own_annotations_are_checked_and_honoured)
{
    assert_lint(SERVICE("lbdrift/expect: exposure=private"), "3 annotation-invalid");
    assert_lint(OBJECT("v1", "Namespace", "annotations: {lbdrift/ignore: tagz}", ""),
                "2 annotation-invalid");
    assert_lint(SERVICE(TYPE ": NLB, lbdrift/ignore: annotation-invalid"), "");
    assert_lint(SERVICE(TYPE ": NLB, lbdrift/ignore: '" AWS "*'"), "");
    assert_lint(SERVICE(TYPE ": NLB") "---\n{kind: Namespace, metadata: {name: default, "
                                      "annotations: {lbdrift/ignore: all}}}",
                "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_misspelt_key_and_a_bad_value_are_invalid),
        UNIT(an_unquoted_boolean_or_number_is_invalid),
        UNIT(udp_needs_a_network_load_balancer),
        UNIT(another_service_is_no_evidence_of_the_cloud),
        UNIT(the_keys_of_a_controller_that_a_webhook_will_choose_are_right),
        UNIT(several_clouds_keys_are_fine_unless_the_named_cloud_is_left_public),
        UNIT(on_a_service_of_another_type_or_class_only_spelling_counts),
        UNIT(an_annotation_elsewhere_in_a_service_is_reported_once),
        UNIT(an_annotation_on_a_workload_is_lost_unless_a_service_has_it_too),
        UNIT(external_dns_is_right_on_ingresses_and_gateways),
        UNIT(a_field_that_a_known_operator_ignores_is_reported_but_not_an_unknown_operators),
        UNIT(a_stackable_override_needs_its_namespace),
        UNIT(lbdrifts_own_annotations_are_checked_and_honoured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
