#include "drift/path.h"

#include "drift/compare.h"
#include "drift/dns_finding.h"

enum { MOST_PARTS = 4 };

const char *hop_name(enum hop hop)
{
    static const char *const names[HOPS] = {[HOP_NAME] = "name",
                                            [HOP_ADDRESS] = "address",
                                            [HOP_LB_FIREWALL] = "load balancer's firewall",
                                            [HOP_LISTENER] = "listener",
                                            [HOP_TARGETS] = "targets",
                                            [HOP_NODE_FIREWALL] = "Nodes' firewall",
                                            [HOP_ENDPOINTS] = "ready endpoints"};
    return names[hop];
}

static const char *summary(struct arena *arena, struct strings parts, const char *separator)
{
    unsigned count = parts.count;
    parts.count = count < MOST_PARTS ? count : MOST_PARTS;
    const char *text = count ? strings_join(arena, parts, separator) : NULL;
    return count > parts.count
               ? arena_printf(arena, "%s%sand %u more", text, separator, count - parts.count)
               : text;
}

/* With `whole_only`, the fields of single ports are left out. */
static const char *observed(struct arena *arena, const struct lb *have, enum check check,
                            bool whole_only)
{
    struct strings parts = {0};
    for (unsigned i = 0; i < have->fields.count; i++) {
        const struct field *field = have->fields.items[i];
        if (field->check != check || (whole_only && field->scope))
            continue;
        const char *label = field_label(arena, field), *text = field_text(arena, field);
        strings_add(arena, &parts, label ? arena_printf(arena, "%s %s", label, text) : text);
    }
    return summary(arena, parts, "; ");
}

static const char *count_text(struct arena *arena, int count, const char *what)
{
    return count == COUNT_UNKNOWN ? "" : arena_printf(arena, ", %d %s", count, what);
}

static const char *targets_text(struct arena *arena, struct target_counts targets)
{
    struct strings parts = {0};
    for (unsigned i = 0; i < targets.count; i++) {
        const struct target_count *count = &targets.items[i];
        strings_add_once(arena, &parts,
                         arena_printf(arena, "%s%s%d registered%s%s",
                                      count->scope ? count->scope : "", count->scope ? ": " : "",
                                      count->registered,
                                      count_text(arena, count->healthy, "healthy"),
                                      count_text(arena, count->expected, "expected")));
    }
    return summary(arena, parts, "; ");
}

static const char *why_not_known(const struct evidence *evidence, const enum verdict *verdicts,
                                 enum check check)
{
    const struct backends *backends = evidence->comparison->backends;
    enum verdict verdict = verdicts[check];
    if (verdict == VERDICT_SKIPPED)
        return "(skipped)";
    if (verdict == VERDICT_SUPPRESSED)
        return CHECK_BIT(check) & TRAFFIC_CHECKS && backends &&
                       !endpoints_ready(backends->endpoints)
                   ? "(not checked without a ready endpoint)"
                   : "(not checked)";
    if (verdict != VERDICT_SAME)
        return "(not read)";
    return evidence->comparison->have.traffic.unsettled & CHECK_BIT(check)
               ? "(not checked without a target in use)"
               : "nothing in the way";
}

static const char *hop_text(struct arena *arena, const struct evidence *evidence,
                            const struct assessment *assessment, enum hop hop)
{
    const struct comparison *comparison = evidence->comparison;
    const struct lb *have = &comparison->have;
    const enum verdict *verdicts = assessment->verdicts;
    switch (hop) {
    case HOP_NAME:
        return summary(arena, dns_names_in_words(arena, evidence), "; ");
    case HOP_ADDRESS:
        return text_first(summary(arena, comparison->annotations->service->addresses, ", "),
                          "none in the Service's status");
    case HOP_LB_FIREWALL:
        return text_first(observed(arena, have, CHECK_SOURCE_RANGES, false),
                          why_not_known(evidence, verdicts, CHECK_SOURCE_RANGES));
    case HOP_LISTENER:
        return text_first(observed(arena, have, CHECK_LISTENERS, true),
                          why_not_known(evidence, verdicts, CHECK_LISTENERS));
    case HOP_TARGETS:
        return text_first(targets_text(arena, have->traffic.targets),
                          why_not_known(evidence, verdicts, CHECK_TARGETS));
    case HOP_NODE_FIREWALL:
        return text_first(summary(arena, have->traffic.node_firewalls, ", "),
                          why_not_known(evidence, verdicts, CHECK_NETWORK_PATH));
    case HOP_ENDPOINTS:
        return comparison->backends ? arena_printf(arena, "%u of %u",
                                                   endpoints_ready(comparison->backends->endpoints),
                                                   comparison->backends->endpoints.count)
                                    : "(not read)";
    case HOPS:
        break;
    }
    return NULL;
}

