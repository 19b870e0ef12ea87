#include "azure/api/network_cache.h"

enum { LONGEST_USE = 300 };

void network_cache_release(struct network_cache *cache)
{
    if (cache && --cache->references == 0)
        arena_free(cache->resources->arena);
}

static void release_with_arena(void *cache)
{
    network_cache_release(cache);
}

static bool is_of_this_pass(const struct network_cache *cache, struct strings uids, double now)
{
    bool fits = cache && now - cache->made_at <= LONGEST_USE;
    for (unsigned i = 0; fits && i < uids.count; i++)
        fits = !map_get(&cache->readers, uids.items[i]);
    return fits;
}

struct network_cache *network_cache_use(struct network_cache **current, struct arena *arena,
                                        struct strings uids, double now)
{
    struct network_cache *cache = *current;
    if (!is_of_this_pass(cache, uids, now)) {
        network_cache_release(cache);
        struct arena *own = arena_new();
        cache = *current = ARENA_NEW(own, struct network_cache);
        *cache =
            (struct network_cache){resource_set_new(own, NULL), .references = 1, .made_at = now};
        map_free_with(own, &cache->readers);
    }
    for (unsigned i = 0; i < uids.count; i++)
        map_intern(cache->resources->arena, &cache->readers, uids.items[i]);
    cache->references++;
    arena_on_free(arena, release_with_arena, cache);
    return cache;
}
