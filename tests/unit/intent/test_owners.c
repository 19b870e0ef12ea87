#include "intent/owner.h"
#include "intent/world.h"

#define OWNED OWNED_BY("db")
#define HAS_INTERNAL ", annotations: " ASKS_INTERNAL

static struct intent *with_spec(const char *spec)
{
    struct intent *world = world_new();
    world_owner(world, "db",
                arena_printf(scratch,
                             "{kind: Db, metadata: {name: db, namespace: shop}, spec: {%s}}",
                             spec));
    return world;
}

/* For an owner with one load balancer, named db. */
static const char *losses_of_spec(const char *spec)
{
    struct intent *world = with_spec(spec);
    world_load_balancer(world, "db", OWNED);
    return world_losses(world);
}

TEST(a_key_is_lost_until_the_service_has_it_with_any_value)
{
    struct intent *world = with_spec("service: {annotations: " ASKS_INTERNAL "}");
    world_load_balancer(world, "db", OWNED);
    struct lost_annotation lost = world_declared(world, "db").lost.items[0];
    assert_string_equal(lost.value, "true");
    assert_string_equal(lost.source, "Db shop/db, spec.service.annotations");

    world_load_balancer(world, "db", OWNED ", annotations: {" INTERNAL ": 'false'}");
    assert_string_equal(world_losses(world), "");
}

TEST(the_path_picks_the_service)
{
    struct intent *world = with_spec("HTTPService: {metadata: {annotations: " ASKS_INTERNAL "}}");
    world_load_balancer(world, "db-http", OWNED);
    world_load_balancer(world, "db-transport", OWNED);
    world_load_balancer(world, "other-http", "");
    assert_string_equal(world_losses(world), "db-http: " INTERNAL);
}

TEST(a_component_label_and_a_list_items_name_are_words_too)
{
    struct intent *world = with_spec("listeners: [{name: plain}, {name: external, configuration: "
                                     "{bootstrap: {annotations: " ASKS_NLB "}}}]");
    world_load_balancer(world, "db-plain-bootstrap", OWNED);
    world_load_balancer(world, "db-bootstrap",
                        OWNED ", labels: {app.kubernetes.io/component: external}");
    assert_string_equal(world_losses(world), "db-bootstrap: " TYPE);
    assert_mentions(world_declared(world, "db-bootstrap").lost.items[0].source,
                    "spec.listeners[1].configuration.bootstrap.annotations");
}

TEST(an_unknown_word_means_silence_and_a_misspelt_annotations_does_not)
{
    assert_string_equal(losses_of_spec("podAnnotations: " ASKS_INTERNAL), "");
    assert_string_equal(losses_of_spec("serviceAnotations: " ASKS_INTERNAL), "db: " INTERNAL);
}

TEST(a_key_on_any_addressed_service_has_arrived)
{
    struct intent *world = with_spec("annotations: " ASKS_INTERNAL);
    world_load_balancer(world, "db", OWNED);
    world_cluster_ip(world, "db-nodes", OWNED);
    assert_string_equal(world_losses(world), "db: " INTERNAL);
    world_cluster_ip(world, "db-nodes", OWNED HAS_INTERNAL);
    assert_string_equal(world_losses(world), "");
}

TEST(the_plainest_name_takes_the_loss_and_numbers_do_not_count)
{
    struct intent *world = with_spec("service: {annotations: " ASKS_NLB "}");
    world_load_balancer(world, "db-0", OWNED);
    world_load_balancer(world, "db-1", OWNED);
    world_load_balancer(world, "db-admin", OWNED);
    assert_string_equal(world_losses(world), "db-0: " TYPE "; db-1: " TYPE);
}

TEST(with_no_plainest_name_it_is_unclear_and_only_explain_shows_it)
{
    struct intent *world = with_spec("service: {annotations: " ASKS_NLB "}");
    world->options.keep_arrived = true;
    world_load_balancer(world, "db-read", OWNED);
    world_load_balancer(world, "db-write", OWNED);
    assert_string_equal(world_losses(world), "");
    assert_string_equal(world_declared(world, "db-read").unclear.items[0].key, TYPE);
}

