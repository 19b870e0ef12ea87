#include "manifest/helm_set.h"

#include <stdlib.h>
#include <string.h>

#include "lbdrift/text.h"
#include "lbdrift/yaml.h"
#include "manifest/watched_keys.h"

enum { MAX_STEPS = 30 /* as in Helm */, MAX_INDEX = 255 };

/* A map's key, or else a list's index. */
struct step {
    const char *key;
    int index;
};
struct steps LIST_OF(struct step);

/* Quotation marks are dropped, because some charts render a key without them. So is a backslash
 * that is itself escaped: the dot after it then shows as one that splits the key. */
static const char *read_key(struct arena *arena, const char **at)
{
    struct buffer key = {0};
    buffer_add(&key, "");
    for (; **at && **at != '.' && **at != '['; (*at)++) {
        *at += **at == '\\' && (*at)[1];
        if (!strchr("\\\"'", **at))
            buffer_append(&key, *at, 1);
    }
    return buffer_finish(&key, arena);
}

/* Returns no steps for a name that Helm would refuse. Each index fills a list up to it, so their
 * sum is limited too. */
static struct steps parse_name(struct arena *arena, const char *at)
{
    struct steps steps = {0};
    long index_left = MAX_INDEX;
    while (*at && steps.count <= MAX_STEPS) {
        *LIST_PUSH(arena, &steps) = (struct step){read_key(arena, &at)};
        while (*at == '[') {
            char *end;
            long index = strtol(at + 1, &end, 10);
            if (end == at + 1 || *end != ']' || index < 0 || index > index_left)
                return (struct steps){0};
            index_left -= index;
            *LIST_PUSH(arena, &steps) = (struct step){NULL, (int)index};
            at = end + 1;
        }
        at += *at == '.';
    }
    return steps.count <= MAX_STEPS ? steps : (struct steps){0};
}

static cJSON *child_at(cJSON *parent, struct step step)
{
    return step.key ? cJSON_GetObjectItemCaseSensitive(parent, step.key)
                    : cJSON_GetArrayItem(parent, step.index);
}

static cJSON *put(cJSON *parent, struct step step, cJSON *child)
{
    if (step.key) {
        cJSON_DeleteItemFromObjectCaseSensitive(parent, step.key);
        cJSON_AddItemToObject(parent, step.key, child);
        return child;
    }
    for (int size = cJSON_GetArraySize(parent); size <= step.index; size++)
        cJSON_AddItemToArray(parent, cJSON_CreateNull());
    cJSON_ReplaceItemInArray(parent, step.index, child);
    return child;
}

static cJSON *new_leaf(struct arena *arena, const char *key, const cJSON *value, bool force_string)
{
    const char *text = json_scalar_text(arena, value);
    if (!text || (!force_string && text_is_nocase(text, "null")))
        return cJSON_CreateNull();
    cJSON *leaf;
    if (text_is(key, SOURCE_RANGES_FIELD) && text_starts(text, "{") && text_ends(text, "}")) {
        struct strings items = text_split(arena, text, "{,}");
        leaf = cJSON_CreateArray();
        for (unsigned i = 0; i < items.count; i++)
            cJSON_AddItemToArray(leaf, cJSON_CreateString(items.items[i]));
    } else {
        leaf = cJSON_IsString(value) ? cJSON_CreateString(text) : cJSON_Duplicate(value, false);
    }
    leaf->valueint = yaml_line(value);
    /* In a list, a key would make it look like a map's member. */
    cJSON_free(leaf->string);
    leaf->string = NULL;
    return leaf;
}

const char *helm_set(struct arena *arena, cJSON *values, const char *name, const cJSON *value,
                     bool force_string)
{
    struct steps steps = parse_name(arena, name);
    struct buffer path = {0};
    buffer_add(&path, "");
    cJSON *node = values;
    for (unsigned i = 0; i < steps.count; i++) {
        struct step step = steps.items[i];
        if (step.key)
            buffer_printf(&path, "%s%s", i ? "." : "", step.key);
        else
            buffer_printf(&path, "[%d]", step.index);

        cJSON *child = child_at(node, step);
        if (i + 1 == steps.count)
            put(node, step, new_leaf(arena, step.key, value, force_string));
        else if (steps.items[i + 1].key)
            node = cJSON_IsObject(child) ? child : put(node, step, cJSON_CreateObject());
        else
            node = cJSON_IsArray(child) ? child : put(node, step, cJSON_CreateArray());
    }
    return buffer_finish(&path, arena);
}
