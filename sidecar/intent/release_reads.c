#include "intent/release_reads.h"

#include <stdio.h>
#include <string.h>

#include "intent/release.h"
#include "lbdrift/memory.h"

/* Where Helm stores releases. ConfigMaps are tried for those that no Secret holds. */
struct driver {
    const char *resource, *list, *get;
    bool encoded; /* the API adds a base64 of its own */
};
static const struct driver secrets = {"secrets", "list secrets", "get secrets", true};
static const struct driver config_maps = {"configmaps", "list configmaps", "get configmaps"};

/* A revision as the list shows it. */
struct listed {
    const char *name;
    const char *stamp; /* its UID and resource version */
    long number;
    bool uninstalled;
};

struct wanted_release {
    const char *key, *namespace, *name;
    const struct driver *driver;
    struct listed listed[REVISION_PLACES];
    bool secrets_denied;

    /* What has been read replaces what is stored only when all of it has come. */
    struct stored_revision read[REVISION_PLACES];
    unsigned unanswered;
    const struct error *failure;
};
struct wanted_releases LIST_OF(struct wanted_release *);

/* One list, and the releases that it is to settle. */
struct listing {
    const struct driver *driver;
    const char *namespace;
    struct wanted_releases releases;
    struct map *by_key;
};

static void list_releases(struct calls *calls, const struct driver *driver,
                          struct wanted_releases releases, bool may_span_namespaces);

static void fail(struct calls *calls, const struct wanted_release *wanted, const struct error *err)
{
    failure_set(&release_find_or_add(calls->intent, wanted->key)->failure,
                arena_printf(calls->arena, "Helm release %s", wanted->key), err);
}

static struct stored_revision *find_stored(struct release *release, const char *stamp)
{
    for (int place = 0; stamp && place < REVISION_PLACES; place++)
        if (text_is(release->revisions[place].stamp, stamp))
            return &release->revisions[place];
    return NULL;
}

static void commit(struct calls *calls, struct wanted_release *wanted)
{
    struct release *release = release_find_or_add(calls->intent, wanted->key);
    struct stored_revision next[REVISION_PLACES] = {0};
    bool changed = false;
    for (int place = 0; place < REVISION_PLACES; place++) {
        const char *stamp = wanted->listed[place].stamp;
        struct stored_revision *from = find_stored(release, stamp);
        changed = changed || !text_is(release->revisions[place].stamp, stamp);
        from = from ? from : &wanted->read[place];
        next[place] = *from;
        *from = (struct stored_revision){0};
    }
    if (changed)
        derived_forget(calls->intent);
    for (int place = 0; place < REVISION_PLACES; place++) {
        stored_revision_clear(&release->revisions[place]);
        release->revisions[place] = next[place];
    }
    failure_set(&release->failure, NULL, NULL);
}

static void leave_out(struct calls *calls, struct wanted_release *wanted)
{
    memset(wanted->listed, 0, sizeof wanted->listed);
    commit(calls, wanted);
}

static void decode(struct calls *calls, struct wanted_release *wanted, int place,
                   const cJSON *object)
{
    struct arena *scratch = arena_new();
    struct stored_revision *stored = &wanted->read[place];
    const char *name = arena_printf(scratch, "Helm release %s, revision %ld", wanted->key,
                                    wanted->listed[place].number);
    const char *text = json_string(object, "data.release");
    size_t length = 0;
    if (text && wanted->driver->encoded)
        text = text_base64_decode(scratch, text, &length);

    struct error err = {0};
    cJSON *json = revision_unpack(text, &err);
    if (!json)
        log_message(LOG_WARNING, "%s is left out, as it cannot be decoded: %s", name, err.text);
    stored->stamp = memory_strdup(wanted->listed[place].stamp);
    stored->changed_at = object_changed_at(object);
    stored->arena = arena_new();
    stored->revision = revision_reduce(stored->arena, calls->intent->options.provider->catalogue,
                                       json, name, wanted->namespace);
    if (stored->revision->source.blocks.count == 0) {
        arena_free(stored->arena);
        stored->arena = NULL;
        stored->revision = NULL;
    }
    cJSON_Delete(json);
    arena_free(scratch);
}

