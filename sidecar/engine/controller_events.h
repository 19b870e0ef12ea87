/* The latest failure and success that a controller's Events report, by Service UID. */
#ifndef LBDRIFT_ENGINE_CONTROLLER_EVENTS_H
#define LBDRIFT_ENGINE_CONTROLLER_EVENTS_H

#include "drift/assess.h"
#include "lbdrift/json.h"
#include "lbdrift/map.h"

/* What an Event said is kept this long even if the Event is deleted, because deleting it repairs
 * nothing. A controller that is stuck writes again within this time. */
enum { CONTROLLER_EVENT_SECONDS = 20 * 60 };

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
/* Call this when the API server has deleted the Event. `now` is wall time. */
void controller_event_store_expire(struct controller_event_store *store, const cJSON *event,
                                   double now);
/* Replaces the store with `listed`, which is left empty. It keeps what is recent and not listed. */
void controller_event_store_replace(struct controller_event_store *store,
                                    struct controller_event_store *listed, double now);
struct controller_events controller_event_store_get(const struct controller_event_store *store,
                                                    struct arena *arena, const char *uid);
void controller_event_store_forget(struct controller_event_store *store, const char *uid);
void controller_event_store_free(struct controller_event_store *store);

#endif
