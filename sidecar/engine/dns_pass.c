#include "engine/dns_pass.h"

#include <stdlib.h>
#include <string.h>

#include "drift/dns_finding.h"
#include "lbdrift/clock.h"

/* Each name goes through these at its own pace, so that one that hangs holds up no other. */
enum stage { ASK_A, ASK_AAAA, ASK_OTHERS, ANSWERED };

struct lookup {
    struct dns_history *history;
    unsigned index;
    const char *query_name;
    enum stage stage;
    struct dns_evidence evidence;
};

/* The cluster's load balancers. They are only needed once a name leads elsewhere. */
struct neighbours {
    bool listed, incomplete;
    struct dns_targets services, orphans;
    struct map unasked_hosts; /* of Services that ignore the check */
    bool resolved[2];         /* for A, and for AAAA */
};

struct dns_pass {
    struct engine *engine;
    const struct map *histories;
    struct arena *arena;
    struct lookups LIST_OF(struct lookup) lookups;
    struct neighbours neighbours;
    struct resolver *resolver;
    struct timer *first_step;
    struct dns_pass_listener listener;
};

static bool has_current_inventory(const struct engine *engine)
{
    return engine->has_inventory && engine->inventory_error.kind == ERROR_NONE;
}

/* The results are in the pass's arena. */
static bool read_targets(struct dns_pass *pass, struct arena *scratch,
                         const struct service *service, struct lost_annotations lost,
                         struct dns_target *own, struct dns_targets *duplicates)
{
    const struct provider *provider = pass->engine->provider;
    struct claim claim = provider->claim(service);
    if (!claim.controller || claim.kind == CLAIM_FOREIGN || !service->addresses.count)
        return false;
    struct comparison comparison = {
        annotations_parse(scratch, provider->catalogue, claim.controller, service, lost)};
    provider->read_cached(pass->engine->cloud, scratch, &comparison);
    return dns_own_targets(pass->arena, service, &comparison.have, own, duplicates);
}

bool dns_pass_add(struct dns_pass *pass, const struct service *service, struct dns_history *history)
{
    struct arena *arena = pass->arena, *scratch = arena_new();
    struct declared declared = intent_declared(pass->engine->intent, scratch, service);
    struct dns_names names = dns_names_of(scratch, service);
    struct dns_evidence evidence = {
        .proxied = names.proxied,
        .age = clock_wall() - history->changed_at,
        .grace = pass->engine->runtime->settings.dns_grace,
        .ttl = names.ttl,
    };
    bool is_judged =
        !declared.failure && !dns_is_ignored(&declared.policy) && service->deleted_at == 0 &&
        read_targets(pass, scratch, service, declared.lost, &evidence.own, &evidence.duplicates);
    arena_free(scratch);
    if (!is_judged)
        return false;
    dns_history_set_exposure(history, evidence.own.exposure);
    evidence.former_ips = text_split(arena, history->former_ips, ",");
    for (unsigned i = 0; i < history->count; i++) {
        evidence.name = arena_strdup(arena, history->names[i].verdict.name);
        evidence.led_here_before = history->names[i].led_here;
        *LIST_PUSH(arena, &pass->lookups) =
            (struct lookup){history, i, dns_query_name(arena, evidence.name), ASK_A, evidence};
    }
    return true;
}

/* The other load balancers of the cluster. */

static void add_neighbour(struct dns_pass *pass, const struct service *service, bool in_scope)
{
    struct engine *engine = pass->engine;
    struct arena *arena = pass->arena, *scratch = arena_new();
    /* No source of intent is read for a Service that is out of scope. */
    struct declared declared =
        in_scope
            ? intent_declared(engine->intent, scratch, service)
            : (struct declared){.policy = policy_resolve(scratch, engine->runtime->settings.policy,
                                                         (struct pairs){0}, service)};
    struct dns_target target;
    struct dns_targets duplicates;
    if (read_targets(pass, scratch, service, declared.lost, &target, &duplicates)) {
        struct dns_names names = dns_names_of(scratch, service);
        target.label = arena_printf(arena, "Service %s", service_key(scratch, service));
        for (unsigned i = 0; i < names.listed.count; i++)
            strings_add(arena, &target.listed, arena_strdup(arena, names.listed.items[i]));
        for (unsigned i = 0; i < target.hosts.count && dns_is_ignored(&declared.policy); i++)
            map_put(&pass->neighbours.unasked_hosts, target.hosts.items[i], pass);
        *LIST_PUSH(arena, &pass->neighbours.services) = target;
    }
    arena_free(scratch);
}

static int by_label(const void *left, const void *right)
{
    return strcmp(((const struct dns_target *)left)->label,
                  ((const struct dns_target *)right)->label);
}

