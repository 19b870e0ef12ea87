#include <string.h>

#include "catalogue.h"
#include "match.h"

struct witnesses aws_witnesses(struct arena *arena, struct services services)
{
    struct witnesses witnesses = {0};

    for (unsigned i = 0; i < services.count; i++) {
        const struct service *service = services.items[i];

        if (service->type != SERVICE_LOAD_BALANCER)
            continue;
        *LIST_PUSH(arena, &witnesses) = (struct witness){
            .service = aws_service_key(arena, service),
            .uid_name = aws_uid_name(arena, service),
            .hostname =
                service->addresses.count ? text_lower(arena, service->addresses.items[0]) : "",
        };
    }
    return witnesses;
}

/* The cluster tags of load balancers that are certainly this cluster's. */
struct testimony {
    struct strings by_maker[MAKERS], all, vpcs;
};

static struct testimony hear(struct arena *arena, const struct inventory *inventory,
                             struct witnesses witnesses)
{
    struct testimony testimony = {0};

    for (unsigned i = 0; i < witnesses.count; i++) {
        const struct witness *witness = &witnesses.items[i];
        struct balancers found = aws_inventory_find(inventory, BY_SERVICE, witness->service);

        for (unsigned j = 0; j < found.count; j++) {
            const struct balancer *balancer = found.items[j];
            const struct marks *marks = &balancer->marks;

            if (!text_is(balancer->name, witness->uid_name) &&
                !text_is(balancer->dns_name, witness->hostname))
                continue;
            for (unsigned k = 0; k < marks->clusters.count; k++) {
                const char *name = marks->clusters.items[k];

                strings_add_once(arena, &testimony.by_maker[marks->maker], name);
                strings_add_once(arena, &testimony.all, name);
            }
            if (balancer->vpc)
                strings_add_once(arena, &testimony.vpcs, balancer->vpc);
        }
    }
    strings_sort(&testimony.all);
    return testimony;
}

static const char *choose_name(const struct testimony *testimony, enum maker maker,
                               const char *stated, const char *before)
{
    struct strings seen = testimony->by_maker[maker];

    if (seen.count == 1)
        return seen.items[0];
    if (seen.count)
        return stated && strings_have(seen, stated) ? stated : NULL;
    if (before)
        return before;
    if (stated)
        return stated;
    return testimony->all.count == 1 ? testimony->all.items[0] : NULL;
}

struct cluster aws_identify_cluster(struct arena *arena, const struct settings *settings,
                                    const struct cluster *before, const struct inventory *inventory,
                                    struct witnesses witnesses)
{
    struct testimony testimony = hear(arena, inventory, witnesses);
    const char *stated = settings->cluster_name;
    bool contradicted = stated && testimony.all.count && !strings_have(testimony.all, stated);
    struct strings vpcs = testimony.vpcs.count ? testimony.vpcs : before->vpcs;
    struct cluster cluster = {0};
    bool named = false;

    for (enum maker maker = MAKER_CLOUD_CONTROLLER; maker < MAKERS; maker++) {
        const char *earlier = before->names[maker];

        if (contradicted && text_is(earlier, stated))
            earlier = NULL;
        cluster.names[maker] = arena_strdup(
            arena, choose_name(&testimony, maker, contradicted ? NULL : stated, earlier));
        named |= cluster.names[maker] != NULL;
    }
    for (unsigned i = 0; i < vpcs.count; i++)
        strings_add(arena, &cluster.vpcs, arena_strdup(arena, vpcs.items[i]));

    if (contradicted && !settings->cluster_name_guessed)
        cluster.doubt = arena_printf(
            arena,
            "the cluster's name is given as %s, but its load balancers are tagged %s; correct "
            "--cluster-name",
            text_quote(arena, stated), text_quote(arena, strings_join(arena, testimony.all, ", ")));
    else if (!named)
        cluster.doubt = "the tags of its load balancers do not tell which cluster this is; set "
                        "--cluster-name";
    return cluster;
}

static bool is_this_clusters(const struct cluster *cluster, const struct balancer *balancer)
{
    const char *name = cluster->names[balancer->marks.maker];

    /* Clusters that were left with a default name differ at least in their VPC. */
    return name && strings_have(balancer->marks.clusters, name) &&
           (!cluster->vpcs.count || !balancer->vpc || strings_have(cluster->vpcs, balancer->vpc));
}

static void note_owned(struct map *owned, struct balancer *balancer)
{
    map_put(owned, balancer->dns_name, balancer);
}

static void note_balancers_of(struct map *owned, const struct inventory *inventory,
                              const struct service *service)
{
    struct arena *arena = arena_new();
    struct balancers candidates = aws_candidates(arena, inventory, service);

    for (unsigned i = 0; i < candidates.count; i++) {
        struct balancer *balancer = candidates.items[i];
        enum maker maker = balancer->marks.maker;

        if (strings_have_nocase(service->addresses, balancer->dns_name) &&
            service->type == SERVICE_LOAD_BALANCER)
            note_owned(owned, balancer);
        if (maker == MAKER_CLOUD_CONTROLLER
                ? service->type == SERVICE_LOAD_BALANCER &&
                      text_is(balancer->name, aws_uid_name(arena, service))
                : aws_holds_finalizer(service, maker) ||
                      aws_maker(aws_claim(service).controller) == maker)
            note_owned(owned, balancer);
    }
    arena_free(arena);
}

static struct orphan describe_orphan(struct arena *arena, const struct settings *settings,
                                     const struct balancer *balancer)
{
    const char *key = balancer->marks.service, *slash = strchr(key, '/');

    return (struct orphan){
        .id = arena_strdup(arena, aws_balancer_id(balancer)),
        .name = arena_strdup(arena, balancer->name),
        .kind = balancer->classic ? "classic load balancer" : "network load balancer",
        .namespace = slash ? arena_strndup(arena, key, (size_t)(slash - key)) : NULL,
        .service = slash ? arena_strdup(arena, slash + 1) : NULL,
        .fix = arena_printf(
            arena, "once no DNS record points to %s, delete it, and then its %s: %s",
            balancer->dns_name,
            balancer->classic ? "security group" : "target groups and security group rules",
            aws_delete_command(arena, settings, balancer)),
    };
}

bool aws_find_orphans(struct arena *arena, const struct settings *settings,
                      const struct cluster *cluster, const struct inventory *inventory,
                      struct services services, struct orphans *orphans, struct error *err)
{
    struct balancers marked = inventory->sorted[BY_SERVICE];
    struct map owned = {0};

    /* With no Service's load balancer in the region, the cluster's name changes nothing. */
    if (!marked.count)
        return true;
    if (cluster->doubt)
        return error_set(err, ERROR_INVALID, "%s", cluster->doubt);
    for (unsigned i = 0; i < services.count; i++)
        note_balancers_of(&owned, inventory, services.items[i]);
    for (unsigned i = 0; i < marked.count; i++) {
        const struct balancer *balancer = marked.items[i];
        bool hand_made =
            balancer->marks.maker == MAKER_CLOUD_CONTROLLER && !aws_is_uid_name(balancer->name);

        if (!hand_made && is_this_clusters(cluster, balancer) &&
            !map_get(&owned, balancer->dns_name))
            *LIST_PUSH(arena, orphans) = describe_orphan(arena, settings, balancer);
    }
    map_free(&owned);
    return true;
}
