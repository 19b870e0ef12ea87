#include "intent/gitops_store.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "intent/api_discovery.h"
#include "intent/attribution.h"
#include "intent/digest.h"
#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

enum {
    /* An object's status can take hundreds of kilobytes, and a page is parsed as a whole. */
    WHOLE_PAGE_SIZE = 8,
    METADATA_PAGE_SIZE = 50,
    MAX_SINGLE_READS = 50, /* with more changed objects than this, all are listed in full */
    /* Argo CD rewrites every status every few minutes. An object that no load balancer needs is
     * read again only this often. */
    UNWANTED_SECONDS = 900,
};

struct reading {
    struct api_calls *calls;
    struct gitops_store *store;
    struct gitops_query query;
    const struct api_resource *resource;
    struct map *wanted;
    struct strings stale; /* the keys that a list of metadata showed to have changed */
    double started_at;
};

struct single_read {
    struct reading *reading;
    const char *key;
};

/* Storing objects. */

static uint64_t version_of(const cJSON *json)
{
    return digest_text(digest_text(DIGEST_START, json_string(json, "metadata.uid")),
                       json_string(json, "metadata.resourceVersion")) |
           1;
}

static uint64_t digest_declared(const struct gitops_object *object)
{
    uint64_t digest = DIGEST_START;
    for (unsigned i = 0; i < object->sources.count; i++) {
        const struct gitops_source *source = &object->sources.items[i];
        digest = digest_blocks(digest, &source->values);
        digest = digest_blocks(digest, &source->patches.added);
        digest = digest_blocks(digest, &source->common);
    }
    return digest;
}

/* An Application has no subresource for its status, so only a writer's fields show what it wrote.
 */
static double spec_changed_at(const cJSON *json)
{
    double newest = 0, time = 0;
    if (clock_parse(json_string(json, "metadata.creationTimestamp"), &time))
        newest = time;
    JSON_EACH (entry, json_at(json, "metadata.managedFields"))
        if (json_at(entry, "fieldsV1.f:spec") && !json_at(entry, "fieldsV1.f:status") &&
            clock_parse(json_string(entry, "time"), &time))
            newest = fmax(newest, time);
    return fmin(newest, clock_wall());
}

static struct gitops_record *find_or_add(struct gitops_store *store, const char *key)
{
    return RECORD_FIND_OR_ADD(&store->records, struct gitops_record, key);
}

static void drop_object(struct gitops_store *store, struct gitops_record *record)
{
    store->changes += record->object != NULL;
    arena_free(record->arena);
    record->arena = NULL;
    record->object = NULL;
}

/* Notes which Services the object lists, and returns whether one is a load balancer. */
static bool note_services(const struct intent *intent, struct gitops_record *record,
                          const struct gitops_object *object)
{
    struct arena *scratch = arena_new();
    struct strings keys = {0};
    bool has_load_balancer = false;
    for (unsigned i = 0; object && !object->is_remote && i < object->services.count; i++) {
        const struct gitops_member *member = &object->services.items[i];
        const char *key = namespaced_name(scratch, member->namespace, member->name);
        const struct service *service = tracked_service(intent, key);
        has_load_balancer |= service && service_is_load_balancer(intent->options.provider, service);
        strings_add(scratch, &keys, key);
    }
    free(record->services);
    record->services = keys.count ? memory_strdup(strings_join(scratch, keys, " ")) : NULL;
    arena_free(scratch);
    return has_load_balancer;
}

void gitops_store_put(struct intent *intent, struct gitops_store *store, const char *key,
                      const cJSON *json, bool is_wanted)
{
    struct gitops_record *record = find_or_add(store, key);
    struct arena *arena = arena_new();
    const struct gitops_object *object =
        gitops_object_scan(arena, intent->options.provider->catalogue, json);
    failure_set(&record->failure, NULL, NULL);
    record->version = object ? version_of(json) : 0;
    record->read_at = record->seen_at = clock_steady();

    /* Only a change to the annotations restarts the grace period: every write of an Application's
     * status raises its generation. */
    uint64_t digest = object ? digest_declared(object) : 0;
    bool is_same = digest == record->digest;
    if (object && !is_same)
        record->changed_at = record->digest ? clock_wall() : spec_changed_at(json);
    record->digest = digest;

    /* A sync or reconcile that changes nothing must not end a finding and start it again. */
    if (object && object->is_busy && is_same && record->object && record->object->is_live) {
        arena_free(arena);
        return;
    }
    bool keeps = (note_services(intent, record, object) || is_wanted) && object;
    if (record->object || keeps)
        attribution_cache_clear(intent);
    drop_object(store, record);
    if (!keeps) {
        arena_free(arena);
        return;
    }
    record->arena = arena;
    record->object = object;
    store->changes++;
}