TEST(a_service_that_got_a_block_of_its_own_is_not_meant)
{
    struct intent *world = with_spec("service: {annotations: " ASKS_NLB
                                     ", internal: {annotations: " ASKS_INTERNAL "}}");
    world_load_balancer(world, "db-internal", OWNED HAS_INTERNAL);
    assert_string_equal(world_losses(world), "");
    world_load_balancer(world, "db-internal", OWNED);
    assert_string_equal(world_losses(world), "db-internal: " TYPE " " INTERNAL);
}

TEST(a_block_that_asks_for_nothing_still_shows_whose_service_it_is)
{
    struct intent *world = with_spec("service: {annotations: " ASKS_NLB
                                     ", internal: {create: false" HAS_INTERNAL "}}");
    world_load_balancer(world, "db-internal", OWNED HAS_INTERNAL);
    assert_string_equal(world_losses(world), "");
}

TEST(a_service_of_another_type_can_lose_a_key_if_it_has_a_load_balancer)
{
#define ASKS_IP_TARGETS ", annotations: {" TYPE ": nlb-ip}"
    struct intent *world = with_spec("service: {annotations: " ASKS_INTERNAL "}");
    world_cluster_ip(world, "db", OWNED ASKS_IP_TARGETS);
    assert_string_equal(world_losses(world), "");
    world_cluster_ip(world, "db",
                     OWNED ASKS_IP_TARGETS ", finalizers: [service.k8s.aws/resources]");
    assert_string_equal(world_losses(world), "db: " INTERNAL);
}

TEST(a_named_template_speaks_to_that_service_alone)
{
    struct intent *world = with_spec(
        "additional: [{serviceTemplate: {metadata: {name: db-rw, annotations: " ASKS_HOSTNAME
        "}}}]");
    world_load_balancer(world, "db-rw", OWNED);
    world_load_balancer(world, "db", OWNED ", annotations: " ASKS_HOSTNAME);
    assert_string_equal(world_losses(world), "db-rw: " HOSTNAME);
}

TEST(a_template_of_another_kind_is_not_for_a_service)
{
#define OVERRIDE(kind) "overrides: [{kind: " kind ", metadata: {name: db" HAS_INTERNAL "}}]"
    assert_string_equal(losses_of_spec(OVERRIDE("StatefulSet")), "");
    assert_string_equal(losses_of_spec(OVERRIDE("Service")), "db: " INTERNAL);
}

TEST(what_is_switched_off_or_null_asks_for_nothing)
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
    struct intent *world = with_spec("annotations: {" AWS "intenal: 'true'}");
    world_load_balancer(world, "db", OWNED);
    assert_string_equal(world_losses(world), "db: " INTERNAL);
    assert_mentions(world_declared(world, "db").lost.items[0].fix, "spelling");
    world_load_balancer(world, "db", OWNED ", annotations: {" AWS "intenal: 'true'}");
    assert_string_equal(world_losses(world), "");
    world_load_balancer(world, "db", OWNED HAS_INTERNAL);
    assert_string_equal(world_losses(world), "");
}

TEST(an_ignored_key_is_not_lost_and_vouches_for_no_other)
{
    struct intent *world = with_spec("annotations: {" HOSTNAME ": a, " TYPE ": nlb}");
    world_load_balancer(world, "db", OWNED ", annotations: {lbdrift/ignore: '" AWS "*'}");
    assert_string_equal(world_losses(world), "");
}

TEST(a_source_is_read_up_to_its_limit_of_keys)
{
    struct buffer spec = {0};
    for (int i = 0; i <= SOURCE_MOST_ENTRIES; i++)
        buffer_printf(&spec, "external-dns.kubernetes.io/key-%d: a, ", i);
    struct intent *world =
        with_spec(arena_printf(scratch, "svc: {%s}", buffer_finish(&spec, scratch)));
    world_load_balancer(world, "db", OWNED);
    assert_int_equal(world_declared(world, "db").lost.count, SOURCE_MOST_ENTRIES);
}

