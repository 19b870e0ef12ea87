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
    unsigned listing; /* the last list that had it */
    bool in_scope;
    bool announced;
};

enum feed_state { FEED_STALE, FEED_CURRENT, FEED_DENIED, FEED_FAILING };

struct service_store {
    struct service_store_options options;
    struct service_store_observer observer;
    struct reflector *services_mirror, *events_mirror;
    enum feed_state services_state, events_state;
    struct map entries; /* by UID */
    unsigned listing;
    bool in_listing, events_listed;
    struct histories histories;
    struct histories next_histories; /* while Events are listed again */
    bool in_events_listing;
    bool watches;
    bool events_failed_alone; /* the last time, while the Services were current */
};

bool service_store_current(const struct service_store *service_store)
{
    return service_store->services_state == FEED_CURRENT &&
           service_store->events_state != FEED_STALE;
}

bool service_store_events_fail(const struct service_store *service_store)
{
    return service_store->events_state == FEED_FAILING;
}

static void set_state(struct service_store *service_store, enum feed_state *feed,
                      enum feed_state state, const struct error *err)
{
    bool was_current = service_store_current(service_store);
    *feed = state;
    bool speaks = err || (!was_current && service_store_current(service_store));
    if (speaks && service_store->observer.status)
        service_store->observer.status(service_store->observer.user, err);
}

static void announce(struct service_store *service_store, const struct entry *before,
                     const struct entry *after)
{
    intent_track(service_store->options.intent, before ? before->service : NULL,
                 after ? after->service : NULL);
    const struct service *old = before && before->in_scope ? before->service : NULL;
    const struct service *new = after && after->in_scope ? after->service : NULL;
    if ((old || new) && service_store->observer.changed)
        service_store->observer.changed(service_store->observer.user, old, new);
}

static bool is_in_scope(const struct service_store *service_store, const struct service *service,
                        const cJSON *object)
{
    const struct service_store_options *options = &service_store->options;
    return (!options->name || text_is(options->name, service->name)) &&
           selector_matches(options->selector, json_at(object, "metadata.labels")) &&
           options->provider->claim(service).kind != CLAIM_NONE;
}

/* Removing an annotation leaves no time in managedFields, and can take the newest one away. */
static void date_change(const struct service *before, struct service *after)
{
    after->changed_at = fmax(after->changed_at, before->changed_at);
    if (after->annotations.count < before->annotations.count)
        after->changed_at = fmax(after->changed_at, floor(clock_wall()));
}

static void store(struct service_store *service_store, struct service *service, bool in_scope)
{
    if (intent_can_ignore(service_store->options.intent, service))
        service->annotations = service->labels = service->applied = (struct pairs){0};
    struct entry *entry = map_get(&service_store->entries, service->uid);
    if (!entry)
        entry = memory_zeroed(sizeof *entry);
    struct entry before = *entry;
    entry->listing = service_store->listing;
    if (before.service && before.in_scope == in_scope && service_equal(before.service, service))
        return;
    if (before.service)
        date_change(before.service, service);
    entry->service = service_keep(service);
    entry->in_scope = in_scope;
    map_put(&service_store->entries, entry->service->uid, entry);
    /* A new Service waits for the end of the list, where any that had its name is removed first. */
    entry->announced |= !service_store->in_listing;
    if (entry->announced)
        announce(service_store, before.announced ? &before : NULL, entry);
    service_release(before.service);
}

static void service_changed(void *user, const cJSON *object)
{
    struct service_store *service_store = user;
    struct arena *arena = arena_new();
    struct service *service =
        service_parse(arena, object, service_store->options.provider->catalogue);
    if (service && service->uid && service->namespace)
        store(service_store, service, is_in_scope(service_store, service, object));
    arena_free(arena);
}

static void remove_service(struct service_store *service_store, const char *uid)
{
    struct entry *entry = map_remove(&service_store->entries, uid);
    if (!entry)
        return;
    if (entry->announced)
        announce(service_store, entry, NULL);
    histories_forget(&service_store->histories, uid);
    service_release(entry->service);
    free(entry);
}

static void service_deleted(void *user, const cJSON *object)
{
    remove_service(user, json_string(object, "metadata.uid"));
}

static void services_listing(void *user)
{
    struct service_store *service_store = user;
    service_store->listing++;
    service_store->in_listing = true;
    service_store->services_state = FEED_STALE;
}

static void services_listed(void *user)
{
    struct service_store *service_store = user;
    struct arena *arena = arena_new();
    struct strings gone = {0};
    struct entry *entry = NULL;
    for (size_t cursor = 0; (entry = map_next(&service_store->entries, &cursor));)
        if (entry->listing != service_store->listing)
            strings_add(arena, &gone, arena_strdup(arena, entry->service->uid));
    for (unsigned i = 0; i < gone.count; i++)
        remove_service(service_store, gone.items[i]);
    arena_free(arena);

    for (size_t cursor = 0; (entry = map_next(&service_store->entries, &cursor));) {
        if (!entry->announced)
            announce(service_store, NULL, entry);
        entry->announced = true;
    }
    service_store->in_listing = false;
    set_state(service_store, &service_store->services_state, FEED_CURRENT, NULL);
}

static void services_failed(void *user, const struct error *err)
{
    struct service_store *service_store = user;
    set_state(service_store, &service_store->services_state, FEED_STALE, err);
}

static void services_resumed(void *user)
{
    struct service_store *service_store = user;
    set_state(service_store, &service_store->services_state, FEED_CURRENT, NULL);
}

static void events_listing(void *user)
{
    struct service_store *service_store = user;
    histories_free(&service_store->next_histories);
    service_store->in_events_listing = true;
}

