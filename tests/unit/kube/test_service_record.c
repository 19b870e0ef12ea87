#include <stdio.h>
#include <string.h>

#include "intent/intent.h"
#include "kube/service_record.h"
#include "lbdrift/clock.h"
#include "lbdrift/memory.h"
#include "lbdrift/yaml.h"
#include "model/key_cache.h"
#include "unit.h"

#define TYPE "service.example.com/load-balancer-type"
#define APPLIED "kubectl.kubernetes.io/last-applied-configuration"

static const struct annotation_spec rows[] = {{.key = TYPE, .syntax = &syntax_text}};
static const struct controller controller = {.specs = rows, .spec_count = 1};
static const struct catalogue catalogue = {
    .controllers = (const struct controller *const[]){&controller, NULL},
    .prefixes = (const char *const[]){"service.example.com/", NULL},
};

static const char live[] =
    "metadata:\n"
    "  name: web\n"
    "  namespace: shop\n"
    "  uid: u-1\n"
    "  creationTimestamp: '2024-01-01T00:00:00Z'\n"
    "  deletionTimestamp: '2024-06-01T00:00:00Z'\n"
    "  finalizers: [cleanup]\n"
    "  ownerReferences: [{apiVersion: shop.io/v1, kind: Store, name: main, uid: u-2}]\n"
    "  labels: {component: front}\n"
    "  annotations:\n"
    "    " TYPE ": nlb\n"
    "    " APPLIED ": '{\"kind\":\"Service\",\"metadata\":{\"name\":\"web\",\"annotations\":"
    "{\"" TYPE "\":\"old\",\"note\":\"x\"}}}'\n"
    "  managedFields:\n"
    "  - {time: '2024-03-01T00:00:00Z'}\n"
    "  - {time: '2024-02-01T00:00:00Z'}\n"
    "  - {time: '2024-04-01T00:00:00Z', subresource: status}\n"
    "spec:\n"
    "  type: LoadBalancer\n"
    "  loadBalancerClass: example.com/lb\n"
    "  loadBalancerIP: 192.0.2.1\n"
    "  loadBalancerSourceRanges: [10.0.0.0/8]\n"
    "  externalTrafficPolicy: Local\n"
    "  healthCheckNodePort: 31000\n"
    "  sessionAffinity: ClientIP\n"
    "  allocateLoadBalancerNodePorts: false\n"
    "  ipFamilyPolicy: RequireDualStack\n"
    "  ipFamilies: [IPv6, IPv4]\n"
    "  ports:\n"
    "  - {name: dns, protocol: UDP, port: 53, targetPort: 5353, nodePort: 30053}\n"
    "  - {port: 80, targetPort: plain, appProtocol: http}\n"
    "status: {loadBalancer: {ingress: [{ip: 192.0.2.2, hostname: lb.example.com}]}}\n";

/* The tree and the first record are freed, so ASan sees whatever the copy borrows. */
static struct service *parse(const char *text)
{
    struct arena *arena = arena_new();
    struct error err = {0};
    cJSON *json = yaml_parse("service", text, &err);

    assert_string_equal(err.text, "");
    struct service *service =
        service_parse(arena, json, (struct kept_keys){&catalogue, intent_needs_key});
    service = service ? service_copy(scratch, service) : NULL;
    cJSON_Delete(json);
    arena_free(arena);
    return service;
}

static struct service *parse_live_with(const char *old, const char *new)
{
    const char *at = strstr(live, old);

    assert_non_null(at);
    return parse(arena_printf(scratch, "%.*s%s%s", (int)(at - live), live, new, at + strlen(old)));
}

static const char *keys_of(struct pairs pairs)
{
    struct strings keys = {0};

    for (unsigned i = 0; i < pairs.count; i++)
        strings_add(scratch, &keys, pairs.items[i].key);
    return strings_join(scratch, keys, " ");
}

