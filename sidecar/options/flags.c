#include "options/flags.h"

#include <stdlib.h>
#include <string.h>

#include "intent/source.h"
#include "kube/selector.h"
#include "lbdrift/clock.h"
#include "lbdrift/memory.h"
#include "net/server.h"

/* --- Checking and suggesting words --- */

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

/* Returns the index of `word` among the space-separated `choices`, or -1 with `err` set. */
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

/* --- Setters: each checks a flag's value and stores it in `struct options` --- */

static struct strings provider_ids(struct arena *arena)
{
    struct strings ids = {0};
    for (const struct provider *const *provider = providers; *provider; provider++)
        strings_add(arena, &ids, (*provider)->id);
    return ids;
}

static void *field_of(struct setting setting, struct options *options)
{
    return (char *)options + setting.flag->field;
}

static bool set_text(struct arena *arena, struct setting setting, struct options *options,
                     struct error *err)
{
    (void)err;
    const char **field = field_of(setting, options);
    *field = *setting.value ? arena_strdup(arena, setting.value) : NULL;
    return true;
}

static bool set_list(struct arena *arena, struct setting setting, struct options *options,
                     struct error *err)
{
    (void)err;
    strings_add(arena, field_of(setting, options), setting.value);
    return true;
}

/* Each path is kept once, because standard input cannot be read twice. */
static bool set_paths(struct arena *arena, struct setting setting, struct options *options,
                      struct error *err)
{
    (void)err;
    strings_add_once(arena, field_of(setting, options), setting.value);
    return true;
}

static bool set_namespace(struct arena *arena, struct setting setting, struct options *options,
                          struct error *err)
{
    return (!*setting.value || check_object_name(arena, setting.value, err)) &&
           set_text(arena, setting, options, err);
}

/* Accepts Go's spellings of a boolean, as kubectl's switches do. */
static bool read_switch(struct arena *arena, const char *value, bool *on, struct error *err)
{
    *on = text_is(value, "1") || text_is_nocase(value, "t") || text_is_nocase(value, "true");
    return *on || text_is(value, "0") || text_is_nocase(value, "f") ||
           choose(arena, "true false", value, err) >= 0;
}

static bool set_switch(struct arena *arena, struct setting setting, struct options *options,
                       struct error *err)
{
    return read_switch(arena, setting.value, field_of(setting, options), err);
}

