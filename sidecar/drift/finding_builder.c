#include "drift/causes.h"

enum { MOST_PARTS = 6, MOST_REASONS = 4, LONGEST_TEXT = 1500 };

static void add_part(struct arena *arena, struct strings *parts, const char *text, unsigned most,
                     bool is_prose)
{
    if (text_empty(text))
        return;
    text = text_printable(arena, text, LONGEST_TEXT);
    /* A sentence that goes on from another says all that the other does. */
    for (unsigned i = 0; i < parts->count; i++) {
        if (text_is(parts->items[i], text) || (is_prose && text_starts(parts->items[i], text)))
            return;
        if (is_prose && text_starts(text, parts->items[i])) {
            parts->items[i] = text;
            return;
        }
    }
    if (parts->count < most)
        strings_add(arena, parts, text);
}

void finding_builder_add(struct arena *arena, struct finding_builder *builder, struct finding part)
{
    builder->count += part.actual != NULL;
    add_part(arena, &builder->expected, part.expected, MOST_PARTS, false);
    add_part(arena, &builder->actual, part.actual, MOST_PARTS, false);
    add_part(arena, &builder->sources, part.source, MOST_PARTS, false);
    add_part(arena, &builder->causes, part.cause, part.actual ? MOST_REASONS : 2 * MOST_REASONS,
             true);
    add_part(arena, &builder->fixes, part.fix, part.actual ? MOST_REASONS : 2 * MOST_REASONS, true);
}

struct finding finding_builder_finish(struct arena *arena, const struct finding_builder *builder,
                                      enum check check, enum severity severity)
{
    struct finding finding = {
        .check = check,
        .severity = severity,
        .expected = strings_join(arena, builder->expected, "; "),
        .actual = strings_join(arena, builder->actual, "; "),
        .cause = strings_join(arena, builder->causes, "; "),
        .fix = strings_join(arena, builder->fixes, "; "),
        .source = builder->sources.count ? strings_join(arena, builder->sources, "; ") : NULL,
    };
    if (builder->count > MOST_PARTS && builder->expected.count == MOST_PARTS)
        finding.expected =
            arena_printf(arena, "%s; and %u more", finding.expected, builder->count - MOST_PARTS);
    return finding;
}
