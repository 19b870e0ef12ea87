/* Helm releases: those that Helm stores in the cluster, and Terraform's helm_release resources in
 * --manifests. */
#include "intent/sources/helm.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "intent/api_calls.h"
#include "intent/collector.h"
#include "intent/manifest_store.h"
#include "intent/other_namespaces.h"
#include "intent/siblings.h"
#include "intent/sources/flux.h"
#include "kube/backend_records.h"
#include "lbdrift/memory.h"
#include "manifest/terraform.h"

#define RELEASE_NAME_KEY "meta.helm.sh/release-name"
#define UPGRADE "upgrade the release"

enum { MAX_PATH_DISTANCE = 60 };

struct release {
    struct stored_revision revisions[REVISION_SLOTS];
    const struct storage_driver *driver; /* where they were found, or NULL */
    char *failure;                       /* why the last read failed, or NULL */
    bool denied;                         /* it may be in a Secret that lbdrift may not read */
    char key[];
};

/* Storing releases. */

static struct map *releases_of(const struct intent *intent)
{
    return source_state(intent, &helm_source);
}

static bool is_label_value(const char *text)
{
    return is_label_like(text) && strlen(text) <= 63;
}

const char *helm_release_key(struct arena *arena, const struct service *service)
{
    const char *name = pairs_get(service->annotations, RELEASE_NAME_KEY);
    const char *namespace = pairs_get(service->annotations, "meta.helm.sh/release-namespace");
    namespace = namespace ? namespace : service->namespace;
    return is_label_value(name) && is_label_value(namespace)
               ? namespaced_name(arena, namespace, name)
               : NULL;
}

static bool is_stored(const struct release *release)
{
    return release && release->revisions[REVISION_NEWEST].object_version;
}

/* Returns the keys under which the Service's release may be stored, the likeliest first. Flux keeps
 * a release in its storage namespace, while the annotations name the target. */
static struct strings storage_keys(const struct intent *intent, struct arena *arena,
                                   const struct service *service)
{
    struct strings keys = {0};
    const char *key = helm_release_key(arena, service);
    if (!key)
        return keys;
    struct flux_release flux = flux_release_of(intent, arena, service);
    const char *namespace = flux.object ? flux.object->storage_namespace : flux.namespace;
    if (!flux.object || !is_label_value(namespace))
        strings_add(arena, &keys, key);
    if (is_label_value(namespace))
        strings_add_once(arena, &keys, namespaced_name(arena, namespace, strchr(key, '/') + 1));
    return keys;
}

/* Returns NULL if the release has not been looked for yet. */
static const struct release *find_release(const struct intent *intent, struct arena *arena,
                                          const struct service *service)
{
    struct strings keys = storage_keys(intent, arena, service);
    const struct release *found = NULL;
    for (unsigned i = 0; i < keys.count && !is_stored(found); i++) {
        const struct release *release = map_get(releases_of(intent), keys.items[i]);
        if (i == 0 || is_stored(release) || (release && (release->failure || release->denied)))
            found = release;
    }
    return found;
}

bool helm_has_release(const struct intent *intent, struct arena *arena,
                      const struct service *service)
{
    return is_stored(find_release(intent, arena, service));
}

static struct release *release_find_or_add(struct intent *intent, const char *key)
{
    return RECORD_FIND_OR_ADD(releases_of(intent), struct release, key);
}

static void stored_revision_clear(struct stored_revision *stored)
{
    free(stored->object_version);
    free(stored->refusal);
    arena_free(stored->arena);
    *stored = (struct stored_revision){0};
}

void helm_store_revision(struct intent *intent, const char *key, int slot,
                         struct stored_revision stored)
{
    struct release *release = release_find_or_add(intent, key);
    attribution_cache_clear(intent);
    stored_revision_clear(&release->revisions[slot]);
    release->revisions[slot] = stored;
}

static const char *keep_if_needed(void *record, const void *needed)
{
    struct release *release = record;
    if (map_get(needed, release->key))
        return release->key;
    for (int slot = 0; slot < REVISION_SLOTS; slot++)
        stored_revision_clear(&release->revisions[slot]);
    free(release->failure);
    return NULL;
}

static void prune(struct intent *intent, struct services services)
{
    struct map needed = {0};
    for (unsigned i = 0; i < services.count; i++) {
        struct arena *scratch = arena_new();
        struct strings keys = storage_keys(intent, scratch, services.items[i]);
        for (unsigned k = 0; k < keys.count; k++) {
            struct release *release = map_get(releases_of(intent), keys.items[k]);
            if (release)
                map_put(&needed, release->key, release);
        }
        arena_free(scratch);
    }
    records_prune(releases_of(intent), keep_if_needed, &needed);
    map_free(&needed);
}

