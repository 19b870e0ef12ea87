#include "manifest/operators.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "lbdrift/memory.h"
#include "manifest/strimzi.h"

#define OWN "metadata.annotations"
#define NOT_COPIED "the operator does not copy its resource's annotations to the Service"
#define STACKABLE "listeners.stackable.tech"
#define STRIMZI "kafka.strimzi.io"
#define ENVOY "gateway.envoyproxy.io"
#define NGINX "gateway.nginx.org"
#define GATEWAY_API "gateway.networking.k8s.io"

/* An override applies only if it has the apiVersion, kind, name and namespace of the Service. The
 * namespaces can be compared only if the Listener states its own. */
static bool override_cannot_match(const cJSON *listener, const char *path)
{
    const char *bracket = strchr(path, '[');
    const cJSON *override = bracket ? cJSON_GetArrayItem(json_at(listener, "spec.objectOverrides"),
                                                         (int)strtol(bracket + 1, NULL, 10))
                                    : NULL;
    const char *namespace = json_string(override, "metadata.namespace");
    const char *own = json_string(listener, "metadata.namespace");
    return !text_is(json_string(override, "apiVersion"), "v1") ||
           !text_is(json_string(override, "kind"), "Service") ||
           !text_is(json_string(override, "metadata.name"),
                    json_string(listener, "metadata.name")) ||
           !namespace || (own && !text_is(namespace, own));
}

static bool has_infrastructure_annotations(const cJSON *gateway, const char *path)
{
    (void)path;
    return json_first(json_at(gateway, "spec.infrastructure.annotations"));
}

