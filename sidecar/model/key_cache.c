#include "model/key_cache.h"

#include "lbdrift/map.h"

enum { MOST_KEYS = 512 };

static struct {
    const struct catalogue *catalogue;
    struct arena *arena;
    struct map answers; /* each a bool */
} cache;

static void reset_cache(const struct catalogue *catalogue)
{
    map_free(&cache.answers);
    arena_free(cache.arena);
    cache.arena = arena_new();
    cache.catalogue = catalogue;
}

bool key_is_for_a_controller(const struct catalogue *catalogue, const char *key)
{
    if (cache.catalogue != catalogue || cache.answers.count == MOST_KEYS)
        reset_cache(catalogue);
    bool *answer = map_get(&cache.answers, key);
    if (!answer) {
        answer = ARENA_NEW(cache.arena, bool);
        *answer = catalogue_concerns(catalogue, key) || asks_for_private_address(key, NULL);
        map_put(&cache.answers, arena_strdup(cache.arena, key), answer);
    }
    return *answer;
}
