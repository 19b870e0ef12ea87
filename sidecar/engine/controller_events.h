/* The latest failure and success that a controller's Events report, by Service UID. */
#ifndef LBDRIFT_ENGINE_CONTROLLER_EVENTS_H
#define LBDRIFT_ENGINE_CONTROLLER_EVENTS_H

#include "drift/assess.h"
#include "lbdrift/json.h"
#include "lbdrift/map.h"

/* All zero is empty. */
struct controller_event_store {
    struct map by_uid;
};

enum controller_transition {
    CONTROLLER_UNCHANGED,
    CONTROLLER_SUCCEEDED,
    CONTROLLER_BEGAN_FAILING,
};

enum controller_transition controller_event_store_add(struct controller_event_store *store,
                                                      const cJSON *event);
/* Call this when the API server has deleted the Event. */
void controller_event_store_expire(struct controller_event_store *store, const cJSON *event);
struct controller_events controller_event_store_get(const struct controller_event_store *store,
                                                    struct arena *arena, const char *uid);
void controller_event_store_forget(struct controller_event_store *store, const char *uid);
void controller_event_store_free(struct controller_event_store *store);

#endif