static const struct known_operator operators[] = {
    {"kubeless.io",
     "Function",
     "put the annotation on the Service itself with kubectl annotate, which Kubeless leaves alone",
     {NULL},
     {{"spec.service*", "Kubeless never forwards it: spec.service is a bare ServiceSpec"},
      {OWN, "Kubeless never forwards a Function's annotations to its Service"}},
     .needs_live_annotation = true},
    {"awx.ansible.com",
     "AWX",
     "move the annotation to spec.service_annotations, which is YAML inside a string",
     {"spec.service_annotations"},
     {{OWN, NOT_COPIED},
      {"spec.annotations", "the operator puts spec.annotations on the Pods"},
      {"spec.loadbalancer_annotations",
       "the operator stopped reading spec.loadbalancer_annotations in February 2022"}}},
    {STACKABLE,
     "Listener",
     "put the annotation in the ListenerClass's spec.serviceAnnotations, or (from release 26.3) in "
     "an entry of the Listener's spec.objectOverrides that has the Service's apiVersion, kind, "
     "name and namespace",
     {NULL},
     {{OWN, NOT_COPIED},
      {"spec.serviceAnnotations", "a Listener has no field spec.serviceAnnotations"},
      {"spec.objectOverrides*",
       "the operator skips an override unless its apiVersion, kind, name and namespace are all "
       "the Service's, and reads none before release 26.3",
       override_cannot_match}}},
    {STACKABLE,
     "ListenerClass",
     "move the annotation to the ListenerClass's spec.serviceAnnotations (from release 24.11)",
     {"spec.serviceAnnotations", "spec.serviceOverrides.metadata.annotations"},
     {{OWN, NOT_COPIED}}},
    {"rabbitmq.com",
     "RabbitmqCluster",
     "move the annotation to spec.service.annotations",
     {"spec.service.annotations", "spec.override.service.metadata.annotations"},
     {{OWN, "the operator does not copy annotations whose keys contain kubernetes.io or k8s.io"}}},
    {"elasticsearch.k8s.elastic.co",
     "Elasticsearch",
     "move the annotation to spec.http.service.metadata.annotations or "
     "spec.transport.service.metadata.annotations, whichever is this Service's",
     {"spec.http.service.metadata.annotations", "spec.transport.service.metadata.annotations"}},
    {"postgresql.cnpg.io",
     "Cluster",
     "move the annotation to serviceTemplate.metadata.annotations in this Service's entry of "
     "spec.managed.services.additional",
     {"spec.managed.services.additional*.serviceTemplate.metadata.annotations"}},
    {STRIMZI,
     "Kafka",
     "move the annotation to the listener's configuration in spec.kafka.listeners: "
     "bootstrap.annotations, or for the brokers brokers[].annotations or "
     "perBrokerAnnotationsTemplate",
     {"spec.kafka.listeners*.configuration.bootstrap.annotations",
      "spec.kafka.listeners*.configuration.brokers*.annotations",
      "spec.kafka.listeners*.configuration.perBrokerAnnotationsTemplate",
      "spec.kafka.template.externalBootstrapService.metadata.annotations",
      "spec.kafka.template.perPodService.metadata.annotations"},
     {{"spec.template.*", "a Kafka has no spec.template: the operator reads spec.kafka.template"}},
     .numbered_path = "*perPodService*"},
    {STRIMZI,
     "KafkaNodePool",
     "move the annotation to the listener's configuration in the Kafka's spec.kafka.listeners: "
     "brokers[].annotations or perBrokerAnnotationsTemplate",
     {"spec.template.perPodService.metadata.annotations"},
     .numbered_path = "*perPodService*"},
    {GATEWAY_API,
     "Gateway",
     "move the annotation to spec.infrastructure.annotations",
     {"spec.infrastructure.annotations"},
     {{OWN,
       "Istio copies a Gateway's own annotations only while spec.infrastructure.annotations is "
       "unset, and Envoy Gateway and NGINX Gateway Fabric never do",
       has_infrastructure_annotations}}},
    {GATEWAY_API, "GatewayClass",
     "move the annotation to spec.infrastructure.annotations of the Gateway"},
    {ENVOY,
     "EnvoyProxy",
     "move the annotation to spec.provider.kubernetes.envoyService.annotations",
     {"spec.provider.kubernetes.envoyService.*"},
     {{OWN, NOT_COPIED},
      {"spec.provider.kubernetes.envoyD*", "that field is for the proxy's workload and its Pods"}},
     .shared_path = "spec.provider.kubernetes.*"},
    {NGINX,
     "NginxProxy",
     "move the annotation to spec.infrastructure.annotations of the Gateway, or to a patch in "
     "spec.kubernetes.service.patches",
     {"spec.kubernetes.service.patches*.value.metadata.annotations"},
     {{OWN, NOT_COPIED},
      {"spec.kubernetes.service.annotations",
       "an NginxProxy has no field for a Service's annotations"}},
     .shared_path = "spec.kubernetes.service.*"},
    {"ray.io",
     "RayCluster",
     "move the annotation to spec.headServiceAnnotations",
     {"spec.headServiceAnnotations", "spec.headGroupSpec.headService.metadata.annotations"},
     {{OWN, NOT_COPIED}, {"spec.headGroupSpec.template.*", "that field is for the head's Pod"}},
     .filler_words = "group",
     .never_updates = true},
    {"ray.io",
     "RayService",
     "move the annotation to spec.serveService.metadata.annotations, or for the head to "
     "spec.rayClusterConfig.headGroupSpec.headService.metadata.annotations",
     {"spec.serveService.metadata.annotations",
      "spec.rayClusterConfig.headGroupSpec.headService.metadata.annotations"},
     {{OWN, NOT_COPIED}},
     .filler_words = "ray cluster group"},
    {"pxc.percona.com",
     "PerconaXtraDBCluster",
     "move the annotation to the annotations of spec.haproxy.exposePrimary, "
     "spec.haproxy.exposeReplicas, spec.proxysql.expose or spec.pxc.expose, whichever is this "
     "Service's",
     {"spec.haproxy.exposePrimary.annotations", "spec.haproxy.exposeReplicas.annotations",
      "spec.proxysql.expose.annotations", "spec.pxc.expose.annotations"},
     {{OWN, NOT_COPIED},
      {"spec.haproxy.annotations", "that field is for the Pods"},
      {"spec.proxysql.annotations", "that field is for the Pods"}},
     .filler_words = "expose primary"},
    {"psmdb.percona.com",
     "PerconaServerMongoDB",
     "move the annotation to expose.annotations, in the Service's entry of spec.replsets or in "
     "spec.sharding.mongos",
     {"spec.replsets*.expose.annotations", "spec.sharding.mongos.expose.annotations"},
     {{OWN, NOT_COPIED}},
     .filler_words = "expose replsets sharding"},
};

const struct known_operator *operator_find(const char *api_version, const char *kind)
{
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (text_is(kind, operators[i].kind) && text_starts(api_version, operators[i].group) &&
            api_version[strlen(operators[i].group)] == '/')
            return &operators[i];
    return NULL;
}

static bool is_kind(const struct known_operator *known, const char *group, const char *kind)
{
    return known && text_is(known->group, group) && text_is(known->kind, kind);
}

static bool fits(const char *glob, const char *path)
{
    return glob && fnmatch(glob, path, 0) == 0;
}