/* Reading releases. A list of metadata shows the current revisions, and only new ones are read. */

/* Helm stores releases in Secrets or in ConfigMaps. ConfigMaps are tried for the releases that no
 * Secret holds. */
struct storage_driver {
    const char *resource, *list, *get;
    bool encoded; /* the API adds a second layer of base64 */
};
static const struct storage_driver secrets = {"secrets", "list secrets", "get secrets", true};
static const struct storage_driver config_maps = {"configmaps", "list configmaps",
                                                  "get configmaps"};

/* A revision as the list shows it. */
struct listed_revision {
    const char *name;
    const char *object_version; /* its UID and resource version */
    long number;
    bool uninstalled;
};

struct release_request {
    const char *key, *namespace, *name;
    const struct storage_driver *driver;
    struct listed_revision listed[REVISION_SLOTS];
    bool secrets_denied;

    /* These replace the stored revisions only when all of them have arrived. */
    struct stored_revision read[REVISION_SLOTS];
    unsigned pending_replies;
    const struct error *failure;
};
struct release_requests LIST_OF(struct release_request *);

/* One list call, and the releases that it looks for. */
struct listing {
    const struct storage_driver *driver;
    const char *namespace;
    struct release_requests releases;
    struct map *by_key;
};

static void list_releases(struct api_calls *calls, const struct storage_driver *driver,
                          struct release_requests releases, bool may_span_namespaces);

static void fail(struct api_calls *calls, const struct release_request *request,
                 const struct error *err)
{
    failure_set(&release_find_or_add(calls->intent, request->key)->failure,
                arena_printf(calls->arena, "Helm release %s", request->key), err);
}

static struct stored_revision *find_stored(struct release *release, const char *object_version)
{
    for (int slot = 0; object_version && slot < REVISION_SLOTS; slot++)
        if (text_is(release->revisions[slot].object_version, object_version))
            return &release->revisions[slot];
    return NULL;
}

static void commit(struct api_calls *calls, struct release_request *request)
{
    struct release *release = release_find_or_add(calls->intent, request->key);
    struct stored_revision next[REVISION_SLOTS] = {0};
    bool changed = false;
    for (int slot = 0; slot < REVISION_SLOTS; slot++) {
        const char *object_version = request->listed[slot].object_version;
        struct stored_revision *from = find_stored(release, object_version);
        changed = changed || !text_is(release->revisions[slot].object_version, object_version);
        from = from ? from : &request->read[slot];
        next[slot] = *from;
        *from = (struct stored_revision){0};
    }
    if (changed)
        attribution_cache_clear(calls->intent);
    for (int slot = 0; slot < REVISION_SLOTS; slot++) {
        stored_revision_clear(&release->revisions[slot]);
        release->revisions[slot] = next[slot];
    }
    release->driver = release->revisions[REVISION_NEWEST].object_version ? request->driver : NULL;
    release->denied = request->secrets_denied;
    failure_set(&release->failure, NULL, NULL);
}

/* What was read before a denial holds. */
static void keep_stored(struct api_calls *calls, const struct release_request *request)
{
    struct release *release = release_find_or_add(calls->intent, request->key);
    failure_set(&release->failure, NULL, NULL);
    release->denied = true;
}

static void commit_as_absent(struct api_calls *calls, struct release_request *request)
{
    memset(request->listed, 0, sizeof request->listed);
    commit(calls, request);
}

static void decode(struct api_calls *calls, struct release_request *request, int slot,
                   const cJSON *object)
{
    struct arena *scratch = arena_new();
    struct stored_revision *stored = &request->read[slot];
    const char *name = arena_printf(scratch, "Helm release %s, revision %ld", request->key,
                                    request->listed[slot].number);
    const char *text = json_string(object, "data.release");
    size_t length = 0;
    if (text && request->driver->encoded)
        text = text_base64_decode(scratch, text, &length);

    struct error err = {0};
    cJSON *json = helm_release_decode(text, &err);
    if (err.kind == ERROR_TOO_LARGE)
        failure_set(&stored->refusal,
                    arena_printf(scratch,
                                 "%s (to go on without Helm releases, leave helm out of --intent)",
                                 name),
                    &err);
    else if (!json)
        log_message(LOG_WARNING, "%s is left out, as it cannot be decoded: %s", name, err.text);
    stored->object_version = memory_strdup(request->listed[slot].object_version);
    stored->changed_at = object_changed_at(object);
    stored->arena = arena_new();
    stored->revision = helm_release_scan(stored->arena, calls->intent->options.provider->catalogue,
                                         json, name, request->namespace);
    if (stored->revision->declared.blocks.count == 0) {
        arena_free(stored->arena);
        stored->arena = NULL;
        stored->revision = NULL;
    }
    cJSON_Delete(json);
    arena_free(scratch);
}

