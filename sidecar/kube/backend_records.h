/* From the JSON of Nodes and EndpointSlices to compact records. */
#ifndef LBDRIFT_KUBE_BACKEND_RECORDS_H
#define LBDRIFT_KUBE_BACKEND_RECORDS_H

#include "lbdrift/json.h"
#include "lbdrift/map.h"
#include "lbdrift/traffic.h"

#define SERVICE_NAME_LABEL "kubernetes.io/service-name"

/* On the heap, with one reference. NULL if it has no name. */
const struct node *node_parse(const cJSON *json);
const struct node *node_retain(const struct node *node);
/* Accepts NULL. */
void node_release(const struct node *node);

/* Appends the endpoints of one EndpointSlice, unless they are host names. The list is on the heap,
 * as it may be long, and the caller frees its `items`. The texts are copied to `arena`; those that
 * recur are interned in `shared`. */
void endpoint_slice_parse(struct arena *arena, struct map *shared, const cJSON *json,
                          struct endpoints *endpoints);

/* When an object last changed, but for its status; never in the future. */
double object_changed_at(const cJSON *object);

#endif
