#include "lbdrift/json.h"

#include <stdlib.h>
#include <string.h>

#include "lbdrift/memory.h"

#define ESCAPED_NUL "\\u0000"

static void replace_escaped_nuls(char *text, size_t length)
{
    for (size_t at = 0; at + strlen(ESCAPED_NUL) <= length; at++) {
        if (text[at] != '\\')
            continue;
        if (memcmp(text + at, ESCAPED_NUL, strlen(ESCAPED_NUL)) == 0)
            memcpy(text + at + 2, (char[]){'f', 'f', 'f', 'd'}, 4);
        at++; /* what is escaped may be a backslash */
    }
}

static cJSON *parse_whole(const char *text, size_t length, struct error *err)
{
    const char *end = text;
    cJSON *tree = cJSON_ParseWithLengthOpts(text, length, &end, false);
    size_t at = end ? (size_t)(end - text) : 0;
    while (tree && at < length && text[at] && strchr(" \t\r\n", text[at]))
        at++;
    if (tree && at == length)
        return tree;
    cJSON_Delete(tree);
    error_set(err, ERROR_MALFORMED, "not valid JSON, at byte %zu", at + 1);
    return NULL;
}

cJSON *json_parse(const char *text, size_t length, struct error *err)
{
    if (memchr(text, '\0', length)) {
        error_set(err, ERROR_MALFORMED, "not valid JSON: it holds a NUL byte");
        return NULL;
    }
    if (!memmem(text, length, ESCAPED_NUL, strlen(ESCAPED_NUL)))
        return parse_whole(text, length, err);
    char *copy = memcpy(memory_alloc(length), text, length);
    replace_escaped_nuls(copy, length);
    cJSON *tree = parse_whole(copy, length, err);
    free(copy);
    return tree;
}

static void delete_tree(void *tree)
{
    cJSON_Delete(tree);
}

void json_delete_with(struct arena *arena, cJSON *tree)
{
    arena_on_free(arena, delete_tree, tree);
}

static const cJSON *member(const cJSON *object, const char *key, size_t length)
{
    JSON_EACH (item, cJSON_IsObject(object) ? object : NULL)
        if (item->string && strncmp(item->string, key, length) == 0 && !item->string[length])
            return item;
    return NULL;
}

const cJSON *json_get(const cJSON *object, const char *key)
{
    return key ? member(object, key, strlen(key)) : NULL;
}

const cJSON *json_at(const cJSON *object, const char *path)
{
    for (;;) {
        size_t length = strcspn(path, ".");
        object = member(object, path, length);
        if (!object || !path[length])
            return object;
        path += length + 1;
    }
}

const char *json_string(const cJSON *object, const char *path)
{
    return cJSON_GetStringValue(json_at(object, path));
}

long json_long(const cJSON *object, const char *path, long otherwise)
{
    const cJSON *node = json_at(object, path);
    /* Beyond this range, a double cannot represent every integer. */
    bool exact = cJSON_IsNumber(node) && node->valuedouble > -9e15 && node->valuedouble < 9e15;
    return exact ? (long)node->valuedouble : otherwise;
}

bool json_bool(const cJSON *object, const char *path, bool otherwise)
{
    const cJSON *node = json_at(object, path);
    return cJSON_IsBool(node) ? cJSON_IsTrue(node) : otherwise;
}

const char *json_scalar_text(struct arena *arena, const cJSON *node)
{
    if (!cJSON_IsString(node) && !cJSON_IsBool(node) && !cJSON_IsNumber(node))
        return NULL;
    if (node->valuestring)
        return arena_strdup(arena, node->valuestring);
    if (cJSON_IsBool(node))
        return cJSON_IsTrue(node) ? "true" : "false";
    return arena_printf(arena, "%.15g", node->valuedouble);
}

char *json_print(struct arena *arena, const cJSON *node)
{
    char *printed = cJSON_PrintUnformatted(node);
    char *text = arena_strdup(arena, printed ? printed : "null");
    cJSON_free(printed);
    return text;
}

const cJSON *json_first(const cJSON *parent)
{
    return parent && (cJSON_IsArray(parent) || cJSON_IsObject(parent)) ? parent->child : NULL;
}
