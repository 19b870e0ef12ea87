/* `lint -o json`, which is also what --baseline reads. */
#include "lint/output.h"
#include "report/json_writer.h"

static void write_list(struct json_writer *json, const char *name, struct lint_findings list,
                       bool is_accepted)
{
    json_write_open(json, name, '[');
    for (unsigned i = 0; i < list.count; i++) {
        const struct lint_finding *item = &list.items[i];
        const struct finding *finding = &item->finding;
        json_write_open(json, NULL, '{');
        json_write_text(json, "file", item->file);
        json_write_number(json, "line", item->line);
        json_write_text(json, "template", item->object->template);
        json_write_text(json, "kind", item->object->kind);
        json_write_text(json, "namespace", item->object->namespace);
        json_write_text(json, "name", item->object->name);
        if (is_accepted)
            json_write_accepted(json, &(struct accepted){check_id(finding->check), item->reason,
                                                         finding->cause ? finding : NULL});
        else
            json_write_finding(json, finding);
        json_write_close(json, '}');
    }
    json_write_close(json, ']');
}

void lint_print_json(FILE *out, const struct lint_result *result)
{
    struct json_writer json = {.out = out};
    json_write_open(&json, NULL, '{');
    write_list(&json, "findings", result->findings, false);
    write_list(&json, "accepted", result->accepted, true);
    json_write_open(&json, "hints", '[');
    for (unsigned i = 0; i < result->hints.count; i++) {
        struct arena *arena = arena_new();
        json_write_text(&json, NULL, lint_hint_text(arena, &result->hints.items[i]));
        arena_free(arena);
    }
    json_write_close(&json, ']');
    json_write_texts(&json, "errors", result->errors);
    json_write_close(&json, '}');
}
