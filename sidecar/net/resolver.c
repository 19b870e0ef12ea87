#include "net/resolver.h"

#include <ares.h>
#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <stdio.h>
#include <string.h>

#include "lbdrift/map.h"
#include "lbdrift/memory.h"
#include "net/dns_reply.h"
#include "net/loop_internal.h"

#define PROGRESS_DELAY 0.005 /* seconds, so that many answers share one call of `progress` */

enum { PARALLEL_QUERIES = 64, FIRST_TIMEOUT_MS = 1000, TRIES = 2, LARGEST_UDP_REPLY = 1232 };

struct query {
    struct resolver *resolver;
    const char *name;
    enum dns_type type;
    bool answered;
    struct dns_answer answer;
};

struct socket_watcher {
    ev_io io;
    struct socket_watcher *next;
};

struct resolver {
    struct arena *arena;
    struct ev_loop *events;
    ares_channel channel;        /* NULL if it could not be set up */
    struct dns_answer giving_up; /* once it has a failure, the answer to all that is open */
    struct map by_question;
    struct queries LIST_OF(struct query *) queries;
    unsigned sent, in_flight;
    struct socket_watcher *watchers;
    struct timer *step_timer, *retry_timer, *deadline;
    loop_fn *progress;
    void *user;
};

bool dns_server_parse(const char *text, struct dns_server *server)
{
    const char *colon = strrchr(text, ':');
    char address[INET6_ADDRSTRLEN];
    long port = 0;
    if (!colon || colon[1] == '+' || !text_to_long(colon + 1, &port) || port < 1 ||
        port > UINT16_MAX)
        return false;
    bool bracketed = text[0] == '[' && colon[-1] == ']';
    size_t length = (size_t)(colon - text) - (bracketed ? 2 : 0);
    if (length >= sizeof address)
        return false;
    snprintf(address, sizeof address, "%.*s", (int)length, text + bracketed);
    *server = (struct dns_server){.family = bracketed ? AF_INET6 : AF_INET, .port = (int)port};
    return inet_pton(server->family, address, server->address) == 1;
}

static void plan_step(struct resolver *resolver)
{
    if (!timer_running(resolver->step_timer))
        timer_start(resolver->step_timer, PROGRESS_DELAY);
}

static void plan_retry(struct resolver *resolver)
{
    struct timeval wait;
    if (ares_timeout(resolver->channel, NULL, &wait))
        timer_start(resolver->retry_timer, (double)wait.tv_sec + (double)wait.tv_usec / 1e6);
    else
        timer_stop(resolver->retry_timer);
}

static void on_reply(void *user, int status, int timeouts, unsigned char *reply, int length)
{
    (void)timeouts;
    struct query *query = user;
    struct resolver *resolver = query->resolver;
    if (status == ARES_EDESTRUCTION)
        return;
    if (status == ARES_ENOMEM)
        memory_exhausted();
    if (reply)
        query->answer = dns_reply_parse(resolver->arena, reply, (size_t)length);
    else
        query->answer.failure = status == ARES_ETIMEOUT       ? "a time-out"
                                : status == ARES_ECONNREFUSED ? "no connection"
                                                              : "an error";
    query->answered = true;
    resolver->in_flight--;
    plan_step(resolver);
}

static void send_queued(struct resolver *resolver)
{
    while (!resolver->giving_up.failure && resolver->sent < resolver->queries.count &&
           resolver->in_flight < PARALLEL_QUERIES) {
        struct query *query = resolver->queries.items[resolver->sent++];
        resolver->in_flight++;
        /* Not ares_search(): a wildcard under a search domain would answer for a missing name. */
        ares_query(resolver->channel, query->name, ns_c_in, (int)query->type, on_reply, query);
    }
    plan_retry(resolver);
}

static void on_socket_ready(struct ev_loop *events, ev_io *io, int kinds)
{
    (void)events;
    struct resolver *resolver = io->data;
    ares_process_fd(resolver->channel, kinds & EV_READ ? io->fd : ARES_SOCKET_BAD,
                    kinds & EV_WRITE ? io->fd : ARES_SOCKET_BAD);
    send_queued(resolver);
}

