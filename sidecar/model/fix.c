#include "lbdrift/fix.h"

#include <string.h>

/* Declares `name`, which holds what the function's `format` and its further arguments give. */
#define FORMATTED(name)                                                                            \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    const char *name = arena_vprintf(arena, format, arguments);                                    \
    va_end(arguments)

/* A copy of the steps that may be changed, with room for `more`. */
static struct fix_step *copy_steps(struct arena *arena, struct fix fix, unsigned more)
{
    struct fix_step *steps = arena_alloc(arena, (fix.count + more) * sizeof *steps);
    for (unsigned i = 0; i < fix.count; i++)
        steps[i] = fix.steps[i];
    return steps;
}

struct fix fix_of(struct arena *arena, struct fix_step step)
{
    return (struct fix){copy_steps(arena, (struct fix){&step, 1}, 0), 1};
}

struct fix fix_set_annotation(struct arena *arena, const char *key, const char *value)
{
    return fix_of(arena, (struct fix_step){STEP_SET_ANNOTATION, key, value});
}

struct fix fix_remove_annotation(struct arena *arena, const char *key)
{
    return fix_of(arena, (struct fix_step){STEP_REMOVE_ANNOTATION, key});
}

struct fix fix_set_field(struct arena *arena, const char *field, const char *json)
{
    return fix_of(arena, (struct fix_step){STEP_SET_FIELD, field, json});
}

struct fix fix_remove_field(struct arena *arena, const char *field)
{
    return fix_of(arena, (struct fix_step){STEP_REMOVE_FIELD, field});
}

struct fix fix_edit(struct arena *arena, const char *format, ...)
{
    FORMATTED(text);
    return fix_of(arena, (struct fix_step){STEP_EDIT, .text = text});
}

struct fix fix_edit_source(struct arena *arena, const char *format, ...)
{
    FORMATTED(text);
    return fix_of(arena, (struct fix_step){STEP_EDIT_SOURCE, .text = text});
}

struct fix fix_reconcile(struct arena *arena)
{
    return fix_of(arena, (struct fix_step){STEP_RECONCILE});
}

struct fix fix_recreate(struct arena *arena)
{
    return fix_of(arena, (struct fix_step){STEP_RECREATE});
}

struct fix fix_command(struct arena *arena, const char *text, const char *command)
{
    return fix_of(arena, (struct fix_step){STEP_COMMAND, .text = text, .command = command});
}

struct fix fix_kubectl(struct arena *arena, const char *text, const char *command)
{
    return fix_of(arena, (struct fix_step){STEP_KUBECTL, .text = text, .command = command});
}

struct fix fix_text(struct arena *arena, const char *format, ...)
{
    FORMATTED(text);
    return fix_of(arena, (struct fix_step){STEP_TEXT, .text = text});
}

struct fix fix_then(struct arena *arena, struct fix first, struct fix second)
{
    if (!first.count || !second.count)
        return first.count ? first : second;
    struct fix_step *steps = copy_steps(arena, first, second.count);
    memcpy(steps + first.count, second.steps, second.count * sizeof *steps);
    return (struct fix){steps, first.count + second.count};
}

/* Leaves the old list as it is, as other fixes may share it. */
static void add_warnings(struct arena *arena, struct fix_step *step, struct strings more)
{
    struct strings all = {0};
    for (unsigned i = 0; i < step->warnings.count; i++)
        strings_add(arena, &all, step->warnings.items[i]);
    for (unsigned i = 0; i < more.count; i++)
        strings_add_once(arena, &all, more.items[i]);
    step->warnings = all;
}

struct fix fix_warn(struct arena *arena, struct fix fix, const char *format, ...)
{
    if (!fix.count)
        return fix;
    FORMATTED(warning);
    struct fix_step *steps = copy_steps(arena, fix, 0);
    unsigned last = fix.count - 1;
    while (last > 0 && steps[last].kind == STEP_ALTERNATIVE)
        last--;
    add_warnings(arena, &steps[last], (struct strings){&warning, 1});
    return (struct fix){steps, fix.count};
}

