/* Kubernetes objects in manifests. Pure. */
#ifndef LBDRIFT_MANIFEST_OBJECTS_H
#define LBDRIFT_MANIFEST_OBJECTS_H

#include "lbdrift/json.h"

typedef void object_fn(void *user, const cJSON *object, const char *kind);

/* Calls `each` for the document, or for the items of a List. What has no kind is left out. */
void objects_each(const cJSON *document, object_fn *each, void *user);
/* A core Service, not Knative's or another group's kind of that name. */
bool object_is_service(const cJSON *object, const char *kind);
/* A Pod, or a built-in kind that makes Pods. */
bool kind_is_workload(const char *kind);
/* From `metadata`. A name such as 404 or "on" may be unquoted. NULL if it is absent or empty. */
const char *object_text(struct arena *arena, const cJSON *object, const char *field);

#endif
