/* One request per connection. When a limit is reached the oldest connection of that kind goes, so
 * that idle or slow clients can never lock out a new one. */
#include "server.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "chain.h"
#include "events.h"
#include "lbdrift/memory.h"
#include "listen.h"
#include "request_head.h"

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
    struct chain connections[STAGES]; /* oldest first */
    unsigned counts[STAGES];
    server_handler_fn *handle;
    void *user;
};

struct connection {
    struct chain link;
    struct server *server;
    enum stage stage;
    ev_io watcher;
    struct timer *deadline;
    struct buffer head, body; /* `head` is the request's, then the reply's */
    size_t sent;
};

static void drop(void *user)
{
    struct connection *connection = user;
    connection->server->counts[connection->stage]--;
    chain_leave(&connection->link);
    ev_io_stop(loop_events(connection->server->loop), &connection->watcher);
    close(connection->watcher.fd);
    timer_free(connection->deadline);
    buffer_free(&connection->head);
    buffer_free(&connection->body);
    free(connection);
}

static void drop_oldest(struct server *server, enum stage stage)
{
    drop(CHAIN_ITEM(chain_take(&server->connections[stage]), struct connection, link));
}

static void enter(struct connection *connection, enum stage stage)
{
    struct server *server = connection->server;
    if (!chain_empty(&connection->link))
        server->counts[connection->stage]--;
    if (server->counts[stage] == stages[stage].most)
        drop_oldest(server, stage);
    server->counts[stage]++;
    connection->stage = stage;
    chain_append(&server->connections[stage], &connection->link);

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
                drop(connection);
            else if (connection->stage != WRITING)
                enter(connection, WRITING);
            return;
        }
        connection->sent += (size_t)length;
    }
    buffer_free(&connection->body);
    shutdown(connection->watcher.fd, SHUT_WR);
    enter(connection, DRAINING);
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
            drop(connection);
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

static void welcome(struct server *server, int socket)
{
    struct connection *connection = memory_zeroed(sizeof *connection);
    connection->server = server;
    connection->deadline = timer_new(server->loop, drop, connection);
    chain_init(&connection->link);
    ev_io_init(&connection->watcher, on_ready, socket, EV_READ);
    connection->watcher.data = connection;
    enter(connection, READING);
}

static void on_connection(struct ev_loop *events, ev_io *listener, int kinds)
{
    (void)kinds;
    struct server *server = listener->data;
    for (unsigned i = 0; i < MOST_ACCEPTS_AT_ONCE; i++) {
        int socket = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket >= 0) {
            welcome(server, socket);
            continue;
        }
        /* Out of descriptors, the listener stays readable, and the loop would spin. */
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
        chain_init(&server->connections[stage]);
    ev_io_init(&server->listener, on_connection, listener, EV_READ);
    server->listener.data = server;
    start_accepting(server);
    return server;
}

int server_port(const struct server *server)
{
    return listen_port(server->listener.fd);
}

void server_close(struct server *server)
{
    if (!server)
        return;
    for (enum stage stage = READING; stage < STAGES; stage++)
        while (server->counts[stage] > 0)
            drop_oldest(server, stage);
    ev_io_stop(loop_events(server->loop), &server->listener);
    close(server->listener.fd);
    timer_free(server->resume);
    free(server);
}
