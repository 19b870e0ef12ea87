#include "kube/mirror.h"

#include <math.h>
#include <stdlib.h>

#include "kube/reply.h"
#include "kube/transport.h"
#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

enum {
    /* The server ends a watch after this long. One that outlasts it has gone silent. */
    WATCH_SECONDS = 50,
    /* A quiet watch gives no sign of working until it ends, so a short one follows a failure. */
    TRIAL_SECONDS = 1,
    /* After etcd is restored, a watch from a version in the future is silent and looks healthy. */
    RELIST_SECONDS = 3600,
    MOST_RETRY_SECONDS = 10,
    MOST_BRIEF_WATCHES = 3,
};
static const double BRIEF_SECONDS = 0.5;

struct mirror {
    struct kube *kube;
    struct arena *arena;
    struct mirror_options options;
    const char *list_operation, *watch_operation;
    struct http_group *group;
    struct timer *timer;
    long watch_seconds;

    struct arena *list_arena; /* while a list is under way */
    const char *list_version;
    char *version; /* to watch from; NULL if a list must come first */
    double listed_at, watched_at;
    unsigned setbacks; /* since a watch last ran its course */
    bool stale;        /* the handler has been told of a failure */
};

static void set_version(struct mirror *mirror, const char *version)
{
    free(mirror->version);
    mirror->version = memory_strdup(version);
}

static void tell(const struct mirror *mirror, void (*callback)(void *user))
{
    if (callback)
        callback(mirror->options.user);
}

static void back_off(struct mirror *mirror)
{
    timer_start(mirror->timer, backoff_delay(++mirror->setbacks, 0.25, MOST_RETRY_SECONDS));
}

/* The mirror may be gone afterwards. */
static void fail(struct mirror *mirror, const struct error *err)
{
    mirror->stale = true;
    if (!mirror->options.once)
        back_off(mirror);
    if (mirror->options.handler->failed)
        mirror->options.handler->failed(mirror->options.user, err);
}

static void list_starting(void *user)
{
    const struct mirror *mirror = user;

    tell(mirror, mirror->options.handler->listing);
}

static void object_changed(void *user, const cJSON *object)
{
    const struct mirror *mirror = user;

    if (mirror->options.handler->changed)
        mirror->options.handler->changed(mirror->options.user, object);
}

static void list_ended(void *user, const struct error *err)
{
    struct mirror *mirror = user;
    struct error unwatchable;

    if (!err && !mirror->options.once && text_empty(mirror->list_version)) {
        error_set(&unwatchable, ERROR_MALFORMED, "%s: the list has no resourceVersion",
                  mirror->list_operation);
        err = &unwatchable;
    }
    set_version(mirror, err ? NULL : mirror->list_version);
    arena_free(mirror->list_arena);
    mirror->list_arena = NULL;
    if (err) {
        fail(mirror, err);
        return;
    }
    mirror->stale = false;
    mirror->listed_at = clock_steady();
    if (!mirror->options.once)
        timer_start(mirror->timer, 0);
    tell(mirror, mirror->options.handler->listed);
}

static void start_list(struct mirror *mirror)
{
    mirror->list_arena = arena_new();
    list_starting(mirror);
    kube_list(mirror->kube, mirror->list_arena, mirror->group,
              &(struct kube_listing){
                  .request = {.path = mirror->options.path,
                              .operation = mirror->list_operation,
                              .metadata_only = mirror->options.metadata_only},
                  .each = object_changed,
                  .done = list_ended,
                  .user = mirror,
                  .starting_over = list_starting,
                  .version = &mirror->list_version,
              });
}

static void watch_failed(struct mirror *mirror, const struct error *err)
{
    bool outage = err->kind == ERROR_UNAVAILABLE && mirror->stale;

    /* Watching on would meet a bad line again, and a server that was away may have a new etcd. */
    if (outage || err->kind == ERROR_GONE || err->kind == ERROR_MALFORMED ||
        err->kind == ERROR_TOO_LARGE)
        set_version(mirror, NULL);
    if (err->kind == ERROR_GONE && mirror->setbacks < MOST_BRIEF_WATCHES)
        back_off(mirror);
    else
        fail(mirror, err);
}

