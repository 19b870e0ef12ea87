#include "intent/owner_reads.h"

#include "intent/discovery.h"
#include "intent/owner.h"

struct wanted_owner {
    struct batch *batch;
    const char *key, *namespace, *name, *uid;
    bool known; /* it has been read before */
    bool listed;
};

/* The owners of one kind. */
struct batch {
    struct calls *calls;
    const char *api_version, *kind;
    const struct resource *resource;
    struct wanted_owners LIST_OF(struct wanted_owner *) owners;
    struct map *by_key;
};

static answer_fn take_object, take_metadata;

static const char *collection_path(const struct batch *batch, const char *namespace)
{
    struct arena *arena = batch->calls->arena;
    const struct resource *resource = batch->resource;
    if (!namespace)
        return arena_printf(arena, "%s/%s", resource->prefix, resource->plural);
    return arena_printf(arena, "%s/namespaces/%s/%s", resource->prefix,
                        text_url_encode(arena, namespace), resource->plural);
}

static void fail(const struct wanted_owner *wanted, const struct error *err)
{
    struct calls *calls = wanted->batch->calls;
    owner_fail(calls->intent, wanted->key,
               arena_printf(calls->arena, "its owner %s %s", wanted->batch->kind, wanted->name),
               err);
}

static void ask(struct wanted_owner *wanted, bool whole)
{
    const struct batch *batch = wanted->batch;
    struct arena *arena = batch->calls->arena;
    calls_add(batch->calls,
              (struct call){
                  .path = arena_printf(arena, "%s/%s", collection_path(batch, wanted->namespace),
                                       text_url_encode(arena, wanted->name)),
                  .operation = arena_printf(arena, "get %s", batch->resource->name),
                  .namespace = wanted->namespace,
                  /* A Secret may be an owner, and its data is none of lbdrift's business. */
                  .metadata_only = !whole || text_is(batch->resource->name, "secrets"),
                  .answer = whole ? take_object : take_metadata,
                  .subject = wanted,
              });
}

/* Deals with every answer but the object that was asked for. */
static bool is_at_hand(const struct call *call, const cJSON *object, const struct error *err)
{
    const struct wanted_owner *wanted = call->subject;
    struct calls *calls = call->calls;
    if (object && (!wanted->uid || text_is(json_string(object, "metadata.uid"), wanted->uid)))
        return true;
    if (err && err->kind == ERROR_DENIED) {
        calls_report_denial(
            call, LOG_WARNING,
            arena_printf(calls->arena, "the annotations of %s owners", wanted->batch->kind));
        owner_deny(calls->intent, wanted->key);
        return false;
    }
    /* A resource that takes no `get`, or a name that the server rejects, will never be read. */
    if (!err || err->kind == ERROR_NOT_FOUND || err->kind == ERROR_INVALID)
        owner_store(calls->intent, wanted->key, NULL);
    else
        fail(wanted, err);
    return false;
}

static void take_object(const struct call *call, const cJSON *object, const struct error *err)
{
    const struct wanted_owner *wanted = call->subject;
    if (is_at_hand(call, object, err))
        owner_store(call->calls->intent, wanted->key, object);
}

static void read_if_changed(struct wanted_owner *wanted, const cJSON *metadata)
{
    struct owner *owner = map_get(&wanted->batch->calls->intent->owners, wanted->key);
    if (owner && owner->version == owner_version(metadata))
        failure_set(&owner->failure, NULL, NULL);
    else
        ask(wanted, true);
}

static void take_metadata(const struct call *call, const cJSON *object, const struct error *err)
{
    if (is_at_hand(call, object, err))
        read_if_changed(call->subject, object);
}

static void take_item(const struct call *call, const cJSON *item)
{
    const struct batch *batch = call->subject;
    struct link link = {NULL, batch->kind, json_string(item, "metadata.namespace"),
                        json_string(item, "metadata.name"), json_string(item, "metadata.uid")};
    struct wanted_owner *wanted = link.uid ? map_get(batch->by_key, link.uid) : NULL;
    if (!wanted && link.name) {
        struct arena *scratch = arena_new();
        link.uid = NULL;
        wanted = map_get(batch->by_key, link_key(scratch, &link));
        arena_free(scratch);
    }
    if (wanted && !wanted->listed) {
        wanted->listed = true;
        read_if_changed(wanted, item);
    }
}

