#include "report/parts.h"

enum { DETAIL_COLUMN = 12, MOST_NAMES = 20 };

enum style severity_style(enum severity severity)
{
    return severity == SEVERITY_CRITICAL ? STYLE_BAD : STYLE_DOUBT;
}

enum style state_style(enum state state)
{
    static const enum style styles[STATES] = {[STATE_IN_SYNC] = STYLE_GOOD,
                                              [STATE_DRIFTED] = STYLE_BAD,
                                              [STATE_PENDING] = STYLE_DOUBT,
                                              [STATE_UNKNOWN] = STYLE_DOUBT};
    return styles[state];
}

const char *known_exposure(const struct assessment *service)
{
    return service->exposure == EXPOSURE_UNKNOWN ? NULL : exposure_name(service->exposure);
}

const char *orphan_owner(struct arena *arena, const struct orphan *orphan)
{
    if (!orphan->namespace || !orphan->service)
        return orphan->service;
    return namespaced_name(arena, orphan->namespace, orphan->service);
}

struct strings skipped_checks(struct arena *arena, const struct assessment *service)
{
    struct strings ids = {0};
    EACH_CHECK (check)
        if (service->verdicts[check] == VERDICT_SKIPPED)
            strings_add(arena, &ids, check_id(check));
    return ids;
}

const char *skipped_in_words(struct arena *arena, const struct assessment *service)
{
    struct strings ids = skipped_checks(arena, service);
    if (ids.count == 0)
        return NULL;
    struct strings reasons = {0};
    if (service->denied.count || !service->unclear)
        strings_add(arena, &reasons,
                    arena_printf(arena, "lbdrift was denied %s",
                                 service->denied.count ? strings_join(arena, service->denied, ", ")
                                                       : "a read"));
    if (service->unclear)
        strings_add(arena, &reasons, service->unclear);
    return arena_printf(arena, "%s: %s", strings_join(arena, ids, ", "),
                        strings_join(arena, reasons, "; "));
}

const char *some_names(struct arena *arena, struct strings names)
{
    unsigned more = names.count > MOST_NAMES ? names.count - MOST_NAMES : 0;
    names.count -= more;
    const char *shown = strings_join(arena, names, ", ");
    return more ? arena_printf(arena, "%s and %u more", shown, more) : shown;
}

const char *accepted_in_words(struct arena *arena, const struct assessment *service)
{
    struct strings parts = {0};
    for (unsigned i = 0; i < service->accepted.count; i++) {
        const struct accepted *accepted = &service->accepted.items[i];
        strings_add(arena, &parts,
                    arena_printf(arena, "%s (%s)", accepted->check,
                                 accepted_reason_name(accepted->reason)));
    }
    return parts.count ? strings_join(arena, parts, ", ") : NULL;
}

static void print_label(struct page *page, const char *label)
{
    page_put(page, STYLE_DIM, arena_printf(page->arena, "  %s:", label));
}

void print_detail(struct page *page, const char *label, const char *text)
{
    if (text_empty(text))
        return;
    print_label(page, label);
    page_wrap(page, DETAIL_COLUMN, text);
}

void print_fix(struct page *page, struct advice advice)
{
    if (advice.count)
        print_label(page, "fix");
    for (unsigned i = 0; i < advice.count; i++) {
        const struct advice_step *step = &advice.items[i];
        size_t indent = DETAIL_COLUMN;
        if (advice.count > 1) {
            page_put(page, STYLE_PLAIN,
                     arena_printf(page->arena, "%*s%u. ", (int)(indent - page->column), "", i + 1));
            indent = page->column;
        }
        page_wrap(page, indent,
                  arena_printf(page->arena, "%s%s", step->text, step->command ? ":" : ""));
        if (step->command)
            page_command(page, indent, step->command);
    }
}

static bool is_same_advice(struct advice a, struct advice b)
{
    for (unsigned i = 0; i < a.count && i < b.count; i++)
        if (!text_is(a.items[i].text, b.items[i].text) ||
            !text_is(a.items[i].command, b.items[i].command))
            return false;
    return a.count == b.count;
}

static const char *unless_repeated(const char *text, const char *before)
{
    return text && text_is(text, before) ? "as above" : text;
}

void print_finding(struct page *page, const struct finding *finding, const struct finding *before)
{
    struct finding above = before ? *before : (struct finding){0};
    print_detail(page, "expected", finding->expected);
    print_detail(page, "actual", finding->actual);
    bool same_fix = is_same_advice(finding->advice, above.advice);
    if (text_is(finding->source, above.source) && text_is(finding->cause, above.cause) &&
        same_fix) {
        print_detail(page, "fix", "as above, for the same cause");
        return;
    }
    print_detail(page, "source", unless_repeated(finding->source, above.source));
    print_detail(page, "cause", unless_repeated(finding->cause, above.cause));
    if (same_fix)
        print_detail(page, "fix", "as above");
    else
        print_fix(page, finding->advice);
}

const char *arrival_name(enum arrival arrival)
{
    static const char *const names[] = {"lost", "unclear", "changed", "malformed", "present"};
    return names[arrival];
}

static void add_declarations(struct arena *arena, struct declarations *list,
                             struct lost_annotations annotations, enum arrival arrival,
                             const struct service *service)
{
    for (unsigned i = 0; i < annotations.count; i++) {
        const struct lost_annotation *annotation = &annotations.items[i];
        const char *value = pairs_get(service->annotations, annotation->key);
        enum arrival status = arrival;
        if (arrival == ARRIVAL_PRESENT && !text_is(value, annotation->value))
            status = value ? ARRIVAL_CHANGED : ARRIVAL_MALFORMED;
        *LIST_PUSH(arena, list) = (struct declaration){annotation, status, value};
    }
}

struct declarations declarations_of(struct arena *arena, const struct explanation *explanation)
{
    const struct declared *declared = &explanation->declared;
    struct declarations list = {0};
    add_declarations(arena, &list, declared->lost, ARRIVAL_LOST, explanation->service);
    add_declarations(arena, &list, declared->unclear, ARRIVAL_UNCLEAR, explanation->service);
    add_declarations(arena, &list, declared->arrived, ARRIVAL_PRESENT, explanation->service);
    return list;
}
