/* String interning on top of a map. A text lives either as long as an arena, or until its last
 * reference is released. */
#include <stdlib.h>
#include <string.h>

#include "lbdrift/map.h"
#include "lbdrift/memory.h"

const char *map_intern(struct arena *arena, struct map *map, const char *text)
{
    if (!text)
        return NULL;
    char *copy = map_get(map, text);
    if (!copy) {
        copy = arena_strdup(arena, text);
        map_put(map, copy, copy);
    }
    return copy;
}

struct counted_text {
    unsigned references;
    char text[];
};

const char *map_intern_counted(struct map *map, const char *text)
{
    struct counted_text *counted = map_get(map, text);
    if (!counted) {
        size_t size = strlen(text) + 1;
        counted = memory_zeroed(sizeof *counted + size);
        memcpy(counted->text, text, size);
        map_put(map, counted->text, counted);
    }
    counted->references++;
    return counted->text;
}

void map_release_counted(struct map *map, const char *text)
{
    struct counted_text *counted = map_get(map, text);
    if (--counted->references > 0)
        return;
    map_remove(map, counted->text);
    free(counted);
    if (map->count == 0)
        map_free(map);
}
