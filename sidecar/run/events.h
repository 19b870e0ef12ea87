/* lbdrift's Events: their names and messages, emitting them, and parsing them after a restart. */
#ifndef LBDRIFT_RUN_EVENTS_H
#define LBDRIFT_RUN_EVENTS_H

#include "run/backend.h"
#include "run/instant.h"

/* Where Events go, and when. */
struct notifier {
    const struct backend *backend;
    double grace;              /* how long an alert is pending before it fires */
    double heartbeat_interval; /* how often the Event of a firing alert is written again */
};

/* Drops the unwritten Events of a Service's UID, or of an orphan's Event name. */
void notifier_forget(const struct notifier *notifier, const char *topic);

/* "exposure: expected internal, got public (203.0.113.7). ...", cut to fit an Event. */
const char *drift_message(struct arena *arena, const struct finding *finding);

/* A heartbeat only refreshes an Event that exists, so other Events are written before it. */
void emit_drift_event(const struct notifier *notifier, const struct service *service,
                      enum check check, enum severity severity, const char *message,
                      bool is_heartbeat, struct instant now);
void emit_resolved_event(const struct notifier *notifier, const struct service *service,
                         enum check check, struct instant now);
void emit_became_public_event(const struct notifier *notifier, const struct service *service,
                              struct instant now);

const char *orphan_event_name(struct arena *arena, const struct orphan *orphan);
const char *orphan_message(struct arena *arena, const struct orphan *orphan);
/* The Event goes on the orphan's Service if that still exists, or else on lbdrift's own Pod. If
 * lbdrift does not run in a Pod either, there is no Event. */
void emit_orphan_event(const struct notifier *notifier, const struct orphan *orphan,
                       bool is_heartbeat, struct instant now);
/* The path that lists the orphan Events in the namespace of lbdrift's Pod; NULL outside a Pod. */
const char *own_pod_events_path(struct arena *arena);

enum own_event_kind { OWN_OTHER, OWN_DRIFT, OWN_RESOLVED, OWN_BECAME_PUBLIC, OWN_ORPHANED };

struct own_event {
    enum own_event_kind kind;
    const char *name, *uid, *message;
    enum check check;
    enum severity severity;
    double written_at; /* wall time, more precise than the Event's timestamps */
};

/* Copies what it needs. */
struct own_event own_event_parse(struct arena *arena, const cJSON *event);

#endif
