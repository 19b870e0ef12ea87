/* The owners of a Service, such as an operator's custom resource, and their owners in turn. */
#include "intent/sources/owner.h"

#include <stdlib.h>
#include <string.h>

#include "intent/api_discovery.h"
#include "intent/collector.h"
#include "intent/digest.h"
#include "intent/siblings.h"
#include "kube/backend_records.h"
#include "lbdrift/clock.h"
#include "manifest/operators.h"

enum { MAX_OWNER_DEPTH = 5, MAX_ANCESTORS = 32 };

/* This is kept only for an owner that has blocks, or owners of its own. */
struct owner_content {
    struct arena *arena;
    struct block_set set;
    const struct known_operator *known; /* or NULL */
    struct owner_links LIST_OF(struct owner_link) parents;
    bool cluster_scoped;
};

struct owner {
    struct owner_content *content; /* or NULL */
    char *failure;                 /* why the last read failed, or NULL */
    uint64_t version;              /* owner_version() when it was read, or 0 if it was not */
    uint64_t digest;               /* of its blocks */
    double changed_at;
    bool denied; /* lbdrift has never had permission to read it */
    char key[];
};

/* A direct or indirect owner of a Service. */
struct ancestor {
    struct owner_link link;
    const char *key;
    const struct owner *owner; /* NULL if it has not been read yet */
    unsigned distance;         /* 1 for a direct owner */
};
struct ancestors LIST_OF(struct ancestor);

/* Storing owners. */

static struct map *owners_of(const struct intent *intent)
{
    return source_state(intent, &owner_source);
}

uint64_t owner_version(const cJSON *object)
{
    const cJSON *metadata = json_get(object, "metadata");
    uint64_t digest = digest_text(DIGEST_START, json_string(metadata, "uid"));
    long generation = json_long(metadata, "generation", 0);
    if (generation == 0)
        return digest_text(digest, json_string(metadata, "resourceVersion")) | 1;

    JSON_EACH (annotation, json_get(metadata, "annotations"))
        digest = digest_text(digest_text(digest, annotation->string), annotation->valuestring);
    JSON_EACH (reference, json_get(metadata, "ownerReferences"))
        digest = digest_text(digest, json_string(reference, "uid"));
    return (digest + 2 * (uint64_t)generation) | 1;
}

/* Returns the owner's UID, or "KIND NAMESPACE/NAME" for one that is found by name. */
static const char *link_key(struct arena *arena, const struct owner_link *link)
{
    if (link->uid)
        return link->uid;
    return arena_printf(arena, "%s %s", link->kind,
                        namespaced_name(arena, link->namespace, link->name));
}

static void add_parent(struct owner_content *content, struct owner_link link)
{
    struct arena *arena = content->arena;
    if (link.api_version && link.kind && link.name && content->parents.count < MAX_ANCESTORS)
        *LIST_PUSH(arena, &content->parents) = (struct owner_link){
            arena_strdup(arena, link.api_version), arena_strdup(arena, link.kind),
            arena_strdup(arena, link.namespace),   arena_strdup(arena, link.name),
            arena_strdup(arena, link.uid),         link.is_default};
}

static void scan_last_applied(struct owner_content *content, const struct catalogue *catalogue,
                              const cJSON *object)
{
    const char *text =
        cJSON_GetStringValue(json_get(json_at(object, "metadata.annotations"), LAST_APPLIED_KEY));
    struct error err;
    cJSON *applied = text ? json_parse(text, strlen(text), &err) : NULL;

    /* Operators copy annotations to the objects that they create, so check that this manifest is
     * the object's own. */
    if (applied && text_is(json_string(applied, "kind"), json_string(object, "kind")) &&
        text_is(json_string(applied, "metadata.name"), json_string(object, "metadata.name")))
        blocks_scan_object(content->arena, &content->set, applied,
                           &(struct scan_options){catalogue, .defaults = object,
                                                  .source_ranges = true, .applied = true});
    cJSON_Delete(applied);
}

