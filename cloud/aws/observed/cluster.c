#include "aws/observed/cluster.h"

#include "aws/api/names.h"

struct service_identities aws_service_identities(struct arena *arena, struct services services)
{
    struct service_identities identities = {0};

    for (unsigned i = 0; i < services.count; i++) {
        const struct service *service = services.items[i];

        bool node_port = service->type == SERVICE_NODE_PORT && service->finalizers.count;

        if (service->type != SERVICE_LOAD_BALANCER && !node_port)
            continue;
        *LIST_PUSH(arena, &identities) = (struct service_identity){
            .service = service_key(arena, service),
            .uid_name = aws_uid_name(arena, service),
            .hostname =
                service->addresses.count ? text_lower(arena, service->addresses.items[0]) : "",
            .uid = arena_strdup(arena, service->uid),
            .node_port = node_port,
        };
    }
    return identities;
}

struct balancers aws_balancers_of_services(struct arena *arena, const struct inventory *inventory,
                                           struct service_identities identities)
{
    struct balancers balancers = {0};
    struct map seen = {0};

    for (unsigned i = 0; i < identities.count; i++) {
        const char *keys[INDEX_COUNT] = {[BY_NAME] = identities.items[i].uid_name,
                                         [BY_DNS_NAME] = identities.items[i].hostname,
                                         [BY_SERVICE] = identities.items[i].service};

        for (enum index index = 0; index < INDEX_COUNT; index++) {
            struct balancers found = aws_inventory_find(inventory, index, keys[index]);

            for (unsigned j = 0; j < found.count; j++)
                if (!map_get(&seen, found.items[j]->dns_name)) {
                    map_put(&seen, found.items[j]->dns_name, found.items[j]);
                    *LIST_PUSH(arena, &balancers) = found.items[j];
                }
        }
    }
    map_free(&seen);
    return balancers;
}

/* The generated name holds a hash of the Service's UID. */
static bool has_generated_name(const struct balancer *balancer,
                               const struct service_identity *identity)
{
    if (!balancer->owner_tags.clusters.count)
        return false;

    struct arena *arena = arena_new();
    struct strings key = text_split(arena, identity->service, "/");
    bool has = key.count == 2 &&
               text_is(balancer->name,
                       aws_generated_name(arena, balancer->owner_tags.clusters.items[0],
                                          &(struct service){.namespace = key.items[0],
                                                            .name = key.items[1],
                                                            .uid = identity->uid},
                                          balancer->internal ? "internal" : "internet-facing"));

    arena_free(arena);
    return has;
}

bool aws_cluster_is_found(const struct inventory *inventory, struct service_identities identities)
{
    for (unsigned i = 0; i < identities.count; i++) {
        const struct service_identity *identity = &identities.items[i];
        struct balancers tagged = aws_inventory_find(inventory, BY_SERVICE, identity->service);

        if (aws_inventory_find(inventory, BY_NAME, identity->uid_name).count ||
            aws_inventory_find(inventory, BY_DNS_NAME, identity->hostname).count)
            return true;
        for (unsigned j = 0; j < tagged.count; j++)
            if (has_generated_name(tagged.items[j], identity))
                return true;
    }
    return false;
}

/* The cluster tags and VPCs of the load balancers that certainly belong to this cluster. */
struct cluster_evidence {
    struct strings by_controller[CONTROLLER_KIND_COUNT], all, vpcs;
};

static struct cluster_evidence gather_evidence(struct arena *arena,
                                               const struct inventory *inventory,
                                               struct service_identities identities)
{
    struct cluster_evidence evidence = {0};

    for (unsigned i = 0; i < identities.count; i++) {
        const struct service_identity *identity = &identities.items[i];
        struct balancers found = aws_inventory_find(inventory, BY_SERVICE, identity->service);

        for (unsigned j = 0; j < found.count && !identity->node_port; j++) {
            const struct balancer *balancer = found.items[j];
            const struct owner_tags *owner_tags = &balancer->owner_tags;

            if (!text_is(balancer->name, identity->uid_name) &&
                !text_is(balancer->dns_name, identity->hostname))
                continue;
            for (unsigned k = 0; k < owner_tags->clusters.count; k++) {
                const char *name = owner_tags->clusters.items[k];

                strings_add_once(arena, &evidence.by_controller[owner_tags->controller_kind], name);
                strings_add_once(arena, &evidence.all, name);
            }
            if (balancer->vpc)
                strings_add_once(arena, &evidence.vpcs, balancer->vpc);
        }
    }
    strings_sort(&evidence.all);
    return evidence;
}

static const char *choose_name(const struct cluster_evidence *evidence, enum controller_kind kind,
                               const char *configured, const char *before)
{
    struct strings seen = evidence->by_controller[kind];

    if (seen.count == 1)
        return seen.items[0];
    if (seen.count)
        return configured && strings_have(seen, configured) ? configured : NULL;
    if (before)
        return before;
    if (configured)
        return configured;
    return evidence->all.count == 1 ? evidence->all.items[0] : NULL;
}

struct cluster aws_identify_cluster(struct arena *arena, const struct settings *settings,
                                    const struct cluster *before, const struct inventory *inventory,
                                    struct service_identities identities)
{
    struct cluster_evidence evidence = gather_evidence(arena, inventory, identities);
    const char *configured = settings->cluster_name;
    bool contradicted = configured && evidence.all.count && !strings_have(evidence.all, configured);
    struct strings vpcs = evidence.vpcs.count ? evidence.vpcs : before->vpcs;
    struct cluster cluster = {0};
    bool named = false;

    for (enum controller_kind kind = CONTROLLER_CLOUD; kind < CONTROLLER_KIND_COUNT; kind++) {
        const char *earlier = before->names[kind];

        if (contradicted && text_is(earlier, configured))
            earlier = NULL;
        cluster.names[kind] = arena_strdup(
            arena, choose_name(&evidence, kind, contradicted ? NULL : configured, earlier));
        named |= cluster.names[kind] != NULL;
    }
    for (unsigned i = 0; i < vpcs.count; i++)
        strings_add(arena, &cluster.vpcs, arena_strdup(arena, vpcs.items[i]));

    if (contradicted && !settings->cluster_name_guessed)
        cluster.why_unknown = arena_printf(
            arena,
            "the cluster's name is given as %s, but its load balancers are tagged %s; correct "
            "--cluster-name",
            text_quote(arena, configured),
            text_quote(arena, strings_join(arena, evidence.all, ", ")));
    else if (!named)
        cluster.why_unknown =
            "the tags of its load balancers do not tell which cluster this is; set "
            "--cluster-name";
    return cluster;
}
