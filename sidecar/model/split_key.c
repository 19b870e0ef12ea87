#include "model/split_key.h"

#include <string.h>

#define MAP_START "map["

enum { DEEPEST = 8, MOST_ENTRIES = 100, LONGEST_SEGMENT = 253 };

/* The length of the key that starts here, or 0. Go prints values bare, with spaces and colons in
 * them, so this is also how the end of a value is found. */
static size_t key_length(const char *at)
{
    size_t length = 0;
    while (length < LONGEST_SEGMENT && at[length] && !strchr(" :[],=", at[length]))
        length++;
    return at[length] == ':' && !text_starts(at, "arn:") ? length : 0;
}

static const char *end_of_value(const char *at)
{
    for (unsigned open = 0; *at; at++) {
        if (!open && (*at == ']' || (*at == ' ' && key_length(at + 1))))
            break;
        open += *at == '[';
        open -= *at == ']';
    }
    return at;
}

struct pairs split_key_rejoin(struct arena *arena, struct pair annotation)
{
    struct pairs meant = {0};
    if (!text_starts(annotation.value, MAP_START))
        return meant;
    const char *path[DEEPEST] = {annotation.key}, *at = annotation.value + strlen(MAP_START);
    for (int depth = 0, entries = 0; depth >= 0 && entries < MOST_ENTRIES;) {
        if (*at == ']' || *at == ' ') {
            depth -= *at++ == ']';
            continue;
        }
        size_t length = key_length(at);
        if (!length)
            break;
        const char *key = arena_printf(arena, "%s.%.*s", path[depth], (int)length, at);
        at += length + 1;
        entries++;
        if (text_starts(at, MAP_START) && depth + 1 < DEEPEST) {
            path[++depth] = key;
            at += strlen(MAP_START);
            continue;
        }
        const char *end = end_of_value(at);
        pairs_add(arena, &meant, key, arena_strndup(arena, at, (size_t)(end - at)));
        at = end;
    }
    return meant;
}
