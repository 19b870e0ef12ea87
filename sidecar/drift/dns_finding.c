#include "drift/dns_finding.h"

#include "drift/finding_builder.h"

enum { MOST_NAMES_SHOWN = 6 };

#define NOT_OWNED "external-dns never changes a record that it does not own"

bool dns_is_ignored(const struct policy *policy)
{
    return policy->ignore_all || policy->ignored_checks & CHECK_BIT(CHECK_DNS);
}

static const char *actual_of(struct arena *arena, const struct dns_verdict *verdict)
{
    const char *said = arena_printf(arena, "%s %s", verdict->name, verdict->answer);
    switch (verdict->outcome) {
    case DNS_TO_DUPLICATE:
        return arena_printf(arena, "%s (the duplicate load balancer %s)", said, verdict->other);
    case DNS_TO_ORPHAN:
        return arena_printf(arena, "%s (the orphaned %s)", said, verdict->other);
    case DNS_TO_OTHER_SERVICE:
    case DNS_SHARED:
    case DNS_SPLIT_HORIZON:
        return arena_printf(arena, "%s (the load balancer of %s)", said, verdict->other);
    default:
        return said;
    }
}

static const char *why_missing(struct arena *arena, const struct dns_verdict *verdict)
{
    if (verdict->led_here_before)
        return arena_printf(arena,
                            "%s led to this Service earlier, so its record was deleted, is an "
                            "alias for a deleted load balancer, or is now hidden by a private zone",
                            verdict->name);
    return arena_printf(arena,
                        "the resolver sees the zone, as %s leads to its load balancer; "
                        "external-dns may read the other annotation prefix, filter the name out, "
                        "or not own an old record",
                        verdict->other);
}

static const char *cause_of(struct arena *arena, const struct dns_verdict *verdict)
{
    switch (verdict->outcome) {
    case DNS_MISSING:
        return why_missing(arena, verdict);
    case DNS_DANGLING:
        return "the record names a load balancer or a DNS label that is gone; one likely reason is "
               "that " NOT_OWNED;
    case DNS_TO_OTHER_SERVICE:
        return arena_printf(arena,
                            "%s does not list %s, though a proxy there may still forward it; the "
                            "name may have no record of its own, or an old one, and " NOT_OWNED,
                            verdict->other, verdict->name);
    case DNS_TO_FORMER_ADDRESS:
        return arena_printf(
            arena, "%s was this Service's address earlier; one likely reason is that " NOT_OWNED,
            verdict->other);
    default:
        return "the record has not moved to the load balancer in use; one likely reason is "
               "that " NOT_OWNED;
    }
}

static struct fix fix_for(struct arena *arena, const struct dns_verdict *verdict,
                          const char *address)
{
    if (verdict->outcome == DNS_MISSING)
        return fix_or(arena,
                      fix_text(arena,
                               "find in external-dns's log why it does not write the record, and "
                               "correct its annotation prefix, its filters or the record's owner"),
                      "point %s at %s in the DNS zone yourself", verdict->name, address);
    struct fix fix = fix_text(arena, "point %s at %s in the DNS zone", verdict->name, address);
    if (verdict->outcome == DNS_TO_DUPLICATE || verdict->outcome == DNS_TO_ORPHAN)
        fix = fix_warn(arena, fix,
                       "the record must move, and its TTL pass, before the old load balancer is "
                       "deleted");
    if (verdict->outcome == DNS_TO_OTHER_SERVICE)
        fix = fix_or(arena, fix, "if %s is meant to get %s, move the name to its annotation",
                     verdict->other, verdict->name);
    return fix;
}

/* NULL if there is nothing to say. */
static const char *hint_for(struct arena *arena, const struct dns_verdict *verdict)
{
    static const char *const remarks[DNS_TO_UNKNOWN + 1] = {
        [DNS_RESOLVER_FAILED] = "so it is not checked",
        [DNS_NOT_VISIBLE] = "but it may be in a zone that this resolver does not see",
        [DNS_SHARED] = "and that Service lists the name too",
        [DNS_SPLIT_HORIZON] = "which has the other exposure, so another zone may hold its record",
        [DNS_TO_OTHER_BALANCER] = "which is another load balancer than this Service's",
        [DNS_TO_UNKNOWN] =
            "which is not known as this Service's, but may be a proxy in front of it",
    };
    const char *remark = remarks[verdict->outcome];
    if (verdict->outcome == DNS_NOT_ASKED)
        return arena_printf(arena,
                            "%s has not been looked up, as the Service or its load balancer "
                            "is new or has just changed",
                            verdict->name);
    if (verdict->too_early)
        remark = "but the Service changed lately, so external-dns and caches may be catching up";
    if (verdict->outcome == DNS_BALANCER_UNRESOLVED)
        remark = arena_printf(arena,
                              "but the load balancer's own name %s has no address here: it is too "
                              "new, or the resolver cannot reach it",
                              verdict->other);
    return remark ? arena_printf(arena, "%s, %s", actual_of(arena, verdict), remark) : NULL;
}

