#include "records.h"

struct copier {
    struct arena *arena;
    struct map *shared;
};

static const char *copy_shared(struct copier copier, const char *text)
{
    if (!text || !copier.shared)
        return arena_strdup(copier.arena, text);

    char *copy = map_get(copier.shared, text);

    if (!copy) {
        copy = arena_strdup(copier.arena, text);
        map_put(copier.shared, copy, copy);
    }
    return copy;
}

/* Gives a list new, zeroed items of exactly its length. */
#define RENEW(copier, list)                                                                        \
    ((list)->capacity = (list)->count,                                                             \
     (list)->items = (list)->count                                                                 \
                         ? arena_alloc((copier).arena, (list)->count * sizeof *(list)->items)      \
                         : NULL)

static struct strings copy_strings(struct copier copier, struct strings list)
{
    struct strings copy = list;

    RENEW(copier, &copy);
    for (unsigned i = 0; i < list.count; i++)
        copy.items[i] = copy_shared(copier, list.items[i]);
    return copy;
}

static struct classic *copy_classic(struct copier copier, const struct classic *classic)
{
    struct classic *copy = ARENA_NEW(copier.arena, struct classic);
    const struct probe *probe = &classic->probe;

    copy->probe = (struct probe){
        .protocol = copy_shared(copier, probe->protocol),
        .port = copy_shared(copier, probe->port),
        .path = copy_shared(copier, probe->path),
        .interval = copy_shared(copier, probe->interval),
        .timeout = copy_shared(copier, probe->timeout),
        .healthy = copy_shared(copier, probe->healthy),
        .unhealthy = copy_shared(copier, probe->unhealthy),
    };
    copy->listeners = classic->listeners;
    RENEW(copier, &copy->listeners);
    for (unsigned i = 0; i < copy->listeners.count; i++) {
        const struct listener *listener = &classic->listeners.items[i];

        copy->listeners.items[i] = (struct listener){
            .port = listener->port,
            .protocol = copy_shared(copier, listener->protocol),
            .certificate = copy_shared(copier, listener->certificate),
            .backend_protocol = copy_shared(copier, listener->backend_protocol),
            .backend_port = copy_shared(copier, listener->backend_port),
            .policies = copy_strings(copier, listener->policies),
            .backend_policies = copy_strings(copier, listener->backend_policies),
        };
    }
    return copy;
}

struct marks aws_copy_marks(struct arena *arena, struct map *shared, struct marks marks)
{
    marks.service = arena_strdup(arena, marks.service);
    marks.clusters = copy_strings((struct copier){arena, shared}, marks.clusters);
    return marks;
}

struct balancer *aws_copy_balancer(struct arena *arena, struct map *shared,
                                   const struct balancer *balancer)
{
    struct copier copier = {arena, shared};
    struct balancer *copy = ARENA_NEW(arena, struct balancer);

    *copy = *balancer;
    copy->name = arena_strdup(arena, balancer->name);
    copy->dns_name = arena_strdup(arena, balancer->dns_name);
    copy->arn = arena_strdup(arena, balancer->arn);
    copy->vpc = copy_shared(copier, balancer->vpc);
    copy->classic = balancer->classic ? copy_classic(copier, balancer->classic) : NULL;
    copy->subnets = copy_strings(copier, balancer->subnets);
    copy->groups = copy_strings(copier, balancer->groups);
    copy->marks = aws_copy_marks(arena, shared, balancer->marks);
    RENEW(copier, &copy->addresses);
    for (unsigned i = 0; i < copy->addresses.count; i++)
        copy->addresses.items[i] = (struct pair){
            balancer->addresses.items[i].key,
            arena_strdup(arena, balancer->addresses.items[i].value),
        };
    return copy;
}
