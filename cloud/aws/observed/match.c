#include "aws/observed/match.h"

#include <stdlib.h>
#include <string.h>

#include "aws/api/names.h"
#include "aws/expected/catalogue.h"
#include "aws/expected/claim.h"

static void add_new(struct arena *arena, struct balancers *list, struct balancers more)
{
    for (unsigned i = 0; i < more.count; i++) {
        bool known = false;

        for (unsigned j = 0; j < list->count; j++)
            known |= list->items[j] == more.items[i];
        if (!known)
            *LIST_PUSH(arena, list) = more.items[i];
    }
}

struct balancers aws_candidates(struct arena *arena, const struct inventory *inventory,
                                const struct service *service)
{
    struct balancers list = {0};

    add_new(arena, &list, aws_inventory_find(inventory, BY_NAME, aws_uid_name(arena, service)));
    add_new(arena, &list, aws_inventory_find(inventory, BY_SERVICE, service_key(arena, service)));
    for (unsigned i = 0; i < service->addresses.count; i++)
        add_new(arena, &list,
                aws_inventory_find(inventory, BY_DNS_NAME,
                                   text_lower(arena, service->addresses.items[i])));
    return list;
}

enum controller_kind aws_made_by(struct arena *arena, const struct annotations *annotations,
                                 const struct balancer *balancer)
{
    if (balancer->classic || text_is(balancer->name, aws_uid_name(arena, annotations->service)))
        return CONTROLLER_CLOUD;
    return balancer->owner_tags.controller_kind ? balancer->owner_tags.controller_kind
                                                : aws_controller_kind(annotations->controller);
}

static bool in_status(const struct service *service, const struct balancer *balancer)
{
    return strings_have_nocase(service->addresses, balancer->dns_name);
}

enum ownership { NOT_OWNED, OWNED_IF_SAME_CLUSTER, OWNED };

static enum ownership ownership(struct arena *arena, const struct cluster *cluster,
                                const struct annotations *annotations,
                                const struct balancer *balancer)
{
    const struct service *service = annotations->service;
    const struct owner_tags *owner_tags = &balancer->owner_tags;
    enum controller_kind owner = aws_controller_kind(annotations->controller);

    if (text_is(balancer->name, aws_uid_name(arena, service)))
        return service->type == SERVICE_LOAD_BALANCER ? OWNED : NOT_OWNED;
    if (owner != CONTROLLER_CLOUD && in_status(service, balancer))
        return OWNED;
    if (owner_tags->controller_kind <= CONTROLLER_CLOUD ||
        !text_is(owner_tags->service, service_key(arena, service)) ||
        (owner_tags->controller_kind != owner &&
         !aws_holds_finalizer(service, owner_tags->controller_kind)))
        return NOT_OWNED;
    if (in_status(service, balancer))
        return OWNED;

    const char *cluster_name = cluster->names[owner_tags->controller_kind];
    const char *scheme = balancer->internal ? "internal" : "internet-facing";

    if (cluster_name && strings_have(owner_tags->clusters, cluster_name))
        return OWNED;
    /* The generated name holds a hash of the Service's UID. */
    if (text_is(balancer->name,
                aws_generated_name(arena, owner_tags->clusters.items[0], service, scheme)))
        return OWNED;
    return cluster_name ? NOT_OWNED : OWNED_IF_SAME_CLUSTER;
}

static int by_dns_name(const void *a, const void *b)
{
    return strcmp((*(struct balancer *const *)a)->dns_name,
                  (*(struct balancer *const *)b)->dns_name);
}

/* Prefers the load balancer in the status, and then the one that the Service's controller would
 * reconcile. */
static unsigned rank(struct arena *arena, const struct annotations *annotations,
                     const struct balancer *balancer)
{
    bool own =
        aws_made_by(arena, annotations, balancer) == aws_controller_kind(annotations->controller);
    bool classic = annotations->controller == &aws_cloud_controller &&
                   !text_is(pairs_get(annotations->service->annotations, KEY("type")), "nlb");

    return 4 * in_status(annotations->service, balancer) + 2 * own +
           (classic == !!balancer->classic);
}

struct lb_match aws_match(struct arena *arena, const struct cluster *cluster,
                          const struct annotations *annotations, struct balancers candidates)
{
    const struct service *service = annotations->service;
    struct lb_match match = {0};
    struct balancers unconfirmed = {0};

    for (unsigned i = 0; i < candidates.count; i++) {
        enum ownership owned = ownership(arena, cluster, annotations, candidates.items[i]);
        struct balancers *list = owned == OWNED ? &match.all : &unconfirmed;

        if (owned != NOT_OWNED)
            *LIST_PUSH(arena, list) = candidates.items[i];
    }
    /* A NodePort Service has no address in its status, but its finalizer shows that it got an NLB.
     */
    if (!match.all.count && unconfirmed.count == 1 && service->type != SERVICE_LOAD_BALANCER &&
        aws_holds_finalizer(service, unconfirmed.items[0]->owner_tags.controller_kind))
        match.all = unconfirmed;
    if (!match.all.count) {
        match.needs_cluster_name = unconfirmed.count > 0;
        return match;
    }

    qsort(match.all.items, match.all.count, sizeof *match.all.items, by_dns_name);
    match.in_use = match.all.items[0];
    for (unsigned i = 1; i < match.all.count; i++)
        if (rank(arena, annotations, match.all.items[i]) > rank(arena, annotations, match.in_use))
            match.in_use = match.all.items[i];
    match.in_status = in_status(service, match.in_use);
    return match;
}
