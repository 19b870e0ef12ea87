/* Checks a flag's value, and puts it in its place. */
#include <stdlib.h>
#include <string.h>

#include "intent/intent.h"
#include "kube/selector.h"
#include "lbdrift/clock.h"
#include "net/server.h"
#include "options/flags.h"

enum { LONGEST_OBJECT_NAME = 63, SHORTEST_ABBREVIATION = 3 };

const char *list_in_words(struct arena *arena, struct strings words, const char *last)
{
    if (words.count < 2)
        return strings_join(arena, words, "");
    words.count--;
    return arena_printf(arena, "%s %s %s", strings_join(arena, words, ", "), last,
                        words.items[words.count]);
}

const char *nearest_choice(struct strings choices, const char *word)
{
    const char *nearest = NULL;
    unsigned limit = strlen(word) > 4 ? 2 : 1, best = limit + 1;
    for (unsigned i = 0; i < choices.count; i++) {
        unsigned distance = text_distance(word, choices.items[i], limit);
        if (distance < best) {
            best = distance;
            nearest = choices.items[i];
        }
    }
    for (unsigned i = 0; i < choices.count && !nearest; i++)
        if (strlen(word) >= SHORTEST_ABBREVIATION &&
            (text_starts(choices.items[i], word) || text_ends(choices.items[i], word)))
            nearest = choices.items[i];
    return nearest;
}

/* The place of `word` among `choices`, which spaces separate; or -1. */
static int choose(struct arena *arena, const char *choices, const char *word, struct error *err)
{
    struct strings list = text_split(arena, choices, " ");
    for (unsigned i = 0; i < list.count; i++)
        if (text_is_nocase(list.items[i], word))
            return (int)i;
    const char *nearest = nearest_choice(list, word);
    error_set(err, ERROR_INVALID, "%s is not %s%s", text_quote(arena, word),
              list_in_words(arena, list, "or"),
              nearest ? arena_printf(arena, "; did you mean %s?", nearest) : "");
    return -1;
}

bool check_object_name(struct arena *arena, const char *name, struct error *err)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");
    if (length > 0 && length <= LONGEST_OBJECT_NAME && !name[length] && name[0] != '-' &&
        name[length - 1] != '-')
        return true;
    return error_set(err, ERROR_INVALID,
                     "%s is not a valid name: up to %d lower-case letters, digits and inner dashes",
                     text_quote(arena, name), LONGEST_OBJECT_NAME);
}

static void *field_of(struct setting setting, struct options *options)
{
    return (char *)options + setting.flag->field;
}

bool set_text(struct arena *arena, struct setting setting, struct options *options,
              struct error *err)
{
    (void)err;
    const char **field = field_of(setting, options);
    *field = *setting.value ? arena_strdup(arena, setting.value) : NULL;
    return true;
}

bool set_list(struct arena *arena, struct setting setting, struct options *options,
              struct error *err)
{
    (void)err;
    strings_add(arena, field_of(setting, options), setting.value);
    return true;
}

/* Once each, as standard input cannot be read twice. */
bool set_paths(struct arena *arena, struct setting setting, struct options *options,
               struct error *err)
{
    (void)err;
    strings_add_once(arena, field_of(setting, options), setting.value);
    return true;
}

bool set_namespace(struct arena *arena, struct setting setting, struct options *options,
                   struct error *err)
{
    return (!*setting.value || check_object_name(arena, setting.value, err)) &&
           set_text(arena, setting, options, err);
}

/* Go's spellings, as for kubectl's switches. */
static bool read_switch(struct arena *arena, const char *value, bool *on, struct error *err)
{
    *on = text_is(value, "1") || text_is_nocase(value, "t") || text_is_nocase(value, "true");
    return *on || text_is(value, "0") || text_is_nocase(value, "f") ||
           choose(arena, "true false", value, err) >= 0;
}

bool set_switch(struct arena *arena, struct setting setting, struct options *options,
                struct error *err)
{
    return read_switch(arena, setting.value, field_of(setting, options), err);
}

