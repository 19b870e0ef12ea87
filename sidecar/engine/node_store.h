/* The cluster's Nodes. Nothing is read until somebody asks for them. */
#ifndef LBDRIFT_ENGINE_NODE_STORE_H
#define LBDRIFT_ENGINE_NODE_STORE_H

#include "kube/client.h"

struct node_store;
/* With `watch` the first list is kept up to date. Without it, the Nodes are listed again when that
 * is asked for. */
struct node_store *node_store_new(struct kube *kube, bool watch);
/* Free the arena of every request first. Accepts NULL. */
void node_store_free(struct node_store *store);

/* `err` is set if the Nodes are not known, or may be stale. */
typedef void nodes_fn(void *user, struct nodes nodes, const struct error *err);
/* Calls `done` once, from the loop. The Nodes stay as they are until `arena` is freed. To cancel,
 * free `group` and then `arena`. With `live`, an earlier list that is not watched will not do. */
void node_store_get(struct node_store *store, struct arena *arena, struct http_group *group,
                    bool live, nodes_fn *done, void *user);

#endif
