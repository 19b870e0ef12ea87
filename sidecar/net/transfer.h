/* One attempt at a request, on libcurl's multi interface. */
#ifndef LBDRIFT_NET_TRANSFER_H
#define LBDRIFT_NET_TRANSFER_H

#include "lbdrift/http.h"

/* Holds all running transfers, and the connections that are kept alive between them. */
struct transfers *transfers_new(struct loop *loop);
void transfers_free(struct transfers *transfers);

struct attempt {
    const struct http_client_options *options;
    const struct http_request *request;  /* with its defaults filled in; outlives the transfer */
    const struct credential *credential; /* may be NULL */
    bool new_connection;
    void (*on_line)(void *user, const char *line, size_t length);
    /* The transfer is already freed when this runs. `retry_after` is in seconds, or 0. */
    void (*done)(void *user, struct http_reply *reply, double retry_after);
    void *user;
};

/* Returns NULL if the URL or a setting is wrong. The callbacks never run inside libcurl's own
 * callbacks. */
struct transfer *transfer_start(struct loop *loop, const struct attempt *attempt,
                                struct error *err);
void transfer_cancel(struct transfer *transfer);

#endif
