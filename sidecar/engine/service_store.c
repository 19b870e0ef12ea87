#include "engine/service_store.h"

#include <math.h>
#include <stdlib.h>

#include "kube/event_writer.h"
#include "kube/reflector.h"
#include "kube/selector.h"
#include "kube/service_record.h"
#include "lbdrift/clock.h"
#include "lbdrift/log.h"
#include "lbdrift/memory.h"

struct entry {
    const struct service *service;
    unsigned list_generation; /* of the last list that contained it */
    bool in_scope;
    bool notified; /* the observer and the intent know of it */
};

enum sync_state { SYNC_STALE, SYNC_CURRENT, SYNC_DENIED, SYNC_FAILING };

struct service_store {
    struct service_store_options options;
    struct service_store_observer observer;
    struct reflector *services_reflector, *events_reflector;
    enum sync_state services_state, events_state;
    struct map entries; /* by UID */
    unsigned list_generation;
    bool listing_services, events_listed;
    struct controller_event_store controller_events;
    struct controller_event_store relisted_controller_events; /* replaces it when a list ends */
    bool listing_events;
    bool watches;
    bool events_failed_alone; /* their last failure came while the Services were current */
};

bool service_store_current(const struct service_store *store)
{
    return store->services_state == SYNC_CURRENT && store->events_state != SYNC_STALE;
}

bool service_store_events_failing(const struct service_store *store)
{
    return store->events_state == SYNC_FAILING;
}

static void set_state(struct service_store *store, enum sync_state *current, enum sync_state state,
                      const struct error *err)
{
    bool was_current = service_store_current(store);
    *current = state;
    bool notifies = err || (!was_current && service_store_current(store));
    if (notifies && store->observer.status)
        store->observer.status(store->observer.user, err);
}

static void notify_change(struct service_store *store, const struct entry *before,
                          const struct entry *after)
{
    intent_track(store->options.intent, before ? before->service : NULL,
                 after ? after->service : NULL);
    const struct service *old = before && before->in_scope ? before->service : NULL;
    const struct service *new = after && after->in_scope ? after->service : NULL;
    if ((old || new) && store->observer.changed)
        store->observer.changed(store->observer.user, old, new);
}

static bool is_in_scope(const struct service_store *store, const struct service *service,
                        const cJSON *object)
{
    const struct service_store_options *options = &store->options;
    return (!options->name || text_is(options->name, service->name)) &&
           selector_matches(options->selector, json_at(object, "metadata.labels")) &&
           options->provider->claim(service).kind != CLAIM_NONE;
}

/* Removing an annotation records no time in managedFields, and can even remove the newest time
 * there. So the removal is dated by when it was seen. */
static void update_changed_at(const struct service *before, struct service *after)
{
    after->changed_at = fmax(after->changed_at, before->changed_at);
    if (after->annotations.count < before->annotations.count)
        after->changed_at = fmax(after->changed_at, floor(clock_wall()));
}

static void put_service(struct service_store *store, struct service *service, bool in_scope)
{
    if (intent_can_ignore(store->options.intent, service))
        service->annotations = service->labels = service->applied = (struct pairs){0};
    struct entry *entry = map_get(&store->entries, service->uid);
    if (!entry)
        entry = memory_zeroed(sizeof *entry);
    struct entry before = *entry;
    entry->list_generation = store->list_generation;
    if (before.service && before.in_scope == in_scope && service_equal(before.service, service))
        return;
    if (before.service)
        update_changed_at(before.service, service);
    entry->service = service_keep(service);
    entry->in_scope = in_scope;
    map_put(&store->entries, entry->service->uid, entry);
    /* A new Service is held back until the list ends, so that a deleted Service of the same name is
     * removed first. */
    entry->notified |= !store->listing_services;
    if (entry->notified)
        notify_change(store, before.notified ? &before : NULL, entry);
    service_release(before.service);
}

