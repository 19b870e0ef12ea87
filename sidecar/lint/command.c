/* `lbdrift lint`. Each finding starts with FILE:LINE, as in a compiler's output, for editors and
 * CI. */
#include "lint/command.h"

#include "lint/lint.h"
#include "report/json_writer.h"
#include "report/parts.h"

static const char *object_name(struct arena *arena, const struct lint_object *object)
{
    bool namespaced = object->namespace && !text_is(object->kind, "Namespace");
    return arena_printf(arena, "%s %s%s%s", object->kind, namespaced ? object->namespace : "",
                        namespaced ? "/" : "", object->name);
}

static void print_lint_finding(struct page *page, const struct lint_finding *item)
{
    const struct lint_object *object = item->object;
    page_put(page, STYLE_BOLD, arena_printf(page->arena, "%s:%d: ", object->file, item->line));
    page_put(page, severity_style(item->finding.severity), check_id(item->finding.check));
    page_put(page, STYLE_PLAIN,
             arena_printf(page->arena, ": %s: %s", object_name(page->arena, object),
                          item->finding.cause));
    page_end_line(page);
    print_detail(page, "template", object->template);
    print_fix(page, item->finding.advice);
}

static void print_text(struct lint_findings findings)
{
    struct page page = page_open(stdout);
    for (unsigned i = 0; i < findings.count; i++)
        print_lint_finding(&page, &findings.items[i]);
    page_close(&page);
}

static void write_lint_finding(struct json_writer *json, const struct lint_finding *item)
{
    const struct lint_object *object = item->object;
    json_write_open(json, NULL, '{');
    json_write_text(json, "file", object->file);
    json_write_number(json, "line", item->line);
    json_write_text(json, "template", object->template);
    json_write_text(json, "kind", object->kind);
    json_write_text(json, "namespace", object->namespace);
    json_write_text(json, "name", object->name);
    json_write_finding(json, &item->finding);
    json_write_close(json, '}');
}

static void print_json(struct lint_findings findings)
{
    struct json_writer json = {.out = stdout};
    json_write_open(&json, NULL, '{');
    json_write_open(&json, "findings", '[');
    for (unsigned i = 0; i < findings.count; i++)
        write_lint_finding(&json, &findings.items[i]);
    json_write_close(&json, ']');
    json_write_close(&json, '}');
}

static const char *plural(unsigned count)
{
    return count == 1 ? "" : "s";
}

static enum exit_code print_result(const struct options *options, struct lint_result result)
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
    if (options->output == OUTPUT_JSON) {
        print_json(result.findings);
    } else {
        print_text(result.findings);
        fflush(stdout);
        log_message(LOG_INFO, "%u finding%s in %u object%s (%u Service%s)", result.findings.count,
                    plural(result.findings.count), result.objects, plural(result.objects),
                    result.services, plural(result.services));
    }
    return result.findings.count ? EXIT_FINDINGS : EXIT_CLEAN;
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
        code = print_result(options, lint_finish(lint));
    else
        log_message(LOG_ERROR, "%s", err.text);
    arena_free(arena);
    return code;
}
