#include "manifest/operators.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "lbdrift/memory.h"

#define OWN "metadata.annotations"
#define NOT_COPIED "the operator does not copy its resource's annotations to the Service"
#define STACKABLE "listeners.stackable.tech"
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
    {"kafka.strimzi.io",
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
    {"kafka.strimzi.io",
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
       "unset, and Envoy Gateway never does",
       has_infrastructure_annotations}}},
    {GATEWAY_API, "GatewayClass",
     "move the annotation to spec.infrastructure.annotations of the Gateway"},
};

const struct known_operator *operator_find(const char *api_version, const char *kind)
{
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (text_is(kind, operators[i].kind) && text_starts(api_version, operators[i].group) &&
            api_version[strlen(operators[i].group)] == '/')
            return &operators[i];
    return NULL;
}

bool operator_is_for_numbered(const struct known_operator *known, const char *path)
{
    return known && known->numbered_path && fnmatch(known->numbered_path, path, 0) == 0;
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

bool operator_link_of_owner(const struct known_operator *known, const cJSON *object,
                            struct owner_link *link)
{
    if (!known || !text_is(known->group, STACKABLE) || !text_is(known->kind, "Listener"))
        return false;
    *link = (struct owner_link){
        .api_version = json_string(object, "apiVersion"),
        .kind = "ListenerClass",
        .name = json_string(object, "spec.className"),
    };
    return link->name;
}
