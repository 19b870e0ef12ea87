/* Tracks the Services, and drives the sources of intent: refreshing, pruning and collecting. */
#include "intent/intent.h"

#include <stdlib.h>

#include "intent/api_discovery.h"
#include "intent/collector.h"
#include "intent/hung_kinds.h"
#include "intent/namespace_policy.h"
#include "intent/other_namespaces.h"
#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

enum { PRUNE_SECONDS = 30 };

/* A list returns every object of its kind in the cluster. So a large refresh changes from single
 * gets to a list at a lower threshold than a small one. A refresh is large if it covers at least
 * 1/LARGE_REFRESH_SHARE of the load balancers. */
enum {
    LARGE_REFRESH_SHARE = 8,
    LARGE_REFRESH_LIST_THRESHOLD = 4,
    SMALL_REFRESH_LIST_THRESHOLD = 50
};

struct refresh {
    struct api_calls calls;
    struct strings service_keys; /* the Services whose sources are read */
    struct map **requested;      /* one for each source, in the order of `intent_sources` */
    bool checked_other_namespaces, added_possible_siblings;
    loop_fn *done;
    void *user;
};

static unsigned source_count(void)
{
    unsigned count = 0;
    while (intent_sources[count])
        count++;
    return count;
}

/* Whether the source has anything to read, in the cluster or in --manifests. */
static bool source_is_in_use(const struct intent *intent, const struct intent_source *source)
{
    return source->always_on || source_is_enabled(intent, source) ||
           (intent->options.manifests && (source->load_object || source->load_terraform));
}

struct intent *intent_new(const struct intent_options *options)
{
    struct intent *intent = memory_zeroed(sizeof *intent);
    intent->options = *options;
    intent->source_states = memory_zeroed(source_count() * sizeof(void *));
    for (unsigned i = 0; intent_sources[i]; i++)
        if (intent_sources[i]->state_size)
            intent->source_states[i] = memory_zeroed(intent_sources[i]->state_size);
    return intent;
}

static void keep_only_for(struct intent *intent, struct services services)
{
    attribution_cache_clear(intent);
    namespaces_prune(intent, services);
    for (const struct intent_source *const *source = intent_sources; *source; source++)
        if ((*source)->prune)
            (*source)->prune(intent, services);
}

void intent_free(struct intent *intent)
{
    if (!intent)
        return;
    keep_only_for(intent, (struct services){0});
    for (unsigned i = 0; intent_sources[i]; i++)
        free(intent->source_states[i]);
    free(intent->source_states);
    api_discovery_prune(intent, true);
    api_calls_prune_denials(intent, true);
    hung_kinds_prune(intent, true);
    size_t cursor = 0;
    for (struct tracked_service *tracked; (tracked = map_next(&intent->services, &cursor));)
        free(tracked);
    map_free(&intent->services);
    arena_free(intent->other_namespaces.arena);
    free(intent->other_namespaces.failure);
    free(intent);
}

static bool any_source_needs(const struct intent *intent, const struct service *service)
{
    for (unsigned i = 0; intent_sources[i]; i++) {
        const struct intent_source *source = intent_sources[i];
        if (source_is_in_use(intent, source) &&
            (source->needs_all_services || (source->manages && source->manages(service))))
            return true;
    }
    return false;
}

bool intent_can_ignore(const struct intent *intent, const struct service *service)
{
    return service && !service->owners.count && !any_source_needs(intent, service) &&
           intent->options.provider->claim(service).kind == CLAIM_NONE;
}