TEST(a_live_service_is_read_whole)
{
    const struct service *web = parse(live);
    const struct service_port *dns = &web->ports.items[0], *http = &web->ports.items[1];

    assert_string_equal(web->namespace, "shop");
    assert_string_equal(web->owners.items[0].api_version, "shop.io/v1");
    assert_string_equal(web->load_balancer_class, "example.com/lb");
    assert_string_equal(web->load_balancer_ip, "192.0.2.1");
    assert_string_equal(strings_join(scratch, web->addresses, " "), "192.0.2.2 lb.example.com");
    assert_string_equal(clock_format(scratch, web->deleted_at), "2024-06-01T00:00:00Z");
    assert_int_equal(web->type, SERVICE_LOAD_BALANCER);
    assert_int_equal(web->health_check_node_port, 31000);
    assert_true(web->ipv4 && web->ipv6 && web->ipv6_first && web->requires_dual_stack);
    assert_true(web->local_traffic && web->client_ip_affinity && web->no_node_ports);
    assert_true(dns->port == 53 && dns->target_port == 5353 && dns->node_port == 30053);
    assert_string_equal(dns->protocol, "UDP");
    assert_int_equal(http->target_port, 0);
    assert_string_equal(http->target_name, "plain");
}

TEST(a_write_to_the_status_is_no_change)
{
    assert_string_equal(clock_format(scratch, parse(live)->changed_at), "2024-03-01T00:00:00Z");
    assert_string_equal(clock_format(scratch, parse_live_with("managedFields", "x")->changed_at),
                        "2024-01-01T00:00:00Z");
}

TEST(a_manifest_gets_the_defaults_of_the_server)
{
    const struct service *web =
        parse("{metadata: {name: web, annotations: {" TYPE ": True, lbdrift/ignore: null}},"
              " spec: {loadBalancerIP: '', ports: [{port: 80}]}}");

    assert_null(web->namespace);
    assert_null(web->load_balancer_ip);
    assert_int_equal(web->type, SERVICE_CLUSTER_IP);
    assert_true(web->ipv4 && !web->ipv6 && !web->no_node_ports);
    assert_string_equal(web->ports.items[0].protocol, "TCP");
    assert_int_equal(web->ports.items[0].target_port, 80);
    assert_string_equal(keys_of(web->annotations), TYPE);
    assert_string_equal(pairs_get(web->annotations, TYPE), "True");
    assert_null(parse("{metadata: {generateName: web-}}"));
}

TEST(only_keys_that_matter_are_kept)
{
    static const char keys[] =
        "{" TYPE ": a, service: b, networking.gke.io/load-balancer-type: c, note: d,"
        " LBDrift.io/expect: e, meta.helm.sh/release-name: f, external-dns.kubernetes.io/ttl: g,"
        " external-dns.alpha.kubernetes.io/ttl: h, app.kubernetes.io/component: i,"
        " app.kubernetes.io/name: j, gateway.envoyproxy.io/owning-gateway-name: k}";
    const struct service *web = parse(
        arena_printf(scratch, "metadata: {name: web, annotations: %s, labels: %s}", keys, keys));

    assert_string_equal(keys_of(web->annotations),
                        TYPE " service networking.gke.io/load-balancer-type LBDrift.io/expect"
                             " meta.helm.sh/release-name external-dns.kubernetes.io/ttl"
                             " external-dns.alpha.kubernetes.io/ttl");
    assert_string_equal(keys_of(web->labels), TYPE " service networking.gke.io/load-balancer-type"
                                                   " app.kubernetes.io/component"
                                                   " gateway.envoyproxy.io/owning-gateway-name");
}

TEST(the_key_cache_is_correct_for_another_catalogue_and_for_many_keys)
{
    const struct catalogue other = {
        .controllers = (const struct controller *const[]){NULL},
        .prefixes = (const char *const[]){NULL},
    };

    for (unsigned i = 0; i < 1000; i++) {
        assert_false(key_is_for_a_controller(&catalogue, arena_printf(scratch, "note-%u", i)));
        assert_true(key_is_for_a_controller(&catalogue, TYPE));
    }
    assert_false(key_is_for_a_controller(&other, TYPE));
}

