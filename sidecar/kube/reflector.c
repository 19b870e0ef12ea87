#include "kube/reflector.h"

#include <math.h>
#include <stdlib.h>

#include "kube/reply.h"
#include "kube/transport.h"
#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

enum {
    /* The server ends a watch after this long. One that outlasts it has gone silent. */
    WATCH_SECONDS = 50,
    /* A watch without events proves that it works only when it ends, so the first watch after a
     * failure is a short probe. */
    PROBE_SECONDS = 1,
    /* After etcd is restored, a watch from a version in the future is silent and looks healthy. */
    RELIST_SECONDS = 3600,
    MOST_RETRY_SECONDS = 10,
    MOST_BRIEF_WATCHES = 3,
};
static const double BRIEF_SECONDS = 0.5;

struct reflector {
    struct kube *kube;
    struct arena *arena;
    struct reflector_options options;
    const char *list_operation, *watch_operation;
    struct http_group *group;
    struct timer *timer;
    long watch_seconds;

    struct arena *list_arena; /* while a list is under way */
    const char *list_version;
    char *version; /* to watch from; NULL if a list must come first */
    double listed_at, watched_at;
    unsigned retries; /* since a watch last ended normally */
    bool stale;       /* the handler has been told of a failure */
};

static void set_version(struct reflector *reflector, const char *version)
{
    free(reflector->version);
    reflector->version = memory_strdup(version);
}

static void notify(const struct reflector *reflector, void (*callback)(void *user))
{
    if (callback)
        callback(reflector->options.user);
}

static void back_off(struct reflector *reflector)
{
    timer_start(reflector->timer, backoff_delay(++reflector->retries, 0.25, MOST_RETRY_SECONDS));
}

/* The handler may free the reflector, so the caller must not use it afterwards. */
static void fail(struct reflector *reflector, const struct error *err)
{
    reflector->stale = true;
    if (!reflector->options.once)
        back_off(reflector);
    if (reflector->options.handler->failed)
        reflector->options.handler->failed(reflector->options.user, err);
}

static void list_starting(void *user)
{
    const struct reflector *reflector = user;

    notify(reflector, reflector->options.handler->listing);
}

static void object_changed(void *user, const cJSON *object)
{
    const struct reflector *reflector = user;

    if (reflector->options.handler->changed)
        reflector->options.handler->changed(reflector->options.user, object);
}

static void list_ended(void *user, const struct error *err)
{
    struct reflector *reflector = user;
    struct error unwatchable;

    if (!err && !reflector->options.once && text_empty(reflector->list_version)) {
        error_set(&unwatchable, ERROR_MALFORMED, "%s: the list has no resourceVersion",
                  reflector->list_operation);
        err = &unwatchable;
    }
    set_version(reflector, err ? NULL : reflector->list_version);
    arena_free(reflector->list_arena);
    reflector->list_arena = NULL;
    if (err) {
        fail(reflector, err);
        return;
    }
    reflector->stale = reflector->options.probes_watch;
    reflector->listed_at = clock_steady();
    if (!reflector->options.once)
        timer_start(reflector->timer, 0);
    notify(reflector, reflector->options.handler->listed);
}

static void list_throttled(void *user, const struct error *err)
{
    struct reflector *reflector = user;

    reflector->stale = true;
    if (reflector->options.handler->failed)
        reflector->options.handler->failed(reflector->options.user, err);
}

static void start_list(struct reflector *reflector)
{
    reflector->list_arena = arena_new();
    list_starting(reflector);
    kube_list(reflector->kube, reflector->list_arena, reflector->group,
              &(struct kube_listing){
                  .request = {.path = reflector->options.path,
                              .operation = reflector->list_operation,
                              .metadata_only = reflector->options.metadata_only},
                  .each = object_changed,
                  .done = list_ended,
                  .user = reflector,
                  .starting_over = list_starting,
                  .throttled = reflector->options.once ? NULL : list_throttled,
                  .version = &reflector->list_version,
                  .page_size = reflector->options.page_size,
              });
}

static void watch_failed(struct reflector *reflector, const struct error *err)
{
    bool server_was_down = err->kind == ERROR_UNAVAILABLE && reflector->stale;

    /* List again in these cases: resuming the watch would hit the same bad line, and a server that
     * was down may have a restored etcd. */
    if (server_was_down || err->kind == ERROR_GONE || err->kind == ERROR_MALFORMED ||
        err->kind == ERROR_TOO_LARGE)
        set_version(reflector, NULL);
    if (err->kind == ERROR_GONE && reflector->retries < MOST_BRIEF_WATCHES)
        back_off(reflector);
    else
        fail(reflector, err);
}