static void on_retry_due(void *user)
{
    struct resolver *resolver = user;
    ares_process_fd(resolver->channel, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
    send_queued(resolver);
}

static void on_socket_state(void *user, ares_socket_t socket, int readable, int writable)
{
    struct resolver *resolver = user;
    struct socket_watcher *watcher = resolver->watchers;
    while (watcher && watcher->io.fd != socket)
        watcher = watcher->next;
    if (!watcher) {
        watcher = ARENA_NEW(resolver->arena, struct socket_watcher);
        watcher->next = resolver->watchers;
        resolver->watchers = watcher;
        ev_init(&watcher->io, on_socket_ready);
        watcher->io.data = resolver;
    }
    ev_io_stop(resolver->events, &watcher->io);
    ev_io_set(&watcher->io, socket, (readable ? EV_READ : 0) | (writable ? EV_WRITE : 0));
    if (readable || writable)
        ev_io_start(resolver->events, &watcher->io);
}

static void on_step(void *user)
{
    const struct resolver *resolver = user;
    resolver->progress(resolver->user);
}

static void on_deadline(void *user)
{
    struct resolver *resolver = user;
    resolver->giving_up.failure = "a time-out";
    plan_step(resolver);
}

static int open_channel(struct resolver *resolver, struct dns_server server)
{
    /* Without the first flag, SERVFAIL and REFUSED are retried, and end as a refused connection.
     * Without the second, a long answer needs TCP, which a NetworkPolicy may not allow. */
    struct ares_options options = {.flags = ARES_FLAG_NOCHECKRESP | ARES_FLAG_EDNS,
                                   .ednspsz = LARGEST_UDP_REPLY,
                                   .timeout = FIRST_TIMEOUT_MS,
                                   .tries = TRIES,
                                   .sock_state_cb = on_socket_state,
                                   .sock_state_cb_data = resolver};
    int status = ares_init_options(&resolver->channel, &options,
                                   ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES |
                                       ARES_OPT_EDNSPSZ | ARES_OPT_SOCK_STATE_CB);
    if (status != ARES_SUCCESS || !server.family)
        return status;
    struct ares_addr_port_node node = {
        .family = server.family, .udp_port = server.port, .tcp_port = server.port};
    memcpy(&node.addr, server.address, sizeof server.address);
    return ares_set_servers_ports(resolver->channel, &node);
}

struct resolver *resolver_new(struct loop *loop, struct dns_server server, double time_limit,
                              loop_fn *progress, void *user)
{
    struct arena *arena = arena_new();
    struct resolver *resolver = ARENA_NEW(arena, struct resolver);
    *resolver = (struct resolver){
        .arena = arena,
        .events = loop_events(loop),
        .step_timer = timer_new(loop, on_step, resolver),
        .retry_timer = timer_new(loop, on_retry_due, resolver),
        .deadline = timer_new(loop, on_deadline, resolver),
        .progress = progress,
        .user = user,
    };
    map_free_with(arena, &resolver->by_question);
    timer_start(resolver->deadline, time_limit);
    int status = open_channel(resolver, server);
    if (status == ARES_ENOMEM)
        memory_exhausted();
    if (status != ARES_SUCCESS)
        resolver->giving_up.failure = "an unusable configuration";
    return resolver;
}

void resolver_free(struct resolver *resolver)
{
    if (!resolver)
        return;
    if (resolver->channel)
        ares_destroy(resolver->channel);
    for (struct socket_watcher *watcher = resolver->watchers; watcher; watcher = watcher->next)
        ev_io_stop(resolver->events, &watcher->io);
    timer_free(resolver->step_timer);
    timer_free(resolver->retry_timer);
    timer_free(resolver->deadline);
    arena_free(resolver->arena);
}

const struct dns_answer *resolver_lookup(struct resolver *resolver, const char *name,
                                         enum dns_type type)
{
    char question[NS_MAXDNAME];
    snprintf(question, sizeof question, "%d %s", type, name);
    struct query *query = map_get(&resolver->by_question, question);
    if (query && query->answered)
        return &query->answer;
    if (resolver->giving_up.failure)
        return &resolver->giving_up;
    if (query)
        return NULL;
    struct arena *arena = resolver->arena;
    query = ARENA_NEW(arena, struct query);
    *query = (struct query){resolver, arena_strdup(arena, name), type};
    map_put(&resolver->by_question, arena_strdup(arena, question), query);
    *LIST_PUSH(arena, &resolver->queries) = query;
    send_queued(resolver);
    return NULL;
}