static bool is_reported(const struct assessment *assessment, enum check check)
{
    return assessment->verdicts[check] == VERDICT_DIFFERS;
}

/* The hop at which a difference loses traffic, or HOPS. Wider ranges, say, lose none. */
static enum hop hop_of_difference(const struct difference *difference)
{
    switch (difference->want->check) {
    case CHECK_ADDRESS:
        return difference->critical ? HOP_ADDRESS : HOPS;
    case CHECK_SOURCE_RANGES:
        return difference->lacking ? HOP_LB_FIREWALL : HOPS;
    case CHECK_LISTENERS:
    case CHECK_TLS:
    case CHECK_PROXY_PROTOCOL:
        return difference->critical ? HOP_LISTENER : HOPS;
    default:
        return HOPS;
    }
}

/* `broken` has a place for each hop, and one for HOPS. */
static void find_broken(struct arena *arena, const struct evidence *evidence,
                        const struct assessment *assessment, enum check *broken)
{
    const struct comparison *comparison = evidence->comparison;
    struct differences differences = lb_compare(arena, &comparison->want, &comparison->have);
    for (unsigned i = 0; i < differences.count; i++)
        if (is_reported(assessment, differences.items[i].want->check))
            broken[hop_of_difference(&differences.items[i])] = differences.items[i].want->check;
    for (unsigned i = 0; i < comparison->have.traffic.faults.count; i++) {
        const struct traffic_fault *fault = &comparison->have.traffic.faults.items[i];
        if (fault->severity == SEVERITY_CRITICAL && is_reported(assessment, fault->check))
            broken[fault->hop] = fault->check;
    }
    if (is_reported(assessment, CHECK_DNS) && dns_loses_traffic(evidence))
        broken[HOP_NAME] = CHECK_DNS;
    if (is_reported(assessment, CHECK_MISSING))
        broken[HOP_ADDRESS] = CHECK_MISSING;
    if (is_reported(assessment, CHECK_NOT_PROVISIONED))
        broken[HOP_ADDRESS] = CHECK_NOT_PROVISIONED;
}

/* A warning loses no traffic, so it must not draw the mark away from a later hop that does. */
static const char *with_warning(struct arena *arena, const struct evidence *evidence,
                                const struct assessment *assessment, enum hop hop, const char *text)
{
    struct traffic_faults faults = evidence->comparison->have.traffic.faults;
    for (unsigned i = 0; i < faults.count; i++)
        if (faults.items[i].hop == hop && is_reported(assessment, faults.items[i].check))
            return arena_printf(arena, "%s (see %s)", text, check_id(faults.items[i].check));
    return text;
}

struct path assess_path(struct arena *arena, const struct evidence *evidence,
                        const struct assessment *assessment)
{
    struct path path = {0};
    const struct comparison *comparison = evidence->comparison;
    if (assessment->state == STATE_IGNORED || comparison->annotations->service->deleted_at > 0)
        return path;
    enum check broken[HOPS + 1] = {0};
    find_broken(arena, evidence, assessment, broken);
    for (enum hop hop = HOP_NAME; hop < HOPS; hop++) {
        const char *text = hop_text(arena, evidence, assessment, hop);
        bool has_no_pod = hop == HOP_ENDPOINTS && comparison->backends &&
                          !endpoints_ready(comparison->backends->endpoints);
        if (text && broken[hop] == CHECK_NONE)
            text = with_warning(arena, evidence, assessment, hop, text);
        if (text)
            *LIST_PUSH(arena, &path) =
                (struct path_hop){hop, text, broken[hop] != CHECK_NONE || has_no_pod, broken[hop]};
    }
    return path;
}
