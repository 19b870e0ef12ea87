#include "manifest/objects.h"

#include "lbdrift/text.h"

static void visit(const cJSON *node, const char *implied_kind, object_fn *each, void *user)
{
    const char *kind = json_string(node, "kind");
    const cJSON *items = cJSON_IsArray(node) ? node : NULL;
    if (text_ends(kind, "List"))
        items = json_get(node, "items");

    if (items) {
        /* The API server leaves the kind out of a typed list's items. */
        JSON_EACH (item, items)
            visit(item, text_is(kind, "ServiceList") ? "Service" : NULL, each, user);
    } else if (cJSON_IsObject(node) && (kind || implied_kind)) {
        each(user, node, kind ? kind : implied_kind);
    }
}

void objects_each(const cJSON *document, object_fn *each, void *user)
{
    visit(document, NULL, each, user);
}

bool object_is_service(const cJSON *object, const char *kind)
{
    return text_is(kind, "Service") && !text_has(json_string(object, "apiVersion"), "/");
}

bool kind_is_workload(const char *kind)
{
    static const char *const kinds[] = {"Pod", "Deployment", "StatefulSet", "DaemonSet",
                                        "Job", "CronJob",    NULL};
    return text_among(kind, kinds);
}

const char *object_text(struct arena *arena, const cJSON *object, const char *field)
{
    const char *text = json_scalar_text(arena, json_get(json_get(object, "metadata"), field));
    return text_empty(text) ? NULL : arena_strdup(arena, text);
}