static void event_changed(void *user, const cJSON *event)
{
    struct service_store *service_store = user;
    const struct service_store_observer *observer = &service_store->observer;
    if (text_is(json_string(event, "source.component"), EVENT_COMPONENT)) {
        if (!service_store->events_listed && observer->own_event)
            observer->own_event(observer->user, event);
    } else if (service_store->in_events_listing) {
        histories_note(&service_store->next_histories, event);
    } else {
        enum history_news news = histories_note(&service_store->histories, event);
        if (news != HISTORY_NO_NEWS && observer->controller_spoke)
            observer->controller_spoke(observer->user, json_string(event, "involvedObject.uid"),
                                       news);
    }
}

static void event_deleted(void *user, const cJSON *event)
{
    struct service_store *service_store = user;
    histories_drop(&service_store->histories, event);
}

static void events_resumed(void *user)
{
    struct service_store *service_store = user;
    if (service_store_events_fail(service_store))
        log_message(LOG_INFO, "Events can be read again");
    service_store->events_failed_alone = false;
    set_state(service_store, &service_store->events_state, FEED_CURRENT, NULL);
}

static void events_listed(void *user)
{
    struct service_store *service_store = user;
    histories_free(&service_store->histories);
    service_store->histories = service_store->next_histories;
    service_store->next_histories = (struct histories){0};
    service_store->in_events_listing = false;
    if (!service_store->events_listed && service_store->observer.own_events_listed)
        service_store->observer.own_events_listed(service_store->observer.user);
    service_store->events_listed = true;
    events_resumed(service_store);
}

static void events_failed(void *user, const struct error *err)
{
    struct service_store *service_store = user;
    bool alone = service_store->services_state == FEED_CURRENT;
    /* A first failure may be the whole API server's, and a list has had its retries. */
    bool lasts = !service_store->watches || (alone && service_store->events_failed_alone);
    service_store->events_failed_alone = alone;
    if (err->kind == ERROR_DENIED) {
        set_state(service_store, &service_store->events_state, FEED_DENIED, NULL);
    } else if (service_store_events_fail(service_store)) {
        log_message(LOG_DEBUG, "%s", err->text);
    } else if (!lasts) {
        set_state(service_store, &service_store->events_state, FEED_STALE, err);
    } else {
        set_state(service_store, &service_store->events_state, FEED_FAILING, NULL);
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

void service_store_follow(struct service_store *service_store, bool watch,
                          struct service_store_observer observer)
{
    reflector_free(service_store->services_mirror);
    reflector_free(service_store->events_mirror);
    service_store->observer = observer;
    service_store->watches = watch;
    service_store->services_state = service_store->events_state = FEED_STALE;

    struct arena *arena = arena_new();
    const char *namespace = service_store->options.namespace;
    const char *root =
        namespace ? arena_printf(arena, "/api/v1/namespaces/%s", text_url_encode(arena, namespace))
                  : "/api/v1";
    struct reflector_options options = {.path = arena_printf(arena, "%s/services", root),
                                        .resource = "services",
                                        .once = !watch,
                                        .handler = &services_handler,
                                        .user = service_store};
    service_store->services_mirror = reflector_start(service_store->options.kube, &options);
    options.path =
        arena_printf(arena, "%s/events?fieldSelector=involvedObject.kind%%3DService", root);
    options.resource = "events";
    options.handler = &events_handler;
    service_store->events_mirror = reflector_start(service_store->options.kube, &options);
    arena_free(arena);
}

struct service_store *service_store_new(const struct service_store_options *options)
{
    struct service_store *service_store = memory_zeroed(sizeof *service_store);
    service_store->options = *options;
    return service_store;
}

void service_store_free(struct service_store *service_store)
{
    if (!service_store)
        return;
    reflector_free(service_store->services_mirror);
    reflector_free(service_store->events_mirror);
    struct entry *entry = NULL;
    for (size_t cursor = 0; (entry = map_next(&service_store->entries, &cursor));) {
        service_release(entry->service);
        free(entry);
    }
    map_free(&service_store->entries);
    histories_free(&service_store->histories);
    histories_free(&service_store->next_histories);
    free(service_store);
}

static struct services gather(const struct service_store *service_store, struct arena *arena,
                              bool all)
{
    struct services services = {.capacity = (unsigned)service_store->entries.count};
    services.items = arena_alloc(arena, services.capacity * sizeof *services.items);
    const struct entry *entry = NULL;
    for (size_t cursor = 0; (entry = map_next(&service_store->entries, &cursor));)
        if (all || (entry->in_scope && entry->announced))
            services.items[services.count++] = entry->service;
    return services;
}

struct services service_store_all(const struct service_store *service_store, struct arena *arena)
{
    return gather(service_store, arena, true);
}

struct services service_store_in_scope(const struct service_store *service_store,
                                       struct arena *arena)
{
    return gather(service_store, arena, false);
}

const struct service *service_store_find(const struct service_store *service_store,
                                         const char *namespace, const char *name)
{
    const struct entry *entry = NULL;
    for (size_t cursor = 0; name && (entry = map_next(&service_store->entries, &cursor));)
        if (text_is(entry->service->name, name) && text_is(entry->service->namespace, namespace))
            return entry->service;
    return NULL;
}

struct controller_events service_store_history(const struct service_store *service_store,
                                               struct arena *arena, const char *uid)
{
    struct controller_events controller_events =
        histories_get(&service_store->histories, arena, uid);
    controller_events.denied = service_store->events_state == FEED_DENIED;
    controller_events.unknown =
        service_store->events_state == FEED_STALE || service_store_events_fail(service_store);
    return controller_events;
}
