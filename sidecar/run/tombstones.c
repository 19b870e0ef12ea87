#include "run/tombstones.h"

#include <stdlib.h>
#include <string.h>

#include "lbdrift/memory.h"

struct tombstone {
    struct list link;
    double added_at;
    char name[];
};

static struct tombstone *oldest(const struct tombstones *tombstones)
{
    return CONTAINER_OF(tombstones->oldest_first.next, struct tombstone, link);
}

static void drop(struct tombstones *tombstones, struct tombstone *tombstone)
{
    map_remove(&tombstones->by_name, tombstone->name);
    list_remove(&tombstone->link);
    free(tombstone);
}

void tombstones_init(struct tombstones *tombstones)
{
    tombstones->by_name = (struct map){0};
    list_init(&tombstones->oldest_first);
}

bool tombstones_take(struct tombstones *tombstones, const struct service *service, double now)
{
    while (tombstones->by_name.count && now - oldest(tombstones)->added_at > TOMBSTONE_SECONDS)
        drop(tombstones, oldest(tombstones));
    struct arena *arena = arena_new();
    struct tombstone *tombstone = map_get(&tombstones->by_name, service_key(arena, service));
    arena_free(arena);
    if (!tombstone)
        return false;
    drop(tombstones, tombstone);
    return true;
}

void tombstones_add(struct tombstones *tombstones, const struct service *service, double now)
{
    tombstones_take(tombstones, service, now);
    if (tombstones->by_name.count == MOST_TOMBSTONES)
        drop(tombstones, oldest(tombstones));

    struct arena *arena = arena_new();
    const char *name = service_key(arena, service);
    size_t size = strlen(name) + 1;
    struct tombstone *tombstone = memory_alloc(sizeof *tombstone + size);
    memcpy(tombstone->name, name, size);
    tombstone->added_at = now;
    list_init(&tombstone->link);
    list_append(&tombstones->oldest_first, &tombstone->link);
    map_put(&tombstones->by_name, tombstone->name, tombstone);
    arena_free(arena);
}

void tombstones_free(struct tombstones *tombstones)
{
    while (tombstones->by_name.count)
        drop(tombstones, oldest(tombstones));
    map_free(&tombstones->by_name);
}