static const char *without_words(struct arena *arena, const char *words, const char *fillers)
{
    struct strings all = text_split(arena, words, " "), unwanted = text_split(arena, fillers, " ");
    struct strings rest = {0};
    for (unsigned i = 0; i < all.count; i++)
        if (!strings_have(unwanted, all.items[i]))
            strings_add(arena, &rest, all.items[i]);
    return strings_join(arena, rest, " ");
}

void operator_address_blocks(struct arena *arena, const struct known_operator *known,
                             const cJSON *object, struct block_set *set, bool by_name)
{
    if (!known)
        return;
    bool is_kafka = is_kind(known, STRIMZI, "Kafka");
    unsigned kept = 0;
    for (unsigned i = 0; i < set->blocks.count; i++) {
        struct block block = set->blocks.items[i];
        block.numbered = fits(known->numbered_path, block.path);
        if (fits(known->shared_path, block.path))
            block.name_glob = "*";
        if (known->filler_words)
            block.words = without_words(arena, block.words, known->filler_words);
        if (is_kafka && !block.applied)
            strimzi_address_brokers(arena, object, &block);
        if (!is_kafka || !by_name || block.name_glob)
            set->blocks.items[kept++] = block;
    }
    set->blocks.count = kept;
}

bool operator_forwards(const struct known_operator *known, const char *path)
{
    for (size_t i = 0; known && i < COUNT_OF(known->forwarded_paths) && known->forwarded_paths[i];
         i++)
        if (fnmatch(known->forwarded_paths[i], path, 0) == 0)
            return true;
    return false;
}

const struct ignored_path *operator_ignored_path(const struct known_operator *known,
                                                 const char *path)
{
    for (size_t i = 0; known && i < COUNT_OF(known->ignored_paths) && known->ignored_paths[i].path;
         i++)
        if (fnmatch(known->ignored_paths[i].path, path, 0) == 0)
            return &known->ignored_paths[i];
    return NULL;
}

/* Envoy Gateway's Services are owned by the GatewayClass, and name their Gateway in labels. */
bool operator_link_of_service(const struct service *service, struct owner_link *link)
{
    *link = (struct owner_link){
        .api_version = GATEWAY_API "/v1",
        .kind = "Gateway",
        .namespace = pairs_get(service->labels, "gateway.envoyproxy.io/owning-gateway-namespace"),
        .name = pairs_get(service->labels, "gateway.envoyproxy.io/owning-gateway-name"),
    };
    for (unsigned i = 0; i < service->owners.count; i++)
        if (text_is(service->owners.items[i].kind, link->kind))
            return false;
    return link->namespace && link->name;
}

/* A Gateway or its class may name an object with the proxy's settings. NGINX Gateway Fabric merges
 * the two, so only the Gateway's is sure to count. */
static bool link_of_parameters(const cJSON *object, bool is_class, struct owner_link *link)
{
    const cJSON *reference =
        json_at(object, is_class ? "spec.parametersRef" : "spec.infrastructure.parametersRef");
    const char *group = json_string(reference, "group");
    *link = (struct owner_link){
        .kind = json_string(reference, "kind"),
        .namespace = is_class ? json_string(reference, "namespace")
                              : json_string(object, "metadata.namespace"),
        .name = json_string(reference, "name"),
        .is_default = is_class,
    };
    if (text_is(group, ENVOY) && text_is(link->kind, "EnvoyProxy"))
        link->api_version = ENVOY "/v1alpha1";
    else if (text_is(group, NGINX) && text_is(link->kind, "NginxProxy") && !is_class)
        link->api_version = NGINX "/v1alpha2";
    return link->api_version && link->name;
}

bool operator_link_of_owner(const struct known_operator *known, const cJSON *object,
                            struct owner_link *link)
{
    *link = (struct owner_link){.api_version = json_string(object, "apiVersion")};
    if (known && text_is(known->group, GATEWAY_API))
        return link_of_parameters(object, text_is(known->kind, "GatewayClass"), link);
    if (is_kind(known, STACKABLE, "Listener")) {
        link->kind = "ListenerClass";
        link->name = json_string(object, "spec.className");
    } else if (is_kind(known, STRIMZI, "KafkaNodePool")) {
        link->kind = "Kafka";
        link->namespace = json_string(object, "metadata.namespace");
        link->name = cJSON_GetStringValue(
            json_get(json_at(object, "metadata.labels"), "strimzi.io/cluster"));
    }
    return link->name;
}
