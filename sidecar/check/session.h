/* Blocking calls on the engine, for `check` and `explain`. Each is one step: it runs the loop until
 * its work is done, and shows progress meanwhile. */
#ifndef LBDRIFT_CHECK_SESSION_H
#define LBDRIFT_CHECK_SESSION_H

#include "engine/batch.h"

struct session {
    struct runtime runtime;
    struct engine *engine;
    struct timer *ticker;
    struct error err; /* of the step that failed */
    bool step_done;

    const char *activity; /* for the progress line */
    double began_at;
    unsigned done, total;

    bool reads_cloud;
    unsigned long answered_calls;
    double answered_at;
};

/* Call session_close() even if this fails. */
bool session_open(struct session *session, const struct engine_settings *settings);
void session_close(struct session *session);

bool session_list_services(struct session *session);
/* A failure is kept in the engine's `inventory_error`, and makes the Services unknown. */
void session_take_inventory(struct session *session);
/* For the check `dns`: after the inventory, and before the Services are evaluated. */
void session_look_up_names(struct session *session);
/* What cannot be learnt stays NULL. */
struct cloud_location session_locate(struct session *session, struct arena *arena);
/* True only if the API server says so. */
bool session_namespace_is_absent(struct session *session, const char *namespace);
void session_wait(struct session *session, double seconds);

/* The evaluation is borrowed. The callback may allocate in its arena. */
typedef void session_each_fn(void *user, struct arena *arena, const struct evaluation *evaluation);
/* Calls `each` for every one of `services`, even if the cloud fails. */
void session_evaluate(struct session *session, struct services services, bool live,
                      session_each_fn *each, void *user);

#endif
