/* The commands and flags as tables, from which both the parser and the help are made. */
#ifndef LBDRIFT_OPTIONS_FLAGS_H
#define LBDRIFT_OPTIONS_FLAGS_H

#include <stdio.h>

#include "options/options.h"

enum { COMMAND_COUNT = COMMAND_LINT + 1 };
#define COMMAND_BIT(command) (1U << (command))

struct command_manual {
    const char *name, *arguments;
    const char *summary, *description, *examples;
};
extern const struct command_manual command_manuals[COMMAND_COUNT];

enum flag_group { GROUP_SCOPE, GROUP_INTENT, GROUP_CLUSTER, GROUP_TIMING, GROUP_RUN, GROUP_OUTPUT };

struct flag;

/* A flag as it was given. A switch that stands alone has the value "true". */
struct setting {
    const struct flag *flag;
    const char *value;
};

/* The caller puts the flag's name before an error. */
typedef bool flag_set_fn(struct arena *arena, struct setting setting, struct options *options,
                         struct error *err);

struct flag {
    const char *name; /* without dashes */
    char letter;
    const char *value_name; /* NULL for a switch */
    enum flag_group group;
    unsigned commands; /* a set of COMMAND_BIT */
    flag_set_fn *set;  /* NULL for --help and --version */
    const char *help;

    const char *default_value, *run_default; /* `run_default` overrides it for `run` */
    bool may_be_empty;                       /* as in kubectl, an empty value is the same as none */
    size_t field; /* in `struct options`, for the setters that flags share */
    double least, most;
    const struct provider *provider; /* for a provider's own flag, with its check */
    bool (*check)(const char *value, struct error *err);
};
struct flags LIST_OF(struct flag);

/* Returns lbdrift's own flags, followed by those of the providers. */
struct flags flags_all(struct arena *arena);
/* Returns the flag's default for this command, or NULL if it has none. */
const char *flag_default(const struct flag *flag, enum command command);

/* Whether this is a valid name for a Namespace or a Service, and so is safe in a URL. */
bool check_object_name(struct arena *arena, const char *name, struct error *err);
/* "a, b or c", with "or" or "and" as `last`. */
const char *list_in_words(struct arena *arena, struct strings words, const char *last);
/* Returns the choice that `word` probably misspells or abbreviates, or NULL. */
const char *nearest_choice(struct strings choices, const char *word);

void help_print_overview(FILE *out, struct flags flags);
void help_print_command(FILE *out, struct flags flags, enum command command);

#endif