void intent_track(struct intent *intent, const struct service *before, const struct service *after)
{
    before = intent_can_ignore(intent, before) ? NULL : before;
    after = intent_can_ignore(intent, after) ? NULL : after;
    if (!before && !after)
        return;
    struct arena *scratch = arena_new();
    const char *key = service_key(scratch, after ? after : before);
    struct tracked_service *tracked = map_get(&intent->services, key);
    attribution_cache_clear(intent);
    intent->needs_pruning |= before != NULL;
    intent->load_balancers += after && after->type == SERVICE_LOAD_BALANCER;
    intent->load_balancers -= before && before->type == SERVICE_LOAD_BALANCER;

    if (after)
        RECORD_FIND_OR_ADD(&intent->services, struct tracked_service, key)->service = after;
    /* a new Service may already have taken the name */
    else if (tracked && tracked->service == before)
        free(map_remove(&intent->services, key));
    arena_free(scratch);
}

/* Frees the stored objects that no tracked Service needs any more. */
static void prune(struct intent *intent)
{
    struct arena *scratch = arena_new();
    struct services services = {0};
    size_t cursor = 0;
    for (const struct tracked_service *tracked; (tracked = map_next(&intent->services, &cursor));)
        *LIST_PUSH(scratch, &services) = tracked->service;
    keep_only_for(intent, services);
    arena_free(scratch);
    api_discovery_prune(intent, false);
    api_calls_prune_denials(intent, false);
    hung_kinds_prune(intent, false);
    intent->needs_pruning = false;
    intent->pruned_at = clock_steady();
}

static struct services still_tracked(const struct refresh *refresh, struct arena *arena)
{
    struct services services = {0};
    for (unsigned i = 0; i < refresh->service_keys.count; i++) {
        const struct service *service =
            tracked_service(refresh->calls.intent, refresh->service_keys.items[i]);
        if (service)
            *LIST_PUSH(arena, &services) = service;
    }
    return services;
}

static bool request_more(struct refresh *refresh, struct services services)
{
    bool more = false;
    for (unsigned i = 0; intent_sources[i]; i++) {
        const struct intent_source *source = intent_sources[i];
        if (source->refresh_in_rounds && source_is_enabled(refresh->calls.intent, source))
            more |= source->refresh(&refresh->calls, refresh->requested[i], services);
    }
    return more;
}

static bool needs_other_namespaces(struct intent *intent, struct services services)
{
    if (!intent->options.may_list_other_namespaces || !only_known_namespace(intent))
        return false;
    bool needs = false;
    for (unsigned i = 0; i < services.count && !needs; i++) {
        struct arena *scratch = arena_new();
        needs = intent_declared(intent, scratch, services.items[i]).needs_other_namespaces;
        arena_free(scratch);
    }
    return needs;
}

static bool add_possible_siblings(struct refresh *refresh, struct services services)
{
    struct intent *intent = refresh->calls.intent;
    unsigned before = refresh->service_keys.count;
    for (const struct intent_source *const *source = intent_sources; *source; source++)
        if ((*source)->add_possible_siblings && source_is_enabled(intent, *source))
            (*source)->add_possible_siblings(intent, refresh->calls.arena, services,
                                             &refresh->service_keys);
    return refresh->service_keys.count > before;
}

/* Returns false when there is nothing more to read. */
static bool plan_round(struct refresh *refresh)
{
    struct arena *scratch = arena_new();
    struct services services = still_tracked(refresh, scratch);
    bool more = request_more(refresh, services);
    if (!more && !refresh->checked_other_namespaces) {
        refresh->checked_other_namespaces = true;
        more = needs_other_namespaces(refresh->calls.intent, services);
        if (more)
            other_namespaces_request(&refresh->calls);
    }
    if (!more && !refresh->added_possible_siblings) {
        refresh->added_possible_siblings = true;
        more = add_possible_siblings(refresh, services);
    }
    arena_free(scratch);
    return more;
}

static void next_round(void *user)
{
    struct refresh *refresh = user;
    /* Any reply may have shown that a group of siblings is complete, even one without annotations.
     */
    if (refresh->calls.intent->other_namespaces.listed)
        attribution_cache_clear(refresh->calls.intent);
    if (plan_round(refresh))
        api_calls_run(&refresh->calls);
    else
        refresh->done(refresh->user);
}

