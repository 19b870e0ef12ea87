/* Parses Resource Manager's replies into records. Pure. */
#ifndef LBDRIFT_AZURE_API_REPLY_H
#define LBDRIFT_AZURE_API_REPLY_H

#include "azure/api/resource_set.h"

/* Adds the resource, or the page of a list, that was returned for `id`. A reply of an unexpected
 * shape is ERROR_MALFORMED. `*next_link` lives in the set's arena, or is NULL. */
bool azure_reply_parse(struct resource_set *resources, struct resource_id id, const char *body,
                       size_t length, const char **next_link, struct error *err);

#endif