static void list_neighbours(struct dns_pass *pass)
{
    struct neighbours *neighbours = &pass->neighbours;
    const struct service_store *store = pass->engine->service_store;
    neighbours->listed = true;
    neighbours->incomplete = !has_current_inventory(pass->engine) || !service_store_current(store);
    if (neighbours->incomplete)
        return;
    struct arena *scratch = arena_new();
    struct services all = service_store_all(store, scratch);
    struct services in_scope = service_store_in_scope(store, scratch);
    struct map uids = {0};
    for (unsigned i = 0; i < in_scope.count; i++)
        map_put(&uids, in_scope.items[i]->uid, pass);
    for (unsigned i = 0; i < all.count; i++)
        if (all.items[i]->addresses.count)
            add_neighbour(pass, all.items[i], map_get(&uids, all.items[i]->uid));
    map_free(&uids);
    if (neighbours->services.count)
        qsort(neighbours->services.items, neighbours->services.count,
              sizeof *neighbours->services.items, by_label);

    struct orphans orphans = {0};
    if (!engine_find_orphans(pass->engine, scratch, &orphans, &(struct error){0}))
        orphans.count = 0;
    for (unsigned i = 0; i < orphans.count; i++) {
        struct dns_target *target = LIST_PUSH(pass->arena, &neighbours->orphans);
        target->label =
            arena_printf(pass->arena, "%s %s", orphans.items[i].kind, orphans.items[i].name);
        dns_target_add(pass->arena, target, orphans.items[i].addresses);
    }
    arena_free(scratch);
}

/* Asking. Each function returns false while an answer is outstanding, and is then called again. */

static bool resolve_target(struct dns_pass *pass, struct dns_target *target, enum dns_type type,
                           const char **failure)
{
    bool is_complete = true;
    for (unsigned i = 0; i < target->hosts.count; i++) {
        const struct dns_answer *answer =
            resolver_lookup(pass->resolver, target->hosts.items[i], type);
        is_complete &= answer != NULL;
        if (!answer)
            continue;
        *failure = text_first(*failure, answer->failure);
        /* The names of one Service share the list, so it must not grow in place. */
        target->ips.capacity = target->ips.count;
        for (unsigned j = 0; j < answer->addresses.count; j++)
            strings_add_once(pass->arena, &target->ips, answer->addresses.items[j]);
    }
    return is_complete;
}

static bool resolve_targets(struct dns_pass *pass, struct dns_targets targets, enum dns_type type,
                            bool *incomplete)
{
    const char *failure = NULL;
    bool is_complete = true;
    for (unsigned i = 0; i < targets.count; i++) {
        struct dns_target *target = &targets.items[i];
        if (target->hosts.count &&
            !map_get(&pass->neighbours.unasked_hosts, target->hosts.items[0]))
            is_complete &= resolve_target(pass, target, type, &failure);
    }
    *incomplete |= failure != NULL;
    return is_complete;
}

/* `tried` keeps the many names that wait for the neighbours from each going through them all. */
static bool resolve_others(struct dns_pass *pass, struct dns_evidence *evidence, enum dns_type type,
                           bool *tried)
{
    struct neighbours *neighbours = &pass->neighbours;
    unsigned family = type == DNS_AAAA;
    if (!neighbours->resolved[family] && !tried[family]) {
        bool services = resolve_targets(pass, neighbours->services, type, &neighbours->incomplete);
        bool orphans = resolve_targets(pass, neighbours->orphans, type, &neighbours->incomplete);
        neighbours->resolved[family] = services && orphans;
        tried[family] = true;
    }
    return resolve_targets(pass, evidence->duplicates, type, &evidence->others_incomplete) &&
           neighbours->resolved[family];
}

static bool is_balancer_host(const char *name)
{
    for (const struct provider *const *each = providers; *each; each++)
        if ((*each)->is_balancer_host(name))
            return true;
    return false;
}

static bool ask_own(struct dns_pass *pass, struct lookup *lookup, enum dns_type type)
{
    struct dns_evidence *evidence = &lookup->evidence;
    const struct dns_answer *answer = resolver_lookup(pass->resolver, lookup->query_name, type);
    if (!answer)
        return false;
    /* Its host name's IPv6 addresses matter only if the name has some, or it has no others. */
    bool needs_host = !answer->failure && !dns_leads_to(answer, &evidence->own) &&
                      (type == DNS_A || answer->addresses.count || !evidence->own.ips.count);
    if (needs_host && !resolve_target(pass, &evidence->own, type, &evidence->own_failure))
        return false;
    evidence->answer =
        type == DNS_A ? *answer : dns_answers_merge(pass->arena, &evidence->answer, answer);
    return true;
}

