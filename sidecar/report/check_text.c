/* What `check` prints for a person. */
#include "drift/advice.h"
#include "lbdrift/map.h"
#include "lbdrift/memory.h"
#include "report/parts.h"

enum { MOST_NAMES_PER_REASON = 20 };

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

static struct line finding_line(const struct assessment *service, unsigned index)
{
    const struct finding *finding = &service->findings.items[index];
    return (struct line){{{service->namespace},
                          {service->name, STYLE_BOLD},
                          {severity_name(finding->severity), severity_style(finding->severity)},
                          {check_id(finding->check), STYLE_BOLD},
                          {finding->expected},
                          {finding->actual}}};
}

/* `*last` is the finding that was printed before, or NULL. */
static void print_findings_of(struct page *page, const struct report *report,
                              const struct table *table, const struct assessment *service,
                              const struct finding **last)
{
    if (*last)
        page_gap(page);
    for (unsigned i = 0; i < service->findings.count; i++) {
        const struct finding *finding = &service->findings.items[i];
        table_print_row(page, table, finding_line(service, i).cells + first_column(report));
        print_finding(page, finding, *last, table->count == table->rigid);
        *last = finding;
    }
}

/* A Service's findings stay together, as they often share a cause. */
static void print_findings(struct page *page, const struct report *report)
{
    struct table table = service_table(
        report, (const char *[]){"NAMESPACE", "NAME", "SEVERITY", "CHECK", "EXPECTED", "ACTUAL"});
    table.rigid = table.count - 2;
    for (unsigned i = 0; i < report->services.count; i++) {
        const struct assessment *service = &report->services.items[i];
        for (unsigned j = 0; j < service->findings.count; j++)
            table_measure(page, &table, finding_line(service, j).cells + first_column(report));
    }
    if (!table_fits(page, &table))
        table.count = table.rigid; /* the values go below */
    table_print_header(page, &table);

    const struct finding *last = NULL;
    for (int severity = SEVERITY_CRITICAL; severity >= SEVERITY_WARNING; severity--) {
        for (unsigned i = 0; i < report->services.count; i++) {
            const struct assessment *service = &report->services.items[i];
            if (service->findings.count && (int)service->findings.items[0].severity == severity)
                print_findings_of(page, report, &table, service, &last);
        }
    }
}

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

static struct line orphan_line(struct arena *arena, const struct orphan *orphan)
{
    return (struct line){
        {{orphan->name, STYLE_DOUBT}, {orphan->kind}, {orphan_owner(arena, orphan)}}};
}

static void print_orphans(struct page *page, struct orphans orphans)
{
    struct table table = {.count = 3, .titles = {"ORPHAN", "KIND", "MADE FOR"}, .rigid = 1};
    for (unsigned i = 0; i < orphans.count; i++)
        table_measure(page, &table, orphan_line(page->arena, &orphans.items[i]).cells);
    table_print_header(page, &table);
    for (unsigned i = 0; i < orphans.count; i++) {
        const struct orphan *orphan = &orphans.items[i];
        table_print_row(page, &table, orphan_line(page->arena, orphan).cells);
        print_detail(page, "id", text_is(orphan->id, orphan->name) ? NULL : orphan->id);
        print_fix(page, advice_for(page->arena, orphan->fix, NULL));
    }
}

/* The Services that share one reason. */
struct group {
    const char *reason;
    struct strings names;
};

static const char *reason_of(struct arena *arena, const struct assessment *service,
                             enum state state)
{
    if (state == STATES)
        return skipped_in_words(arena, service);
    return service->state == state ? service->reason : NULL;
}

static void print_group(struct page *page, const struct group *group)
{
    struct strings shown = group->names;
    if (shown.count > MOST_NAMES_PER_REASON)
        shown.count = MOST_NAMES_PER_REASON;
    const char *names = strings_join(page->arena, shown, ", ");
    if (shown.count < group->names.count)
        names =
            arena_printf(page->arena, "%s and %u more", names, group->names.count - shown.count);
    page_wrap(page, 2, names);
    page_wrap(page, 4, group->reason);
}

/* Prints why Services are in `state`, each reason once. If `state` is STATES, it prints why checks
 * were skipped. */
static void print_reasons(struct page *page, const struct report *report, enum state state,
                          const char *title)
{
    struct arena *arena = page->arena;
    struct groups LIST_OF(struct group *) groups = {0};
    struct map by_reason = {0};
    for (unsigned i = 0; i < report->services.count; i++) {
        const struct assessment *service = &report->services.items[i];
        const char *reason = reason_of(arena, service, state);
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
    for (unsigned i = 0; i < groups.count; i++)
        print_group(page, groups.items[i]);
}

struct totals {
    unsigned states[STATES], findings, critical, with_skipped, with_hints;
};

static struct totals add_up(struct arena *arena, const struct report *report)
{
    struct totals totals = {0};
    for (unsigned i = 0; i < report->services.count; i++) {
        const struct assessment *service = &report->services.items[i];
        totals.states[service->state]++;
        totals.with_skipped += skipped_checks(arena, service).count > 0;
        totals.with_hints += service->hints.count > 0;
        totals.findings += service->findings.count;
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
    page_wrap(page, 0, services_in_words(arena, report, totals));
}

void report_print_table(FILE *out, const struct report *report)
{
    struct page page = page_open(out);
    struct totals totals = add_up(page.arena, report);
    if (totals.findings)
        print_findings(&page, report);
    else if (report->services.count)
        print_services(&page, report);
    if (report->orphans.count)
        print_orphans(&page, report->orphans);
    print_reasons(&page, report, STATE_UNKNOWN, "Unknown");
    print_reasons(&page, report, STATE_DRIFTED, "Drifted, and compared only in part");
    print_reasons(&page, report, STATE_PENDING, "Pending");
    print_reasons(&page, report, STATES, "Skipped checks");
    print_reasons(&page, report, STATE_IGNORED, "Ignored");
    if (totals.with_hints) {
        page_gap(&page);
        page_wrap(&page, 0,
                  arena_printf(page.arena,
                               "There are hints for %s, which lbdrift explain and -o json show.",
                               counted(page.arena, totals.with_hints, "Service")));
    }
    print_summary(&page, report, &totals);
    page_close(&page);
}