struct pruning {
    struct gitops_store *store;
    const struct map *needed;
    bool only_objects;
};

static const char *keep_if_needed(void *item, const void *user)
{
    const struct pruning *pruning = user;
    struct gitops_record *record = item;
    if (map_get(pruning->needed, record->key))
        return record->key;
    drop_object(pruning->store, record);
    if (pruning->only_objects && record->version)
        return record->key;
    free(record->services);
    free(record->failure);
    return NULL;
}

void gitops_store_prune(struct gitops_store *store, const struct map *needed, bool only_objects)
{
    records_prune(&store->records, keep_if_needed, &(struct pruning){store, needed, only_objects});
    if (!only_objects && !needed->count) {
        failure_set(&store->failure, NULL, NULL);
        store->listed_at = 0;
    }
}

/* Reading objects. */

static bool is_wanted(const struct reading *reading, const char *key)
{
    return map_get(reading->wanted, key);
}

static void put(const struct reading *reading, const char *key, const cJSON *json)
{
    gitops_store_put(reading->calls->intent, reading->store, key, json, is_wanted(reading, key));
}

/* A NULL error stands for a denial: what was read before it holds. */
static void fail(const struct reading *reading, const char *key, const struct error *err)
{
    failure_set(&find_or_add(reading->store, key)->failure,
                arena_printf(reading->calls->arena, "%s %s", reading->query.kind, key), err);
}

/* Notes that the object exists, and returns whether it has to be read in full. */
static bool is_stale(const struct reading *reading, const char *key, const cJSON *metadata)
{
    struct gitops_record *record = find_or_add(reading->store, key);
    bool changed = record->version != version_of(metadata);
    record->seen_at = clock_steady();
    if (!changed)
        failure_set(&record->failure, NULL, NULL);
    if (is_wanted(reading, key))
        return changed || !record->object;
    return changed && (!record->version || record->seen_at - record->read_at > UNWANTED_SECONDS);
}

static const char *collection_path(const struct reading *reading, const char *namespace)
{
    struct arena *arena = reading->calls->arena;
    const char *scope =
        namespace ? arena_printf(arena, "namespaces/%s/", text_url_encode(arena, namespace)) : "";
    return arena_printf(arena, "%s/%s%s", reading->resource->prefix, scope,
                        reading->resource->plural);
}

static void request_object(struct reading *reading, const char *key, bool whole);

static void take_object(const struct api_call *call, const cJSON *json, const struct error *err)
{
    const struct single_read *read = call->user;
    struct reading *reading = read->reading;
    if (err && err->kind == ERROR_DENIED) {
        api_calls_report_denial(call, LOG_WARNING, reading->query.unreadable);
        fail(reading, read->key, NULL);
    } else if (err && err->kind != ERROR_NOT_FOUND && err->kind != ERROR_INVALID) {
        fail(reading, read->key, err);
    } else if (err || !call->metadata_only) {
        put(reading, read->key, json);
    } else if (is_stale(reading, read->key, json)) {
        request_object(reading, read->key, true);
    }
}

static void request_object(struct reading *reading, const char *key, bool whole)
{
    struct arena *arena = reading->calls->arena;
    const char *name = strchr(key, '/') + 1;
    const char *namespace = arena_strndup(arena, key, (size_t)(name - 1 - key));
    if (!is_path_segment(namespace) || !is_path_segment(name)) {
        put(reading, key, NULL);
        return;
    }
    struct single_read *read = ARENA_NEW(arena, struct single_read);
    *read = (struct single_read){reading, key};
    api_calls_add(reading->calls,
                  (struct api_call){
                      .path = arena_printf(arena, "%s/%s", collection_path(reading, namespace),
                                           text_url_encode(arena, name)),
                      .operation = arena_printf(arena, "get %s", reading->resource->name),
                      .namespace = namespace,
                      .metadata_only = !whole,
                      .on_reply = take_object,
                      .user = read,
                  });
}

static bool is_in_namespace(const char *key, const char *namespace)
{
    return !namespace || (text_starts(key, namespace) && key[strlen(namespace)] == '/');
}

/* `listed` is a namespace that needs no further reads, or NULL. */
static void request_wanted(struct reading *reading, const char *listed)
{
    for (unsigned i = 0; i < reading->query.wanted.count; i++) {
        const char *key = reading->query.wanted.items[i];
        const struct gitops_record *record = map_get(&reading->store->records, key);
        if (!listed || !is_in_namespace(key, listed))
            request_object(reading, key, !record || !record->object);
    }
}

