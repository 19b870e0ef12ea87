#include "manifest/patches.h"

#include <ctype.h>
#include <string.h>

#include "lbdrift/yaml.h"
#include "manifest/watched_keys.h"

#define ANNOTATIONS "/metadata/annotations"
#define RANGES "/spec/" SOURCE_RANGES_FIELD

enum { MAX_PATCHES = 1000 };

struct patch {
    struct arena *arena, *scratch;
    struct patches *patches;
    struct scan_options scan;
    bool may_match_service;
};

const char *json_pointer_unescape(struct arena *arena, const char *text)
{
    char *plain = arena_strdup(arena, text), *to = plain;
    for (; *text; text++) {
        bool escaped = text[0] == '~' && (text[1] == '0' || text[1] == '1');
        text += escaped;
        *to++ = (char)(!escaped ? *text : *text == '1' ? '/' : '~');
    }
    *to = '\0';
    return plain;
}

static void remove_key(const struct patch *patch, const char *key)
{
    struct strings *keys = &patch->patches->removed_keys;
    if (key && keys->count < BLOCKS_MAX_ENTRIES &&
        watched_key_classify(patch->scratch, patch->scan.catalogue, key, NULL).kind !=
            KEY_UNWATCHED)
        strings_add_once(patch->arena, keys, arena_strdup(patch->arena, key));
}

static void drop_all(const struct patch *patch)
{
    struct strings *paths = &patch->patches->dropping_all;
    if (patch->may_match_service && !strings_have(*paths, patch->scan.path))
        strings_add(patch->arena, paths, arena_strdup(patch->arena, patch->scan.path));
}

static void add_annotations(const struct patch *patch, const cJSON *annotations)
{
    blocks_scan_annotations(patch->arena, &patch->patches->added, annotations, &patch->scan);
    JSON_EACH (annotation, annotations)
        if (cJSON_IsNull(annotation))
            remove_key(patch, annotation->string);
}

static void set_ranges(const struct patch *patch, const cJSON *list)
{
    if (!json_first(list))
        remove_key(patch, SOURCE_RANGES_KEY);
    else if (patch->scan.source_ranges)
        blocks_scan_ranges(patch->arena, &patch->patches->added, list, &patch->scan);
}

static bool is_replaced(const cJSON *node)
{
    const char *directive = json_string(node, "$patch");
    return cJSON_IsNull(node) || text_is(directive, "replace") || text_is(directive, "delete");
}

static void take_partial_object(const struct patch *patch, const cJSON *object)
{
    const cJSON *metadata = json_get(object, "metadata");
    const cJSON *annotations = json_get(metadata, "annotations");
    const cJSON *ranges = json_at(object, "spec." SOURCE_RANGES_FIELD);
    if (is_replaced(metadata) || is_replaced(annotations) ||
        text_is(json_string(object, "$patch"), "replace"))
        drop_all(patch);
    add_annotations(patch, annotations);
    if (ranges || is_replaced(json_get(object, "spec")))
        set_ranges(patch, ranges);
}

/* Returns the annotation's key that a pointer leads to, or NULL. */
static const char *key_at(const struct patch *patch, const char *pointer)
{
    return text_starts(pointer, ANNOTATIONS "/")
               ? json_pointer_unescape(patch->scratch, pointer + strlen(ANNOTATIONS "/"))
               : NULL;
}

/* A NULL value removes what is there. */
static void set_at(const struct patch *patch, const char *pointer, const cJSON *value)
{
    const char *key = key_at(patch, pointer);
    bool is_metadata = text_is(pointer, "/metadata");
    if (key && value) {
        cJSON *map = cJSON_CreateObject();
        json_delete_with(patch->scratch, map);
        cJSON_AddItemToObject(map, key, cJSON_Duplicate(value, false));
        add_annotations(patch, map);
    } else if (key) {
        remove_key(patch, key);
    } else if (is_metadata || text_is(pointer, ANNOTATIONS)) {
        drop_all(patch);
        add_annotations(patch, is_metadata ? json_get(value, "annotations") : value);
    } else if (text_is(pointer, "/spec")) {
        set_ranges(patch, json_get(value, SOURCE_RANGES_FIELD));
    } else if (text_is(pointer, RANGES) || (!value && text_starts(pointer, RANGES "/"))) {
        set_ranges(patch, value);
    }
}

static void take_operation(const struct patch *patch, const cJSON *operation)
{
    const char *op = json_string(operation, "op"), *pointer = json_string(operation, "path");
    if (text_is(op, "add") || text_is(op, "replace"))
        set_at(patch, pointer, json_get(operation, "value"));
    else if (text_is(op, "remove"))
        set_at(patch, pointer, NULL);
    else if (text_is(op, "move"))
        set_at(patch, json_string(operation, "from"), NULL);
}

bool pattern_is_plain(const char *pattern)
{
    for (const char *at = pattern; at && *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            return false;
    return !text_empty(pattern);
}

/* Without a target, a partial object is for the object of its own kind and name. */
static void take_body(struct patch *patch, const cJSON *target, const cJSON *body)
{
    const cJSON *names = target ? target : json_get(body, "metadata");
    const char *kind = json_string(target ? target : body, "kind");
    bool is_exact = text_is(kind, "Service") && text_empty(json_string(target, "labelSelector")) &&
                    text_empty(json_string(target, "annotationSelector")) &&
                    text_empty(json_string(target, "group")) &&
                    (target || !text_has(json_string(body, "apiVersion"), "/"));
    const char *name = is_exact ? text_first(json_string(names, "name"), NULL) : NULL;
    struct blocks *blocks = &patch->patches->added.blocks;
    unsigned first = blocks->count;
    patch->may_match_service = !pattern_is_plain(kind) || text_is(kind, "Service");
    if (cJSON_IsObject(body))
        take_partial_object(patch, body);
    JSON_EACH (operation, cJSON_IsArray(body) ? body : NULL)
        take_operation(patch, operation);

    for (unsigned b = first; b < blocks->count; b++) {
        struct block *block = &blocks->items[b];
        block->service = arena_strdup(patch->arena, name);
        block->namespace =
            arena_strdup(patch->arena, text_first(json_string(names, "namespace"), NULL));
        for (unsigned e = 0; e < block->entries.count; e++)
            block->entries.items[e].inapplicable |= !name;
    }
}

void patches_scan(struct arena *arena, struct patches *patches, const cJSON *list,
                  const struct scan_options *scan)
{
    int index = 0;
    for (const cJSON *item = json_first(list); item && index < MAX_PATCHES; item = item->next) {
        struct patch patch = {arena, arena_new(), patches, *scan};
        patch.scan.path = arena_printf(patch.scratch, "%s[%d]", scan->path, index++);
        const cJSON *body = json_get(item, "patch"), *target = json_get(item, "target");
        target = cJSON_IsObject(target) ? target : NULL;
        if (cJSON_IsString(body))
            JSON_EACH (document, blocks_parse_documents(patch.scratch, body))
                take_body(&patch, target, document);
        else
            take_body(&patch, target, body ? body : item);
        arena_free(patch.scratch);
    }
}

bool patches_remove(const struct patches *patches, const struct block *block, const char *key)
{
    if (strings_have(patches->removed_keys, key))
        return true;
    for (unsigned i = 0; !block->is_source_ranges && i < patches->dropping_all.count; i++)
        if (!text_is(patches->dropping_all.items[i], block->path))
            return true;
    return false;
}
