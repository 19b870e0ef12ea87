#include "drift/finding_builder.h"

#include "drift/advice.h"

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
        .advice = advice_for(arena, builder->fix, &context),
        .source = builder->sources.count ? strings_join(arena, builder->sources, "; ") : NULL,
    };
    if (builder->count > MOST_PARTS && builder->expected.count == MOST_PARTS)
        finding.expected =
            arena_printf(arena, "%s; and %u more", finding.expected, builder->count - MOST_PARTS);
    return finding;
}
