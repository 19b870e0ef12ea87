#include "azure/api/resource_set.h"

static void free_indexes(void *argument)
{
    struct resource_set *resources = argument;
    for (int i = 0; i < INDEX_COUNT; i++)
        map_free(&resources->indexes[i]);
}

struct resource_set *resource_set_new(struct arena *arena, const struct resource_set *parent)
{
    struct resource_set *resources = ARENA_NEW(arena, struct resource_set);
    resources->arena = arena;
    resources->parent = parent;
    arena_on_free(arena, free_indexes, resources);
    return resources;
}

const void *resource_set_get(const struct resource_set *resources, enum resource_index index,
                             const char *key)
{
    for (; key && resources; resources = resources->parent) {
        const void *found = map_get(&resources->indexes[index], key);
        if (found)
            return found;
    }
    return NULL;
}

const struct lookup *resource_set_lookup(const struct resource_set *resources,
                                         struct arena *scratch, struct resource_id id)
{
    return resource_set_get(resources, INDEX_LOOKUP, resource_id_key(scratch, id));
}

const void *resource_set_record(const struct resource_set *resources, struct arena *scratch,
                                struct resource_id id)
{
    return resource_set_get(resources, INDEX_RESOURCE, resource_id_key(scratch, id));
}

struct lookup *resource_set_start_lookup(struct resource_set *resources, struct resource_id id)
{
    struct lookup *lookup = ARENA_NEW(resources->arena, struct lookup);
    lookup->id = resource_set_intern_id(resources, id);
    map_put(&resources->indexes[INDEX_LOOKUP], resource_id_key(resources->arena, id), lookup);
    return lookup;
}

const char *resource_set_intern(struct resource_set *resources, const char *text)
{
    return map_intern(resources->arena, &resources->indexes[INDEX_TEXT], text);
}

struct resource_id resource_set_intern_id(struct resource_set *resources, struct resource_id id)
{
    return (struct resource_id){id.type, resource_set_intern(resources, id.subscription),
                                resource_set_intern(resources, id.group),
                                resource_set_intern(resources, id.name),
                                resource_set_intern(resources, id.part)};
}

char *frontend_key(struct arena *arena, struct resource_id balancer, const char *name)
{
    return arena_printf(arena, "%s/%s", resource_id_key(arena, balancer), text_lower(arena, name));
}
