/* What every cloud's way of fetching a credential has in common. */
#ifndef LBDRIFT_CLOUD_FETCHER_H
#define LBDRIFT_CLOUD_FETCHER_H

#include "lbdrift/http.h"

struct fetcher {
    /* Set by the cloud. */
    struct arena *arena; /* holds the fetcher and `owner`; the identity frees it */
    const char *label;   /* for errors */
    void *owner;
    /* Leads to one fetcher_deliver(), fetcher_take() or fetcher_fail(), at once or later. */
    void (*start)(void *owner);
    bool (*parse)(struct arena *arena, const char *text, size_t length,
                  struct credential *credential, struct error *err);

    /* Of the fetch that is under way. */
    struct arena *scratch;
    const char *secret; /* that it has shown, and that no error may repeat */

    struct loop *loop;
    struct identity *identity;
    struct http_client *client;
    struct http_group *group;
    struct process *process;
};

struct identity *fetcher_identity(struct fetcher *fetcher, struct loop *loop,
                                  const struct http_client_options *options);

/* `done` gets the owner. */
void fetcher_send(struct fetcher *fetcher, struct http_request request, http_done_fn *done);
/* Ends the fetch with what the command prints. */
void fetcher_run(struct fetcher *fetcher, struct strings words);

void fetcher_deliver(struct fetcher *fetcher, const struct credential *credential);
void fetcher_take(struct fetcher *fetcher, const char *text, size_t length);
/* `reason` is what a server said, or NULL. */
void fetcher_fail(struct fetcher *fetcher, struct error err, const char *reason);

#endif
