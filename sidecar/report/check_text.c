/* What `check` prints for a person. */
#include "lbdrift/clock.h"
#include "lbdrift/map.h"
#include "lbdrift/memory.h"
#include "report/findings_text.h"

enum { MOST_SHOWN_IN_FULL = 3, MOST_SERVICES_LISTED = 20 };

/* As in kubectl, the NAMESPACE column is left out when there is only one. */
static size_t first_column(const struct report *report)
{
    return report->namespace ? 1 : 0;
}

static struct table service_table(const struct report *report,
                                  const char *const titles[TABLE_MOST_COLUMNS])
{
    struct table table = {0};
    for (size_t i = first_column(report); i < TABLE_MOST_COLUMNS && titles[i]; i++)
        table.titles[table.count++] = titles[i];
    return table;
}

struct line {
    struct cell cells[TABLE_MOST_COLUMNS];
};

static struct line service_line(const struct assessment *service)
{
    return (struct line){{{service->namespace},
                          {service->name},
                          {state_name(service->state), state_style(service->state)},
                          {service->type},
                          {known_exposure(service)}}};
}

static void print_services(struct page *page, const struct report *report)
{
    struct table table = service_table(
        report, (const char *[]){"NAMESPACE", "NAME", "STATE", "TYPE", "EXPOSURE", NULL});
    for (unsigned i = 0; i < report->services.count; i++)
        table_measure(page, &table,
                      service_line(&report->services.items[i]).cells + first_column(report));
    table_print_header(page, &table);
    for (unsigned i = 0; i < report->services.count; i++)
        table_print_row(page, &table,
                        service_line(&report->services.items[i]).cells + first_column(report));
}

/* The Services that share one reason. */
struct group {
    const char *reason;
    struct strings names;
};

/* NULL if there is nothing to say of the Service. */
typedef const char *reason_fn(struct arena *arena, const struct assessment *service);

static const char *state_reason(struct arena *arena, const struct assessment *service)
{
    (void)arena;
    return service->reason;
}

/* Prints each reason once, for the Services in `state`, or for all with STATES. */
static void print_reasons(struct page *page, const struct report *report, enum state state,
                          reason_fn *reason_of, const char *title)
{
    struct arena *arena = page->arena;
    struct groups LIST_OF(struct group *) groups = {0};
    struct map by_reason = {0};
    for (unsigned i = 0; i < report->services.count; i++) {
        const struct assessment *service = &report->services.items[i];
        const char *reason =
            state == STATES || service->state == state ? reason_of(arena, service) : NULL;
        if (!reason)
            continue;
        struct group *group = map_get(&by_reason, reason);
        if (!group) {
            group = *LIST_PUSH(arena, &groups) = ARENA_NEW(arena, struct group);
            group->reason = reason;
            map_put(&by_reason, reason, group);
        }
        strings_add(arena, &group->names,
                    report->namespace ? service->name
                                      : namespaced_name(arena, service->namespace, service->name));
    }
    map_free(&by_reason);
    if (groups.count)
        page_heading(page, title);
    for (unsigned i = 0; i < groups.count; i++) {
        page_wrap(page, 2, some_names(arena, groups.items[i]->names));
        page_wrap(page, 4, groups.items[i]->reason);
    }
}

struct totals {
    unsigned states[STATES], findings, critical, with_skipped, with_hints;
    unsigned accepted[ACCEPTED_REASONS];
};

static struct totals add_up(struct arena *arena, const struct report *report)
{
    struct totals totals = {.accepted[ACCEPTED_BASELINE] = report->accepted_orphans.count};
    for (unsigned i = 0; i < report->services.count; i++) {
        const struct assessment *service = &report->services.items[i];
        totals.states[service->state]++;
        totals.with_skipped += skipped_checks(arena, service).count > 0;
        totals.with_hints += service->hints.count > 0;
        totals.findings += service->findings.count;
        for (unsigned j = 0; j < service->accepted.count; j++)
            totals.accepted[service->accepted.items[j].reason]++;
        for (unsigned j = 0; j < service->findings.count; j++)
            totals.critical += service->findings.items[j].severity == SEVERITY_CRITICAL;
    }
    return totals;
}