static void take_revision(const struct call *call, int place, const cJSON *object,
                          const struct error *err)
{
    struct calls *calls = call->calls;
    struct wanted_release *wanted = call->subject;
    if (err && err->kind == ERROR_DENIED)
        calls_report_denial(call, LOG_WARNING, "Helm releases");
    if (err)
        wanted->failure = memcpy(ARENA_NEW(calls->arena, struct error), err, sizeof *err);
    else
        decode(calls, wanted, place, object);

    if (--wanted->unanswered > 0)
        return;
    if (!wanted->failure)
        commit(calls, wanted);
    else if (wanted->failure->kind == ERROR_DENIED || wanted->failure->kind == ERROR_NOT_FOUND)
        leave_out(calls, wanted);
    else
        fail(calls, wanted, wanted->failure);
}

static void take_newest(const struct call *call, const cJSON *object, const struct error *err)
{
    take_revision(call, NEWEST, object, err);
}

static void take_deployed(const struct call *call, const cJSON *object, const struct error *err)
{
    take_revision(call, DEPLOYED, object, err);
}

static void read_what_is_new(struct calls *calls, struct wanted_release *wanted)
{
    struct arena *arena = calls->arena;
    struct release *release = map_get(&calls->intent->releases, wanted->key);
    if (wanted->listed[NEWEST].uninstalled)
        memset(wanted->listed, 0, sizeof wanted->listed);
    if (wanted->listed[DEPLOYED].number == wanted->listed[NEWEST].number)
        wanted->listed[DEPLOYED] = (struct listed){0};

    for (int place = 0; place < REVISION_PLACES; place++) {
        const struct listed *listed = &wanted->listed[place];
        if (!listed->stamp || (release && find_stored(release, listed->stamp)))
            continue;
        wanted->unanswered++;
        calls_add(calls, (struct call){
                             .path = arena_printf(arena, "/api/v1/namespaces/%s/%s/%s",
                                                  wanted->namespace, wanted->driver->resource,
                                                  text_url_encode(arena, listed->name)),
                             .operation = wanted->driver->get,
                             .namespace = wanted->namespace,
                             .answer = place == NEWEST ? take_newest : take_deployed,
                             .subject = wanted,
                         });
    }
    if (wanted->unanswered == 0)
        commit(calls, wanted);
}

static void take_item(const struct call *call, const cJSON *item)
{
    const struct listing *listing = call->subject;
    struct arena *arena = call->calls->arena;
    const cJSON *metadata = json_get(item, "metadata"), *labels = json_get(metadata, "labels");
    const char *namespace = json_string(metadata, "namespace"), *name = json_string(labels, "name");
    const char *uid = json_string(metadata, "uid"), *status = json_string(labels, "status");
    const char *version = json_string(metadata, "resourceVersion");
    struct listed listed = {.name = json_string(metadata, "name")};
    if (!namespace || !name || !uid || !version || !text_starts(listed.name, "sh.helm.release.") ||
        !text_to_long(json_string(labels, "version"), &listed.number))
        return;

    char key[160];
    snprintf(key, sizeof key, "%s/%s", namespace, name);
    struct wanted_release *wanted = map_get(listing->by_key, key);
    if (!wanted)
        return;
    listed.name = arena_strdup(arena, listed.name);
    listed.stamp = arena_printf(arena, "%s %s", uid, version);
    listed.uninstalled = text_starts(status, "uninstall");
    if (listed.number >= wanted->listed[NEWEST].number)
        wanted->listed[NEWEST] = listed;
    if (text_is(status, "deployed") && listed.number >= wanted->listed[DEPLOYED].number)
        wanted->listed[DEPLOYED] = listed;
}

