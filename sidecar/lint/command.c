/* `lbdrift lint`. Each problem starts a line as a compiler's would, for editors and CI. */
#include "lint/command.h"

#include "lint/lint.h"
#include "report/json_writer.h"
#include "report/parts.h"

static const char *object_name(struct arena *arena, const struct lint_object *subject)
{
    bool namespaced = subject->namespace && !text_is(subject->kind, "Namespace");
    return arena_printf(arena, "%s %s%s%s", subject->kind, namespaced ? subject->namespace : "",
                        namespaced ? "/" : "", subject->name);
}

static void print_problem(struct page *page, const struct lint_finding *problem)
{
    const struct lint_object *subject = problem->subject;
    page_put(page, STYLE_BOLD, arena_printf(page->arena, "%s:%d: ", subject->file, problem->line));
    page_put(page, severity_style(problem->finding.severity), check_id(problem->finding.check));
    page_put(page, STYLE_PLAIN,
             arena_printf(page->arena, ": %s: %s", object_name(page->arena, subject),
                          problem->finding.cause));
    page_end_line(page);
    print_detail(page, "template", subject->template);
    print_fix(page, problem->finding.fix);
}

static void print_text(struct lint_findings problems)
{
    struct page page = page_open(stdout);
    for (unsigned i = 0; i < problems.count; i++)
        print_problem(&page, &problems.items[i]);
    page_close(&page);
}

static void write_problem(struct json_writer *json, const struct lint_finding *problem)
{
    const struct lint_object *subject = problem->subject;
    json_write_open(json, NULL, '{');
    json_write_text(json, "file", subject->file);
    json_write_number(json, "line", problem->line);
    json_write_text(json, "template", subject->template);
    json_write_text(json, "kind", subject->kind);
    json_write_text(json, "namespace", subject->namespace);
    json_write_text(json, "name", subject->name);
    json_write_finding(json, &problem->finding);
    json_write_close(json, '}');
}

static void print_json(struct lint_findings problems)
{
    struct json_writer json = {.out = stdout};
    json_write_open(&json, NULL, '{');
    json_write_open(&json, "findings", '[');
    for (unsigned i = 0; i < problems.count; i++)
        write_problem(&json, &problems.items[i]);
    json_write_close(&json, ']');
    json_write_close(&json, '}');
}

static const char *plural(unsigned count)
{
    return count == 1 ? "" : "s";
}

static enum exit_code conclude(const struct options *options, struct lint_result result)
{
    /* `helm template | lbdrift lint -f -` must not pass because helm failed. */
    if (result.objects == 0) {
        log_message(
            LOG_ERROR, "%s",
            result.saw_terraform
                ? "lint reads Kubernetes manifests; give Terraform's output to check --manifests"
                : "the input holds no Kubernetes object");
        return EXIT_TROUBLE;
    }
    if (options->json) {
        print_json(result.problems);
    } else {
        print_text(result.problems);
        fflush(stdout);
        log_message(LOG_INFO, "%u finding%s in %u object%s (%u Service%s)", result.problems.count,
                    plural(result.problems.count), result.objects, plural(result.objects),
                    result.services, plural(result.services));
    }
    return result.problems.count ? EXIT_FINDINGS : EXIT_CLEAN;
}

enum exit_code command_lint(const struct options *options)
{
    struct arena *arena = arena_new();
    struct lint *lint = lint_new(
        arena, &(struct lint_options){options->provider, &options->policy,
                                      options->namespace ? options->namespace : "default"});
    struct error err = {0};
    enum exit_code code = EXIT_TROUBLE;
    if (documents_each(options->files, lint_add, lint, &err))
        code = conclude(options, lint_finish(lint));
    else
        log_message(LOG_ERROR, "%s", err.text);
    arena_free(arena);
    return code;
}
