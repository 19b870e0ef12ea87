#include "aws/observed/orphans.h"

#include <string.h>

#include "aws/api/names.h"
#include "aws/expected/claim.h"
#include "aws/observed/match.h"

static bool belongs_to_cluster(const struct cluster *cluster, const struct balancer *balancer)
{
    const char *name = cluster->names[balancer->owner_tags.controller_kind];

    /* Two clusters may both have kept a default name, so the VPC must match too. */
    return name && strings_have(balancer->owner_tags.clusters, name) &&
           (!cluster->vpcs.count || !balancer->vpc || strings_have(cluster->vpcs, balancer->vpc));
}

static void add_owned(struct map *owned, struct balancer *balancer)
{
    map_put(owned, balancer->dns_name, balancer);
}

static void add_balancers_of(struct map *owned, const struct inventory *inventory,
                             const struct service *service)
{
    struct arena *arena = arena_new();
    struct balancers candidates = aws_candidates(arena, inventory, service);

    for (unsigned i = 0; i < candidates.count; i++) {
        struct balancer *balancer = candidates.items[i];
        enum controller_kind kind = balancer->owner_tags.controller_kind;

        if (strings_have_nocase(service->addresses, balancer->dns_name) &&
            service->type == SERVICE_LOAD_BALANCER)
            add_owned(owned, balancer);
        if (kind == CONTROLLER_CLOUD
                ? service->type == SERVICE_LOAD_BALANCER &&
                      text_is(balancer->name, aws_uid_name(arena, service))
                : aws_holds_finalizer(service, kind) ||
                      aws_controller_kind(aws_claim(service).controller) == kind)
            add_owned(owned, balancer);
    }
    arena_free(arena);
}

static struct orphan describe_orphan(struct arena *arena, const struct settings *settings,
                                     const struct balancer *balancer)
{
    const char *key = balancer->owner_tags.service, *slash = strchr(key, '/');
    struct fix delete = aws_fix_delete(
        arena, settings, balancer,
        arena_printf(arena, "once no DNS record points to %s, delete it", balancer->dns_name));
    struct fix clean_up =
        fix_text(arena, "delete its %s",
                 balancer->classic ? "security group" : "target groups and security group rules");

    return (struct orphan){
        .id = arena_strdup(arena, aws_balancer_id(balancer)),
        .name = arena_strdup(arena, balancer->name),
        .kind = balancer->classic ? "classic load balancer" : "network load balancer",
        .namespace = slash ? arena_strndup(arena, key, (size_t)(slash - key)) : NULL,
        .service = slash ? arena_strdup(arena, slash + 1) : NULL,
        .fix = fix_then(arena, delete, clean_up),
    };
}

bool aws_find_orphans(struct arena *arena, const struct settings *settings,
                      const struct cluster *cluster, const struct inventory *inventory,
                      struct services services, struct orphans *orphans, struct error *err)
{
    struct balancers tagged = inventory->sorted[BY_SERVICE];
    struct map owned = {0};

    /* If no load balancer in the region is tagged for a Service, there is no orphan, whichever
     * cluster this is. */
    if (!tagged.count)
        return true;
    if (cluster->why_unknown)
        return error_set(err, ERROR_INVALID, "%s", cluster->why_unknown);
    for (unsigned i = 0; i < services.count; i++)
        add_balancers_of(&owned, inventory, services.items[i]);
    for (unsigned i = 0; i < tagged.count; i++) {
        const struct balancer *balancer = tagged.items[i];
        bool hand_made = balancer->owner_tags.controller_kind == CONTROLLER_CLOUD &&
                         !aws_is_uid_name(balancer->name);

        if (!hand_made && belongs_to_cluster(cluster, balancer) &&
            !map_get(&owned, balancer->dns_name))
            *LIST_PUSH(arena, orphans) = describe_orphan(arena, settings, balancer);
    }
    map_free(&owned);
    return true;
}