static struct owner_content *scan_owner(const struct catalogue *catalogue, const cJSON *object,
                                        bool by_name)
{
    const char *kind = json_string(object, "kind"), *name = json_string(object, "metadata.name");
    const char *namespace = json_string(object, "metadata.namespace");
    struct arena *arena = arena_new();
    struct owner_content *content = ARENA_NEW(arena, struct owner_content);
    content->arena = arena;
    content->cluster_scoped = !namespace;
    content->known = operator_find(json_string(object, "apiVersion"), kind);
    content->set.name =
        arena_printf(arena, "%s %s%s%s", kind ? kind : "owner", namespace ? namespace : "",
                     namespace ? "/" : "", name ? name : "");
    blocks_scan_object(arena, &content->set, object,
                       &(struct scan_options){catalogue, .source_ranges = true});
    scan_last_applied(content, catalogue, object);
    operator_address_blocks(arena, content->known, object, &content->set, by_name);

    struct owner_link link;
    if (operator_link_of_owner(content->known, object, &link))
        add_parent(content, link);
    JSON_EACH (reference, json_at(object, "metadata.ownerReferences"))
        add_parent(content, (struct owner_link){json_string(reference, "apiVersion"),
                                                json_string(reference, "kind"), namespace,
                                                json_string(reference, "name"),
                                                json_string(reference, "uid")});
    return content;
}

static struct owner *find_or_add(struct intent *intent, const char *key)
{
    return RECORD_FIND_OR_ADD(owners_of(intent), struct owner, key);
}

static void drop_content(struct owner *owner)
{
    if (owner->content)
        arena_free(owner->content->arena);
    owner->content = NULL;
}

void owner_store(struct intent *intent, const char *key, const cJSON *object)
{
    struct owner *owner = find_or_add(intent, key);
    failure_set(&owner->failure, NULL, NULL);
    owner->denied = false;
    if (owner->content) {
        attribution_cache_clear(intent);
        intent->needs_pruning |= owner->content->parents.count > 0;
        drop_content(owner);
    }
    if (!object) {
        owner->version = 0;
        return;
    }

    owner->content = scan_owner(intent->options.provider->catalogue, object, text_has(key, " "));
    uint64_t digest = digest_blocks(DIGEST_START, &owner->content->set);
    /* Only a change to the annotations restarts the grace period. Otherwise an owner that changes
     * often would delay a finding for ever. */
    if (digest != owner->digest)
        owner->changed_at = owner->digest ? clock_wall() : object_changed_at(object);
    owner->digest = digest;
    owner->version = owner_version(object);
    if (owner->content->set.blocks.count || owner->content->parents.count)
        attribution_cache_clear(intent);
    else
        drop_content(owner);
}

static bool is_unread(const struct owner *owner)
{
    return !owner || owner->failure || owner->denied;
}

/* An owner that has not been read may name the one that replaces a default. */
static bool may_replace(const struct ancestor *nearer, const struct owner_link *link)
{
    return link->is_default &&
           (text_is(nearer->link.kind, link->kind) || !nearer->owner || nearer->owner->denied ||
            (nearer->owner->failure && !nearer->owner->version));
}

static void add_ancestor(const struct intent *intent, struct arena *arena,
                         struct ancestors *ancestors, struct owner_link link, unsigned distance)
{
    if (distance > MAX_OWNER_DEPTH || ancestors->count == MAX_ANCESTORS)
        return;
    const char *key = link_key(arena, &link);
    for (unsigned i = 0; i < ancestors->count; i++)
        if (text_is(ancestors->items[i].key, key) || may_replace(&ancestors->items[i], &link))
            return;
    *LIST_PUSH(arena, ancestors) =
        (struct ancestor){link, key, map_get(owners_of(intent), key), distance};
}

/* Returns the owners of the Service, their owners and so on, as far as they have been read. The
 * nearest come first. The result is borrowed until the next reply. */
static struct ancestors find_ancestors(const struct intent *intent, struct arena *arena,
                                       const struct service *service)
{
    struct ancestors ancestors = {0};
    struct owner_link link;
    if (operator_link_of_service(service, &link))
        add_ancestor(intent, arena, &ancestors, link, 1);
    for (unsigned i = 0; i < service->owners.count; i++) {
        struct owner_reference owner = service->owners.items[i];
        link = (struct owner_link){owner.api_version, owner.kind, service->namespace, owner.name,
                                   owner.uid};
        add_ancestor(intent, arena, &ancestors, link, 1);
    }
    for (unsigned i = 0; i < ancestors.count; i++) {
        struct ancestor ancestor = ancestors.items[i];
        const struct owner_content *content = ancestor.owner ? ancestor.owner->content : NULL;
        for (unsigned p = 0; content && p < content->parents.count; p++)
            add_ancestor(intent, arena, &ancestors, content->parents.items[p],
                         ancestor.distance + 1);
    }
    return ancestors;
}

