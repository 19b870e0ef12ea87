#include "intent/fake_intent.h"
#include "intent/sources/owner.h"

#define OWNED OWNED_BY("db")
#define HAS_INTERNAL ", annotations: " ASKS_INTERNAL

static struct intent *with_spec(const char *spec)
{
    struct intent *intent = fake_intent();
    fake_owner(intent, "db",
               arena_printf(scratch,
                            "{kind: Db, metadata: {name: db, namespace: shop}, spec: {%s}}", spec));
    return intent;
}

/* For an owner with one load balancer, named db. */
static const char *losses_of_spec(const char *spec)
{
    struct intent *intent = with_spec(spec);
    fake_load_balancer(intent, "db", OWNED);
    return all_losses(intent);
}

TEST(a_key_is_lost_until_the_service_has_it_with_any_value)
{
    struct intent *intent = with_spec("service: {annotations: " ASKS_INTERNAL "}");
    fake_load_balancer(intent, "db", OWNED);
    struct lost_annotation lost = declared_for(intent, "db").lost.items[0];
    assert_string_equal(lost.value, "true");
    assert_string_equal(lost.source, "Db shop/db, spec.service.annotations");

    fake_load_balancer(intent, "db", OWNED ", annotations: {" INTERNAL ": 'false'}");
    assert_string_equal(all_losses(intent), "");
}

TEST(the_path_picks_the_service)
{
    struct intent *intent = with_spec("HTTPService: {metadata: {annotations: " ASKS_INTERNAL "}}");
    fake_load_balancer(intent, "db-http", OWNED);
    fake_load_balancer(intent, "db-transport", OWNED);
    fake_load_balancer(intent, "other-http", "");
    assert_string_equal(all_losses(intent), "db-http: " INTERNAL);
}

TEST(a_component_label_and_a_list_items_name_are_words_too)
{
    struct intent *intent = with_spec("listeners: [{name: plain}, {name: external, configuration: "
                                      "{bootstrap: {annotations: " ASKS_NLB "}}}]");
    fake_load_balancer(intent, "db-plain-bootstrap", OWNED);
    fake_load_balancer(intent, "db-bootstrap",
                       OWNED ", labels: {app.kubernetes.io/component: external}");
    assert_string_equal(all_losses(intent), "db-bootstrap: " TYPE);
    assert_mentions(declared_for(intent, "db-bootstrap").lost.items[0].source,
                    "spec.listeners[1].configuration.bootstrap.annotations");
}

TEST(a_path_with_an_unknown_word_matches_no_service_but_a_typo_does)
{
    assert_string_equal(losses_of_spec("podAnnotations: " ASKS_INTERNAL), "");
    assert_string_equal(losses_of_spec("serviceAnotations: " ASKS_INTERNAL), "db: " INTERNAL);
}

TEST(a_key_on_any_matching_service_has_arrived)
{
    struct intent *intent = with_spec("annotations: " ASKS_NLB);
    fake_load_balancer(intent, "db", OWNED);
    fake_cluster_ip(intent, "db-nodes", OWNED);
    assert_string_equal(all_losses(intent), "db: " TYPE);
    fake_cluster_ip(intent, "db-nodes", OWNED ", annotations: " ASKS_NLB);
    assert_string_equal(all_losses(intent), "");
}

TEST(a_loss_goes_to_the_most_general_name_without_its_numbers)
{
    struct intent *intent = with_spec("service: {annotations: " ASKS_NLB "}");
    fake_load_balancer(intent, "db-0", OWNED);
    fake_load_balancer(intent, "db-1", OWNED);
    fake_load_balancer(intent, "db-admin", OWNED);
    assert_string_equal(all_losses(intent), "db-0: " TYPE "; db-1: " TYPE);
}

