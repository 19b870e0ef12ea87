/* The parts of fetching a credential that all clouds share. */
#ifndef LBDRIFT_CLOUD_FETCHER_H
#define LBDRIFT_CLOUD_FETCHER_H

#include "lbdrift/http.h"

struct fetcher {
    /* Set by the cloud. */
    struct arena *arena; /* holds the fetcher and `owner`; the identity frees it */
    const char *label;   /* for errors */
    void *owner;
    /* Starts a fetch. It must end in exactly one call of fetcher_deliver(), fetcher_take() or
     * fetcher_fail(), at once or later. */
    void (*start)(void *owner);
    bool (*parse)(struct arena *arena, const char *text, size_t length,
                  struct credential *credential, struct error *err);

    /* These two belong to the fetch that is under way. */
    struct arena *scratch;
    const char *secret; /* what was sent; no error may repeat it */

    struct loop *loop;
    struct identity *identity;
    struct http_client *client;
    struct http_group *group;
    struct process *process;
};

struct identity *fetcher_identity(struct fetcher *fetcher, struct loop *loop,
                                  const struct http_client_options *options);

/* Sends a request of the fetch. `done` is called with `owner` as its argument. */
void fetcher_send(struct fetcher *fetcher, struct http_request request, http_done_fn *done);
/* Runs a command, and ends the fetch by parsing its output. */
void fetcher_run(struct fetcher *fetcher, struct strings words);

void fetcher_deliver(struct fetcher *fetcher, const struct credential *credential);
/* Parses a reply, and ends the fetch with the credential or with the error. */
void fetcher_take(struct fetcher *fetcher, const char *text, size_t length);
/* Ends the fetch with an error. `reason` is the server's explanation, or NULL. */
void fetcher_fail(struct fetcher *fetcher, struct error err, const char *reason);

#endif
