#include "kube/event_writer.h"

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
    ASK_AGAIN_SECONDS = 1, /* while writing is not allowed */
};

TAILQ_HEAD(queue, entry);

struct topic {
    char *name;
    LIST_HEAD(, entry) entries;
};

struct entry {
    TAILQ_ENTRY(entry) link;
    struct queue *queue;
    LIST_ENTRY(entry) siblings;
    struct topic *topic; /* NULL if it was forgotten while it was being written */
    char *key;           /* NAMESPACE/events/NAME, encoded: the end of its URL */
    char *namespace, *body;
    bool routine;
    bool maybe_stored; /* a write got no answer */
};

struct event_writer {
    struct kube *kube;
    bool (*allowed)(void *user);
    void *user;
    struct http_group *group;
    struct timer *timer, *denial_timer;
    struct token_bucket bucket;

    struct map waiting; /* by key, whichever queue they are in */
    struct map topics;
    struct queue transitions, routine;
    /* Permissions and ResourceQuotas are per namespace, so a namespace that denies writes must not
     * hold up the others. */
    struct queue denied;
    struct map denying_namespaces;
    unsigned denied_rounds;
    bool denial_logged;

    struct entry *current;
    enum step { CREATE, READ, UPDATE } step;
    char *patch;
    bool busy; /* with a request, or with the pause after a failed one */
    unsigned failures;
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
    free(entry->namespace);
    free(entry->body);
    free(entry);
}

static void move_to(struct queue *queue, struct entry *entry)
{
    if (entry->queue)
        TAILQ_REMOVE(entry->queue, entry, link);
    if (queue)
        TAILQ_INSERT_TAIL(queue, entry, link);
    entry->queue = queue;
}

static struct entry *next_queued(struct event_writer *writer)
{
    for (;;) {
        struct entry *entry = TAILQ_FIRST(TAILQ_EMPTY(&writer->transitions) ? &writer->routine
                                                                            : &writer->transitions);

        if (!entry || !map_get(&writer->denying_namespaces, entry->namespace))
            return entry;
        move_to(&writer->denied, entry);
    }
}

static void forget_denials(struct event_writer *writer)
{
    size_t cursor = 0;

    for (char *namespace; (namespace = map_next(&writer->denying_namespaces, &cursor));)
        free(namespace);
    map_free(&writer->denying_namespaces);
}

static void finish_current(struct event_writer *writer)
{
    entry_free(writer, writer->current);
    writer->current = NULL;
}

static void defer_denied(struct event_writer *writer, const struct error *err)
{
    struct entry *entry = writer->current;
    char *namespace = memory_strdup(entry->namespace);

    if (!writer->denial_logged)
        log_message(LOG_ERROR, "Events wait until they may be written: %s", err->text);
    writer->denial_logged = true;
    map_put(&writer->denying_namespaces, namespace, namespace);
    if (!timer_running(writer->denial_timer))
        timer_start(writer->denial_timer, backoff_delay(++writer->denied_rounds,
                                                        FIRST_DENIED_SECONDS, MOST_DENIED_SECONDS));
    if (entry->topic && !map_get(&writer->waiting, entry->key)) {
        map_put(&writer->waiting, entry->key, entry);
        move_to(&writer->denied, entry);
        writer->current = NULL;
    }
    finish_current(writer);
}

static void handle_success(struct event_writer *writer, const cJSON *stored)
{
    const struct entry *entry = writer->current;

    if (writer->step != READ ||
        (entry->maybe_stored && event_json_is_stored(entry->body, stored))) {
        finish_current(writer);
        return;
    }
    free(writer->patch);
    writer->patch = event_json_patch(entry->body, stored);
    writer->step = UPDATE;
}

/* Returns false if the same request should be retried. */
static bool handle_error(struct event_writer *writer, const struct error *err)
{
    if (err->kind == ERROR_CONFLICT && writer->step == CREATE) {
        writer->step = READ;
    } else if (err->kind == ERROR_NOT_FOUND && writer->step != CREATE) {
        writer->step = CREATE;
    } else if (err->kind == ERROR_NOT_FOUND || err->kind == ERROR_INVALID) {
        log_message(err->kind == ERROR_INVALID ? LOG_ERROR : LOG_INFO,
                    "an Event in namespace %s cannot be written: %s", writer->current->namespace,
                    err->text);
        finish_current(writer);
    } else if (err->kind == ERROR_DENIED) {
        defer_denied(writer, err);
    } else {
        return false;
    }
    return true;
}

static void answered(void *user, const cJSON *stored, const struct error *err)
{
    struct event_writer *writer = user;
    struct error malformed;

    if (stored && !json_string(stored, "metadata.name")) {
        error_set(&malformed, ERROR_MALFORMED, "the reply is not an Event");
        err = &malformed;
    }
    if (!err) {
        handle_success(writer, stored);
    } else if (!handle_error(writer, err)) {
        if (writer->failures++ == 0)
            log_message(LOG_WARNING, "Events wait for the API server: %s", err->text);
        writer->current->maybe_stored |= writer->step != READ;
        timer_start(writer->timer, backoff_delay(writer->failures, 0.5, MOST_RETRY_SECONDS));
        return;
    }
    writer->failures = 0;
    timer_start(writer->timer, 0);
}

