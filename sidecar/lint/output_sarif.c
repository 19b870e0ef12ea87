/* `lint -o sarif`: SARIF 2.1.0, for code scanning. */
#include <string.h>

#include "lint/output.h"
#include "report/json_writer.h"

static const struct {
    enum check check;
    const char *description;
} rules[] = {
    {CHECK_ANNOTATION_INVALID, "A load-balancer annotation has an unknown key or a bad value."},
    {CHECK_ANNOTATION_IGNORED, "An annotation has no effect on this kind of load balancer."},
    {CHECK_ANNOTATION_LOST, "An annotation does not reach its Service."},
    {CHECK_NOT_PROVISIONED, "The controller refuses the Service."},
    {CHECK_EXPOSURE, "The load balancer is public, although a private one was asked for."},
    {CHECK_POLICY, "The load balancer breaks an expectation."},
    {CHECK_NONE},
};

/* In a message, square brackets would start a link, and braces a placeholder. */
static void write_message(struct json_writer *json, struct arena *arena, const char *key,
                          const char *text)
{
    struct buffer escaped = {0};
    buffer_add(&escaped, "");
    for (const char *at = text; *at; at++) {
        if (*at == '[' || *at == ']')
            buffer_add(&escaped, "\\");
        if (*at == '{' || *at == '}')
            buffer_append(&escaped, at, 1);
        buffer_append(&escaped, at, 1);
    }
    json_write_open(json, key, '{');
    json_write_text(json, "text", buffer_finish(&escaped, arena));
    json_write_close(json, '}');
}

static const char *uri_of(struct arena *arena, const char *path)
{
    struct buffer uri = {0};
    buffer_add(&uri, *path == '/' ? "file://" : "");
    while (*path) {
        size_t length = strcspn(path, "/");
        buffer_add(&uri, text_url_encode(arena, arena_strndup(arena, path, length)));
        buffer_add(&uri, path[length] ? "/" : "");
        path += length + strspn(path + length, "/");
    }
    return buffer_finish(&uri, arena);
}

static void write_tool(struct json_writer *json, struct arena *arena)
{
    json_write_open(json, "tool", '{');
    json_write_open(json, "driver", '{');
    json_write_text(json, "name", "lbdrift");
    json_write_text(json, "version", LBDRIFT_VERSION);
    json_write_open(json, "rules", '[');
    for (size_t i = 0; rules[i].check != CHECK_NONE; i++) {
        json_write_open(json, NULL, '{');
        json_write_text(json, "id", check_id(rules[i].check));
        write_message(json, arena, "shortDescription", rules[i].description);
        json_write_close(json, '}');
    }
    json_write_close(json, ']');
    json_write_close(json, '}');
    json_write_close(json, '}');
}

static void write_notification(struct json_writer *json, struct arena *arena, const char *level,
                               const char *text)
{
    json_write_open(json, NULL, '{');
    json_write_text(json, "level", level);
    write_message(json, arena, "message", text);
    json_write_close(json, '}');
}

static void write_invocation(struct json_writer *json, struct arena *arena,
                             const struct lint_result *result)
{
    json_write_open(json, "invocations", '[');
    json_write_open(json, NULL, '{');
    json_write_bool(json, "executionSuccessful", result->errors.count == 0);
    json_write_open(json, "toolExecutionNotifications", '[');
    for (unsigned i = 0; i < result->errors.count; i++)
        write_notification(json, arena, "error", result->errors.items[i]);
    for (unsigned i = 0; i < result->hints.count; i++) {
        struct arena *scratch = arena_new();
        write_notification(json, scratch, "note", lint_hint_text(scratch, &result->hints.items[i]));
        arena_free(scratch);
    }
    json_write_close(json, ']');
    json_write_close(json, '}');
    json_write_close(json, ']');
}

static void write_result(struct json_writer *json, const struct lint_finding *item)
{
    struct arena *arena = arena_new();
    json_write_open(json, NULL, '{');
    json_write_text(json, "ruleId", check_id(item->finding.check));
    json_write_text(json, "level",
                    item->finding.severity == SEVERITY_CRITICAL ? "error" : "warning");
    write_message(json, arena, "message", lint_finding_text(arena, item));
    json_write_open(json, "locations", '[');
    json_write_open(json, NULL, '{');
    json_write_open(json, "physicalLocation", '{');
    json_write_open(json, "artifactLocation", '{');
    json_write_text(json, "uri", uri_of(arena, lint_finding_path(item)));
    json_write_close(json, '}');
    json_write_open(json, "region", '{');
    json_write_number(json, "startLine", item->line);
    json_write_close(json, '}');
    json_write_close(json, '}');
    json_write_close(json, '}');
    json_write_close(json, ']');
    json_write_close(json, '}');
    arena_free(arena);
}

/* Accepted findings are left out, because code scanning would show them as alerts all the same. */
void lint_print_sarif(FILE *out, const struct lint_result *result)
{
    struct arena *arena = arena_new();
    struct json_writer json = {.out = out};
    json_write_open(&json, NULL, '{');
    json_write_text(&json, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    json_write_text(&json, "version", "2.1.0");
    json_write_open(&json, "runs", '[');
    json_write_open(&json, NULL, '{');
    write_tool(&json, arena);
    write_invocation(&json, arena, result);
    json_write_open(&json, "results", '[');
    for (unsigned i = 0; i < result->findings.count; i++)
        write_result(&json, &result->findings.items[i]);
    json_write_close(&json, ']');
    json_write_close(&json, '}');
    json_write_close(&json, ']');
    json_write_close(&json, '}');
    arena_free(arena);
}
