#include "intent/namespace_policy.h"

#include <stdlib.h>

struct namespace_record {
    struct arena *arena; /* NULL if it has no annotations */
    struct pairs annotations;
    char *failure;
    bool was_read;
    char key[];
};

/* The Namespaces that one refresh reads. */
struct namespace_batch {
    struct strings names;
    struct map *pending;
};

static struct namespace_record *find_or_add(struct intent *intent, const char *name)
{
    return RECORD_FIND_OR_ADD(&intent->namespaces, struct namespace_record, name);
}

/* A NULL object is stored as a Namespace without annotations. */
static void store(struct intent *intent, const char *name, const cJSON *object)
{
    struct namespace_record *namespace = find_or_add(intent, name);
    failure_set(&namespace->failure, NULL, NULL);
    namespace->was_read = true;
    arena_free(namespace->arena);
    namespace->arena = NULL;
    namespace->annotations = (struct pairs){0};
    JSON_EACH (item, json_at(object, "metadata.annotations")) {
        if (!cJSON_IsString(item) || !policy_owns_key(item->string))
            continue;
        struct arena *arena = namespace->arena = namespace->arena ? namespace->arena : arena_new();
        pairs_add(arena, &namespace->annotations, arena_strdup(arena, item->string),
                  arena_strdup(arena, item->valuestring));
    }
}

static void fail(struct api_calls *calls, const char *name, const struct error *err)
{
    failure_set(&find_or_add(calls->intent, name)->failure,
                arena_printf(calls->arena, "Namespace %s", name), err);
}

static void take_one(const struct api_call *call, const cJSON *object, const struct error *err)
{
    if (err && err->kind == ERROR_DENIED) {
        api_calls_report_denial(call, LOG_WARNING,
                                "lbdrift/expect and lbdrift/ignore on Namespaces");
        /* What was read before holds. */
        failure_set(&find_or_add(call->calls->intent, call->namespace)->failure, NULL, NULL);
        return;
    }
    if (err && err->kind != ERROR_NOT_FOUND)
        fail(call->calls, call->namespace, err);
    else
        store(call->calls->intent, call->namespace, object);
}

static void request_one(struct api_calls *calls, const char *name)
{
    api_calls_add(calls, (struct api_call){
                             .path = arena_printf(calls->arena, "/api/v1/namespaces/%s",
                                                  text_url_encode(calls->arena, name)),
                             .operation = "get namespaces",
                             .namespace = name,
                             .metadata_only = true,
                             .on_reply = take_one,
                         });
}

static void take_item(const struct api_call *call, const cJSON *item)
{
    const struct namespace_batch *batch = call->user;
    const char *name = json_string(item, "metadata.name");
    if (name && map_remove(batch->pending, name))
        store(call->calls->intent, name, item);
}

static void take_list(const struct api_call *call, const cJSON *object, const struct error *err)
{
    const struct namespace_batch *batch = call->user;
    for (unsigned i = 0; i < batch->names.count; i++) {
        const char *name = batch->names.items[i];
        if (!map_get(batch->pending, name))
            continue;
        if (!err)
            store(call->calls->intent, name, object);
        else if (err->kind == ERROR_DENIED)
            request_one(call->calls, name);
        else
            fail(call->calls, name, err);
    }
}

void namespaces_refresh(struct api_calls *calls, struct services services)
{
    struct namespace_batch *batch = ARENA_NEW(calls->arena, struct namespace_batch);
    batch->pending = api_calls_map(calls);
    for (unsigned i = 0; i < services.count; i++) {
        if (map_get(batch->pending, services.items[i]->namespace))
            continue;
        char *name = arena_strdup(calls->arena, services.items[i]->namespace);
        map_put(batch->pending, name, name);
        strings_add(calls->arena, &batch->names, name);
    }
    if (batch->names.count > calls->list_threshold) {
        api_calls_add(calls, (struct api_call){.path = "/api/v1/namespaces",
                                               .operation = "list namespaces",
                                               .metadata_only = true,
                                               .on_item = take_item,
                                               .on_reply = take_list,
                                               .user = batch});
        return;
    }
    for (unsigned i = 0; i < batch->names.count; i++)
        request_one(calls, batch->names.items[i]);
}

struct pairs namespace_annotations(const struct intent *intent, const char *name,
                                   const char **failure)
{
    const struct namespace_record *namespace = map_get(&intent->namespaces, name);
    if (!namespace || namespace->failure)
        *failure = namespace ? namespace->failure : "its Namespace has not been read yet";
    return namespace ? namespace->annotations : (struct pairs){0};
}

bool intent_lacks_namespace(const struct intent *intent, const struct service *service)
{
    const struct namespace_record *namespace = map_get(&intent->namespaces, service->namespace);
    return namespace && !namespace->was_read && !namespace->failure;
}

static const char *keep_if_needed(void *record, const void *needed)
{
    struct namespace_record *namespace = record;
    if (map_get(needed, namespace->key))
        return namespace->key;
    arena_free(namespace->arena);
    free(namespace->failure);
    return NULL;
}

void namespaces_prune(struct intent *intent, struct services services)
{
    struct map needed = {0};
    for (unsigned i = 0; i < services.count; i++)
        map_put(&needed, services.items[i]->namespace, intent);
    records_prune(&intent->namespaces, keep_if_needed, &needed);
    map_free(&needed);
}
