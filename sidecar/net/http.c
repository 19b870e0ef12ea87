/* The HTTP driver. It decides when each queued request starts, and whether a failed attempt is
 * retried. transfer.c carries out the attempts. */
#include "lbdrift/http.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lbdrift/clock.h"
#include "lbdrift/log.h"
#include "lbdrift/memory.h"
#include "net/circuit_breaker.h"
#include "net/fair_share.h"
#include "net/identity_internal.h"
#include "net/list.h"
#include "net/rate_limiter.h"
#include "net/transfer.h"

/* --- Request groups --- */

/* A request or a deferred call in a group. Removing `link` from its list takes it out of the
 * group. */
struct group_member {
    struct list link;
    void (*cancel)(struct group_member *member);
};

struct http_group {
    struct loop *loop;
    enum http_priority priority;
    struct list members;
    double served_at; /* when one of its requests last got a token of a rate limiter */
};

struct deferred {
    struct group_member member;
    struct timer *timer;
    loop_fn *call;
    void *user;
};

struct http_group *http_group_new(struct loop *loop, enum http_priority priority)
{
    struct http_group *group = memory_alloc(sizeof *group);
    *group = (struct http_group){.loop = loop, .priority = priority};
    list_init(&group->members);
    return group;
}

void http_group_cancel(struct http_group *group)
{
    for (struct list *link; group && (link = list_pop(&group->members));) {
        struct group_member *member = CONTAINER_OF(link, struct group_member, link);
        member->cancel(member);
    }
}

void http_group_free(struct http_group *group)
{
    http_group_cancel(group);
    free(group);
}

static void group_join(struct http_group *group, struct group_member *member,
                       void (*cancel)(struct group_member *member))
{
    member->cancel = cancel;
    list_init(&member->link);
    list_append(&group->members, &member->link);
}

static void free_deferred(struct group_member *member)
{
    struct deferred *deferred = CONTAINER_OF(member, struct deferred, member);
    list_remove(&member->link);
    timer_free(deferred->timer);
    free(deferred);
}

static void run_deferred(void *user)
{
    struct deferred *deferred = user;
    list_remove(&deferred->member.link);
    deferred->call(deferred->user);
    free_deferred(&deferred->member);
}

void http_group_defer(struct http_group *group, loop_fn *call, void *user)
{
    struct deferred *deferred = memory_alloc(sizeof *deferred);
    *deferred = (struct deferred){
        .timer = timer_new(group->loop, run_deferred, deferred), .call = call, .user = user};
    group_join(group, &deferred->member, free_deferred);
    timer_start(deferred->timer, 0);
}

/* --- Copies of requests --- */

