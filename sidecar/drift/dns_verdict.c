#include "drift/dns_verdict.h"

#include <math.h>
#include <string.h>

#include "lbdrift/ranges.h"

enum {
    GRACE_PERIODS = 10, /* by default more than the 15 minutes that Route 53's NXDOMAIN is cached */
    EXTERNAL_DNS_INTERVAL = 60,
    MOST_ADDRESSES_SHOWN = 4,
};

void dns_target_add(struct arena *arena, struct dns_target *target, struct strings addresses)
{
    for (unsigned i = 0; i < addresses.count; i++) {
        const char *address = text_lower(arena, addresses.items[i]);
        strings_add_once(arena, range_family(address) ? &target->ips : &target->hosts,
                         address_canonical(arena, address));
    }
}

static const char *first_common(struct strings a, struct strings b)
{
    for (unsigned i = 0; i < a.count; i++)
        if (strings_have(b, a.items[i]))
            return a.items[i];
    return NULL;
}

/* A cloud also publishes a host name with labels in front, such as "dualstack." or a zone. */
static bool is_at_or_under(const char *name, const char *host)
{
    if (!text_ends(name, host))
        return false;
    size_t front = strlen(name) - strlen(host);
    return !front || name[front - 1] == '.';
}

bool dns_leads_to(const struct dns_answer *answer, const struct dns_target *target)
{
    for (unsigned i = 0; i < answer->cnames.count; i++)
        for (unsigned j = 0; j < target->hosts.count; j++)
            if (is_at_or_under(answer->cnames.items[i], target->hosts.items[j]))
                return true;
    return first_common(answer->addresses, target->ips);
}

bool dns_own_targets(struct arena *arena, const struct service *service, const struct lb *have,
                     struct dns_target *own, struct dns_targets *duplicates)
{
    struct dns_target status = {0};
    enum exposure exposure_if_unread = EXPOSURE_UNKNOWN;
    *own = (struct dns_target){0};
    *duplicates = (struct dns_targets){0};
    if (have->existence != EXISTENCE_PRESENT || !service->addresses.count)
        return false;
    dns_target_add(arena, &status, service->addresses);
    dns_target_add(arena, own, service->addresses);
    for (unsigned i = 0; i < have->destinations.count; i++) {
        const struct destination *destination = &have->destinations.items[i];
        struct dns_target target = {.label = arena_strdup(arena, destination->name)};
        dns_target_add(arena, &target, destination->addresses);
        if (first_common(target.hosts, status.hosts) || first_common(target.ips, status.ips)) {
            dns_target_add(arena, own, destination->addresses);
            own->exposure =
                own->exposure == EXPOSURE_PUBLIC ? own->exposure : destination->exposure;
        } else if (destination->addresses.count) {
            *LIST_PUSH(arena, duplicates) = target;
        } else {
            exposure_if_unread = destination->exposure;
        }
    }
    /* Where the cloud's address could not be read, the status is taken at its word. */
    if (own->exposure == EXPOSURE_UNKNOWN)
        own->exposure = exposure_if_unread;
    return own->exposure != EXPOSURE_UNKNOWN;
}

struct dns_answer dns_answers_merge(struct arena *arena, const struct dns_answer *a,
                                    const struct dns_answer *aaaa)
{
    if (a->failure || aaaa->failure)
        return a->failure ? *a : *aaaa;
    struct dns_answer both = {.nxdomain = a->nxdomain && !aaaa->addresses.count,
                              .cnames = a->cnames.count ? a->cnames : aaaa->cnames,
                              .ttl = fmax(a->ttl, aaaa->ttl)};
    for (unsigned i = 0; i < a->addresses.count; i++)
        strings_add(arena, &both.addresses, a->addresses.items[i]);
    for (unsigned i = 0; i < aaaa->addresses.count; i++)
        strings_add(arena, &both.addresses, aaaa->addresses.items[i]);
    return both;
}

static const char *end_of_chain(const struct dns_answer *answer)
{
    return answer->cnames.count ? answer->cnames.items[answer->cnames.count - 1] : NULL;
}

static const char *answer_in_words(struct arena *arena, const struct dns_answer *answer)
{
    if (answer->failure)
        return arena_printf(arena, "could not be looked up (%s)", answer->failure);
    const char *end = end_of_chain(answer);
    const char *nothing = answer->nxdomain ? "does not exist (NXDOMAIN)" : "has no address";
    struct strings shown = answer->addresses;
    if (end && shown.count)
        return arena_printf(arena, "is a CNAME for %s", end);
    if (!shown.count)
        return end ? arena_printf(arena, "is a CNAME for %s, which %s", end, nothing) : nothing;
    shown.count = shown.count < MOST_ADDRESSES_SHOWN ? shown.count : MOST_ADDRESSES_SHOWN;
    return arena_printf(arena, "resolves to %s%s", strings_join(arena, shown, ", "),
                        shown.count < answer->addresses.count ? " and more" : "");
}

