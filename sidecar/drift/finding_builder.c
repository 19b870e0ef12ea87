#include "drift/finding_builder.h"

#include "drift/advice.h"
#include "drift/compare.h"

enum { MOST_PARTS = 6, MOST_CAUSES = 5, LONGEST_TEXT = 1500 };

static void add_text(struct arena *arena, struct strings *texts, const char *text, unsigned most)
{
    if (!text_empty(text) && texts->count < most)
        strings_add_once(arena, texts, text_printable(arena, text, LONGEST_TEXT));
}

void finding_builder_add(struct arena *arena, struct finding_builder *builder,
                         struct finding_part part)
{
    builder->count += part.actual != NULL;
    add_text(arena, &builder->expected, part.expected, MOST_PARTS);
    add_text(arena, &builder->actual, part.actual, MOST_PARTS);
    add_text(arena, &builder->sources, part.source, MOST_PARTS);
    /* A cause of the whole finding, such as the controller's failure, has a higher limit, so that
     * the causes of single differences cannot crowd it out. */
    add_text(arena, &builder->causes, part.cause, part.actual ? MOST_CAUSES : 2 * MOST_CAUSES);
    builder->fix = fix_merge(arena, builder->fix, part.fix);
}

/* How many steps it takes to trigger a reconcile, as any edit of the live Service does too. 0 if
 * the fix triggers none. */
static unsigned steps_to_reconcile(struct fix fix)
{
    for (unsigned i = 0; i < fix.count; i++)
        if (fix.steps[i].kind <= STEP_RECONCILE)
            return fix_has(fix, STEP_RECREATE) ? 0 : i + 1;
    return 0;
}

static bool is_obstacle(const struct field *field)
{
    return field->blocks_reconcile || field->reconcile_harm;
}

static bool may_have_obstacle(const struct lb *want)
{
    for (unsigned i = 0; i < want->fields.count; i++)
        if (is_obstacle(want->fields.items[i]))
            return true;
    return false;
}

/* Puts first the other checks whose differences make a reconcile fail or do harm. An edit need not
 * wait for one that fails, and may be what its fix needs. */
static struct fix after_obstacles(struct arena *arena, const struct comparison *comparison,
                                  enum check check, struct fix fix)
{
    struct differences differences = lb_compare(arena, &comparison->want, &comparison->have);
    struct fix first = {0};
    for (unsigned i = 0; i < differences.count; i++) {
        const struct field *field = differences.items[i].want;
        /* Two checks must not each send the reader to the other. */
        if (is_obstacle(field) && field->check == check)
            return fix;
        if (field->reconcile_harm || (field->blocks_reconcile && fix_has(fix, STEP_RECONCILE)))
            first = fix_merge(
                arena, first,
                fix_text(arena,
                         "first follow the fix of the check %s, as until then a reconcile %s",
                         check_id(field->check), text_first(field->reconcile_harm, "fails")));
    }
    return fix_then(arena, first, fix);
}

static struct fix with_safe_reconcile(struct arena *arena, const struct comparison *comparison,
                                      enum check check, struct fix fix)
{
    const struct lb *want = &comparison->want;
    unsigned steps = steps_to_reconcile(fix);
    if (!steps)
        return fix;
    if (want->reconcile_warning && check != CHECK_SOURCE_RANGES)
        fix = fix_then(
            arena, fix_warn(arena, (struct fix){fix.steps, steps}, "%s", want->reconcile_warning),
            (struct fix){fix.steps + steps, fix.count - steps});
    return may_have_obstacle(want) ? after_obstacles(arena, comparison, check, fix) : fix;
}

struct finding finding_builder_finish(struct arena *arena, const struct finding_builder *builder,
                                      const struct evidence *evidence, enum check check,
                                      enum severity severity)
{
    const struct comparison *comparison = evidence->comparison;
    struct advice_context context = {comparison->annotations->service, &evidence->declared->manager,
                                     &comparison->want, evidence->kubeconfig, evidence->context};
    struct finding finding = {
        .check = check,
        .severity = severity,
        .expected = strings_join(arena, builder->expected, "; "),
        .actual = strings_join(arena, builder->actual, "; "),
        .cause = strings_join(arena, builder->causes, "; "),
        .advice = advice_for(arena, with_safe_reconcile(arena, comparison, check, builder->fix),
                             &context),
        .source = builder->sources.count ? strings_join(arena, builder->sources, "; ") : NULL,
    };
    if (builder->count > MOST_PARTS && builder->expected.count == MOST_PARTS)
        finding.expected =
            arena_printf(arena, "%s; and %u more", finding.expected, builder->count - MOST_PARTS);
    return finding;
}