TEST(status_is_never_read)
{
    struct intent *world = world_new();
    world_owner(world, "db", "{kind: Db, status: {annotations: " ASKS_INTERNAL "}}");
    world_load_balancer(world, "db", OWNED);
    assert_string_equal(world_losses(world), "");
}

static const char *losses_of_applied(const char *kind)
{
    struct intent *world = world_new();
    world_owner(world, "db",
                arena_printf(scratch,
                             "{kind: Db, metadata: {name: db, annotations: {" LAST_APPLIED_KEY
                             ": '{\"kind\":\"%s\",\"metadata\":{\"name\":\"db\"},"
                             "\"spec\":{\"serviceAnnotations\":{\"" TYPE "\":\"nlb\"}}}'}}}",
                             kind));
    world_load_balancer(world, "db", OWNED);
    return world_losses(world);
}

TEST(a_pruned_field_is_found_in_the_owners_own_last_applied_manifest)
{
    assert_string_equal(losses_of_applied("Db"), "db: " TYPE);
    assert_string_equal(losses_of_applied("Other"), "");
}

static struct intent *with_chain(int length)
{
    struct intent *world = world_new();
    for (int i = 1; i < length; i++)
        world_owner(world, arena_printf(scratch, "o%d", i),
                    arena_printf(scratch, "{metadata: {" OWNED_BY("o%d") "}}", i + 1, i + 1));
    world_owner(world, arena_printf(scratch, "o%d", length),
                "{metadata: {" OWNED_BY("o1") "}, spec: {annotations: " ASKS_NLB "}}");
    world_load_balancer(world, "db", OWNED_BY("o1"));
    return world;
}

TEST(the_chain_goes_five_steps_up_and_survives_a_cycle)
{
    assert_string_equal(world_losses(with_chain(5)), "db: " TYPE);
    assert_string_equal(world_losses(with_chain(6)), "");
}

TEST(a_named_block_wins_and_then_the_nearer_owner)
{
    struct intent *world = world_new();
    world_load_balancer(world, "db", OWNED);
    world_owner(world, "db",
                "{metadata: {" OWNED_BY("top") "}, spec: {annotations: " ASKS_NLB "}}");
    world_owner(world, "top", "{spec: {annotations: {" TYPE ": external}}}");
    assert_string_equal(world_declared(world, "db").lost.items[0].value, "nlb");
    world_owner(world, "top",
                "{spec: {a: {metadata: {name: db, annotations: {" TYPE ": external}}}}}");
    assert_string_equal(world_losses(world), "db: " TYPE);
    assert_string_equal(world_declared(world, "db").lost.items[0].value, "external");
}

TEST(a_cluster_scoped_owner_proves_nothing_from_inside_one_namespace)
{
    struct intent *world = world_new();
    world_owner(world, "db", "{metadata: {name: db}, spec: {annotations: " ASKS_NLB "}}");
    world_load_balancer(world, "db", OWNED);
    assert_string_equal(world_losses(world), "db: " TYPE);
    world->options.only_namespace = "shop";
    derived_forget(world);
    assert_string_equal(world_losses(world), "");
}

TEST(envoys_gateway_is_found_by_its_labels)
{
    struct intent *world = world_new();
    world_owner(world, "db", "{kind: GatewayClass}");
    world_owner(world, "Gateway edge/public",
                "{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, "
                "metadata: {name: public, namespace: edge" HAS_INTERNAL "}}");
    world_load_balancer(world, "envoy-b", OWNED);
    world_load_balancer(world, "envoy-a",
                        OWNED ", labels: {gateway.envoyproxy.io/owning-gateway-name: public, "
                              "gateway.envoyproxy.io/owning-gateway-namespace: edge}");
    assert_string_equal(world_losses(world), "envoy-a: " INTERNAL);
    assert_mentions(world_declared(world, "envoy-a").lost.items[0].fix,
                    "spec.infrastructure.annotations");
}