static void report_denial(const struct call *call, const struct listing *listing)
{
    if (listing->driver == &secrets)
        calls_report_denial(call, LOG_WARNING, "Helm releases");
    else if (!listing->releases.items[0]->secrets_denied)
        calls_report_denial(call, LOG_INFO, "Helm releases that are stored in ConfigMaps");
}

static void take_list(const struct call *call, const cJSON *object, const struct error *err)
{
    (void)object;
    struct calls *calls = call->calls;
    const struct listing *listing = call->subject;
    bool denied = err && err->kind == ERROR_DENIED;
    if (denied && !listing->namespace) {
        list_releases(calls, listing->driver, listing->releases, false);
        return;
    }
    if (denied)
        report_denial(call, listing);

    struct wanted_releases elsewhere = {0};
    for (unsigned i = 0; i < listing->releases.count; i++) {
        struct wanted_release *wanted = listing->releases.items[i];
        wanted->driver = listing->driver;
        if (err && !denied) {
            fail(calls, wanted, err);
        } else if (!wanted->listed[NEWEST].stamp && listing->driver == &secrets) {
            wanted->secrets_denied = denied;
            *LIST_PUSH(calls->arena, &elsewhere) = wanted;
        } else {
            read_what_is_new(calls, wanted);
        }
    }
    list_releases(calls, &config_maps, elsewhere, true);
}

static void send_listing(struct calls *calls, struct listing *listing)
{
    struct arena *arena = calls->arena;
    struct strings names = {0};
    listing->by_key = calls_map(calls);
    for (unsigned i = 0; i < listing->releases.count; i++) {
        struct wanted_release *wanted = listing->releases.items[i];
        map_put(listing->by_key, wanted->key, wanted);
        if (listing->releases.count <= calls->few)
            strings_add(arena, &names, wanted->name);
    }

    /* Nine revisions in ten are superseded, and none of those counts. */
    const char *selector = "owner=helm,status!=superseded";
    if (names.count)
        selector =
            arena_printf(arena, "%s,name in (%s)", selector, strings_join(arena, names, ","));
    const char *scope =
        listing->namespace ? arena_printf(arena, "namespaces/%s/", listing->namespace) : "";
    calls_add(calls,
              (struct call){
                  .path = arena_printf(arena, "/api/v1/%s%s?labelSelector=%s", scope,
                                       listing->driver->resource, text_url_encode(arena, selector)),
                  .operation = listing->driver->list,
                  .namespace = listing->namespace,
                  .metadata_only = true,
                  .each = take_item,
                  .answer = take_list,
                  .subject = listing,
              });
}

/* One list for each namespace; or if those are many, one for the cluster. */
static void list_releases(struct calls *calls, const struct driver *driver,
                          struct wanted_releases releases, bool may_span_namespaces)
{
    struct arena *arena = calls->arena;
    struct map *listings = calls_map(calls);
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

    if (may_span_namespaces && listings->count > calls->few) {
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
    const struct wanted_releases *releases = user;
    for (unsigned i = 0; i < releases->count; i++)
        for (int place = 0; place < REVISION_PLACES; place++)
            stored_revision_clear(&releases->items[i]->read[place]);
}

void releases_refresh(struct calls *calls, struct services services)
{
    struct arena *arena = calls->arena;
    struct map *seen = calls_map(calls);
    struct wanted_releases *releases = ARENA_NEW(arena, struct wanted_releases);
    arena_on_free(arena, drop_uncommitted, releases);
    for (unsigned i = 0; i < services.count; i++) {
        const char *key = release_key_of(arena, services.items[i]);
        if (!key || map_get(seen, key))
            continue;
        struct wanted_release *wanted = ARENA_NEW(arena, struct wanted_release);
        wanted->key = key;
        wanted->namespace = arena_strndup(arena, key, strcspn(key, "/"));
        wanted->name = strchr(key, '/') + 1;
        map_put(seen, key, wanted);
        *LIST_PUSH(arena, releases) = wanted;
    }
    list_releases(calls, &secrets, *releases, true);
}
