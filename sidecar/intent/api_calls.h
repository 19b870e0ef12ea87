/* The queue of Kubernetes calls for one refresh. It sends a few at a time, and does not repeat a
 * call that was recently denied. */
#ifndef LBDRIFT_INTENT_API_CALLS_H
#define LBDRIFT_INTENT_API_CALLS_H

#include "intent/state.h"
#include "lbdrift/log.h"

struct api_call;

/* After a successful list, both `object` and `err` are NULL. Both are borrowed. */
typedef void api_reply_fn(const struct api_call *call, const cJSON *object,
                          const struct error *err);

struct api_call {
    const char *path;
    const char *operation; /* RBAC's verb and resource */
    const char *namespace; /* where the permission is needed; NULL for the whole cluster */
    bool metadata_only;
    bool fails_alone;   /* its failure says nothing about other paths of the same operation */
    unsigned page_size; /* of a list; 0 for the usual one */
    void (*on_item)(const struct api_call *call, const cJSON *item); /* set for a list */
    api_reply_fn *on_reply;
    void *user;

    struct api_calls *calls;
    struct api_call *next;
    double sent_at;
};

struct api_calls {
    struct intent *intent;
    struct arena *arena;
    struct http_group *group;
    loop_fn *on_idle; /* called when every call has had its reply; it may free the queue */
    void *user;
    /* For more objects of a kind than this, one list is cheaper than a get for each. */
    unsigned list_threshold;

    struct api_call *first, *last;
    unsigned in_flight;
    struct map *failures; /* by operation; NULL before the first call */
};

/* Queues a copy of `call`. Its texts and `user` must live as long as the arena. */
void api_calls_add(struct api_calls *calls, struct api_call call);
/* Sends the queued calls and any that their replies add, and then calls `on_idle`. */
void api_calls_run(struct api_calls *calls);

/* Returns an empty map that is freed with the arena. */
struct map *api_calls_map(struct api_calls *calls);

/* Logs what lbdrift cannot read because of a denial, once for each operation. */
void api_calls_report_denial(const struct api_call *call, enum log_level level,
                             const char *unreadable);
/* Forgets the denials that have expired, or all of them. */
void api_calls_prune_denials(struct intent *intent, bool all);

#endif
