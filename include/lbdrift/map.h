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
void map_free(struct map *map);
/* Frees the map when the arena is freed. The map must not move until then. */
void map_free_with(struct arena *arena, struct map *map);

/* String interning: equal texts get the same pointer. A map that is used for it holds nothing else,
 * and only one of these two kinds. */

/* Returns the map's copy of `text`, which is made in `arena` on first use. NULL stays NULL. */
const char *map_intern(struct arena *arena, struct map *map, const char *text);
/* The same for texts that come and go in a long-running process. The copy is on the heap, and each
 * call takes a reference to it. `text` must not be NULL. */
const char *map_intern_counted(struct map *map, const char *text);
/* Releases one reference. The last one frees the copy, and a map that becomes empty is freed
 * too. */
void map_release_counted(struct map *map, const char *text);

#endif
