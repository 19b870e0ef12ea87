#include "sweep/registry.h"

#include <math.h>
#include <stdlib.h>

#include "kube/event_writer.h"
#include "kube/mirror.h"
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

struct registry {
    struct registry_options options;
    struct registry_observer observer;
    struct mirror *services_mirror, *events_mirror;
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

bool registry_current(const struct registry *registry)
{
    return registry->services_state == FEED_CURRENT && registry->events_state != FEED_STALE;
}

bool registry_events_fail(const struct registry *registry)
{
    return registry->events_state == FEED_FAILING;
}

static void set_state(struct registry *registry, enum feed_state *feed, enum feed_state state,
                      const struct error *err)
{
    bool was_current = registry_current(registry);
    *feed = state;
    bool speaks = err || (!was_current && registry_current(registry));
    if (speaks && registry->observer.status)
        registry->observer.status(registry->observer.user, err);
}

static void announce(struct registry *registry, const struct entry *before,
                     const struct entry *after)
{
    intent_track(registry->options.intent, before ? before->service : NULL,
                 after ? after->service : NULL);
    const struct service *old = before && before->in_scope ? before->service : NULL;
    const struct service *new = after && after->in_scope ? after->service : NULL;
    if ((old || new) && registry->observer.changed)
        registry->observer.changed(registry->observer.user, old, new);
}

static bool is_in_scope(const struct registry *registry, const struct service *service,
                        const cJSON *object)
{
    const struct registry_options *options = &registry->options;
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

static void store(struct registry *registry, struct service *service, bool in_scope)
{
    if (intent_is_bystander(registry->options.intent, service))
        service->annotations = service->labels = service->applied = (struct pairs){0};
    struct entry *entry = map_get(&registry->entries, service->uid);
    if (!entry)
        entry = memory_zeroed(sizeof *entry);
    struct entry before = *entry;
    entry->listing = registry->listing;
    if (before.service && before.in_scope == in_scope && service_equal(before.service, service))
        return;
    if (before.service)
        date_change(before.service, service);
    entry->service = service_keep(service);
    entry->in_scope = in_scope;
    map_put(&registry->entries, entry->service->uid, entry);
    /* A new Service waits for the end of the list, where any that had its name is removed first. */
    entry->announced |= !registry->in_listing;
    if (entry->announced)
        announce(registry, before.announced ? &before : NULL, entry);
    service_release(before.service);
}

static void service_changed(void *user, const cJSON *object)
{
    struct registry *registry = user;
    struct arena *arena = arena_new();
    struct service *service = service_parse(arena, object, registry->options.provider->catalogue);
    if (service && service->uid && service->namespace)
        store(registry, service, is_in_scope(registry, service, object));
    arena_free(arena);
}

static void remove_service(struct registry *registry, const char *uid)
{
    struct entry *entry = map_remove(&registry->entries, uid);
    if (!entry)
        return;
    if (entry->announced)
        announce(registry, entry, NULL);
    histories_forget(&registry->histories, uid);
    service_release(entry->service);
    free(entry);
}

static void service_deleted(void *user, const cJSON *object)
{
    remove_service(user, json_string(object, "metadata.uid"));
}

static void services_listing(void *user)
{
    struct registry *registry = user;
    registry->listing++;
    registry->in_listing = true;
    registry->services_state = FEED_STALE;
}

static void services_listed(void *user)
{
    struct registry *registry = user;
    struct arena *arena = arena_new();
    struct strings gone = {0};
    struct entry *entry = NULL;
    for (size_t cursor = 0; (entry = map_next(&registry->entries, &cursor));)
        if (entry->listing != registry->listing)
            strings_add(arena, &gone, arena_strdup(arena, entry->service->uid));
    for (unsigned i = 0; i < gone.count; i++)
        remove_service(registry, gone.items[i]);
    arena_free(arena);

    for (size_t cursor = 0; (entry = map_next(&registry->entries, &cursor));) {
        if (!entry->announced)
            announce(registry, NULL, entry);
        entry->announced = true;
    }
    registry->in_listing = false;
    set_state(registry, &registry->services_state, FEED_CURRENT, NULL);
}

static void services_failed(void *user, const struct error *err)
{
    struct registry *registry = user;
    set_state(registry, &registry->services_state, FEED_STALE, err);
}

static void services_resumed(void *user)
{
    struct registry *registry = user;
    set_state(registry, &registry->services_state, FEED_CURRENT, NULL);
}

static void events_listing(void *user)
{
    struct registry *registry = user;
    histories_free(&registry->next_histories);
    registry->in_events_listing = true;
}

static void event_changed(void *user, const cJSON *event)
{
    struct registry *registry = user;
    const struct registry_observer *observer = &registry->observer;
    if (text_is(json_string(event, "source.component"), EVENT_COMPONENT)) {
        if (!registry->events_listed && observer->own_event)
            observer->own_event(observer->user, event);
    } else if (registry->in_events_listing) {
        histories_note(&registry->next_histories, event);
    } else {
        enum history_news news = histories_note(&registry->histories, event);
        if (news != HISTORY_NO_NEWS && observer->controller_spoke)
            observer->controller_spoke(observer->user, json_string(event, "involvedObject.uid"),
                                       news);
    }
}

static void event_deleted(void *user, const cJSON *event)
{
    struct registry *registry = user;
    histories_drop(&registry->histories, event);
}

static void events_resumed(void *user)
{
    struct registry *registry = user;
    if (registry_events_fail(registry))
        log_say(LOG_INFO, "Events can be read again");
    registry->events_failed_alone = false;
    set_state(registry, &registry->events_state, FEED_CURRENT, NULL);
}

static void events_listed(void *user)
{
    struct registry *registry = user;
    histories_free(&registry->histories);
    registry->histories = registry->next_histories;
    registry->next_histories = (struct histories){0};
    registry->in_events_listing = false;
    if (!registry->events_listed && registry->observer.own_events_listed)
        registry->observer.own_events_listed(registry->observer.user);
    registry->events_listed = true;
    events_resumed(registry);
}

static void events_failed(void *user, const struct error *err)
{
    struct registry *registry = user;
    bool alone = registry->services_state == FEED_CURRENT;
    /* A first failure may be the whole API server's, and a list has had its retries. */
    bool lasts = !registry->watches || (alone && registry->events_failed_alone);
    registry->events_failed_alone = alone;
    if (err->kind == ERROR_DENIED) {
        set_state(registry, &registry->events_state, FEED_DENIED, NULL);
    } else if (registry_events_fail(registry)) {
        log_say(LOG_DEBUG, "%s", err->text);
    } else if (!lasts) {
        set_state(registry, &registry->events_state, FEED_STALE, err);
    } else {
        set_state(registry, &registry->events_state, FEED_FAILING, NULL);
        log_say(LOG_WARNING, "going on without Events, so sync-failed is unknown: %s", err->text);
    }
}

static const struct mirror_handler services_handler = {
    services_listing, service_changed, service_deleted,
    services_listed,  services_failed, services_resumed,
};
static const struct mirror_handler events_handler = {
    events_listing, event_changed, event_deleted, events_listed, events_failed, events_resumed,
};

void registry_follow(struct registry *registry, bool watch, struct registry_observer observer)
{
    mirror_free(registry->services_mirror);
    mirror_free(registry->events_mirror);
    registry->observer = observer;
    registry->watches = watch;
    registry->services_state = registry->events_state = FEED_STALE;

    struct arena *arena = arena_new();
    const char *namespace = registry->options.namespace;
    const char *root =
        namespace ? arena_printf(arena, "/api/v1/namespaces/%s", text_url_encode(arena, namespace))
                  : "/api/v1";
    struct mirror_options options = {.path = arena_printf(arena, "%s/services", root),
                                     .resource = "services",
                                     .once = !watch,
                                     .handler = &services_handler,
                                     .user = registry};
    registry->services_mirror = mirror_start(registry->options.kube, &options);
    options.path =
        arena_printf(arena, "%s/events?fieldSelector=involvedObject.kind%%3DService", root);
    options.resource = "events";
    options.handler = &events_handler;
    registry->events_mirror = mirror_start(registry->options.kube, &options);
    arena_free(arena);
}

struct registry *registry_new(const struct registry_options *options)
{
    struct registry *registry = memory_zeroed(sizeof *registry);
    registry->options = *options;
    return registry;
}

void registry_free(struct registry *registry)
{
    if (!registry)
        return;
    mirror_free(registry->services_mirror);
    mirror_free(registry->events_mirror);
    struct entry *entry = NULL;
    for (size_t cursor = 0; (entry = map_next(&registry->entries, &cursor));) {
        service_release(entry->service);
        free(entry);
    }
    map_free(&registry->entries);
    histories_free(&registry->histories);
    histories_free(&registry->next_histories);
    free(registry);
}

static struct services gather(const struct registry *registry, struct arena *arena, bool all)
{
    struct services services = {.capacity = (unsigned)registry->entries.count};
    services.items = arena_alloc(arena, services.capacity * sizeof *services.items);
    const struct entry *entry = NULL;
    for (size_t cursor = 0; (entry = map_next(&registry->entries, &cursor));)
        if (all || (entry->in_scope && entry->announced))
            services.items[services.count++] = entry->service;
    return services;
}

struct services registry_all(const struct registry *registry, struct arena *arena)
{
    return gather(registry, arena, true);
}

struct services registry_in_scope(const struct registry *registry, struct arena *arena)
{
    return gather(registry, arena, false);
}

const struct service *registry_find(const struct registry *registry, const char *namespace,
                                    const char *name)
{
    const struct entry *entry = NULL;
    for (size_t cursor = 0; name && (entry = map_next(&registry->entries, &cursor));)
        if (text_is(entry->service->name, name) && text_is(entry->service->namespace, namespace))
            return entry->service;
    return NULL;
}

struct history registry_history(const struct registry *registry, struct arena *arena,
                                const char *uid)
{
    struct history history = histories_get(&registry->histories, arena, uid);
    history.denied = registry->events_state == FEED_DENIED;
    history.unknown = registry->events_state == FEED_STALE || registry_events_fail(registry);
    return history;
}