TEST(only_a_change_to_the_blocks_restarts_the_grace_period)
{
#define BORN "{metadata: {creationTimestamp: '2020-01-01T00:00:00Z'}, spec: "
    struct intent *world = world_new();
    world_load_balancer(world, "db", OWNED);
    world_owner(world, "db", BORN "{replicas: 1, annotations: " ASKS_NLB "}}");
    world_owner(world, "db", BORN "{replicas: 2, annotations: " ASKS_NLB "}}");
    assert_int_equal((long)world_declared(world, "db").changed_at, 1577836800);
    world_owner(world, "db", BORN "{replicas: 2, annotations: " ASKS_INTERNAL "}}");
    assert_true(world_declared(world, "db").changed_at > 1577836800);
}

TEST(pruning_keeps_only_the_owners_that_are_needed)
{
    struct intent *world = with_spec("annotations: " ASKS_NLB);
    world_owner(world, "unneeded", "{spec: {annotations: " ASKS_NLB "}}");
    world_load_balancer(world, "db", OWNED);
    struct map needed = {0};
    map_put(&needed, "db", world);
    owners_prune(world, &needed);
    map_free(&needed);
    assert_int_equal(world->owners.count, 1);
    assert_string_equal(world_losses(world), "db: " TYPE);
}

static uint64_t version_of(const char *metadata)
{
    return owner_version(world_yaml(arena_printf(scratch, "{metadata: {%s}}", metadata)));
}

TEST(a_new_status_is_no_new_version_but_a_new_annotation_is)
{
    uint64_t first = version_of("generation: 1, resourceVersion: '1'");
    assert_true(first == version_of("generation: 1, resourceVersion: '2'"));
    assert_true(first != version_of("generation: 2, resourceVersion: '2'"));
    assert_true(first != version_of("generation: 1, resourceVersion: '2', annotations: {a: b}"));
    assert_true(version_of("resourceVersion: '1'") != version_of("resourceVersion: '2'"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_key_is_lost_until_the_service_has_it_with_any_value),
        UNIT(the_path_picks_the_service),
        UNIT(a_component_label_and_a_list_items_name_are_words_too),
        UNIT(an_unknown_word_means_silence_and_a_misspelt_annotations_does_not),
        UNIT(a_key_on_any_addressed_service_has_arrived),
        UNIT(the_plainest_name_takes_the_loss_and_numbers_do_not_count),
        UNIT(with_no_plainest_name_it_is_unclear_and_only_explain_shows_it),
        UNIT(a_service_that_got_a_block_of_its_own_is_not_meant),
        UNIT(a_block_that_asks_for_nothing_still_shows_whose_service_it_is),
        UNIT(a_service_of_another_type_can_lose_a_key_if_it_has_a_load_balancer),
        UNIT(a_named_template_speaks_to_that_service_alone),
        UNIT(a_template_of_another_kind_is_not_for_a_service),
        UNIT(what_is_switched_off_or_null_asks_for_nothing),
        UNIT(yaml_in_a_string_is_read_unless_it_is_broken),
        UNIT(external_dns_counts_only_where_a_service_is_plainly_meant),
        UNIT(of_another_cloud_only_a_request_for_a_private_address_is_watched),
        UNIT(a_misspelt_key_counts_as_the_key_on_both_sides),
        UNIT(an_ignored_key_is_not_lost_and_vouches_for_no_other),
        UNIT(a_source_is_read_up_to_its_limit_of_keys),
        UNIT(status_is_never_read),
        UNIT(a_pruned_field_is_found_in_the_owners_own_last_applied_manifest),
        UNIT(the_chain_goes_five_steps_up_and_survives_a_cycle),
        UNIT(a_named_block_wins_and_then_the_nearer_owner),
        UNIT(a_cluster_scoped_owner_proves_nothing_from_inside_one_namespace),
        UNIT(envoys_gateway_is_found_by_its_labels),
        UNIT(only_a_change_to_the_blocks_restarts_the_grace_period),
        UNIT(pruning_keeps_only_the_owners_that_are_needed),
        UNIT(a_new_status_is_no_new_version_but_a_new_annotation_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
