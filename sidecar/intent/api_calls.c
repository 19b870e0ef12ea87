#include "intent/api_calls.h"

#include <math.h>

#include "lbdrift/clock.h"

enum {
    MAX_IN_FLIGHT = 4,
    /* After these, the API server counts as down, and the other calls fail at once. */
    MAX_FAILURES_IN_A_ROW = 8,
    DENIAL_SECONDS = 600,
};

/* A record with the key "OPERATION in NAMESPACE" stops such calls from being sent. One with the key
 * "OPERATION" stops the denial from being logged again. */
struct denial {
    double until;
    char key[];
};

static void deny(struct intent *intent, const char *key, double until)
{
    RECORD_FIND_OR_ADD(&intent->denials, struct denial, key)->until = until;
}

static const char *permission_key(const struct api_call *call)
{
    return arena_printf(call->calls->arena, "%s in %s", call->operation,
                        call->namespace ? call->namespace : "*");
}

static bool was_recently_denied(const struct api_call *call)
{
    const struct map *denials = &call->calls->intent->denials;
    const struct denial *denial = denials->count ? map_get(denials, permission_key(call)) : NULL;
    return denial && clock_steady() < denial->until;
}

void api_calls_report_denial(const struct api_call *call, enum log_level level,
                             const char *unreadable)
{
    struct intent *intent = call->calls->intent;
    if (map_get(&intent->denials, call->operation))
        return;
    deny(intent, call->operation, INFINITY);
    log_message(level, "cannot see %s: that needs the RBAC permission to %s%s%s; going on without",
                unreadable, call->operation, call->namespace ? " in namespace " : "",
                call->namespace ? call->namespace : "");
}

static const char *keep_if_current(void *record, const void *all)
{
    const struct denial *denial = record;
    return !*(const bool *)all && clock_steady() < denial->until ? denial->key : NULL;
}

void api_calls_prune_denials(struct intent *intent, bool all)
{
    records_prune(&intent->denials, keep_if_current, &all);
}

static void take_reply(void *user, const cJSON *object, const struct error *err)
{
    const struct api_call *call = user;
    struct api_calls *calls = call->calls;
    calls->in_flight--;
    if (err && err->kind == ERROR_DENIED)
        deny(calls->intent, permission_key(call), clock_steady() + DENIAL_SECONDS);
    if (err && (err->kind == ERROR_UNAVAILABLE || err->kind == ERROR_THROTTLED ||
                err->kind == ERROR_CREDENTIAL)) {
        calls->failures_in_a_row++;
        calls->last_failure = *err;
    } else {
        calls->failures_in_a_row = 0;
    }
    call->on_reply(call, object, err);
    api_calls_run(calls);
}

static void take_item(void *user, const cJSON *item)
{
    const struct api_call *call = user;
    call->on_item(call, item);
}

static void take_end_of_list(void *user, const struct error *err)
{
    take_reply(user, NULL, err);
}

static void send_call(struct api_calls *calls, struct api_call *call)
{
    struct kube *kube = calls->intent->options.kube;
    struct kube_request request = {
        .path = call->path, .operation = call->operation, .metadata_only = call->metadata_only};
    calls->in_flight++;
    if (call->on_item)
        kube_list(kube, calls->arena, calls->group,
                  &(struct kube_listing){request, take_item, take_end_of_list, call});
    else
        kube_send(kube, calls->group, &request, take_reply, call);
}

void api_calls_add(struct api_calls *calls, struct api_call call)
{
    struct api_call *copy = ARENA_NEW(calls->arena, struct api_call);
    *copy = call;
    copy->calls = calls;
    copy->next = NULL;
    *(calls->first ? &calls->last->next : &calls->first) = copy;
    calls->last = copy;
}

void api_calls_run(struct api_calls *calls)
{
    static const struct error denied = {ERROR_DENIED, "denied"};
    while (calls->first && calls->in_flight < MAX_IN_FLIGHT) {
        struct api_call *call = calls->first;
        calls->first = call->next;
        if (was_recently_denied(call))
            call->on_reply(call, NULL, &denied);
        else if (calls->failures_in_a_row >= MAX_FAILURES_IN_A_ROW)
            call->on_reply(call, NULL, &calls->last_failure);
        else
            send_call(calls, call);
    }
    if (calls->in_flight == 0)
        calls->on_idle(calls->user);
}

struct map *api_calls_map(struct api_calls *calls)
{
    struct map *map = ARENA_NEW(calls->arena, struct map);
    map_free_with(calls->arena, map);
    return map;
}
