/* YAML, and so JSON, read into cJSON trees as Kubernetes reads it: aliases and `<<` are expanded,
 * and unquoted scalars become null, booleans and numbers. */
#ifndef LBDRIFT_YAML_H
#define LBDRIFT_YAML_H

#include "lbdrift/json.h"

/* Borrows one document. Returning false stops the reading, with `err` set. */
typedef bool yaml_document_fn(void *user, const cJSON *document, struct error *err);

/* Calls `each` for every document that is not empty. An error starts with "NAME:LINE: " and quotes
 * no value; it is ERROR_INVALID, or ERROR_TOO_LARGE past the limits on nesting and aliases. */
bool yaml_each_document(const char *name, const char *text, yaml_document_fn *each, void *user,
                        struct error *err);

/* The same for a string inside another document. That may hold thousands of them, so aliases may
 * add only in proportion to the string's length. */
bool yaml_each_inner_document(const char *text, yaml_document_fn *each, void *user);

/* Like yaml_each_document(), for input that may be large or partly broken. The objects under a
 * document's `items` come as documents of their own, so that a List is never in memory whole. After
 * an error it goes on with the next document, and `err` has the first. */
bool yaml_each_manifest(const char *name, const char *text, yaml_document_fn *each, void *user,
                        struct error *err);

/* For a text of at most one document; none gives a JSON null. The caller deletes the tree. */
cJSON *yaml_parse(const char *name, const char *text, struct error *err);

/* For a node of these trees: the line of its key, or else where it starts, from 1; 0 if unknown.
 * An unquoted boolean or number keeps its spelling in `valuestring`, for json_scalar_text(). */
int yaml_line(const cJSON *node);

#endif
