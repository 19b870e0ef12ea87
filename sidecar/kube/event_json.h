/* The bodies that create and repeat an Event. The caller frees the texts. */
#ifndef LBDRIFT_KUBE_EVENT_JSON_H
#define LBDRIFT_KUBE_EVENT_JSON_H

#include "kube/event_writer.h"

/* Returns the involved object's namespace, or "default" for a cluster-scoped object. */
const char *event_namespace(const struct event *event);

char *event_json_new(const struct event *event, double now);
/* Returns the merge patch that updates `stored` to the content of `body` and raises its count. */
char *event_json_patch(const char *body, const cJSON *stored);
/* Whether `stored` has the message and the time of `body`. */
bool event_json_is_stored(const char *body, const cJSON *stored);

#endif
