#include "kube/event_writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "base/token_bucket.h"
#include "kube/event_json.h"
#include "lbdrift/clock.h"
#include "lbdrift/log.h"
#include "lbdrift/map.h"
#include "lbdrift/memory.h"

enum {
    REQUESTS_PER_SECOND = 5,
    BURST = 25,
    RESERVED_FOR_TRANSITIONS = 12, /* tokens that routine writes must leave */
    REQUEST_SECONDS = 10,
    MOST_RETRY_SECONDS = 10,
    FIRST_DENIED_SECONDS = 10,
    MOST_DENIED_SECONDS = 300,
    ASK_AGAIN_SECONDS = 1,     /* while writing is not allowed */
    MOST_PARALLEL = 8,         /* requests, each in another namespace */
    MOST_PARALLEL_FAILING = 2, /* of those, in namespaces whose last request failed */
    FAILURES_FORGIVEN = 2,     /* after more, a namespace goes last */
};

/* In the order of writing. */
enum rank { URGENT, TRANSITION, ROUTINE, RANKS };

TAILQ_HEAD(queue, entry);

struct topic {
    char *name;
    LIST_HEAD(, entry) entries;
};

struct entry {
    TAILQ_ENTRY(entry) link;
    struct lane *lane;
    LIST_ENTRY(entry) siblings;
    struct topic *topic; /* NULL if it was forgotten while it was being written */
    char *key;           /* NAMESPACE/events/NAME, encoded: the end of its URL */
    char *body;
    enum rank rank;
    unsigned long arrival; /* orders the entries of different lanes */
    bool maybe_stored;     /* a write got no answer */
};

/* The Events of one namespace, which are written one at a time. */
struct lane {
    struct event_writer *writer;
    char *namespace;
    struct queue queues[RANKS];

    struct entry *current; /* in no queue */
    enum step { CREATE, READ, UPDATE } step;
    char *patch;
    bool busy; /* with a request */
    unsigned failures;
    double paused_until;
};

struct event_writer {
    struct kube *kube;
    bool (*allowed)(void *user);
    void *user;
    struct http_group *group;
    struct timer *timer;
    struct token_bucket bucket;
    double paused_until; /* the API server has asked for fewer requests */

    struct map waiting; /* by key, whichever queue they are in */
    struct map topics;
    struct map lanes; /* by namespace */
    unsigned long arrivals;
    unsigned requests, failing_requests; /* under way */
    bool denial_logged, failure_logged;  /* since no lane was last failing */
};

static void join_topic(struct event_writer *writer, struct entry *entry, const char *name)
{
    entry->topic = map_get(&writer->topics, name);
    if (!entry->topic) {
        entry->topic = memory_zeroed(sizeof *entry->topic);
        entry->topic->name = memory_strdup(name);
        map_put(&writer->topics, entry->topic->name, entry->topic);
    }
    LIST_INSERT_HEAD(&entry->topic->entries, entry, siblings);
}

static void leave_topic(struct event_writer *writer, struct entry *entry)
{
    struct topic *topic = entry->topic;

    if (!topic)
        return;
    LIST_REMOVE(entry, siblings);
    entry->topic = NULL;
    if (LIST_EMPTY(&topic->entries)) {
        map_remove(&writer->topics, topic->name);
        free(topic->name);
        free(topic);
    }
}

static void entry_free(struct event_writer *writer, struct entry *entry)
{
    if (!entry)
        return;
    leave_topic(writer, entry);
    free(entry->key);
    free(entry->body);
    free(entry);
}

static void dequeue(struct event_writer *writer, struct entry *entry)
{
    TAILQ_REMOVE(&entry->lane->queues[entry->rank], entry, link);
    map_remove(&writer->waiting, entry->key);
}

static void enqueue(struct event_writer *writer, struct entry *entry, enum rank rank)
{
    entry->rank = rank;
    entry->arrival = ++writer->arrivals;
    TAILQ_INSERT_TAIL(&entry->lane->queues[rank], entry, link);
    map_put(&writer->waiting, entry->key, entry);
}

static struct lane *lane_for(struct event_writer *writer, const char *namespace)
{
    struct lane *lane = map_get(&writer->lanes, namespace);

    if (lane)
        return lane;
    lane = memory_zeroed(sizeof *lane);
    lane->writer = writer;
    lane->namespace = memory_strdup(namespace);
    for (enum rank rank = URGENT; rank < RANKS; rank++)
        TAILQ_INIT(&lane->queues[rank]);
    map_put(&writer->lanes, lane->namespace, lane);
    return lane;
}

static struct entry *next_in(const struct lane *lane)
{
    struct entry *entry = lane->current;

    for (enum rank rank = URGENT; !entry && rank < RANKS; rank++)
        entry = TAILQ_FIRST(&lane->queues[rank]);
    return entry;
}

static void finish_current(struct lane *lane)
{
    entry_free(lane->writer, lane->current);
    lane->current = NULL;
    lane->failures = 0;
}

static void lane_free(struct lane *lane)
{
    finish_current(lane);
    free(lane->namespace);
    free(lane->patch);
    free(lane);
}

