#include "aws/api/records.h"

#include "lbdrift/memory.h"

static const struct {
    enum controller_kind controller_kind;
    const char *service, *cluster, *resource_tag;
} stack_tags[] = {
    {CONTROLLER_AUTO_MODE, "service.eks.amazonaws.com/stack", "eks:eks-cluster-name",
     "service.eks.amazonaws.com/resource"},
    {CONTROLLER_LBC, "service.k8s.aws/stack", "elbv2.k8s.aws/cluster", "service.k8s.aws/resource"},
};

struct owner_tags aws_owner_tags(struct arena *arena, struct pairs tags)
{
    static const char cluster_prefix[] = "kubernetes.io/cluster/";
    struct owner_tags owner_tags = {0};

    for (size_t i = 0; i < COUNT_OF(stack_tags); i++) {
        const char *cluster = pairs_get(tags, stack_tags[i].cluster);

        owner_tags.service = pairs_get(tags, stack_tags[i].service);
        if (owner_tags.service && cluster) {
            owner_tags.controller_kind = stack_tags[i].controller_kind;
            strings_add(arena, &owner_tags.clusters, cluster);
            return owner_tags;
        }
    }
    owner_tags.service = pairs_get(tags, "kubernetes.io/service-name");
    if (!owner_tags.service)
        return owner_tags;
    owner_tags.controller_kind = CONTROLLER_CLOUD;
    for (unsigned i = 0; i < tags.count; i++)
        if (text_starts(tags.items[i].key, cluster_prefix))
            strings_add(arena, &owner_tags.clusters, tags.items[i].key + sizeof cluster_prefix - 1);
    strings_sort(&owner_tags.clusters);
    return owner_tags;
}

const char *aws_resource_tag(struct pairs tags)
{
    const char *resource_tag = NULL;

    for (size_t i = 0; i < COUNT_OF(stack_tags) && !resource_tag; i++)
        resource_tag = pairs_get(tags, stack_tags[i].resource_tag);
    return resource_tag;
}

const char *aws_balancer_id(const struct balancer *balancer)
{
    return balancer->classic ? balancer->name : balancer->arn;
}

bool aws_terminates_tls(const struct listener *listener)
{
    const char *protocol = listener->protocol;

    return text_is(protocol, "TLS") || text_is(protocol, "SSL") || text_is(protocol, "HTTPS");
}

const char *aws_transport(const struct listener *listener)
{
    return aws_terminates_tls(listener) || text_is(listener->protocol, "HTTP") ? "TCP"
                                                                               : listener->protocol;
}

struct copier {
    struct arena *arena;
    struct map *shared;
};

static const char *copy_shared(struct copier copier, const char *text)
{
    return copier.shared ? map_intern(copier.arena, copier.shared, text)
                         : arena_strdup(copier.arena, text);
}

/* Gives a list new, zeroed items of exactly its length. */
#define REALLOCATE(copier, list)                                                                   \
    ((list)->capacity = (list)->count,                                                             \
     (list)->items = (list)->count                                                                 \
                         ? arena_alloc((copier).arena, (list)->count * sizeof *(list)->items)      \
                         : NULL)

static struct strings copy_strings(struct copier copier, struct strings list)
{
    struct strings copy = list;

    REALLOCATE(copier, &copy);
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
    REALLOCATE(copier, &copy->listeners);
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

struct owner_tags aws_copy_owner_tags(struct arena *arena, struct map *shared,
                                      struct owner_tags owner_tags)
{
    owner_tags.service = arena_strdup(arena, owner_tags.service);
    owner_tags.clusters = copy_strings((struct copier){arena, shared}, owner_tags.clusters);
    return owner_tags;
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
    copy->zones = copy_strings(copier, balancer->zones);
    copy->groups = copy_strings(copier, balancer->groups);
    copy->owner_tags = aws_copy_owner_tags(arena, shared, balancer->owner_tags);
    REALLOCATE(copier, &copy->addresses);
    for (unsigned i = 0; i < copy->addresses.count; i++)
        copy->addresses.items[i] = (struct pair){
            balancer->addresses.items[i].key,
            arena_strdup(arena, balancer->addresses.items[i].value),
        };
    return copy;
}
