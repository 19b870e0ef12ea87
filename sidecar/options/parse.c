/* Parses the command line in kubectl's forms. Flags may come before the command, so the words are
 * first sorted into flags and arguments, and only then validated. */
#include <ctype.h>
#include <string.h>

#include "options/flags.h"

struct line {
    struct arena *arena;
    struct error *err;
    struct flags flags;
    char **next, **end; /* the words that are left */

    struct settings LIST_OF(struct setting) settings;
    struct strings arguments;
    bool wants_help, wants_version;
};

static const struct flag *flag_named(const struct line *line, const char *name)
{
    for (unsigned i = 0; i < line->flags.count; i++)
        if (text_is(line->flags.items[i].name, name))
            return &line->flags.items[i];
    return NULL;
}

static const struct flag *flag_lettered(const struct line *line, char letter)
{
    for (unsigned i = 0; i < line->flags.count; i++)
        if (line->flags.items[i].letter == letter)
            return &line->flags.items[i];
    return NULL;
}

static const char *flag_label(const struct line *line, const struct flag *flag)
{
    return flag->letter ? arena_printf(line->arena, "--%s (-%c)", flag->name, flag->letter)
                        : arena_printf(line->arena, "--%s", flag->name);
}

/* `name` comes without its value, which could be a secret that was meant for another tool. */
static bool fail_unknown_flag(const struct line *line, const char *dashes, const char *name)
{
    struct strings names = {0};
    for (unsigned i = 0; i < line->flags.count; i++)
        strings_add(line->arena, &names, line->flags.items[i].name);
    const char *nearest = nearest_choice(names, name);
    return error_set(line->err, ERROR_INVALID, "unknown flag %s%s; %s", dashes,
                     text_printable(line->arena, name, 80),
                     nearest ? arena_printf(line->arena, "did you mean --%s?", nearest)
                             : "see lbdrift --help");
}