static bool set_duration(struct arena *arena, struct setting setting, struct options *options,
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

static bool set_rate(struct arena *arena, struct setting setting, struct options *options,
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

static bool set_selector(struct arena *arena, struct setting setting, struct options *options,
                         struct error *err)
{
    bool given = *text_trim(arena, setting.value);
    options->selector = given ? selector_parse(arena, setting.value, err) : NULL;
    return !given || options->selector;
}

static bool set_output(struct arena *arena, struct setting setting, struct options *options,
                       struct error *err)
{
    static const enum output_format for_lint[] = {OUTPUT_TABLE, OUTPUT_JSON, OUTPUT_SARIF,
                                                  OUTPUT_GITHUB};
    static const enum output_format for_others[] = {OUTPUT_TABLE, OUTPUT_JSON, OUTPUT_WIDE};
    bool is_lint = options->command == COMMAND_LINT;
    int choice =
        choose(arena, is_lint ? "table json sarif github" : "table json wide", setting.value, err);
    if (choice >= 0)
        options->output = (is_lint ? for_lint : for_others)[choice];
    return choice >= 0;
}

static bool set_fail_on(struct arena *arena, struct setting setting, struct options *options,
                        struct error *err)
{
    int choice = choose(arena, "warning critical", setting.value, err);
    options->fail_on = choice == 1 ? SEVERITY_CRITICAL : SEVERITY_WARNING;
    return choice >= 0;
}

static bool set_baseline(struct arena *arena, struct setting setting, struct options *options,
                         struct error *err)
{
    options->baseline = baseline_load(arena, setting.value, err);
    return options->baseline;
}

static bool set_cloud(struct arena *arena, struct setting setting, struct options *options,
                      struct error *err)
{
    int choice = choose(arena, strings_join(arena, provider_ids(arena), " "), setting.value, err);
    options->provider = choice >= 0 ? providers[choice] : NULL;
    return choice >= 0;
}

static struct strings controller_ids(struct arena *arena)
{
    struct strings ids = {0};
    for (const struct provider *const *provider = providers; *provider; provider++)
        for (const struct controller *const *each = (*provider)->catalogue->controllers; *each;
             each++)
            strings_add(arena, &ids, (*each)->id);
    return ids;
}

static bool set_controller(struct arena *arena, struct setting setting, struct options *options,
                           struct error *err)
{
    for (const struct provider *const *provider = providers; *provider; provider++)
        for (const struct controller *const *each = (*provider)->catalogue->controllers; *each;
             each++)
            if (text_is_nocase((*each)->id, setting.value))
                options->controller = *each;
    return choose(arena, strings_join(arena, controller_ids(arena), " "), setting.value, err) >= 0;
}

static bool set_cloud_flag(struct arena *arena, struct setting setting, struct options *options,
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

static struct strings intent_source_names(struct arena *arena)
{
    struct strings names = {0};
    for (const struct intent_source *const *source = intent_sources; *source; source++)
        if ((*source)->name)
            strings_add(arena, &names, (*source)->name);
    return names;
}

static bool set_intent(struct arena *arena, struct setting setting, struct options *options,
                       struct error *err)
{
    const char *choices =
        arena_printf(arena, "%s none", strings_join(arena, intent_source_names(arena), " "));
    struct strings names = text_split(arena, setting.value, ",");
    if (names.count == 0)
        return error_set(err, ERROR_INVALID, "names no source; write none for that");
    options->intent_sources = 0;
    for (unsigned i = 0; i < names.count; i++) {
        if (choose(arena, choices, names.items[i], err) < 0)
            return false;
        unsigned bit = intent_source_bit(text_lower(arena, names.items[i]));
        if (!bit && names.count > 1)
            return error_set(err, ERROR_INVALID, "none cannot be combined with a source");
        options->intent_sources |= bit;
    }
    return true;
}

static bool set_listen(struct arena *arena, struct setting setting, struct options *options,
                       struct error *err)
{
    options->listen = arena_strdup(arena, setting.value);
    return server_check_address(setting.value, err);
}

static bool set_log_format(struct arena *arena, struct setting setting, struct options *options,
                           struct error *err)
{
    int choice = choose(arena, "text json", setting.value, err);
    options->log_style = choice == 1 ? LOG_JSON : LOG_TEXT;
    return choice >= 0;
}

static bool set_log_level(struct arena *arena, struct setting setting, struct options *options,
                          struct error *err)
{
    static const enum log_level levels[] = {LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERROR};
    const char *name = text_is_nocase(setting.value, "warn") ? "warning" : setting.value;
    int choice = choose(arena, "debug info warning error", name, err);
    if (choice >= 0)
        options->log_level = levels[choice];
    return choice >= 0;
}

static bool set_verbose(struct arena *arena, struct setting setting, struct options *options,
                        struct error *err)
{
    bool on;
    if (!read_switch(arena, setting.value, &on, err))
        return false;
    if (on)
        options->log_level = LOG_DEBUG;
    return true;
}

/* --- The tables of commands and flags --- */

const struct command_manual command_manuals[COMMAND_COUNT] = {
    [COMMAND_RUN] = {"run", "", "Keep watching, and report in Events and metrics",
                     "Watches Services in all namespaces, compares each with its load balancer, "
                     "writes Events, and serves /metrics, /healthz and /readyz. It runs until "
                     "SIGTERM.",
                     "  lbdrift run --leader-elect\n"
                     "  lbdrift run --expect 'db/*:exposure=internal' --ignore 'shop/*:tags'\n"},
    [COMMAND_CHECK] =
        {"check", " [NAME]", "Compare Services with their load balancers once",
         "Compares Services with their load balancers once, and writes nothing. If "
         "one differs within its grace period, check waits and reads it again. "
         "With -A and no selector, it also reports cloud resources that no Service owns.",
         "  lbdrift check -A\n"
         "  lbdrift check -n shop web -o json\n"
         "  terraform show -json plan.bin | lbdrift check -A --manifests -\n"},
    [COMMAND_EXPLAIN] = {"explain", " NAME", "Show one Service's findings, fixes and settings",
                         "Shows one Service's findings and fixes, the path of its traffic, and its "
                         "fields: what was asked for, where, and what the cloud has. NAME may also "
                         "be NAMESPACE/NAME, or the host name or IP in the Service's status.",
                         "  lbdrift explain shop/web\n"
                         "  lbdrift explain 203.0.113.7\n"
                         "  lbdrift explain svc/web --manifests deploy/\n"},
    [COMMAND_LINT] =
        {"lint", " -f PATH", "Find mistakes in manifests, before applying them",
         "Finds misspelt keys, bad values and annotations on the wrong object in "
         "manifests, Helm values and the objects of Argo CD and Flux. It needs neither cluster nor "
         "cloud.",
         "  lbdrift lint -f deploy/\n"
         "  lbdrift lint -f . --exclude examples --fail-on critical -o github\n"
         "  helm template web ./chart -f prod.yaml | lbdrift lint -f - --values prod.yaml\n"},
};

enum {
    RUN = COMMAND_BIT(COMMAND_RUN),
    CHECK = COMMAND_BIT(COMMAND_CHECK),
    EXPLAIN = COMMAND_BIT(COMMAND_EXPLAIN),
    LINT = COMMAND_BIT(COMMAND_LINT),
    LIVE = RUN | CHECK | EXPLAIN,
    EVERY = LIVE | LINT,
};

enum { DAY = 24 * 60 * 60 };

#define FIELD(member) .field = offsetof(struct options, member)

static const struct flag own_flags[] = {
    {"filename", 'f', "PATH", GROUP_SCOPE, LINT, set_paths,
     "A YAML or JSON file, a folder of them, or - for standard input. May be repeated",
     FIELD(files)},
    {"exclude", 0, "GLOB", GROUP_SCOPE, LINT, set_list,
     "Files or folders to leave out, such as '*/examples/*'. May be repeated", FIELD(excluded)},
    {"namespace", 'n', "NAME", GROUP_SCOPE, EVERY, set_namespace,
     "Look at this namespace only. In lint, manifests without a namespace get this one",
     FIELD(namespace), .may_be_empty = true},
    {"all-namespaces", 'A', NULL, GROUP_SCOPE, RUN | CHECK, set_switch, "Look at every namespace",
     FIELD(all_namespaces)},
    {"selector", 'l', "SELECTOR", GROUP_SCOPE, RUN | CHECK, set_selector,
     "Look only at Services with these labels, such as app=web", .may_be_empty = true},

    {"values", 0, "FILE", GROUP_INTENT, LINT, set_list,
     "The Helm values that rendered the input, to find those that reached no Service. May be "
     "repeated",
     FIELD(values)},
    {"expect", 0, "RULE", GROUP_INTENT, EVERY, set_list,
     "What load balancers must be, such as 'db/*:exposure=internal' or type=network. May be "
     "repeated",
     FIELD(policy.expect)},
    {"ignore", 0, "RULE", GROUP_INTENT, EVERY, set_list,
     "Checks or annotation keys to leave out, such as 'shop/*:tags'. May be repeated",
     FIELD(policy.ignore)},
    {"baseline", 0, "FILE", GROUP_INTENT, EVERY, set_baseline,
     "An earlier report of -o json, whose findings are accepted"},
    {"manifests", 0, "PATH", GROUP_INTENT, LIVE, set_paths,
     "Manifests or Terraform's JSON to search for annotations that never reached a Service. PATH "
     "is a file, a folder, or - for standard input. May be repeated",
     FIELD(manifests)},
    {"intent", 0, "LIST", GROUP_INTENT, LIVE, set_intent,
     "Where in the cluster to look for annotations that never reached a Service"},

    {"kubeconfig", 0, "FILE", GROUP_CLUSTER, LIVE, set_text,
     "The kubeconfig to use, instead of $KUBECONFIG, ~/.kube/config or the Pod's ServiceAccount",
     FIELD(kubeconfig), .may_be_empty = true},
    {"context", 0, "NAME", GROUP_CLUSTER, LIVE, set_text, "The kubeconfig's context to use",
     FIELD(context), .may_be_empty = true},
    {"cloud", 0, "CLOUD", GROUP_CLUSTER, EVERY, set_cloud,
     "The cloud, if lbdrift cannot tell by itself"},
    {"controller", 0, "ID", GROUP_CLUSTER, LINT, set_controller,
     "The controller that takes a Service with no class"},
    {"cloud-config", 0, "FILE", GROUP_CLUSTER, LIVE, set_text,
     "The cloud controller's own configuration file", FIELD(hints.config_file)},
    {"cluster-name", 0, "NAME", GROUP_CLUSTER, LIVE, set_text,
     "The cluster's name in the cloud's tags, if lbdrift cannot tell by itself",
     FIELD(hints.cluster_name)},

    {"grace", 0, "DURATION", GROUP_TIMING, LIVE, set_duration,
     "How long a controller gets to catch up before a difference is reported",
     .default_value = "2m", FIELD(grace), .most = DAY},
    {"interval", 0, "DURATION", GROUP_TIMING, RUN, set_duration,
     "How often to list the cloud's load balancers", .default_value = "1m", FIELD(interval),
     .least = 0.01, .most = DAY},
    {"details-interval", 0, "DURATION", GROUP_TIMING, RUN, set_duration,
     "How often to read each load balancer's details, as far as --cloud-qps allows",
     .default_value = "10m", FIELD(details_interval), .least = 0.01, .most = 7 * DAY},
    {"cloud-qps", 0, "RATE", GROUP_TIMING, LIVE, set_rate,
     "Cloud calls per second, out of the quota that the controller also uses", .default_value = "8",
     .run_default = "2", FIELD(cloud_qps), .least = 0.01, .most = 100000},

    {"listen", 0, "ADDRESS", GROUP_RUN, RUN, set_listen,
     "Where to serve /metrics, /healthz and /readyz", .default_value = ":9732"},
    {"leader-elect", 0, NULL, GROUP_RUN, RUN, set_switch,
     "Work only while holding the Lease lbdrift", FIELD(leader_elect)},
    {"leader-elect-namespace", 0, "NAME", GROUP_RUN, RUN, set_namespace,
     "The Lease's namespace, instead of the Pod's", FIELD(leader_elect_namespace)},

    {"output", 'o', "FORMAT", GROUP_OUTPUT, CHECK | EXPLAIN | LINT, set_output,
     "table or json. check and explain also take wide, which shows every detail, and lint takes "
     "sarif or github",
     .default_value = "table"},
    {"fail-on", 0, "SEVERITY", GROUP_OUTPUT, CHECK | LINT, set_fail_on,
     "The lowest severity that gives exit code 1: warning or critical", .default_value = "warning"},
    {"log-format", 0, "FORMAT", GROUP_OUTPUT, EVERY, set_log_format,
     "text (with time and level) or json, on standard error", .run_default = "text"},
    {"log-level", 0, "LEVEL", GROUP_OUTPUT, EVERY, set_log_level, "debug, info, warning or error",
     .default_value = "info"},
    {"verbose", 'v', NULL, GROUP_OUTPUT, EVERY, set_verbose, "The same as --log-level debug"},
    {"help", 'h', NULL, GROUP_OUTPUT, EVERY, NULL, "Print help"},
    {"version", 0, NULL, GROUP_OUTPUT, EVERY, NULL, "Print the version"},
};

/* Completes the help and the defaults of --intent from the table of sources. */
static void describe_intent_sources(struct arena *arena, struct flag *flag)
{
    struct strings entries = {0}, for_check = {0}, for_run = {0};
    for (unsigned i = 0; intent_sources[i]; i++) {
        const struct intent_source *source = intent_sources[i];
        if (!source->name)
            continue;
        strings_add(arena, &entries,
                    source->help_note
                        ? arena_printf(arena, "%s (%s)", source->name, source->help_note)
                        : source->name);
        if (source->default_in_check)
            strings_add(arena, &for_check, source->name);
        if (source->default_in_run)
            strings_add(arena, &for_run, source->name);
    }
    flag->help =
        arena_printf(arena, "%s: %s, or none", flag->help, strings_join(arena, entries, ", "));
    flag->default_value = strings_join(arena, for_check, ",");
    flag->run_default = strings_join(arena, for_run, ",");
}

struct flags flags_all(struct arena *arena)
{
    struct flags flags = {0};
    for (size_t i = 0; i < COUNT_OF(own_flags); i++) {
        struct flag *flag = LIST_PUSH(arena, &flags);
        *flag = own_flags[i];
        if (flag->set == set_cloud)
            flag->value_name = strings_join(arena, provider_ids(arena), "|");
        if (flag->set == set_controller)
            flag->help = arena_printf(arena, "%s: %s", flag->help,
                                      list_in_words(arena, controller_ids(arena), "or"));
        if (flag->set == set_intent)
            describe_intent_sources(arena, flag);
    }
    for (const struct provider *const *provider = providers; *provider; provider++)
        for (const struct cloud_flag *own = (*provider)->flags; own && own->name; own++)
            *LIST_PUSH(arena, &flags) = (struct flag){.name = own->name,
                                                      .value_name = own->value_name,
                                                      .group = GROUP_CLUSTER,
                                                      .commands = LIVE,
                                                      .set = set_cloud_flag,
                                                      .help = own->help,
                                                      .provider = *provider,
                                                      .check = own->check};
    return flags;
}

const char *flag_default(const struct flag *flag, enum command command)
{
    return command == COMMAND_RUN && flag->run_default ? flag->run_default : flag->default_value;
}
