#include "intent/namespaces.h"

#include <stdlib.h>

struct namespace
{
    struct arena *arena; /* NULL if it has no annotations */
    struct pairs annotations;
    char *failure;
    char key[];
};

/* One refresh's namespaces. */
struct wanted {
    struct strings names;
    struct map *unlisted;
};

static struct namespace *find_or_add(struct intent *intent, const char *name)
{
    return RECORD_FIND_OR_ADD(&intent->namespaces, struct namespace, name);
}

/* A NULL object has no annotations. */
static void store(struct intent *intent, const char *name, const cJSON *object)
{
    struct namespace *namespace = find_or_add(intent, name);
    failure_set(&namespace->failure, NULL, NULL);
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

static void fail(struct calls *calls, const char *name, const struct error *err)
{
    failure_set(&find_or_add(calls->intent, name)->failure,
                arena_printf(calls->arena, "Namespace %s", name), err);
}

static void take_one(const struct call *call, const cJSON *object, const struct error *err)
{
    if (err && err->kind == ERROR_DENIED)
        calls_report_denial(call, LOG_WARNING, "lbdrift/expect and lbdrift/ignore on Namespaces");
    if (err && err->kind != ERROR_DENIED && err->kind != ERROR_NOT_FOUND)
        fail(call->calls, call->namespace, err);
    else
        store(call->calls->intent, call->namespace, object);
}

static void ask_one(struct calls *calls, const char *name)
{
    calls_add(calls, (struct call){
                         .path = arena_printf(calls->arena, "/api/v1/namespaces/%s",
                                              text_url_encode(calls->arena, name)),
                         .operation = "get namespaces",
                         .namespace = name,
                         .metadata_only = true,
                         .answer = take_one,
                     });
}

static void take_item(const struct call *call, const cJSON *item)
{
    const struct wanted *wanted = call->subject;
    const char *name = json_string(item, "metadata.name");
    if (name && map_remove(wanted->unlisted, name))
        store(call->calls->intent, name, item);
}

static void take_list(const struct call *call, const cJSON *object, const struct error *err)
{
    const struct wanted *wanted = call->subject;
    for (unsigned i = 0; i < wanted->names.count; i++) {
        const char *name = wanted->names.items[i];
        if (!map_get(wanted->unlisted, name))
            continue;
        if (!err)
            store(call->calls->intent, name, object);
        else if (err->kind == ERROR_DENIED)
            ask_one(call->calls, name);
        else
            fail(call->calls, name, err);
    }
}

void namespaces_refresh(struct calls *calls, struct services services)
{
    struct wanted *wanted = ARENA_NEW(calls->arena, struct wanted);
    wanted->unlisted = calls_map(calls);
    for (unsigned i = 0; i < services.count; i++) {
        if (map_get(wanted->unlisted, services.items[i]->namespace))
            continue;
        char *name = arena_strdup(calls->arena, services.items[i]->namespace);
        map_put(wanted->unlisted, name, name);
        strings_add(calls->arena, &wanted->names, name);
    }
    if (wanted->names.count > calls->few) {
        calls_add(calls, (struct call){.path = "/api/v1/namespaces",
                                       .operation = "list namespaces",
                                       .metadata_only = true,
                                       .each = take_item,
                                       .answer = take_list,
                                       .subject = wanted});
        return;
    }
    for (unsigned i = 0; i < wanted->names.count; i++)
        ask_one(calls, wanted->names.items[i]);
}

struct pairs namespace_annotations(const struct intent *intent, const char *name,
                                   const char **failure)
{
    const struct namespace *namespace = map_get(&intent->namespaces, name);
    if (!namespace || namespace->failure)
        *failure = namespace ? namespace->failure : "its Namespace has not been read yet";
    return namespace ? namespace->annotations : (struct pairs){0};
}

static const char *keep_if_needed(void *record, const void *needed)
{
    struct namespace *namespace = record;
    if (map_get(needed, namespace->key))
        return namespace->key;
    arena_free(namespace->arena);
    free(namespace->failure);
    return NULL;
}

void namespaces_prune(struct intent *intent, const struct map *needed)
{
    records_sift(&intent->namespaces, keep_if_needed, needed);
}