static struct dns_verdict verdict_on(const struct evidence *evidence, const char *name)
{
    for (unsigned i = 0; i < evidence->dns.verdicts.count; i++)
        if (text_is(evidence->dns.verdicts.items[i].name, name))
            return evidence->dns.verdicts.items[i];
    return (struct dns_verdict){.name = name};
}

static bool is_judged(struct arena *arena, const struct evidence *evidence)
{
    struct dns_target own;
    struct dns_targets duplicates;
    return !dns_is_ignored(&evidence->declared->policy) &&
           dns_own_targets(arena, evidence->comparison->annotations->service,
                           &evidence->comparison->have, &own, &duplicates);
}

struct outcome check_dns(struct arena *arena, const struct evidence *evidence,
                         struct strings *hints)
{
    const struct service *service = evidence->comparison->annotations->service;
    struct dns_names names = dns_names_of(arena, service);
    if (!names.checked.count)
        return (struct outcome){VERDICT_SAME};
    if (evidence->comparison->have.existence == EXISTENCE_UNKNOWN)
        return (struct outcome){VERDICT_INCONCLUSIVE};
    if (!is_judged(arena, evidence))
        return (struct outcome){VERDICT_SUPPRESSED};

    const char *address = service->addresses.items[0];
    struct finding_builder builder = {0};
    enum severity severity = SEVERITY_WARNING;
    unsigned hinted = 0;
    for (unsigned i = 0; i < names.checked.count; i++) {
        struct dns_verdict verdict = verdict_on(evidence, names.checked.items[i]);
        const char *hint = hint_for(arena, &verdict);
        if (hint && hinted++ < MOST_NAMES_SHOWN)
            strings_add(arena, hints, hint);
        if (!dns_is_finding(&verdict))
            continue;
        if (dns_severity(&verdict) == SEVERITY_CRITICAL)
            severity = SEVERITY_CRITICAL;
        finding_builder_add(
            arena, &builder,
            (struct finding_part){
                .expected = arena_printf(arena, "%s leads to %s", verdict.name, address),
                .actual = actual_of(arena, &verdict),
                .source = arena_printf(arena, "annotation %s", names.key),
                .cause = cause_of(arena, &verdict),
                .fix = builder.count < MOST_NAMES_SHOWN ? fix_for(arena, &verdict, address)
                                                        : (struct fix){0},
            });
    }
    if (hinted > MOST_NAMES_SHOWN)
        strings_add(arena, hints,
                    arena_printf(arena, "%u more of its host names are not known to lead to it",
                                 hinted - MOST_NAMES_SHOWN));
    if (builder.count)
        return (struct outcome){VERDICT_DIFFERS, finding_builder_finish(arena, &builder, evidence,
                                                                        CHECK_DNS, severity)};
    bool is_open = evidence->dns.may_be_broken || !evidence->dns.verdicts.count;
    return (struct outcome){is_open ? VERDICT_INCONCLUSIVE : VERDICT_SAME};
}

bool dns_loses_traffic(const struct evidence *evidence)
{
    for (unsigned i = 0; i < evidence->dns.verdicts.count; i++) {
        const struct dns_verdict *verdict = &evidence->dns.verdicts.items[i];
        if (dns_is_finding(verdict) && verdict->outcome != DNS_TO_DUPLICATE)
            return true;
    }
    return false;
}

struct strings dns_names_in_words(struct arena *arena, const struct evidence *evidence)
{
    struct dns_names names = dns_names_of(arena, evidence->comparison->annotations->service);
    bool judged = is_judged(arena, evidence);
    struct strings texts = {0}, others = {0};
    for (unsigned i = 0; i < names.listed.count; i++) {
        struct dns_verdict verdict = verdict_on(evidence, names.listed.items[i]);
        if (!judged || verdict.outcome == DNS_NOT_ASKED)
            strings_add(arena, &others, arena_printf(arena, "%s (not checked)", verdict.name));
        else if (verdict.outcome == DNS_LEADS_HERE)
            strings_add(arena, &others, verdict.name);
        else
            strings_add(arena, dns_is_finding(&verdict) ? &texts : &others,
                        actual_of(arena, &verdict));
    }
    for (unsigned i = 0; i < others.count; i++)
        strings_add(arena, &texts, others.items[i]);
    return texts;
}
