#include "drift/compare.h"

#include "lbdrift/ranges.h"

enum { MOST_VALUES_SHOWN = 12, LONGEST_VALUE = 200 };

struct mismatch {
    bool lacking, extra;
};

static bool has(const struct field *want, struct strings list, const char *value)
{
    return want->ignore_case ? strings_have_nocase(list, value) : strings_have(list, value);
}

static struct mismatch match_names(const struct field *want, struct strings wanted,
                                   struct strings observed)
{
    struct mismatch mismatch = {0};
    for (unsigned i = 0; i < wanted.count && !mismatch.lacking; i++)
        mismatch.lacking = !has(want, observed, wanted.items[i]);
    for (unsigned i = 0; i < observed.count && !mismatch.extra; i++)
        mismatch.extra =
            !has(want, wanted, observed.items[i]) && !has(want, want->tolerated, observed.items[i]);
    return mismatch;
}

static struct mismatch match_addresses(struct arena *arena, const struct field *want,
                                       struct strings observed)
{
    struct strings wanted_names = {0}, observed_names = {0};
    struct ranges asked = ranges_parse(arena, want->values, &wanted_names);
    struct ranges admitted = ranges_parse(arena, observed, &observed_names);
    struct ranges allowed = ranges_union(arena, asked, ranges_parse(arena, want->tolerated, NULL));
    struct mismatch mismatch = match_names(want, wanted_names, observed_names);
    mismatch.lacking |= ranges_minus(arena, asked, admitted).count > 0;
    mismatch.extra |= ranges_minus(arena, admitted, allowed).count > 0;
    return mismatch;
}

static struct mismatch match(struct arena *arena, const struct field *want, struct strings observed)
{
    if (want->match == MATCH_ADDRESSES)
        return match_addresses(arena, want, observed);
    struct mismatch mismatch = match_names(want, want->values, observed);
    if (want->match == MATCH_AT_LEAST)
        mismatch.extra = false;
    if (want->match == MATCH_ANY)
        mismatch.lacking = want->values.count && (mismatch.extra || !observed.count);
    return mismatch;
}

static bool mentions_scope(const struct lb *have, const char *scope)
{
    for (unsigned i = 0; i < have->fields.count; i++)
        if (text_is(have->fields.items[i]->scope, scope))
            return true;
    return false;
}

static bool is_provably_absent(const struct field *want, const struct lb *have)
{
    return have->coverage[want->check] == COVERED && !want->optional &&
           (!want->scope || mentions_scope(have, want->scope));
}

struct differences lb_compare(struct arena *arena, const struct lb *want, const struct lb *have)
{
    struct differences differences = {0};
    for (unsigned i = 0; i < want->fields.count; i++) {
        const struct field *field = want->fields.items[i];
        if (have->coverage[field->check] == COVERAGE_UNREAD)
            continue;
        const struct field *counterpart = lb_find(have, field->check, field->scope, field->name);
        if (!counterpart && !is_provably_absent(field, have))
            continue;
        struct strings observed = counterpart ? counterpart->values : (struct strings){0};
        struct mismatch mismatch = match(arena, field, observed);
        if (!mismatch.lacking && !mismatch.extra)
            continue;
        /* A firewall that admits nobody loses all traffic. */
        bool is_closed = field->check == CHECK_SOURCE_RANGES && !observed.count;
        bool critical = is_closed || field->critical_if == CRITICAL_ALWAYS ||
                        (field->critical_if == CRITICAL_IF_LACKING && mismatch.lacking) ||
                        (field->critical_if == CRITICAL_IF_EXTRA && mismatch.extra);
        *LIST_PUSH(arena, &differences) =
            (struct difference){field, counterpart, critical, mismatch.lacking};
    }
    return differences;
}

const char *field_label(struct arena *arena, const struct field *field)
{
    if (field->scope && field->name)
        return arena_printf(arena, "%s %s", field->scope, field->name);
    return field->scope ? field->scope : field->name;
}

const char *field_text(struct arena *arena, const struct field *field)
{
    if (!field || !field->values.count)
        return "none";
    /* Sorted, as the cloud's order changes from read to read. */
    struct strings sorted = {0}, shown = {0};
    for (unsigned i = 0; i < field->values.count; i++)
        strings_add(arena, &sorted, field->values.items[i]);
    if (field->match != MATCH_ANY)
        strings_sort(&sorted);
    for (unsigned i = 0; i < sorted.count && i < MOST_VALUES_SHOWN; i++) {
        const char *value = sorted.items[i];
        strings_add(arena, &shown, *value ? text_printable(arena, value, LONGEST_VALUE) : "\"\"");
    }
    const char *separator = field->match == MATCH_ANY ? " or " : field->note ? " and " : ", ";
    const char *text = strings_join(arena, shown, separator);
    if (sorted.count > shown.count)
        return arena_printf(arena, "%s and %u more", text, sorted.count - shown.count);
    return text;
}