static void service_changed(void *user, const cJSON *object)
{
    struct service_store *store = user;
    struct arena *arena = arena_new();
    struct service *service =
        service_parse(arena, object, intent_kept_keys(store->options.provider));
    if (service && service->uid && service->namespace)
        put_service(store, service, is_in_scope(store, service, object));
    arena_free(arena);
}

static void remove_service(struct service_store *store, const char *uid)
{
    struct entry *entry = map_remove(&store->entries, uid);
    if (!entry)
        return;
    if (entry->notified)
        notify_change(store, entry, NULL);
    controller_event_store_forget(&store->controller_events, uid);
    service_release(entry->service);
    free(entry);
}

static void service_deleted(void *user, const cJSON *object)
{
    remove_service(user, json_string(object, "metadata.uid"));
}

static void services_listing(void *user)
{
    struct service_store *store = user;
    store->list_generation++;
    store->listing_services = true;
    store->services_state = SYNC_STALE;
}

static void services_listed(void *user)
{
    struct service_store *store = user;
    struct arena *arena = arena_new();
    struct strings gone = {0};
    struct entry *entry = NULL;
    for (size_t cursor = 0; (entry = map_next(&store->entries, &cursor));)
        if (entry->list_generation != store->list_generation)
            strings_add(arena, &gone, arena_strdup(arena, entry->service->uid));
    for (unsigned i = 0; i < gone.count; i++)
        remove_service(store, gone.items[i]);
    arena_free(arena);

    for (size_t cursor = 0; (entry = map_next(&store->entries, &cursor));) {
        if (!entry->notified)
            notify_change(store, NULL, entry);
        entry->notified = true;
    }
    store->listing_services = false;
    set_state(store, &store->services_state, SYNC_CURRENT, NULL);
}

static void services_failed(void *user, const struct error *err)
{
    struct service_store *store = user;
    set_state(store, &store->services_state, SYNC_STALE, err);
}

static void services_resumed(void *user)
{
    struct service_store *store = user;
    set_state(store, &store->services_state, SYNC_CURRENT, NULL);
}

static void events_listing(void *user)
{
    struct service_store *store = user;
    controller_event_store_free(&store->relisted_controller_events);
    store->listing_events = true;
}

static void event_changed(void *user, const cJSON *event)
{
    struct service_store *store = user;
    const struct service_store_observer *observer = &store->observer;
    if (text_is(json_string(event, "source.component"), EVENT_COMPONENT)) {
        if (!store->events_listed && observer->own_event)
            observer->own_event(observer->user, event);
    } else if (store->listing_events) {
        controller_event_store_add(&store->relisted_controller_events, event);
    } else {
        enum controller_transition transition =
            controller_event_store_add(&store->controller_events, event);
        if (transition != CONTROLLER_UNCHANGED && observer->controller_changed)
            observer->controller_changed(observer->user, json_string(event, "involvedObject.uid"),
                                         transition);
    }
}

static void event_deleted(void *user, const cJSON *event)
{
    struct service_store *store = user;
    controller_event_store_expire(&store->controller_events, event, clock_wall());
}

static void events_resumed(void *user)
{
    struct service_store *store = user;
    if (service_store_events_failing(store))
        log_message(LOG_INFO, "Events can be read again");
    store->events_failed_alone = false;
    set_state(store, &store->events_state, SYNC_CURRENT, NULL);
}

static void events_listed(void *user)
{
    struct service_store *store = user;
    controller_event_store_replace(&store->controller_events, &store->relisted_controller_events,
                                   clock_wall());
    store->listing_events = false;
    if (!store->events_listed && store->observer.own_events_listed)
        store->observer.own_events_listed(store->observer.user);
    store->events_listed = true;
    events_resumed(store);
}

