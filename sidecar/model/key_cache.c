#include "model/key_cache.h"

#include "lbdrift/map.h"

enum { MOST_KEYS = 512 };

static struct {
    const struct catalogue *catalogue;
    struct arena *arena;
    struct map answers; /* each a bool */
} memo;

static void start_over(const struct catalogue *catalogue)
{
    map_free(&memo.answers);
    arena_free(memo.arena);
    memo.arena = arena_new();
    memo.catalogue = catalogue;
}

bool key_is_for_a_controller(const struct catalogue *catalogue, const char *key)
{
    if (memo.catalogue != catalogue || memo.answers.count == MOST_KEYS)
        start_over(catalogue);
    bool *answer = map_get(&memo.answers, key);
    if (!answer) {
        answer = ARENA_NEW(memo.arena, bool);
        *answer = catalogue_concerns(catalogue, key) || asks_for_private_address(key, NULL);
        map_put(&memo.answers, arena_strdup(memo.arena, key), answer);
    }
    return *answer;
}
