/* All that the monitor asks of the outside world. driver.c implements it with the engine and the
 * API server, and tests/unit/run/simulation.c with a simulated cluster and cloud. */
#ifndef LBDRIFT_RUN_BACKEND_H
#define LBDRIFT_RUN_BACKEND_H

#include "engine/batch.h"
#include "kube/event_writer.h"
#include "run/edit.h"

struct read_job;

struct read_request {
    struct read_job *job;
    struct services services; /* borrowed for the call alone */
    bool live;
    enum http_priority priority;
};

/* None of these calls back into the monitor before it has returned. */
struct backend {
    void *user;

    /* These answer from memory. They are the engine's functions of the same names. */
    struct engine_status (*status)(void *user);
    struct claim (*claim)(void *user, const struct service *service);
    const struct service *(*find_service)(void *user, const char *namespace, const char *name);
    const struct evaluation *(*evaluate_cached)(void *user, struct arena *arena,
                                                const struct service *service);
    bool (*find_orphans)(void *user, struct arena *arena, struct orphans *orphans,
                         struct error *err);

    /* See edit_classify(). */
    enum edit (*classify_edit)(void *user, const struct service *before,
                               const struct service *after);

    /* Answered by monitor_inventory_done(). */
    void (*start_inventory)(void *user);

    /* Answered by read_job_done(). Returns a handle for the next two functions. */
    void *(*start_read)(void *user, const struct read_request *request);
    /* Asks the API server whether the Service is still as it was read. Answered by
     * read_job_verified(). */
    void (*verify_service)(void *read, const struct service *service);
    /* Frees the read and its evaluations, and cancels whatever has not been answered. */
    void (*free_read)(void *read);

    /* See event_write() and event_writer_forget(). */
    void (*write_event)(void *user, const struct event *event);
    void (*forget_events)(void *user, const char *topic);
};

#endif