static void take_revision(const struct api_call *call, int slot, const cJSON *object,
                          const struct error *err)
{
    struct api_calls *calls = call->calls;
    struct release_request *request = call->user;
    if (err && err->kind == ERROR_DENIED)
        api_calls_report_denial(call, LOG_WARNING, "Helm releases");
    if (err)
        request->failure = memcpy(ARENA_NEW(calls->arena, struct error), err, sizeof *err);
    else
        decode(calls, request, slot, object);

    if (--request->pending_replies > 0)
        return;
    if (!request->failure)
        commit(calls, request);
    else if (request->failure->kind == ERROR_DENIED)
        keep_stored(calls, request);
    else if (request->failure->kind == ERROR_NOT_FOUND)
        commit_as_absent(calls, request);
    else
        fail(calls, request, request->failure);
}

static void take_newest(const struct api_call *call, const cJSON *object, const struct error *err)
{
    take_revision(call, REVISION_NEWEST, object, err);
}

static void take_deployed(const struct api_call *call, const cJSON *object, const struct error *err)
{
    take_revision(call, REVISION_DEPLOYED, object, err);
}

static void read_new_revisions(struct api_calls *calls, struct release_request *request)
{
    struct arena *arena = calls->arena;
    struct release *release = map_get(releases_of(calls->intent), request->key);
    if (request->listed[REVISION_NEWEST].uninstalled)
        memset(request->listed, 0, sizeof request->listed);
    if (request->listed[REVISION_DEPLOYED].number == request->listed[REVISION_NEWEST].number)
        request->listed[REVISION_DEPLOYED] = (struct listed_revision){0};

    for (int slot = 0; slot < REVISION_SLOTS; slot++) {
        const struct listed_revision *listed = &request->listed[slot];
        if (!listed->object_version || (release && find_stored(release, listed->object_version)))
            continue;
        request->pending_replies++;
        api_calls_add(calls, (struct api_call){
                                 .path = arena_printf(arena, "/api/v1/namespaces/%s/%s/%s",
                                                      request->namespace, request->driver->resource,
                                                      text_url_encode(arena, listed->name)),
                                 .operation = request->driver->get,
                                 .namespace = request->namespace,
                                 .on_reply = slot == REVISION_NEWEST ? take_newest : take_deployed,
                                 .user = request,
                             });
    }
    if (request->pending_replies == 0)
        commit(calls, request);
}

static void take_item(const struct api_call *call, const cJSON *item)
{
    const struct listing *listing = call->user;
    struct arena *arena = call->calls->arena;
    const cJSON *metadata = json_get(item, "metadata"), *labels = json_get(metadata, "labels");
    const char *namespace = json_string(metadata, "namespace"), *name = json_string(labels, "name");
    const char *uid = json_string(metadata, "uid"), *status = json_string(labels, "status");
    const char *version = json_string(metadata, "resourceVersion");
    struct listed_revision listed = {.name = json_string(metadata, "name")};
    if (!namespace || !name || !uid || !version || !text_starts(listed.name, "sh.helm.release.") ||
        !text_to_long(json_string(labels, "version"), &listed.number))
        return;

    /* The key is on the stack, because a list may hold many releases that are not needed. */
    char key[160];
    snprintf(key, sizeof key, "%s/%s", namespace, name);
    struct release_request *request = map_get(listing->by_key, key);
    if (!request)
        return;
    listed.name = arena_strdup(arena, listed.name);
    listed.object_version = arena_printf(arena, "%s %s", uid, version);
    listed.uninstalled = text_starts(status, "uninstall");
    if (listed.number >= request->listed[REVISION_NEWEST].number)
        request->listed[REVISION_NEWEST] = listed;
    if (text_is(status, "deployed") && listed.number >= request->listed[REVISION_DEPLOYED].number)
        request->listed[REVISION_DEPLOYED] = listed;
}

static void report_denial(const struct api_call *call, const struct listing *listing)
{
    if (listing->driver == &secrets)
        api_calls_report_denial(call, LOG_WARNING, "Helm releases");
    else if (!listing->releases.items[0]->secrets_denied)
        api_calls_report_denial(call, LOG_INFO, "Helm releases that are stored in ConfigMaps");
}

