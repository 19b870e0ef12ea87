/* Open addressing with linear probing. Removal shifts entries back and leaves no tombstones, so
 * many updates do not slow lookups down. */
#include "lbdrift/map.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "lbdrift/memory.h"

struct map_slot {
    const char *key;
    void *value;
};

static size_t home_of(const struct map *map, const char *key)
{
    uint64_t hash = 14695981039346656037U; /* FNV-1a */
    for (; *key; key++)
        hash = (hash ^ (unsigned char)*key) * 1099511628211U;
    return (size_t)(hash ^ hash >> 32) & (map->capacity - 1);
}

static struct map_slot *slot_for(const struct map *map, const char *key)
{
    size_t at = home_of(map, key);
    while (map->slots[at].key && strcmp(map->slots[at].key, key) != 0)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

void *map_get(const struct map *map, const char *key)
{
    return map->count && key ? slot_for(map, key)->value : NULL;
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 8;
    map->slots = memory_zeroed(map->capacity * sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *slot_for(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void map_put(struct map *map, const char *key, void *value)
{
    if ((map->count + 1) * 4 > map->capacity * 3)
        grow(map);
    struct map_slot *slot = slot_for(map, key);
    map->count += !slot->key;
    *slot = (struct map_slot){key, value};
}

void *map_remove(struct map *map, const char *key)
{
    void *value = map_get(map, key);
    if (!value)
        return NULL;
    size_t mask = map->capacity - 1, hole = (size_t)(slot_for(map, key) - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].key; at = (at + 1) & mask) {
        size_t from_home = (at - home_of(map, map->slots[at].key)) & mask;
        if (from_home >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole] = (struct map_slot){0};
    map->count--;
    return value;
}

void *map_next(const struct map *map, size_t *cursor)
{
    while (*cursor < map->capacity) {
        void *value = map->slots[(*cursor)++].value;
        if (value)
            return value;
    }
    return NULL;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}

static void free_map(void *map)
{
    map_free(map);
}

void map_free_with(struct arena *arena, struct map *map)
{
    arena_on_free(arena, free_map, map);
}
