#include "intent/calls.h"

#include <math.h>

#include "lbdrift/clock.h"

enum {
    MOST_IN_FLIGHT = 4,
    MOST_FAILURES_IN_A_ROW = 8, /* then the API server is down, and the rest fail at once */
    DENIAL_SECONDS = 600,
};

/* Under "OPERATION in NAMESPACE" it holds calls back; under "OPERATION", the message about them. */
struct denial {
    double until;
    char key[];
};

static void deny(struct intent *intent, const char *key, double until)
{
    RECORD_FIND_OR_ADD(&intent->denials, struct denial, key)->until = until;
}

static const char *right_of(const struct call *call)
{
    return arena_printf(call->calls->arena, "%s in %s", call->operation,
                        call->namespace ? call->namespace : "*");
}

static bool is_held_back(const struct call *call)
{
    const struct map *denials = &call->calls->intent->denials;
    const struct denial *denial = denials->count ? map_get(denials, right_of(call)) : NULL;
    return denial && clock_steady() < denial->until;
}

void calls_report_denial(const struct call *call, enum log_level level, const char *unseen)
{
    struct intent *intent = call->calls->intent;
    if (map_get(&intent->denials, call->operation))
        return;
    deny(intent, call->operation, INFINITY);
    log_message(level, "cannot see %s: that takes the RBAC right to %s%s%s; going on without",
                unseen, call->operation, call->namespace ? " in namespace " : "",
                call->namespace ? call->namespace : "");
}

static const char *keep_if_current(void *record, const void *all)
{
    const struct denial *denial = record;
    return !*(const bool *)all && clock_steady() < denial->until ? denial->key : NULL;
}

void calls_prune_denials(struct intent *intent, bool all)
{
    records_sift(&intent->denials, keep_if_current, &all);
}

static void take_answer(void *user, const cJSON *object, const struct error *err)
{
    const struct call *call = user;
    struct calls *calls = call->calls;
    calls->in_flight--;
    if (err && err->kind == ERROR_DENIED)
        deny(calls->intent, right_of(call), clock_steady() + DENIAL_SECONDS);
    if (err && (err->kind == ERROR_UNAVAILABLE || err->kind == ERROR_THROTTLED ||
                err->kind == ERROR_CREDENTIAL)) {
        calls->failures_in_a_row++;
        calls->last_failure = *err;
    } else {
        calls->failures_in_a_row = 0;
    }
    call->answer(call, object, err);
    calls_run(calls);
}

static void take_item(void *user, const cJSON *item)
{
    const struct call *call = user;
    call->each(call, item);
}

static void take_end_of_list(void *user, const struct error *err)
{
    take_answer(user, NULL, err);
}

static void send_call(struct calls *calls, struct call *call)
{
    struct kube *kube = calls->intent->options.kube;
    struct kube_request request = {
        .path = call->path, .operation = call->operation, .metadata_only = call->metadata_only};
    calls->in_flight++;
    if (call->each)
        kube_list(kube, calls->arena, calls->group,
                  &(struct kube_listing){request, take_item, take_end_of_list, call});
    else
        kube_send(kube, calls->group, &request, take_answer, call);
}

void calls_add(struct calls *calls, struct call call)
{
    struct call *copy = ARENA_NEW(calls->arena, struct call);
    *copy = call;
    copy->calls = calls;
    copy->next = NULL;
    *(calls->first ? &calls->last->next : &calls->first) = copy;
    calls->last = copy;
}

void calls_run(struct calls *calls)
{
    static const struct error denied = {ERROR_DENIED, "denied"};
    while (calls->first && calls->in_flight < MOST_IN_FLIGHT) {
        struct call *call = calls->first;
        calls->first = call->next;
        if (is_held_back(call))
            call->answer(call, NULL, &denied);
        else if (calls->failures_in_a_row >= MOST_FAILURES_IN_A_ROW)
            call->answer(call, NULL, &calls->last_failure);
        else
            send_call(calls, call);
    }
    if (calls->in_flight == 0)
        calls->idle(calls->user);
}

struct map *calls_map(struct calls *calls)
{
    struct map *map = ARENA_NEW(calls->arena, struct map);
    map_free_with(calls->arena, map);
    return map;
}
