#include "intent/hung_kinds.h"

#include <string.h>

#include "lbdrift/clock.h"

enum { LONG_WAIT_SECONDS = 5, REMEMBERED_SECONDS = 600 };

struct hung_kind {
    struct error error; /* ERROR_NONE once it has answered again */
    double failed_at;
    struct http_group *probe_group;
    bool is_probing;
    char key[];
};

static const char *kind_of(const struct api_call *call)
{
    return call->fails_alone ? call->path : strchr(call->operation, ' ') + 1;
}

static bool is_no_answer(const struct error *err)
{
    return err && (err->kind == ERROR_UNAVAILABLE || err->kind == ERROR_THROTTLED);
}

void hung_kinds_note(const struct api_call *call, const struct error *err)
{
    /* The core kinds hang only together with the API server. */
    if (!is_no_answer(err) || !text_starts(call->path, "/apis/") ||
        clock_steady() - call->sent_at < LONG_WAIT_SECONDS)
        return;
    struct hung_kind *kind =
        RECORD_FIND_OR_ADD(&call->calls->intent->hung_kinds, struct hung_kind, kind_of(call));
    kind->error = *err;
    kind->failed_at = clock_steady();
}

static void probed(void *user, const cJSON *object, const struct error *err)
{
    struct hung_kind *kind = user;
    (void)object;
    kind->is_probing = false;
    kind->error = is_no_answer(err) ? *err : (struct error){0};
    kind->failed_at = clock_steady();
}

static void probe(struct hung_kind *kind, const struct api_call *call)
{
    struct kube *kube = call->calls->intent->options.kube;
    const char *path = call->path;
    if (call->on_item)
        path =
            arena_printf(call->calls->arena, "%s%climit=1", path, text_has(path, "?") ? '&' : '?');
    if (!kind->probe_group)
        kind->probe_group = http_group_new(kube_loop(kube), HTTP_BACKGROUND);
    kind->is_probing = true;
    kube_send(kube, kind->probe_group,
              &(struct kube_request){
                  .path = path, .operation = call->operation, .metadata_only = call->metadata_only},
              probed, kind);
}

static bool is_current(const struct hung_kind *kind)
{
    return kind->error.kind != ERROR_NONE && clock_steady() - kind->failed_at < REMEMBERED_SECONDS;
}

const struct error *hung_kinds_check(const struct api_call *call)
{
    struct hung_kind *kind = map_get(&call->calls->intent->hung_kinds, kind_of(call));
    if (!kind || !is_current(kind))
        return NULL;
    if (!kind->is_probing)
        probe(kind, call);
    return &kind->error;
}

static const char *keep_if_current(void *record, const void *all)
{
    struct hung_kind *kind = record;
    if (!*(const bool *)all && is_current(kind))
        return kind->key;
    http_group_free(kind->probe_group);
    return NULL;
}

void hung_kinds_prune(struct intent *intent, bool all)
{
    records_prune(&intent->hung_kinds, keep_if_current, &all);
}
