/* `-o json`, of `check` and of `explain`. */
#include "drift/advice.h"
#include "lbdrift/clock.h"
#include "report/json_writer.h"
#include "report/parts.h"

static void write_finding(struct json_writer *json, const struct finding *finding)
{
    json_write_open(json, NULL, '{');
    json_write_finding(json, finding);
    json_write_close(json, '}');
}

static void write_service_members(struct json_writer *json, const struct assessment *service)
{
    struct arena *arena = arena_new();
    json_write_text(json, "namespace", service->namespace);
    json_write_text(json, "name", service->name);
    json_write_text(json, "state", state_name(service->state));
    json_write_text(json, "reason", service->reason);
    json_write_text(json, "controller", service->controller);
    json_write_text(json, "type", service->type);
    json_write_text(json, "exposure", known_exposure(service));
    json_write_open(json, "findings", '[');
    for (unsigned i = 0; i < service->findings.count; i++)
        write_finding(json, &service->findings.items[i]);
    json_write_close(json, ']');
    json_write_open(json, "accepted", '[');
    for (unsigned i = 0; i < service->accepted.count; i++) {
        json_write_open(json, NULL, '{');
        json_write_accepted(json, &service->accepted.items[i]);
        json_write_close(json, '}');
    }
    json_write_close(json, ']');
    json_write_texts(json, "skipped", skipped_checks(arena, service));
    json_write_texts(json, "denied", service->denied);
    json_write_texts(json, "resources", service->resources);
    json_write_texts(json, "hints", service->hints);
    arena_free(arena);
}

static void write_orphan(struct json_writer *json, const struct orphan *orphan, bool accepted)
{
    struct arena *arena = arena_new();
    json_write_open(json, NULL, '{');
    if (accepted)
        json_write_accepted(json, &(struct accepted){"orphan", ACCEPTED_BASELINE});
    json_write_text(json, "id", orphan->id);
    json_write_text(json, "service", orphan_owner(arena, orphan));
    json_write_text(json, "name", orphan->name);
    json_write_text(json, "kind", orphan->kind);
    json_write_advice(json, advice_for(arena, orphan->fix, NULL));
    json_write_close(json, '}');
    arena_free(arena);
}

static void write_scope(struct json_writer *json, const struct report_scope *scope)
{
    struct arena *arena = arena_new();
    json_write_open(json, "scope", '{');
    json_write_text(json, "context", scope->context);
    json_write_text(json, "cloud", scope->cloud);
    json_write_text(json, "account", scope->location.account);
    json_write_text(json, "region", scope->location.region);
    json_write_text(json, "subscription", scope->location.subscription);
    json_write_text(json, "resource_group", scope->location.resource_group);
    json_write_text(json, "time", clock_format(arena, scope->time));
    json_write_text(json, "version", LBDRIFT_VERSION);
    json_write_close(json, '}');
    arena_free(arena);
}

void report_print_json(FILE *out, const struct report *report)
{
    struct json_writer json = {.out = out};
    json_write_open(&json, NULL, '{');
    write_scope(&json, &report->scope);
    json_write_open(&json, "services", '[');
    for (unsigned i = 0; i < report->services.count; i++) {
        json_write_open(&json, NULL, '{');
        write_service_members(&json, &report->services.items[i]);
        json_write_close(&json, '}');
    }
    json_write_close(&json, ']');
    json_write_open(&json, "orphans", '[');
    for (unsigned i = 0; i < report->orphans.count; i++)
        write_orphan(&json, &report->orphans.items[i], false);
    json_write_close(&json, ']');
    json_write_open(&json, "accepted", '[');
    for (unsigned i = 0; i < report->accepted_orphans.count; i++)
        write_orphan(&json, &report->accepted_orphans.items[i], true);
    json_write_close(&json, ']');
    json_write_close(&json, '}');
}

static void write_row(struct json_writer *json, const struct row *row)
{
    json_write_open(json, NULL, '{');
    json_write_text(json, "check", check_id(row->check));
    json_write_text(json, "field", row->field);
    json_write_text(json, "asked", row->asked);
    json_write_text(json, "where", row->where);
    json_write_text(json, "actual", row->actual);
    json_write_bool(json, "differs", row->differs);
    json_write_close(json, '}');
}

static void write_hop(struct json_writer *json, const struct path_hop *hop)
{
    json_write_open(json, NULL, '{');
    json_write_text(json, "hop", hop_name(hop->hop));
    json_write_text(json, "text", hop->text);
    json_write_bool(json, "broken", hop->broken);
    json_write_close(json, '}');
}

static void write_declaration(struct json_writer *json, const struct declaration *declaration)
{
    json_write_open(json, NULL, '{');
    json_write_text(json, "key", declaration->annotation->key);
    json_write_text(json, "value", declaration->annotation->value);
    json_write_text(json, "source", declaration->annotation->source);
    json_write_text(json, "status", arrival_name(declaration->arrival));
    json_write_text(json, "actual", declaration->on_service);
    json_write_close(json, '}');
}

void explanation_print_json(FILE *out, const struct explanation *explanation)
{
    struct arena *arena = arena_new();
    struct declarations declarations = declarations_of(arena, explanation);
    struct json_writer json = {.out = out};
    json_write_open(&json, NULL, '{');
    write_service_members(&json, &explanation->assessment);
    json_write_open(&json, "fields", '[');
    for (unsigned i = 0; i < explanation->rows.count; i++)
        write_row(&json, &explanation->rows.items[i]);
    json_write_close(&json, ']');
    json_write_open(&json, "path", '[');
    for (unsigned i = 0; i < explanation->path.count; i++)
        write_hop(&json, &explanation->path.items[i]);
    json_write_close(&json, ']');
    json_write_open(&json, "declared", '[');
    for (unsigned i = 0; i < declarations.count; i++)
        write_declaration(&json, &declarations.items[i]);
    json_write_close(&json, ']');

    json_write_close(&json, '}');
    arena_free(arena);
}
