/* The server answers one request per connection. When a stage is full, its oldest connection is
 * closed, so that idle or slow clients can never lock out a new one. */
#include "net/server.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#ifdef LBDRIFT_STATIC
#include <nss.h>
#endif

#include "lbdrift/memory.h"
#include "net/list.h"
#include "net/loop_internal.h"

#ifndef MSG_MORE
#define MSG_MORE 0 /* Linux's hint to send the head and the body in one packet */
#endif

/* --- The listening socket --- */

struct host_port {
    const char *host, *port;
};

static bool split_address(struct arena *arena, const char *address, struct host_port *parts)
{
    const char *colon = strrchr(address, ':');
    long port;
    if (!colon || colon[1] == '+' || colon[1] == '-' || !text_to_long(colon + 1, &port) ||
        port > 65535)
        return false;
    char *host = arena_strndup(arena, address, (size_t)(colon - address));
    bool bracketed = text_starts(host, "[") && text_ends(host, "]");
    if (bracketed) {
        host[strlen(host) - 1] = '\0';
        host++;
    }
    *parts = (struct host_port){.host = host, .port = colon + 1};
    return !strpbrk(host, "[]/ ") && bracketed == text_has(host, ":");
}

static bool parse_address(struct arena *arena, const char *address, struct host_port *parts,
                          struct error *err)
{
    if (split_address(arena, address, parts))
        return true;
    error_set(err, ERROR_INVALID, "%s is not :PORT, HOST:PORT or [IPV6]:PORT",
              text_quote(arena, address));
    return false;
}

bool server_check_address(const char *address, struct error *err)
{
    struct arena *arena = arena_new();
    struct host_port parts;
    bool valid = parse_address(arena, address, &parts, err);
    arena_free(arena);
    return valid;
}

/* Passes a failure's -1 through, with its errno. */
static int non_blocking(int socket)
{
    if (socket >= 0) {
        fcntl(socket, F_SETFL, O_NONBLOCK);
        fcntl(socket, F_SETFD, FD_CLOEXEC);
    }
    return socket;
}

static int open_socket(const struct addrinfo *address)
{
    int listener = non_blocking(socket(address->ai_family, SOCK_STREAM, 0));
    if (listener < 0)
        return -1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (address->ai_family == AF_INET6)
        setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    int failure = errno;
    close(listener);
    errno = failure;
    return -1;
}

static int open_listener(const char *host, const char *port, struct error *err)
{
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *found;
#ifdef LBDRIFT_STATIC
    /* nsswitch.conf may name modules, which are built for the host's glibc and not for ours. */
    __nss_configure_lookup("hosts", "files dns");
#endif
    int failure = getaddrinfo(host, port, &hints, &found);
    if (failure) {
        error_set(err, ERROR_INVALID, "%s", gai_strerror(failure));
        return -1;
    }
    /* As in Go, the IPv4 address is preferred when a name has both kinds. */
    const struct addrinfo *chosen = found;
    for (const struct addrinfo *each = found->ai_next; each; each = each->ai_next)
        if (each->ai_family == AF_INET && chosen->ai_family != AF_INET)
            chosen = each;
    int listener = open_socket(chosen);
    if (listener < 0)
        error_set(err, errno == EADDRINUSE ? ERROR_CONFLICT : ERROR_INVALID, "%s", strerror(errno));
    freeaddrinfo(found);
    return listener;
}

/* Returns a non-blocking listening socket, or -1. */
static int listen_on(const char *address, struct error *err)
{
    struct arena *arena = arena_new();
    struct host_port parts;
    int listener = -1;
    if (parse_address(arena, address, &parts, err)) {
        bool everywhere = text_empty(parts.host);
        listener = open_listener(everywhere ? "::" : parts.host, parts.port, err);
        if (listener < 0 && everywhere)
            listener = open_listener("0.0.0.0", parts.port, err);
        if (listener < 0)
            error_wrap(err, "cannot listen on %s", text_quote(arena, address));
    }
    arena_free(arena);
    return listener;
}

/* --- Parsing a request --- */

static bool skip(const char **cursor, const char *end, const char *word)
{
    size_t length = strlen(word);
    if ((size_t)(end - *cursor) < length || memcmp(*cursor, word, length) != 0)
        return false;
    *cursor += length;
    return true;
}

