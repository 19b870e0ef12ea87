/* The objects come from --manifests, which follows the same rules as those of the cluster. */
#include "drift/advice.h"
#include "intent/fake_intent.h"

#define TRACKED(name) "annotations: {argocd.argoproj.io/tracking-id: 'edge:/Service:shop/" name "'}"
#define CHART(name) ", labels: {helm.sh/chart: " name "-1.2.0-rc.1, component: proxy}"
#define LISTED(name, state) "{kind: Service, namespace: shop, name: " name ", status: " state "}"
#define VALUES(values) "{chart: web, helm: {valuesObject: {" values "}}}"
#define NLB_VALUES VALUES("service: {annotations: " ASKS_NLB "}")
#define FLUX_LABELS(group)                                                                         \
    "labels: {" group ".toolkit.fluxcd.io/name: edge, " group ".toolkit.fluxcd.io/namespace: flux"
#define READY "conditions: [{type: Ready, status: 'True', observedGeneration: 2}]"
#define INVENTORY ", inventory: {entries: [{id: shop_edge__Service}]}"

struct application {
    const char *source, *resources, *last_synced, *more_spec, *more_status;
};

static struct intent *with_application(struct application given)
{
    struct intent *intent = fake_intent();
    const char *sources = arena_printf(scratch, "sources: [%s]", given.source);
    fake_manifests(intent,
                   arena_printf(scratch,
                                "{apiVersion: argoproj.io/v1alpha1, kind: Application, "
                                "metadata: {name: edge, namespace: argocd}, spec: {%s, %s}, "
                                "status: {sync: {comparedTo: {%s}}, history: [{sources: [%s]}], "
                                "resources: [%s], %s}}",
                                sources, given.more_spec ? given.more_spec : "", sources,
                                text_first(given.last_synced, given.source),
                                text_first(given.resources, LISTED("edge", "Synced")),
                                given.more_status ? given.more_status : ""));
    return intent;
}

static const char *losses(struct application given)
{
    struct intent *intent = with_application(given);
    fake_load_balancer(intent, "edge", TRACKED("edge") CHART("web"));
    return all_losses(intent);
}

static struct intent *with_flux(const char *kind, const char *spec, const char *status)
{
    struct intent *intent = fake_intent();
    fake_manifests(intent,
                   arena_printf(scratch,
                                "{apiVersion: %s.toolkit.fluxcd.io/v1, kind: %s, metadata: {name: "
                                "edge, namespace: flux, generation: 2}, spec: {%s}, status: {%s}}",
                                text_is(kind, "HelmRelease") ? "helm" : "kustomize", kind, spec,
                                status));
    return intent;
}

static const char *release_losses(const char *spec, const char *status)
{
    struct intent *intent = with_flux("HelmRelease", spec, status);
    fake_load_balancer(intent, "edge",
                       FLUX_LABELS("helm") "}, annotations: {meta.helm.sh/release-name: edge}");
    return all_losses(intent);
}

static const char *advice_of(struct intent *intent, struct fix fix)
{
    struct declared declared = declared_for(intent, "edge");
    struct service service = {"shop", "edge"};
    struct lb want = {0};
    struct advice_context context = {&service, &declared.manager, &want, .kube_context = "prod"};
    return advice_text(scratch, advice_for(scratch, fix, &context), true);
}

TEST(a_key_counts_only_if_the_status_shows_it_to_be_live)
{
    assert_string_equal(losses((struct application){NLB_VALUES}), "edge: " TYPE);
    assert_string_equal(losses((struct application){NLB_VALUES, .last_synced = VALUES("")}),
                        "edge: " TYPE);
    assert_string_equal(losses((struct application){NLB_VALUES, LISTED("edge", "OutOfSync")}),
                        "edge: " TYPE);
    assert_string_equal(
        losses((struct application){NLB_VALUES, LISTED("edge", "OutOfSync"), VALUES("")}), "");
    assert_string_equal(losses((struct application){NLB_VALUES, LISTED("edge", "Unknown")}), "");
    assert_string_equal(
        losses((struct application){NLB_VALUES, LISTED("edge", "Synced, requiresPruning: true")}),
        "");
    assert_string_equal(
        losses((struct application){NLB_VALUES, .more_status = "operationState: {phase: Running}"}),
        "");
}

