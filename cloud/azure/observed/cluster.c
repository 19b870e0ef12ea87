#include "azure/observed/cluster.h"

#include <string.h>

const char *azure_cluster_of_pool(struct arena *arena, const char *pool)
{
    size_t suffix = text_ends_nocase(pool, "-IPv6") ? strlen("-IPv6") : 0;
    return arena_strndup(arena, pool, strlen(pool) - suffix);
}

struct cluster_evidence azure_cluster_evidence(struct arena *arena, const struct service *service)
{
    return (struct cluster_evidence){
        name_prefix_of_uid(service->uid),
        service->local_traffic ? arena_printf(arena, "%s-%s", service->namespace, service->name)
                               : NULL};
}

static const char *cluster_of_frontend(struct arena *arena, const struct resource_set *resources,
                                       const struct frontend *frontend,
                                       const struct cluster_evidence *evidence)
{
    const char *name_prefix = evidence->name_prefix.text;
    for (const struct rule *rule = frontend->rules; rule; rule = rule->next_of_frontend) {
        const char *name = rule->pool && text_is(rule->name_prefix, name_prefix)
                               ? azure_cluster_of_pool(arena, rule->pool->name)
                               : NULL;
        if (name && !text_is_nocase(name, evidence->own_pool))
            return name;
    }
    const struct public_ip *ip =
        frontend->ip.name ? resource_set_record(resources, arena, frontend->ip) : NULL;
    return ip && text_has_nocase(ip->id.name, name_prefix) ? public_ip_cluster(ip) : NULL;
}

static bool is_aks(const struct azure_settings *settings, const struct resource_set *resources)
{
    for (unsigned i = 0; settings->nodes_in_group && i < resources->balancers.count; i++)
        if (resources->balancers.items[i]->managed_by_aks)
            return true;
    return settings->aks;
}

const char *azure_detect_cluster_name(struct arena *arena, const struct azure_settings *settings,
                                      const struct resource_set *resources,
                                      struct cluster_evidence_list evidence_list)
{
    const char *name = NULL;
    for (unsigned i = 0; i < evidence_list.count; i++) {
        const struct cluster_evidence *evidence = &evidence_list.items[i];
        const struct frontends *frontends =
            resource_set_get(resources, INDEX_FRONTENDS_BY_NAME_PREFIX, evidence->name_prefix.text);
        for (unsigned j = 0; frontends && j < frontends->count; j++) {
            const char *seen = cluster_of_frontend(arena, resources, frontends->items[j], evidence);
            if (seen && name && !text_is_nocase(seen, name))
                return NULL;
            name = seen ? seen : name;
        }
    }
    /* AKS names every cluster "kubernetes". That is unambiguous in the cluster's own resource
     * group. */
    return !name && is_aks(settings, resources) ? "kubernetes" : name;
}