bool set_duration(struct arena *arena, struct setting setting, struct options *options,
                  struct error *err)
{
    const struct flag *flag = setting.flag;
    double *seconds = field_of(setting, options);
    long number;
    if (!duration_parse(setting.value, seconds)) {
        if (text_to_long(setting.value, &number) && number > 0)
            return error_set(err, ERROR_INVALID, "%ld has no unit; did you mean %lds?", number,
                             number);
        return error_set(err, ERROR_INVALID, "%s is not a duration such as 30s, 5m or 1h30m",
                         text_quote(arena, setting.value));
    }
    if (*seconds < flag->least)
        return error_set(err, ERROR_INVALID, "must be at least %gms", flag->least * 1000);
    if (*seconds > flag->most)
        return error_set(err, ERROR_INVALID, "must be at most %gh", flag->most / 3600);
    return true;
}

bool set_rate(struct arena *arena, struct setting setting, struct options *options,
              struct error *err)
{
    const struct flag *flag = setting.flag;
    double *rate = field_of(setting, options);
    char *end;
    *rate = strtod(setting.value, &end);
    if (!*end && *rate >= flag->least && *rate <= flag->most)
        return true;
    return error_set(err, ERROR_INVALID, "%s is not a number from %g to %g",
                     text_quote(arena, setting.value), flag->least, flag->most);
}

bool set_selector(struct arena *arena, struct setting setting, struct options *options,
                  struct error *err)
{
    bool given = *text_trim(arena, setting.value);
    options->selector = given ? selector_parse(arena, setting.value, err) : NULL;
    return !given || options->selector;
}

bool set_output(struct arena *arena, struct setting setting, struct options *options,
                struct error *err)
{
    int choice = choose(arena, "table json", setting.value, err);
    options->json = choice == 1;
    return choice >= 0;
}

bool set_cloud(struct arena *arena, struct setting setting, struct options *options,
               struct error *err)
{
    int choice = choose(arena, strings_join(arena, provider_ids(arena), " "), setting.value, err);
    options->provider = choice >= 0 ? providers[choice] : NULL;
    return choice >= 0;
}

bool set_cloud_flag(struct arena *arena, struct setting setting, struct options *options,
                    struct error *err)
{
    if (setting.flag->check && !setting.flag->check(setting.value, err))
        return false;
    struct pairs *given = &options->hints.flags;
    for (unsigned i = 0; i < given->count; i++) {
        if (text_is(given->items[i].key, setting.flag->name)) {
            given->items[i].value = setting.value;
            return true;
        }
    }
    pairs_add(arena, given, setting.flag->name, setting.value);
    return true;
}

bool set_intent(struct arena *arena, struct setting setting, struct options *options,
                struct error *err)
{
    static const unsigned sources[] = {INTENT_OWNER, INTENT_LAST_APPLIED, INTENT_HELM, 0};
    struct strings names = text_split(arena, setting.value, ",");
    if (names.count == 0)
        return error_set(err, ERROR_INVALID, "names no source; write none for that");
    options->intent_sources = 0;
    for (unsigned i = 0; i < names.count; i++) {
        int choice = choose(arena, "owner last-applied helm none", names.items[i], err);
        if (choice < 0)
            return false;
        if (!sources[choice] && names.count > 1)
            return error_set(err, ERROR_INVALID, "none cannot be combined with a source");
        options->intent_sources |= sources[choice];
    }
    return true;
}

bool set_listen(struct arena *arena, struct setting setting, struct options *options,
                struct error *err)
{
    options->listen = arena_strdup(arena, setting.value);
    return server_check_address(setting.value, err);
}

bool set_log_format(struct arena *arena, struct setting setting, struct options *options,
                    struct error *err)
{
    int choice = choose(arena, "text json", setting.value, err);
    options->log_style = choice == 1 ? LOG_JSON : LOG_TEXT;
    return choice >= 0;
}

bool set_log_level(struct arena *arena, struct setting setting, struct options *options,
                   struct error *err)
{
    static const enum log_level levels[] = {LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERROR};
    const char *name = text_is_nocase(setting.value, "warn") ? "warning" : setting.value;
    int choice = choose(arena, "debug info warning error", name, err);
    if (choice >= 0)
        options->log_level = levels[choice];
    return choice >= 0;
}

bool set_verbose(struct arena *arena, struct setting setting, struct options *options,
                 struct error *err)
{
    bool on;
    if (!read_switch(arena, setting.value, &on, err))
        return false;
    if (on)
        options->log_level = LOG_DEBUG;
    return true;
}
