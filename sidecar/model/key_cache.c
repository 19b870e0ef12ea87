#include "model/key_cache.h"

#include "lbdrift/map.h"

enum { MOST_KEYS = 512, MOST_CATALOGUES = 4 };

/* One for each catalogue, because some callers ask every cloud about each key in turn. */
static struct cache {
    const struct catalogue *catalogue;
    struct arena *arena;
    struct map answers; /* each a bool */
} caches[MOST_CATALOGUES];

static struct cache *cache_with_room(const struct catalogue *catalogue)
{
    struct cache *cache = caches;
    while (cache->catalogue && cache->catalogue != catalogue &&
           cache < &caches[MOST_CATALOGUES - 1])
        cache++;
    if (cache->catalogue != catalogue || cache->answers.count == MOST_KEYS) {
        map_free(&cache->answers);
        arena_free(cache->arena);
        *cache = (struct cache){catalogue, arena_new()};
    }
    return cache;
}

bool key_is_for_a_controller(const struct catalogue *catalogue, const char *key)
{
    struct cache *cache = cache_with_room(catalogue);
    bool *answer = map_get(&cache->answers, key);
    if (!answer) {
        answer = ARENA_NEW(cache->arena, bool);
        *answer = catalogue_concerns(catalogue, key) || asks_for_private_address(key, NULL) ||
                  asks_for_private_ingress(key, NULL);
        map_put(&cache->answers, arena_strdup(cache->arena, key), answer);
    }
    return *answer;
}
