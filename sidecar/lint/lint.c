#include "lint/lint.h"

#include <string.h>

#include "lbdrift/yaml.h"
#include "lint/entry_checks.h"
#include "lint/nested_checks.h"
#include "lint/placement_checks.h"
#include "lint/service_checks.h"
#include "lint/values_checks.h"
#include "manifest/blocks.h"
#include "manifest/objects.h"
#include "manifest/watched_keys.h"

struct lint {
    struct lint_store store;
    struct lint_result result;
    const struct document *document; /* the one being added */
    unsigned order;
    struct service_checks *services;
    struct values_checks *values; /* or NULL */
    struct map envoy_classes;     /* the names of Envoy Gateway's GatewayClasses */
    struct map envoy_proxy_keys;  /* the watched keys in any EnvoyProxy */
};

struct lint *lint_new(struct arena *arena, const struct lint_options *options)
{
    struct lint *lint = ARENA_NEW(arena, struct lint);
    lint->store = (struct lint_store){arena, *options};
    map_free_with(arena, &lint->store.texts);
    map_free_with(arena, &lint->store.namespaces);
    map_free_with(arena, &lint->store.service_keys);
    map_free_with(arena, &lint->envoy_classes);
    map_free_with(arena, &lint->envoy_proxy_keys);
    lint->services = service_checks_new(&lint->store);
    lint->values = options->values ? values_checks_new(&lint->store) : NULL;
    return lint;
}

static const char *key_in_namespace(const struct lint_context *context, const char *key)
{
    return arena_printf(context->scratch, "%s %s", lint_namespace(context->store, context->object),
                        key);
}

static struct lint_object *describe(struct lint *lint, struct arena *scratch, const cJSON *json,
                                    const char *kind)
{
    struct lint_store *store = &lint->store;
    const char *name =
        text_first(object_text(scratch, json, "name"), object_text(scratch, json, "generateName"));
    struct lint_object *object = ARENA_NEW(store->arena, struct lint_object);
    *object = (struct lint_object){
        .file = lint_keep(store, lint->document->file),
        .template = lint_keep(store, lint->document->template),
        .kind = lint_keep(store, kind),
        .namespace = lint_keep(store, object_text(scratch, json, "namespace")),
        .name = name ? arena_strdup(store->arena, name) : "",
        .order = ++lint->order,
        .line = yaml_line(json),
    };
    JSON_EACH (item, json_at(json, "metadata.annotations"))
        if (cJSON_IsString(item) && policy_owns_key(item->string) &&
            !is_placeholder(item->valuestring))
            pairs_add(store->arena, &object->policy, lint_keep(store, item->string),
                      lint_keep(store, item->valuestring));
    return object;
}

static void check_policy_entries(const struct lint_context *context, const cJSON *json)
{
    for (unsigned i = 0; i < context->object->policy.count; i++) {
        struct pair pair = context->object->policy.items[i];
        check_policy_entry(
            context, &(struct block_entry){
                         pair.key, pair.value,
                         yaml_line(json_get(json_at(json, "metadata.annotations"), pair.key))});
    }
}

/* The API server would name a Service that has only `generateName`. */
static const cJSON *with_name(const struct lint_context *context, const cJSON *json)
{
    if (object_text(context->scratch, json, "name") || !cJSON_IsObject(json_get(json, "metadata")))
        return json;
    cJSON *copy = cJSON_Duplicate(json, true);
    json_delete_with(context->scratch, copy);
    cJSON *metadata = cJSON_GetObjectItemCaseSensitive(copy, "metadata");
    cJSON_DeleteItemFromObjectCaseSensitive(metadata, "name");
    cJSON_AddStringToObject(metadata, "name", context->object->name);
    return copy;
}

static void check_service(struct lint *lint, const struct lint_context *context, const cJSON *json)
{
    struct lint_store *store = context->store;
    JSON_EACH (item, json_at(json, "metadata.annotations")) {
        if (!text_has(item->string, "/"))
            continue;
        map_put(&store->service_keys, lint_keep(store, item->string), lint);
        if (watched_key_classify(context->scratch, NULL, item->string, NULL).kind != KEY_UNWATCHED)
            map_put(&store->service_keys, lint_keep(store, key_in_namespace(context, item->string)),
                    lint);
    }
    struct forecast forecast = controller_checks_run(context, json);
    /* One with neither type nor ports is a patch, whose values kustomize quotes. */
    if (json_at(json, "spec.type") || json_at(json, "spec.ports"))
        quote_checks_service(context, json, forecast.at_stake);
    service_checks_add(lint->services, context, json, &forecast);
    lint->result.services++;
}