static const char *keep_if_needed(void *record, const void *needed)
{
    struct owner *owner = record;
    if (map_get(needed, owner->key))
        return owner->key;
    drop_content(owner);
    free(owner->failure);
    return NULL;
}

static void prune(struct intent *intent, struct services services)
{
    struct map needed = {0};
    for (unsigned i = 0; i < services.count; i++) {
        struct arena *scratch = arena_new();
        struct ancestors ancestors = find_ancestors(intent, scratch, services.items[i]);
        for (unsigned a = 0; a < ancestors.count; a++)
            if (ancestors.items[a].owner)
                map_put(&needed, ancestors.items[a].owner->key, intent);
        arena_free(scratch);
    }
    records_prune(owners_of(intent), keep_if_needed, &needed);
    map_free(&needed);
}

/* Reading owners. Their metadata shows which have changed, and only those are read in full. */

struct owner_request {
    struct kind_batch *batch;
    const char *key, *namespace, *name, *uid;
    bool known; /* it has been read before */
    bool listed;
};

/* The owners of one kind that are read in one round. */
struct kind_batch {
    struct api_calls *calls;
    const char *api_version, *kind;
    const struct api_resource *resource;
    struct owner_requests LIST_OF(struct owner_request *) owners;
    struct map *by_key;
};

static api_reply_fn take_object, take_metadata;

static const char *collection_path(const struct kind_batch *batch, const char *namespace)
{
    struct arena *arena = batch->calls->arena;
    const struct api_resource *resource = batch->resource;
    if (!namespace)
        return arena_printf(arena, "%s/%s", resource->prefix, resource->plural);
    return arena_printf(arena, "%s/namespaces/%s/%s", resource->prefix,
                        text_url_encode(arena, namespace), resource->plural);
}

static void fail(const struct owner_request *request, const struct error *err)
{
    struct api_calls *calls = request->batch->calls;
    failure_set(&find_or_add(calls->intent, request->key)->failure,
                arena_printf(calls->arena, "its owner %s %s", request->batch->kind, request->name),
                err);
}

/* What was read before a denial holds. */
static void note_denial(const struct owner_request *request)
{
    struct owner *owner = find_or_add(request->batch->calls->intent, request->key);
    failure_set(&owner->failure, NULL, NULL);
    owner->denied = owner->version == 0;
}

static void request_owner(struct owner_request *request, bool whole)
{
    const struct kind_batch *batch = request->batch;
    struct arena *arena = batch->calls->arena;
    api_calls_add(
        batch->calls,
        (struct api_call){
            .path = arena_printf(arena, "%s/%s", collection_path(batch, request->namespace),
                                 text_url_encode(arena, request->name)),
            .operation = arena_printf(arena, "get %s", batch->resource->name),
            .namespace = request->namespace,
            /* A Secret may be an owner, and lbdrift must not read its data. */
            .metadata_only = !whole || text_is(batch->resource->name, "secrets"),
            .on_reply = whole ? take_object : take_metadata,
            .user = request,
        });
}

/* Returns true if the reply is the requested object. Otherwise it records the denial, the absence
 * or the failure. */
static bool check_reply(const struct api_call *call, const cJSON *object, const struct error *err)
{
    const struct owner_request *request = call->user;
    struct api_calls *calls = call->calls;
    if (object && (!request->uid || text_is(json_string(object, "metadata.uid"), request->uid)))
        return true;
    if (err && err->kind == ERROR_DENIED) {
        api_calls_report_denial(
            call, LOG_WARNING,
            arena_printf(calls->arena, "the annotations of %s owners", request->batch->kind));
        note_denial(request);
        return false;
    }
    /* A resource without a `get` verb, or a name that the server rejects, can never be read. It
     * counts as absent. */
    if (!err || err->kind == ERROR_NOT_FOUND || err->kind == ERROR_INVALID)
        owner_store(calls->intent, request->key, NULL);
    else
        fail(request, err);
    return false;
}