static const char *counted(struct arena *arena, unsigned count, const char *noun)
{
    return arena_printf(arena, "%u %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *services_in_words(struct arena *arena, const struct report *report,
                                     const struct totals *totals)
{
    static const enum state order[] = {STATE_DRIFTED, STATE_UNKNOWN, STATE_PENDING, STATE_IN_SYNC,
                                       STATE_IGNORED};
    if (report->namespace_is_absent)
        return arena_printf(arena, "There is no namespace %s; -A looks at every namespace.",
                            report->namespace);
    if (report->services.count == 0 && report->namespace)
        return arena_printf(arena,
                            "No Service that was looked at in namespace %s asks for a load "
                            "balancer; -A looks at every namespace.",
                            report->namespace);
    if (report->services.count == 0)
        return "No Service that was looked at asks for a load balancer.";

    struct strings parts = {0};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (totals->states[order[i]])
            strings_add(
                arena, &parts,
                arena_printf(arena, "%u %s", totals->states[order[i]], state_name(order[i])));
    return arena_printf(arena, "%s: %s%s.", counted(arena, report->services.count, "Service"),
                        strings_join(arena, parts, ", "),
                        totals->with_skipped
                            ? arena_printf(arena, "; %u with skipped checks", totals->with_skipped)
                            : "");
}

static const char *extras_in_words(struct arena *arena, const struct totals *totals)
{
    static const char *const reasons[ACCEPTED_REASONS] = {"in the baseline", "ignored",
                                                          "overruling an expectation"};
    struct strings accepted = {0};
    for (size_t i = 0; i < ACCEPTED_REASONS; i++)
        if (totals->accepted[i])
            strings_add(arena, &accepted,
                        arena_printf(arena, "%u %s", totals->accepted[i], reasons[i]));
    return arena_printf(
        arena, "%s%s",
        accepted.count ? arena_printf(arena, " Accepted: %s.", strings_join(arena, accepted, ", "))
                       : "",
        totals->with_hints ? arena_printf(arena, " There are hints for %s.",
                                          counted(arena, totals->with_hints, "Service"))
                           : "");
}

static void print_summary(struct page *page, const struct report *report,
                          const struct totals *totals)
{
    struct arena *arena = page->arena;
    struct strings parts = {0};
    const char *findings = counted(arena, totals->findings, "finding");
    if (totals->critical)
        findings = arena_printf(arena, "%s (%u critical)", findings, totals->critical);
    if (totals->findings)
        strings_add(arena, &parts, findings);
    if (report->orphans.count)
        strings_add(arena, &parts, counted(arena, report->orphans.count, "orphan"));

    page_gap(page);
    if (parts.count)
        page_put(page, totals->critical ? STYLE_BAD : STYLE_DOUBT,
                 arena_printf(arena, "%s. ", strings_join(arena, parts, ", ")));
    else if (totals->states[STATE_UNKNOWN] || totals->states[STATE_PENDING])
        page_put(page, STYLE_DOUBT, "Not all could be compared. ");
    else if (report->services.count)
        page_put(page, STYLE_GOOD, "No findings. ");
    page_wrap(page, 0,
              arena_printf(arena, "%s%s", services_in_words(arena, report, totals),
                           extras_in_words(arena, totals)));
}

static void print_scope(struct page *page, const struct report *report)
{
    const struct report_scope *scope = &report->scope;
    const struct pair known[] = {
        {"context ", scope->context},
        {"", report->namespace ? arena_printf(page->arena, "namespace %s", report->namespace)
                               : "all namespaces"},
        {"", scope->cloud},
        {"account ", scope->location.account},
        {"", scope->location.region},
        {"subscription ", scope->location.subscription},
        {"resource group ", scope->location.resource_group},
        {"", clock_format(page->arena, scope->time)},
    };
    struct strings parts = {0};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].value)
            strings_add(page->arena, &parts,
                        arena_printf(page->arena, "%s%s", known[i].key, known[i].value));
    page_wrap(page, 0,
              arena_printf(page->arena, "lbdrift " LBDRIFT_VERSION ": %s",
                           strings_join(page->arena, parts, ", ")));
}

static const char *hints_in_words(struct arena *arena, const struct assessment *service)
{
    return service->hints.count ? strings_join(arena, service->hints, "; ") : NULL;
}

static void print_accepted_orphans(struct page *page, struct orphans orphans)
{
    if (orphans.count)
        page_heading(page, "Orphans in the baseline");
    for (unsigned i = 0; i < orphans.count; i++)
        page_wrap(page, 2, orphans.items[i].id);
}

static void print_next_command(struct page *page, const struct report *report)
{
    const struct assessment *service = worst_service(report);
    for (unsigned i = 0; !service && i < report->services.count; i++)
        if (report->services.items[i].hints.count)
            service = &report->services.items[i];
    if (!service) {
        page_wrap(page, 0, "For every detail, add -o wide.");
        return;
    }
    page_put(page, STYLE_PLAIN, "For every detail, add -o wide. For one Service:");
    page_end_line(page);
    page_command(page, 0,
                 arena_printf(page->arena, "lbdrift explain -n %s %s%s", service->namespace,
                              service->name, report->explain_flags ? report->explain_flags : ""));
}

void report_print_table(FILE *out, const struct report *report)
{
    struct page page = page_open(out);
    struct totals totals = add_up(page.arena, report);
    unsigned lines = count_finding_lines(page.arena, report);
    bool lists_services =
        report->wide || (!lines && report->services.count <= MOST_SERVICES_LISTED);
    print_scope(&page, report);
    if (lists_services && report->services.count)
        print_services(&page, report);
    if (lines)
        print_finding_lines(&page, report);
    if (report->wide || lines <= MOST_SHOWN_IN_FULL)
        print_findings_in_full(&page, report);
    print_reasons(&page, report, STATE_UNKNOWN, state_reason, "Unknown");
    print_reasons(&page, report, STATE_DRIFTED, state_reason, "Drifted, and compared only in part");
    print_reasons(&page, report, STATE_PENDING, state_reason, "Pending");
    /* In a long list of findings, the summary alone counts these. */
    if (report->wide || lines <= MOST_SHOWN_IN_FULL) {
        print_reasons(&page, report, STATES, skipped_in_words, "Skipped checks");
        print_reasons(&page, report, STATE_IGNORED, state_reason, "Ignored");
    }
    if (report->wide) {
        print_reasons(&page, report, STATES, accepted_in_words, "Accepted");
        print_accepted_orphans(&page, report->accepted_orphans);
        print_reasons(&page, report, STATES, hints_in_words, "Hints");
    }
    if (report->unread) {
        page_gap(&page);
        page_wrap(&page, 0, report->unread);
    }
    print_summary(&page, report, &totals);
    if (!report->wide &&
        (lines || totals.with_hints || (!lists_services && report->services.count)))
        print_next_command(&page, report);
    page_close(&page);
}
