/* Writes core v1 Events at a bounded rate, and keeps trying until each is stored. Permissions,
 * quotas and webhooks differ by namespace, so each has its own queue and backoff. */
#ifndef LBDRIFT_KUBE_EVENT_WRITER_H
#define LBDRIFT_KUBE_EVENT_WRITER_H

#include "kube/client.h"

#define EVENT_COMPONENT "lbdrift"

struct event {
    const char *name;  /* writing a name again raises that Event's count */
    const char *topic; /* groups Events for event_writer_forget() */
    const char *kind, *namespace, *object_name, *uid; /* of the involved core v1 object */
    bool warning;
    const char *reason;
    const char *message; /* the writer makes it one printable line of under 1,024 bytes */
    struct pairs annotations;
    bool routine; /* it only refreshes an Event, so transitions are written first */
    bool urgent;  /* no later process could tell that it is owed, so it is written before all others
                   */
};

struct event_writer;
/* Nothing is sent while `allowed` returns false. */
struct event_writer *event_writer_new(struct kube *kube, bool (*allowed)(void *user), void *user);
/* Copies the Event. It replaces one of the same name that is still waiting. */
void event_write(struct event_writer *writer, const struct event *event);
/* Drops the waiting Events of a topic that has gone. They would pile up while writing fails. */
void event_writer_forget(struct event_writer *writer, const char *topic);
size_t event_writer_backlog(const struct event_writer *writer);
/* Accepts NULL. */
void event_writer_free(struct event_writer *writer);

#endif