static void events_failed(void *user, const struct error *err)
{
    struct service_store *store = user;
    bool alone = store->services_state == SYNC_CURRENT;
    /* A watch's first failure may be an outage of the whole API server, so the failure counts as
     * persistent only the second time. Without a watch it counts at once, because the list has
     * already been retried. */
    bool is_persistent = !store->watches || (alone && store->events_failed_alone);
    store->events_failed_alone = alone;
    if (err->kind == ERROR_DENIED) {
        set_state(store, &store->events_state, SYNC_DENIED, NULL);
    } else if (service_store_events_failing(store)) {
        log_message(LOG_DEBUG, "%s", err->text);
    } else if (!is_persistent) {
        set_state(store, &store->events_state, SYNC_STALE, err);
    } else {
        set_state(store, &store->events_state, SYNC_FAILING, NULL);
        log_message(LOG_WARNING, "going on without Events, so sync-failed is unknown: %s",
                    err->text);
    }
}

static const struct reflector_handler services_handler = {
    services_listing, service_changed, service_deleted,
    services_listed,  services_failed, services_resumed,
};
static const struct reflector_handler events_handler = {
    events_listing, event_changed, event_deleted, events_listed, events_failed, events_resumed,
};

void service_store_start(struct service_store *store, bool watch,
                         struct service_store_observer observer)
{
    reflector_free(store->services_reflector);
    reflector_free(store->events_reflector);
    store->observer = observer;
    store->watches = watch;
    store->services_state = store->events_state = SYNC_STALE;

    struct arena *arena = arena_new();
    const char *namespace = store->options.namespace;
    const char *root =
        namespace ? arena_printf(arena, "/api/v1/namespaces/%s", text_url_encode(arena, namespace))
                  : "/api/v1";
    struct reflector_options options = {.path = arena_printf(arena, "%s/services", root),
                                        .resource = "services",
                                        .once = !watch,
                                        .handler = &services_handler,
                                        .user = store};
    store->services_reflector = reflector_start(store->options.kube, &options);
    options.path =
        arena_printf(arena, "%s/events?fieldSelector=involvedObject.kind%%3DService", root);
    options.resource = "events";
    options.handler = &events_handler;
    store->events_reflector = reflector_start(store->options.kube, &options);
    arena_free(arena);
}

struct service_store *service_store_new(const struct service_store_options *options)
{
    struct service_store *store = memory_zeroed(sizeof *store);
    store->options = *options;
    return store;
}

void service_store_free(struct service_store *store)
{
    if (!store)
        return;
    reflector_free(store->services_reflector);
    reflector_free(store->events_reflector);
    struct entry *entry = NULL;
    for (size_t cursor = 0; (entry = map_next(&store->entries, &cursor));) {
        service_release(entry->service);
        free(entry);
    }
    map_free(&store->entries);
    controller_event_store_free(&store->controller_events);
    controller_event_store_free(&store->relisted_controller_events);
    free(store);
}

static struct services list_services(const struct service_store *store, struct arena *arena,
                                     bool all)
{
    struct services services = {.capacity = (unsigned)store->entries.count};
    services.items = arena_alloc(arena, services.capacity * sizeof *services.items);
    const struct entry *entry = NULL;
    for (size_t cursor = 0; (entry = map_next(&store->entries, &cursor));)
        if (all || (entry->in_scope && entry->notified))
            services.items[services.count++] = entry->service;
    return services;
}

struct services service_store_all(const struct service_store *store, struct arena *arena)
{
    return list_services(store, arena, true);
}

struct services service_store_in_scope(const struct service_store *store, struct arena *arena)
{
    return list_services(store, arena, false);
}

const struct service *service_store_find(const struct service_store *store, const char *namespace,
                                         const char *name)
{
    const struct entry *entry = NULL;
    for (size_t cursor = 0; name && (entry = map_next(&store->entries, &cursor));)
        if (text_is(entry->service->name, name) && text_is(entry->service->namespace, namespace))
            return entry->service;
    return NULL;
}

struct controller_events service_store_controller_events(const struct service_store *store,
                                                         struct arena *arena, const char *uid)
{
    struct controller_events controller_events =
        controller_event_store_get(&store->controller_events, arena, uid);
    controller_events.denied = store->events_state == SYNC_DENIED;
    controller_events.unknown =
        store->events_state == SYNC_STALE || service_store_events_failing(store);
    return controller_events;
}
