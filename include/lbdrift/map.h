/* A hash table from text to pointers; all zero is empty. Keys are borrowed, so each must live as
 * long as its entry. Values are never NULL. */
#ifndef LBDRIFT_MAP_H
#define LBDRIFT_MAP_H

#include <stddef.h>

#include "lbdrift/arena.h"

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

void *map_get(const struct map *map, const char *key);
/* Replaces both key and value of an existing entry. */
void map_put(struct map *map, const char *key, void *value);
/* Returns the value that was there, or NULL. */
void *map_remove(struct map *map, const char *key);
/* The next value in no order, or NULL. Start with `*cursor` 0; add and remove nothing meanwhile. */
void *map_next(const struct map *map, size_t *cursor);
/* The one copy of `text` that the map holds, which is made in `arena` when it is first asked for.
 * NULL stays NULL. */
const char *map_intern(struct arena *arena, struct map *map, const char *text);
void map_free(struct map *map);
/* Has it freed when the arena is. The map must stay where it is until then. */
void map_free_with(struct arena *arena, struct map *map);

#endif