static void drop_if_empty(struct lane *lane)
{
    if (next_in(lane))
        return;
    map_remove(&lane->writer->lanes, lane->namespace);
    lane_free(lane);
}

/* Queues the failed Event again, unless it has been forgotten or a newer version is waiting. */
static void put_back(struct lane *lane)
{
    struct event_writer *writer = lane->writer;
    struct entry *entry = lane->current, *newer = map_get(&writer->waiting, entry->key);

    lane->current = NULL;
    if (entry->topic && !newer) {
        TAILQ_INSERT_HEAD(&lane->queues[entry->rank], entry, link);
        map_put(&writer->waiting, entry->key, entry);
        return;
    }
    if (newer && entry->rank < newer->rank) {
        dequeue(writer, newer);
        enqueue(writer, newer, entry->rank);
    }
    entry_free(writer, entry);
}

static void back_off(struct lane *lane, const struct error *err)
{
    struct event_writer *writer = lane->writer;
    double now = clock_steady();

    lane->failures++;
    if (err->kind == ERROR_DENIED) {
        if (!writer->denial_logged)
            log_message(LOG_ERROR, "Events wait until they may be written: %s", err->text);
        writer->denial_logged = true;
        lane->paused_until =
            now + backoff_delay(lane->failures, FIRST_DENIED_SECONDS, MOST_DENIED_SECONDS);
    } else {
        if (!writer->failure_logged)
            log_message(LOG_WARNING, "Events wait for the API server, in namespace %s: %s",
                        lane->namespace, err->text);
        writer->failure_logged = true;
        lane->current->maybe_stored |= lane->step != READ;
        lane->paused_until = now + backoff_delay(lane->failures, 0.5, MOST_RETRY_SECONDS);
    }
    /* Only briefly, because a webhook of one namespace can answer 429 too. */
    if (err->kind == ERROR_THROTTLED && lane->failures <= FAILURES_FORGIVEN)
        writer->paused_until = lane->paused_until;
    put_back(lane);
}

static void handle_success(struct lane *lane, const cJSON *stored)
{
    const struct entry *entry = lane->current;

    if (lane->step != READ || (entry->maybe_stored && event_json_is_stored(entry->body, stored))) {
        finish_current(lane);
        return;
    }
    free(lane->patch);
    lane->patch = event_json_patch(entry->body, stored);
    lane->step = UPDATE;
}

static void handle_error(struct lane *lane, const struct error *err)
{
    if (err->kind == ERROR_CONFLICT && lane->step == CREATE) {
        lane->step = READ;
    } else if (err->kind == ERROR_NOT_FOUND && lane->step != CREATE) {
        lane->step = CREATE;
    } else if (err->kind == ERROR_NOT_FOUND || err->kind == ERROR_INVALID) {
        log_message(err->kind == ERROR_INVALID ? LOG_ERROR : LOG_INFO,
                    "an Event in namespace %s cannot be written: %s", lane->namespace, err->text);
        finish_current(lane);
    } else {
        back_off(lane, err);
    }
}

static void answered(void *user, const cJSON *stored, const struct error *err)
{
    struct lane *lane = user;
    struct event_writer *writer = lane->writer;
    struct error malformed;

    lane->busy = false;
    writer->requests--;
    writer->failing_requests -= lane->failures > 0;
    if (stored && !json_string(stored, "metadata.name")) {
        error_set(&malformed, ERROR_MALFORMED, "the reply is not an Event");
        err = &malformed;
    }
    if (err)
        handle_error(lane, err);
    else
        handle_success(lane, stored);
    drop_if_empty(lane);
    timer_start(writer->timer, 0);
}

static void send_step(struct lane *lane)
{
    static const struct kube_request steps[] = {
        [CREATE] = {.method = "POST", .operation = "create events"},
        [READ] = {.operation = "get events"},
        [UPDATE] = {.method = "PATCH", .operation = "patch events"},
    };
    struct event_writer *writer = lane->writer;

    if (!lane->current) {
        lane->current = next_in(lane);
        dequeue(writer, lane->current);
        lane->step = lane->current->rank == ROUTINE ? READ : CREATE;
    }
    struct kube_request request = steps[lane->step];
    struct buffer path = {0};

    buffer_printf(&path, "/api/v1/namespaces/%s", lane->current->key);
    if (lane->step == CREATE) {
        *strrchr(path.bytes, '/') = '\0';
        request.body = lane->current->body;
    } else if (lane->step == UPDATE) {
        request.body = lane->patch;
    }
    request.path = path.bytes;
    request.single_attempt_timeout = REQUEST_SECONDS;
    token_bucket_take(&writer->bucket, clock_steady());
    lane->busy = true;
    writer->requests++;
    writer->failing_requests += lane->failures > 0;
    kube_send(writer->kube, writer->group, &request, answered, lane);
    buffer_free(&path);
}

/* A write that has begun is finished first, and a namespace that keeps failing goes last. */
static enum rank rank_of(const struct lane *lane)
{
    if (lane->current)
        return URGENT;
    return lane->failures > FAILURES_FORGIVEN ? ROUTINE : next_in(lane)->rank;
}