TEST(with_no_most_general_name_a_key_is_unclear_and_not_lost)
{
    struct intent *intent = with_spec("service: {annotations: " ASKS_NLB "}");
    intent->options.keep_arrived = true;
    fake_load_balancer(intent, "db-read", OWNED);
    fake_load_balancer(intent, "db-write", OWNED);
    assert_string_equal(all_losses(intent), "");
    assert_string_equal(declared_for(intent, "db-read").unclear.items[0].key, TYPE);
}

TEST(a_general_block_is_not_for_a_service_that_got_a_specific_one)
{
    struct intent *intent = with_spec("service: {annotations: " ASKS_NLB
                                      ", internal: {annotations: " ASKS_INTERNAL "}}");
    fake_load_balancer(intent, "db-internal", OWNED HAS_INTERNAL);
    assert_string_equal(all_losses(intent), "");
    fake_load_balancer(intent, "db-internal", OWNED);
    assert_string_equal(all_losses(intent), "db-internal: " TYPE " " INTERNAL);
}

TEST(a_disabled_block_still_counts_as_a_services_specific_block)
{
    struct intent *intent = with_spec("service: {annotations: " ASKS_NLB
                                      ", internal: {create: false" HAS_INTERNAL "}}");
    fake_load_balancer(intent, "db-internal", OWNED HAS_INTERNAL);
    assert_string_equal(all_losses(intent), "");
}

TEST(a_service_of_another_type_can_lose_a_key_if_it_has_a_load_balancer)
{
#define ASKS_IP_TARGETS ", annotations: {" TYPE ": nlb-ip}"
    struct intent *intent = with_spec("service: {annotations: " ASKS_INTERNAL "}");
    fake_cluster_ip(intent, "db", OWNED ASKS_IP_TARGETS);
    assert_string_equal(all_losses(intent), "");
    fake_cluster_ip(intent, "db",
                    OWNED ASKS_IP_TARGETS ", finalizers: [service.k8s.aws/resources]");
    assert_string_equal(all_losses(intent), "db: " INTERNAL);
}

TEST(a_named_template_applies_to_that_service_alone)
{
    struct intent *intent = with_spec(
        "additional: [{serviceTemplate: {metadata: {name: db-rw, annotations: " ASKS_HOSTNAME
        "}}}]");
    fake_load_balancer(intent, "db-rw", OWNED);
    fake_load_balancer(intent, "db", OWNED ", annotations: " ASKS_HOSTNAME);
    assert_string_equal(all_losses(intent), "db-rw: " HOSTNAME);
}

TEST(a_template_of_another_kind_is_not_for_a_service)
{
#define OVERRIDE(kind) "overrides: [{kind: " kind ", metadata: {name: db" HAS_INTERNAL "}}]"
    assert_string_equal(losses_of_spec(OVERRIDE("StatefulSet")), "");
    assert_string_equal(losses_of_spec(OVERRIDE("Service")), "db: " INTERNAL);
}

TEST(a_disabled_block_or_a_null_value_declares_nothing)
{
    assert_string_equal(losses_of_spec("service: {create: false" HAS_INTERNAL "}"), "");
    assert_string_equal(losses_of_spec("expose: false, service: {a: b" HAS_INTERNAL "}"), "");
    assert_string_equal(losses_of_spec("service: {annotations: {" INTERNAL ": null}}"), "");
    assert_string_equal(losses_of_spec("service: {enabled: true" HAS_INTERNAL "}"),
                        "db: " INTERNAL);
}

TEST(yaml_in_a_string_is_read_unless_it_is_broken)
{
    assert_string_equal(losses_of_spec("service_annotations: \"" INTERNAL ": true\\n\""),
                        "db: " INTERNAL);
    assert_string_equal(losses_of_spec("config: \"pod:\\n  " INTERNAL ": true\\n\""), "");
    assert_string_equal(losses_of_spec("service_annotations: \"" INTERNAL ": [true\""), "");
    assert_string_equal(losses_of_spec("service_annotations: \"# " INTERNAL ": true\""), "");
}

