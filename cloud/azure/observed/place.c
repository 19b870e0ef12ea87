#include "azure/observed/place.h"

struct place_evidence azure_place_evidence(struct arena *arena, struct services services)
{
    struct place_evidence evidence = {0};
    for (unsigned i = 0; i < services.count; i++) {
        const struct service *service = services.items[i];
        if (service->type != SERVICE_LOAD_BALANCER)
            continue;
        struct name_prefix prefix = name_prefix_of_uid(service->uid);
        strings_add(arena, &evidence.name_prefixes, arena_strdup(arena, prefix.text));
        for (unsigned j = 0; j < service->addresses.count; j++)
            strings_add(arena, &evidence.addresses,
                        arena_strdup(arena, service->addresses.items[j]));
    }
    return evidence;
}

/* A private address proves nothing, as another network can have the same one. */
static bool has_any(const struct resource_set *resources, struct place_evidence evidence)
{
    for (unsigned i = 0; i < evidence.name_prefixes.count; i++)
        if (resource_set_get(resources, INDEX_FRONTENDS_BY_NAME_PREFIX,
                             evidence.name_prefixes.items[i]))
            return true;
    for (unsigned i = 0; i < evidence.addresses.count; i++)
        if (resource_set_get(resources, INDEX_IP_BY_ADDRESS, evidence.addresses.items[i]))
            return true;
    return false;
}

bool azure_check_place(const struct azure_settings *settings, const struct resource_set *resources,
                       struct place_evidence evidence, bool *found, struct error *err)
{
    /* Whether a Service could be called missing, or a resource an orphan. */
    bool matters = evidence.addresses.count || resources->balancers.count || resources->ips.count;
    *found = *found || has_any(resources, evidence);
    return *found || !matters || !settings->nodes_elsewhere ||
           error_set(err, ERROR_INVALID,
                     "none of the cluster's load balancers is in subscription %s, resource group "
                     "%s: %s",
                     settings->subscription, settings->balancer_group, settings->nodes_elsewhere);
}

const char *azure_doubt_about_place(struct arena *arena, const struct azure_settings *settings,
                                    bool found)
{
    if (found || settings->nodes_in_group)
        return NULL;
    return arena_printf(arena,
                        "no frontend of the Services that were read is in subscription %s, "
                        "resource group %s: either it was deleted in the cloud, or the cluster's "
                        "load balancers are elsewhere",
                        settings->subscription, settings->balancer_group);
}