static void start(void *user)
{
    struct refresh *refresh = user;
    api_calls_run(&refresh->calls);
}

void intent_refresh(struct intent *intent, struct arena *arena, struct http_group *group,
                    struct services services, loop_fn *done, void *user)
{
    if (intent->needs_pruning && clock_steady() - intent->pruned_at > PRUNE_SECONDS)
        prune(intent);

    struct refresh *refresh = ARENA_NEW(arena, struct refresh);
    refresh->calls = (struct api_calls){intent, arena, group, next_round, refresh};
    refresh->calls.list_threshold = services.count * LARGE_REFRESH_SHARE >= intent->load_balancers
                                        ? LARGE_REFRESH_LIST_THRESHOLD
                                        : SMALL_REFRESH_LIST_THRESHOLD;
    refresh->requested = arena_alloc(arena, source_count() * sizeof(struct map *));
    refresh->done = done;
    refresh->user = user;
    for (unsigned i = 0; i < services.count; i++)
        strings_add(arena, &refresh->service_keys, service_key(arena, services.items[i]));

    namespaces_refresh(&refresh->calls, services);
    for (unsigned i = 0; intent_sources[i]; i++) {
        const struct intent_source *source = intent_sources[i];
        if (!source->refresh || !source_is_enabled(intent, source))
            continue;
        refresh->requested[i] = api_calls_map(&refresh->calls);
        source->refresh(&refresh->calls, refresh->requested[i], services);
    }
    http_group_defer(group, start, refresh);
}

static void collect_from_sources(struct intent *intent, struct collector *collector,
                                 bool service_manifests)
{
    for (const struct intent_source *const *source = intent_sources; *source; source++)
        if ((*source)->is_service_manifest == service_manifests &&
            source_is_in_use(intent, *source))
            (*source)->collect(intent, collector);
}

static struct manager find_manager(const struct intent *intent, struct arena *arena,
                                   const struct service *service)
{
    struct manager manager = {0};
    for (const struct intent_source *const *source = intent_sources; *source && !manager.place;
         source++)
        if ((*source)->manager)
            manager = (*source)->manager(intent, arena, service);
    return manager;
}

static unsigned find_unread(const struct intent *intent, struct arena *arena,
                            const struct service *service)
{
    unsigned unread = 0;
    for (const struct intent_source *const *source = intent_sources; *source; source++)
        if ((*source)->is_unread && (*source)->is_unread(intent, arena, service))
            unread |= intent_source_bit((*source)->name);
    return unread;
}

struct declared intent_declared(struct intent *intent, struct arena *arena,
                                const struct service *service)
{
    const struct intent_options *options = &intent->options;
    struct collector collector = {arena, options->provider, service, options->keep_arrived};
    const char *failure = NULL;
    collector.declared.policy =
        policy_resolve(arena, options->policy,
                       namespace_annotations(intent, service->namespace, &failure), service);
    if (collector.declared.policy.ignore_all)
        return collector.declared;
    collector_add_failure(&collector, failure);
    collector.declared.manager = find_manager(intent, arena, service);
    collector.declared.unread = find_unread(intent, arena, service);

    collect_from_sources(intent, &collector, true);
    collect_from_sources(intent, &collector, false);
    if (collector.declared.needs_other_namespaces)
        collector_add_failure(&collector, intent->other_namespaces.failure);
    return collector.declared;
}

bool intent_needs_key(const char *key, bool is_label)
{
    for (const struct intent_source *const *source = intent_sources; *source; source++) {
        const char *const *prefix =
            is_label ? (*source)->label_prefixes : (*source)->annotation_prefixes;
        for (; prefix && *prefix; prefix++)
            if (text_starts(key, *prefix))
                return true;
    }
    return false;
}

struct kept_keys intent_kept_keys(const struct provider *provider)
{
    return (struct kept_keys){provider->catalogue, intent_needs_key};
}
