/* What reply.c shares with the parsers in pool_reply.c and traffic_reply.c. Pure. */
#ifndef LBDRIFT_AZURE_API_PARSERS_H
#define LBDRIFT_AZURE_API_PARSERS_H

#include "azure/api/json_slice.h"
#include "azure/api/resource_set.h"

/* The members that all resources have, before `properties` is parsed. */
struct raw_resource {
    struct resource_set *resources;
    struct arena *scratch;
    struct resource_id id; /* interned in `resources` */
    const cJSON *tags, *sku;
    struct slice properties;
};

/* Whether a provisioningState, as JSON text, says that a write is under way. */
bool state_is_updating(struct slice state);
/* The caller deletes the tree. */
cJSON *parse_properties(const struct raw_resource *raw, bool *updating, struct error *err);
/* The tree lives as long as the arena. */
const cJSON *parse_into(struct arena *arena, struct slice value, struct error *err);
/* An interned id. It has no name if `text` is NULL, or no id of that type. */
struct resource_id parse_reference(struct resource_set *resources, struct arena *scratch,
                                   enum arm_type type, const char *text);
/* A property comes as one text under the singular name, or as a list under the plural. */
struct strings singular_or_plural(struct arena *arena, const cJSON *properties,
                                  const char *singular, const char *plural);

typedef bool subresource_fn(void *user, const char *name, const cJSON *properties);
/* Calls `parse` for each item of an array. An item is malformed if it has no name or properties, or
 * if `parse` returns false. */
bool parse_subresources(struct slice_member array, subresource_fn *parse, void *user,
                        struct error *err);

/* Each returns its record, or NULL with `err` set. A pool sets `*vnet` if it names one. */
struct pool *parse_pool(struct resource_set *resources, struct slice text, struct resource_id *vnet,
                        struct error *err);
void *parse_scale_set(const struct raw_resource *raw, struct error *err);
void *parse_vnet(const struct raw_resource *raw, struct error *err);
void *parse_subnet(const struct raw_resource *raw, struct error *err);
void *parse_route_table(const struct raw_resource *raw, struct error *err);
/* Adds a `struct health` under `id`. */
bool parse_health(struct resource_set *resources, struct resource_id id, struct slice reply,
                  struct error *err);

#endif