static bool goes_before(const struct lane *a, const struct lane *b)
{
    if (rank_of(a) != rank_of(b))
        return rank_of(a) < rank_of(b);
    /* Failing lanes take turns. Their Events are the oldest, so age would always favour the same.
     */
    if (a->failures || b->failures)
        return a->paused_until < b->paused_until;
    return next_in(a)->arrival < next_in(b)->arrival;
}

/* Returns the lane that may send next, or NULL. `wake_at` gets the end of the first pause. */
static struct lane *next_lane(struct event_writer *writer, double now, double *wake_at)
{
    struct lane *best = NULL, *lane = NULL;
    bool is_failing = false;

    *wake_at = INFINITY;
    for (size_t cursor = 0; (lane = map_next(&writer->lanes, &cursor));) {
        is_failing |= lane->failures > 0;
        if (lane->busy || (lane->failures && writer->failing_requests == MOST_PARALLEL_FAILING))
            continue;
        if (lane->paused_until > now)
            *wake_at = fmin(*wake_at, lane->paused_until);
        else if (!best || goes_before(lane, best))
            best = lane;
    }
    if (!is_failing)
        writer->denial_logged = writer->failure_logged = false;
    return writer->requests < MOST_PARALLEL ? best : NULL;
}

static void proceed(void *user)
{
    struct event_writer *writer = user;
    double now = clock_steady(), wake_at = INFINITY;

    for (struct lane *lane; (lane = next_lane(writer, now, &wake_at));) {
        double needed = rank_of(lane) == ROUTINE ? 1 + RESERVED_FOR_TRANSITIONS : 1;
        double wait = fmax(token_bucket_wait(&writer->bucket, needed, clock_steady()),
                           writer->paused_until - now);
        if (writer->allowed && !writer->allowed(writer->user))
            wait = ASK_AGAIN_SECONDS;
        if (wait > 0) {
            wake_at = fmin(wake_at, now + wait);
            break;
        }
        send_step(lane);
    }
    if (isfinite(wake_at))
        timer_start(writer->timer, wake_at - now);
}

struct event_writer *event_writer_new(struct kube *kube, bool (*allowed)(void *user), void *user)
{
    struct loop *loop = kube_loop(kube);
    struct event_writer *writer = memory_alloc(sizeof *writer);

    *writer = (struct event_writer){
        .kube = kube,
        .allowed = allowed,
        .user = user,
        .group = http_group_new(loop, HTTP_ROUTINE),
        .timer = timer_new(loop, proceed, writer),
        .bucket = token_bucket_new(REQUESTS_PER_SECOND, BURST),
    };
    return writer;
}

void event_write(struct event_writer *writer, const struct event *event)
{
    struct arena *arena = arena_new();
    const char *namespace = event_namespace(event);
    const char *key = arena_printf(arena, "%s/events/%s", text_url_encode(arena, namespace),
                                   text_url_encode(arena, event->name));
    struct entry *entry = map_get(&writer->waiting, key);
    enum rank rank = event->routine ? ROUTINE : TRANSITION;

    if (event->urgent)
        rank = URGENT;
    if (!entry) {
        entry = memory_zeroed(sizeof *entry);
        entry->key = memory_strdup(key);
        entry->lane = lane_for(writer, namespace);
        join_topic(writer, entry, event->topic);
        enqueue(writer, entry, rank);
    } else if (rank != ROUTINE) {
        /* A routine write updates a waiting Event's body, but not its place in the queue. */
        dequeue(writer, entry);
        enqueue(writer, entry, rank);
    }
    free(entry->body);
    entry->body = event_json_new(event, clock_wall());
    arena_free(arena);
    timer_start(writer->timer, 0);
}

void event_writer_forget(struct event_writer *writer, const char *topic)
{
    for (const struct topic *found; (found = map_get(&writer->topics, topic));) {
        struct entry *entry = LIST_FIRST(&found->entries);
        struct lane *lane = entry->lane;

        if (entry == lane->current) {
            leave_topic(writer, entry);
            continue;
        }
        dequeue(writer, entry);
        entry_free(writer, entry);
        drop_if_empty(lane);
    }
}

size_t event_writer_backlog(const struct event_writer *writer)
{
    size_t count = writer->waiting.count, cursor = 0;

    for (const struct lane *lane; (lane = map_next(&writer->lanes, &cursor));)
        count += lane->current != NULL;
    return count;
}

void event_writer_free(struct event_writer *writer)
{
    size_t cursor = 0;

    if (!writer)
        return;
    http_group_free(writer->group);
    timer_free(writer->timer);
    for (struct entry *entry; (entry = map_next(&writer->waiting, &cursor));)
        entry_free(writer, entry);
    cursor = 0;
    for (struct lane *lane; (lane = map_next(&writer->lanes, &cursor));)
        lane_free(lane);
    map_free(&writer->waiting);
    map_free(&writer->lanes);
    map_free(&writer->topics);
    free(writer);
}
