#include "match.h"

#include <stdlib.h>
#include <string.h>

#include "catalogue.h"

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
    add_new(arena, &list,
            aws_inventory_find(inventory, BY_SERVICE, aws_service_key(arena, service)));
    for (unsigned i = 0; i < service->addresses.count; i++)
        add_new(arena, &list,
                aws_inventory_find(inventory, BY_DNS_NAME,
                                   text_lower(arena, service->addresses.items[i])));
    return list;
}

enum maker aws_made_by(struct arena *arena, const struct annotations *annotations,
                       const struct balancer *balancer)
{
    if (balancer->classic || text_is(balancer->name, aws_uid_name(arena, annotations->service)))
        return MAKER_CLOUD_CONTROLLER;
    return balancer->marks.maker ? balancer->marks.maker : aws_maker(annotations->controller);
}

static bool in_status(const struct service *service, const struct balancer *balancer)
{
    return strings_have_nocase(service->addresses, balancer->dns_name);
}

enum kinship { KIN_NOT, KIN_IF_CLUSTER, KIN };

static enum kinship kinship(struct arena *arena, const struct cluster *cluster,
                            const struct annotations *annotations, const struct balancer *balancer)
{
    const struct service *service = annotations->service;
    const struct marks *marks = &balancer->marks;
    enum maker owner = aws_maker(annotations->controller);

    if (text_is(balancer->name, aws_uid_name(arena, service)))
        return service->type == SERVICE_LOAD_BALANCER ? KIN : KIN_NOT;
    if (owner != MAKER_CLOUD_CONTROLLER && in_status(service, balancer))
        return KIN;
    if (marks->maker <= MAKER_CLOUD_CONTROLLER ||
        !text_is(marks->service, aws_service_key(arena, service)) ||
        (marks->maker != owner && !aws_holds_finalizer(service, marks->maker)))
        return KIN_NOT;
    if (in_status(service, balancer))
        return KIN;

    const char *cluster_name = cluster->names[marks->maker];
    const char *scheme = balancer->internal ? "internal" : "internet-facing";

    if (cluster_name && strings_have(marks->clusters, cluster_name))
        return KIN;
    /* The generated name holds a hash of the Service's UID. */
    if (text_is(balancer->name,
                aws_generated_name(arena, marks->clusters.items[0], service, scheme)))
        return KIN;
    return cluster_name ? KIN_NOT : KIN_IF_CLUSTER;
}

static int by_dns_name(const void *a, const void *b)
{
    return strcmp((*(struct balancer *const *)a)->dns_name,
                  (*(struct balancer *const *)b)->dns_name);
}

/* The one in the status, else the one that the Service's controller would work on. */
static unsigned rank(struct arena *arena, const struct annotations *annotations,
                     const struct balancer *balancer)
{
    bool own = aws_made_by(arena, annotations, balancer) == aws_maker(annotations->controller);
    bool classic = annotations->controller == &aws_cloud_controller &&
                   !text_is(pairs_get(annotations->service->annotations, KEY("type")), "nlb");

    return 4 * in_status(annotations->service, balancer) + 2 * own +
           (classic == !!balancer->classic);
}

struct pairing aws_pair(struct arena *arena, const struct cluster *cluster,
                        const struct annotations *annotations, struct balancers candidates)
{
    const struct service *service = annotations->service;
    struct pairing pairing = {0};
    struct balancers namesakes = {0};

    for (unsigned i = 0; i < candidates.count; i++) {
        enum kinship kin = kinship(arena, cluster, annotations, candidates.items[i]);
        struct balancers *list = kin == KIN ? &pairing.all : &namesakes;

        if (kin != KIN_NOT)
            *LIST_PUSH(arena, list) = candidates.items[i];
    }
    /* A NodePort Service has no status to go by. Its finalizer shows that it got an NLB. */
    if (!pairing.all.count && namesakes.count == 1 && service->type != SERVICE_LOAD_BALANCER &&
        aws_holds_finalizer(service, namesakes.items[0]->marks.maker))
        pairing.all = namesakes;
    if (!pairing.all.count) {
        pairing.needs_cluster_name = namesakes.count > 0;
        return pairing;
    }

    qsort(pairing.all.items, pairing.all.count, sizeof *pairing.all.items, by_dns_name);
    pairing.in_use = pairing.all.items[0];
    for (unsigned i = 1; i < pairing.all.count; i++)
        if (rank(arena, annotations, pairing.all.items[i]) >
            rank(arena, annotations, pairing.in_use))
            pairing.in_use = pairing.all.items[i];
    pairing.in_status = in_status(service, pairing.in_use);
    return pairing;
}
