#include "kube/service_record.h"

#include <string.h>

#include "lbdrift/clock.h"
#include "model/key_cache.h"

#define LAST_APPLIED "kubectl.kubernetes.io/last-applied-configuration"

typedef bool key_filter(struct kept_keys kept, const char *key);

static bool is_watched(struct kept_keys kept, const char *key)
{
    return text_starts(key, "external-dns.alpha.kubernetes.io/") ||
           text_starts(key, "external-dns.kubernetes.io/") ||
           key_is_for_a_controller(kept.catalogue, key);
}

static bool is_for_intent(struct kept_keys kept, const char *key, bool is_label)
{
    return kept.is_for_intent && kept.is_for_intent(key, is_label);
}

static bool annotation_matters(struct kept_keys kept, const char *key)
{
    /* This also keeps misspellings such as "lbdrift.io/expect", so that they can be reported. */
    return text_starts_nocase(key, "lbdrift") || is_for_intent(kept, key, false) ||
           is_watched(kept, key);
}

static bool label_matters(struct kept_keys kept, const char *key)
{
    return text_is(key, "component") || text_is(key, "app.kubernetes.io/component") ||
           is_for_intent(kept, key, true) || key_is_for_a_controller(kept.catalogue, key);
}

/* Go makes no difference between an empty field and an absent one. */
static const char *field(struct arena *arena, const cJSON *object, const char *path)
{
    return text_first(json_scalar_text(arena, json_at(object, path)), NULL);
}

static int port_number(const cJSON *object, const char *key)
{
    long number = json_long(object, key, 0);

    return number > 0 && number <= 65535 ? (int)number : 0;
}

static double time_field(const cJSON *object, const char *key)
{
    double time;

    return clock_parse(json_string(object, key), &time) ? time : 0;
}

static struct pairs take_pairs(struct arena *arena, const cJSON *map, key_filter *matters,
                               struct kept_keys kept)
{
    struct pairs pairs = {0};

    JSON_EACH (item, map) {
        if (!item->string || !matters(kept, item->string))
            continue;
        const char *value = json_scalar_text(arena, item);
        if (value)
            pairs_add(arena, &pairs, item->string, value);
    }
    return pairs;
}

static struct strings take_strings(struct arena *arena, const cJSON *array)
{
    struct strings strings = {0};

    JSON_EACH (item, array) {
        if (cJSON_IsString(item))
            strings_add(arena, &strings, item->valuestring);
    }
    return strings;
}

/* kubectl writes "annotations":{} into most manifests, which then need no parsing. */
static bool may_have_annotations(const char *manifest)
{
    static const char key[] = "\"annotations\"";

    for (const char *at = strstr(manifest, key); at; at = strstr(at + 1, key)) {
        if (!text_starts(at + strlen(key), ":{}"))
            return true;
    }
    return false;
}

static struct pairs take_applied(struct arena *arena, const char *manifest, const char *name,
                                 bool has_ranges, struct kept_keys kept)
{
    struct pairs applied = {0};
    struct error unreadable;

    bool lost_ranges = !has_ranges && text_has(manifest, SOURCE_RANGES_FIELD);
    if (!manifest || (!may_have_annotations(manifest) && !lost_ranges))
        return applied;
    cJSON *json = json_parse(manifest, strlen(manifest), &unreadable);
    if (text_is(json_string(json, "kind"), "Service") &&
        text_is(json_string(json, "metadata.name"), name)) {
        applied = take_pairs(arena, json_at(json, "metadata.annotations"), is_watched, kept);
        struct strings ranges = take_strings(arena, json_at(json, "spec." SOURCE_RANGES_FIELD));
        if (lost_ranges && ranges.count)
            pairs_add(arena, &applied, SOURCE_RANGES_FIELD, strings_join(arena, ranges, ","));
    }
    for (unsigned i = 0; i < applied.count; i++) {
        applied.items[i].key = arena_strdup(arena, applied.items[i].key);
        applied.items[i].value = arena_strdup(arena, applied.items[i].value);
    }
    cJSON_Delete(json);
    return applied;
}

static void take_times(struct service *service, const cJSON *metadata)
{
    service->created_at = time_field(metadata, "creationTimestamp");
    service->deleted_at = time_field(metadata, "deletionTimestamp");
    service->changed_at = service->created_at;
    JSON_EACH (entry, json_get(metadata, "managedFields")) {
        bool is_status = text_is(json_string(entry, "subresource"), "status");
        double *newest = is_status ? &service->status_changed_at : &service->changed_at;
        double time = time_field(entry, "time");
        if (time > *newest)
            *newest = time;
    }
}

static void take_metadata(struct arena *arena, struct service *service, const cJSON *metadata,
                          struct kept_keys kept)
{
    const cJSON *annotations = json_get(metadata, "annotations");
    const char *manifest = cJSON_GetStringValue(json_get(annotations, LAST_APPLIED));