TEST(external_dns_counts_only_where_a_service_is_plainly_meant)
{
    assert_string_equal(losses_of_spec("annotations: " ASKS_HOSTNAME), "");
    assert_string_equal(losses_of_spec("svc: {annotations: " ASKS_HOSTNAME "}"), "db: " HOSTNAME);
    assert_string_equal(losses_of_spec("annotations: {" HOSTNAME ": a, " TYPE ": nlb}"),
                        "db: " TYPE " " HOSTNAME);
    assert_string_equal(losses_of_spec("svc: {external-dns.kubernetes.io/ttl: 60}"),
                        "db: external-dns.kubernetes.io/ttl");
}

TEST(of_another_cloud_only_a_request_for_a_private_address_is_watched)
{
#define AZURE "service.beta.kubernetes.io/azure-"
    assert_string_equal(losses_of_spec("annotations: {" AZURE "dns-label-name: a}"), "");
    assert_string_equal(losses_of_spec("annotations: {" AZURE "load-balancer-internal: false}"),
                        "");
    assert_string_equal(losses_of_spec("annotations: {" AZURE "load-balancer-internal: true}"),
                        "db: " AZURE "load-balancer-internal");
}

TEST(a_misspelt_key_counts_as_the_key_on_both_sides)
{
    struct intent *intent = with_spec("annotations: {" AWS "intenal: 'true'}");
    fake_load_balancer(intent, "db", OWNED);
    assert_string_equal(all_losses(intent), "db: " INTERNAL);
    assert_mentions(fix_in_words(declared_for(intent, "db").lost.items[0].fix), "spelling");
    fake_load_balancer(intent, "db", OWNED ", annotations: {" AWS "intenal: 'true'}");
    assert_string_equal(all_losses(intent), "");
    fake_load_balancer(intent, "db", OWNED HAS_INTERNAL);
    assert_string_equal(all_losses(intent), "");
}

TEST(an_ignored_key_is_not_lost_and_does_not_make_external_dns_count)
{
    struct intent *intent = with_spec("annotations: {" HOSTNAME ": a, " TYPE ": nlb}");
    fake_load_balancer(intent, "db", OWNED ", annotations: {lbdrift/ignore: '" AWS "*'}");
    assert_string_equal(all_losses(intent), "");
}

TEST(an_owner_is_read_up_to_the_limit_of_keys)
{
    struct buffer spec = {0};
    for (int i = 0; i <= BLOCKS_MAX_ENTRIES; i++)
        buffer_printf(&spec, "external-dns.kubernetes.io/key-%d: a, ", i);
    struct intent *intent =
        with_spec(arena_printf(scratch, "svc: {%s}", buffer_finish(&spec, scratch)));
    fake_load_balancer(intent, "db", OWNED);
    assert_int_equal(declared_for(intent, "db").lost.count, BLOCKS_MAX_ENTRIES);
}

TEST(status_is_never_read)
{
    struct intent *intent = fake_intent();
    fake_owner(intent, "db", "{kind: Db, status: {annotations: " ASKS_INTERNAL "}}");
    fake_load_balancer(intent, "db", OWNED);
    assert_string_equal(all_losses(intent), "");
}

static const char *losses_of_applied(const char *kind)
{
    struct intent *intent = fake_intent();
    fake_owner(intent, "db",
               arena_printf(scratch,
                            "{kind: Db, metadata: {name: db, annotations: {" LAST_APPLIED_KEY
                            ": '{\"kind\":\"%s\",\"metadata\":{\"name\":\"db\"},"
                            "\"spec\":{\"serviceAnnotations\":{\"" TYPE "\":\"nlb\"}}}'}}}",
                            kind));
    fake_load_balancer(intent, "db", OWNED);
    return all_losses(intent);
}

TEST(a_pruned_field_is_found_in_the_owners_own_last_applied_manifest)
{
    assert_string_equal(losses_of_applied("Db"), "db: " TYPE);
    assert_string_equal(losses_of_applied("Other"), "");
}

