#include "aws/observed/judge.h"

#include <math.h>

/* `run` keeps the items of every finding. */
enum { MOST_NAMES = 4, MOST_ITEMS = 12 };

const void *aws_find(const struct judge *judge, enum resource resource, const char *key,
                     check_set needed_by)
{
    return key ? judge->finder.find(judge->finder.user, resource, key, needed_by) : NULL;
}

struct security_groups aws_find_groups(const struct judge *judge, struct strings ids,
                                       check_set needed_by)
{
    struct security_groups groups = {0};

    for (unsigned i = 0; i < ids.count; i++) {
        const struct security_group *group =
            aws_find(judge, RESOURCE_GROUP, ids.items[i], needed_by);

        if (group && group->id)
            *LIST_PUSH(judge->arena, &groups) = group;
    }
    return groups.count == ids.count ? groups : (struct security_groups){0};
}

const char *aws_asked(const struct judge *judge, const char *key)
{
    return annotations_requested(judge->comparison->annotations, key).value;
}

const char *aws_cluster_name(const struct judge *judge)
{
    struct strings clusters = judge->balancer->owner_tags.clusters;

    return clusters.count == 1 ? clusters.items[0] : NULL;
}

void aws_add_fault(struct judge *judge, struct traffic_fault fault)
{
    struct traffic_faults *faults = &judge->verdict.traffic.faults;
    struct traffic_fault *warning = NULL;
    unsigned count = 0;

    for (unsigned i = 0; i < faults->count; i++) {
        if (faults->items[i].check != fault.check)
            continue;
        count++;
        if (faults->items[i].severity == SEVERITY_WARNING)
            warning = &faults->items[i];
    }
    if (count < MOST_FAULTS_OF_A_CHECK)
        *LIST_PUSH(judge->arena, faults) = fault;
    else if (warning && fault.severity == SEVERITY_CRITICAL)
        *warning = fault;
}

struct wrong_items aws_one_item(const struct judge *judge, const char *key, double since)
{
    struct wrong_items items = {0};

    *LIST_PUSH(judge->arena, &items) = (struct wrong_item){key, since};
    return items;
}

double aws_needed_since(const struct judge *judge, const struct backend *backend)
{
    double since = fmax(judge->service->created_at, judge->service->changed_at);

    if (!backend)
        return since;
    return fmax(since,
                backend->endpoint ? backend->endpoint->changed_at : backend->node->changed_at);
}

static const char *name_of(struct arena *arena, const struct pool *pool,
                           const struct backend *backend)
{
    if (pool->by_address)
        return arena_printf(arena, text_has(backend->id, ":") ? "[%s]:%d" : "%s:%d", backend->id,
                            backend->port);
    if (!backend->node)
        return arena_printf(arena, "%s on port %d", backend->id, backend->port);
    return arena_printf(arena, "Node %s (%s)", backend->node->name,
                        text_first(backend->id, "no instance"));
}

void aws_add_culprit(const struct judge *judge, const struct pool *pool, struct culprits *culprits,
                     const struct backend *backend, const char *wrong, double since)
{
    struct arena *arena = judge->arena;

    culprits->since = culprits->count ? fmin(culprits->since, since) : since;
    if (++culprits->count > MOST_ITEMS)
        return;

    const char *name = name_of(arena, pool, backend);

    if (culprits->count <= MOST_NAMES)
        strings_add(arena, &culprits->names, name);
    *LIST_PUSH(arena, &culprits->items) = (struct wrong_item){
        arena_printf(arena, "%d %s %s", pool->listener->port, wrong, name), since};
}

const char *aws_culprit_names(const struct judge *judge, const struct culprits *culprits)
{
    const char *names = strings_join(judge->arena, culprits->names, ", ");
    unsigned more = culprits->count - culprits->names.count;

    return more ? arena_printf(judge->arena, "%s and %u more", names, more) : names;
}

const char *aws_about_pool(const struct judge *judge, const struct pool *pool, const char *text)
{
    return pool->group ? arena_printf(judge->arena, "%s: %s", pool->scope, text) : text;
}
