#include "intent/siblings.h"

#include <stdio.h>

enum { ADDRESS_SIZE = 32 };

static struct arena *cache_arena(struct intent *intent)
{
    if (!intent->cache.arena)
        intent->cache.arena = arena_new();
    return intent->cache.arena;
}

static void *get_by_address(const struct map *map, const void *address)
{
    char key[ADDRESS_SIZE];
    snprintf(key, sizeof key, "%p", address);
    return map_get(map, key);
}

static void put_by_address(struct arena *arena, struct map *map, const void *address, void *value)
{
    map_put(map, arena_printf(arena, "%p", address), value);
}

static void add_to_group(struct arena *arena, struct map *groups, const char *key,
                         const struct service *service)
{
    struct services *group = map_get(groups, key);
    if (!group) {
        group = ARENA_NEW(arena, struct services);
        map_put(groups, arena_strdup(arena, key), group);
    }
    *LIST_PUSH(arena, group) = service;
}

/* One pass over the Services finds all the groups of a source. */
static struct map *find_groups(struct intent *intent, struct arena *arena,
                               const struct intent_source *source)
{
    struct map *groups = ARENA_NEW(arena, struct map);
    map_free_with(arena, groups);
    size_t cursor = 0;
    for (const struct tracked_service *tracked; (tracked = map_next(&intent->services, &cursor));) {
        struct arena *scratch = arena_new();
        struct strings keys = source->sibling_keys(intent, scratch, tracked->service);
        for (unsigned i = 0; i < keys.count; i++)
            add_to_group(arena, groups, keys.items[i], tracked->service);
        arena_free(scratch);
    }
    return groups;
}

struct services siblings_by_key(struct intent *intent, const struct intent_source *source,
                                const char *key)
{
    struct map *groups = get_by_address(&intent->cache.sibling_groups, source);
    if (!groups) {
        struct arena *arena = cache_arena(intent);
        groups = find_groups(intent, arena, source);
        put_by_address(arena, &intent->cache.sibling_groups, source, groups);
    }
    const struct services *group = map_get(groups, key);
    return group ? *group : (struct services){0};
}

struct attributions siblings_attribute(struct intent *intent, const struct block_set *set,
                                       const struct service *service,
                                       find_siblings_fn *find_siblings, const void *user)
{
    const struct intent_options *options = &intent->options;
    if (!options->keep_arrived && !attribution_may_find_loss(set, service))
        return (struct attributions){0};

    struct attributions *all = get_by_address(&intent->cache.attributions, set);
    if (!all) {
        struct arena *arena = cache_arena(intent);
        struct siblings siblings = find_siblings(intent, arena, user);
        all = ARENA_NEW(arena, struct attributions);
        *all = attribution_run(arena, options->provider, set, &siblings, options->keep_arrived);
        put_by_address(arena, &intent->cache.attributions, set, all);
    }
    return attributions_of_service(*all, service);
}
