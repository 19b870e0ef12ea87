#include <stdlib.h>
#include <string.h>

#include "lbdrift/text.h"

void strings_add(struct arena *arena, struct strings *list, const char *text)
{
    *LIST_PUSH(arena, list) = text;
}

void strings_add_once(struct arena *arena, struct strings *list, const char *text)
{
    if (!strings_have(*list, text))
        strings_add(arena, list, text);
}

bool strings_have(struct strings list, const char *text)
{
    for (unsigned i = 0; i < list.count; i++)
        if (text_is(list.items[i], text))
            return true;
    return false;
}

bool strings_have_nocase(struct strings list, const char *text)
{
    for (unsigned i = 0; i < list.count; i++)
        if (text_is_nocase(list.items[i], text))
            return true;
    return false;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(struct strings *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, by_text);
}

char *strings_join(struct arena *arena, struct strings list, const char *separator)
{
    struct buffer out = {0};
    for (unsigned i = 0; i < list.count; i++) {
        buffer_add(&out, i ? separator : "");
        buffer_add(&out, list.items[i]);
    }
    return buffer_finish(&out, arena);
}

struct strings text_split(struct arena *arena, const char *text, const char *separators)
{
    struct strings items = {0};
    while (!text_empty(text)) {
        size_t length = strcspn(text, separators);
        const char *item = text_trim(arena, arena_strndup(arena, text, length));
        if (*item)
            strings_add(arena, &items, item);
        text += length + (text[length] != '\0');
    }
    return items;
}

void pairs_add(struct arena *arena, struct pairs *list, const char *key, const char *value)
{
    *LIST_PUSH(arena, list) = (struct pair){key, value};
}

const char *pairs_get(struct pairs list, const char *key)
{
    for (unsigned i = 0; i < list.count; i++)
        if (text_is(list.items[i].key, key))
            return list.items[i].value;
    return NULL;
}

const char *pairs_get_nocase(struct pairs list, const char *key)
{
    for (unsigned i = 0; i < list.count; i++)
        if (text_is_nocase(list.items[i].key, key))
            return list.items[i].value;
    return NULL;
}
