/* Cuts JSON text into its members without building a tree. One load balancer can be megabytes, and
 * its tree five times that, so only its small parts go to cJSON, one at a time. */
#ifndef LBDRIFT_AZURE_API_JSON_SLICE_H
#define LBDRIFT_AZURE_API_JSON_SLICE_H

#include <stddef.h>

#include "lbdrift/json.h"

/* One JSON value in borrowed text; all zero is an absent one. */
struct slice {
    const char *start, *end;
};

struct slice_member {
    const char *key;
    struct slice value;
};

/* Fills in the values of those `members` that the object has and that are not null. The list ends
 * in a NULL key. Returns false unless the text is one complete object. */
bool slice_members(struct slice object, struct slice_member *members, struct error *err);

/* Calls `each` for an array's items, until it returns false. An absent array has none. */
typedef bool slice_item_fn(void *user, struct slice item, struct error *err);
bool slice_each(struct slice array, slice_item_fn *each, void *user, struct error *err);

/* The caller deletes the tree. An absent value gives a JSON null. */
cJSON *slice_parse(struct slice value, struct error *err);

#endif