TEST(a_key_that_is_ignored_by_name_is_left_alone_and_a_wider_entry_is_named)
{
#define IGNORE(path)                                                                               \
    "ignoreDifferences: [{kind: Service, jsonPointers: [/metadata/annotations" path "]}]"
#define SLASHED "/service.beta.kubernetes.io~1aws-load-balancer-type"
    assert_string_equal(losses((struct application){NLB_VALUES, .more_spec = IGNORE(SLASHED)}), "");
    assert_string_equal(losses((struct application){NLB_VALUES, .more_spec = IGNORE(SLASHED "-x")}),
                        "edge: " TYPE);
    struct intent *intent =
        with_application((struct application){NLB_VALUES, .more_spec = IGNORE("")});
    fake_load_balancer(intent, "edge", TRACKED("edge"));
    assert_mentions(declared_for(intent, "edge").lost.items[0].cause, "spec.ignoreDifferences[0]");
}

TEST(a_components_word_explains_a_name_only_if_no_values_are_hidden)
{
    const char *sources[] = {
        NLB_VALUES, "{chart: web, helm: {valueFiles: [a], valuesObject: {service: " ASKS_NLB "}}}"};
    for (int hidden = 0; hidden < 2; hidden++) {
        struct intent *intent = with_application(
            (struct application){sources[hidden], LISTED("edge-web-proxy", "Synced")});
        fake_load_balancer(intent, "edge-web-proxy", TRACKED("edge-web-proxy") CHART("web"));
        assert_string_equal(all_losses(intent), hidden ? "" : "edge-web-proxy: " TYPE);
    }
}

TEST(an_umbrellas_own_values_do_not_fall_on_a_subchart)
{
    const char *sources[] = {NLB_VALUES, VALUES("cache: {service: " ASKS_NLB "}")};
    for (int named = 0; named < 2; named++) {
        struct intent *intent =
            with_application((struct application){sources[named], LISTED("edge-cache", "Synced")});
        fake_load_balancer(intent, "edge-cache", TRACKED("edge-cache") CHART("cache"));
        assert_string_equal(all_losses(intent), named ? "edge-cache: " TYPE : "");
    }
}

TEST(beside_a_custom_resource_a_path_needs_the_word_service)
{
#define BESIDE(group)                                                                              \
    LISTED("edge", "Synced") ", {group: " group ", kind: X, name: x, status: Synced}"
#define BARE VALUES("annotations: " ASKS_NLB)
    assert_string_equal(losses((struct application){BARE, BESIDE("example.com")}), "");
    assert_string_equal(losses((struct application){BARE, BESIDE("monitoring.coreos.com")}),
                        "edge: " TYPE);

    struct intent *intent =
        with_application((struct application){NLB_VALUES, BESIDE("example.com")});
    fake_load_balancer(intent, "edge", TRACKED("edge"));
    assert_string_equal(all_losses(intent), "edge: " TYPE);
    fake_cluster_ip(intent, "made", OWNED_BY("x") ", annotations: " ASKS_NLB);
    assert_int_equal(declared_for(intent, "edge").lost.count, 0);
}

TEST(of_several_sources_only_the_one_with_the_services_chart_counts)
{
    assert_string_equal(
        losses((struct application){
            NLB_VALUES ", {chart: db, helm: {valuesObject: {service: " ASKS_INTERNAL
                       "}}}, {path: x, kustomize: {commonAnnotations: " ASKS_INTERNAL "}}"}),
        "edge: " TYPE);
    assert_string_equal(
        losses((struct application){
            NLB_VALUES, .more_status = "conditions: [{type: RepeatedResourceWarning}]"}),
        "");
}

TEST(a_template_is_lost_as_a_key_and_asks_for_nothing)
{
    struct intent *intent =
        with_application((struct application){VALUES("service: {" TYPE ": '{{ .Values.x }}'}")});
    fake_load_balancer(intent, "edge", TRACKED("edge"));
    assert_true(declared_for(intent, "edge").lost.items[0].templated);
}

TEST(every_fix_goes_through_git)
{
    struct intent *intent = with_application((struct application){NLB_VALUES});
    fake_load_balancer(intent, "edge", TRACKED("edge"));
    struct fix edit = fix_set_annotation(scratch, TYPE, "nlb");
    struct fix fixes[] = {edit, fix_then(scratch, edit, fix_recreate(scratch)),
                          declared_for(intent, "edge").lost.items[0].fix};
    for (int i = 0; i < 3; i++) {
        const char *text = advice_of(intent, fixes[i]);
        assert_mentions(text, "spec.sources[0].helm.valuesObject of Application argocd/edge");
        assert_mentions(text, "`argocd app sync edge`");
        assert_false(text_has(text, "kubectl annotate") || text_has(text, "kubectl replace"));
    }
}

