#include "manifest/words.h"

#include <ctype.h>

#include "lbdrift/memory.h"

/* More than any Service's name and labels can hold, so that a longer path still matches none. */
enum { MOST_WORDS = 128 };

static bool is_among(const char *word, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_is(word, list[i]))
            return true;
    return false;
}

static bool says_service(const char *word)
{
    static const char *const list[] = {"service", "services", "svc"};
    return is_among(word, list, COUNT_OF(list));
}

static bool says_nothing(const char *word)
{
    static const char *const list[] = {
        "spec",          "metadata",  "template", "override", "overrides",    "config",        "lb",
        "configuration", "listeners", "load",     "balancer", "loadbalancer", "infrastructure"};
    return is_among(word, list, COUNT_OF(list)) || text_distance(word, "annotations", 2) <= 2;
}

/* Between "service" and "Annotations", and between "HTTP" and "Service". */
static bool starts_hump(const unsigned char *at)
{
    return isupper(at[0]) && (!isupper(at[-1]) || islower(at[1]));
}

bool words_add(struct arena *arena, struct strings *words, const char *text)
{
    bool service = false;
    for (const unsigned char *at = (const unsigned char *)text; at && *at;) {
        const unsigned char *start = at++;
        if (!isalnum(*start))
            continue;
        while (isalnum(*at) && !starts_hump(at))
            at++;
        char *word = arena_strndup(arena, (const char *)start, (size_t)(at - start));
        for (char *letter = word; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        if (says_service(word))
            service = true;
        else if (!says_nothing(word) && words->count < MOST_WORDS)
            strings_add_once(arena, words, word);
    }
    return service;
}

bool words_within(struct strings some, struct strings all)
{
    for (unsigned i = 0; i < some.count; i++)
        if (!strings_have(all, some.items[i]))
            return false;
    return true;
}
