#include "manifest/name_words.h"

#include <ctype.h>

/* A Service's name and labels hold fewer words than this, so a path that is cut off here still
 * matches no Service. */
enum { MAX_WORDS = 128 };

static bool means_service(const char *word)
{
    static const char *const list[] = {"service", "services", "svc", NULL};
    return text_among(word, list);
}

static bool is_generic(const char *word)
{
    static const char *const list[] = {"spec",           "metadata", "template", "override",
                                       "overrides",      "config",   "lb",       "configuration",
                                       "listeners",      "load",     "balancer", "loadbalancer",
                                       "infrastructure", NULL};
    return text_among(word, list) || text_distance(word, "annotations", 2) <= 2;
}

/* A word starts at the "A" of "serviceAnnotations", and at the "S" of "HTTPService". */
static bool starts_camel_case_word(const unsigned char *at)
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
        while (isalnum(*at) && !starts_camel_case_word(at))
            at++;
        char *word = arena_strndup(arena, (const char *)start, (size_t)(at - start));
        for (char *letter = word; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        if (means_service(word))
            service = true;
        else if (!is_generic(word) && words->count < MAX_WORDS)
            strings_add_once(arena, words, word);
    }
    return service;
}

bool words_are_subset(struct strings some, struct strings all)
{
    for (unsigned i = 0; i < some.count; i++)
        if (!strings_have(all, some.items[i]))
            return false;
    return true;
}
