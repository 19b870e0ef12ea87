/* The default format. Each finding starts with FILE:LINE, as in a compiler's output, for editors
 * and CI. */
#include "drift/advice.h"
#include "lint/output.h"
#include "report/parts.h"

enum { MOST_HINTS_SHOWN = 20 };

const char *lint_hint_text(struct arena *arena, const struct lint_hint *hint)
{
    return arena_printf(arena, "%s:%d: %s: %s", hint->object->file, hint->line,
                        lint_object_name(arena, hint->object), hint->text);
}

const char *lint_finding_text(struct arena *arena, const struct lint_finding *item)
{
    const char *template = item->object->template;
    return arena_printf(arena, "%s%s: %s. Fix: %s", lint_object_name(arena, item->object),
                        template ? arena_printf(arena, " (from %s)", template) : "",
                        item->finding.cause, advice_text(arena, item->finding.advice, true));
}

const char *lint_finding_path(const struct lint_finding *item)
{
    return text_starts(item->file, "./") ? item->file + 2 : item->file;
}

static void print_item(struct page *page, const struct lint_finding *item)
{
    const struct finding *finding = &item->finding;
    page_put(page, STYLE_BOLD, arena_printf(page->arena, "%s:%d: ", item->file, item->line));
    page_put(page, severity_style(finding->severity), check_id(finding->check));
    page_put(page, STYLE_PLAIN,
             arena_printf(page->arena, ": %s: %s", lint_object_name(page->arena, item->object),
                          finding->cause));
    page_end_line(page);
    print_detail(page, "severity", severity_name(finding->severity));
    print_detail(page, "template", item->object->template);
    print_fix(page, finding->advice);
}

void lint_print_text(FILE *out, const struct lint_result *result)
{
    /* A page keeps its texts until it is closed. */
    for (unsigned i = 0; i < result->findings.count; i++) {
        struct page page = page_open(out);
        print_item(&page, &result->findings.items[i]);
        page_close(&page);
    }
    struct page page = page_open(out);
    for (unsigned i = 0; i < result->hints.count && i <= MOST_HINTS_SHOWN; i++) {
        page_put(&page, STYLE_DIM, "hint: ");
        page_put(&page, STYLE_PLAIN,
                 i < MOST_HINTS_SHOWN
                     ? lint_hint_text(page.arena, &result->hints.items[i])
                     : arena_printf(page.arena, "-o json has %u more", result->hints.count - i));
        page_end_line(&page);
    }
    page_close(&page);
}
