#include "azure/observed/orphans.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "azure/expected/commands.h"
#include "azure/expected/expected.h"
#include "azure/observed/cluster.h"
#include "azure/observed/fields.h"

struct orphan_finder {
    struct arena *arena, *scratch;
    const struct azure_settings *settings;
    const char *cluster_name;
    const struct resource_set *resources;
    struct map by_name_prefix, by_name, by_address; /* to Services */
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

static struct fix fix_delete_public_ip(struct arena *arena, const struct public_ip *ip)
{
    const char *command = arena_printf(arena, "az network public-ip delete --ids %s",
                                       resource_id_shell_word(arena, ip->id));
    return fix_warn(arena, fix_command(arena, "delete the public IP", command),
                    "this releases its address permanently, so DNS records and allow lists that "
                    "name it must go too");
}

/* Whether `rule` is the last to use its probe, and no other frontend's rule does. */
static bool frees_probe(const struct rule *rule)
{
    unsigned users = 0;
    const struct rule *last = NULL;
    for (const struct rule *other = rule->frontend->rules; other; other = other->next_of_frontend) {
        users += other->probe == rule->probe;
        last = other->probe == rule->probe ? other : last;
    }
    return rule->probe && !rule->probe->shared && last == rule && users == rule->probe->rule_count;
}

/* Azure deletes nothing that is still referred to, so the rules go first. */
static struct fix fix_delete_frontend(struct arena *arena, const struct frontend *frontend)
{
    const struct balancer *balancer = frontend->balancer;
    struct strings rules = {0}, probes = {0};
    for (const struct rule *rule = frontend->rules; rule; rule = rule->next_of_frontend) {
        strings_add(arena, &rules, az_balancer_part(arena, "rule delete", balancer, rule->name));
        if (frees_probe(rule))
            strings_add(arena, &probes,
                        az_balancer_part(arena, "probe delete", balancer, rule->probe->name));
    }
    strings_sort(&rules);
    strings_sort(&probes);
    struct fix fix = {0};
    if (rules.count)
        fix = fix_warn(
            arena,
            fix_command(arena, "delete the frontend's rules", strings_join(arena, rules, " && ")),
            "whatever still connects to its address is cut off");
    if (probes.count)
        fix = fix_then(
            arena, fix,
            fix_command(arena, "delete their probes", strings_join(arena, probes, " && ")));
    return fix_then(
        arena, fix,
        fix_command(arena, "delete the frontend",
                    az_balancer_part(arena, "frontend-ip delete", balancer, frontend->name)));
}

static struct fix fix_delete_balancer(struct arena *arena, const struct balancer *balancer)
{
    const char *command = arena_printf(arena, "az network lb delete --ids %s",
                                       resource_id_shell_word(arena, balancer->id));
    return fix_warn(arena, fix_command(arena, "delete the load balancer", command),
                    "its backend pools and outbound rules go with it, as does any Service that it "
                    "has gained since");
}

static struct fix frontend_fix(const struct orphan_finder *finder, const struct frontend *frontend,
                               const struct public_ip *ip)
{
    struct arena *arena = finder->arena;
    const struct pls *pls =
        resource_set_get(finder->resources, INDEX_PLS_BY_FRONTEND,
                         frontend_key(finder->scratch, frontend->balancer->id, frontend->name));
    struct fix fix = pls ? azure_fix_delete_pls(arena, pls) : (struct fix){0};
    fix = fix_then(arena, fix, fix_delete_frontend(arena, frontend));
    if (ip && public_ip_services(ip))
        fix = fix_then(arena, fix, fix_delete_public_ip(arena, ip));
    /* A Service with no_lb_rule on every port has no rule that shows it. */
    const char *address = ip ? ip->address : frontend->private_address;
    const struct service *user = address ? map_get(&finder->by_address, address) : NULL;
    if (user)
        return fix_or_steps(arena,
                            fix_text(arena, "keep the frontend while %s publishes its address",
                                     service_key(finder->scratch, user)),
                            "once that Service has another", fix);
    if (frontend->has_other_users)
        return fix_or_steps(arena,
                            fix_text(arena, "keep the frontend while a rule that belongs to no "
                                            "Service, such as an outbound or NAT rule, uses it"),
                            "once that rule is gone", fix);
    if (frontend->balancer->frontends.count == 1)
        return fix_or_steps(arena, fix, "if Azure refuses to delete the last frontend",
                            fix_delete_balancer(arena, frontend->balancer));
    return fix;
}

static void add_address(struct arena *arena, struct orphan *orphan, const char *address)
{
    if (address)
        strings_add(arena, &orphan->addresses, arena_strdup(arena, address));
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
    add_address(arena, orphan, ip ? ip->address : frontend->private_address);
    orphan->fix = frontend_fix(finder, frontend, ip);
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
    add_address(arena, orphan, ip->address);
    orphan->fix = fix_delete_public_ip(arena, ip);
    name_service(finder, orphan, services);
}

static void index_services(struct orphan_finder *finder, struct services services)
{
    for (unsigned i = 0; i < services.count; i++) {
        struct service *service = (struct service *)services.items[i];
        map_put(&finder->by_name_prefix,
                arena_strdup(finder->scratch, name_prefix_of_uid(service->uid).text), service);
        if (!needs_load_balancer(service))
            continue;
        map_put(&finder->by_name, service_key(finder->scratch, service), service);
        for (unsigned j = 0; j < service->addresses.count; j++)
            map_put(&finder->by_address,
                    address_canonical(finder->scratch, service->addresses.items[j]), service);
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
    map_free(&finder.by_address);
    arena_free(finder.scratch);

    if (finder.updating) {
        *orphans = (struct orphans){0};
        return error_set(err, ERROR_UNAVAILABLE, "Azure is updating %s", finder.updating);
    }
    if (orphans->count)
        qsort(orphans->items, orphans->count, sizeof *orphans->items, by_id);
    return true;
}
