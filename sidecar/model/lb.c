#include "lbdrift/lb.h"

struct field *lb_add(struct arena *arena, struct lb *lb, enum check check, const char *scope,
                     const char *name, const char *value)
{
    struct field *field = ARENA_NEW(arena, struct field);
    field->check = check;
    field->scope = scope;
    field->name = name;
    if (value)
        strings_add(arena, &field->values, value);
    *LIST_PUSH(arena, &lb->fields) = field;
    return field;
}

struct field *lb_find(const struct lb *lb, enum check check, const char *scope, const char *name)
{
    for (unsigned i = 0; i < lb->fields.count; i++) {
        struct field *field = lb->fields.items[i];
        if (field->check == check && text_is(field->scope, scope) && text_is(field->name, name))
            return field;
    }
    return NULL;
}

const struct rejection *lb_refusal(const struct lb *want)
{
    for (unsigned i = 0; i < want->rejections.count; i++)
        if (!want->rejections.items[i].is_partial)
            return &want->rejections.items[i];
    return NULL;
}

void lb_cover(struct lb *lb, check_set checks, enum coverage coverage)
{
    EACH_CHECK (check) {
        enum coverage before = lb->coverage[check];
        bool keeps_worse =
            before == COVERAGE_FAILED || (before == COVERAGE_DENIED && coverage != COVERAGE_FAILED);
        if (checks & CHECK_BIT(check) && !keeps_worse)
            lb->coverage[check] = coverage;
    }
}

void lb_add_hint(struct arena *arena, struct lb *want, const char *hint)
{
    strings_add_once(arena, &want->hints, hint);
}

void lb_add_rejection(struct arena *arena, struct lb *want, const char *path, const char *cause,
                      struct fix fix)
{
    *LIST_PUSH(arena, &want->rejections) = (struct rejection){path, cause, fix};
}
