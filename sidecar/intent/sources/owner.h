/* The parts of the owner source that tests use to give it objects without an API server. */
#ifndef LBDRIFT_INTENT_SOURCES_OWNER_H
#define LBDRIFT_INTENT_SOURCES_OWNER_H

#include <stdint.h>

#include "intent/state.h"

/* Its state is a map with one record for each owner. */
extern const struct intent_source owner_source;

/* `key` is the owner's UID, or "KIND NAMESPACE/NAME" for one that is found by name. A NULL object
 * means that the owner is gone. */
void owner_store(struct intent *intent, const char *key, const cJSON *object);
/* Returns a number that changes with everything that lbdrift reads of an object, but not with its
 * status. It is never 0. */
uint64_t owner_version(const cJSON *object);

#endif