static bool looks_like_flag(const char *word)
{
    return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

/* `value` is the value given in the same word as the flag, or NULL. */
static bool take_flag(struct line *line, const struct flag *flag, const char *value)
{
    if (!value && !flag->value_name)
        value = "true";
    if (!value && line->next < line->end && !looks_like_flag(*line->next))
        value = *line->next++;
    if (!value || (!*value && !flag->may_be_empty))
        return error_set(line->err, ERROR_INVALID, "%s needs a value: %s", flag_label(line, flag),
                         flag->value_name ? flag->value_name : "true or false");
    if (flag->set)
        *LIST_PUSH(line->arena, &line->settings) = (struct setting){flag, value};
    else if (!text_is(value, "false"))
        *(text_is(flag->name, "help") ? &line->wants_help : &line->wants_version) = true;
    return true;
}

static bool take_long(struct line *line, const char *word)
{
    size_t length = strcspn(word, "=");
    const char *name = arena_strndup(line->arena, word, length);
    const struct flag *flag = flag_named(line, name);
    return flag ? take_flag(line, flag, word[length] ? word + length + 1 : NULL)
                : fail_unknown_flag(line, "--", name);
}

/* Parses short flags such as -Aojson: any number of switches, then at most one letter that takes
 * the rest as its value. */
static bool take_letters(struct line *line, const char *word)
{
    const char *name = arena_strndup(line->arena, word, strcspn(word, "="));
    if (flag_named(line, name))
        return fail_unknown_flag(line, "-", name);
    for (const char *at = word; *at; at++) {
        const struct flag *flag = flag_lettered(line, *at);
        if (!flag)
            return fail_unknown_flag(line, "-", arena_strndup(line->arena, at, 1));
        if (at[1] == '=')
            return take_flag(line, flag, at + 2);
        if (flag->value_name)
            return take_flag(line, flag, at[1] ? at + 1 : NULL);
        take_flag(line, flag, NULL);
    }
    return true;
}

static bool sort_words(struct line *line)
{
    bool flags_ended = false;
    while (line->next < line->end) {
        const char *word = *line->next++;
        if (flags_ended || word[0] != '-' || !word[1])
            strings_add(line->arena, &line->arguments, word);
        else if (text_is(word, "--"))
            flags_ended = true;
        else if (!(word[1] == '-' ? take_long(line, word + 2) : take_letters(line, word + 1)))
            return false;
    }
    return true;
}

/* Removes and returns the next argument, or NULL if there is none. */
static const char *take_argument(struct line *line)
{
    if (line->arguments.count == 0)
        return NULL;
    line->arguments.count--;
    return *line->arguments.items++;
}

static struct strings command_names(struct arena *arena, unsigned commands)
{
    struct strings names = {0};
    for (int command = 0; command < COMMAND_COUNT; command++)
        if (commands & COMMAND_BIT(command))
            strings_add(arena, &names, command_manuals[command].name);
    return names;
}

static bool find_command(const struct line *line, const char *word, enum command *command)
{
    struct arena *arena = line->arena;
    struct strings names = command_names(arena, ~0U);
    const char *all = list_in_words(arena, names, "or");
    if (!word)
        return error_set(line->err, ERROR_INVALID, "give a command: %s; see lbdrift --help", all);
    for (unsigned i = 0; i < names.count; i++) {
        if (text_is(names.items[i], word)) {
            *command = (enum command)i;
            return true;
        }
    }
    strings_add(arena, &names, "help");
    strings_add(arena, &names, "version");
    const char *nearest = nearest_choice(names, word);
    return error_set(line->err, ERROR_INVALID, "unknown command %s; %s", text_quote(arena, word),
                     nearest ? arena_printf(arena, "did you mean %s?", nearest)
                             : arena_printf(arena, "use %s", all));
}

static bool apply(const struct line *line, struct setting setting, struct options *options)
{
    const struct flag *flag = setting.flag;
    if (!(flag->commands & COMMAND_BIT(options->command)))
        return error_set(
            line->err, ERROR_INVALID, "%s is a flag of %s, not of %s", flag_label(line, flag),
            list_in_words(line->arena, command_names(line->arena, flag->commands), "and"),
            command_manuals[options->command].name);
    return flag->set(line->arena, setting, options, line->err) ||
           error_wrap(line->err, "%s", flag_label(line, flag));
}

static bool take_cloud_of_controller(struct options *options, struct error *err)
{
    for (const struct provider *const *provider = providers; *provider; provider++) {
        const struct controller *const *each = (*provider)->catalogue->controllers;
        while (*each && *each != options->controller)
            each++;
        if (!*each)
            continue;
        if (options->provider && options->provider != *provider)
            return error_set(err, ERROR_INVALID, "--controller %s is for --cloud %s, not %s",
                             (*each)->id, (*provider)->id, options->provider->id);
        options->provider = *provider;
    }
    return true;
}

static bool apply_flags(const struct line *line, struct options *options)
{
    for (unsigned i = 0; i < line->flags.count; i++) {
        const struct flag *flag = &line->flags.items[i];
        const char *default_value = flag_default(flag, options->command);
        if (default_value && (flag->commands & COMMAND_BIT(options->command)) &&
            !apply(line, (struct setting){flag, default_value}, options))
            return false;
    }
    for (unsigned i = 0; i < line->settings.count; i++) {
        if (!apply(line, line->settings.items[i], options))
            return false;
        options->cloud_qps_given |= text_is(line->settings.items[i].flag->name, "cloud-qps");
    }
    for (unsigned i = 0; i < line->settings.count && options->provider; i++) {
        const struct flag *flag = line->settings.items[i].flag;
        if (flag->provider && flag->provider != options->provider)
            return error_set(line->err, ERROR_INVALID, "--%s is for --cloud %s, not %s", flag->name,
                             flag->provider->id, options->provider->id);
    }
    return take_cloud_of_controller(options, line->err) &&
           policy_check_flags(&options->policy, line->err);
}

/* Without the flags that say where to look and what to expect, `explain` would judge otherwise. */
static const char *flags_for_explain(const struct line *line)
{
    struct strings words = {0};
    for (unsigned i = 0; i < line->settings.count; i++) {
        struct setting setting = line->settings.items[i];
        if (setting.flag->group == GROUP_INTENT || setting.flag->group == GROUP_CLUSTER)
            strings_add(line->arena, &words,
                        arena_printf(line->arena, " --%s%c%s", setting.flag->name,
                                     looks_like_flag(setting.value) ? '=' : ' ',
                                     text_shell_word(line->arena, setting.value)));
    }
    return strings_join(line->arena, words, "");
}

static bool is_service_type(const char *word)
{
    return text_is_nocase(word, "svc") || text_is_nocase(word, "service") ||
           text_is_nocase(word, "services");
}

static bool take_namespace(struct line *line, const char *namespace, struct options *options)
{
    if (!check_object_name(line->arena, namespace, line->err))
        return false;
    if (options->namespace && !text_is(options->namespace, namespace))
        return error_set(
            line->err, ERROR_INVALID,
            "the namespace is given as both %s and %s; write NAME, svc/NAME or NAMESPACE/NAME",
            options->namespace, namespace);
    options->namespace = namespace;
    return true;
}

/* The host name or IP in a word, or NULL if it is a name, which has no dot or colon. An alert may
 * give a URL, a port or the mask of one address with it. */
static const char *address_in(struct arena *arena, const char *word)
{
    const char *scheme = strstr(word, "://"), *host = scheme ? scheme + strlen("://") : word;
    const char *path = host + strcspn(host, "/");
    host = arena_strndup(arena, host, (size_t)(path - host));
    const char *colon = strchr(host, ':');
    bool is_ipv6 = colon != strrchr(host, ':');
    if (!strpbrk(host, ".:") || (!scheme && *path && !text_is(path, is_ipv6 ? "/128" : "/32")))
        return NULL;
    if (*host == '[')
        return arena_strndup(arena, host + 1, strcspn(host + 1, "]"));
    return colon && !is_ipv6 ? arena_strndup(arena, host, (size_t)(colon - host)) : host;
}

/* NAME, NAMESPACE/NAME, an address, svc/NAME or `service NAME`. As in kubectl, `check svc` means
 * every Service. */
static bool take_name(struct line *line, struct options *options)
{
    struct arena *arena = line->arena;
    const char *name = take_argument(line);
    if (is_service_type(name) && (line->arguments.count || options->command == COMMAND_CHECK))
        name = take_argument(line);
    if (!name)
        return options->command == COMMAND_CHECK ||
               error_set(line->err, ERROR_INVALID, "explain needs the NAME of a Service");

    options->address = options->command == COMMAND_EXPLAIN ? address_in(arena, name) : NULL;
    if (options->address) {
        options->all_namespaces = !options->namespace;
        return true;
    }
    const char *slash = strchr(name, '/');
    const char *before = slash ? arena_strndup(arena, name, (size_t)(slash - name)) : NULL;
    if (before && !is_service_type(before) && !take_namespace(line, before, options))
        return false;
    options->name = slash ? slash + 1 : name;
    if (!check_object_name(arena, options->name, line->err))
        return false;
    if (options->all_namespaces)
        return error_set(line->err, ERROR_INVALID,
                         "a Service cannot be found by name with -A; give its namespace with -n");
    return !options->selector ||
           error_set(line->err, ERROR_INVALID, "give either a NAME or a selector (-l), not both");
}

/* A shell turns `-f *.yaml` into one flag and more arguments. */
static bool take_files(struct line *line, struct options *options)
{
    while (line->arguments.count)
        strings_add_once(line->arena, &options->files, take_argument(line));
    if (strings_have(options->files, "-") && strings_have(options->values, "-"))
        return error_set(line->err, ERROR_INVALID,
                         "-f and --values cannot both read standard input");
    return options->files.count ||
           error_set(line->err, ERROR_INVALID, "lint needs -f PATH, or -f - for standard input");
}

static bool take_arguments(struct line *line, struct options *options)
{
    if (options->command == COMMAND_LINT)
        return take_files(line, options);
    if (options->command != COMMAND_RUN && !take_name(line, options))
        return false;
    const char *extra = take_argument(line);
    if (!extra)
        return true;
    const struct command_manual *manual = &command_manuals[options->command];
    if (text_is(extra, "true") || text_is(extra, "false"))
        return error_set(line->err, ERROR_INVALID,
                         "unexpected argument \"%s\"; write a switch as --flag=%s", extra, extra);
    return error_set(line->err, ERROR_INVALID,
                     "unexpected argument %s; usage: lbdrift %s%s [flags]",
                     text_quote(line->arena, extra), manual->name, manual->arguments);
}

static enum options_outcome answer_help(const struct line *line, const char *topic)
{
    enum command command = COMMAND_RUN;
    if (!topic || text_is(topic, "help") || text_is(topic, "version"))
        help_print_overview(stdout, line->flags);
    else if (find_command(line, topic, &command))
        help_print_command(stdout, line->flags, command);
    else
        return OPTIONS_WRONG;
    return OPTIONS_ANSWERED;
}

enum options_outcome options_parse(struct arena *arena, int count, char **words,
                                   struct options *options, struct error *err)
{
    struct line line = {arena, err, flags_all(arena), words + (count > 0), words + count};
    *options = (struct options){.log_style = LOG_PLAIN};
    if (!sort_words(&line))
        return OPTIONS_WRONG;

    const char *first = take_argument(&line);
    if (line.wants_help || text_is(first, "help"))
        return answer_help(&line, text_is(first, "help") ? take_argument(&line) : first);
    if (line.wants_version || text_is(first, "version")) {
        puts("lbdrift " LBDRIFT_VERSION);
        return OPTIONS_ANSWERED;
    }
    if (!find_command(&line, first, &options->command) || !apply_flags(&line, options) ||
        !take_arguments(&line, options))
        return OPTIONS_WRONG;

    options->explain_flags = flags_for_explain(&line);
    if (options->all_namespaces)
        options->namespace = NULL; /* -A wins over -n, as in kubectl */
    else
        options->all_namespaces = options->command == COMMAND_RUN && !options->namespace;
    return OPTIONS_READY;
}
