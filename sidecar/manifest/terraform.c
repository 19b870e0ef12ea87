#include "manifest/terraform.h"

#include <stdlib.h>
#include <string.h>

#include "lbdrift/service.h"
#include "lbdrift/text.h"
#include "lbdrift/yaml.h"
#include "manifest/objects.h"

enum { MAX_NAME_PARTS = 32, MAX_INDEX = 255 };

/* In merged values, the provider writes this in place of each value of set_sensitive. */
#define REDACTED "(sensitive value)"

static cJSON *member(cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static cJSON *put(cJSON *object, const char *key, cJSON *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    cJSON_AddItemToObject(object, key, value);
    return value;
}

/* Merges as Helm does with values files: maps key by key, and anything else as a whole. */
static void merge(cJSON *into, const cJSON *from)
{
    bool was_empty = !into->child;
    JSON_EACH (item, from) {
        cJSON *earlier = was_empty ? NULL : member(into, item->string);
        if (cJSON_IsObject(earlier) && cJSON_IsObject(item))
            merge(earlier, item);
        else if (earlier)
            put(into, item->string, cJSON_Duplicate(item, true));
        else
            cJSON_AddItemToObject(into, item->string, cJSON_Duplicate(item, true));
    }
}

/* Consumes the text up to the first unescaped character of `stops`, and returns it without the
 * backslashes. */
static const char *take_unescaped(struct arena *arena, const char **text, const char *stops)
{
    char *result = arena_alloc(arena, strlen(*text) + 1), *end = result;
    for (; **text && !strchr(stops, **text); ++*text) {
        if (**text == '\\' && (*text)[1])
            ++*text;
        *end++ = **text;
    }
    return result;
}

static cJSON *typed_value(struct arena *arena, const cJSON *setting)
{
    const char *written = json_string(setting, "value");
    if (!written)
        return cJSON_CreateNull();
    if (text_is(json_string(setting, "type"), "literal"))
        return cJSON_CreateString(written);
    if (text_is_nocase(written, "null") && !text_is(json_string(setting, "type"), "string"))
        return cJSON_CreateNull();
    return cJSON_CreateString(take_unescaped(arena, &written, ""));
}

/* Returns the map at `key[INDEX]`, or NULL if the index is not valid. `*name` points at the opening
 * bracket, and is moved past the closing one. */
static cJSON *list_item(cJSON *map, const char *key, const char **name)
{
    char *end;
    long index = strtol(*name + 1, &end, 10);
    if (!text_starts(end, "].") || index < 0 || index > MAX_INDEX)
        return NULL;
    *name = end + 1;
    cJSON *list = member(map, key);
    if (!cJSON_IsArray(list))
        list = put(map, key, cJSON_CreateArray());
    for (int size = cJSON_GetArraySize(list); size <= index; size++)
        cJSON_AddItemToArray(list, cJSON_CreateObject());
    cJSON *item = cJSON_GetArrayItem(list, (int)index);
    return cJSON_IsObject(item) ? item : NULL;
}

/* Does what `helm --set NAME=VALUE` does. */
static void apply_setting(struct arena *arena, cJSON *values, const cJSON *setting)
{
    const char *name = json_string(setting, "name");
    cJSON *map = values;
    for (unsigned parts = 0; name && map && parts < MAX_NAME_PARTS; parts++, name++) {
        const char *key = take_unescaped(arena, &name, ".[");
        if (!*name) {
            put(map, key, typed_value(arena, setting));
            return;
        }
        if (*name == '[')
            map = list_item(map, key, &name);
        else if (cJSON_IsObject(member(map, key)))
            map = member(map, key);
        else
            map = put(map, key, cJSON_CreateObject());
    }
}

static void drop_redacted(cJSON *node)
{
    for (cJSON *child = node->child, *next; child; child = next) {
        next = child->next;
        if (text_is(cJSON_GetStringValue(child), REDACTED))
            cJSON_Delete(cJSON_DetachItemViaPointer(node, child));
        else
            drop_redacted(child);
    }
}

/* A nested block is a list of one in older providers, and a map in newer ones. */
static const cJSON *block_of(const cJSON *values, const char *key)
{
    const cJSON *block = json_get(values, key);
    return cJSON_IsArray(block) ? json_first(block) : block;
}

/* Returns the release's merged values. set_sensitive is never read, because the document holds it
 * in clear text. */
static cJSON *release_values(const cJSON *values)
{
    struct error err;
    const char *merged = json_string(block_of(values, "metadata"), "values");
    cJSON *result = merged ? json_parse(merged, strlen(merged), &err) : NULL;
    if (result) {
        drop_redacted(result);
        return result;
    }

    result = cJSON_CreateObject();
    JSON_EACH (text, json_get(values, "values")) {
        cJSON *file = cJSON_IsString(text) ? yaml_parse("values", text->valuestring, &err) : NULL;
        if (cJSON_IsObject(file))
            merge(result, file);
        cJSON_Delete(file);
    }
    JSON_EACH (setting, json_get(values, "set")) {
        struct arena *scratch = arena_new();
        apply_setting(scratch, result, setting);
        arena_free(scratch);
    }
    return result;
}

static void take_resource(const cJSON *json, terraform_fn *each, void *user)
{
    const char *type = json_string(json, "type"), *address = json_string(json, "address");
    const cJSON *values = json_get(json, "values"), *manifest = json_get(values, "manifest");
    struct terraform_resource resource = {.address = address ? address : type};
    const cJSON *metadata = values;
    cJSON *merged = NULL;

    if (text_is(type, "kubernetes_service") || text_is(type, "kubernetes_service_v1")) {
        metadata = block_of(values, "metadata");
        resource.type = TERRAFORM_SERVICE;
        resource.path = "metadata[0].annotations";
        resource.source_ranges = json_get(block_of(values, "spec"), "load_balancer_source_ranges");
    } else if (text_is(type, "kubernetes_manifest") &&
               object_is_service(manifest, json_string(manifest, "kind"))) {
        metadata = json_get(manifest, "metadata");
        resource.type = TERRAFORM_MANIFEST;
        resource.path = "manifest.metadata.annotations";
        resource.source_ranges = json_at(manifest, "spec." SOURCE_RANGES_FIELD);
    } else if (text_is(type, "helm_release")) {
        resource.type = TERRAFORM_HELM_RELEASE;
        merged = release_values(values);
    } else {
        return;
    }
    const char *namespace = json_string(metadata, "namespace");
    resource.namespace = text_first(namespace, "default");
    resource.name = json_string(metadata, "name");
    resource.content = merged ? merged : json_get(metadata, "annotations");
    if (!text_empty(resource.name))
        each(user, &resource);
    cJSON_Delete(merged);
}

static void take_module(const cJSON *module, terraform_fn *each, void *user)
{
    JSON_EACH (resource, json_get(module, "resources"))
        if (text_is(json_string(resource, "mode"), "managed"))
            take_resource(resource, each, user);
    JSON_EACH (child, json_get(module, "child_modules"))
        take_module(child, each, user);
}

void terraform_each(const cJSON *document, terraform_fn *each, void *user)
{
    /* Only planned_values shows what is declared. The rest of a plan shows the earlier state. */
    const cJSON *planned = json_get(document, "planned_values");
    take_module(json_get(planned ? planned : json_get(document, "values"), "root_module"), each,
                user);
}
