#include "azure/observed/orphans.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "azure/observed/cluster.h"
#include "azure/observed/fields.h"

struct hunt {
    struct arena *arena, *scratch;
    const struct azure_config *config;
    const char *cluster_name;
    const struct view *view;
    struct map by_base, by_name; /* to Services */
    struct orphans *orphans;
    const char *updating; /* a resource on which something may only be passing */
};

/* A deletion that is under way is the controller's to finish. */
static bool asks(const struct service *service)
{
    return service && (service->type == SERVICE_LOAD_BALANCER ||
                       (service->deleted_at > 0 && service->finalizers.count));
}

static bool is_own_balancer(const struct hunt *hunt, const struct balancer *balancer)
{
    for (unsigned i = 0; i < balancer->pools.count; i++)
        if (text_is_nocase(azure_cluster_of_pool(hunt->scratch, balancer->pools.items[i]),
                           hunt->cluster_name))
            return true;
    return text_is_nocase(configuration_name(hunt->scratch, balancer), hunt->cluster_name);
}

static void name_service(const struct hunt *hunt, struct orphan *orphan, const char *services)
{
    struct strings first = text_split(hunt->arena, services, ",");
    struct strings parts = text_split(hunt->arena, first.count ? first.items[0] : NULL, "/");
    if (parts.count == 2) {
        orphan->namespace = parts.items[0];
        orphan->service = parts.items[1];
    }
}

static const char *frontend_fix(const struct hunt *hunt, const struct frontend *frontend,
                                const char *id, const struct public_ip *ip)
{
    struct arena *arena = hunt->arena;
    const char *link =
        view_get(hunt->view, INDEX_LINK_BY_FRONTEND,
                 frontend_key(hunt->scratch, frontend->balancer->target, frontend->name))
            ? "its Private Link Service, and "
            : "";
    const char *removal =
        frontend->balancer->frontends.count == 1
            ? arena_printf(
                  arena,
                  "%sthe load balancer, whose only frontend it is: `az network lb delete --ids %s`",
                  link, shell_id(arena, frontend->balancer->target))
            : arena_printf(
                  arena, "%sits rules and probes, then `az network lb frontend-ip delete --ids %s`",
                  link, text_shell_word(arena, id));
    const char *then =
        ip && public_ip_services(ip)
            ? arena_printf(
                  arena,
                  ". Then release its address for good: `az network public-ip delete --ids %s`",
                  shell_id(arena, ip->target))
            : "";
    return arena_printf(arena, "%s, delete %s%s",
                        frontend->has_other_users
                            ? "a rule that is no Service's uses it too. If that can go"
                            : "if nothing relies on its address",
                        removal, then);
}

static void check_frontend(struct hunt *hunt, const struct frontend *frontend)
{
    struct base base = azure_base_of_name(frontend->name);
    const struct service *service = map_get(&hunt->by_base, base.text);
    if (!*base.text || asks(service))
        return;
    for (const struct rule *rule = frontend->rules; rule; rule = rule->next_of_frontend)
        if (asks(map_get(&hunt->by_base, rule->base)))
            return;
    if (frontend->balancer->updating)
        hunt->updating = frontend->balancer->target.name;

    struct arena *arena = hunt->arena;
    const struct public_ip *ip =
        frontend->ip.name ? view_resource(hunt->view, hunt->scratch, frontend->ip) : NULL;
    struct orphan *orphan = LIST_PUSH(arena, hunt->orphans);
    orphan->id = arena_printf(arena, "%s/frontendIPConfigurations/%s",
                              target_id(hunt->scratch, frontend->balancer->target), frontend->name);
    orphan->name = arena_strdup(arena, frontend->name);
    orphan->kind = frontend->ip.name ? "public frontend" : "internal frontend";
    orphan->fix = frontend_fix(hunt, frontend, orphan->id, ip);
    if (service) {
        orphan->namespace = arena_strdup(arena, service->namespace);
        orphan->service = arena_strdup(arena, service->name);
    } else if (ip) {
        name_service(hunt, orphan, public_ip_services(ip));
    }
}

static void check_public_ip(struct hunt *hunt, const struct public_ip *ip)
{
    const char *services = public_ip_services(ip);
    if (!services || ip->attached || !text_is_nocase(ip->target.group, hunt->config->group) ||
        !text_is_nocase(public_ip_cluster(ip), hunt->cluster_name) ||
        view_get(hunt->view, INDEX_FRONTEND_BY_IP, target_key(hunt->scratch, ip->target)))
        return;
    struct strings names = text_split(hunt->scratch, text_lower(hunt->scratch, services), ",");
    for (unsigned i = 0; i < names.count; i++)
        if (asks(map_get(&hunt->by_name, names.items[i])))
            return;
    if (ip->updating)
        hunt->updating = ip->target.name;

    struct arena *arena = hunt->arena;
    struct orphan *orphan = LIST_PUSH(arena, hunt->orphans);
    orphan->id = target_id(arena, ip->target);
    orphan->name = arena_strdup(arena, ip->target.name);
    orphan->kind = "public IP";
    orphan->fix = arena_printf(arena,
                               "if nothing relies on the address, release it for good: az network "
                               "public-ip delete --ids %s",
                               shell_id(arena, ip->target));
    name_service(hunt, orphan, services);
}

static void index_services(struct hunt *hunt, struct services services)
{
    for (unsigned i = 0; i < services.count; i++) {
        struct service *service = (struct service *)services.items[i];
        map_put(&hunt->by_base, arena_strdup(hunt->scratch, azure_base_of_uid(service->uid).text),
                service);
        if (asks(service))
            map_put(&hunt->by_name,
                    arena_printf(hunt->scratch, "%s/%s", service->namespace, service->name),
                    service);
    }
}

static int by_id(const void *left, const void *right)
{
    return strcasecmp(((const struct orphan *)left)->id, ((const struct orphan *)right)->id);
}

bool azure_find_orphans(struct arena *arena, const struct azure_config *config,
                        const char *cluster_name, const struct view *view, struct services services,
                        struct orphans *orphans, struct error *err)
{
    if (!cluster_name)
        return error_set(err, ERROR_INVALID,
                         "no load balancer of a Service shows which cluster this is: set "
                         "--cluster-name to the controller's, which is usually kubernetes");
    struct hunt hunt = {arena, arena_new(), config, cluster_name, view, .orphans = orphans};
    *orphans = (struct orphans){0};
    index_services(&hunt, services);
    for (unsigned i = 0; i < view->balancers.count; i++) {
        const struct balancer *balancer = view->balancers.items[i];
        unsigned count = is_own_balancer(&hunt, balancer) ? balancer->frontends.count : 0;
        for (unsigned j = 0; j < count; j++)
            check_frontend(&hunt, balancer->frontends.items[j]);
    }
    for (unsigned i = 0; i < view->ips.count; i++)
        check_public_ip(&hunt, view->ips.items[i]);
    map_free(&hunt.by_base);
    map_free(&hunt.by_name);
    arena_free(hunt.scratch);

    if (hunt.updating) {
        *orphans = (struct orphans){0};
        return error_set(err, ERROR_UNAVAILABLE, "Azure is updating %s", hunt.updating);
    }
    if (orphans->count)
        qsort(orphans->items, orphans->count, sizeof *orphans->items, by_id);
    return true;
}