static bool ask_others(struct dns_pass *pass, struct dns_evidence *evidence, bool *tried)
{
    struct strings cnames = evidence->answer.cnames, addresses = evidence->answer.addresses;
    evidence->ends_at_balancer = cnames.count && is_balancer_host(cnames.items[cnames.count - 1]);
    if (!addresses.count || evidence->own_failure || !evidence->own.ips.count)
        return true;
    if (!pass->neighbours.listed)
        list_neighbours(pass);
    if (evidence->ends_at_balancer)
        return true; /* the CNAME says which one it is */
    /* The IPv4 addresses come first. */
    bool a = strchr(addresses.items[0], ':') || resolve_others(pass, evidence, DNS_A, tried);
    bool aaaa = !strchr(addresses.items[addresses.count - 1], ':') ||
                resolve_others(pass, evidence, DNS_AAAA, tried);
    return a && aaaa;
}

static void advance(struct dns_pass *pass, struct lookup *lookup, bool *tried)
{
    struct dns_evidence *evidence = &lookup->evidence;
    while (lookup->stage != ANSWERED) {
        bool has_answer = lookup->stage == ASK_OTHERS
                              ? ask_others(pass, evidence, tried)
                              : ask_own(pass, lookup, lookup->stage == ASK_A ? DNS_A : DNS_AAAA);
        if (!has_answer)
            return;
        bool is_decided =
            evidence->answer.failure || dns_leads_to(&evidence->answer, &evidence->own);
        lookup->stage = is_decided ? ANSWERED : lookup->stage + 1;
    }
}

/* Judging. */

static const char *zone_key(struct arena *arena, const char *name, enum exposure exposure)
{
    const char *parent = dns_parent_domain(name);
    return parent ? arena_printf(arena, "%d %s", exposure, parent) : NULL;
}

/* Maps each zone_key() to the first name there, alphabetically, that leads to its load balancer. */
static struct map find_working_names(struct dns_pass *pass)
{
    struct map working = {0};
    for (unsigned i = 0; i < pass->lookups.count; i++) {
        const struct lookup *lookup = &pass->lookups.items[i];
        lookup->history->names[lookup->index].leads_here =
            dns_leads_to(&lookup->evidence.answer, &lookup->evidence.own);
    }
    const struct dns_history *history = NULL;
    for (size_t cursor = 0; (history = map_next(pass->histories, &cursor));) {
        for (unsigned i = 0; i < history->count; i++) {
            const char *name = history->names[i].verdict.name;
            const char *key = history->names[i].leads_here
                                  ? zone_key(pass->arena, name, history->exposure)
                                  : NULL;
            const char *first = key ? map_get(&working, key) : NULL;
            if (key && (!first || strcmp(name, first) < 0))
                map_put(&working, key, arena_strdup(pass->arena, name));
        }
    }
    return working;
}

static void judge_all(struct dns_pass *pass)
{
    struct map working = find_working_names(pass);
    for (unsigned i = 0; i < pass->lookups.count; i++) {
        struct lookup *lookup = &pass->lookups.items[i];
        struct dns_evidence *evidence = &lookup->evidence;
        const char *key = zone_key(pass->arena, evidence->name, evidence->own.exposure);
        evidence->working_sibling = key ? map_get(&working, key) : NULL;
        evidence->other_services = pass->neighbours.services;
        evidence->orphans = pass->neighbours.orphans;
        evidence->others_incomplete |= pass->neighbours.incomplete;
        struct dns_verdict verdict = dns_judge(pass->arena, evidence);
        pass->listener.judged(pass->listener.user, lookup->history, lookup->index, &verdict);
    }
    map_free(&working);
}

static void step(void *user)
{
    struct dns_pass *pass = user;
    bool tried[2] = {false, false}, is_complete = true;
    for (unsigned i = 0; i < pass->lookups.count; i++) {
        advance(pass, &pass->lookups.items[i], tried);
        is_complete &= pass->lookups.items[i].stage == ANSWERED;
    }
    if (!is_complete)
        return;
    judge_all(pass);
    pass->listener.done(pass->listener.user);
}

struct dns_pass *dns_pass_new(struct engine *engine, const struct map *histories)
{
    struct arena *arena = arena_new();
    struct dns_pass *pass = ARENA_NEW(arena, struct dns_pass);
    *pass = (struct dns_pass){.engine = engine, .histories = histories, .arena = arena};
    map_free_with(arena, &pass->neighbours.unasked_hosts);
    return pass;
}

void dns_pass_start(struct dns_pass *pass, double time_limit, struct dns_pass_listener listener)
{
    const struct runtime *runtime = pass->engine->runtime;
    pass->listener = listener;
    pass->resolver = resolver_new(runtime->loop, runtime->dns_server, time_limit, step, pass);
    pass->first_step = timer_new(runtime->loop, step, pass);
    timer_start(pass->first_step, 0);
}

void dns_pass_free(struct dns_pass *pass)
{
    if (!pass)
        return;
    timer_free(pass->first_step);
    resolver_free(pass->resolver);
    arena_free(pass->arena);
}