TEST(the_labels_alone_send_a_fix_through_flux)
{
    struct intent *intent = fake_intent();
    fake_load_balancer(intent, "edge", FLUX_LABELS("helm") "}, annotations: {" OF_RELEASE "}");
    const char *text = advice_of(
        intent, fix_then(scratch, fix_set_annotation(scratch, TYPE, "nlb"), fix_recreate(scratch)));
    assert_mentions(text, "`flux suspend helmrelease edge -n flux --context prod`");
    assert_mentions(text, "`flux reconcile helmrelease edge -n flux --force --context prod`");
    assert_true(declared_for(intent, "edge").unread & intent_source_bit("flux"));
}

TEST(a_helm_releases_values_count_unless_something_overrides_them)
{
#define INLINE "values: {service: {annotations: " ASKS_NLB "}}"
    assert_string_equal(release_losses(INLINE, READY INVENTORY), "edge: " TYPE);
    assert_string_equal(release_losses(INLINE, READY), "edge: " TYPE);
    assert_string_equal(release_losses("values: {annotations: " ASKS_NLB "}", READY), "");
    assert_string_equal(release_losses(INLINE, READY ", inventory: {entries: []}"), "");
    assert_string_equal(release_losses(INLINE ", suspend: true", READY), "");
    assert_string_equal(release_losses(INLINE ", valuesFrom: [{targetPath: service}]", READY), "");
    assert_string_equal(release_losses(INLINE ", postRenderers: [{kustomize: {patches: [{patch: "
                                              "'[{op: remove, path: /metadata/annotations}]'}]}}]",
                                       READY),
                        "");
}