static size_t size_of_text(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static const char *copy_into(char **cursor, const char *text)
{
    if (!text)
        return NULL;
    char *copy = *cursor;
    *cursor = stpcpy(copy, text) + 1;
    return copy;
}

static void fill_defaults(struct http_request *request)
{
    if (!request->operation)
        request->operation = "request";
    if (request->timeout <= 0)
        request->timeout = HTTP_DEFAULT_TIMEOUT;
    if (request->most_bytes == 0)
        request->most_bytes = HTTP_DEFAULT_MOST_BYTES;
    if (request->attempts == 0)
        request->attempts = HTTP_DEFAULT_ATTEMPTS;
}

/* Copies the request and fills in its defaults. The copy is a single block, released with free(),
 * because thousands of requests may be queued. */
static struct http_request *request_copy(const struct http_request *request)
{
    struct http_request fields = *request;
    const char **texts[] = {&fields.method, &fields.url,          &fields.operation, &fields.scope,
                            &fields.body,   &fields.content_type, &fields.sigv4};
    unsigned count = request->headers.count;
    size_t size = sizeof fields + count * sizeof(const char *);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += size_of_text(*texts[i]);
    for (unsigned i = 0; i < count; i++)
        size += size_of_text(request->headers.items[i]);

    struct http_request *copy = memory_alloc(size);
    fields.headers = (struct strings){.items = (void *)(copy + 1), .count = count};
    char *cursor = (char *)(fields.headers.items + count);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = copy_into(&cursor, *texts[i]);
    for (unsigned i = 0; i < count; i++)
        fields.headers.items[i] = copy_into(&cursor, request->headers.items[i]);
    fill_defaults(&fields);
    *copy = fields;
    return copy;
}

bool http_fits_header(const char *text)
{
    for (; text && *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\x7f')
            return false;
    return true;
}

/* --- Call statistics --- */

static struct call_stats_row *row_of(struct call_stats *call_stats, const char *operation)
{
    for (size_t i = 0; i < call_stats->count; i++)
        if (text_is(call_stats->rows[i].operation, operation))
            return &call_stats->rows[i];
    call_stats->rows =
        memory_resize(call_stats->rows, (call_stats->count + 1) * sizeof *call_stats->rows);
    call_stats->rows[call_stats->count] =
        (struct call_stats_row){.operation = memory_strdup(operation)};
    return &call_stats->rows[call_stats->count++];
}

static enum http_result result_of(enum error_kind outcome)
{
    switch (outcome) {
    case ERROR_NONE:
        return HTTP_OK;
    case ERROR_NOT_FOUND:
        return HTTP_NOT_FOUND;
    case ERROR_THROTTLED:
        return HTTP_THROTTLED;
    case ERROR_DENIED:
        return HTTP_DENIED;
    default:
        return HTTP_FAILED;
    }
}

static void call_stats_count(struct call_stats *call_stats, const struct http_request *request,
                             enum error_kind outcome)
{
    struct call_stats_row *row = row_of(call_stats, request->operation);
    enum http_result result = result_of(outcome);
    row->counts[result]++;
    if (result == HTTP_DENIED && !request->optional) {
        row->denied_at = clock_wall();
        free(row->denied_scope);
        row->denied_scope = memory_strdup(request->scope);
    } else if ((result == HTTP_OK || result == HTTP_NOT_FOUND) &&
               text_is_nocase(request->scope, row->denied_scope)) {
        row->denied_at = 0;
    }
}

void call_stats_free(struct call_stats *call_stats)
{
    for (size_t i = 0; i < call_stats->count; i++) {
        free(call_stats->rows[i].operation);
        free(call_stats->rows[i].denied_scope);
    }
    free(call_stats->rows);
    *call_stats = (struct call_stats){0};
}

/* --- Clients: queues, retries and dispatch --- */

enum {
    LONGEST_BACKOFF_SECONDS = 8,
    LONGEST_RETRY_AFTER_SECONDS = 300,
    LOOK_AHEAD = 256, /* requests of a queue, to find the group whose turn it is */
};

/* The queues, in the order in which they are served. Those after STREAM_QUEUE follow enum
 * http_priority. */
enum { STREAM_QUEUE, URGENT_QUEUE, QUEUES = URGENT_QUEUE + HTTP_PRIORITIES };

struct http_client {
    struct arena *arena;
    struct loop *loop;
    struct http_client_options options;
    struct list queues[QUEUES];
    struct list in_flight; /* running, or pausing before another attempt */
    struct list failing;   /* failed, and waiting for their callback */
    unsigned running;      /* does not count streams */
    struct fair_share fair_share;
    struct timer *dispatcher;
    struct identity_waiter waiter;
    bool connections_suspect; /* the last attempt got no reply, so idle ones may be dead too */
    struct circuit_breaker breaker;
    struct error breaker_error;
};

struct call {
    struct group_member member;
    struct list link; /* in one of the client's lists */
    struct http_client *client;
    struct http_request *request;
    struct http_group *group;
    struct transfer *transfer;
    struct timer *timer;
    char *failure_text;
    enum error_kind failure_kind;
    double started_at;
    unsigned failures, generation;
    bool reauthenticated, streamed;
    http_done_fn *done;
    void *user;
};

static struct list *queue_of(const struct call *call)
{
    return &call->client->queues[call->request->on_line ? STREAM_QUEUE
                                                        : URGENT_QUEUE + call->group->priority];
}

static void release_slot(struct call *call)
{
    call->transfer = NULL;
    if (!call->request->on_line)
        call->client->running--;
    timer_start(call->client->dispatcher, 0);
}

static void stop_call(struct call *call)
{
    if (call->transfer) {
        transfer_cancel(call->transfer);
        release_slot(call);
    }
    timer_free(call->timer);
    call->timer = NULL;
    list_remove(&call->link);
}

static void free_call(struct group_member *member)
{
    struct call *call = CONTAINER_OF(member, struct call, member);
    stop_call(call);
    list_remove(&member->link);
    if (call->request->release)
        call->request->release(call->user);
    free(call->failure_text);
    free(call->request);
    free(call);
}

static void finish(struct call *call, const struct http_reply *reply)
{
    stop_call(call);
    list_remove(&call->member.link);
    call->done(call->user, reply);
    free_call(&call->member);
}

static void schedule_step(struct call *call, struct list *list, loop_fn *step, double seconds)
{
    stop_call(call);
    list_append(list, &call->link);
    call->timer = timer_new(call->client->loop, step, call);
    timer_start(call->timer, seconds);
}

static void deliver_failure(void *user)
{
    struct call *call = user;
    struct http_reply reply = {.body = ""};
    error_set(&reply.error, call->failure_kind, "%s: %s", call->request->operation,
              call->failure_text);
    finish(call, &reply);
}

/* Fails the call from a timer. Its callback may free the client, so it must not run while the
 * client's lists are being walked. */
static void fail_soon(struct call *call, const struct error *err)
{
    call->failure_kind = err->kind;
    call->failure_text = memory_strdup(err->text);
    schedule_step(call, &call->client->failing, deliver_failure, 0);
}

static void fail_all(struct list *list, const struct error *err)
{
    for (struct list *link; (link = list_pop(list));)
        fail_soon(CONTAINER_OF(link, struct call, link), err);
}

static void try_again(void *user)
{
    struct call *call = user;
    stop_call(call);
    list_prepend(queue_of(call), &call->link);
    timer_start(call->client->dispatcher, 0);
}

/* Records the failure, and returns whether a retry would come too late. Only a client with a rate
 * limiter uses the circuit breaker, because only such a client builds up long queues. */
static bool should_give_up(struct call *call, const struct error *err, double pause)
{
    struct http_client *client = call->client;
    double now = clock_steady();
    if (!client->options.rate_limiter)
        return pause > CIRCUIT_BREAKER_TRIP_SECONDS;
    if (!circuit_breaker_record_failure(&client->breaker, call->started_at, now, now + pause))
        return false;

    const char *cause = err->text, *operation = call->request->operation;
    if (text_starts(cause, operation) && text_starts(cause + strlen(operation), ": "))
        cause += strlen(operation) + 2;
    error_set(&client->breaker_error, err->kind, "%s", cause);
    list_remove(&call->link);
    fail_all(&client->in_flight, &client->breaker_error);
    return true;
}

static bool retry_after_pause(struct call *call, const struct error *err, double retry_after)
{
    struct http_client *client = call->client;
    bool throttled = err->kind == ERROR_THROTTLED;
    double asked = fmin(retry_after, LONGEST_RETRY_AFTER_SECONDS);
    double backoff = backoff_delay(++call->failures, throttled ? 1 : 0.5, LONGEST_BACKOFF_SECONDS);
    double pause = fmax(asked, backoff);

    if (client->options.rate_limiter && (throttled || asked > 0))
        rate_limiter_hold(client->options.rate_limiter, clock_steady() + pause);
    if (should_give_up(call, err, pause) || call->failures >= call->request->attempts)
        return false;
    log_message(LOG_DEBUG, "%s; trying again in %.1f s", err->text, pause);
    schedule_step(call, &client->in_flight, try_again, pause);
    return true;
}

static bool retry_with_new_credential(struct call *call)
{
    struct identity *identity = call->client->options.identity;
    if (!identity || call->reauthenticated || !identity_refused(identity, call->generation))
        return false;
    call->reauthenticated = true;
    try_again(call);
    return true;
}

static void on_attempt_done(void *user, struct http_reply *reply, double retry_after)
{
    struct call *call = user;
    struct http_client *client = call->client;
    enum error_kind kind = reply->error.kind;
    bool retried = false;

    release_slot(call);
    client->connections_suspect = reply->status == 0;
    if (client->options.call_stats)
        call_stats_count(client->options.call_stats, call->request, kind);
    if (client->options.identity && reply->status / 100 == 2)
        identity_accepted(client->options.identity, call->generation);

    if (kind == ERROR_UNAVAILABLE || kind == ERROR_THROTTLED) {
        retried = !call->streamed && retry_after_pause(call, &reply->error, retry_after);
    } else {
        client->breaker = (struct circuit_breaker){0};
        retried = kind == ERROR_CREDENTIAL && retry_with_new_credential(call);
    }
    if (!retried)
        finish(call, reply);
}

static void on_line(void *user, const char *line, size_t length)
{
    struct call *call = user;
    call->streamed = true;
    call->request->on_line(call->user, line, length);
}

static void start(struct call *call, const struct credential *credential)
{
    struct http_client *client = call->client;
    struct error err;
    struct attempt attempt = {
        .options = &client->options,
        .request = call->request,
        .credential = credential,
        .new_connection = client->connections_suspect,
        .on_line = call->request->on_line ? on_line : NULL,
        .done = on_attempt_done,
        .user = call,
    };
    call->started_at = clock_steady();
    call->transfer = transfer_start(client->loop, &attempt, &err);
    if (!call->transfer) {
        fail_soon(call, &err);
        return;
    }
    list_append(&client->in_flight, &call->link);
    if (!call->request->on_line)
        client->running++;
}

/* Under a rate limit the groups of one priority take turns, so that a job which sends one request
 * after another does not wait each time behind all the requests of a large one. */
static struct call *next_in(const struct http_client *client, struct list *queue)
{
    struct call *best = CONTAINER_OF(queue->next, struct call, link);
    unsigned left = client->options.rate_limiter ? LOOK_AHEAD : 0;
    for (struct list *link = queue->next; left && link != queue; link = link->next, left--) {
        struct call *call = CONTAINER_OF(link, struct call, link);
        if (call->group->served_at < best->group->served_at)
            best = call;
    }
    return best;
}

static bool has_room(const struct http_client *client, enum http_priority priority)
{
    return client->running < rate_limiter_parallel(client->options.rate_limiter, priority);
}

static struct call *next_queued(struct http_client *client, struct turn *turn)
{
    *turn = (struct turn){0};
    if (!list_empty(&client->queues[STREAM_QUEUE])) {
        struct call *call = CONTAINER_OF(client->queues[STREAM_QUEUE].next, struct call, link);
        turn->rank = call->group->priority;
        return call;
    }
    for (unsigned i = 0; i < HTTP_PRIORITIES; i++)
        turn->waiting[i] = !list_empty(&client->queues[URGENT_QUEUE + i]);
    /* Background requests may borrow tokens but no connections, which slow ones would fill. */
    turn->waiting[HTTP_BACKGROUND] &= has_room(client, HTTP_BACKGROUND);
    if (!fair_share_choose(&client->fair_share, turn) || !has_room(client, turn->rank))
        return NULL;
    return next_in(client, &client->queues[URGENT_QUEUE + turn->priority]);
}

/* Returns false if the call has to wait; the dispatcher then runs again when it may go. */
static bool dispatch_one(struct http_client *client, struct call *call, const struct turn *turn)
{
    const struct http_client_options *options = &client->options;
    const struct credential *credential = NULL;
    struct error err = {0};

    if (clock_steady() < client->breaker.open_until)
        err = client->breaker_error;
    else if (options->identity)
        credential =
            identity_credential(options->identity, &client->waiter, &call->generation, &err);
    if (err.kind) {
        fail_soon(call, &err);
        return true;
    }
    if (options->identity && !credential)
        return false;

    double wait = options->rate_limiter
                      ? rate_limiter_take(options->rate_limiter, turn->rank, clock_steady())
                      : 0;
    if (wait > 0) {
        timer_start(client->dispatcher, wait);
        return false;
    }
    if (options->rate_limiter && !call->request->on_line) {
        fair_share_record(&client->fair_share, turn);
        call->group->served_at = clock_steady();
    }
    start(call, credential);
    return true;
}

static void dispatch(void *user)
{
    struct http_client *client = user;
    struct turn turn;
    struct call *call = next_queued(client, &turn);
    while (call && dispatch_one(client, call, &turn))
        call = next_queued(client, &turn);
}

void http_send(struct http_client *client, struct http_group *group,
               const struct http_request *request, http_done_fn *done, void *user)
{
    struct call *call = memory_alloc(sizeof *call);
    *call = (struct call){
        .client = client,
        .request = request_copy(request),
        .group = group,
        .done = done,
        .user = user,
    };
    group_join(group, &call->member, free_call);
    list_init(&call->link);
    list_append(queue_of(call), &call->link);
    timer_start(client->dispatcher, 0);
}

struct http_client *http_client_new(struct loop *loop, const struct http_client_options *options)
{
    struct arena *arena = arena_new();
    struct http_client *client = ARENA_NEW(arena, struct http_client);
    client->arena = arena;
    client->loop = loop;
    client->options = *options;
    client->options.ca_file = arena_strdup(arena, options->ca_file);
    client->options.ca_pem = arena_strdup(arena, options->ca_pem);
    client->options.extra_ca_file = arena_strdup(arena, options->extra_ca_file);
    client->options.tls_server_name = arena_strdup(arena, options->tls_server_name);
    client->options.proxy_url = arena_strdup(arena, options->proxy_url);

    for (unsigned i = 0; i < QUEUES; i++)
        list_init(&client->queues[i]);
    list_init(&client->in_flight);
    list_init(&client->failing);
    list_init(&client->waiter.link);
    client->waiter.wake = client->dispatcher = timer_new(loop, dispatch, client);
    return client;
}

static void free_calls(struct list *list)
{
    for (struct list *link; (link = list_pop(list));)
        free_call(&CONTAINER_OF(link, struct call, link)->member);
}

void http_client_free(struct http_client *client)
{
    if (!client)
        return;
    for (unsigned i = 0; i < QUEUES; i++)
        free_calls(&client->queues[i]);
    free_calls(&client->in_flight);
    free_calls(&client->failing);
    list_remove(&client->waiter.link);
    timer_free(client->dispatcher);
    arena_free(client->arena);
}
