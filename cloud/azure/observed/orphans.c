#include "azure/observed/orphans.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "azure/expected/expected.h"
#include "azure/observed/cluster.h"
#include "azure/observed/fields.h"

struct orphan_finder {
    struct arena *arena, *scratch;
    const struct azure_settings *settings;
    const char *cluster_name;
    const struct resource_set *resources;
    struct map by_name_prefix, by_name; /* to Services */
    struct orphans *orphans;
    const char *updating; /* a candidate that Azure is updating, so it may be about to go */
};

/* A Service that is being deleted still counts, because the controller has yet to clean up. */
static bool needs_load_balancer(const struct service *service)
{
    return service && (service->type == SERVICE_LOAD_BALANCER ||
                       (service->deleted_at > 0 && service->finalizers.count));
}

static bool is_own_balancer(const struct orphan_finder *finder, const struct balancer *balancer)
{
    for (unsigned i = 0; i < balancer->pools.count; i++)
        if (text_is_nocase(azure_cluster_of_pool(finder->scratch, balancer->pools.items[i]),
                           finder->cluster_name))
            return true;
    return text_is_nocase(configuration_name(finder->scratch, balancer), finder->cluster_name);
}

static void name_service(const struct orphan_finder *finder, struct orphan *orphan,
                         const char *services)
{
    struct strings first = text_split(finder->arena, services, ",");
    struct strings parts = text_split(finder->arena, first.count ? first.items[0] : NULL, "/");
    if (parts.count == 2) {
        orphan->namespace = parts.items[0];
        orphan->service = parts.items[1];
    }
}

static struct fix fix_check_address_unused(struct arena *arena)
{
    return fix_text(arena, "make sure that nothing relies on its address");
}

static struct fix fix_delete_public_ip(struct arena *arena, const struct public_ip *ip)
{
    const char *command = arena_printf(arena, "az network public-ip delete --ids %s",
                                       resource_id_shell_word(arena, ip->id));
    return fix_warn(arena, fix_command(arena, "delete the public IP", command),
                    "this releases its address permanently");
}

static struct fix fix_delete_frontend(struct arena *arena, const struct frontend *frontend,
                                      const char *id)
{
    if (frontend->balancer->frontends.count == 1)
        return fix_command(arena, "delete the load balancer, which has no other frontend",
                           arena_printf(arena, "az network lb delete --ids %s",
                                        resource_id_shell_word(arena, frontend->balancer->id)));
    return fix_then(arena, fix_text(arena, "delete the frontend's rules and probes"),
                    fix_command(arena, "delete the frontend",
                                arena_printf(arena, "az network lb frontend-ip delete --ids %s",
                                             text_shell_word(arena, id))));
}

static struct fix frontend_fix(const struct orphan_finder *finder, const struct frontend *frontend,
                               const char *id, const struct public_ip *ip)
{
    struct arena *arena = finder->arena;
    const struct pls *pls =
        resource_set_get(finder->resources, INDEX_PLS_BY_FRONTEND,
                         frontend_key(finder->scratch, frontend->balancer->id, frontend->name));
    struct fix fix = frontend->has_other_users
                         ? fix_text(arena, "a rule that belongs to no Service also uses this "
                                           "frontend, so make sure that the rule can be deleted")
                         : fix_check_address_unused(arena);
    if (pls)
        fix = fix_then(arena, fix, azure_fix_delete_pls(arena, pls));
    fix = fix_then(arena, fix, fix_delete_frontend(arena, frontend, id));
    return ip && public_ip_services(ip) ? fix_then(arena, fix, fix_delete_public_ip(arena, ip))
                                        : fix;
}