static struct intent *with_ancestors(int length)
{
    struct intent *intent = fake_intent();
    for (int i = 1; i < length; i++)
        fake_owner(intent, arena_printf(scratch, "o%d", i),
                   arena_printf(scratch, "{metadata: {" OWNED_BY("o%d") "}}", i + 1, i + 1));
    fake_owner(intent, arena_printf(scratch, "o%d", length),
               "{metadata: {" OWNED_BY("o1") "}, spec: {annotations: " ASKS_NLB "}}");
    fake_load_balancer(intent, "db", OWNED_BY("o1"));
    return intent;
}

TEST(owners_are_followed_five_levels_up_even_in_a_cycle)
{
    assert_string_equal(all_losses(with_ancestors(5)), "db: " TYPE);
    assert_string_equal(all_losses(with_ancestors(6)), "");
}

TEST(a_named_block_wins_and_then_the_nearer_owner)
{
    struct intent *intent = fake_intent();
    fake_load_balancer(intent, "db", OWNED);
    fake_owner(intent, "db",
               "{metadata: {" OWNED_BY("top") "}, spec: {annotations: " ASKS_NLB "}}");
    fake_owner(intent, "top", "{spec: {annotations: {" TYPE ": external}}}");
    assert_string_equal(declared_for(intent, "db").lost.items[0].value, "nlb");
    fake_owner(intent, "top",
               "{spec: {a: {metadata: {name: db, annotations: {" TYPE ": external}}}}}");
    assert_string_equal(all_losses(intent), "db: " TYPE);
    assert_string_equal(declared_for(intent, "db").lost.items[0].value, "external");
}

TEST(a_cluster_scoped_owner_proves_nothing_from_inside_one_namespace)
{
    struct intent *intent = fake_intent();
    fake_owner(intent, "db", "{metadata: {name: db}, spec: {annotations: " ASKS_NLB "}}");
    fake_load_balancer(intent, "db", OWNED);
    assert_string_equal(all_losses(intent), "db: " TYPE);
    intent->options.only_namespace = "shop";
    attribution_cache_clear(intent);
    assert_string_equal(all_losses(intent), "");
}

TEST(envoys_gateway_is_found_by_its_labels)
{
    struct intent *intent = fake_intent();
    fake_owner(intent, "db", "{kind: GatewayClass}");
    fake_owner(intent, "Gateway edge/public",
               "{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, "
               "metadata: {name: public, namespace: edge" HAS_INTERNAL "}}");
    fake_load_balancer(intent, "envoy-b", OWNED);
    fake_load_balancer(intent, "envoy-a",
                       OWNED ", labels: {gateway.envoyproxy.io/owning-gateway-name: public, "
                             "gateway.envoyproxy.io/owning-gateway-namespace: edge}");
    assert_string_equal(all_losses(intent), "envoy-a: " INTERNAL);
    assert_mentions(fix_in_words(declared_for(intent, "envoy-a").lost.items[0].fix),
                    "spec.infrastructure.annotations");
}

TEST(only_a_change_to_the_blocks_restarts_the_grace_period)
{
#define CREATED "{metadata: {creationTimestamp: '2020-01-01T00:00:00Z'}, spec: "
    struct intent *intent = fake_intent();
    fake_load_balancer(intent, "db", OWNED);
    fake_owner(intent, "db", CREATED "{replicas: 1, annotations: " ASKS_NLB "}}");
    fake_owner(intent, "db", CREATED "{replicas: 2, annotations: " ASKS_NLB "}}");
    assert_int_equal((long)declared_for(intent, "db").changed_at, 1577836800);
    fake_owner(intent, "db", CREATED "{replicas: 2, annotations: " ASKS_INTERNAL "}}");
    assert_true(declared_for(intent, "db").changed_at > 1577836800);
}

