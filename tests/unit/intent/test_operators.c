#include "intent/fake_intent.h"

#define RANGES_KEY "service.beta.kubernetes.io/load-balancer-source-ranges"

static void add_owner(struct intent *intent, const char *key, const char *group, const char *kind,
                      const char *metadata, const char *spec)
{
    fake_owner(
        intent, key,
        arena_printf(scratch,
                     "{apiVersion: %s/v1, kind: %s, metadata: {namespace: shop, %s}, spec: {%s}}",
                     group, kind, metadata, spec));
}

TEST(strimzis_broker_blocks_are_for_that_listeners_brokers)
{
    struct intent *intent = fake_intent();
    add_owner(intent, "pool", "kafka.strimzi.io", "KafkaNodePool",
              "name: pool, labels: {strimzi.io/cluster: bus}", "");
    add_owner(intent, "Kafka shop/bus", "kafka.strimzi.io", "Kafka",
              "name: bus, annotations: " ASKS_HOSTNAME,
              "kafka: {listeners: [{name: other}, {name: external, port: 9094, configuration: "
              "{perBrokerAnnotationsTemplate: " ASKS_NLB ", "
              "brokers: [{broker: 1, annotations: " ASKS_INTERNAL "}]}}]}");
    fake_load_balancer(intent, "bus-pool-0", OWNED_BY("pool"));
    fake_load_balancer(intent, "bus-pool-1", OWNED_BY("pool"));
    fake_load_balancer(intent, "bus-pool-other-1", OWNED_BY("pool"));
    assert_string_equal(all_losses(intent), "bus-pool-0: " TYPE "; bus-pool-1: " INTERNAL);
}

TEST(perconas_expose_fields_pick_their_services)
{
    struct intent *intent = fake_intent();
    add_owner(intent, "db", "pxc.percona.com", "PerconaXtraDBCluster", "name: db",
              "haproxy: {exposePrimary: {annotations: " ASKS_NLB "}, "
              "exposeReplicas: {annotations: " ASKS_INTERNAL "}}");
    fake_load_balancer(intent, "db-haproxy", OWNED_BY("db"));
    fake_load_balancer(intent, "db-haproxy-replicas", OWNED_BY("db"));
    assert_string_equal(all_losses(intent), "db-haproxy-replicas: " INTERNAL "; db-haproxy: " TYPE);
}

TEST(kuberays_head_service_has_to_be_recreated)
{
    struct intent *intent = fake_intent();
    add_owner(intent, "ray", "ray.io", "RayCluster", "name: ray",
              "headGroupSpec: {headService: {metadata: {annotations: " ASKS_NLB "}}}");
    fake_load_balancer(intent, "ray-head-svc", OWNED_BY("ray"));
    assert_true(fix_has(declared_for(intent, "ray-head-svc").lost.items[0].fix, STEP_RECREATE));
}

TEST(a_gateways_envoy_proxy_replaces_that_of_its_class)
{
#define PROXY(name)                                                                                \
    "parametersRef: {group: gateway.envoyproxy.io, kind: EnvoyProxy, namespace: shop, name: " name \
    "}"
#define SERVICE(settings) "provider: {kubernetes: {envoyService: {" settings "}}}"
#define OF_GATEWAY(name)                                                                           \
    OWNED_BY("class")                                                                              \
    ", labels: {gateway.envoyproxy.io/owning-gateway-namespace: shop, "                            \
    "gateway.envoyproxy.io/owning-gateway-name: " name "}"
    struct intent *intent = fake_intent();
    const char *api = "gateway.networking.k8s.io", *envoy = "gateway.envoyproxy.io";
    add_owner(intent, "class", api, "GatewayClass", "name: class", PROXY("shared"));
    add_owner(intent, "Gateway shop/a", api, "Gateway", "name: a", "");
    add_owner(intent, "Gateway shop/b", api, "Gateway", "name: b",
              "infrastructure: {" PROXY("own") "}");
    add_owner(intent, "EnvoyProxy shop/shared", envoy, "EnvoyProxy", "name: shared",
              SERVICE("annotations: " ASKS_NLB));
    add_owner(intent, "EnvoyProxy shop/own", envoy, "EnvoyProxy", "name: own",
              SERVICE("loadBalancerSourceRanges: [10.0.0.0/8]"));
    fake_load_balancer(intent, "envoy-a", OF_GATEWAY("a"));
    fake_load_balancer(intent, "envoy-b", OF_GATEWAY("b"));
    assert_string_equal(all_losses(intent), "envoy-a: " TYPE "; envoy-b: " RANGES_KEY);
}

TEST(an_nginx_proxys_blocks_are_for_its_gateways_service)
{
    struct intent *intent = fake_intent();
    add_owner(
        intent, "edge", "gateway.networking.k8s.io", "Gateway", "name: edge",
        "infrastructure: {parametersRef: {group: gateway.nginx.org, kind: NginxProxy, name: own}}");
    add_owner(intent, "NginxProxy shop/own", "gateway.nginx.org", "NginxProxy", "name: own",
              "kubernetes: {service: {patches: [{value: {metadata: {annotations: " ASKS_NLB
              "}}}]}, "
              "deployment: {patches: [{value: {metadata: {annotations: " ASKS_INTERNAL "}}}]}}");
    fake_load_balancer(intent, "edge-nginx", OWNED_BY("edge"));
    assert_string_equal(all_losses(intent), "edge-nginx: " TYPE);
}

TEST(a_ray_services_fields_pick_the_head_or_the_serve_service)
{
    struct intent *intent = fake_intent();
    add_owner(intent, "llm", "ray.io", "RayService", "name: llm",
              "serveService: {metadata: {annotations: " ASKS_NLB "}}, rayClusterConfig: "
              "{headGroupSpec: {headService: {metadata: {annotations: " ASKS_INTERNAL "}}}}");
    fake_load_balancer(intent, "llm-head-svc", OWNED_BY("llm"));
    fake_load_balancer(intent, "llm-serve-svc", OWNED_BY("llm"));
    assert_string_equal(all_losses(intent), "llm-head-svc: " INTERNAL "; llm-serve-svc: " TYPE);
}

TEST(perconas_mongodb_tells_replica_sets_from_mongos)
{
    struct intent *intent = fake_intent();
    add_owner(intent, "db", "psmdb.percona.com", "PerconaServerMongoDB", "name: db",
              "replsets: [{name: rs0, expose: {enabled: true, annotations: " ASKS_NLB "}}, "
              "{name: rs1, expose: {enabled: false, annotations: " ASKS_NLB "}}], "
              "sharding: {mongos: {expose: {annotations: " ASKS_INTERNAL "}}}");
    fake_load_balancer(intent, "db-mongos", OWNED_BY("db"));
    fake_load_balancer(intent, "db-rs0-0", OWNED_BY("db"));
    fake_load_balancer(intent, "db-rs0-1", OWNED_BY("db"));
    fake_load_balancer(intent, "db-rs1-0", OWNED_BY("db"));
    assert_string_equal(all_losses(intent),
                        "db-mongos: " INTERNAL "; db-rs0-0: " TYPE "; db-rs0-1: " TYPE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(strimzis_broker_blocks_are_for_that_listeners_brokers),
        UNIT(perconas_expose_fields_pick_their_services),
        UNIT(kuberays_head_service_has_to_be_recreated),
        UNIT(a_gateways_envoy_proxy_replaces_that_of_its_class),
        UNIT(an_nginx_proxys_blocks_are_for_its_gateways_service),
        UNIT(a_ray_services_fields_pick_the_head_or_the_serve_service),
        UNIT(perconas_mongodb_tells_replica_sets_from_mongos),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