static void take_object(const struct api_call *call, const cJSON *object, const struct error *err)
{
    const struct owner_request *request = call->user;
    if (check_reply(call, object, err))
        owner_store(call->calls->intent, request->key, object);
}

static void read_if_changed(struct owner_request *request, const cJSON *metadata)
{
    struct owner *owner = map_get(owners_of(request->batch->calls->intent), request->key);
    if (owner && owner->version == owner_version(metadata))
        failure_set(&owner->failure, NULL, NULL);
    else
        request_owner(request, true);
}

static void take_metadata(const struct api_call *call, const cJSON *object, const struct error *err)
{
    if (check_reply(call, object, err))
        read_if_changed(call->user, object);
}

static void take_item(const struct api_call *call, const cJSON *item)
{
    const struct kind_batch *batch = call->user;
    struct owner_link link = {NULL, batch->kind, json_string(item, "metadata.namespace"),
                              json_string(item, "metadata.name"),
                              json_string(item, "metadata.uid")};
    struct owner_request *request = link.uid ? map_get(batch->by_key, link.uid) : NULL;
    if (!request && link.name) {
        struct arena *scratch = arena_new();
        link.uid = NULL;
        request = map_get(batch->by_key, link_key(scratch, &link));
        arena_free(scratch);
    }
    if (request && !request->listed) {
        request->listed = true;
        read_if_changed(request, item);
    }
}

static void take_list(const struct api_call *call, const cJSON *object, const struct error *err)
{
    const struct kind_batch *batch = call->user;
    for (unsigned i = 0; i < batch->owners.count; i++) {
        struct owner_request *request = batch->owners.items[i];
        if (!request->known || request->listed)
            continue;
        if (!err)
            owner_store(call->calls->intent, request->key, object);
        else if (err->kind == ERROR_DENIED || err->kind == ERROR_NOT_FOUND ||
                 err->kind == ERROR_INVALID)
            request_owner(request, false);
        else
            fail(request, err);
    }
}

/* Reads the metadata of the owners that were read before, to see which have changed. It uses one
 * list if they are many. */
static void check_known_owners(struct kind_batch *batch)
{
    struct api_calls *calls = batch->calls;
    const char *namespace = NULL;
    for (unsigned i = 0, seen = 0; i < batch->owners.count; i++) {
        struct owner_request *request = batch->owners.items[i];
        if (!request->known)
            continue;
        if (batch->by_key->count <= calls->list_threshold)
            request_owner(request, false);
        namespace =
            seen++ == 0 || text_is(namespace, request->namespace) ? request->namespace : NULL;
    }
    if (batch->by_key->count > calls->list_threshold)
        api_calls_add(calls,
                      (struct api_call){
                          .path = collection_path(batch, namespace),
                          .operation = arena_printf(calls->arena, "list %s", batch->resource->name),
                          .namespace = namespace,
                          .metadata_only = true,
                          .on_item = take_item,
                          .on_reply = take_list,
                          .user = batch,
                      });
}

static bool can_be_requested(const struct owner_request *request,
                             const struct api_resource *resource)
{
    return resource->prefix && is_path_segment(request->name) &&
           (!resource->namespaced || is_path_segment(request->namespace));
}

static void take_resource(void *user, const struct api_resource *resource, const struct error *err)
{
    struct kind_batch *batch = user;
    struct intent *intent = batch->calls->intent;
    batch->resource = resource;
    for (unsigned i = 0; i < batch->owners.count; i++) {
        struct owner_request *request = batch->owners.items[i];
        if (err && err->kind == ERROR_DENIED) {
            note_denial(request);
        } else if (err) {
            fail(request, err);
        } else if (!can_be_requested(request, resource)) {
            owner_store(intent, request->key, NULL);
        } else {
            const struct owner *owner = map_get(owners_of(intent), request->key);
            request->known = owner && owner->version;
            request->namespace = resource->namespaced ? request->namespace : NULL;
            if (request->known)
                map_put(batch->by_key, request->key, request);
            else
                request_owner(request, true);
        }
    }
    check_known_owners(batch);
}