static const char *first_reached(const struct dns_answer *answer, struct dns_targets targets)
{
    for (unsigned i = 0; i < targets.count; i++)
        if (dns_leads_to(answer, &targets.items[i]))
            return targets.items[i].label;
    return NULL;
}

/* Several Services can share an address. One of them that has a reason to get the name is enough.
 */
static enum dns_outcome judge_other_services(const struct dns_evidence *evidence,
                                             const char **other)
{
    enum dns_outcome outcome = DNS_TO_UNKNOWN;
    for (unsigned i = 0; i < evidence->other_services.count; i++) {
        const struct dns_target *target = &evidence->other_services.items[i];
        if (!dns_leads_to(&evidence->answer, target))
            continue;
        bool is_listed = strings_have(target->listed, evidence->name);
        if (is_listed || target->exposure != evidence->own.exposure) {
            *other = target->label;
            return is_listed ? DNS_SHARED : DNS_SPLIT_HORIZON;
        }
        *other = text_first(*other, target->label);
        outcome = DNS_TO_OTHER_SERVICE;
    }
    return outcome;
}

static enum dns_outcome judge_elsewhere(const struct dns_evidence *evidence, const char **other)
{
    const struct dns_answer *answer = &evidence->answer;
    *other = first_reached(answer, evidence->duplicates);
    if (*other)
        return DNS_TO_DUPLICATE;
    *other = first_reached(answer, evidence->orphans);
    if (*other)
        return DNS_TO_ORPHAN;
    enum dns_outcome outcome = judge_other_services(evidence, other);
    if (outcome != DNS_TO_UNKNOWN)
        return outcome;
    if (evidence->ends_at_balancer)
        return DNS_TO_OTHER_BALANCER;
    *other = first_common(answer->addresses, evidence->former_ips);
    if (*other)
        return DNS_TO_FORMER_ADDRESS;
    return evidence->proxied ? DNS_PROXIED : DNS_TO_UNKNOWN;
}

static enum dns_outcome find_outcome(const struct dns_evidence *evidence, const char **other)
{
    const struct dns_answer *answer = &evidence->answer;
    if (answer->failure)
        return DNS_RESOLVER_FAILED;
    if (dns_leads_to(answer, &evidence->own))
        return DNS_LEADS_HERE;
    if (evidence->own_failure || !evidence->own.ips.count) {
        *other = evidence->own.hosts.count ? evidence->own.hosts.items[0] : NULL;
        return DNS_BALANCER_UNRESOLVED;
    }
    if (answer->nxdomain && evidence->ends_at_balancer)
        return DNS_DANGLING;
    if (answer->addresses.count)
        return judge_elsewhere(evidence, other);
    /* A private zone is invisible from outside, and from inside it hides the public one. */
    *other = evidence->working_sibling;
    return *other || evidence->led_here_before ? DNS_MISSING : DNS_NOT_VISIBLE;
}

struct dns_verdict dns_judge(struct arena *arena, const struct dns_evidence *evidence)
{
    struct dns_verdict verdict = {.name = evidence->name,
                                  .answer = answer_in_words(arena, &evidence->answer),
                                  .led_here_before = evidence->led_here_before};
    verdict.outcome = find_outcome(evidence, &verdict.other);
    verdict.incomplete = evidence->others_incomplete && verdict.outcome >= DNS_TO_OTHER_BALANCER &&
                         !dns_is_finding(&verdict);
    double wait = fmax(GRACE_PERIODS * evidence->grace,
                       fmax(evidence->ttl, evidence->answer.ttl) + EXTERNAL_DNS_INTERVAL);
    verdict.too_early = dns_is_finding(&verdict) && evidence->grace > 0 && evidence->age < wait;
    return verdict;
}

bool dns_is_finding(const struct dns_verdict *verdict)
{
    switch (verdict->outcome) {
    case DNS_DANGLING:
    case DNS_MISSING:
    case DNS_TO_DUPLICATE:
    case DNS_TO_ORPHAN:
    case DNS_TO_OTHER_SERVICE:
    case DNS_TO_FORMER_ADDRESS:
        return !verdict->too_early;
    default:
        return false;
    }
}

bool dns_is_conclusive(const struct dns_verdict *verdict)
{
    enum dns_outcome outcome = verdict->outcome;
    return outcome != DNS_NOT_ASKED && outcome != DNS_RESOLVER_FAILED &&
           outcome != DNS_BALANCER_UNRESOLVED && outcome != DNS_NOT_VISIBLE &&
           !verdict->incomplete && !verdict->too_early;
}

enum severity dns_severity(const struct dns_verdict *verdict)
{
    if (verdict->outcome == DNS_MISSING || verdict->outcome == DNS_TO_OTHER_SERVICE)
        return verdict->led_here_before ? SEVERITY_CRITICAL : SEVERITY_WARNING;
    return verdict->outcome == DNS_TO_DUPLICATE ? SEVERITY_WARNING : SEVERITY_CRITICAL;
}
