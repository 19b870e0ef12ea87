/* Safe wrappers around cJSON. Every getter treats NULL, or a node of another type, as absent. */
#ifndef LBDRIFT_JSON_H
#define LBDRIFT_JSON_H

#include <cjson/cJSON.h>
#include <stdbool.h>

#include "lbdrift/arena.h"
#include "lbdrift/error.h"

/* Refuses trailing junk (ERROR_MALFORMED), and never quotes the input. An escaped NUL becomes
 * U+FFFD rather than end its string. The caller deletes the tree. */
cJSON *json_parse(const char *text, size_t length, struct error *err);

/* Deletes the tree when the arena is freed. Accepts NULL. */
void json_delete_with(struct arena *arena, cJSON *tree);

/* Looks up one key. Unlike cJSON's default, the lookup is case-sensitive. */
const cJSON *json_get(const cJSON *object, const char *key);
/* Follows a path such as "spec.ports"; its keys cannot hold dots. */
const cJSON *json_at(const cJSON *object, const char *path);
/* Borrowed from the tree, or NULL. */
const char *json_string(const cJSON *object, const char *path);
long json_long(const cJSON *object, const char *path, long otherwise);
bool json_bool(const cJSON *object, const char *path, bool otherwise);

/* A string, number or boolean as the text that it stands for; else NULL. */
const char *json_scalar_text(struct arena *arena, const cJSON *node);
/* Compact JSON. */
char *json_print(struct arena *arena, const cJSON *node);

/* Declares `item` and walks an array's items or an object's members (`item->string` is the key). */
#define JSON_EACH(item, parent)                                                                    \
    for (const cJSON *item = json_first(parent); (item); (item) = (item)->next)
const cJSON *json_first(const cJSON *parent);

#endif
