/* The rows of `explain`'s table: each field as asked for and as observed. */
#include "drift/assess.h"

#include "drift/compare.h"

static const char *observed_text(struct arena *arena, const struct field *have)
{
    const char *text = field_text(arena, have);
    return have && !text_empty(have->note) ? arena_printf(arena, "%s, %s", text, have->note) : text;
}

static struct row *add_row(struct arena *arena, struct rows *rows, const struct field *field)
{
    const char *label = field_label(arena, field);
    struct row *row = LIST_PUSH(arena, rows);
    row->check = field->check;
    row->field = label ? label : check_id(field->check);
    return row;
}

static void add_expected(struct arena *arena, struct rows *rows, const struct field *want,
                         const struct lb *have, struct differences differences)
{
    const struct field *counterpart = lb_find(have, want->check, want->scope, want->name);
    struct row *row = add_row(arena, rows, want);
    row->asked = field_text(arena, want);
    row->is_requested = want->annotation || want->origin;
    row->where = want->annotation ? want->annotation->source
                 : want->origin   ? want->origin
                                  : "default";
    if (want->annotation && want->annotation->is_on_service)
        row->key = want->annotation->written_key;
    if (counterpart || have->coverage[want->check] == COVERED ||
        have->existence == EXISTENCE_ABSENT)
        row->actual = observed_text(arena, counterpart);
    for (unsigned i = 0; i < differences.count; i++)
        row->differs |= differences.items[i].want == want;
}

struct rows assess_rows(struct arena *arena, const struct evidence *evidence)
{
    const struct lb *want = &evidence->comparison->want, *have = &evidence->comparison->have;
    struct differences differences = {0};
    if (have->existence == EXISTENCE_PRESENT)
        differences = lb_compare(arena, want, have);

    struct rows rows = {0};
    EACH_CHECK (check) {
        for (unsigned i = 0; i < want->fields.count; i++)
            if (want->fields.items[i]->check == check)
                add_expected(arena, &rows, want->fields.items[i], have, differences);
        for (unsigned i = 0; i < have->fields.count; i++) {
            const struct field *field = have->fields.items[i];
            if (field->check == check && !lb_find(want, check, field->scope, field->name))
                add_row(arena, &rows, field)->actual = observed_text(arena, field);
        }
    }
    return rows;
}
