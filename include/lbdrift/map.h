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
/* Returns the next value, in no particular order, or NULL at the end. Start with `*cursor` at 0,
 * and do not add or remove entries while iterating. */
void *map_next(const struct map *map, size_t *cursor);
/* The one copy of `text` that the map holds, which is made in `arena` when it is first asked for.
 * NULL stays NULL. */
const char *map_intern(struct arena *arena, struct map *map, const char *text);
void map_free(struct map *map);
/* Frees the map when the arena is freed. The map must not move until then. */
void map_free_with(struct arena *arena, struct map *map);

#endif
