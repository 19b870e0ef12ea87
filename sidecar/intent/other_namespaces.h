/* With only one namespace in scope, a Service may have siblings in the others: one ListenerClass or
 * release can create Services in several. They are listed once, when a verdict depends on them, and
 * are then tracked like any other Service. */
#ifndef LBDRIFT_INTENT_OTHER_NAMESPACES_H
#define LBDRIFT_INTENT_OTHER_NAMESPACES_H

#include "intent/api_calls.h"

/* Queues the list. */
void other_namespaces_request(struct api_calls *calls);
/* Returns the only namespace whose Services are known, or NULL if those of all are. */
const char *only_known_namespace(const struct intent *intent);

#endif