static void send_step(struct event_writer *writer)
{
    static const struct kube_request steps[] = {
        [CREATE] = {.method = "POST", .operation = "create events"},
        [READ] = {.operation = "get events"},
        [UPDATE] = {.method = "PATCH", .operation = "patch events"},
    };
    struct kube_request request = steps[writer->step];
    struct buffer path = {0};

    buffer_printf(&path, "/api/v1/namespaces/%s", writer->current->key);
    if (writer->step == CREATE) {
        *strrchr(path.bytes, '/') = '\0';
        request.body = writer->current->body;
    } else if (writer->step == UPDATE) {
        request.body = writer->patch;
    }
    request.path = path.bytes;
    request.single_attempt_timeout = REQUEST_SECONDS;
    token_bucket_take(&writer->bucket, clock_steady());
    writer->busy = true;
    kube_send(writer->kube, writer->group, &request, answered, writer);
    buffer_free(&path);
}

static void proceed(void *user)
{
    struct event_writer *writer = user;
    struct entry *entry = writer->current ? writer->current : next_queued(writer);

    writer->busy = false;
    if (!entry) {
        if (!timer_running(writer->denial_timer)) {
            writer->denied_rounds = 0;
            writer->denial_logged = false;
        }
        return;
    }
    bool leaves_reserve = entry->routine && !writer->current;
    double needed = leaves_reserve ? 1 + RESERVED_FOR_TRANSITIONS : 1;
    double wait = token_bucket_wait(&writer->bucket, needed, clock_steady());
    if (writer->allowed && !writer->allowed(writer->user))
        wait = ASK_AGAIN_SECONDS;
    if (wait > 0) {
        timer_start(writer->timer, wait);
        return;
    }
    if (!writer->current) {
        move_to(NULL, entry);
        map_remove(&writer->waiting, entry->key);
        writer->current = entry;
        writer->step = entry->routine ? READ : CREATE;
    }
    send_step(writer);
}

static void wake(struct event_writer *writer)
{
    if (!writer->busy)
        timer_start(writer->timer, 0);
}

static void retry_denied(void *user)
{
    struct event_writer *writer = user;

    forget_denials(writer);
    for (struct entry *entry; (entry = TAILQ_LAST(&writer->denied, queue));) {
        move_to(NULL, entry);
        entry->queue = entry->routine ? &writer->routine : &writer->transitions;
        TAILQ_INSERT_HEAD(entry->queue, entry, link);
    }
    wake(writer);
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
        .denial_timer = timer_new(loop, retry_denied, writer),
        .bucket = token_bucket_new(REQUESTS_PER_SECOND, BURST),
    };
    TAILQ_INIT(&writer->transitions);
    TAILQ_INIT(&writer->routine);
    TAILQ_INIT(&writer->denied);
    return writer;
}

void event_write(struct event_writer *writer, const struct event *event)
{
    struct arena *arena = arena_new();
    const char *namespace = event_namespace(event);
    const char *key = arena_printf(arena, "%s/events/%s", text_url_encode(arena, namespace),
                                   text_url_encode(arena, event->name));
    struct entry *entry = map_get(&writer->waiting, key);

    if (!entry) {
        entry = memory_zeroed(sizeof *entry);
        entry->key = memory_strdup(key);
        entry->namespace = memory_strdup(namespace);
        map_put(&writer->waiting, entry->key, entry);
        join_topic(writer, entry, event->topic);
    }
    free(entry->body);
    entry->body = event_json_new(event, clock_wall());
    /* A routine write updates a waiting Event's body, but not its queue or its position there. */
    if (!entry->queue || !event->routine) {
        entry->routine = event->routine;
        move_to(event->routine ? &writer->routine : &writer->transitions, entry);
    }
    arena_free(arena);
    wake(writer);
}

void event_writer_forget(struct event_writer *writer, const char *topic)
{
    for (const struct topic *found; (found = map_get(&writer->topics, topic));) {
        struct entry *entry = LIST_FIRST(&found->entries);

        if (entry == writer->current) {
            leave_topic(writer, entry);
            continue;
        }
        move_to(NULL, entry);
        map_remove(&writer->waiting, entry->key);
        entry_free(writer, entry);
    }
}

size_t event_writer_backlog(const struct event_writer *writer)
{
    return writer->waiting.count + (writer->current != NULL);
}

void event_writer_free(struct event_writer *writer)
{
    size_t cursor = 0;

    if (!writer)
        return;
    http_group_free(writer->group);
    timer_free(writer->timer);
    timer_free(writer->denial_timer);
    for (struct entry *entry; (entry = map_next(&writer->waiting, &cursor));)
        entry_free(writer, entry);
    map_free(&writer->waiting);
    forget_denials(writer);
    finish_current(writer);
    map_free(&writer->topics);
    free(writer->patch);
    free(writer);
}