static void note_envoy_gateway(struct lint *lint, const struct lint_context *context,
                               const cJSON *json)
{
    const struct lint_object *object = context->object;
    if (text_is(object->kind, "GatewayClass") &&
        text_starts(json_string(json, "spec.controllerName"), "gateway.envoyproxy.io/"))
        map_put(&lint->envoy_classes, object->name, lint);
    if (!text_is(object->kind, "EnvoyProxy"))
        return;
    struct block_set set = {0};
    blocks_scan(context->scratch, &set, json_get(json, "spec"), &(struct scan_options){0});
    for (unsigned b = 0; b < set.blocks.count; b++)
        for (unsigned e = 0; e < set.blocks.items[b].entries.count; e++)
            map_put(&lint->envoy_proxy_keys,
                    lint_keep(&lint->store, set.blocks.items[b].entries.items[e].key), lint);
}

static void take_object(void *user, const cJSON *json, const char *kind)
{
    struct lint *lint = user;
    struct arena *scratch = arena_new();
    struct lint_object *object = describe(lint, scratch, json, kind);
    struct lint_context context = {&lint->store, object, scratch};
    bool service = object_is_service(json, kind), namespace = text_is(kind, "Namespace");
    lint->result.objects++;
    if (namespace) {
        object->namespace = object->name;
        map_put(&lint->store.namespaces, object->name, object);
    }
    if (service) {
        json = with_name(&context, json);
        check_service(lint, &context, json);
    } else {
        quote_checks_object(&context, json);
        note_envoy_gateway(lint, &context, json);
    }
    if (service || namespace)
        check_policy_entries(&context, json);
    if (!nested_checks_object(&context, json))
        placement_checks_run(&context, json);
    if (lint->values)
        values_checks_add(lint->values, &context, json);
    arena_free(scratch);
}

/* An error message from `helm template` is a map too, so not every one counts as values. */
static void take_values(struct lint *lint, const cJSON *root)
{
    struct lint_store *store = &lint->store;
    struct lint_object *object = ARENA_NEW(store->arena, struct lint_object);
    const char *file = lint_keep(store, lint->document->file), *slash = strrchr(file, '/');
    *object = (struct lint_object){file,
                                   NULL,
                                   LINT_VALUES_KIND,
                                   NULL,
                                   text_starts(file, "./") ? file + 2 : file,
                                   .order = ++lint->order,
                                   .line = yaml_line(root)};
    struct lint_context context = {store, object, arena_new()};
    lint->result.values_files +=
        nested_checks_document(&context, root) ||
        (cJSON_IsObject(root) && text_has_nocase(slash ? slash : file, "values"));
    arena_free(context.scratch);
}

void lint_add(void *user, const struct document *document)
{
    struct lint *lint = user;
    const cJSON *root = document->root;
    lint->document = document;
    lint->result.saw_terraform = lint->result.saw_terraform || document->terraform;
    /* Some charts have a value named `kind`, such as DaemonSet. */
    const char *kind = json_string(root, "kind");
    bool is_values = cJSON_IsObject(root) && !json_get(root, "apiVersion") &&
                     (!kind || (!json_get(root, "metadata") && !json_get(root, "items")));
    unsigned objects_before = lint->result.objects;
    if (!is_values)
        objects_each(root, take_object, lint);
    if (!document->terraform && lint->result.objects == objects_before && !text_ends(kind, "List"))
        take_values(lint, root);
    lint->document = NULL;
}

static bool holds(struct lint *lint, const struct lint_finding *item)
{
    const char *key = item->finding.source;
    if (item->gateway_class && !map_get(&lint->envoy_classes, item->gateway_class))
        return false;
    if (!item->harmless_if_on_service)
        return true;
    if (text_is(item->object->kind, "Gateway") && map_get(&lint->envoy_proxy_keys, key))
        return false;
    struct lint_context context = {&lint->store, item->object, arena_new()};
    bool is_on_service = map_get(&lint->store.service_keys, key_in_namespace(&context, key));
    arena_free(context.scratch);
    return !is_on_service;
}

struct lint_result lint_finish(struct lint *lint)
{
    struct lint_store *store = &lint->store;
    service_checks_finish(lint->services);
    if (lint->values)
        values_checks_finish(lint->values);

    unsigned kept = 0;
    for (unsigned i = 0; i < store->findings.count; i++)
        if (holds(lint, &store->findings.items[i]))
            store->findings.items[kept++] = store->findings.items[i];
    store->findings.count = kept;
    lint_store_settle(store);
    lint->result.findings = store->findings;
    lint->result.accepted = store->accepted;
    lint->result.hints = store->hints;
    return lint->result;
}