TEST(pruning_keeps_only_the_owners_that_are_needed)
{
    struct intent *intent = with_spec("annotations: " ASKS_NLB);
    fake_owner(intent, "unneeded", "{spec: {annotations: " ASKS_NLB "}}");
    fake_load_balancer(intent, "db", OWNED);
    const struct service *service = tracked_service(intent, "shop/db");
    owner_source.prune(intent, (struct services){&service, 1, 1});
    const struct map *owners = source_state(intent, &owner_source);
    assert_int_equal(owners->count, 1);
    assert_string_equal(all_losses(intent), "db: " TYPE);
}

static uint64_t version_of(const char *metadata)
{
    return owner_version(fake_object(arena_printf(scratch, "{metadata: {%s}}", metadata)));
}

TEST(a_new_status_is_no_new_version_but_a_new_annotation_is)
{
    uint64_t first = version_of("generation: 1, resourceVersion: '1'");
    assert_true(first == version_of("generation: 1, resourceVersion: '2'"));
    assert_true(first != version_of("generation: 2, resourceVersion: '2'"));
    assert_true(first != version_of("generation: 1, resourceVersion: '2', annotations: {a: b}"));
    assert_true(version_of("resourceVersion: '1'") != version_of("resourceVersion: '2'"));
}

TEST(a_private_request_on_a_cluster_ip_is_for_the_load_balancers_of_its_owner)
{
    struct intent *intent = fake_intent();
    intent->options.sources = 0;
    fake_load_balancer(intent, "db-0", OWNED_BY("db"));
    fake_load_balancer(intent, "web", OWNED_BY("web"));
    fake_cluster_ip(intent, "db", OWNED_BY("db") ", annotations: " ASKS_INTERNAL);
    assert_string_equal(all_losses(intent), "db-0: " INTERNAL);
    fake_load_balancer(intent, "db-0",
                       OWNED_BY("db") ", annotations: {lbdrift/expect: exposure=public}");
    assert_string_equal(all_losses(intent), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_key_is_lost_until_the_service_has_it_with_any_value),
        UNIT(the_path_picks_the_service),
        UNIT(a_component_label_and_a_list_items_name_are_words_too),
        UNIT(a_path_with_an_unknown_word_matches_no_service_but_a_typo_does),
        UNIT(a_key_on_any_matching_service_has_arrived),
        UNIT(a_loss_goes_to_the_most_general_name_without_its_numbers),
        UNIT(with_no_most_general_name_a_key_is_unclear_and_not_lost),
        UNIT(a_general_block_is_not_for_a_service_that_got_a_specific_one),
        UNIT(a_disabled_block_still_counts_as_a_services_specific_block),
        UNIT(a_service_of_another_type_can_lose_a_key_if_it_has_a_load_balancer),
        UNIT(a_named_template_applies_to_that_service_alone),
        UNIT(a_template_of_another_kind_is_not_for_a_service),
        UNIT(a_disabled_block_or_a_null_value_declares_nothing),
        UNIT(yaml_in_a_string_is_read_unless_it_is_broken),
        UNIT(external_dns_counts_only_where_a_service_is_plainly_meant),
        UNIT(of_another_cloud_only_a_request_for_a_private_address_is_watched),
        UNIT(a_misspelt_key_counts_as_the_key_on_both_sides),
        UNIT(an_ignored_key_is_not_lost_and_does_not_make_external_dns_count),
        UNIT(an_owner_is_read_up_to_the_limit_of_keys),
        UNIT(status_is_never_read),
        UNIT(a_pruned_field_is_found_in_the_owners_own_last_applied_manifest),
        UNIT(owners_are_followed_five_levels_up_even_in_a_cycle),
        UNIT(a_named_block_wins_and_then_the_nearer_owner),
        UNIT(a_cluster_scoped_owner_proves_nothing_from_inside_one_namespace),
        UNIT(envoys_gateway_is_found_by_its_labels),
        UNIT(only_a_change_to_the_blocks_restarts_the_grace_period),
        UNIT(pruning_keeps_only_the_owners_that_are_needed),
        UNIT(a_new_status_is_no_new_version_but_a_new_annotation_is),
        UNIT(a_private_request_on_a_cluster_ip_is_for_the_load_balancers_of_its_owner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