struct fix fix_or(struct arena *arena, struct fix fix, const char *format, ...)
{
    FORMATTED(text);
    return fix_then(arena, fix, fix_of(arena, (struct fix_step){STEP_ALTERNATIVE, .text = text}));
}

struct fix fix_or_steps(struct arena *arena, struct fix fix, const char *purpose,
                        struct fix instead)
{
    return fix_then(
        arena, fix,
        fix_of(arena, (struct fix_step){STEP_ALTERNATIVE, .text = purpose, .instead = instead}));
}

static bool is_same_step(const struct fix_step *a, const struct fix_step *b);

static bool is_same_fix(struct fix a, struct fix b)
{
    for (unsigned i = 0; i < a.count && i < b.count; i++)
        if (!is_same_step(&a.steps[i], &b.steps[i]))
            return false;
    return a.count == b.count;
}

static bool is_same_step(const struct fix_step *a, const struct fix_step *b)
{
    if (a->kind != b->kind)
        return false;
    if (a->kind == STEP_RECONCILE || a->kind == STEP_RECREATE)
        return true;
    if (a->key || a->command)
        return text_is(a->key, b->key) && text_is(a->value, b->value) &&
               text_is(a->command, b->command);
    return text_is(a->text, b->text) && is_same_fix(a->instead, b->instead);
}

/* The index of the same step, or `count`. */
static unsigned find_step(const struct fix_step *steps, unsigned count, const struct fix_step *step)
{
    unsigned i = 0;
    while (i < count && !is_same_step(&steps[i], step))
        i++;
    return i;
}

/* Where steps go that nothing else places. A final reconcile stays last, as it may fail until the
 * other steps are done. */
static unsigned end_of_work(const struct fix_step *steps, unsigned count)
{
    while (count > 0 && steps[count - 1].kind == STEP_ALTERNATIVE)
        count--;
    return count > 0 && steps[count - 1].kind == STEP_RECONCILE ? count - 1 : count;
}

struct fix fix_merge(struct arena *arena, struct fix first, struct fix second)
{
    if (!first.count || !second.count)
        return first.count ? first : second;
    struct fix_step *steps = copy_steps(arena, first, second.count);
    unsigned count = first.count;
    /* Backwards, so that each new step goes in front of the one that follows it in `second`. */
    unsigned place = count;
    bool is_placed = false;
    for (unsigned i = second.count; i-- > 0;) {
        const struct fix_step *step = &second.steps[i];
        bool is_work = step->kind != STEP_ALTERNATIVE;
        unsigned found = find_step(steps, count, step);
        if (found < count) {
            add_warnings(arena, &steps[found], step->warnings);
            place = is_work && found < place ? found : place;
        } else {
            if (is_work && !is_placed && !fix_has(second, STEP_RECONCILE))
                place = end_of_work(steps, count);
            memmove(steps + place + 1, steps + place, (count++ - place) * sizeof *steps);
            steps[place] = *step;
        }
        is_placed |= is_work;
    }
    return (struct fix){steps, count};
}

bool fix_has(struct fix fix, enum step_kind kind)
{
    for (unsigned i = 0; i < fix.count; i++)
        if (fix.steps[i].kind == kind)
            return true;
    return false;
}

struct fix fix_copy(struct arena *arena, struct fix fix)
{
    struct fix_step *steps = copy_steps(arena, fix, 0);
    for (unsigned i = 0; i < fix.count; i++) {
        const struct fix_step *step = &fix.steps[i];
        steps[i] = (struct fix_step){
            step->kind, arena_strdup(arena, step->key), arena_strdup(arena, step->value),
            arena_strdup(arena, step->text), arena_strdup(arena, step->command)};
        if (step->instead.count)
            steps[i].instead = fix_copy(arena, step->instead);
        for (unsigned j = 0; j < step->warnings.count; j++)
            strings_add(arena, &steps[i].warnings, arena_strdup(arena, step->warnings.items[j]));
    }
    return (struct fix){steps, fix.count};
}