static bool take_event(struct reflector *reflector, const cJSON *event, struct error *err)
{
    const char *type = json_string(event, "type");
    const cJSON *object = json_get(event, "object");
    const char *version = json_string(object, "metadata.resourceVersion");
    bool changed = text_is(type, "ADDED") || text_is(type, "MODIFIED");
    bool deleted = text_is(type, "DELETED");

    if (text_is(type, "ERROR")) {
        const char *message = json_string(object, "message");
        return error_set(err, json_long(object, "code", 0) == 410 ? ERROR_GONE : ERROR_UNAVAILABLE,
                         "%s", message ? message : "the API server reported an error");
    }
    if (text_empty(version) || !(changed || deleted || text_is(type, "BOOKMARK")))
        return error_set(err, ERROR_MALFORMED, "a line is not a watch event");
    set_version(reflector, version);
    if (changed)
        object_changed(reflector, object);
    else if (deleted && reflector->options.handler->deleted)
        reflector->options.handler->deleted(reflector->options.user, object);
    return true;
}

static void line_arrived(void *user, const char *line, size_t length)
{
    struct reflector *reflector = user;
    struct error err;

    if (length == 0)
        return;
    cJSON *event = reply_object(line, length, &err);
    bool taken = event && take_event(reflector, event, &err);
    cJSON_Delete(event);
    if (!taken) {
        http_group_cancel(reflector->group);
        error_wrap(&err, "%s", reflector->watch_operation);
        watch_failed(reflector, &err);
    }
}

static void watch_ended(void *user, const struct http_reply *reply)
{
    struct reflector *reflector = user;
    double lasted = clock_steady() - reflector->watched_at;
    struct error err;

    if (reply->error.kind != ERROR_NONE) {
        watch_failed(reflector, &reply->error);
    } else if (lasted >= BRIEF_SECONDS) {
        bool resumed = reflector->stale;
        reflector->stale = false;
        reflector->retries = 0;
        timer_start(reflector->timer, fmax(0, PROBE_SECONDS - lasted));
        if (resumed)
            notify(reflector, reflector->options.handler->resumed);
    } else if (reflector->retries < MOST_BRIEF_WATCHES) {
        back_off(reflector);
    } else {
        error_set(&err, ERROR_MALFORMED, "%s: each watch ends at once; is a proxy in the way?",
                  reflector->watch_operation);
        watch_failed(reflector, &err);
    }
}

static void start_watch(struct reflector *reflector)
{
    struct arena *arena = arena_new();
    /* A short watch also resets the retries of a failed list soon, so that the next failure starts
     * with the shortest backoff. */
    long seconds =
        reflector->retries > 0 || reflector->stale ? PROBE_SECONDS : reflector->watch_seconds;
    double slack = fmax(3, (double)reflector->watch_seconds / 5);

    reflector->watched_at = clock_steady();
    kube_exchange(
        reflector->kube, reflector->group,
        &(struct kube_exchange){
            .request = {.path = reflector->options.path,
                        .operation = reflector->watch_operation,
                        .metadata_only = reflector->options.metadata_only,
                        .single_attempt_timeout = (double)seconds + slack},
            .query = arena_printf(
                arena, "watch=1&allowWatchBookmarks=true&timeoutSeconds=%ld&resourceVersion=%s",
                seconds, text_url_encode(arena, reflector->version)),
            .on_line = line_arrived,
            .done = watch_ended,
            .user = reflector,
        });
    arena_free(arena);
}

static void proceed(void *user)
{
    struct reflector *reflector = user;

    if (!reflector->version || clock_steady() - reflector->listed_at > RELIST_SECONDS)
        start_list(reflector);
    else
        start_watch(reflector);
}

static long watch_seconds(void)
{
    const char *setting = getenv("LBDRIFT_WATCH_TIMEOUT");
    double seconds;
    long whole;

    if (setting && text_to_long(setting, &whole))
        seconds = (double)whole;
    else if (!setting || !duration_parse(setting, &seconds))
        seconds = WATCH_SECONDS;
    return lround(fmin(fmax(seconds, PROBE_SECONDS), RELIST_SECONDS));
}

struct reflector *reflector_start(struct kube *kube, const struct reflector_options *options)
{
    struct arena *arena = arena_new();
    struct reflector *reflector = ARENA_NEW(arena, struct reflector);

    *reflector = (struct reflector){
        .kube = kube,
        .arena = arena,
        .options = *options,
        .list_operation = arena_printf(arena, "list %s", options->resource),
        .watch_operation = arena_printf(arena, "watch %s", options->resource),
        .group = http_group_new(kube_loop(kube), HTTP_URGENT),
        .timer = timer_new(kube_loop(kube), proceed, reflector),
        .watch_seconds = watch_seconds(),
    };
    reflector->options.path = arena_strdup(arena, options->path);
    timer_start(reflector->timer, 0);
    return reflector;
}

void reflector_free(struct reflector *reflector)
{
    if (!reflector)
        return;
    http_group_free(reflector->group);
    timer_free(reflector->timer);
    arena_free(reflector->list_arena);
    free(reflector->version);
    arena_free(reflector->arena);
}