static bool take_event(struct mirror *mirror, const cJSON *event, struct error *err)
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
    set_version(mirror, version);
    if (changed)
        object_changed(mirror, object);
    else if (deleted && mirror->options.handler->deleted)
        mirror->options.handler->deleted(mirror->options.user, object);
    return true;
}

static void line_arrived(void *user, const char *line, size_t length)
{
    struct mirror *mirror = user;
    struct error err;

    if (length == 0)
        return;
    cJSON *event = reply_object(line, length, &err);
    bool taken = event && take_event(mirror, event, &err);
    cJSON_Delete(event);
    if (!taken) {
        http_group_cancel(mirror->group);
        error_wrap(&err, "%s", mirror->watch_operation);
        watch_failed(mirror, &err);
    }
}

static void watch_ended(void *user, const struct http_reply *reply)
{
    struct mirror *mirror = user;
    double lasted = clock_steady() - mirror->watched_at;
    struct error err;

    if (reply->error.kind != ERROR_NONE) {
        watch_failed(mirror, &reply->error);
    } else if (lasted >= BRIEF_SECONDS) {
        bool resumed = mirror->stale;
        mirror->stale = false;
        mirror->setbacks = 0;
        timer_start(mirror->timer, fmax(0, TRIAL_SECONDS - lasted));
        if (resumed)
            tell(mirror, mirror->options.handler->resumed);
    } else if (mirror->setbacks < MOST_BRIEF_WATCHES) {
        back_off(mirror);
    } else {
        error_set(&err, ERROR_MALFORMED, "%s: each watch ends at once; is a proxy in the way?",
                  mirror->watch_operation);
        watch_failed(mirror, &err);
    }
}

static void start_watch(struct mirror *mirror)
{
    struct arena *arena = arena_new();
    /* A short watch also clears the setbacks of a list soon, so the next one starts from none. */
    long seconds = mirror->setbacks > 0 ? TRIAL_SECONDS : mirror->watch_seconds;
    double slack = fmax(3, (double)mirror->watch_seconds / 5);

    mirror->watched_at = clock_steady();
    kube_exchange(
        mirror->kube, mirror->group,
        &(struct kube_exchange){
            .request = {.path = mirror->options.path,
                        .operation = mirror->watch_operation,
                        .metadata_only = mirror->options.metadata_only,
                        .once_within = (double)seconds + slack},
            .query = arena_printf(
                arena, "watch=1&allowWatchBookmarks=true&timeoutSeconds=%ld&resourceVersion=%s",
                seconds, text_url_encode(arena, mirror->version)),
            .on_line = line_arrived,
            .done = watch_ended,
            .user = mirror,
        });
    arena_free(arena);
}

static void proceed(void *user)
{
    struct mirror *mirror = user;

    if (!mirror->version || clock_steady() - mirror->listed_at > RELIST_SECONDS)
        start_list(mirror);
    else
        start_watch(mirror);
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
    return lround(fmin(fmax(seconds, TRIAL_SECONDS), RELIST_SECONDS));
}

struct mirror *mirror_start(struct kube *kube, const struct mirror_options *options)
{
    struct arena *arena = arena_new();
    struct mirror *mirror = ARENA_NEW(arena, struct mirror);

    *mirror = (struct mirror){
        .kube = kube,
        .arena = arena,
        .options = *options,
        .list_operation = arena_printf(arena, "list %s", options->resource),
        .watch_operation = arena_printf(arena, "watch %s", options->resource),
        .group = http_group_new(kube_loop(kube), HTTP_URGENT),
        .timer = timer_new(kube_loop(kube), proceed, mirror),
        .watch_seconds = watch_seconds(),
    };
    mirror->options.path = arena_strdup(arena, options->path);
    timer_start(mirror->timer, 0);
    return mirror;
}

void mirror_free(struct mirror *mirror)
{
    if (!mirror)
        return;
    http_group_free(mirror->group);
    timer_free(mirror->timer);
    arena_free(mirror->list_arena);
    free(mirror->version);
    arena_free(mirror->arena);
}
