#include "model/catalogue.h"

#include <stdio.h>
#include <string.h>

enum { MISSPELLING_EDITS = 2, SUGGESTION_EDITS = 4, LONGEST_KEY = 320, LONGEST_PART = 32 };

/* Declares `row`, and walks one controller's table. */
#define EACH_ROW(row, controller)                                                                  \
    for (const struct annotation_spec *row = (controller)->specs;                                  \
         (row) < (controller)->specs + (controller)->spec_count; (row)++)

static const char *name_of(const char *key)
{
    const char *slash = strrchr(key, '/');
    return slash ? slash + 1 : key;
}

static bool fits(const char *pattern, const char *key)
{
    const char *star = strchr(pattern, '*');
    if (!star)
        return strcmp(pattern, key) == 0;
    return strncmp(pattern, key, (size_t)(star - pattern)) == 0 && strlen(key) >= strlen(pattern) &&
           text_ends(key, star + 1);
}

const struct annotation_spec *controller_find(const struct controller *controller, const char *key)
{
    EACH_ROW (row, controller)
        if (fits(row->key, key))
            return row;
    return NULL;
}

const struct annotation_spec *catalogue_find(const struct catalogue *catalogue, const char *key)
{
    const struct annotation_spec *row = NULL;
    for (const struct controller *const *each = catalogue->controllers; *each && !row; each++)
        row = controller_find(*each, key);
    return row;
}

const char *spec_wildcard_part(struct arena *arena, const struct annotation_spec *row,
                               const char *key)
{
    const char *star = strchr(row->key, '*');
    return star ? arena_strndup(arena, key + (star - row->key), strlen(key) - strlen(row->key) + 1)
                : NULL;
}

bool catalogue_has_prefix_of(const struct catalogue *catalogue, const char *key)
{
    for (const char *const *prefix = catalogue->prefixes; *prefix; prefix++)
        if (text_starts_nocase(key, *prefix))
            return true;
    return false;
}

/* A search for the known key that is most like `key`. */
struct search {
    const char *key;
    /* The parts of `key` that may fill in the `*` of a known key: its first number, and what
     * follows the last dot of its name. */
    char number[LONGEST_PART], suffix[LONGEST_PART];
    unsigned distance; /* of the best match so far; at first, the largest distance to accept */
    bool found, tied;
    char best[LONGEST_KEY];
};

static void search_start(struct search *search, const char *key, unsigned most_edits)
{
    const char *name = name_of(key), *digits = strpbrk(name, "0123456789");
    const char *dot = strrchr(name, '.');
    search->key = key;
    search->distance = most_edits;
    search->found = search->tied = false;
    search->number[0] = search->suffix[0] = '\0';
    if (digits)
        snprintf(search->number, LONGEST_PART, "%.*s", (int)strspn(digits, "0123456789"), digits);
    if (dot)
        snprintf(search->suffix, LONGEST_PART, "%s", dot + 1);
}

/* A name that any vendor might use counts only behind Kubernetes' own prefixes, or none. */
static bool is_behind_another_prefix(const struct catalogue *catalogue, const char *key,
                                     const char *known, bool varies)
{
    if (!catalogue || !text_ends_nocase(known, name_of(key)) ||
        !text_is_nocase(name_of(key), name_of(known)))
        return false;
    if (catalogue_has_prefix_of(catalogue, known) && !varies)
        return true;
    return name_of(key) == key || text_starts(key, "service.") ||
           text_starts(key, "kubernetes.io/");
}

static void consider(struct search *search, const struct catalogue *catalogue, const char *known,
                     bool varies)
{
    unsigned distance = is_behind_another_prefix(catalogue, search->key, known, varies)
                            ? 0
                            : text_distance(search->key, known, search->distance);
    if (distance > search->distance)
        return;
    if (search->found && distance == search->distance) {
        search->tied |= strcmp(known, search->best) != 0;
        return;
    }
    search->found = true;
    search->tied = false;
    search->distance = distance;
    snprintf(search->best, sizeof search->best, "%s", known);
}

static void search_table(struct search *search, const struct catalogue *catalogue,
                         const struct controller *controller)
{
    EACH_ROW (row, controller) {
        const char *star = strchr(row->key, '*');
        if (!star) {
            consider(search, catalogue, row->key, false);
            continue;
        }
        const char *part = !star[1] && *search->suffix ? search->suffix : search->number;
        char filled[LONGEST_KEY];
        if (!*part)
            continue;
        snprintf(filled, sizeof filled, "%.*s%s%s", (int)(star - row->key), row->key, part,
                 star + 1);
        consider(search, catalogue, filled, true);
    }
}

static bool search_misspelling(struct search *search, const struct catalogue *catalogue,
                               const char *key)
{
    search_start(search, key, MISSPELLING_EDITS);
    for (const struct controller *const *each = catalogue->controllers; *each; each++)
        search_table(search, catalogue, *each);
    return search->found;
}

const char *catalogue_meant_key(struct arena *arena, const struct catalogue *catalogue,
                                const char *key)
{
    struct search search;
    if (catalogue_find(catalogue, key))
        return key;
    bool clear = search_misspelling(&search, catalogue, key) && !search.tied;
    return clear ? arena_strdup(arena, search.best) : NULL;
}

/* The words that distinguish a key from the other keys of its cloud. */
static struct strings own_words(struct arena *arena, const struct catalogue *catalogue,
                                const char *key)
{
    const char *rest = name_of(key);
    for (const char *const *prefix = catalogue->prefixes; *prefix; prefix++)
        if (text_starts_nocase(key, *prefix) && key + strlen(*prefix) > rest)
            rest = key + strlen(*prefix);
    struct strings all = text_split(arena, rest, "-_."), own = {0};
    for (unsigned i = 0; i < all.count; i++)
        if (!text_has_nocase("loadbalancer", all.items[i]))
            strings_add(arena, &own, all.items[i]);
    return own;
}

/* The shortest known key that shares the most words with `key`, and over half of them. */
static const char *key_by_words(struct arena *arena, const struct catalogue *catalogue,
                                const struct controller *controller, const char *key)
{
    struct strings words = own_words(arena, catalogue, key);
    const char *best = NULL;
    unsigned most = words.count / 2;
    EACH_ROW (row, controller) {
        unsigned shared = 0;
        for (unsigned i = 0; i < words.count; i++)
            shared += text_has_nocase(name_of(row->key), words.items[i]);
        if (shared > most || (best && shared == most && strlen(row->key) < strlen(best))) {
            best = row->key;
            most = shared;
        }
    }
    return best;
}

const char *controller_nearest_key(struct arena *arena, const struct catalogue *catalogue,
                                   const struct controller *controller, const char *key)
{
    struct search search;
    search_start(&search, key, SUGGESTION_EDITS);
    search_table(&search, NULL, controller);
    return search.found ? arena_strdup(arena, search.best)
                        : key_by_words(arena, catalogue, controller, key);
}

/* `helm --set` leaves the part before an unescaped dot as the key. */
static bool could_be_split(const struct catalogue *catalogue, const char *key)
{
    for (const char *const *prefix = catalogue->prefixes; *prefix; prefix++)
        if (text_starts(*prefix, key) && (*prefix)[strlen(key)] == '.')
            return true;
    return false;
}

bool catalogue_concerns(const struct catalogue *catalogue, const char *key)
{
    struct search search;
    return catalogue_has_prefix_of(catalogue, key) || could_be_split(catalogue, key) ||
           catalogue_find(catalogue, key) || search_misspelling(&search, catalogue, key);
}
