/* What the controllers' Events say, by Service UID. All zero is empty. */
#ifndef LBDRIFT_ENGINE_CONTROLLER_EVENTS_H
#define LBDRIFT_ENGINE_CONTROLLER_EVENTS_H

#include "drift/assess.h"
#include "lbdrift/json.h"
#include "lbdrift/map.h"

struct histories {
    struct map by_uid;
};

enum history_news {
    HISTORY_NO_NEWS,
    HISTORY_SUCCEEDED,
    HISTORY_BEGAN_FAILING,
};

enum history_news histories_note(struct histories *histories, const cJSON *event);
/* The Event has expired. */
void histories_drop(struct histories *histories, const cJSON *event);
struct controller_events histories_get(const struct histories *histories, struct arena *arena,
                                       const char *uid);
void histories_forget(struct histories *histories, const char *uid);
void histories_free(struct histories *histories);

/* When an Event last happened, in either API's fields; 0 if it does not say. */
double event_last_time(const cJSON *event);

#endif