    service->namespace = field(arena, metadata, "namespace");
    service->uid = field(arena, metadata, "uid");
    service->annotations = take_pairs(arena, annotations, annotation_matters, kept);
    service->labels = take_pairs(arena, json_get(metadata, "labels"), label_matters, kept);
    service->applied =
        take_applied(arena, manifest, service->name, service->source_ranges.count > 0, kept);
    service->finalizers = take_strings(arena, json_get(metadata, "finalizers"));
    JSON_EACH (item, json_get(metadata, "ownerReferences")) {
        struct owner_reference owner = {
            .api_version = field(arena, item, "apiVersion"),
            .kind = field(arena, item, "kind"),
            .name = field(arena, item, "name"),
            .uid = field(arena, item, "uid"),
        };
        if (owner.api_version && owner.kind && owner.name)
            *LIST_PUSH(arena, &service->owners) = owner;
    }
    take_times(service, metadata);
}

static struct service_port take_port(struct arena *arena, const cJSON *json)
{
    const char *protocol = field(arena, json, "protocol");
    const char *target_name = json_string(json, "targetPort");
    struct service_port port = {
        .name = field(arena, json, "name"),
        .protocol = text_first(protocol, "TCP"),
        .app_protocol = field(arena, json, "appProtocol"),
        .target_name = text_first(target_name, NULL),
        .port = port_number(json, "port"),
        .node_port = port_number(json, "nodePort"),
    };

    if (!port.target_name) {
        int target = port_number(json, "targetPort");
        port.target_port = target ? target : port.port;
    }
    return port;
}

static enum service_type take_type(const char *type)
{
    if (!type || text_is(type, "ClusterIP"))
        return SERVICE_CLUSTER_IP;
    if (text_is(type, "NodePort"))
        return SERVICE_NODE_PORT;
    return text_is(type, "LoadBalancer") ? SERVICE_LOAD_BALANCER : SERVICE_OTHER;
}

static void take_families(struct arena *arena, struct service *service, const cJSON *spec)
{
    struct strings families = take_strings(arena, json_get(spec, "ipFamilies"));
    bool both = text_is(json_string(spec, "ipFamilyPolicy"), "RequireDualStack");

    service->requires_dual_stack = both;
    service->ipv4 = both || families.count == 0 || strings_have(families, "IPv4");
    service->ipv6 = both || strings_have(families, "IPv6");
    service->ipv6_first = families.count > 0 && text_is(families.items[0], "IPv6");
}

/* Ports are kept only for these Services. Most Services have no load balancer, and ports would be a
 * fifth of their records' size. */
static bool may_have_load_balancer(const struct service *service, struct kept_keys kept)
{
    for (unsigned i = 0; i < service->annotations.count; i++)
        if (key_is_for_a_controller(kept.catalogue, service->annotations.items[i].key))
            return true;
    return service->type == SERVICE_LOAD_BALANCER || service->finalizers.count;
}

static void take_spec(struct arena *arena, struct service *service, const cJSON *spec,
                      struct kept_keys kept)
{
    service->type = take_type(field(arena, spec, "type"));
    service->load_balancer_class = field(arena, spec, "loadBalancerClass");
    service->load_balancer_ip = field(arena, spec, "loadBalancerIP");
    service->health_check_node_port = port_number(spec, "healthCheckNodePort");
    service->local_traffic = text_is(json_string(spec, "externalTrafficPolicy"), "Local");
    service->client_ip_affinity = text_is(json_string(spec, "sessionAffinity"), "ClientIP");
    service->has_external_ips = json_first(json_get(spec, "externalIPs")) != NULL;
    service->no_node_ports = !json_bool(spec, "allocateLoadBalancerNodePorts", true);
    take_families(arena, service, spec);
    JSON_EACH (item, may_have_load_balancer(service, kept) ? json_get(spec, "ports") : NULL) {
        if (cJSON_IsObject(item))
            *LIST_PUSH(arena, &service->ports) = take_port(arena, item);
    }
}

static void take_addresses(struct arena *arena, struct service *service, const cJSON *ingresses)
{
    JSON_EACH (ingress, ingresses) {
        const char *ip = field(arena, ingress, "ip"), *host = field(arena, ingress, "hostname");

        if (ip)
            strings_add(arena, &service->addresses, ip);
        if (host)
            strings_add(arena, &service->addresses, host);
    }
}

struct service *service_parse(struct arena *arena, const cJSON *json, struct kept_keys kept)
{
    const cJSON *metadata = json_get(json, "metadata");
    const char *name = field(arena, metadata, "name");

    if (!name)
        return NULL;
    struct service *service = ARENA_NEW(arena, struct service);
    service->name = name;
    service->source_ranges = take_strings(arena, json_at(json, "spec." SOURCE_RANGES_FIELD));
    take_metadata(arena, service, metadata, kept);
    take_spec(arena, service, json_get(json, "spec"), kept);
    take_addresses(arena, service, json_at(json, "status.loadBalancer.ingress"));
    return service;
}