static void take_list(const struct api_call *call, const cJSON *object, const struct error *err)
{
    (void)object;
    struct api_calls *calls = call->calls;
    const struct listing *listing = call->user;
    bool denied = err && err->kind == ERROR_DENIED;
    if (denied && !listing->namespace) {
        list_releases(calls, listing->driver, listing->releases, false);
        return;
    }
    if (denied)
        report_denial(call, listing);

    struct release_requests not_in_secrets = {0};
    for (unsigned i = 0; i < listing->releases.count; i++) {
        struct release_request *request = listing->releases.items[i];
        request->driver = listing->driver;
        const struct release *release = map_get(releases_of(calls->intent), request->key);
        if (err && !denied) {
            fail(calls, request, err);
        } else if (denied && release && release->driver == listing->driver) {
            keep_stored(calls, request);
        } else if (!request->listed[REVISION_NEWEST].object_version &&
                   listing->driver == &secrets) {
            request->secrets_denied = denied;
            *LIST_PUSH(calls->arena, &not_in_secrets) = request;
        } else {
            read_new_revisions(calls, request);
        }
    }
    list_releases(calls, &config_maps, not_in_secrets, true);
}

static void send_listing(struct api_calls *calls, struct listing *listing)
{
    struct arena *arena = calls->arena;
    struct strings names = {0};
    listing->by_key = api_calls_map(calls);
    for (unsigned i = 0; i < listing->releases.count; i++) {
        struct release_request *request = listing->releases.items[i];
        map_put(listing->by_key, request->key, request);
        if (listing->releases.count <= calls->list_threshold)
            strings_add(arena, &names, request->name);
    }

    /* Most revisions are superseded, and those are never needed. */
    const char *selector = "owner=helm,status!=superseded";
    if (names.count)
        selector =
            arena_printf(arena, "%s,name in (%s)", selector, strings_join(arena, names, ","));
    const char *scope =
        listing->namespace ? arena_printf(arena, "namespaces/%s/", listing->namespace) : "";
    api_calls_add(calls, (struct api_call){
                             .path = arena_printf(arena, "/api/v1/%s%s?labelSelector=%s", scope,
                                                  listing->driver->resource,
                                                  text_url_encode(arena, selector)),
                             .operation = listing->driver->list,
                             .namespace = listing->namespace,
                             .metadata_only = true,
                             .on_item = take_item,
                             .on_reply = take_list,
                             .user = listing,
                         });
}

/* Sends one list for each namespace, or one for the whole cluster if the namespaces are many. */
static void list_releases(struct api_calls *calls, const struct storage_driver *driver,
                          struct release_requests releases, bool may_span_namespaces)
{
    struct arena *arena = calls->arena;
    struct map *listings = api_calls_map(calls);
    for (unsigned i = 0; i < releases.count; i++) {
        const char *namespace = releases.items[i]->namespace;
        struct listing *listing = map_get(listings, namespace);
        if (!listing) {
            listing = ARENA_NEW(arena, struct listing);
            *listing = (struct listing){driver, namespace};
            map_put(listings, namespace, listing);
        }
        *LIST_PUSH(arena, &listing->releases) = releases.items[i];
    }

    if (may_span_namespaces && listings->count > calls->list_threshold) {
        struct listing *listing = ARENA_NEW(arena, struct listing);
        *listing = (struct listing){driver, NULL, releases};
        send_listing(calls, listing);
        return;
    }
    size_t cursor = 0;
    for (struct listing *listing; (listing = map_next(listings, &cursor));)
        send_listing(calls, listing);
}

static void drop_uncommitted(void *user)
{
    const struct release_requests *releases = user;
    for (unsigned i = 0; i < releases->count; i++)
        for (int slot = 0; slot < REVISION_SLOTS; slot++)
            stored_revision_clear(&releases->items[i]->read[slot]);
}

static void add_request(struct arena *arena, struct release_requests *releases,
                        struct map *requested, const char *key)
{
    if (map_get(requested, key))
        return;
    struct release_request *request = ARENA_NEW(arena, struct release_request);
    request->key = key = arena_strdup(arena, key);
    request->namespace = arena_strndup(arena, key, strcspn(key, "/"));
    request->name = strchr(key, '/') + 1;
    map_put(requested, key, request);
    *LIST_PUSH(arena, releases) = request;
}

