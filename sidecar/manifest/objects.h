/* Finds and identifies the Kubernetes objects in a document. */
#ifndef LBDRIFT_MANIFEST_OBJECTS_H
#define LBDRIFT_MANIFEST_OBJECTS_H

#include "lbdrift/json.h"

typedef void object_fn(void *user, const cJSON *object, const char *kind);

/* Calls `each` for the document, or for each item if it is a List. Skips anything without a kind.
 */
void objects_each(const cJSON *document, object_fn *each, void *user);
/* Whether it is a core Service. Other groups, such as Knative's, have a kind of the same name. */
bool object_is_service(const cJSON *object, const char *kind);
/* Whether the kind is Pod, or a built-in one that creates Pods. */
bool kind_is_workload(const char *kind);
/* Returns a field of `metadata` as text, even an unquoted 404 or `on`. Returns NULL if it is absent
 * or empty. */
const char *object_text(struct arena *arena, const cJSON *object, const char *field);

#endif
