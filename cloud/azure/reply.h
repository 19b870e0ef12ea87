/* From Resource Manager's replies to records. Pure. */
#ifndef LBDRIFT_AZURE_REPLY_H
#define LBDRIFT_AZURE_REPLY_H

#include "slice.h"
#include "view.h"

/* Adds to the view the resource, or the page of a list, that was sent for `target`. A reply of
 * another shape is ERROR_MALFORMED. `*next_link` lives in the view's arena, or is NULL. */
bool azure_reply_take(struct view *view, struct target target, const char *body, size_t length,
                      const char **next_link, struct error *err);

/* The rest is for the readers of each type. */

/* What all resources have. */
struct envelope {
    struct view *view;
    struct arena *scratch;
    struct target target; /* lives in the view */
    const cJSON *tags, *sku;
    struct slice properties;
};

/* Each returns its record, or NULL with `err` set. */
void *azure_balancer_take(const struct envelope *envelope, struct error *err);
void *azure_firewall_take(const struct envelope *envelope, struct error *err);

/* Hands each item of an array to `take` as a tree. An item without a name or properties is
 * malformed, and so is one for which `take` returns false. */
typedef bool azure_part_fn(void *user, const char *name, const cJSON *properties);
bool azure_each_part(struct slice_member array, azure_part_fn *take, void *user, struct error *err);

/* Whether a provisioningState, as JSON text, says that a write is under way. */
bool azure_state_unsettled(struct slice state);
enum protocol azure_protocol_parse(const char *text);
/* A whole number that fits an int, or else `otherwise`. */
int azure_number(const cJSON *object, const char *path, int otherwise);

#endif
