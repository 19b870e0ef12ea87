#include "intent/manifest_store.h"

#include "lbdrift/log.h"
#include "manifest/objects.h"
#include "manifest/terraform.h"

struct manifests {
    struct arena *arena;
    struct source_maps LIST_OF(struct source_map *) maps;
    bool any_document, any_object, warned;
};

/* What one source has stored, by "namespace/name". */
struct source_map {
    const struct intent_source *source;
    struct map by_key;
};

struct loading {
    struct manifests *manifests;
    const char *file;
};

struct manifests *manifests_new(void)
{
    struct arena *arena = arena_new();
    struct manifests *manifests = ARENA_NEW(arena, struct manifests);
    manifests->arena = arena;
    return manifests;
}

void manifests_free(struct manifests *manifests)
{
    if (manifests)
        arena_free(manifests->arena);
}

struct arena *manifests_arena(struct manifests *manifests)
{
    return manifests->arena;
}

static struct source_map *find_map(const struct manifests *manifests,
                                   const struct intent_source *source)
{
    for (unsigned i = 0; manifests && i < manifests->maps.count; i++)
        if (manifests->maps.items[i]->source == source)
            return manifests->maps.items[i];
    return NULL;
}

void manifests_store(struct manifests *manifests, const struct intent_source *source,
                     const char *namespace, const char *name, struct stored_manifest manifest)
{
    struct arena *arena = manifests->arena;
    struct source_map *map = find_map(manifests, source);
    if (!map) {
        map = ARENA_NEW(arena, struct source_map);
        map->source = source;
        map_free_with(arena, &map->by_key);
        *LIST_PUSH(arena, &manifests->maps) = map;
    }
    const char *key = namespaced_name(arena, namespace, name);
    struct stored_manifest *stored = ARENA_NEW(arena, struct stored_manifest);
    *stored = manifest;
    stored->next = map_get(&map->by_key, key);
    map_put(&map->by_key, key, stored);
}

void manifests_warn_once(struct manifests *manifests, const char *file, const char *text)
{
    if (!manifests->warned)
        log_message(LOG_WARNING, "%s: %s", file, text);
    manifests->warned = true;
}

const struct stored_manifest *manifests_find(const struct manifests *manifests,
                                             const struct intent_source *source, const char *key)
{
    const struct source_map *map = find_map(manifests, source);
    return map ? map_get(&map->by_key, key) : NULL;
}

static void take_object(void *user, const cJSON *object, const char *kind)
{
    const struct loading *loading = user;
    loading->manifests->any_object = true;
    for (const struct intent_source *const *source = intent_sources; *source; source++)
        if ((*source)->load_object)
            (*source)->load_object(loading->manifests, loading->file, object, kind);
}

static void take_resource(void *user, const struct terraform_resource *resource)
{
    const struct loading *loading = user;
    for (const struct intent_source *const *source = intent_sources; *source; source++)
        if ((*source)->load_terraform)
            (*source)->load_terraform(loading->manifests, loading->file, resource);
}

void manifests_add(void *manifests, const struct document *document)
{
    struct loading loading = {manifests, document->file};
    loading.manifests->any_document = true;
    loading.manifests->any_object |= document->terraform;
    if (document->terraform)
        terraform_each(document->root, take_resource, &loading);
    else
        objects_each(document->root, take_object, &loading);
}

struct manifests *manifests_load(struct strings paths, struct error *err)
{
    struct manifests *manifests = manifests_new();
    bool ok = documents_each(paths, manifests_add, manifests, err);
    /* `terraform show -json | lbdrift check --manifests -` must not pass if terraform failed. */
    if (ok && paths.count && !manifests->any_document)
        ok = error_set(err, ERROR_INVALID, "%s is empty",
                       text_is(paths.items[0], "-") ? "standard input" : paths.items[0]);
    if (!ok) {
        manifests_free(manifests);
        return NULL;
    }
    if (paths.count && !manifests->any_object)
        log_message(
            LOG_WARNING,
            "--manifests holds no Kubernetes object and no output of `terraform show -json`");
    return manifests;
}