/* Flux's releases wait for the second round, because their HelmReleases say where they are. */
static bool refresh(struct api_calls *calls, struct map *requested, struct services services)
{
    static const char first_round[] = "first round", second_round[] = "second round";
    if (map_get(requested, second_round))
        return false;
    bool is_first = !map_get(requested, first_round);
    map_put(requested, is_first ? first_round : second_round, requested);

    struct arena *arena = calls->arena;
    struct release_requests *releases = ARENA_NEW(arena, struct release_requests);
    arena_on_free(arena, drop_uncommitted, releases);
    for (unsigned i = 0; i < services.count; i++) {
        struct arena *scratch = arena_new();
        struct strings keys = storage_keys(calls->intent, scratch, services.items[i]);
        bool waits = is_first && flux_release_of(calls->intent, scratch, services.items[i]).name;
        for (unsigned k = 0; k < keys.count && !waits; k++)
            add_request(arena, releases, requested, keys.items[k]);
        arena_free(scratch);
    }
    list_releases(calls, &secrets, *releases, true);
    return releases->count > 0;
}

static void load_terraform(struct manifests *manifests, const char *file,
                           const struct terraform_resource *resource)
{
    if (resource->type != TERRAFORM_HELM_RELEASE)
        return;
    struct arena *arena = manifests_arena(manifests);
    struct stored_manifest values = {0};
    blocks_scan(arena, &values.set, resource->content,
                &(struct scan_options){.source_ranges = true});
    if (values.set.blocks.count == 0)
        return;
    values.set.name = arena_printf(arena, "%s in %s", resource->address, file);
    manifests_store(manifests, &helm_source, resource->namespace, resource->name, values);
}

/* Finding siblings. */

static bool has_release_annotation(const struct service *service)
{
    return pairs_get(service->annotations, RELEASE_NAME_KEY);
}

static bool names_valid_release(const struct service *service)
{
    struct arena *scratch = arena_new();
    bool valid = helm_release_key(scratch, service);
    arena_free(scratch);
    return valid;
}

static struct strings sibling_keys(struct intent *intent, struct arena *arena,
                                   const struct service *service)
{
    (void)intent;
    struct strings keys = {0};
    const char *key = helm_release_key(arena, service);
    if (key)
        strings_add(arena, &keys, key);
    return keys;
}

static struct strings creators(struct arena *arena, const struct service *service)
{
    struct strings names = {0};
    const char *key = helm_release_key(arena, service);
    if (key)
        strings_add(arena, &names, arena_printf(arena, "Helm release %s", key));
    return names;
}

static const struct service *name_only_service(struct arena *arena,
                                               struct rendered_service rendered)
{
    struct service *service = ARENA_NEW(arena, struct service);
    service->namespace = rendered.namespace;
    service->name = rendered.name;
    if (rendered.component)
        pairs_add(arena, &service->labels, "component", rendered.component);
    return service;
}

/* The siblings of a revision are the Services in its rendered manifest. */
static struct siblings find_rendered_siblings(struct intent *intent, struct arena *arena,
                                              const void *user)
{
    const struct helm_revision *revision = user;
    const char *only = only_known_namespace(intent);
    struct siblings siblings = {0};
    for (unsigned i = 0; i < revision->services.count; i++) {
        struct rendered_service rendered = revision->services.items[i];
        const struct service *live =
            tracked_service(intent, namespaced_name(arena, rendered.namespace, rendered.name));
        if (live)
            *LIST_PUSH(arena, &siblings.known) = live;
        else if (only && !text_is(only, rendered.namespace))
            *LIST_PUSH(arena, &siblings.name_only) = name_only_service(arena, rendered);
    }
    return siblings;
}

/* Terraform does not show the rendered manifest, so the siblings are the Services that name the
 * release. */
static struct siblings find_annotated_siblings(struct intent *intent, struct arena *arena,
                                               const void *user)
{
    (void)arena;
    const char *key = user, *only = only_known_namespace(intent);
    /* A release that is stored in another namespace has probably put Services there too. */
    return (struct siblings){.known = siblings_by_key(intent, &helm_source, key),
                             .incomplete =
                                 only && !(text_starts(key, only) && key[strlen(only)] == '/'),
                             .chart.release = strchr(key, '/') + 1};
}

static struct attributions attribute_revision(struct intent *intent,
                                              const struct helm_revision *revision,
                                              const struct service *service)
{
    return siblings_attribute(intent, &revision->declared, service, find_rendered_siblings,
                              revision);
}

/* Reporting. */

/* A block that names a Service is from the rendered manifest. Any other is from the values. */
static const char *location(struct arena *arena, const struct block_set *set,
                            const struct attribution *attribution)
{
    const struct block *block = attribution->block;
    if (block->service)
        return arena_printf(arena, "%s, rendered manifest", set->name);
    return arena_printf(arena, "%s, %s%s", set->name,
                        *block->path ? "values at " : "top of the values", block->path);
}

