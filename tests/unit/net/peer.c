#include "peer.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lbdrift/clock.h"
#include "net/loop_internal.h"

struct loop *test_loop;
static struct timer *tick;
static double give_up_at;

struct endpoint {
    ev_io watcher;
    struct peer *peer;
    struct buffer input;
};

static void stop_loop(void *loop)
{
    loop_stop(loop);
}

int loop_setup(void **state)
{
    test_loop = loop_new();
    tick = timer_new(test_loop, stop_loop, test_loop);
    give_up_at = clock_steady() + 60;
    return unit_setup(state);
}

int loop_teardown(void **state)
{
    int result = unit_teardown(state);
    timer_free(tick);
    loop_free(test_loop);
    return result;
}

void loop_turn(void)
{
    assert_true(clock_steady() < give_up_at);
    timer_start(tick, 0.001);
    loop_run(test_loop);
}

static void close_endpoint(void *user)
{
    struct endpoint *endpoint = user;
    if (!endpoint->watcher.active)
        return;
    ev_io_stop(loop_events(test_loop), &endpoint->watcher);
    close(endpoint->watcher.fd);
    buffer_free(&endpoint->input);
}

static void watch(struct peer *peer, int socket, void (*ready)(struct ev_loop *, ev_io *, int))
{
    struct endpoint *endpoint = ARENA_NEW(scratch, struct endpoint);
    endpoint->peer = peer;
    ev_io_init(&endpoint->watcher, ready, socket, EV_READ);
    endpoint->watcher.data = endpoint;
    ev_io_start(loop_events(test_loop), &endpoint->watcher);
    arena_on_free(scratch, close_endpoint, endpoint);
}

static bool is_whole(const char *request)
{
    const char *end = strstr(request, "\r\n\r\n"), *length = strstr(request, "Content-Length:");
    return end && strlen(end + 4) >= (length ? strtoul(strchr(length, ':') + 1, NULL, 10) : 0);
}

static void on_input(struct ev_loop *events, ev_io *watcher, int kinds)
{
    (void)events, (void)kinds;
    struct endpoint *endpoint = watcher->data;
    struct peer *peer = endpoint->peer;
    char chunk[4096];
    ssize_t length = read(watcher->fd, chunk, sizeof chunk);
    if (length <= 0) {
        peer->hang_ups++;
        close_endpoint(endpoint);
        return;
    }
    buffer_append(&endpoint->input, chunk, (size_t)length);
    if (!is_whole(endpoint->input.bytes))
        return;

    unsigned index = peer->requests.count, scripted = peer->script.count;
    strings_add(scratch, &peer->requests, buffer_finish(&endpoint->input, scratch));
    *LIST_PUSH(scratch, &peer->sockets) = watcher->fd;
    if (scripted)
        peer_send(peer, index, peer->script.items[index < scripted ? index : scripted - 1]);
}

static void on_connection(struct ev_loop *events, ev_io *watcher, int kinds)
{
    (void)events, (void)kinds;
    struct peer *peer = ((struct endpoint *)watcher->data)->peer;
    int socket = accept4(watcher->fd, NULL, NULL, SOCK_CLOEXEC);
    assert_true(socket >= 0);
    peer->connections++;
    watch(peer, socket, on_input);
}

struct peer *peer_new(void)
{
    struct peer *peer = ARENA_NEW(scratch, struct peer);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    assert_true(listener >= 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, length), 0);
    assert_int_equal(listen(listener, SOMAXCONN), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &length), 0);
    peer->url = arena_printf(scratch, "http://127.0.0.1:%d", ntohs(address.sin_port));
    watch(peer, listener, on_connection);
    return peer;
}

void peer_script(struct peer *peer, int status, const char *headers, const char *body)
{
    strings_add(scratch, &peer->script,
                arena_printf(scratch, "HTTP/1.1 %d X\r\n%sContent-Length: %zu\r\n\r\n%s", status,
                             headers, strlen(body), body));
}

void peer_send(struct peer *peer, unsigned request, const char *bytes)
{
    int socket = peer->sockets.items[request];
    send(socket, bytes, strlen(bytes), 0);
    if (text_has(bytes, "Connection: close"))
        shutdown(socket, SHUT_WR);
}

void on_outcome(void *outcome, const struct http_reply *reply)
{
    struct outcome *noted = outcome;
    assert_int_equal(strlen(reply->body), reply->length);
    *noted = (struct outcome){noted->count + 1, reply->status, arena_strdup(scratch, reply->body),
                              reply->error};
}

static void free_client(void *client)
{
    http_client_free(client);
}

static void free_group(void *group)
{
    http_group_free(group);
}

struct http_client *test_client(struct http_client_options options)
{
    struct http_client *client = http_client_new(test_loop, &options);
    arena_on_free(scratch, free_client, client);
    return client;
}

struct http_group *test_group(enum http_priority priority)
{
    struct http_group *group = http_group_new(test_loop, priority);
    arena_on_free(scratch, free_group, group);
    return group;
}

struct outcome ask_and_wait(struct http_client *client, struct http_request request)
{
    struct outcome outcome = {0};
    request.operation = "read things";
    http_send(client, test_group(HTTP_ROUTINE), &request, on_outcome, &outcome);
    assert_int_equal(outcome.count, 0);
    RUN_UNTIL(outcome.count);
    return outcome;
}
