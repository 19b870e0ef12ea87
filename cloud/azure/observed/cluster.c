#include "azure/observed/cluster.h"

#include <string.h>

const char *azure_cluster_of_pool(struct arena *arena, const char *pool)
{
    size_t suffix = text_ends_nocase(pool, "-IPv6") ? strlen("-IPv6") : 0;
    return arena_strndup(arena, pool, strlen(pool) - suffix);
}

struct witness azure_witness(struct arena *arena, const struct service *service)
{
    return (struct witness){azure_base_of_uid(service->uid),
                            service->local_traffic
                                ? arena_printf(arena, "%s-%s", service->namespace, service->name)
                                : NULL};
}

static const char *cluster_of_frontend(struct arena *arena, const struct view *view,
                                       const struct frontend *frontend,
                                       const struct witness *witness)
{
    const char *base = witness->base.text;
    for (const struct rule *rule = frontend->rules; rule; rule = rule->next_of_frontend) {
        const char *name = rule->pool && text_is(rule->base, base)
                               ? azure_cluster_of_pool(arena, rule->pool)
                               : NULL;
        if (name && !text_is_nocase(name, witness->own_pool))
            return name;
    }
    const struct public_ip *ip =
        frontend->ip.name ? view_resource(view, arena, frontend->ip) : NULL;
    return ip && text_has_nocase(ip->target.name, base) ? public_ip_cluster(ip) : NULL;
}

static bool is_aks(const struct azure_config *config, const struct view *view)
{
    for (unsigned i = 0; config->nodes_in_group && i < view->balancers.count; i++)
        if (view->balancers.items[i]->managed_by_aks)
            return true;
    return config->aks;
}

const char *azure_detect_cluster_name(struct arena *arena, const struct azure_config *config,
                                      const struct view *view, struct witnesses witnesses)
{
    const char *name = NULL;
    for (unsigned i = 0; i < witnesses.count; i++) {
        const struct witness *witness = &witnesses.items[i];
        const struct frontends *frontends =
            view_get(view, INDEX_FRONTENDS_OF_BASE, witness->base.text);
        for (unsigned j = 0; frontends && j < frontends->count; j++) {
            const char *seen = cluster_of_frontend(arena, view, frontends->items[j], witness);
            if (seen && name && !text_is_nocase(seen, name))
                return NULL;
            name = seen ? seen : name;
        }
    }
    /* AKS calls every cluster so, which is enough in the cluster's own group. */
    return !name && is_aks(config, view) ? "kubernetes" : name;
}
