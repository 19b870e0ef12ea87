/* What `explain` prints for a person. */
#include <string.h>

#include "report/parts.h"

enum { FACT_COLUMN = 12, HOP_COLUMN = 31, LONGEST_REPEATED = 24 };

static void print_fact(struct page *page, const char *label, const char *text)
{
    if (!text)
        return;
    page_put(page, STYLE_BOLD, label);
    page_wrap(page, FACT_COLUMN, text);
}

static void print_facts(struct page *page, const struct assessment *service)
{
    print_fact(page, "Service:", namespaced_name(page->arena, service->namespace, service->name));
    page_put(page, STYLE_BOLD, arena_printf(page->arena, "%-*s", FACT_COLUMN, "State:"));
    page_put(page, state_style(service->state), state_name(service->state));
    page_end_line(page);
    print_fact(page, "Reason:", service->reason);
    print_fact(page, "Controller:", service->controller);
    print_fact(page, "Accepted:", accepted_in_words(page->arena, service));
    print_fact(page, "Skipped:", skipped_in_words(page->arena, service));
}

/* An annotation's prefix is the same on every row, and would leave the table no room. */
static const char *short_origin(struct arena *arena, const struct row *row)
{
    const char *slash = row->key ? strchr(row->key, '/') : NULL;
    return slash ? arena_printf(arena, "...%s", slash) : row->where;
}

static const char *actual_text(const struct row *row)
{
    if (!row->actual)
        return "(not read)";
    bool repeats = strlen(row->actual) > LONGEST_REPEATED && text_is(row->actual, row->asked);
    return repeats ? "as asked" : row->actual;
}

struct line {
    struct cell cells[4];
};

/* The "(!)" shows a difference where there is no colour. */
static struct line field_line(struct page *page, const struct row *row)
{
    enum style style = row->differs ? STYLE_BAD : row->asked ? STYLE_PLAIN : STYLE_DIM;
    const char *where = page->width ? short_origin(page->arena, row) : row->where;
    return (struct line){
        {{row->differs ? arena_printf(page->arena, "%s (!)", row->field) : row->field, style},
         {row->asked, style},
         {actual_text(row), style},
         {where, STYLE_DIM}}};
}

/* "There is only one load balancer" needs no row of its own. */
static bool is_worth_a_line(const struct row *row, bool wide)
{
    if (row->differs || row->check == CHECK_DUPLICATE)
        return row->differs;
    return wide || row->is_requested || row->check == CHECK_TYPE || row->check == CHECK_EXPOSURE;
}

static void print_fields(struct page *page, struct rows rows, bool wide)
{
    struct table table = {.count = 4,
                          .titles = {"FIELD", "ASKED FOR", "ACTUAL", "ASKED WHERE"},
                          .shares = {40, 15, 15, 22}};
    for (unsigned i = 0; i < rows.count; i++)
        if (is_worth_a_line(&rows.items[i], wide))
            table_measure(page, &table, field_line(page, &rows.items[i]).cells);
    table_print_header(page, &table);
    for (unsigned i = 0; i < rows.count; i++)
        if (is_worth_a_line(&rows.items[i], wide))
            table_print_row(page, &table, field_line(page, &rows.items[i]).cells);
    unsigned folded = 0;
    for (unsigned i = 0; i < rows.count; i++)
        folded += is_worth_a_line(&rows.items[i], true) && !is_worth_a_line(&rows.items[i], wide);
    if (folded)
        page_wrap(page, 0,
                  arena_printf(page->arena, "Nobody asked for %u more field%s; -o wide shows all.",
                               folded, folded == 1 ? "" : "s"));
}

/* Only the first broken hop is marked, as no traffic gets beyond it. */
static void print_path(struct page *page, struct path path)
{
    if (path.count)
        page_heading(page, "Path");
    bool is_marked = false;
    for (unsigned i = 0; i < path.count; i++) {
        const struct path_hop *hop = &path.items[i];
        bool is_first = hop->broken && !is_marked;
        is_marked |= hop->broken;
        page_put(page, is_first ? STYLE_BAD : STYLE_PLAIN,
                 arena_printf(page->arena, "  %s %s", is_first ? "X>" : "->", hop_name(hop->hop)));
        const char *note = !is_first ? ""
                           : hop->check == CHECK_NONE
                               ? " (traffic stops here)"
                               : arena_printf(page->arena, " (traffic is lost here: see %s)",
                                              check_id(hop->check));
        page_wrap(page, HOP_COLUMN, arena_printf(page->arena, "%s%s", hop->text, note));
    }
}

static const char *status_in_words(struct arena *arena, const struct declaration *declaration)
{
    switch (declaration->arrival) {
    case ARRIVAL_LOST:
        return "lost: it is not on the Service";
    case ARRIVAL_UNCLEAR:
        return "unclear: it is not on the Service, and may be meant for another";
    case ARRIVAL_CHANGED:
        return arena_printf(arena, "changed: the Service has %s",
                            text_quote(arena, declaration->on_service));
    case ARRIVAL_MALFORMED:
        return "malformed: the Service has the key only misspelt or split at its dots, so no "
               "controller reads it";
    case ARRIVAL_PRESENT:
        break;
    }
    return "present on the Service";
}

static void print_declarations(struct page *page, struct declarations declarations)
{
    if (declarations.count)
        page_heading(page, "Annotations declared elsewhere");
    for (unsigned i = 0; i < declarations.count; i++) {
        const struct declaration *declaration = &declarations.items[i];
        const struct lost_annotation *annotation = declaration->annotation;
        page_wrap(page, 2,
                  arena_printf(page->arena, "%s: %s", annotation->key,
                               text_quote(page->arena, annotation->value)));
        if (annotation->source)
            page_wrap(page, 4, arena_printf(page->arena, "in %s", annotation->source));
        page_wrap(page, 4, status_in_words(page->arena, declaration));
    }
}

static void print_findings(struct page *page, const struct assessment *service)
{
    for (unsigned i = 0; i < service->findings.count; i++) {
        const struct finding *finding = &service->findings.items[i];
        page_gap(page);
        page_put(page, STYLE_BOLD, check_id(finding->check));
        page_put(page, severity_style(finding->severity),
                 arena_printf(page->arena, " (%s)", severity_name(finding->severity)));
        page_end_line(page);
        print_finding(page, finding, i > 0 ? finding - 1 : NULL);
    }
}

void explanation_print(FILE *out, const struct explanation *explanation)
{
    const struct assessment *service = &explanation->assessment;
    struct page page = page_open(out);
    print_facts(&page, service);
    print_findings(&page, service);
    print_path(&page, explanation->path);
    if (explanation->rows.count)
        print_fields(&page, explanation->rows, explanation->wide);
    print_declarations(&page, declarations_of(page.arena, explanation));

    if (service->resources.count)
        page_heading(&page, "Cloud resources");
    for (unsigned i = 0; i < service->resources.count; i++)
        page_wrap(&page, 2, service->resources.items[i]);

    if (service->hints.count)
        page_heading(&page, "Hints (not findings)");
    for (unsigned i = 0; i < service->hints.count; i++) {
        page_put(&page, STYLE_PLAIN, "  -");
        page_wrap(&page, 4, service->hints.items[i]);
    }
    page_close(&page);
}