TEST(a_kustomization_loses_nothing_that_it_does_not_apply)
{
#define COMMON "commonMetadata: {annotations: " ASKS_NLB "}"
    static const struct {
        const char *spec, *labels, *losses;
    } cases[] = {
        {COMMON, "", "edge: " TYPE},
        {COMMON, ", kustomize.toolkit.fluxcd.io/ssa: IfNotPresent", ""},
        {COMMON ", ignore: [{paths: [/metadata/annotations]}]", "", ""},
        {"patches: [{target: {kind: Service, name: edge}, patch: '{metadata: "
         "{annotations: " ASKS_NLB "}}'}]",
         "", "edge: " TYPE},
        {"patches: [{target: {kind: Service, name: 'ed.*'}, patch: '{metadata: "
         "{annotations: " ASKS_NLB "}}'}]",
         "", ""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct intent *intent = with_flux("Kustomization", cases[i].spec, READY INVENTORY);
        fake_load_balancer(intent, "edge",
                           arena_printf(scratch, FLUX_LABELS("kustomize") "%s}", cases[i].labels));
        assert_string_equal(all_losses(intent), cases[i].losses);
    }
}

TEST(a_private_request_that_is_patched_out_stays_on_a_cluster_ip_on_purpose)
{
    const char *specs[] = {"", "postRenderers: [{kustomize: {patches: [{patch: '{metadata: "
                               "{annotations: {" INTERNAL ": null}}}'}]}}]"};
    for (int patched = 0; patched < 2; patched++) {
        struct intent *intent = with_flux("HelmRelease", specs[patched], READY);
        fake_load_balancer(intent, "edge", FLUX_LABELS("helm") "}, annotations: {" OF_RELEASE "}");
        fake_cluster_ip(intent, "admin", "annotations: {" OF_RELEASE ", " INTERNAL ": 'true'}");
        assert_int_equal(declared_for(intent, "edge").lost.count, !patched);
    }
}

TEST(a_key_that_has_moved_since_the_last_sync_needs_only_a_sync)
{
    struct intent *intent = with_application((struct application){
        NLB_VALUES, LISTED("edge", "OutOfSync"), VALUES("svc: {annotations: " ASKS_NLB "}")});
    fake_load_balancer(intent, "edge", TRACKED("edge"));
    struct lost_annotation lost = declared_for(intent, "edge").lost.items[0];
    assert_mentions(lost.cause, "has not been synced yet");
    assert_false(fix_has(lost.fix, STEP_EDIT_SOURCE));
}

TEST(without_its_helm_release_only_a_misplaced_value_is_lost)
{
    const char *defaults[] = {"", "service: {annotations: {}}",
                              "proxy: {service: {annotations: {}}}"};
    for (int i = 0; i < 3; i++) {
        struct intent *intent = fake_intent();
        fake_revision(intent, REVISION_NEWEST, "service: {annotations: " ASKS_NLB "}", defaults[i],
                      "kind: Service\napiVersion: v1\nmetadata: {name: proxy}\n");
        fake_load_balancer(intent, "proxy", FLUX_LABELS("helm") "}, annotations: {" OF_RELEASE "}");
        assert_string_equal(all_losses(intent), i == 2 ? "proxy: " TYPE : "");
    }
}

TEST(a_charts_labels_show_which_services_argo_cd_rendered_together)
{
#define RENDERED(release)                                                                          \
    "labels: {app.kubernetes.io/managed-by: Helm, app.kubernetes.io/instance: " release "}"
    const char *labels[][2] = {{RENDERED("a"), RENDERED("a")},
                               {RENDERED("a"), RENDERED("b")},
                               {"labels: {}", "labels: {}"}};
    for (int i = 0; i < 3; i++) {
        struct intent *intent = fake_intent();
        fake_load_balancer(intent, "edge",
                           arena_printf(scratch, TRACKED("edge") ", %s", labels[i][0]));
        fake_cluster_ip(intent, "admin",
                        arena_printf(scratch,
                                     "annotations: {argocd.argoproj.io/tracking-id: "
                                     "'edge:/Service:shop/admin', " INTERNAL ": 'true'}, %s",
                                     labels[i][1]));
        assert_int_equal(declared_for(intent, "edge").lost.count, i == 0);
    }
}

TEST(a_path_that_fits_a_shorter_name_is_not_suggested)
{
    struct intent *intent = fake_intent();
    fake_revision(intent, REVISION_NEWEST, "service: {metadata: {annotations: " ASKS_NLB "}}",
                  "service: {annotations: {}}",
                  "kind: Service\napiVersion: v1\nmetadata: {name: db}\n---\n"
                  "kind: Service\napiVersion: v1\nmetadata: {name: db-0}\n");
    fake_cluster_ip(intent, "db", "annotations: {" OF_RELEASE "}");
    fake_load_balancer(intent, "db-0", "annotations: {" OF_RELEASE "}");
    assert_mentions(declared_for(intent, "db-0").lost.items[0].fix.steps[0].text,
                    "helm show values");
}

TEST(under_flux_an_unquoted_value_is_corrected_in_git)
{
    struct intent *intent = fake_intent();
    fake_revision(intent, REVISION_NEWEST, "", "",
                  "kind: Service\napiVersion: v1\nmetadata: {name: edge, annotations: {" INTERNAL
                  ": true}}\n");
    fake_load_balancer(intent, "edge", FLUX_LABELS("helm") "}, annotations: {" OF_RELEASE "}");
    const char *text = advice_of(intent, declared_for(intent, "edge").lost.items[0].fix);
    assert_mentions(text, "spec.values of HelmRelease flux/edge");
    assert_false(text_has(text, "--set"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_key_counts_only_if_the_status_shows_it_to_be_live),
        UNIT(a_key_that_is_ignored_by_name_is_left_alone_and_a_wider_entry_is_named),
        UNIT(a_components_word_explains_a_name_only_if_no_values_are_hidden),
        UNIT(an_umbrellas_own_values_do_not_fall_on_a_subchart),
        UNIT(beside_a_custom_resource_a_path_needs_the_word_service),
        UNIT(of_several_sources_only_the_one_with_the_services_chart_counts),
        UNIT(a_template_is_lost_as_a_key_and_asks_for_nothing),
        UNIT(every_fix_goes_through_git),
        UNIT(the_labels_alone_send_a_fix_through_flux),
        UNIT(a_helm_releases_values_count_unless_something_overrides_them),
        UNIT(a_kustomization_loses_nothing_that_it_does_not_apply),
        UNIT(a_private_request_that_is_patched_out_stays_on_a_cluster_ip_on_purpose),
        UNIT(a_key_that_has_moved_since_the_last_sync_needs_only_a_sync),
        UNIT(without_its_helm_release_only_a_misplaced_value_is_lost),
        UNIT(a_charts_labels_show_which_services_argo_cd_rendered_together),
        UNIT(a_path_that_fits_a_shorter_name_is_not_suggested),
        UNIT(under_flux_an_unquoted_value_is_corrected_in_git),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