static void take_item(const struct api_call *call, const cJSON *item)
{
    struct reading *reading = call->user;
    struct arena *arena = reading->calls->arena, *scratch = arena_new();
    const char *name = json_string(item, "metadata.name");
    const char *key =
        name ? namespaced_name(scratch, json_string(item, "metadata.namespace"), name) : NULL;
    if (key && (reading->query.finds_all || is_wanted(reading, key)) &&
        is_stale(reading, key, item)) {
        if (call->metadata_only)
            strings_add(arena, &reading->stale, arena_strdup(arena, key));
        else
            put(reading, key, item);
    }
    arena_free(scratch);
}

static void forget_unlisted(struct reading *reading, const char *namespace)
{
    for (unsigned i = 0; i < reading->query.wanted.count; i++)
        if (is_in_namespace(reading->query.wanted.items[i], namespace))
            find_or_add(reading->store, reading->query.wanted.items[i]);
    size_t cursor = 0;
    for (struct gitops_record *record; (record = map_next(&reading->store->records, &cursor));) {
        if (record->seen_at < reading->started_at && is_in_namespace(record->key, namespace) &&
            (reading->query.finds_all || is_wanted(reading, record->key))) {
            reading->calls->intent->needs_pruning |= record->version != 0;
            put(reading, record->key, NULL);
        }
    }
}

static void request_list(struct reading *reading, const char *namespace, bool whole);

static void take_list(const struct api_call *call, const cJSON *json, const struct error *err)
{
    (void)json;
    struct reading *reading = call->user;
    const struct gitops_query *query = &reading->query;
    bool denied = err && err->kind == ERROR_DENIED;
    if (denied && !call->namespace && query->usual_namespace) {
        request_list(reading, query->usual_namespace, !call->metadata_only);
        return;
    }
    if (err && !denied && err->kind != ERROR_NOT_FOUND) {
        if (query->finds_all)
            failure_set(&reading->store->failure, query->unreadable, err);
        for (unsigned i = 0; i < query->wanted.count; i++)
            fail(reading, query->wanted.items[i], err);
        return;
    }
    if (call->metadata_only && reading->stale.count > MAX_SINGLE_READS) {
        reading->stale.count = 0;
        request_list(reading, call->namespace, true);
        return;
    }
    if (query->finds_all) {
        failure_set(&reading->store->failure, NULL, NULL);
        reading->store->listed_at = clock_steady();
    }
    if (!denied)
        forget_unlisted(reading, call->namespace);
    for (unsigned i = 0; i < reading->stale.count; i++)
        request_object(reading, reading->stale.items[i], true);
    if (denied || call->namespace)
        request_wanted(reading, denied ? NULL : call->namespace);
}

static void request_list(struct reading *reading, const char *namespace, bool whole)
{
    struct arena *arena = reading->calls->arena;
    reading->started_at = clock_steady();
    api_calls_add(reading->calls,
                  (struct api_call){
                      .path = collection_path(reading, namespace),
                      .operation = arena_printf(arena, "list %s", reading->resource->name),
                      .namespace = namespace,
                      .metadata_only = !whole,
                      .page_size = whole ? WHOLE_PAGE_SIZE : METADATA_PAGE_SIZE,
                      .on_item = take_item,
                      .on_reply = take_list,
                      .user = reading,
                  });
}

static void take_resource(void *user, const struct api_resource *resource, const struct error *err)
{
    struct reading *reading = user;
    struct gitops_store *store = reading->store;
    const struct gitops_query *query = &reading->query;
    if (err && err->kind != ERROR_DENIED) {
        failure_set(&store->failure, query->unreadable, err);
        return;
    }
    store->is_served = resource && resource->prefix;
    store->is_out_of_reach = !store->is_served;
    if (!store->is_served || !query->finds_all)
        failure_set(&store->failure, NULL, NULL);
    reading->resource = resource;
    if (err)
        return;
    if (!resource || !store->is_served) {
        if (store->records.count)
            attribution_cache_clear(reading->calls->intent);
        gitops_store_prune(store, &(struct map){0}, false);
    } else if (query->finds_all || query->wanted.count > reading->calls->list_threshold) {
        request_list(reading, NULL, query->finds_all && store->listed_at == 0);
    } else {
        request_wanted(reading, NULL);
    }
}

void gitops_store_refresh(struct api_calls *calls, struct gitops_store *store,
                          struct gitops_query query)
{
    if (!query.finds_all && !query.wanted.count)
        return;
    struct reading *reading = ARENA_NEW(calls->arena, struct reading);
    *reading = (struct reading){calls, store, query, .wanted = api_calls_map(calls)};
    reading->query.wanted = (struct strings){0};
    for (unsigned i = 0; i < query.wanted.count; i++) {
        if (!is_wanted(reading, query.wanted.items[i]))
            strings_add(calls->arena, &reading->query.wanted, query.wanted.items[i]);
        map_put(reading->wanted, query.wanted.items[i], reading);
    }
    api_discovery_find(calls, query.api_version, query.kind, query.unreadable, take_resource,
                       reading);
}
