#include "lbdrift/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool text_is(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool text_is_nocase(const char *a, const char *b)
{
    return a == b || (a && b && strcasecmp(a, b) == 0);
}

bool text_starts(const char *text, const char *prefix)
{
    return text && prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_starts_nocase(const char *text, const char *prefix)
{
    return text && prefix && strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* The end of `text` that is as long as `suffix`, or NULL. */
static const char *tail(const char *text, const char *suffix)
{
    if (!text || !suffix)
        return NULL;
    size_t length = strlen(text), wanted = strlen(suffix);
    return wanted <= length ? text + length - wanted : NULL;
}

bool text_ends(const char *text, const char *suffix)
{
    return suffix && text_is(tail(text, suffix), suffix);
}

bool text_ends_nocase(const char *text, const char *suffix)
{
    return suffix && text_is_nocase(tail(text, suffix), suffix);
}

bool text_has(const char *text, const char *part)
{
    return text && part && strstr(text, part);
}

bool text_has_nocase(const char *text, const char *part)
{
    return text && part && strcasestr(text, part);
}

bool text_reveals(const char *text, const char *secret)
{
    if (text_empty(text) || text_empty(secret))
        return false;
    size_t length = strlen(secret), run = strnlen(secret, TEXT_SECRET_FRAGMENT_BYTES);
    for (; strnlen(text, run) == run; text++)
        if (memmem(secret, length, text, run))
            return true;
    return false;
}

bool text_empty(const char *text)
{
    return !text || !*text;
}

bool text_among(const char *text, const char *const *words)
{
    for (; *words; words++)
        if (text_is(text, *words))
            return true;
    return false;
}

char *text_trim(struct arena *arena, const char *text)
{
    if (!text)
        return NULL;
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return arena_strndup(arena, text, length);
}

static char *convert(struct arena *arena, const char *text, int (*letter)(int))
{
    char *copy = arena_strdup(arena, text);
    for (char *at = copy; at && *at; at++)
        *at = (char)letter((unsigned char)*at);
    return copy;
}

char *text_lower(struct arena *arena, const char *text)
{
    return convert(arena, text, tolower);
}

char *text_upper(struct arena *arena, const char *text)
{
    return convert(arena, text, toupper);
}

bool text_to_long(const char *text, long *number)
{
    if (text_empty(text) || isspace((unsigned char)*text))
        return false;
    char *end = NULL;
    errno = 0;
    long value = strtol(text, &end, 10);
    if (errno || *end)
        return false;
    *number = value;
    return true;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/* This is longer than any key or word worth suggesting, once the common prefix and suffix of the
 * two texts are removed. */
enum { LONGEST_DIFFERENCE = 256 };

static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length,
                              unsigned limit)
{
    unsigned rows[3][LONGEST_DIFFERENCE + 1];
    for (unsigned j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (unsigned i = 1; i <= a_length; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        unsigned best = row[0] = i;
        for (unsigned j = 1; j <= b_length; j++) {
            row[j] = least(least(above[j], row[j - 1]) + 1,
                           above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = least(row[j], two_above[j - 2] + 1);
            best = least(best, row[j]);
        }
        if (best > limit)
            return limit + 1;
    }
    return least(rows[a_length % 3][b_length], limit + 1);
}

unsigned text_distance(const char *a, const char *b, unsigned limit)
{
    size_t a_length = strlen(a), b_length = strlen(b);
    if (a_length > b_length + limit || b_length > a_length + limit)
        return limit + 1;
    for (; a_length && b_length && same_letter(*a, *b); a++, b++)
        a_length--, b_length--;
    while (a_length && b_length && same_letter(a[a_length - 1], b[b_length - 1]))
        a_length--, b_length--;
    if (a_length > LONGEST_DIFFERENCE || b_length > LONGEST_DIFFERENCE)
        return limit + 1;
    return edit_distance(a, a_length, b, b_length, limit);
}

const char *text_first(const char *a, const char *b)
{
    if (!text_empty(a))
        return a;
    return text_empty(b) ? NULL : b;
}
