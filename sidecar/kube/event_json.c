#include "kube/event_json.h"

#include <stdint.h>
#include <string.h>

#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

enum { MOST_MESSAGE_BYTES = 1023 };

const char *event_namespace(const struct event *event)
{
    return event->namespace ? event->namespace : "default";
}

static void add_text(cJSON *object, const char *key, const char *text)
{
    if (text)
        cJSON_AddStringToObject(object, key, text);
}

static char *print_and_delete(cJSON *json)
{
    struct arena *arena = arena_new();
    char *text = memory_strdup(json_print(arena, json));

    arena_free(arena);
    cJSON_Delete(json);
    return text;
}

static cJSON *parse_own(const char *body)
{
    struct error never;

    return json_parse(body, strlen(body), &never);
}

/* `eventTime` is left out, because it would make the server require the fields of events.k8s.io. */
char *event_json_new(const struct event *event, double now)
{
    struct arena *arena = arena_new();
    const char *time = clock_format(arena, now);
    cJSON *json = cJSON_CreateObject();

    add_text(json, "apiVersion", "v1");
    add_text(json, "kind", "Event");
    cJSON *metadata = cJSON_AddObjectToObject(json, "metadata");
    add_text(metadata, "name", event->name);
    add_text(metadata, "namespace", event_namespace(event));
    cJSON *annotations = cJSON_AddObjectToObject(metadata, "annotations");
    for (unsigned i = 0; i < event->annotations.count; i++)
        add_text(annotations, event->annotations.items[i].key, event->annotations.items[i].value);

    cJSON *object = cJSON_AddObjectToObject(json, "involvedObject");
    add_text(object, "apiVersion", "v1");
    add_text(object, "kind", event->kind);
    add_text(object, "namespace", event->namespace);
    add_text(object, "name", event->object_name);
    add_text(object, "uid", event->uid);

    add_text(json, "type", event->warning ? "Warning" : "Normal");
    add_text(json, "reason", event->reason);
    add_text(json, "message", text_printable(arena, event->message, MOST_MESSAGE_BYTES));
    add_text(cJSON_AddObjectToObject(json, "source"), "component", EVENT_COMPONENT);
    add_text(json, "firstTimestamp", time);
    add_text(json, "lastTimestamp", time);
    cJSON_AddNumberToObject(json, "count", 1);
    arena_free(arena);
    return print_and_delete(json);
}

char *event_json_patch(const char *body, const cJSON *stored)
{
    cJSON *patch = parse_own(body);
    cJSON *annotations = (cJSON *)json_at(patch, "metadata.annotations");
    long count = json_long(stored, "count", 1);

    cJSON_DeleteItemFromObjectCaseSensitive(patch, "firstTimestamp");
    cJSON_DeleteItemFromObjectCaseSensitive(patch, "count");
    cJSON_AddNumberToObject(patch, "count", (double)(count < INT32_MAX ? count + 1 : INT32_MAX));
    JSON_EACH (old, json_at(stored, "metadata.annotations")) {
        if (text_starts(old->string, "lbdrift/") && !json_get(annotations, old->string))
            cJSON_AddNullToObject(annotations, old->string);
    }
    return print_and_delete(patch);
}

bool event_json_is_stored(const char *body, const cJSON *stored)
{
    cJSON *own = parse_own(body);
    bool same = text_is(json_string(own, "message"), json_string(stored, "message")) &&
                text_is(json_string(own, "lastTimestamp"), json_string(stored, "lastTimestamp"));

    cJSON_Delete(own);
    return same;
}
