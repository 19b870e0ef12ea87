#include "engine/dns_history.h"

#include <math.h>
#include <stdlib.h>

#include "lbdrift/memory.h"
#include "lbdrift/ranges.h"
#include "model/dns_names.h"

enum { MOST_FORMER_IPS = 8 };

static void free_verdict(struct dns_verdict *verdict)
{
    free((char *)verdict->name);
    free((char *)verdict->answer);
    free((char *)verdict->other);
}

static void set_verdict(struct name_history *name, struct dns_verdict verdict)
{
    verdict.name = memory_strdup(verdict.name);
    verdict.answer = memory_strdup(verdict.answer);
    verdict.other = memory_strdup(verdict.other);
    free_verdict(&name->verdict);
    name->verdict = verdict;
}

static void free_names(struct dns_history *history)
{
    for (unsigned i = 0; i < history->count; i++)
        free_verdict(&history->names[i].verdict);
    free(history->names);
}

static const struct name_history *find_name(const struct dns_history *history, const char *name)
{
    for (unsigned i = 0; i < history->count; i++)
        if (text_is(history->names[i].verdict.name, name))
            return &history->names[i];
    return NULL;
}

static void set_names(struct dns_history *history, struct strings names)
{
    struct name_history *fresh = memory_zeroed(names.count * sizeof *fresh);
    for (unsigned i = 0; i < names.count; i++) {
        const struct name_history *old = find_name(history, names.items[i]);
        fresh[i].verdict.name = memory_strdup(names.items[i]);
        fresh[i].led_here = old && old->led_here;
        fresh[i].is_reported = old && old->is_reported;
    }
    free_names(history);
    history->names = fresh;
    history->count = names.count;
}

static const char *status_text(struct arena *arena, const struct service *service)
{
    struct strings addresses = {0};
    for (unsigned i = 0; i < service->addresses.count; i++)
        strings_add(arena, &addresses, address_canonical(arena, service->addresses.items[i]));
    strings_sort(&addresses);
    return strings_join(arena, addresses, ",");
}

static void set_addresses(struct arena *arena, struct dns_history *history, const char *addresses)
{
    struct strings former = {0}, current = text_split(arena, addresses, ",");
    struct strings known =
        text_split(arena,
                   arena_printf(arena, "%s,%s", history->addresses ? history->addresses : "",
                                history->former_ips ? history->former_ips : ""),
                   ",");
    for (unsigned i = 0; i < known.count && former.count < MOST_FORMER_IPS; i++)
        if (range_family(known.items[i]) && !strings_have(current, known.items[i]))
            strings_add_once(arena, &former, known.items[i]);
    free(history->former_ips);
    free(history->addresses);
    history->former_ips = former.count ? memory_strdup(strings_join(arena, former, ",")) : NULL;
    history->addresses = memory_strdup(addresses);
}

static bool is_current(struct arena *arena, const struct dns_history *history,
                       const struct service *service, struct strings names)
{
    bool same = history->count == names.count;
    for (unsigned i = 0; same && i < names.count; i++)
        same = find_name(history, names.items[i]);
    return same && text_is(history->addresses, status_text(arena, service));
}

void dns_history_update(struct dns_history *history, const struct service *service,
                        struct strings names, double wall_now)
{
    struct arena *arena = arena_new();
    if (!is_current(arena, history, service, names)) {
        set_names(history, names);
        set_addresses(arena, history, status_text(arena, service));
        history->changed_at = wall_now;
        history->due_at = 0;
    }
    arena_free(arena);
}

struct dns_history *dns_history_new(const struct service *service, struct strings names)
{
    struct dns_history *history = memory_zeroed(sizeof *history);
    history->uid = memory_strdup(service->uid);
    /* The Service does not say which of its parts changed when, so the newest time counts. */
    dns_history_update(history, service, names,
                       fmax(service->changed_at, service->status_changed_at));
    return history;
}

void dns_history_free(struct dns_history *history)
{
    free_names(history);
    free(history->uid);
    free(history->addresses);
    free(history->former_ips);
    free(history);
}

void dns_history_set_exposure(struct dns_history *history, enum exposure exposure)
{
    for (unsigned i = 0; i < history->count && exposure != history->exposure; i++)
        history->names[i].led_here = false;
    history->exposure = exposure;
}

bool dns_history_record(struct dns_history *history, unsigned index,
                        const struct dns_verdict *verdict, bool needs_two)
{
    struct name_history *name = &history->names[index];
    bool was_finding = dns_is_finding(&name->verdict), is_finding = dns_is_finding(verdict);
    bool is_second = name->unconfirmed == verdict->outcome;
    name->leads_here = verdict->outcome == DNS_LEADS_HERE;
    name->led_here |= name->leads_here;
    name->unconfirmed = DNS_NOT_ASKED;
    if (was_finding && !dns_is_conclusive(verdict))
        return false;
    /* Load balancers' addresses rotate and are reused, so one answer can mislead either way. */
    bool changes = was_finding ? verdict->outcome != name->verdict.outcome : is_finding;
    if (needs_two && changes && !is_second && !name->leads_here) {
        name->unconfirmed = verdict->outcome;
        return true;
    }
    set_verdict(name, *verdict);
    if (dns_is_conclusive(verdict))
        name->is_reported = is_finding;
    history->has_reported |= is_finding;
    return false;
}

struct dns_result dns_history_result(struct arena *arena, const struct dns_history *history,
                                     const struct service *service)
{
    struct dns_result result = {0};
    if (!history || !is_current(arena, history, service, dns_names_of(arena, service).checked))
        return result;
    for (unsigned i = 0; i < history->count; i++) {
        const struct name_history *name = &history->names[i];
        struct dns_verdict verdict = name->verdict;
        verdict.name = arena_strdup(arena, verdict.name);
        verdict.answer = arena_strdup(arena, verdict.answer);
        verdict.other = arena_strdup(arena, verdict.other);
        *LIST_PUSH(arena, &result.verdicts) = verdict;
        /* An alert that an earlier process raised may be about any of the names. */
        result.may_be_broken |=
            history->has_reported ? name->is_reported : !dns_is_conclusive(&verdict);
    }
    return result;
}
