/* HTTP for Kubernetes and the clouds. One driver owns the queue, the rate, credentials, retries and
 * deadlines. TLS is verified, and no redirect is followed. */
#ifndef LBDRIFT_HTTP_H
#define LBDRIFT_HTTP_H

#include "lbdrift/identity.h"
#include "lbdrift/loop.h"

/* Limits the rate of requests with a token bucket, whose burst is ten seconds' worth. It must
 * outlive the clients that use it. */
struct rate_limiter;
struct rate_limiter *rate_limiter_new(struct loop *loop, double per_second);
/* Lowers the number of parallel requests from the default of 16. Each connection takes about 100
 * KiB. */
void rate_limiter_limit_parallel(struct rate_limiter *rate_limiter, unsigned most);
/* Lowers the burst to `most` requests. Call it before the first request. */
void rate_limiter_limit_burst(struct rate_limiter *rate_limiter, double most);
void rate_limiter_free(struct rate_limiter *rate_limiter);

/* Call statistics count each attempt by operation and result. They must outlive the clients that
 * use them. A zeroed struct is empty. */
enum http_result {
    HTTP_OK,
    HTTP_NOT_FOUND,
    HTTP_THROTTLED,
    HTTP_DENIED,
    HTTP_FAILED,
    HTTP_RESULTS
};
struct call_stats {
    struct call_stats_row {
        char *operation;
        unsigned long counts[HTTP_RESULTS];
        double denied_at;   /* wall time of the last denial; 0 once it has succeeded since */
        char *denied_scope; /* only a success in this scope clears the denial */
    } * rows;
    size_t count;
};
void call_stats_free(struct call_stats *call_stats);

struct http_reply {
    long status;      /* 0 if there was none */
    const char *body; /* never NULL; ends in a NUL beyond `length` */
    size_t length;
    struct error error; /* ERROR_NONE only for a whole 2xx reply; starts with the operation */
};

/* Refines `reply->error` from the body, for a status that is not 2xx. The error is already set from
 * the status alone (401 credential, 403 denied, 404, 409, 410, 429, 5xx; else ERROR_INVALID). */
typedef void http_classify_fn(const char *operation, struct http_reply *reply);

struct http_client_options {
    const char *ca_file, *ca_pem; /* trust only this; with neither, the system's or SSL_CERT_FILE */
    const char *extra_ca_file;    /* trust this beside the system's */
    bool ca_rotates;              /* read `ca_file` again for each connection */
    bool insecure;
    const char *tls_server_name;
    const char *proxy_url;     /* NULL: from the environment; "": none, as for metadata addresses */
    struct identity *identity; /* these four may be NULL, and are borrowed */
    struct rate_limiter *rate_limiter;
    struct call_stats *call_stats;
    http_classify_fn *classify;
};

/* Copies the texts in `options`. Free its groups, or cancel their requests, before the client. */
struct http_client;
struct http_client *http_client_new(struct loop *loop, const struct http_client_options *options);
void http_client_free(struct http_client *client);

/* Decides which request goes first when the rate limiter is short of tokens. Each priority leaves a
 * part of the burst to the higher ones. */
enum http_priority { HTTP_URGENT, HTTP_ROUTINE, HTTP_BACKGROUND };

/* The requests of one job. A callback may free or cancel its own group. */
struct http_group;
struct http_group *http_group_new(struct loop *loop, enum http_priority priority);
/* No callback of the group runs after either of these. Both accept NULL. */
void http_group_cancel(struct http_group *group);
void http_group_free(struct http_group *group);
/* Calls `call` once from the loop, unless the group is cancelled first. */
void http_group_defer(struct http_group *group, loop_fn *call, void *user);

struct http_request {
    const char *method; /* NULL: GET */
    const char *url;
    const char *operation;  /* the permission needed: "ec2:DescribeSubnets", "list services" */
    const char *scope;      /* where the permission is granted, if that can vary */
    struct strings headers; /* "Name: value" */
    const char *body, *content_type;
    const char *sigv4; /* "aws:amz:REGION:SERVICE" signs with the identity's keys */
    double timeout;    /* of one attempt; 0: HTTP_DEFAULT_TIMEOUT */
    size_t most_bytes; /* of the body; 0: HTTP_DEFAULT_MOST_BYTES */
    unsigned attempts; /* 0: HTTP_DEFAULT_ATTEMPTS */
    bool optional;     /* nothing is skipped without it, so a denial is no missing permission */
    /* If set, a 2xx body comes here line by line, without the newline, and is not kept. A part line
     * at the end is dropped, `most_bytes` holds for each line, and there is no second attempt once
     * a line has come. It runs outside libcurl's callbacks, so it may send and cancel. */
    void (*on_line)(void *user, const char *line, size_t length);
    void (*release)(void *user); /* optional: called once, after `done` or when it is cancelled */
};

enum {
    HTTP_DEFAULT_TIMEOUT = 15,
    HTTP_DEFAULT_ATTEMPTS = 3,
    HTTP_DEFAULT_MOST_BYTES = 32 << 20,
};

/* The reply is borrowed until this returns. */
typedef void http_done_fn(void *user, const struct http_reply *reply);

/* Copies `request`, waits for the identity and the rate limiter, and calls `done` once from the
 * loop. ERROR_UNAVAILABLE and ERROR_THROTTLED are retried with backoff, and Retry-After pauses the
 * whole rate limiter. After ERROR_CREDENTIAL the credential is fetched again, once. A client with a
 * rate limiter also has a circuit breaker: when it has seen only retryable failures for 35 s, or is
 * told to wait longer than that, all its requests fail. */
void http_send(struct http_client *client, struct http_group *group,
               const struct http_request *request, http_done_fn *done, void *user);

/* Whether `text` is free of control bytes, which would end a header early. Accepts NULL. */
bool http_fits_header(const char *text);

/* Returns the host in lower case, and in brackets for IPv6. Returns NULL unless `url` is an http or
 * https URL with no user name. */
const char *url_host(struct arena *arena, const char *url);
/* Scheme, host and port are the same, however they are spelt. */
bool url_same_origin(const char *a, const char *b);
/* Accepts https, and plain http to loopback. It refuses a URL with a user name or password, and
 * does not show them in the error. */
bool url_check_endpoint(const char *url, struct error *err);

#endif
