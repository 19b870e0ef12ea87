#include "intent/manifests.h"

#include "lbdrift/log.h"
#include "lbdrift/map.h"
#include "lbdrift/yaml.h"
#include "manifest/objects.h"
#include "manifest/terraform.h"

struct manifests {
    struct arena *arena;
    struct map services, releases;
    bool any_document, any_object;
};

struct addition {
    struct manifests *manifests;
    const struct document *document;
    struct arena *scratch;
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
    if (!manifests)
        return;
    map_free(&manifests->services);
    map_free(&manifests->releases);
    arena_free(manifests->arena);
}

static void keep(struct arena *arena, struct map *map, struct source source, const char *namespace,
                 const char *name)
{
    const char *key = arena_printf(arena, "%s/%s", namespace ? namespace : "", name);
    struct manifest *manifest = ARENA_NEW(arena, struct manifest);
    *manifest = (struct manifest){source, map_get(map, key)};
    map_put(map, key, manifest);
}

static void take_object(void *user, const cJSON *object, const char *kind)
{
    const struct addition *addition = user;
    struct manifests *manifests = addition->manifests;
    manifests->any_object = true;
    struct scan scan = {.path = "metadata.annotations",
                        .service = object_text(addition->scratch, object, "name")};
    if (!scan.service || !object_is_service(object, kind))
        return;

    const cJSON *annotations = json_at(object, scan.path);
    struct source source = {ORIGIN_FILE};
    source_scan(manifests->arena, &source, annotations, &scan);
    if (source.blocks.count == 0)
        return;
    source.name =
        arena_printf(manifests->arena, "%s:%d", addition->document->file, yaml_line(annotations));
    keep(manifests->arena, &manifests->services, source,
         object_text(addition->scratch, object, "namespace"), scan.service);
}

static void take_resource(void *user, const struct terraform_resource *resource)
{
    const struct addition *addition = user;
    struct manifests *manifests = addition->manifests;
    struct scan scan = {.path = resource->path, .service = resource->path ? resource->name : NULL};
    struct source source = {ORIGIN_TERRAFORM};
    source_scan(manifests->arena, &source, resource->content, &scan);
    if (source.blocks.count == 0)
        return;
    source.name =
        arena_printf(manifests->arena, "%s in %s", resource->address, addition->document->file);
    keep(manifests->arena, scan.service ? &manifests->services : &manifests->releases, source,
         resource->namespace, resource->name);
}

void manifests_add(void *manifests, const struct document *document)
{
    struct addition addition = {manifests, document, arena_new()};
    addition.manifests->any_document = true;
    addition.manifests->any_object |= document->terraform;
    if (document->terraform)
        terraform_each(document->root, take_resource, &addition);
    else
        objects_each(document->root, take_object, &addition);
    arena_free(addition.scratch);
}

struct manifests *manifests_load(struct strings paths, struct error *err)
{
    struct manifests *manifests = manifests_new();
    bool ok = documents_each(paths, manifests_add, manifests, err);
    /* `terraform show -json | lbdrift check --manifests -` must not pass because terraform failed.
     */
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

const struct manifest *manifests_of_service(const struct manifests *manifests, const char *key)
{
    return manifests ? map_get(&manifests->services, key) : NULL;
}

const struct manifest *manifests_of_release(const struct manifests *manifests, const char *key)
{
    return manifests ? map_get(&manifests->releases, key) : NULL;
}
