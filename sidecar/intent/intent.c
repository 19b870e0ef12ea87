/* Keeps track of the Services, and leads a refresh from round to round. */
#include "intent/intent.h"

#include <stdlib.h>

#include "intent/discovery.h"
#include "intent/families.h"
#include "intent/namespaces.h"
#include "intent/outsiders.h"
#include "intent/owner_reads.h"
#include "intent/release.h"
#include "intent/release_reads.h"
#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

enum { PRUNE_SECONDS = 30 };

/* A list costs as much as the whole cluster has of its kind, so it pays off sooner for a refresh
 * of most load balancers than for one of a small share. */
enum { FEW_OF_MOST = 4, FEW_OF_SOME = 50, SMALL_SHARE = 8 };

struct refresh {
    struct calls calls;
    struct strings keys; /* of the Services whose chains are followed */
    struct map *visited; /* owners */
    bool looked_outside, widened;
    loop_fn *done;
    void *user;
};

struct intent *intent_new(const struct intent_options *options)
{
    struct intent *intent = memory_zeroed(sizeof *intent);
    intent->options = *options;
    return intent;
}

static void keep_only(struct intent *intent, const struct map *namespaces, const struct map *owners,
                      const struct map *releases)
{
    derived_forget(intent);
    namespaces_prune(intent, namespaces);
    owners_prune(intent, owners);
    releases_prune(intent, releases);
}

void intent_free(struct intent *intent)
{
    if (!intent)
        return;
    const struct map none = {0};
    keep_only(intent, &none, &none, &none);
    discovery_prune(intent, true);
    calls_prune_denials(intent, true);
    size_t cursor = 0;
    for (struct tracked *tracked; (tracked = map_next(&intent->services, &cursor));)
        free(tracked);
    map_free(&intent->services);
    arena_free(intent->outsiders.arena);
    free(intent->outsiders.failure);
    free(intent);
}

bool intent_can_ignore(const struct intent *intent, const struct service *service)
{
    const struct intent_options *options = &intent->options;
    return service && !service->owners.count && !(options->sources & INTENT_HELM) &&
           !options->manifests && options->provider->claim(service).kind == CLAIM_NONE;
}

void intent_track(struct intent *intent, const struct service *before, const struct service *after)
{
    before = intent_can_ignore(intent, before) ? NULL : before;
    after = intent_can_ignore(intent, after) ? NULL : after;
    if (!before && !after)
        return;
    struct arena *scratch = arena_new();
    const char *key = service_key(scratch, after ? after : before);
    struct tracked *tracked = map_get(&intent->services, key);
    derived_forget(intent);
    intent->has_departures |= before != NULL;
    intent->load_balancers += after && after->type == SERVICE_LOAD_BALANCER;
    intent->load_balancers -= before && before->type == SERVICE_LOAD_BALANCER;

    if (after)
        RECORD_FIND_OR_ADD(&intent->services, struct tracked, key)->service = after;
    else if (tracked && tracked->service == before) /* not its successor of the same name */
        free(map_remove(&intent->services, key));
    arena_free(scratch);
}

/* Drops the sources that no Service leads to any more. */
static void prune(struct intent *intent)
{
    struct arena *keys = arena_new();
    struct map namespaces = {0}, owners = {0}, releases = {0};
    size_t cursor = 0;
    for (struct tracked *tracked; (tracked = map_next(&intent->services, &cursor));) {
        struct arena *scratch = arena_new();
        map_put(&namespaces, tracked->service->namespace, tracked);
        struct chain chain = owner_chain(intent, scratch, tracked->service);
        for (unsigned i = 0; i < chain.count; i++)
            if (chain.items[i].owner)
                map_put(&owners, arena_strdup(keys, chain.items[i].key), tracked);
        const char *release = release_key_of(scratch, tracked->service);
        if (release && map_get(&intent->releases, release))
            map_put(&releases, arena_strdup(keys, release), tracked);
        arena_free(scratch);
    }
    keep_only(intent, &namespaces, &owners, &releases);
    map_free(&namespaces);
    map_free(&owners);
    map_free(&releases);
    arena_free(keys);
    discovery_prune(intent, false);
    calls_prune_denials(intent, false);
    intent->has_departures = false;
    intent->pruned_at = clock_steady();
}