static struct kind_batch *batch_for(struct api_calls *calls, struct map *batches,
                                    struct arena *scratch, const struct owner_link *link)
{
    const char *key = arena_printf(scratch, "%s %s", link->api_version, link->kind);
    struct kind_batch *batch = map_get(batches, key);
    if (!batch) {
        batch = ARENA_NEW(calls->arena, struct kind_batch);
        *batch = (struct kind_batch){calls, arena_strdup(calls->arena, link->api_version),
                                     arena_strdup(calls->arena, link->kind),
                                     .by_key = api_calls_map(calls)};
        map_put(batches, arena_strdup(calls->arena, key), batch);
    }
    return batch;
}

static void request_ancestors(struct api_calls *calls, struct map *requested, struct map *batches,
                              const struct service *service)
{
    struct arena *arena = calls->arena, *scratch = arena_new();
    struct ancestors ancestors = find_ancestors(calls->intent, scratch, service);
    for (unsigned i = 0; i < ancestors.count; i++) {
        const struct ancestor *ancestor = &ancestors.items[i];
        if (map_get(requested, ancestor->key))
            continue;
        struct owner_request *request = ARENA_NEW(arena, struct owner_request);
        request->batch = batch_for(calls, batches, scratch, &ancestor->link);
        request->key = arena_strdup(arena, ancestor->key);
        request->namespace = arena_strdup(arena, ancestor->link.namespace);
        request->name = arena_strdup(arena, ancestor->link.name);
        request->uid = ancestor->link.uid ? request->key : NULL;
        *LIST_PUSH(arena, &request->batch->owners) = request;
        map_put(requested, request->key, request);
    }
    arena_free(scratch);
}

/* A reply may name further owners, so this runs in rounds. */
static bool refresh(struct api_calls *calls, struct map *requested, struct services services)
{
    struct map *batches = api_calls_map(calls);
    for (unsigned i = 0; i < services.count; i++)
        request_ancestors(calls, requested, batches, services.items[i]);
    size_t cursor = 0;
    for (struct kind_batch *batch; (batch = map_next(batches, &cursor));)
        api_discovery_find(calls, batch->api_version, batch->kind, "the owners of Services",
                           take_resource, batch);
    return batches->count > 0;
}

/* Finding siblings. */

static bool has_owner(const struct service *service)
{
    return service->owners.count > 0;
}

static bool has_blocks(const struct owner *owner)
{
    return owner && owner->content && owner->content->set.blocks.count;
}

static struct strings sibling_keys(struct intent *intent, struct arena *arena,
                                   const struct service *service)
{
    struct strings keys = {0};
    struct ancestors ancestors = find_ancestors(intent, arena, service);
    for (unsigned i = 0; i < ancestors.count; i++)
        if (has_blocks(ancestors.items[i].owner))
            strings_add(arena, &keys, ancestors.items[i].key);
    return keys;
}

static struct strings creators(struct arena *arena, const struct service *service)
{
    struct strings names = {0};
    struct owner_link link;
    /* The owner of such a Service is a class, which unrelated Services share. */
    if (operator_link_of_service(service, &link)) {
        strings_add(arena, &names,
                    arena_printf(arena, "%s %s/%s", link.kind, link.namespace, link.name));
        return names;
    }
    for (unsigned i = 0; i < service->owners.count; i++)
        strings_add(arena, &names,
                    arena_printf(arena, "%s %s/%s", service->owners.items[i].kind,
                                 service->namespace, service->owners.items[i].name));
    return names;
}

/* Whether a Service in another namespace may be a sibling without lbdrift knowing. Once those
 * Services are listed, this is true only if some Service has an unread owner of the same kind as an
 * owner of the known siblings. */
static bool may_have_unknown_siblings(const struct intent *intent, struct services known)
{
    if (!intent->other_namespaces.listed)
        return intent->options.only_namespace;

    struct arena *arena = arena_new();
    struct strings kinds = {0};
    for (unsigned i = 0; i < known.count; i++) {
        struct ancestors ancestors = find_ancestors(intent, arena, known.items[i]);
        for (unsigned s = 0; s < ancestors.count; s++)
            if (!is_unread(ancestors.items[s].owner))
                strings_add_once(arena, &kinds, ancestors.items[s].link.kind);
    }
    bool found = false;
    size_t cursor = 0;
    for (const struct tracked_service *tracked;
         !found && (tracked = map_next(&intent->services, &cursor));) {
        struct ancestors ancestors = find_ancestors(intent, arena, tracked->service);
        for (unsigned s = 0; s < ancestors.count; s++)
            found = found || (is_unread(ancestors.items[s].owner) &&
                              strings_have(kinds, ancestors.items[s].link.kind));
    }
    arena_free(arena);
    return found;
}

