#include "model/baseline.h"

#include <stdint.h>
#include <string.h>

#include "lbdrift/file.h"
#include "lbdrift/json.h"
#include "lbdrift/map.h"
#include "lbdrift/memory.h"
#include "lbdrift/text.h"

struct baseline {
    struct arena *arena;
    struct map keys;
};

/* Texts of `expected` in the reports of 0.1.0, and what they are now. */
static const struct pair reworded[] = {
    {"a controller that completes its passes", "a controller that reconciles the Service"},
};

/* A report's texts are printable, so none holds the newline that separates them. */
static const char *key_of(struct arena *arena, const char *const *parts, size_t count)
{
    struct buffer key = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&key, "%s\n", parts[i] ? text_printable(arena, parts[i], SIZE_MAX) : "");
    return buffer_finish(&key, arena);
}

static const char *finding_key(struct arena *arena, struct object_id object, const char *check,
                               const char *expected, const char *actual)
{
    const char *parts[] = {object.kind, object.namespace, object.name, check, expected, actual};
    return key_of(arena, parts, COUNT_OF(parts));
}

/* Azure's ids change their letter case from one reply to the next. */
static const char *orphan_key(struct arena *arena, const char *id)
{
    const char *part = text_lower(arena, id);
    return key_of(arena, &part, 1);
}

static bool fail_member(struct error *err, const char *member, const char *what)
{
    return error_set(err, ERROR_INVALID, "\"%s\" is not %s", member, what);
}

static bool require_texts(const cJSON *item, const char *const *members, struct error *err)
{
    for (; *members; members++)
        if (!json_string(item, *members))
            return fail_member(err, *members, "a string");
    return true;
}

static void add_key(struct baseline *baseline, const char *key)
{
    map_put(&baseline->keys, arena_strdup(baseline->arena, key), baseline);
}

/* `service` is the Service that lists the entry, or NULL if the entry names its own object. */
static bool read_entry(struct baseline *baseline, struct arena *scratch, const cJSON *service,
                       const cJSON *entry, struct error *err)
{
    const char *reason = json_string(entry, "reason");
    if (reason && !text_is(reason, "baseline"))
        return true;
    if (!service && json_get(entry, "id")) {
        if (!require_texts(entry, (const char *const[]){"id", NULL}, err))
            return false;
        add_key(baseline, orphan_key(scratch, json_string(entry, "id")));
        return true;
    }
    if (!require_texts(entry, (const char *const[]){"check", "expected", "actual", NULL}, err) ||
        (!service && !require_texts(entry, (const char *const[]){"kind", "name", NULL}, err)))
        return false;
    const cJSON *holder = service ? service : entry;
    struct object_id object = {service ? "Service" : json_string(entry, "kind"),
                               json_string(holder, "namespace"), json_string(holder, "name")};
    const char *expected = json_string(entry, "expected");
    for (size_t i = 0; i < COUNT_OF(reworded); i++)
        if (text_is(expected, reworded[i].key))
            expected = reworded[i].value;
    add_key(baseline, finding_key(scratch, object, json_string(entry, "check"), expected,
                                  json_string(entry, "actual")));
    return true;
}

/* The list may be absent, as `accepted` is in the reports of 0.1.0. */
static bool read_list(struct baseline *baseline, const cJSON *holder, const char *member,
                      bool of_service, struct error *err)
{
    const cJSON *list = json_get(holder, member);
    if (list && !cJSON_IsArray(list))
        return fail_member(err, member, "a list");
    unsigned index = 0;
    JSON_EACH (entry, list) {
        struct arena *scratch = arena_new();
        bool is_read = read_entry(baseline, scratch, of_service ? holder : NULL, entry, err);
        arena_free(scratch);
        if (!is_read)
            return error_wrap(err, "%s[%u]", member, index);
        index++;
    }
    return true;
}

static bool read_service(struct baseline *baseline, const cJSON *service, struct error *err)
{
    if (!json_get(service, "findings"))
        return fail_member(err, "findings", "a list");
    return require_texts(service, (const char *const[]){"namespace", "name", NULL}, err) &&
           read_list(baseline, service, "findings", true, err) &&
           read_list(baseline, service, "accepted", true, err);
}

static bool read_report(struct baseline *baseline, const cJSON *report, struct error *err)
{
    const cJSON *services = json_get(report, "services");
    if (!services && !json_get(report, "findings"))
        return error_set(
            err, ERROR_INVALID,
            "it has neither \"services\" nor \"findings\", so it is no report of -o json");
    if (!services && json_get(report, "state"))
        return read_service(baseline, report, err);
    if (services && !cJSON_IsArray(services))
        return fail_member(err, "services", "a list");
    unsigned index = 0;
    JSON_EACH (service, services) {
        if (!read_service(baseline, service, err))
            return error_wrap(err, "services[%u]", index);
        index++;
    }
    return read_list(baseline, report, "findings", false, err) &&
           read_list(baseline, report, "orphans", false, err) &&
           read_list(baseline, report, "accepted", false, err);
}

struct baseline *baseline_parse(struct arena *arena, const char *text, struct error *err)
{
    if (!text[strspn(text, " \t\r\n")]) {
        error_set(err, ERROR_INVALID,
                  "it is empty; a shell empties a file that the same command's output is sent to");
        return NULL;
    }
    cJSON *report = json_parse(text, strlen(text), err);
    if (!report) {
        error_wrap(err,
                   "it is not one whole report of -o json, which has no comments or log lines");
        return NULL;
    }
    struct baseline *baseline = ARENA_NEW(arena, struct baseline);
    baseline->arena = arena;
    map_free_with(arena, &baseline->keys);
    bool is_read = read_report(baseline, report, err);
    cJSON_Delete(report);
    return is_read ? baseline : NULL;
}

struct baseline *baseline_load(struct arena *arena, const char *path, struct error *err)
{
    struct arena *scratch = arena_new();
    const char *text = file_read_text(scratch, path, BASELINE_MOST_BYTES, err);
    struct baseline *baseline = text ? baseline_parse(arena, text, err) : NULL;
    if (text && !baseline)
        error_wrap(err, "%s", path);
    arena_free(scratch);
    memory_trim();
    return baseline;
}

bool baseline_has_finding(const struct baseline *baseline, struct object_id object,
                          const struct finding *finding)
{
    if (!baseline)
        return false;
    struct arena *scratch = arena_new();
    bool found = map_get(&baseline->keys, finding_key(scratch, object, check_id(finding->check),
                                                      finding->expected, finding->actual));
    arena_free(scratch);
    return found;
}

bool baseline_has_orphan(const struct baseline *baseline, const char *id)
{
    if (!baseline)
        return false;
    struct arena *scratch = arena_new();
    bool found = map_get(&baseline->keys, orphan_key(scratch, id));
    arena_free(scratch);
    return found;
}
