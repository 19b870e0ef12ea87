#include "report/findings_text.h"

#include "drift/advice.h"
#include "lbdrift/map.h"

struct line {
    const struct assessment *service;
    const struct finding *finding;
    struct strings others; /* the further Services that the same rule or route cuts off */
};
struct lines LIST_OF(struct line *);

static const char *name_of(struct arena *arena, const struct report *report,
                           const struct assessment *service)
{
    return report->namespace ? service->name
                             : namespaced_name(arena, service->namespace, service->name);
}

static struct lines lines_of(struct arena *arena, const struct report *report, bool merges)
{
    struct lines lines = {0};
    struct map shared = {0};
    for (int severity = SEVERITY_CRITICAL; severity >= SEVERITY_WARNING; severity--) {
        for (unsigned i = 0; i < report->services.count; i++) {
            const struct assessment *service = &report->services.items[i];
            for (unsigned j = 0; j < service->findings.count; j++) {
                const struct finding *finding = &service->findings.items[j];
                if ((int)finding->severity != severity)
                    continue;
                const char *key = merges && finding->shared_by
                                      ? arena_printf(arena, "%d %d %s", severity, finding->check,
                                                     finding->shared_by)
                                      : NULL;
                struct line *line = key ? map_get(&shared, key) : NULL;
                if (line) {
                    strings_add(arena, &line->others, name_of(arena, report, service));
                    continue;
                }
                line = *LIST_PUSH(arena, &lines) = ARENA_NEW(arena, struct line);
                *line = (struct line){service, finding};
                if (key)
                    map_put(&shared, key, line);
            }
        }
    }
    map_free(&shared);
    return lines;
}

unsigned count_finding_lines(struct arena *arena, const struct report *report)
{
    return lines_of(arena, report, true).count + report->orphans.count;
}

const struct assessment *worst_service(const struct report *report)
{
    const struct assessment *worst = NULL;
    for (unsigned i = 0; i < report->services.count; i++) {
        const struct assessment *service = &report->services.items[i];
        if (service->findings.count &&
            (!worst || service->findings.items[0].severity > worst->findings.items[0].severity))
            worst = service;
    }
    return worst;
}

struct row_cells {
    struct cell cells[TABLE_MOST_COLUMNS];
};

static struct row_cells finding_cells(struct arena *arena, const struct report *report,
                                      const struct line *line)
{
    const struct finding *finding = line->finding;
    const char *name = name_of(arena, report, line->service), *actual = finding->actual;
    if (line->others.count) {
        name = arena_printf(arena, "%s and %u more", name, line->others.count);
        actual = arena_printf(arena, "cut off by %s", finding->shared_by);
    }
    return (struct row_cells){
        {{severity_name(finding->severity), severity_style(finding->severity)},
         {name, STYLE_BOLD},
         {check_id(finding->check), STYLE_BOLD},
         {finding->expected},
         {actual}}};
}

static struct row_cells orphan_cells(struct arena *arena, const struct orphan *orphan)
{
    return (struct row_cells){{{severity_name(SEVERITY_WARNING), severity_style(SEVERITY_WARNING)},
                               {orphan_owner(arena, orphan), STYLE_BOLD},
                               {"orphan", STYLE_BOLD},
                               {"none"},
                               {arena_printf(arena, "%s %s", orphan->kind, orphan->name)}}};
}

void print_finding_lines(struct page *page, const struct report *report)
{
    struct arena *arena = page->arena;
    struct lines lines = lines_of(arena, report, true);
    struct rows_of_cells LIST_OF(struct row_cells) rows = {0};
    for (unsigned i = 0; i < lines.count; i++)
        *LIST_PUSH(arena, &rows) = finding_cells(arena, report, lines.items[i]);
    for (unsigned i = 0; i < report->orphans.count; i++)
        *LIST_PUSH(arena, &rows) = orphan_cells(arena, &report->orphans.items[i]);

    struct table table = {.count = 5,
                          .titles = {"SEVERITY", "SERVICE", "CHECK", "EXPECTED", "ACTUAL"},
                          .rigid = 3,
                          .cuts = true};
    for (unsigned i = 0; i < rows.count; i++)
        table_measure(page, &table, rows.items[i].cells);
    table_print_header(page, &table);
    for (unsigned i = 0; i < rows.count; i++)
        table_print_row(page, &table, rows.items[i].cells);
}

static void print_title(struct page *page, const char *subject, const char *check,
                        enum severity severity)
{
    page_gap(page);
    page_put(page, STYLE_BOLD, arena_printf(page->arena, "%s: %s", subject, check));
    page_put(page, severity_style(severity),
             arena_printf(page->arena, " (%s)", severity_name(severity)));
    page_end_line(page);
}

void print_findings_in_full(struct page *page, const struct report *report)
{
    struct arena *arena = page->arena;
    struct lines lines = lines_of(arena, report, !report->wide);
    for (unsigned i = 0; i < lines.count; i++) {
        const struct line *line = lines.items[i], *above = i ? lines.items[i - 1] : NULL;
        print_title(page, name_of(arena, report, line->service), check_id(line->finding->check),
                    line->finding->severity);
        print_finding(page, line->finding,
                      above && above->service == line->service ? above->finding : NULL);
        if (line->others.count)
            print_detail(page, "also",
                         arena_printf(arena, "%s cuts off %s too; -o wide has the fix for each",
                                      line->finding->shared_by, some_names(arena, line->others)));
    }
    for (unsigned i = 0; i < report->orphans.count; i++) {
        const struct orphan *orphan = &report->orphans.items[i];
        print_title(page, arena_printf(arena, "%s %s", orphan->kind, orphan->name), "orphan",
                    SEVERITY_WARNING);
        print_detail(page, "id", text_is(orphan->id, orphan->name) ? NULL : orphan->id);
        print_detail(page, "made for", orphan_owner(arena, orphan));
        print_fix(page, advice_for(arena, orphan->fix, NULL));
    }
}