static void check_frontend(struct orphan_finder *finder, const struct frontend *frontend)
{
    struct name_prefix name_prefix = name_prefix_of_name(frontend->name);
    const struct service *service = map_get(&finder->by_name_prefix, name_prefix.text);
    if (!*name_prefix.text || needs_load_balancer(service))
        return;
    for (const struct rule *rule = frontend->rules; rule; rule = rule->next_of_frontend)
        if (needs_load_balancer(map_get(&finder->by_name_prefix, rule->name_prefix)))
            return;
    if (frontend->balancer->updating)
        finder->updating = frontend->balancer->id.name;

    struct arena *arena = finder->arena;
    const struct public_ip *ip =
        frontend->ip.name ? resource_set_record(finder->resources, finder->scratch, frontend->ip)
                          : NULL;
    struct orphan *orphan = LIST_PUSH(arena, finder->orphans);
    orphan->id =
        arena_printf(arena, "%s/frontendIPConfigurations/%s",
                     resource_id_text(finder->scratch, frontend->balancer->id), frontend->name);
    orphan->name = arena_strdup(arena, frontend->name);
    orphan->kind = frontend->ip.name ? "public frontend" : "internal frontend";
    orphan->fix = frontend_fix(finder, frontend, orphan->id, ip);
    if (service) {
        orphan->namespace = arena_strdup(arena, service->namespace);
        orphan->service = arena_strdup(arena, service->name);
    } else if (ip) {
        name_service(finder, orphan, public_ip_services(ip));
    }
}

static void check_public_ip(struct orphan_finder *finder, const struct public_ip *ip)
{
    const char *services = public_ip_services(ip);
    if (!services || ip->attached || !text_is_nocase(ip->id.group, finder->settings->group) ||
        !text_is_nocase(public_ip_cluster(ip), finder->cluster_name) ||
        resource_set_get(finder->resources, INDEX_FRONTEND_BY_IP,
                         resource_id_key(finder->scratch, ip->id)))
        return;
    struct strings names = text_split(finder->scratch, text_lower(finder->scratch, services), ",");
    for (unsigned i = 0; i < names.count; i++)
        if (needs_load_balancer(map_get(&finder->by_name, names.items[i])))
            return;
    if (ip->updating)
        finder->updating = ip->id.name;

    struct arena *arena = finder->arena;
    struct orphan *orphan = LIST_PUSH(arena, finder->orphans);
    orphan->id = resource_id_text(arena, ip->id);
    orphan->name = arena_strdup(arena, ip->id.name);
    orphan->kind = "public IP";
    orphan->fix = fix_then(arena, fix_check_address_unused(arena), fix_delete_public_ip(arena, ip));
    name_service(finder, orphan, services);
}

static void index_services(struct orphan_finder *finder, struct services services)
{
    for (unsigned i = 0; i < services.count; i++) {
        struct service *service = (struct service *)services.items[i];
        map_put(&finder->by_name_prefix,
                arena_strdup(finder->scratch, name_prefix_of_uid(service->uid).text), service);
        if (needs_load_balancer(service))
            map_put(&finder->by_name, service_key(finder->scratch, service), service);
    }
}

static int by_id(const void *left, const void *right)
{
    return strcasecmp(((const struct orphan *)left)->id, ((const struct orphan *)right)->id);
}

bool azure_find_orphans(struct arena *arena, const struct azure_settings *settings,
                        const char *cluster_name, const struct resource_set *resources,
                        struct services services, struct orphans *orphans, struct error *err)
{
    if (!cluster_name)
        return error_set(err, ERROR_INVALID,
                         "no load balancer of a Service shows which cluster this is: set "
                         "--cluster-name to the controller's, which is usually kubernetes");
    struct orphan_finder finder = {arena,        arena_new(), settings,
                                   cluster_name, resources,   .orphans = orphans};
    *orphans = (struct orphans){0};
    index_services(&finder, services);
    for (unsigned i = 0; i < resources->balancers.count; i++) {
        const struct balancer *balancer = resources->balancers.items[i];
        unsigned count = is_own_balancer(&finder, balancer) ? balancer->frontends.count : 0;
        for (unsigned j = 0; j < count; j++)
            check_frontend(&finder, balancer->frontends.items[j]);
    }
    for (unsigned i = 0; i < resources->ips.count; i++)
        check_public_ip(&finder, resources->ips.items[i]);
    map_free(&finder.by_name_prefix);
    map_free(&finder.by_name);
    arena_free(finder.scratch);

    if (finder.updating) {
        *orphans = (struct orphans){0};
        return error_set(err, ERROR_UNAVAILABLE, "Azure is updating %s", finder.updating);
    }
    if (orphans->count)
        qsort(orphans->items, orphans->count, sizeof *orphans->items, by_id);
    return true;
}
