#include "manifest/helm_values.h"

#include "lbdrift/file.h"
#include "lbdrift/log.h"
#include "lbdrift/map.h"
#include "lbdrift/yaml.h"
#include "manifest/documents.h"

void helm_values_merge(cJSON *values, const cJSON *over)
{
    struct map earlier = {0};
    for (cJSON *member = values->child; member; member = member->next)
        map_put(&earlier, member->string, member);
    JSON_EACH (member, cJSON_IsObject(over) ? over : NULL) {
        cJSON *old = map_remove(&earlier, member->string);
        if (cJSON_IsObject(old) && cJSON_IsObject(member)) {
            helm_values_merge(old, member);
            continue;
        }
        cJSON_Delete(cJSON_DetachItemViaPointer(values, old));
        cJSON_AddItemToObject(values, member->string, cJSON_Duplicate(member, true));
    }
    map_free(&earlier);
}

static void shift_lines(struct helm_values *values, cJSON *node, int by)
{
    node->valueint += by;
    if (node->valueint > values->lines)
        values->lines = node->valueint;
    for (cJSON *child = node->child; child; child = child->next)
        shift_lines(values, child, by);
}

static bool merge_document(void *user, const cJSON *document, struct error *err)
{
    struct helm_values *values = user;
    const struct values_file *file = &values->files.items[values->files.count - 1];
    if (!cJSON_IsObject(document))
        return error_set(err, ERROR_INVALID, "%s:%d: Helm's values must be a map", file->name,
                         yaml_line(document));
    cJSON *copy = cJSON_Duplicate(document, true);
    shift_lines(values, copy, file->lines_before);
    helm_values_merge(values->merged, copy);
    cJSON_Delete(copy);
    return true;
}

bool helm_values_add_file(struct arena *arena, struct helm_values *values, const char *path,
                          struct error *err)
{
    if (!values->merged) {
        values->merged = cJSON_CreateObject();
        json_delete_with(arena, values->merged);
    }
    const char *name = text_is(path, "-") ? "standard input" : path;
    int lines_before = values->lines;
    *LIST_PUSH(arena, &values->files) = (struct values_file){name, lines_before};
    struct arena *scratch = arena_new();
    const char *text = file_read_text(scratch, path, DOCUMENTS_MAX_BYTES, err);
    bool ok = text && yaml_each_document(name, text, merge_document, values, err);
    arena_free(scratch);
    /* Helm takes such a file, but it may be what a failed command left. */
    if (ok && values->lines == lines_before)
        log_message(LOG_WARNING, "%s holds no values", name);
    return ok;
}

const char *helm_values_locate(const struct helm_values *values, int *line)
{
    unsigned i = values->files.count - 1;
    while (i > 0 && *line <= values->files.items[i].lines_before)
        i--;
    *line -= values->files.items[i].lines_before;
    return values->files.items[i].name;
}
