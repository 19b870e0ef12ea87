#include "aws/observed/orphans.h"

#include <string.h>

#include "aws/api/names.h"
#include "aws/expected/catalogue.h"
#include "aws/expected/claim.h"
#include "aws/observed/fields.h"
#include "aws/observed/host_names.h"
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

/* The finalizer alone is not enough: deletion protection keeps it on a Service that has become a
 * ClusterIP. */
static bool still_asks(const struct service *service, enum controller_kind kind)
{
    return aws_controller_kind(aws_claim(service).controller) == kind ||
           (aws_holds_finalizer(service, kind) && service->type == SERVICE_LOAD_BALANCER);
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
        if (kind == CONTROLLER_CLOUD ? service->type == SERVICE_LOAD_BALANCER &&
                                           text_is(balancer->name, aws_uid_name(arena, service))
                                     : still_asks(service, kind))
            add_owned(owned, balancer);
    }
    arena_free(arena);
}

/* While the Service has the finalizer, its controller would clean up everything if it could. */
static struct fix fix_through_controller(struct arena *arena, struct services services,
                                         const struct balancer *balancer)
{
    const struct owner_tags *tags = &balancer->owner_tags;

    for (unsigned i = 0; tags->controller_kind != CONTROLLER_CLOUD && i < services.count; i++) {
        const struct service *service = services.items[i];

        if (!text_ends(tags->service, service->name) ||
            !text_is(service_key(arena, service), tags->service) ||
            !aws_holds_finalizer(service, tags->controller_kind))
            continue;
        if (!text_has(pairs_get(service->annotations, KEY("attributes")), ATTRIBUTE_PROTECTION))
            return fix_text(arena,
                            "check that the controller is running, and read its log: it has yet to "
                            "delete this NLB and remove its finalizer from %s",
                            tags->service);
        return fix_text(arena,
                        "once no DNS record points to %s, take " ATTRIBUTE_PROTECTION
                        " out of %s on %s, so that the controller deletes the NLB",
                        balancer->dns_name, KEY("attributes"), tags->service);
    }
    return (struct fix){0};
}

static struct orphan describe_orphan(struct arena *arena, const struct settings *settings,
                                     struct services services, const struct balancer *balancer)
{
    const char *key = balancer->owner_tags.service, *slash = strchr(key, '/');
    struct fix delete = aws_fix_delete(
        arena, settings, balancer,
        arena_printf(arena, "once no DNS record points to %s, delete it", balancer->dns_name));
    struct fix by_hand = fix_then(arena, delete, aws_fix_leftovers(arena, balancer));
    struct fix by_controller = fix_through_controller(arena, services, balancer);

    return (struct orphan){
        .id = arena_strdup(arena, aws_balancer_id(balancer)),
        .name = arena_strdup(arena, balancer->name),
        .kind = balancer->classic ? "classic load balancer" : "network load balancer",
        .namespace = slash ? arena_strndup(arena, key, (size_t)(slash - key)) : NULL,
        .service = slash ? arena_strdup(arena, slash + 1) : NULL,
        .addresses = aws_destination(arena, balancer).addresses,
        .fix = by_controller.count ? fix_or_steps(arena, by_controller, "to do it by hand", by_hand)
                                   : by_hand,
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
            *LIST_PUSH(arena, orphans) = describe_orphan(arena, settings, services, balancer);
    }
    map_free(&owned);
    return true;
}