static struct siblings find_siblings(struct intent *intent, struct arena *arena, const void *user)
{
    (void)arena;
    const struct owner *owner = user;
    struct siblings siblings = {.known = siblings_by_key(intent, &owner_source, owner->key)};
    siblings.incomplete =
        owner->content->cluster_scoped && may_have_unknown_siblings(intent, siblings.known);
    return siblings;
}

static struct attributions attribute(struct intent *intent, const struct ancestor *ancestor,
                                     const struct service *service)
{
    return siblings_attribute(intent, &ancestor->owner->content->set, service, find_siblings,
                              ancestor->owner);
}

static bool depends_on_siblings(struct intent *intent, const struct ancestor *ancestor,
                                const struct service *service)
{
    if (!ancestor->owner || !ancestor->owner->content)
        return false;
    struct attributions attributions = attribute(intent, ancestor, service);
    for (unsigned i = 0; i < attributions.count; i++)
        if (attributions.items[i].needs_other_namespaces ||
            (attributions.items[i].result == ATTRIBUTION_LOST &&
             !attributions.items[i].block->service))
            return true;
    return false;
}

/* A key that looks lost may be meant for another Service of the same owner, whose ancestors have
 * not been read. To save calls, the ancestors of other Services are read only in that case. */
static void add_possible_siblings(struct intent *intent, struct arena *arena,
                                  struct services services, struct strings *service_keys)
{
    struct arena *scratch = arena_new();
    struct map namespaces = {0};
    bool everywhere = false;
    for (unsigned i = 0; i < services.count; i++) {
        struct ancestors ancestors = find_ancestors(intent, scratch, services.items[i]);
        for (unsigned s = 0; s < ancestors.count; s++) {
            if (!depends_on_siblings(intent, &ancestors.items[s], services.items[i]))
                continue;
            everywhere = everywhere || ancestors.items[s].owner->content->cluster_scoped;
            map_put(&namespaces, services.items[i]->namespace, intent);
        }
    }
    size_t cursor = 0;
    for (const struct tracked_service *tracked;
         namespaces.count && (tracked = map_next(&intent->services, &cursor));)
        if (tracked->service->owners.count &&
            (everywhere || map_get(&namespaces, tracked->service->namespace)))
            strings_add(arena, service_keys, arena_strdup(arena, tracked->key));
    map_free(&namespaces);
    arena_free(scratch);
}

/* Reporting. */

static const char *location(struct arena *arena, const struct block_set *set,
                            const struct attribution *attribution)
{
    const struct block *block = attribution->block;
    return arena_printf(arena, "%s, %s%s", set->name, block->path,
                        block->applied ? " in its last applied manifest" : "");
}

static struct fix fix_move(struct arena *arena, const struct known_operator *known,
                           const struct attribution *lost)
{
    struct fix_step annotate = {STEP_ANNOTATE_LIVE, arena_strdup(arena, lost->watched.key),
                                arena_strdup(arena, lost->entry->value)};
    if (known)
        return known->needs_live_annotation ? fix_of(arena, annotate)
                                            : fix_edit_source(arena, "%s", known->fix);
    annotate.text = "if there is no such field";
    return fix_then(
        arena,
        fix_edit_source(arena, "move the annotation to the field that the operator passes on to "
                               "the Service (kubectl explain lists the fields)"),
        fix_of(arena, annotate));
}