static struct fix fix_escape_dots(struct arena *arena, const struct manager *manager)
{
    if (manager->is_gitops)
        return fix_edit_source(arena, "write the key in one piece (in a targetPath, escape each of "
                                      "its dots with a backslash)");
    return fix_edit_source(arena, "escape each dot of the key with a backslash and use "
                                  "--set-string, or put the key in a values file");
}

/* What the advice for one Service needs to know about its release. */
struct release_context {
    struct intent *intent;
    const struct helm_revision *revision; /* NULL if it was not read */
    const struct manager *manager;
};

/* A path that also fits `db` is that Service's rather than db-0's. So the probe is made to have
 * arrived on each sibling whose name this Service's starts with. */
static void mark_shorter_names(struct arena *arena, struct services *siblings,
                               const struct service *service, const char *probe)
{
    for (unsigned i = 0; i < siblings->count; i++) {
        const char *name = siblings->items[i]->name;
        if (!text_starts(service->name, name) || service->name[strlen(name)] != '-')
            continue;
        struct service *marked = ARENA_NEW(arena, struct service);
        *marked = *siblings->items[i];
        marked->annotations = (struct pairs){0};
        pairs_add(arena, &marked->annotations, probe, "");
        siblings->items[i] = marked;
    }
}

/* Returns the path in the chart's defaults whose words fit the Service best, or NULL. Of several,
 * it is the one nearest to where the annotation is. */
static const char *find_right_path(struct arena *arena, const struct release_context *context,
                                   const struct attribution *lost)
{
    struct block_entry on_no_service = {"external-dns.kubernetes.io/probe", ""};
    struct block_set probes = {0};
    for (unsigned i = 0; context->revision && i < context->revision->places.count; i++) {
        struct block place = context->revision->places.items[i];
        if (place.is_source_ranges != lost->block->is_source_ranges)
            continue;
        place.is_source_ranges = false;
        place.entries = (struct block_entries){&on_no_service, 1, 1};
        *LIST_PUSH(arena, &probes.blocks) = place;
    }
    if (!probes.blocks.count)
        return NULL;
    struct siblings siblings = find_rendered_siblings(context->intent, arena, context->revision);
    siblings.chart.release = pairs_get(lost->service->annotations, RELEASE_NAME_KEY);
    mark_shorter_names(arena, &siblings.known, lost->service, on_no_service.key);
    struct attributions reaching = attributions_of_service(
        attribution_run(arena, context->intent->options.provider, &probes, &siblings, false),
        lost->service);

    const char *best = NULL;
    int best_score = INT_MIN;
    for (unsigned i = 0; i < reaching.count; i++) {
        const struct block *place = reaching.items[i].block;
        int score = (int)text_split(arena, place->words, " ").count * (MAX_PATH_DISTANCE + 2) -
                    (int)text_distance(place->path, lost->block->path, MAX_PATH_DISTANCE);
        if (reaching.items[i].result == ATTRIBUTION_LOST && score > best_score) {
            best = place->path;
            best_score = score;
        }
    }
    return text_is(best, lost->block->path) ? NULL : best;
}

static struct fix fix_move(struct arena *arena, const struct release_context *context,
                           const struct attribution *lost)
{
    const char *right = find_right_path(arena, context, lost);
    const char *what = lost->block->is_source_ranges ? "list" : "annotation";
    const char *place =
        context->manager->is_gitops ? arena_printf(arena, "in %s, ", context->manager->place) : "";
    if (right)
        return fix_edit_source(
            arena, "%smove the %s to %s, the path in the chart's defaults that fits this Service",
            place, what, right);
    if (lost->entry->split)
        return fix_edit_source(arena,
                               "%ssee that it is under the value that the chart reads for this "
                               "Service (helm show values lists them)",
                               place);
    return fix_edit_source(
        arena,
        "%smove the %s to the value that the chart reads for this Service "
        "(helm show values lists them), or choose a version of the chart that passes it on",
        place, what);
}

static struct diagnosis advise_on_values(struct arena *arena, const struct attribution *lost,
                                         const struct release_context *context, bool from_terraform)
{
    const char *path = *lost->block->path ? lost->block->path : "the top of the values";
    struct fix fix = fix_then(arena, fix_move(arena, context, lost),
                              fix_apply(arena, from_terraform ? "run terraform apply" : UPGRADE));
    /* Had the chart read the path, the pieces of the key would be on the Service. */
    if (lost->entry->split)
        return (struct diagnosis){
            arena_printf(arena,
                         "%s into nested maps; and the chart rendered none of that on this "
                         "Service, so it may not "
                         "read %s at all",
                         context->manager->is_gitops
                             ? "the key is split at its dots"
                             : "the key's dots were not escaped in --set, so Helm split it",
                         path),
            fix_then(arena, fix_escape_dots(arena, context->manager), fix)};
    if (!from_terraform)
        return (struct diagnosis){
            arena_printf(arena, "the chart does not render %s on this Service", path), fix};
    return (struct diagnosis){arena_printf(arena,
                                           "the chart does not render %s on this Service, or the "
                                           "annotation was removed; terraform plan notices neither",
                                           path),
                              fix};
}

