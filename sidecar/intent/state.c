#include "intent/state.h"

#include <stdlib.h>
#include <string.h>

#include "lbdrift/clock.h"

const struct service *tracked_service(const struct intent *intent, const char *key)
{
    const struct tracked_service *tracked = map_get(&intent->services, key);
    return tracked ? tracked->service : NULL;
}

void attribution_cache_clear(struct intent *intent)
{
    map_free(&intent->cache.attributions);
    map_free(&intent->cache.sibling_groups);
    arena_free(intent->cache.arena);
    intent->cache = (struct attribution_cache){0};
}

void *source_state(const struct intent *intent, const struct intent_source *source)
{
    unsigned i = 0;
    while (intent_sources[i] != source)
        i++;
    return intent->source_states[i];
}

bool source_is_enabled(const struct intent *intent, const struct intent_source *source)
{
    return intent->options.sources & intent_source_bit(source->name);
}

void failure_set(char **failure, const char *what, const struct error *err)
{
    free(*failure);
    struct buffer text = {0};
    if (err)
        buffer_printf(&text, "cannot read %s: %s", what, err->text);
    *failure = text.bytes;
}

bool is_path_segment(const char *text)
{
    return !text_empty(text) && !text_is(text, ".") && !text_is(text, "..") &&
           !strpbrk(text, "/%") && strlen(text) <= 253;
}

bool is_label_like(const char *text)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    static const char punctuation[] = "-_.";
    size_t length = text ? strlen(text) : 0;
    return length > 0 && strspn(text, allowed) == length && !strchr(punctuation, text[0]) &&
           !strchr(punctuation, text[length - 1]);
}
