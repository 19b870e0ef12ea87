#include "azure/api/resource_set.h"

static void free_indexes(void *argument)
{
    struct view *view = argument;
    for (int i = 0; i < INDEX_COUNT; i++)
        map_free(&view->indexes[i]);
}

struct view *view_new(struct arena *arena, const struct view *under)
{
    struct view *view = ARENA_NEW(arena, struct view);
    view->arena = arena;
    view->under = under;
    arena_on_free(arena, free_indexes, view);
    return view;
}

const void *view_get(const struct view *view, enum view_index index, const char *key)
{
    for (; key && view; view = view->under) {
        const void *found = map_get(&view->indexes[index], key);
        if (found)
            return found;
    }
    return NULL;
}

const struct lookup *view_lookup(const struct view *view, struct arena *scratch,
                                 struct target target)
{
    return view_get(view, INDEX_LOOKUP, target_key(scratch, target));
}

const void *view_resource(const struct view *view, struct arena *scratch, struct target target)
{
    return view_get(view, INDEX_RESOURCE, target_key(scratch, target));
}

struct lookup *view_start_lookup(struct view *view, struct target target)
{
    struct lookup *lookup = ARENA_NEW(view->arena, struct lookup);
    lookup->target = view_keep_target(view, target);
    map_put(&view->indexes[INDEX_LOOKUP], target_key(view->arena, target), lookup);
    return lookup;
}

const char *view_share(struct view *view, const char *text)
{
    if (!text)
        return NULL;
    char *shared = map_get(&view->indexes[INDEX_TEXT], text);
    if (!shared) {
        shared = arena_strdup(view->arena, text);
        map_put(&view->indexes[INDEX_TEXT], shared, shared);
    }
    return shared;
}

struct target view_keep_target(struct view *view, struct target target)
{
    return (struct target){target.type, view_share(view, target.subscription),
                           view_share(view, target.group), view_share(view, target.name)};
}

char *frontend_key(struct arena *arena, struct target balancer, const char *name)
{
    return arena_printf(arena, "%s/%s", target_key(arena, balancer), text_lower(arena, name));
}