static bool has_split_key(const struct block *block)
{
    for (unsigned i = 0; i < block->entries.count; i++)
        if (block->entries.items[i].split)
            return true;
    return false;
}

/* Helm 3 adds its own annotations to those that it can read, and it reads none unless all are
 * strings. Another upgrade does the same. */
static struct diagnosis advise_on_non_string(struct arena *arena, const struct block *block,
                                             const struct manager *manager)
{
    const char *key = text_quote(arena, block->non_string_key);
    struct fix fix = fix_edit_source(
        arena,
        "in %s, make %s and every other annotation of this Service a string, with "
        "quotation marks%s (if helm template still shows one unquoted, the chart has to quote it)",
        manager->is_gitops ? manager->place : "the values", key,
        manager->is_gitops ? "" : " or --set-string");
    if (has_split_key(block))
        fix = fix_then(arena, fix_escape_dots(arena, manager), fix);
    return (struct diagnosis){
        arena_printf(arena,
                     "the rendered value of %s is not a quoted string%s, and Helm 3 then drops all "
                     "of the Service's annotations",
                     key, has_split_key(block) ? " (--set split a key at its dots)" : ""),
        fix_then(arena, fix, fix_apply(arena, UPGRADE))};
}

static struct diagnosis advise_on_release(struct arena *arena, const struct attribution *lost,
                                          const void *user)
{
    const struct release_context *context = user;
    if (!lost->block->service)
        return advise_on_values(arena, lost, context, false);
    if (lost->block->non_string_key)
        return advise_on_non_string(arena, lost->block, context->manager);
    return diagnose_removal(arena,
                            "Helm rendered the annotation, so a later edit or an admission webhook "
                            "removed it, or the release never reached the Service",
                            fix_apply(arena, "run helm upgrade again"));
}

static struct diagnosis advise_on_terraform(struct arena *arena, const struct attribution *lost,
                                            const void *user)
{
    return advise_on_values(arena, lost, user, true);
}

static const struct wording release_wording = {location, advise_on_release,
                                               .covers_source_ranges = true};
static const struct wording terraform_wording = {location, advise_on_terraform,
                                                 .covers_source_ranges = true};

/* A post-renderer has changed the manifest, and not the values. */
static struct attributions without_patched_out(struct arena *arena,
                                               struct attributions attributions,
                                               const struct gitops_object *helm_release)
{
    struct attributions rest = {0};
    for (unsigned i = 0; i < attributions.count; i++)
        if (attributions.items[i].block->service ||
            !attribution_is_patched_out(&attributions.items[i],
                                        &helm_release->sources.items[0].patches))
            *LIST_PUSH(arena, &rest) = attributions.items[i];
    return rest;
}

/* Whether the chart's defaults lack the annotation's path, and have another for this Service. */
static bool is_misplaced(struct arena *arena, const struct release_context *context,
                         const struct attribution *lost)
{
    for (unsigned i = 0; i < context->revision->places.count; i++)
        if (text_is(context->revision->places.items[i].path, lost->block->path))
            return false;
    return find_right_path(arena, context, lost);
}

/* Without the HelmRelease its post-renderers are unknown, and they may remove any key that the
 * chart rendered whole. */
static struct attributions doubt_values(struct arena *arena, struct attributions attributions,
                                        const struct release_context *context)
{
    struct attributions doubted = {0};
    for (unsigned i = 0; i < attributions.count; i++) {
        struct attribution attribution = attributions.items[i];
        if (attribution.result == ATTRIBUTION_LOST && !attribution.block->service &&
            !attribution.entry->split && !is_misplaced(arena, context, &attribution))
            attribution.result = ATTRIBUTION_UNCLEAR;
        *LIST_PUSH(arena, &doubted) = attribution;
    }
    return doubted;
}