TEST(a_last_applied_manifest_counts_only_if_it_is_the_services_own)
{
    assert_string_equal(keys_of(parse(live)->applied), TYPE);
    assert_string_equal(pairs_get(parse(live)->applied, TYPE), "old");
    assert_int_equal(parse_live_with("\"Service\"", "\"Store\"")->applied.count, 0);
    assert_int_equal(parse_live_with("\"web\"", "\"other\"")->applied.count, 0);
    assert_int_equal(parse_live_with("}}}'", "'")->applied.count, 0);
}

TEST(records_differ_after_any_edit_except_to_changed_at)
{
    static const struct pair edits[] = {
        {"name: web", "name: x"},
        {"shop", "x"},
        {"u-1", "x"},
        {"2024-01", "2023-01"},
        {"2024-06", "2024-07"},
        {"cleanup", "x"},
        {"shop.io", "x"},
        {"Store", "x"},
        {"main", "x"},
        {"u-2", "x"},
        {"front", "x"},
        {"nlb", "x"},
        {"old", "x"},
        {"LoadBalancer", "NodePort"},
        {"example.com/lb", "x"},
        {"192.0.2.1", "x"},
        {"10.0.0.0/8", ""},
        {"Local", "Cluster"},
        {"31000", "1"},
        {"ClientIP", "None"},
        {"false", "true"},
        {"Require", "Prefer"},
        {"IPv6, IPv4", "IPv4, IPv6"},
        {"dns", "x"},
        {"UDP", "TCP"},
        {"port: 53", "port: 1"},
        {"5353", "1"},
        {"30053", "1"},
        {"plain", "x"},
        {"http", "x"},
        {"192.0.2.2", "x"},
    };

    for (size_t i = 0; i < COUNT_OF(edits); i++)
        if (service_equal(parse(live), parse_live_with(edits[i].key, edits[i].value)))
            fail_msg("a change of %s goes unnoticed", edits[i].key);
    assert_true(service_equal(parse(live), parse_live_with("2024-03", "2024-05")));
}

TEST(kept_services_share_what_repeats_and_outlive_each_other)
{
    const struct service *first = service_keep(parse(live));
    const struct service *second = service_keep(parse_live_with("u-1", "u-3"));

    assert_true(service_equal(first, parse(live)));
    assert_ptr_equal(first->namespace, second->namespace);
    assert_ptr_equal(first->annotations.items[0].key, second->applied.items[0].key);
    assert_ptr_equal(first->ports.items[0].protocol, second->ports.items[0].protocol);
    assert_ptr_equal(first->finalizers.items[0], second->finalizers.items[0]);
    assert_ptr_equal(first->owners.items[0].kind, second->owners.items[0].kind);
    service_release(first);
    assert_true(service_equal(second, parse_live_with("u-1", "u-3")));
    service_release(second);
    service_release(NULL);
}

#ifdef LBDRIFT_SANITIZE
size_t heap_in_use(void) __asm__("__sanitizer_get_current_allocated_bytes");
#else
#include <malloc.h>
static size_t heap_in_use(void)
{
    return mallinfo2().uordblks;
}
#endif

TEST(updates_with_new_texts_do_not_grow_the_heap)
{
    struct service *web = parse(live);
    const struct service *kept = service_keep(web);
    size_t before = heap_in_use();
    char value[16];

    web->annotations.items[0].value = value;
    for (unsigned i = 0; i < 20000; i++) {
        snprintf(value, sizeof value, "%u", i);
        const struct service *next = service_keep(web);
        service_release(kept);
        kept = next;
    }
    assert_true(heap_in_use() < before + 8192);
    service_release(kept);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_live_service_is_read_whole),
        UNIT(a_write_to_the_status_is_no_change),
        UNIT(a_manifest_gets_the_defaults_of_the_server),
        UNIT(only_keys_that_matter_are_kept),
        UNIT(the_key_cache_is_correct_for_another_catalogue_and_for_many_keys),
        UNIT(a_last_applied_manifest_counts_only_if_it_is_the_services_own),
        UNIT(records_differ_after_any_edit_except_to_changed_at),
        UNIT(kept_services_share_what_repeats_and_outlive_each_other),
        UNIT(updates_with_new_texts_do_not_grow_the_heap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
