/* Readers of annotation values that every controller's table uses. */
#include <limits.h>
#include <string.h>

#include "lbdrift/annotation.h"

const char *plain_text(struct arena *arena, const char *text)
{
    static const char *const wrappers[] = {" ",      "\t",     "\r",     "\n",     "\"",
                                           "'",      "`",      "\\\"",   "\u00a0", "\u2018",
                                           "\u2019", "\u201c", "\u201d", NULL};
    if (!text)
        return NULL;
    size_t length = strlen(text);
    for (const char *const *wrapper = wrappers; *wrapper;) {
        size_t size = strlen(*wrapper), before = length;
        if (size <= length && memcmp(text, *wrapper, size) == 0)
            text += size, length -= size;
        /* The backslash of a closing \" is left over once its quotation mark has gone. */
        if (size <= length && memcmp(text + length - size, *wrapper, size) == 0)
            length -= size + (**wrapper == '"' && length > 1 && text[length - 2] == '\\');
        wrapper = length < before ? wrappers : wrapper + 1;
    }
    return arena_strndup(arena, text, length);
}

const char *plain_bool(struct arena *arena, const char *text)
{
    static const char *const yes[] = {"true", "t", "yes", "y", "on", "enabled", "1", NULL};
    static const char *const no[] = {"false", "f", "no", "n", "off", "disabled", "0", NULL};
    const char *plain = text_lower(arena, plain_text(arena, text));
    if (text_among(plain, yes))
        return "true";
    return text_among(plain, no) ? "false" : NULL;
}

static struct parsed_value read_text(struct arena *arena, const struct syntax *syntax,
                                     const char *text)
{
    (void)arena, (void)syntax;
    return (struct parsed_value){.meant = text, .accepted = true};
}

static struct parsed_value read_go_bool(struct arena *arena, const struct syntax *syntax,
                                        const char *text)
{
    static const char *const accepted[] = {"1", "t", "T",     "true",  "TRUE",  "True", "0",
                                           "f", "F", "false", "FALSE", "False", NULL};
    (void)syntax;
    return (struct parsed_value){plain_bool(arena, text), text_among(text, accepted)};
}

const struct syntax syntax_text = {.read = read_text, .doc = "text"};
const struct syntax syntax_go_bool = {.read = read_go_bool, .doc = "true or false"};

struct parsed_value syntax_read_choice(struct arena *arena, const struct syntax *syntax,
                                       const char *text)
{
    if (text_among(text, syntax->choices))
        return (struct parsed_value){.meant = text, .accepted = true};
    const char *plain = plain_text(arena, text), *meant = NULL;
    unsigned best = UINT_MAX;
    for (const char *const *choice = syntax->choices; *choice; choice++) {
        /* Two edits turn "tcp" into "udp", and "internal" into "external". */
        size_t length = strlen(*choice);
        unsigned limit = length > 8 ? 2 : length > 3 ? 1 : 0;
        unsigned distance = text_distance(plain, *choice, limit);
        if (distance <= limit && distance <= best) {
            meant = distance < best ? *choice : NULL;
            best = distance;
        }
    }
    return (struct parsed_value){.meant = meant};
}

struct parsed_value syntax_read_integer(struct arena *arena, const struct syntax *syntax,
                                        const char *text)
{
    long number = 0;
    bool exact = text_to_long(text, &number);
    if (!exact && !text_to_long(plain_text(arena, text), &number))
        return (struct parsed_value){0};
    return (struct parsed_value){arena_printf(arena, "%ld", number),
                                 exact && number >= syntax->least && number <= syntax->most};
}