static void collect_release(struct intent *intent, struct collector *collector,
                            const struct release *release)
{
    const struct stored_revision *newest = &release->revisions[REVISION_NEWEST];
    const struct stored_revision *deployed = &release->revisions[REVISION_DEPLOYED];
    collector_add_failure(collector, release->failure);
    collector_add_failure(collector, text_first(newest->refusal, deployed->refusal));
    if (!newest->revision)
        return;
    struct attributions attributions =
        attribute_revision(intent, newest->revision, collector->service);
    /* After an upgrade that did not finish, the Service may match either revision. */
    if (deployed->object_version) {
        struct attributions earlier = {0};
        if (deployed->revision)
            earlier = attribute_revision(intent, deployed->revision, collector->service);
        attributions = attributions_lost_by_both(collector->arena, attributions, earlier);
    }
    struct flux_release flux = flux_release_of(intent, collector->arena, collector->service);
    struct release_context context = {intent, newest->revision, &collector->declared.manager};
    if (flux.object)
        attributions = without_patched_out(collector->arena, attributions, flux.object);
    else if (flux.name)
        attributions = doubt_values(collector->arena, attributions, &context);
    struct block_set title = {.name = newest->revision->declared.name};
    if (flux.name)
        title.name = arena_printf(collector->arena, "HelmRelease %s/%s, %s", flux.namespace,
                                  flux.name, title.name);
    struct origin origin = {&title, &release_wording, &context, newest->changed_at};
    collector_add(collector, origin, attributions);
}

/* Terraform shows neither the chart's defaults nor its manifest. So leave out a value if the live
 * release shows that it is disabled, or meant for another object. */
static struct attributions without_inapplicable(struct arena *arena,
                                                struct attributions attributions,
                                                const struct release *release)
{
    const struct helm_revision *live =
        release ? release->revisions[REVISION_NEWEST].revision : NULL;
    struct attributions rest = {0};
    for (unsigned i = 0; i < attributions.count; i++) {
        const struct attribution *attribution = &attributions.items[i];
        const struct block_entry *live_entry =
            live ? blocks_find_entry(&live->declared, attribution->block->path,
                                     attribution->entry->key)
                 : NULL;
        if (!live_entry || !live_entry->inapplicable)
            *LIST_PUSH(arena, &rest) = *attribution;
    }
    return rest;
}

static void collect(struct intent *intent, struct collector *collector)
{
    struct arena *arena = collector->arena;
    const char *key = helm_release_key(arena, collector->service);
    if (!key)
        return;
    const struct release *release = find_release(intent, arena, collector->service);
    struct release_context context = {intent,
                                      release ? release->revisions[REVISION_NEWEST].revision : NULL,
                                      &collector->declared.manager};
    for (const struct stored_manifest *values =
             manifests_find(intent->options.manifests, &helm_source, key);
         values; values = values->next) {
        struct attributions attributions = siblings_attribute(
            intent, &values->set, collector->service, find_annotated_siblings, key);
        collector_add(collector, (struct origin){&values->set, &terraform_wording, &context},
                      without_inapplicable(arena, attributions, release));
    }
    if (release)
        collect_release(intent, collector, release);
    else if (source_is_enabled(intent, &helm_source))
        collector_add_failure(collector,
                              arena_printf(arena, "Helm release %s has not been read yet", key));
}

/* An operator may copy Helm's annotations to a Service that no release holds. */
static bool is_unread(const struct intent *intent, struct arena *arena,
                      const struct service *service)
{
    if (!helm_release_key(arena, service) || service->owners.count)
        return false;
    const struct release *release = find_release(intent, arena, service);
    return !source_is_enabled(intent, &helm_source) ||
           (release && release->denied && !is_stored(release));
}

static struct manager manager(const struct intent *intent, struct arena *arena,
                              const struct service *service)
{
    (void)intent;
    const char *key = helm_release_key(arena, service);
    if (!key)
        return (struct manager){0};
    return (struct manager){.place = arena_printf(arena, "the values of Helm release %s", key),
                            .apply = {UPGRADE},
                            .restore = {"upgrade the release to create it again"}};
}

const struct intent_source helm_source = {
    .name = "helm",
    .help_note = "which reads Secrets",
    .default_in_check = true,
    .label_prefixes = (const char *const[]){"helm.sh/chart", "chart", NULL},
    .annotation_prefixes = (const char *const[]){"meta.helm.sh/", NULL},
    .manages = names_valid_release,
    .needs_all_services = true,
    .supersedes_last_applied = has_release_annotation,
    .sibling_keys = sibling_keys,
    .creators = creators,
    .state_size = sizeof(struct map),
    .refresh = refresh,
    .refresh_in_rounds = true,
    .prune = prune,
    .load_terraform = load_terraform,
    .collect = collect,
    .manager = manager,
    .is_unread = is_unread,
    .how_to_read = "allow list and get on Secrets in the releases' namespaces",
};