static void take_list(const struct call *call, const cJSON *object, const struct error *err)
{
    const struct batch *batch = call->subject;
    for (unsigned i = 0; i < batch->owners.count; i++) {
        struct wanted_owner *wanted = batch->owners.items[i];
        if (!wanted->known || wanted->listed)
            continue;
        if (!err)
            owner_store(call->calls->intent, wanted->key, object);
        else if (err->kind == ERROR_DENIED || err->kind == ERROR_NOT_FOUND ||
                 err->kind == ERROR_INVALID)
            ask(wanted, false);
        else
            fail(wanted, err);
    }
}

/* Asks about those that were read before: with one list if they are many. */
static void ask_known(struct batch *batch)
{
    struct calls *calls = batch->calls;
    const char *namespace = NULL;
    for (unsigned i = 0, seen = 0; i < batch->owners.count; i++) {
        struct wanted_owner *wanted = batch->owners.items[i];
        if (!wanted->known)
            continue;
        if (batch->by_key->count <= calls->few)
            ask(wanted, false);
        namespace = seen++ == 0 || text_is(namespace, wanted->namespace) ? wanted->namespace : NULL;
    }
    if (batch->by_key->count > calls->few)
        calls_add(calls,
                  (struct call){
                      .path = collection_path(batch, namespace),
                      .operation = arena_printf(calls->arena, "list %s", batch->resource->name),
                      .namespace = namespace,
                      .metadata_only = true,
                      .each = take_item,
                      .answer = take_list,
                      .subject = batch,
                  });
}

static bool can_be_asked_for(const struct wanted_owner *wanted, const struct resource *resource)
{
    return resource->prefix && is_path_segment(wanted->name) &&
           (!resource->namespaced || is_path_segment(wanted->namespace));
}

static void take_resource(void *user, const struct resource *resource, const struct error *err)
{
    struct batch *batch = user;
    struct intent *intent = batch->calls->intent;
    batch->resource = resource;
    for (unsigned i = 0; i < batch->owners.count; i++) {
        struct wanted_owner *wanted = batch->owners.items[i];
        if (err) {
            fail(wanted, err);
        } else if (!can_be_asked_for(wanted, resource)) {
            owner_store(intent, wanted->key, NULL);
        } else {
            const struct owner *owner = map_get(&intent->owners, wanted->key);
            wanted->known = owner && owner->version;
            wanted->namespace = resource->namespaced ? wanted->namespace : NULL;
            if (wanted->known)
                map_put(batch->by_key, wanted->key, wanted);
            else
                ask(wanted, true);
        }
    }
    ask_known(batch);
}

static struct batch *batch_for(struct calls *calls, struct map *batches, struct arena *scratch,
                               const struct link *link)
{
    const char *key = arena_printf(scratch, "%s %s", link->api_version, link->kind);
    struct batch *batch = map_get(batches, key);
    if (!batch) {
        batch = ARENA_NEW(calls->arena, struct batch);
        *batch = (struct batch){calls, arena_strdup(calls->arena, link->api_version),
                                arena_strdup(calls->arena, link->kind), .by_key = calls_map(calls)};
        map_put(batches, arena_strdup(calls->arena, key), batch);
    }
    return batch;
}

static void want_chain(struct calls *calls, struct map *visited, struct map *batches,
                       const struct service *service)
{
    struct arena *arena = calls->arena, *scratch = arena_new();
    struct chain chain = owner_chain(calls->intent, scratch, service);
    for (unsigned i = 0; i < chain.count; i++) {
        const struct step *step = &chain.items[i];
        if (map_get(visited, step->key))
            continue;
        struct wanted_owner *wanted = ARENA_NEW(arena, struct wanted_owner);
        wanted->batch = batch_for(calls, batches, scratch, &step->link);
        wanted->key = arena_strdup(arena, step->key);
        wanted->namespace = arena_strdup(arena, step->link.namespace);
        wanted->name = arena_strdup(arena, step->link.name);
        wanted->uid = step->link.uid ? wanted->key : NULL;
        *LIST_PUSH(arena, &wanted->batch->owners) = wanted;
        map_put(visited, wanted->key, wanted);
    }
    arena_free(scratch);
}

bool owners_refresh(struct calls *calls, struct map *visited, struct services services)
{
    struct map *batches = calls_map(calls);
    for (unsigned i = 0; i < services.count; i++)
        want_chain(calls, visited, batches, services.items[i]);
    size_t cursor = 0;
    for (struct batch *batch; (batch = map_next(batches, &cursor));)
        discovery_find(calls, batch->api_version, batch->kind, take_resource, batch);
    return batches->count > 0;
}