static int parse_first_line(const char *cursor, const char *end, struct request_head *head)
{
    const char *blank = memchr(cursor, ' ', (size_t)(end - cursor));
    if (!blank)
        return 400;
    const char *target = blank + 1, *after = target;
    while (after != end && *after > ' ' && *after < '\x7f')
        after++;
    const char *version = after;
    if (!skip(&version, end, " HTTP/1.") || *target != '/')
        return 400;

    head->wants_body = !skip(&cursor, end, "HEAD ");
    if (head->wants_body && !skip(&cursor, end, "GET "))
        return 405;
    const char *query = memchr(target, '?', (size_t)(after - target));
    head->path = target;
    head->path_length = (size_t)((query ? query : after) - target);
    return 200;
}

int request_head_parse(const char *bytes, size_t length, struct request_head *head)
{
    *head = (struct request_head){.wants_body = true};
    if (length > REQUEST_HEAD_MOST_BYTES)
        length = REQUEST_HEAD_MOST_BYTES;
    const char *newline = memchr(bytes, '\n', length);
    int status = newline ? parse_first_line(bytes, newline, head) : 200;
    if (status != 200 || memmem(bytes, length, "\n\r\n", 3) || memmem(bytes, length, "\n\n", 2))
        return status;
    return length == REQUEST_HEAD_MOST_BYTES ? 431 : 0;
}

/* --- Connections --- */

enum stage {
    READING,
    WRITING,
    DRAINING, /* closing with input unread would reset the connection, and lose the reply */
    STAGES
};

static const struct {
    unsigned most;
    double seconds;
    int events;
} stages[STAGES] = {
    [READING] = {64, 5, EV_READ},
    [WRITING] = {8, 10, EV_WRITE}, /* each holds a whole reply */
    [DRAINING] = {16, 1, EV_READ},
};

enum { MOST_ACCEPTS_AT_ONCE = 16 };

struct server {
    struct loop *loop;
    ev_io listener;
    struct timer *resume;
    struct list connections[STAGES]; /* oldest first */
    unsigned counts[STAGES];
    server_handler_fn *handle;
    void *user;
};

struct connection {
    struct list link;
    struct server *server;
    enum stage stage;
    ev_io watcher;
    struct timer *deadline;
    struct buffer head, body; /* `head` is the request's, then the reply's */
    size_t sent;
};

static void close_connection(void *user)
{
    struct connection *connection = user;
    connection->server->counts[connection->stage]--;
    list_remove(&connection->link);
    ev_io_stop(loop_events(connection->server->loop), &connection->watcher);
    close(connection->watcher.fd);
    timer_free(connection->deadline);
    buffer_free(&connection->head);
    buffer_free(&connection->body);
    free(connection);
}

static void close_oldest(struct server *server, enum stage stage)
{
    close_connection(CONTAINER_OF(list_pop(&server->connections[stage]), struct connection, link));
}

static void enter_stage(struct connection *connection, enum stage stage)
{
    struct server *server = connection->server;
    if (!list_empty(&connection->link))
        server->counts[connection->stage]--;
    if (server->counts[stage] == stages[stage].most)
        close_oldest(server, stage);
    server->counts[stage]++;
    connection->stage = stage;
    list_append(&server->connections[stage], &connection->link);

    ev_io_stop(loop_events(server->loop), &connection->watcher);
    ev_io_set(&connection->watcher, connection->watcher.fd, stages[stage].events);
    ev_io_start(loop_events(server->loop), &connection->watcher);
    timer_start(connection->deadline, stages[stage].seconds);
}

