/* `lbdrift lint`. */
#include "lint/command.h"

#include "lint/output.h"

struct input {
    struct arena *arena;
    struct lint *lint;
    struct strings errors;
    unsigned skipped; /* broken files that do not matter */
};

static void add_error(struct input *input, const char *text)
{
    log_message(LOG_ERROR, "%s", text);
    strings_add(input->arena, &input->errors, arena_strdup(input->arena, text));
}

static void take_document(void *user, const struct document *document)
{
    lint_add(((struct input *)user)->lint, document);
}

static void take_broken_file(void *user, const struct error *err, bool is_harmless)
{
    struct input *input = user;
    if (!is_harmless) {
        add_error(input, err->text);
        return;
    }
    log_message(LOG_WARNING,
                "%s; skipped, as the file has no Service and no load-balancer annotation",
                err->text);
    input->skipped++;
}

/* Returns NULL if there are none. Some of the files alone would give wrong findings, so one broken
 * file leaves out all. */
static const struct helm_values *load_values(struct input *input, struct strings paths)
{
    struct helm_values *values = ARENA_NEW(input->arena, struct helm_values);
    for (unsigned i = 0; i < paths.count; i++) {
        struct error err = {0};
        if (helm_values_add_file(input->arena, values, paths.items[i], &err))
            continue;
        error_wrap(&err, "--values");
        add_error(input, err.text);
    }
    return paths.count && !input->errors.count ? values : NULL;
}

static const char *counted(struct arena *arena, unsigned count, const char *noun)
{
    return arena_printf(arena, "%u %s%s", count, noun, count == 1 ? "" : "s");
}

static unsigned count_at_least(struct lint_findings findings, enum severity least)
{
    unsigned count = 0;
    for (unsigned i = 0; i < findings.count; i++)
        count += findings.items[i].finding.severity >= least;
    return count;
}

static void log_summary(const struct input *input, const struct lint_result *result)
{
    struct arena *arena = input->arena;
    unsigned critical = count_at_least(result->findings, SEVERITY_CRITICAL);
    struct buffer text = {0};
    buffer_add(&text, counted(arena, result->findings.count, "finding"));
    if (critical)
        buffer_printf(&text, " (%u critical)", critical);
    buffer_printf(&text, " in %s (%s)", counted(arena, result->objects, "object"),
                  counted(arena, result->services, "Service"));
    if (result->values_files)
        buffer_printf(&text, " and %s", counted(arena, result->values_files, "values file"));
    if (result->accepted.count)
        buffer_printf(&text, "; %u accepted", result->accepted.count);
    if (result->hints.count)
        buffer_printf(&text, "; %s", counted(arena, result->hints.count, "hint"));
    if (input->skipped)
        buffer_printf(&text, "; %s skipped", counted(arena, input->skipped, "broken file"));
    if (result->errors.count)
        buffer_printf(&text, "; %s", counted(arena, result->errors.count, "error"));
    log_message(LOG_INFO, "%s", buffer_finish(&text, arena));
}

static void print_result(enum output_format format, const struct lint_result *result)
{
    if (format == OUTPUT_JSON)
        lint_print_json(stdout, result);
    else if (format == OUTPUT_SARIF)
        lint_print_sarif(stdout, result);
    else if (format == OUTPUT_GITHUB)
        lint_print_github(stdout, result);
    else
        lint_print_text(stdout, result);
    fflush(stdout);
}

enum exit_code command_lint(const struct options *options)
{
    struct input input = {arena_new()};
    input.lint = lint_new(
        input.arena, &(struct lint_options){options->provider, &options->policy,
                                            options->namespace ? options->namespace : "default",
                                            options->controller, options->baseline,
                                            load_values(&input, options->values)});
    documents_each_in_repository(options->files,
                                 &(struct repository){options->excluded, take_broken_file},
                                 take_document, &input);
    struct lint_result result = lint_finish(input.lint);

    /* `helm template | lbdrift lint -f -` must not pass because helm failed. */
    bool is_empty = !result.objects && (!result.values_files || options->values.count);
    if (is_empty && !input.errors.count)
        add_error(
            &input,
            result.saw_terraform
                ? "lint reads Kubernetes manifests; give Terraform's output to check --manifests"
                : "the input holds no Kubernetes object");
    result.errors = input.errors;
    print_result(options->output, &result);
    if (!is_empty && options->output != OUTPUT_JSON)
        log_summary(&input, &result);

    enum exit_code code =
        count_at_least(result.findings, options->fail_on) ? EXIT_FINDINGS : EXIT_CLEAN;
    arena_free(input.arena);
    return result.errors.count ? EXIT_TROUBLE : code;
}
