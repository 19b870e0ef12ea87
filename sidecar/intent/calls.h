/* The calls of one refresh: a few at a time, and none that was denied a short while ago. */
#ifndef LBDRIFT_INTENT_CALLS_H
#define LBDRIFT_INTENT_CALLS_H

#include "intent/state.h"
#include "lbdrift/log.h"

struct call;

/* A list that ended well has neither an object nor an error. Both are borrowed. */
typedef void answer_fn(const struct call *call, const cJSON *object, const struct error *err);

struct call {
    const char *path;
    const char *operation; /* RBAC's verb and resource */
    const char *namespace; /* where that right is needed; NULL: in the whole cluster */
    bool metadata_only;
    void (*each)(const struct call *call, const cJSON *item); /* set for a list */
    answer_fn *answer;
    void *subject;

    struct calls *calls;
    struct call *next;
};

struct calls {
    struct intent *intent;
    struct arena *arena;
    struct http_group *group;
    loop_fn *idle; /* every call has been answered; it may free all this */
    void *user;
    unsigned few; /* for no more than so many of a kind, single calls are cheaper than a list */

    struct call *first, *last;
    unsigned in_flight, failures_in_a_row;
    struct error last_failure;
};

/* Queues a copy of `call`, whose texts and subject live as long as the arena. */
void calls_add(struct calls *calls, struct call call);
/* Sends what is queued, and what the answers add to that, then calls `idle`. */
void calls_run(struct calls *calls);

/* An empty map that is freed with the arena. */
struct map *calls_map(struct calls *calls);

/* Says, once for each operation, what a denial keeps lbdrift from seeing. */
void calls_report_denial(const struct call *call, enum log_level level, const char *unseen);
/* Forgets the denials that are over, or all of them. */
void calls_prune_denials(struct intent *intent, bool all);

#endif