static bool would_block(ssize_t result)
{
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

static void write_reply(struct connection *connection)
{
    const struct buffer *head = &connection->head, *body = &connection->body;
    while (connection->sent < head->length + body->length) {
        bool in_head = connection->sent < head->length;
        const struct buffer *part = in_head ? head : body;
        size_t offset = connection->sent - (in_head ? 0 : head->length);
        ssize_t length = send(connection->watcher.fd, part->bytes + offset, part->length - offset,
                              in_head && body->length ? MSG_MORE : 0);
        if (length < 0) {
            if (!would_block(length))
                close_connection(connection);
            else if (connection->stage != WRITING)
                enter_stage(connection, WRITING);
            return;
        }
        connection->sent += (size_t)length;
    }
    buffer_free(&connection->body);
    shutdown(connection->watcher.fd, SHUT_WR);
    enter_stage(connection, DRAINING);
}

static const char *reason_of(int status)
{
    switch (status) {
    case 200:
        return "OK";
    case 400:
        return "Bad Request";
    case 404:
        return "Not Found";
    case 405:
        return "Method Not Allowed";
    case 431:
        return "Request Header Fields Too Large";
    case 503:
        return "Service Unavailable";
    default:
        return "Error";
    }
}

static void answer(struct connection *connection, int status, const struct request_head *request)
{
    struct server *server = connection->server;
    struct response response = {.status = status == 200 ? 404 : status};
    if (status == 200) {
        struct buffer path = {0};
        buffer_append(&path, request->path, request->path_length);
        server->handle(server->user, path.bytes, &response);
        buffer_free(&path);
    }
    if (response.status >= 400 && response.body.length == 0)
        buffer_printf(&response.body, "%s\n", reason_of(response.status));

    buffer_free(&connection->head);
    buffer_printf(&connection->head,
                  "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n"
                  "%sConnection: close\r\n\r\n",
                  response.status, reason_of(response.status),
                  response.content_type ? response.content_type : "text/plain; charset=utf-8",
                  response.body.length, response.status == 405 ? "Allow: GET, HEAD\r\n" : "");
    if (!request->wants_body)
        buffer_free(&response.body);
    connection->body = response.body;
    write_reply(connection);
}

static void read_input(struct connection *connection)
{
    char chunk[REQUEST_HEAD_MOST_BYTES];
    ssize_t length = recv(connection->watcher.fd, chunk, sizeof chunk, 0);
    if (length <= 0) {
        if (!would_block(length))
            close_connection(connection);
    } else if (connection->stage == READING) {
        struct request_head request;
        buffer_append(&connection->head, chunk, (size_t)length);
        int status = request_head_parse(connection->head.bytes, connection->head.length, &request);
        if (status)
            answer(connection, status, &request);
    }
}

static void on_ready(struct ev_loop *events, ev_io *watcher, int kinds)
{
    (void)events, (void)kinds;
    struct connection *connection = watcher->data;
    if (connection->stage == WRITING)
        write_reply(connection);
    else
        read_input(connection);
}

static void add_connection(struct server *server, int socket)
{
    struct connection *connection = memory_zeroed(sizeof *connection);
    connection->server = server;
    connection->deadline = timer_new(server->loop, close_connection, connection);
    list_init(&connection->link);
    ev_io_init(&connection->watcher, on_ready, socket, EV_READ);
    connection->watcher.data = connection;
    enter_stage(connection, READING);
}

static void on_connection(struct ev_loop *events, ev_io *listener, int kinds)
{
    (void)kinds;
    struct server *server = listener->data;
    for (unsigned i = 0; i < MOST_ACCEPTS_AT_ONCE; i++) {
        int socket = non_blocking(accept(listener->fd, NULL, NULL));
        if (socket >= 0) {
            add_connection(server, socket);
            continue;
        }
        /* When file descriptors run out, the listener stays readable. Pause it so that the loop
         * does not spin. */
        if (!would_block(socket) && errno != ECONNABORTED) {
            ev_io_stop(events, listener);
            timer_start(server->resume, 0.1);
        }
        return;
    }
}

static void start_accepting(void *user)
{
    struct server *server = user;
    ev_io_start(loop_events(server->loop), &server->listener);
}

struct server *server_open(struct loop *loop, const char *address, server_handler_fn *handle,
                           void *user, struct error *err)
{
    int listener = listen_on(address, err);
    if (listener < 0)
        return NULL;
    struct server *server = memory_alloc(sizeof *server);
    *server = (struct server){
        .loop = loop,
        .resume = timer_new(loop, start_accepting, server),
        .handle = handle,
        .user = user,
    };
    for (unsigned stage = 0; stage < STAGES; stage++)
        list_init(&server->connections[stage]);
    ev_io_init(&server->listener, on_connection, listener, EV_READ);
    server->listener.data = server;
    start_accepting(server);
    return server;
}

int server_port(const struct server *server)
{
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    char port[NI_MAXSERV];
    if (getsockname(server->listener.fd, (struct sockaddr *)&address, &length) != 0 ||
        getnameinfo((struct sockaddr *)&address, length, NULL, 0, port, sizeof port,
                    NI_NUMERICSERV) != 0)
        return 0;
    return (int)strtol(port, NULL, 10);
}

void server_close(struct server *server)
{
    if (!server)
        return;
    for (enum stage stage = READING; stage < STAGES; stage++)
        while (server->counts[stage] > 0)
            close_oldest(server, stage);
    ev_io_stop(loop_events(server->loop), &server->listener);
    close(server->listener.fd);
    timer_free(server->resume);
    free(server);
}
