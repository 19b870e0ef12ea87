#include "net/transfer.h"

#include <curl/curl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lbdrift/memory.h"
#include "net/list.h"
#include "net/loop_internal.h"
#include "net/proxy.h"
#include "net/trust.h"
#include "net/url.h"

/* --- Options and errors of a libcurl easy handle --- */

enum { CONNECT_SECONDS = 10, KEEPALIVE_SECONDS = 15, SMALLEST_UPLOAD_BUFFER = 16 << 10 };

#define SET(easy, option, value) exit_if_out_of_memory(curl_easy_setopt((easy), (option), (value)))

static void exit_if_out_of_memory(CURLcode code)
{
    if (code == CURLE_OUT_OF_MEMORY)
        memory_exhausted();
}

static void slist_add(struct curl_slist **list, struct arena *arena, const char *text)
{
    while (*list)
        list = &(*list)->next;
    *list = ARENA_NEW(arena, struct curl_slist);
    (*list)->data = (char *)text;
}

static void set_pem(CURL *easy, CURLoption option, const char *pem)
{
    struct curl_blob blob = {.data = (char *)pem, .len = strlen(pem), .flags = CURL_BLOB_COPY};
    SET(easy, option, &blob);
}

static void set_basics(CURL *easy, const struct attempt *attempt)
{
    SET(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    SET(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(easy, CURLOPT_USERAGENT, "lbdrift/" LBDRIFT_VERSION);
    SET(easy, CURLOPT_NOSIGNAL, 1L);
    /* Without this, ending a transfer would wait for its DNS lookup. */
    SET(easy, CURLOPT_QUICK_EXIT, 1L);
    SET(easy, CURLOPT_TIMEOUT_MS, (long)(attempt->request->timeout * 1000) + 1);
    SET(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    SET(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    SET(easy, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_SECONDS);
    SET(easy, CURLOPT_TCP_KEEPINTVL, (long)KEEPALIVE_SECONDS);
    SET(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)SMALLEST_UPLOAD_BUFFER);
    SET(easy, CURLOPT_FRESH_CONNECT, (long)attempt->new_connection);
}

static bool set_trust(struct loop *loop, CURL *easy, const struct http_client_options *options,
                      struct error *err)
{
    const char *file = options->ca_file, *folder = NULL;
    if (!file && !options->ca_pem) {
        folder = getenv("SSL_CERT_DIR");
        file = trust_system_file();
        if (options->extra_ca_file &&
            !(file = trust_merged_file(loop_trust(loop), options->extra_ca_file, err)))
            return false;
    }
    SET(easy, CURLOPT_CAINFO, file);
    /* This unsets libcurl's default folder, which would be trusted too, and would make each
     * connection parse the CA file again. */
    SET(easy, CURLOPT_CAPATH, text_first(folder, NULL));
    if (options->ca_pem)
        set_pem(easy, CURLOPT_CAINFO_BLOB, options->ca_pem);
    if (options->ca_rotates)
        SET(easy, CURLOPT_CA_CACHE_TIMEOUT, 0L);
    SET(easy, CURLOPT_SSL_VERIFYPEER, options->insecure ? 0L : 1L);
    SET(easy, CURLOPT_SSL_VERIFYHOST, options->insecure ? 0L : 2L);
    SET(easy, CURLOPT_PROXY_CAINFO, trust_system_file());
    return true;
}

static void set_proxy(struct arena *arena, CURL *easy, const struct http_client_options *options,
                      const struct url *url)
{
    const char *no_proxy = text_first(getenv("no_proxy"), getenv("NO_PROXY"));
    bool direct = options->proxy_url ? text_is(url->scheme, "http") && url_is_loopback(url)
                                     : proxy_is_bypassed(arena, no_proxy, url);
    SET(easy, CURLOPT_PROXY, direct ? "" : options->proxy_url);
    SET(easy, CURLOPT_NOPROXY, "");
}

/* libcurl has no option for the name to verify, so the URL gets that name, and the connection goes
 * to the real host. */
static void set_server_name(struct arena *arena, CURL *easy, const char *name,
                            const struct url *url, struct curl_slist **headers)
{
    struct curl_slist *route = NULL;
    if (strchr(name, ':'))
        name = arena_printf(arena, "[%s]", name);
    slist_add(&route, arena, arena_printf(arena, "::%s:%s", url->host, url->port));
    slist_add(headers, arena, arena_printf(arena, "Host: %s", url->authority));
    SET(easy, CURLOPT_URL, arena_printf(arena, "https://%s:%s%s", name, url->port, url->target));
    SET(easy, CURLOPT_CONNECT_TO, route);
}

static void set_message(struct arena *arena, CURL *easy, const struct http_request *request,
                        struct curl_slist **headers)
{
    const char *body = request->body;
    if (!body && (text_is(request->method, "POST") || text_is(request->method, "PUT")))
        body = "";
    if (body)
        SET(easy, CURLOPT_POSTFIELDS, body);
    SET(easy, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->content_type)
        slist_add(headers, arena, arena_printf(arena, "Content-Type: %s", request->content_type));
    for (unsigned i = 0; i < request->headers.count; i++)
        slist_add(headers, arena, request->headers.items[i]);
}

static void set_credential(struct arena *arena, CURL *easy, const struct credential *credential,
                           const char *sigv4, struct curl_slist **headers)
{
    if (credential->bearer)
        slist_add(headers, arena,
                  arena_printf(arena, "Authorization: Bearer %s", credential->bearer));
    if (sigv4 && credential->key_id) {
        SET(easy, CURLOPT_AWS_SIGV4, sigv4);
        SET(easy, CURLOPT_USERNAME, credential->key_id);
        SET(easy, CURLOPT_PASSWORD, credential->secret_key);
        if (credential->session_token)
            slist_add(headers, arena,
                      arena_printf(arena, "X-Amz-Security-Token: %s", credential->session_token));
    }
    if (credential->certificate_pem && credential->key_pem) {
        set_pem(easy, CURLOPT_SSLCERT_BLOB, credential->certificate_pem);
        set_pem(easy, CURLOPT_SSLKEY_BLOB, credential->key_pem);
    }
}

/* The handle borrows strings and lists, which are allocated in `arena`. */
static bool easy_configure(struct loop *loop, struct arena *arena, CURL *easy,
                           const struct attempt *attempt, const struct url *url, struct error *err)
{
    const struct http_client_options *options = attempt->options;
    struct curl_slist *headers = NULL;
    bool secure = text_is(url->scheme, "https");
    if (secure && !set_trust(loop, easy, options, err))
        return false;

    set_basics(easy, attempt);
    set_proxy(arena, easy, options, url);
    if (secure && !text_empty(options->tls_server_name))
        set_server_name(arena, easy, options->tls_server_name, url, &headers);
    else
        SET(easy, CURLOPT_URL, attempt->request->url);
    set_message(arena, easy, attempt->request, &headers);
    if (attempt->credential)
        set_credential(arena, easy, attempt->credential, attempt->request->sigv4, &headers);
    SET(easy, CURLOPT_HTTPHEADER, headers);
    return true;
}

/* Turns a `code` other than CURLE_OK into an error. `detail` is the handle's error buffer. */
static void easy_explain(CURL *easy, CURLcode code, const char *detail, const char *host,
                         struct error *err)
{
    long tunnel_status = 0;
    double seconds = 0;
    curl_easy_getinfo(easy, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
    curl_easy_getinfo(easy, CURLINFO_TOTAL_TIME, &seconds);
    exit_if_out_of_memory(code);
    detail = text_first(detail, curl_easy_strerror(code));

    if (tunnel_status >= 300)
        error_set(err, ERROR_UNAVAILABLE, "the proxy refuses to connect to %s: HTTP %ld", host,
                  tunnel_status);
    else if (code == CURLE_PEER_FAILED_VERIFICATION)
        error_set(err, ERROR_INVALID, "the TLS certificate of %s is not trusted: %s", host, detail);
    else if (code == CURLE_SSL_CACERT_BADFILE)
        error_set(err, ERROR_INVALID, "cannot load the CA certificates for %s: %s", host, detail);
    else if (code == CURLE_SSL_CERTPROBLEM)
        error_set(err, ERROR_CREDENTIAL, "cannot use the client certificate for %s: %s", host,
                  detail);
    else if (code == CURLE_OPERATION_TIMEDOUT)
        error_set(err, ERROR_UNAVAILABLE, "%s timed out after %.0f s", host, seconds);
    else if (code == CURLE_PARTIAL_FILE)
        error_set(err, ERROR_UNAVAILABLE, "the reply of %s was cut short", host);
    else if (text_has(detail, "Unsupported proxy")) /* `detail` would show the proxy's password */
        error_set(err, ERROR_INVALID, "cannot reach %s: the proxy's URL is not valid", host);
    else
        error_set(err, ERROR_UNAVAILABLE, "cannot reach %s: %s", host, detail);
}

/* --- Transfers on libcurl's multi interface --- */

enum { MOST_IDLE_CONNECTIONS = 48 };

struct transfers {
    struct loop *loop;
    CURLM *multi;
    struct timer *timer;
    struct list ready;           /* transfers that have lines to deliver, or have ended */
    struct transfer *delivering; /* the transfer in on_line(); NULL once it is cancelled */
};

struct transfer {
    struct arena *arena;
    struct transfers *all;
    struct list link;
    CURL *easy;
    struct attempt attempt;
    const char *host;
    const char *token; /* the one sent; the identity may renew it before the reply */
    struct buffer body;
    size_t whole_lines; /* how much of `body` is lines that have ended */
    bool too_large, ended;
    CURLcode code;
    char detail[CURL_ERROR_SIZE];
};

static long status_of(const struct transfer *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static bool is_stream(const struct transfer *transfer)
{
    return transfer->attempt.on_line && status_of(transfer) / 100 == 2;
}

static bool append_body(struct transfer *transfer, const char *bytes, size_t length, size_t most)
{
    transfer->too_large = transfer->body.length - transfer->whole_lines + length > most;
    if (!transfer->too_large)
        buffer_append(&transfer->body, bytes, length);
    return !transfer->too_large;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *user)
{
    struct transfer *transfer = user;
    size_t most = transfer->attempt.request->most_bytes;
    const char *rest = bytes, *end = bytes + size * count, *newline;
    bool stream = is_stream(transfer);

    while (stream && (newline = memchr(rest, '\n', (size_t)(end - rest)))) {
        if (!append_body(transfer, rest, (size_t)(newline - rest), most))
            return 0;
        buffer_add(&transfer->body, "\n");
        transfer->whole_lines = transfer->body.length;
        list_append(&transfer->all->ready, &transfer->link);
        rest = newline + 1;
    }
    return append_body(transfer, rest, (size_t)(end - rest), most) ? size * count : 0;
}

/* Returns false if the callback cancelled the transfer. */
static bool deliver_lines(struct transfer *transfer)
{
    struct transfers *all = transfer->all;
    struct buffer lines = transfer->body;
    char *line = lines.bytes, *end = lines.bytes + transfer->whole_lines;

    transfer->body = (struct buffer){0};
    if (lines.length > transfer->whole_lines)
        buffer_append(&transfer->body, end, lines.length - transfer->whole_lines);
    transfer->whole_lines = 0;

    all->delivering = transfer;
    while (all->delivering && line < end) {
        char *newline = memchr(line, '\n', (size_t)(end - line));
        *newline = '\0';
        transfer->attempt.on_line(transfer->attempt.user, line, (size_t)(newline - line));
        line = newline + 1;
    }
    buffer_free(&lines);
    bool alive = all->delivering;
    all->delivering = NULL;
    return alive;
}

static enum error_kind kind_of_status(long status)
{
    switch (status) {
    case 401:
        return ERROR_CREDENTIAL;
    case 403:
        return ERROR_DENIED;
    case 404:
        return ERROR_NOT_FOUND;
    case 408:
        return ERROR_UNAVAILABLE;
    case 409:
        return ERROR_CONFLICT;
    case 410:
        return ERROR_GONE;
    case 429:
        return ERROR_THROTTLED;
    default:
        return status >= 500 ? ERROR_UNAVAILABLE : ERROR_INVALID;
    }
}

/* The classify callback may quote the server's reply, which may echo the request's token. In that
 * case the plain error text is kept. */
static void refine_error(const struct transfer *transfer, struct http_reply *reply)
{
    struct error plain = reply->error;
    transfer->attempt.options->classify(transfer->attempt.request->operation, reply);
    if (transfer->token && strlen(transfer->token) >= TEXT_SECRET_FRAGMENT_BYTES &&
        text_reveals(reply->error.text, transfer->token))
        error_set(&reply->error, reply->error.kind, "%s", plain.text);
}

static void set_reply_error(const struct transfer *transfer, struct http_reply *reply)
{
    const struct http_request *request = transfer->attempt.request;
    if (transfer->too_large) {
        error_set(&reply->error, ERROR_TOO_LARGE, "%s: %s sent %s of more than %zu bytes",
                  request->operation, transfer->host, is_stream(transfer) ? "a line" : "a reply",
                  request->most_bytes);
    } else if (transfer->code != CURLE_OK) {
        easy_explain(transfer->easy, transfer->code, transfer->detail, transfer->host,
                     &reply->error);
        error_wrap(&reply->error, "%s", request->operation);
    } else if (reply->status / 100 != 2) {
        error_set(&reply->error, kind_of_status(reply->status), "%s: HTTP %ld from %s%s",
                  request->operation, reply->status, transfer->host,
                  reply->status / 100 == 3 ? ": redirects are not followed" : "");
        if (transfer->attempt.options->classify)
            refine_error(transfer, reply);
    }
}

static void deliver_reply(struct transfer *transfer)
{
    struct attempt attempt = transfer->attempt;
    struct buffer body = transfer->body;
    struct http_reply reply = {.status = status_of(transfer), .body = ""};
    curl_off_t retry_after = 0;

    if (body.bytes && !is_stream(transfer)) {
        reply.body = body.bytes;
        reply.length = body.length;
    }
    set_reply_error(transfer, &reply);
    curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &retry_after);
    transfer->body = (struct buffer){0};
    transfer_cancel(transfer);

    attempt.done(attempt.user, &reply, fmax((double)retry_after, 0));
    buffer_free(&body);
}

static void collect_ended(struct transfers *all)
{
    int left;
    for (CURLMsg *message; (message = curl_multi_info_read(all->multi, &left));) {
        char *owner = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
        struct transfer *transfer = (void *)owner;
        transfer->ended = true;
        transfer->code = message->data.result;
        list_append(&all->ready, &transfer->link);
    }
}

static void advance(struct transfers *all, curl_socket_t socket, int readiness)
{
    int running;
    if (curl_multi_socket_action(all->multi, socket, readiness, &running) == CURLM_OUT_OF_MEMORY)
        memory_exhausted();
    collect_ended(all);
    for (struct list *link; (link = list_pop(&all->ready));) {
        struct transfer *transfer = CONTAINER_OF(link, struct transfer, link);
        bool alive = transfer->whole_lines == 0 || deliver_lines(transfer);
        if (alive && transfer->ended)
            deliver_reply(transfer);
    }
}

static void on_timer(void *all)
{
    advance(all, CURL_SOCKET_TIMEOUT, 0);
}

static void on_socket(struct ev_loop *events, ev_io *watcher, int kinds)
{
    (void)events;
    advance(watcher->data, watcher->fd,
            (kinds & EV_READ ? CURL_CSELECT_IN : 0) | (kinds & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static int set_timer(CURLM *multi, long milliseconds, void *user)
{
    (void)multi;
    struct transfers *all = user;
    if (milliseconds < 0)
        timer_stop(all->timer);
    else
        timer_start(all->timer, (double)milliseconds / 1000);
    return 0;
}

static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *user, void *assigned)
{
    (void)easy;
    struct transfers *all = user;
    ev_io *watcher = assigned;
    if (watcher)
        ev_io_stop(loop_events(all->loop), watcher);
    if (what == CURL_POLL_REMOVE) {
        free(watcher);
        return 0;
    }
    if (!watcher) {
        watcher = memory_zeroed(sizeof *watcher);
        curl_multi_assign(all->multi, socket, watcher);
    }
    ev_io_init(watcher, on_socket, socket,
               (what & CURL_POLL_IN ? EV_READ : 0) | (what & CURL_POLL_OUT ? EV_WRITE : 0));
    watcher->data = all;
    ev_io_start(loop_events(all->loop), watcher);
    return 0;
}

struct transfers *transfers_new(struct loop *loop)
{
    struct transfers *all = memory_zeroed(sizeof *all);
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !(all->multi = curl_multi_init()))
        memory_exhausted();
    all->loop = loop;
    all->timer = timer_new(loop, on_timer, all);
    list_init(&all->ready);
    curl_multi_setopt(all->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(all->multi, CURLMOPT_SOCKETDATA, all);
    curl_multi_setopt(all->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(all->multi, CURLMOPT_TIMERDATA, all);
    /* The default limit shrinks with the number of transfers, which would close connections
     * whenever the client is idle. */
    curl_multi_setopt(all->multi, CURLMOPT_MAXCONNECTS, (long)MOST_IDLE_CONNECTIONS);
    return all;
}

void transfers_free(struct transfers *transfers)
{
    curl_multi_cleanup(transfers->multi);
    curl_global_cleanup();
    timer_free(transfers->timer);
    free(transfers);
}

static bool configure_transfer(struct transfer *transfer, struct error *err)
{
    struct url url;
    CURL *easy = transfer->easy;
    if (!url_parse(transfer->arena, transfer->attempt.request->url, &url) || url.has_user)
        return error_set(err, ERROR_INVALID, "the URL is not valid");
    transfer->host = url.authority;
    const struct credential *credential = transfer->attempt.credential;
    if (credential)
        transfer->token = arena_strdup(transfer->arena,
                                       text_first(credential->bearer, credential->session_token));
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->detail);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    return easy_configure(transfer->all->loop, transfer->arena, easy, &transfer->attempt, &url,
                          err);
}

struct transfer *transfer_start(struct loop *loop, const struct attempt *attempt, struct error *err)
{
    struct arena *arena = arena_new();
    struct transfer *transfer = ARENA_NEW(arena, struct transfer);
    transfer->arena = arena;
    transfer->all = loop_transfers(loop);
    transfer->attempt = *attempt;
    transfer->easy = curl_easy_init();
    list_init(&transfer->link);
    if (!transfer->easy)
        memory_exhausted();

    if (!configure_transfer(transfer, err)) {
        transfer_cancel(transfer);
        return NULL;
    }
    if (curl_multi_add_handle(transfer->all->multi, transfer->easy) != CURLM_OK)
        memory_exhausted();
    return transfer;
}

void transfer_cancel(struct transfer *transfer)
{
    if (transfer->all->delivering == transfer)
        transfer->all->delivering = NULL;
    curl_multi_remove_handle(transfer->all->multi, transfer->easy);
    curl_easy_cleanup(transfer->easy);
    list_remove(&transfer->link);
    buffer_free(&transfer->body);
    arena_free(transfer->arena);
}
