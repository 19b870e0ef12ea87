/* The HTTP driver. It decides when each queued request starts, and whether a failed attempt is
 * retried. transfer.c carries out the attempts. */
#include "lbdrift/http.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lbdrift/clock.h"
#include "lbdrift/log.h"
#include "lbdrift/memory.h"
#include "net/chain.h"
#include "net/identity_use.h"
#include "net/outage.h"
#include "net/quota.h"
#include "net/transfer.h"

/* --- Request groups --- */

/* A request or a deferred call in a group. Removing `link` from its list takes it out of the group.
 */
struct group_member {
    struct chain link;
    void (*cancel)(struct group_member *member);
};

struct http_group {
    struct loop *loop;
    enum http_priority priority;
    struct chain members;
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
    chain_init(&group->members);
    return group;
}

void http_group_cancel(struct http_group *group)
{
    for (struct chain *link; group && (link = chain_take(&group->members));) {
        struct group_member *member = CHAIN_ITEM(link, struct group_member, link);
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
    chain_init(&member->link);
    chain_append(&group->members, &member->link);
}

static void free_deferred(struct group_member *member)
{
    struct deferred *deferred = CHAIN_ITEM(member, struct deferred, member);
    chain_leave(&member->link);
    timer_free(deferred->timer);
    free(deferred);
}

static void run_deferred(void *user)
{
    struct deferred *deferred = user;
    chain_leave(&deferred->member.link);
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

static size_t room_for(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static const char *place(char **room, const char *text)
{
    if (!text)
        return NULL;
    char *copy = *room;
    *room = stpcpy(copy, text) + 1;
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
    struct http_request draft = *request;
    const char **texts[] = {&draft.method, &draft.url,          &draft.operation, &draft.scope,
                            &draft.body,   &draft.content_type, &draft.sigv4};
    unsigned count = request->headers.count;
    size_t size = sizeof draft + count * sizeof(const char *);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += room_for(*texts[i]);
    for (unsigned i = 0; i < count; i++)
        size += room_for(request->headers.items[i]);

    struct http_request *copy = memory_alloc(size);
    draft.headers = (struct strings){.items = (void *)(copy + 1), .count = count};
    char *room = (char *)(draft.headers.items + count);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = place(&room, *texts[i]);
    for (unsigned i = 0; i < count; i++)
        draft.headers.items[i] = place(&room, request->headers.items[i]);
    fill_defaults(&draft);
    *copy = draft;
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
    if (result == HTTP_DENIED) {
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
};

/* In the order in which they are served. The others follow enum http_priority. */
enum { STREAM_QUEUE, URGENT_QUEUE, QUEUES = URGENT_QUEUE + HTTP_BACKGROUND + 1 };

struct http_client {
    struct arena *arena;
    struct loop *loop;
    struct http_client_options options;
    struct chain queues[QUEUES];
    struct chain under_way; /* running, or pausing before another attempt */
    struct chain failing;   /* about to be told */
    unsigned running;       /* streams aside */
    struct timer *dispatcher;
    struct identity_waiter waiter;
    bool connections_suspect; /* the last attempt got no reply, so idle ones may be dead too */
    struct outage outage;
    struct error outage_cause;
};

struct call {
    struct group_member member;
    struct chain link; /* in one of the client's lists */
    struct http_client *client;
    struct http_request *request;
    enum http_priority priority;
    struct transfer *transfer;
    struct timer *timer;
    char *failure_text;
    enum error_kind failure_kind;
    double started_at;
    unsigned failures, edition;
    bool reauthenticated, streamed;
    http_done_fn *done;
    void *user;
};

static struct chain *queue_of(const struct call *call)
{
    return &call->client
                ->queues[call->request->on_line ? STREAM_QUEUE : URGENT_QUEUE + call->priority];
}

static void release_slot(struct call *call)
{
    call->transfer = NULL;
    if (!call->request->on_line)
        call->client->running--;
    timer_start(call->client->dispatcher, 0);
}

static void halt(struct call *call)
{
    if (call->transfer) {
        transfer_cancel(call->transfer);
        release_slot(call);
    }
    timer_free(call->timer);
    call->timer = NULL;
    chain_leave(&call->link);
}

static void free_call(struct group_member *member)
{
    struct call *call = CHAIN_ITEM(member, struct call, member);
    halt(call);
    chain_leave(&member->link);
    if (call->request->release)
        call->request->release(call->user);
    free(call->failure_text);
    free(call->request);
    free(call);
}

static void finish(struct call *call, const struct http_reply *reply)
{
    halt(call);
    chain_leave(&call->member.link);
    call->done(call->user, reply);
    free_call(&call->member);
}

static void later(struct call *call, struct chain *list, loop_fn *step, double seconds)
{
    halt(call);
    chain_append(list, &call->link);
    call->timer = timer_new(call->client->loop, step, call);
    timer_start(call->timer, seconds);
}

static void tell_failure(void *user)
{
    struct call *call = user;
    struct http_reply reply = {.body = ""};
    error_set(&reply.error, call->failure_kind, "%s: %s", call->request->operation,
              call->failure_text);
    finish(call, &reply);
}

/* Its callback may free the client, so it cannot run while we go through the client's lists. */
static void fail_soon(struct call *call, const struct error *err)
{
    call->failure_kind = err->kind;
    call->failure_text = memory_strdup(err->text);
    later(call, &call->client->failing, tell_failure, 0);
}

static void fail_all(struct chain *list, const struct error *err)
{
    for (struct chain *link; (link = chain_take(list));)
        fail_soon(CHAIN_ITEM(link, struct call, link), err);
}

static void try_again(void *user)
{
    struct call *call = user;
    halt(call);
    chain_prepend(queue_of(call), &call->link);
    timer_start(call->client->dispatcher, 0);
}

/* Only a client with a quota gives up as a whole: it is the one with long queues. */
static bool out_of_patience(struct call *call, const struct error *err, double pause)
{
    struct http_client *client = call->client;
    double now = clock_steady();
    if (!client->options.rate_limiter)
        return pause > OUTAGE_PATIENCE_SECONDS;
    if (!outage_extend(&client->outage, call->started_at, now, now + pause))
        return false;

    const char *cause = err->text, *operation = call->request->operation;
    if (text_starts(cause, operation) && text_starts(cause + strlen(operation), ": "))
        cause += strlen(operation) + 2;
    error_set(&client->outage_cause, err->kind, "%s", cause);
    chain_leave(&call->link);
    fail_all(&client->under_way, &client->outage_cause);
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
    if (out_of_patience(call, err, pause) || call->failures >= call->request->attempts)
        return false;
    log_message(LOG_DEBUG, "%s; trying again in %.1f s", err->text, pause);
    later(call, &client->under_way, try_again, pause);
    return true;
}

static bool retry_with_new_credential(struct call *call)
{
    struct identity *identity = call->client->options.identity;
    if (!identity || call->reauthenticated || !identity_refused(identity, call->edition))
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
        identity_accepted(client->options.identity, call->edition);

    if (kind == ERROR_UNAVAILABLE || kind == ERROR_THROTTLED) {
        retried = !call->streamed && retry_after_pause(call, &reply->error, retry_after);
    } else {
        client->outage = (struct outage){0};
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
    chain_append(&client->under_way, &call->link);
    if (!call->request->on_line)
        client->running++;
}

static struct call *next_in_line(struct http_client *client)
{
    for (unsigned i = 0; i < QUEUES; i++) {
        if (chain_empty(&client->queues[i]))
            continue;
        struct call *call = CHAIN_ITEM(client->queues[i].next, struct call, link);
        if (i == STREAM_QUEUE ||
            client->running < rate_limiter_parallel(client->options.rate_limiter, call->priority))
            return call;
    }
    return NULL;
}

/* Returns false if the call has to wait; the dispatcher then runs again when it may go. */
static bool dispatch_one(struct http_client *client, struct call *call)
{
    const struct http_client_options *options = &client->options;
    const struct credential *credential = NULL;
    struct error err = {0};

    if (clock_steady() < client->outage.refuse_until)
        err = client->outage_cause;
    else if (options->identity)
        credential = identity_credential(options->identity, &client->waiter, &call->edition, &err);
    if (err.kind) {
        fail_soon(call, &err);
        return true;
    }
    if (options->identity && !credential)
        return false;

    double wait = options->rate_limiter
                      ? rate_limiter_take(options->rate_limiter, call->priority, clock_steady())
                      : 0;
    if (wait > 0)
        timer_start(client->dispatcher, wait);
    else
        start(call, credential);
    return wait <= 0;
}

static void dispatch(void *user)
{
    struct http_client *client = user;
    struct call *call = next_in_line(client);
    while (call && dispatch_one(client, call))
        call = next_in_line(client);
}

void http_send(struct http_client *client, struct http_group *group,
               const struct http_request *request, http_done_fn *done, void *user)
{
    struct call *call = memory_alloc(sizeof *call);
    *call = (struct call){
        .client = client,
        .request = request_copy(request),
        .priority = group->priority,
        .done = done,
        .user = user,
    };
    group_join(group, &call->member, free_call);
    chain_init(&call->link);
    chain_append(queue_of(call), &call->link);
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
        chain_init(&client->queues[i]);
    chain_init(&client->under_way);
    chain_init(&client->failing);
    chain_init(&client->waiter.link);
    client->waiter.wake = client->dispatcher = timer_new(loop, dispatch, client);
    return client;
}

static void free_calls(struct chain *list)
{
    for (struct chain *link; (link = chain_take(list));)
        free_call(&CHAIN_ITEM(link, struct call, link)->member);
}

void http_client_free(struct http_client *client)
{
    if (!client)
        return;
    for (unsigned i = 0; i < QUEUES; i++)
        free_calls(&client->queues[i]);
    free_calls(&client->under_way);
    free_calls(&client->failing);
    chain_leave(&client->waiter.link);
    timer_free(client->dispatcher);
    arena_free(client->arena);
}
