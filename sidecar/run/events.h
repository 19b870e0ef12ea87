/* lbdrift's Events: their names and texts, and reading them back after a restart. */
#ifndef LBDRIFT_RUN_EVENTS_H
#define LBDRIFT_RUN_EVENTS_H

#include "drift/assess.h"
#include "kube/event_writer.h"

/* "exposure: expected internal, got public (203.0.113.7). ...", cut to fit an Event. */
const char *drift_message(struct arena *arena, const struct finding *finding);

/* With `routine`, it only keeps the Event from expiring. */
void write_drift_event(struct event_writer *writer, const struct service *service, enum check check,
                       enum severity severity, const char *message, bool routine);
void write_resolved_event(struct event_writer *writer, const struct service *service,
                          enum check check);
void write_became_public_event(struct event_writer *writer, const struct service *service);

const char *orphan_event_name(struct arena *arena, const struct orphan *orphan);
const char *orphan_message(struct arena *arena, const struct orphan *orphan);
/* On `service`, or without one on lbdrift's own Pod; outside a Pod, nowhere. */
void write_orphan_event(struct event_writer *writer, const struct orphan *orphan,
                        const struct service *service, bool routine);
/* The path that lists the Events on Pods like lbdrift's own, or NULL outside a Pod. */
const char *own_pod_events_path(struct arena *arena);

enum own_event_kind { OWN_OTHER, OWN_DRIFT, OWN_RESOLVED, OWN_BECAME_PUBLIC, OWN_ORPHANED };

struct own_event {
    enum own_event_kind kind;
    const char *name, *uid, *message;
    enum check check;
    enum severity severity;
    double written_at; /* wall time, finer than the Event's own */
};

/* Copies what it needs. */
struct own_event own_event_parse(struct arena *arena, const cJSON *event);

#endif
