/* A small HTTP server for GET and HEAD, with limits on connections, request size and time. */
#ifndef LBDRIFT_NET_SERVER_H
#define LBDRIFT_NET_SERVER_H

#include "lbdrift/loop.h"

struct response {
    int status;               /* 404 until the handler says otherwise */
    const char *content_type; /* static; NULL is plain text */
    struct buffer body;
};

/* `path` has no query. */
typedef void server_handler_fn(void *user, const char *path, struct response *response);

/* Whether this is ":PORT", "HOST:PORT" or "[IPV6]:PORT". */
bool server_check_address(const char *address, struct error *err);

struct server;
struct server *server_open(struct loop *loop, const char *address, server_handler_fn *handle,
                           void *user, struct error *err);
/* Returns the listening port, which the system chooses if the address has port 0. */
int server_port(const struct server *server);
/* Accepts NULL. */
void server_close(struct server *server);

enum { REQUEST_HEAD_MOST_BYTES = 8 << 10 };

/* The parts of an incoming request that the server uses. */
struct request_head {
    bool wants_body;  /* GET, not HEAD */
    const char *path; /* points into the bytes, with no query and no NUL */
    size_t path_length;
};

/* Returns 0 if more bytes are needed, 200 with `head` filled in, or the status with which to refuse
 * the request. */
int request_head_parse(const char *bytes, size_t length, struct request_head *head);

#endif