static struct services still_tracked(const struct refresh *refresh, struct arena *arena)
{
    struct services services = {0};
    for (unsigned i = 0; i < refresh->keys.count; i++) {
        const struct service *service =
            tracked_service(refresh->calls.intent, refresh->keys.items[i]);
        if (service)
            *LIST_PUSH(arena, &services) = service;
    }
    return services;
}

static bool rests_on_family(struct intent *intent, const struct step *step,
                            const struct service *service)
{
    if (!step->owner || !step->owner->content)
        return false;
    struct rulings rulings = rulings_of_owner(intent, step, service);
    for (unsigned i = 0; i < rulings.count; i++)
        if (rulings.items[i].partial ||
            (rulings.items[i].fate == FATE_LOST && !rulings.items[i].block->service))
            return true;
    return false;
}

/* A key that looks lost may be meant for another Service of the family, whose way to the same owner
 * has not been read. Only then are the chains of those other Services followed too. */
static void widen(struct refresh *refresh, struct arena *scratch, struct services services)
{
    struct intent *intent = refresh->calls.intent;
    struct map namespaces = {0};
    bool everywhere = false;
    for (unsigned i = 0; i < services.count; i++) {
        struct chain chain = owner_chain(intent, scratch, services.items[i]);
        for (unsigned s = 0; s < chain.count; s++) {
            if (!rests_on_family(intent, &chain.items[s], services.items[i]))
                continue;
            everywhere = everywhere || chain.items[s].owner->content->cluster_scoped;
            map_put(&namespaces, services.items[i]->namespace, refresh);
        }
    }
    size_t cursor = 0;
    for (const struct tracked *tracked;
         namespaces.count && (tracked = map_next(&intent->services, &cursor));)
        if (tracked->service->owners.count &&
            (everywhere || map_get(&namespaces, tracked->service->namespace)))
            strings_add(refresh->calls.arena, &refresh->keys,
                        arena_strdup(refresh->calls.arena, tracked->key));
    map_free(&namespaces);
}

/* False when there is nothing more to ask. */
static bool plan_round(struct refresh *refresh)
{
    struct arena *scratch = arena_new();
    struct services services = still_tracked(refresh, scratch);
    bool more = owners_refresh(&refresh->calls, refresh->visited, services);
    if (!more && !refresh->looked_outside) {
        refresh->looked_outside = true;
        more = outsiders_refresh(&refresh->calls, services);
    }
    if (!more && !refresh->widened) {
        unsigned before = refresh->keys.count;
        widen(refresh, scratch, services);
        refresh->widened = true;
        more = refresh->keys.count > before;
    }
    arena_free(scratch);
    return more;
}

static void next_round(void *user)
{
    struct refresh *refresh = user;
    /* Even an owner that turned out to hold nothing can close a family. */
    if (refresh->calls.intent->outsiders.listed)
        derived_forget(refresh->calls.intent);
    if (plan_round(refresh))
        calls_run(&refresh->calls);
    else
        refresh->done(refresh->user);
}

static void start(void *user)
{
    struct refresh *refresh = user;
    calls_run(&refresh->calls);
}

void intent_refresh(struct intent *intent, struct arena *arena, struct http_group *group,
                    struct services services, loop_fn *done, void *user)
{
    if (intent->has_departures && clock_steady() - intent->pruned_at > PRUNE_SECONDS)
        prune(intent);

    struct refresh *refresh = ARENA_NEW(arena, struct refresh);
    refresh->calls = (struct calls){intent, arena, group, next_round, refresh};
    refresh->calls.few =
        services.count * SMALL_SHARE >= intent->load_balancers ? FEW_OF_MOST : FEW_OF_SOME;
    refresh->visited = calls_map(&refresh->calls);
    refresh->done = done;
    refresh->user = user;
    for (unsigned i = 0; i < services.count; i++)
        strings_add(arena, &refresh->keys, service_key(arena, services.items[i]));

    namespaces_refresh(&refresh->calls, services);
    owners_refresh(&refresh->calls, refresh->visited, services);
    if (intent->options.sources & INTENT_HELM)
        releases_refresh(&refresh->calls, services);
    http_group_defer(group, start, refresh);
}