static struct diagnosis advise(struct arena *arena, const struct attribution *lost,
                               const void *user)
{
    const struct known_operator *known = user;
    const struct block *block = lost->block;
    const struct ignored_path *ignored = operator_ignored_path(known, block->path);
    bool forwarded = operator_forwards(known, block->path);
    bool own = text_is(block->path, "metadata.annotations");
    struct fix move = fix_move(arena, known, lost);
    if (known && known->never_updates && forwarded && !block->applied)
        return (struct diagnosis){"the operator writes annotations only when it creates the "
                                  "Service, so this one was added or removed later",
                                  fix_recreate(arena)};
    if (known && known->never_updates)
        move = fix_then(arena, move, fix_recreate(arena));
    if (ignored)
        return (struct diagnosis){ignored->cause, move};
    if (block->applied && forwarded)
        return (struct diagnosis){
            "it was applied and is not on the object: the installed CRD is too old to have this "
            "field, or someone removed it",
            fix_edit_source(arena, "upgrade the operator and its CRD if the field is unknown, and "
                                   "apply the manifest again")};
    if (block->applied && !own)
        return (struct diagnosis){
            arena_printf(arena,
                         "it was applied and is not on the object: the API server drops %s if "
                         "the CRD has no such field",
                         block->path),
            move};
    if (forwarded)
        return diagnose_removal(
            arena,
            "the operator passes this field on, so it is failing or too old, or something "
            "removed the annotation from the Service",
            fix_text(arena, "check the operator's version and its log, as no other step helps "
                            "until it passes the annotation on"));
    if (own)
        return (struct diagnosis){
            "the operator did not copy this annotation of its resource to the Service", move};
    return (struct diagnosis){
        arena_printf(arena, "the operator did not pass %s on to the Service", block->path), move};
}

static const struct wording wording = {location, advise};

static void collect(struct intent *intent, struct collector *collector)
{
    struct ancestors ancestors = find_ancestors(intent, collector->arena, collector->service);
    for (unsigned i = 0; i < ancestors.count; i++) {
        const struct ancestor *ancestor = &ancestors.items[i];
        const struct owner *owner = ancestor->owner;
        collector_add_failure(
            collector, owner
                           ? owner->failure
                           : arena_printf(collector->arena, "its owner %s %s has not been read yet",
                                          ancestor->link.kind, ancestor->link.name));
        if (!has_blocks(owner))
            continue;
        struct origin origin = {&owner->content->set, &wording, owner->content->known,
                                owner->changed_at};
        collector_add(collector, origin, attribute(intent, ancestor, collector->service));
    }
}

static bool has_unread_owner(const struct intent *intent, struct arena *arena,
                             const struct service *service)
{
    if (!source_is_enabled(intent, &owner_source))
        return has_owner(service);
    struct ancestors ancestors = find_ancestors(intent, arena, service);
    for (unsigned i = 0; i < ancestors.count; i++)
        if (ancestors.items[i].owner && ancestors.items[i].owner->denied)
            return true;
    return false;
}

/* A built-in kind, such as a StatefulSet, owns a Service only to have it deleted along with it. */
static struct manager manager(const struct intent *intent, struct arena *arena,
                              const struct service *service)
{
    (void)intent;
    for (unsigned i = 0; i < service->owners.count; i++) {
        const struct owner_reference *owner = &service->owners.items[i];
        const struct known_operator *known = operator_find(owner->api_version, owner->kind);
        if (text_has(owner->api_version, "."))
            return (struct manager){
                .place = arena_printf(arena, "its owner, %s %s", owner->kind, owner->name),
                .apply = {"if the operator does not pass that on, make the change on the Service "
                          "itself"},
                .restore = {"wait for the operator to create it again"},
                .pause = {"pause the operator, or scale it to zero, so that it does not pass the "
                          "change on to the live Service, which may leak the load balancer or make "
                          "the controller fail "
                          "(note that it looks after none of its resources meanwhile)"},
                .resume = {"start the operator, and wait for it to create the Service again"},
                .reverts_live_edits = true,
                .takes_no_annotations = known && known->needs_live_annotation};
    }
    return (struct manager){0};
}

const struct intent_source owner_source = {
    .name = "owner",
    .default_in_check = true,
    .default_in_run = true,
    .label_prefixes = (const char *const[]){"gateway.envoyproxy.io/owning-gateway-", NULL},
    .manages = has_owner,
    .supersedes_last_applied = has_owner,
    .sibling_keys = sibling_keys,
    .creators = creators,
    .state_size = sizeof(struct map),
    .refresh = refresh,
    .refresh_in_rounds = true,
    .add_possible_siblings = add_possible_siblings,
    .prune = prune,
    .collect = collect,
    .manager = manager,
    .is_unread = has_unread_owner,
    .how_to_read = "allow get on the kinds that own them",
};
