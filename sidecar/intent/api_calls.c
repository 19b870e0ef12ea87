#include "intent/api_calls.h"

#include <math.h>
#include <stdlib.h>

#include "intent/hung_kinds.h"
#include "lbdrift/clock.h"

enum {
    MAX_IN_FLIGHT = 4,
    /* After these, that kind of call counts as broken, and the rest of them fail at once. */
    MAX_FAILURES_IN_A_ROW = 8,
    /* A denied call is tried again after half as long as the denial has lasted, within these. */
    MIN_DENIAL_SECONDS = 5,
    MAX_DENIAL_SECONDS = 600,
};

/* A record with the key "OPERATION in NAMESPACE" stops such calls from being sent. One with the key
 * "OPERATION" stops the denial from being logged again. */
struct denial {
    double since, until;
    char key[];
};

struct failures {
    unsigned in_a_row;
    struct error last;
};

static const char *permission_key(const struct api_call *call)
{
    return arena_printf(call->calls->arena, "%s in %s", call->operation,
                        call->namespace ? call->namespace : "*");
}

static void note_denial(const struct api_call *call)
{
    struct denial *denial =
        RECORD_FIND_OR_ADD(&call->calls->intent->denials, struct denial, permission_key(call));
    double now = clock_steady();
    if (denial->until == 0)
        denial->since = now;
    double wait = (now - denial->since) / 2;
    wait = wait < MIN_DENIAL_SECONDS ? MIN_DENIAL_SECONDS : wait;
    denial->until = now + (wait < MAX_DENIAL_SECONDS ? wait : MAX_DENIAL_SECONDS);
}

/* One kind can be broken by itself, by its conversion webhook or its aggregated API server. */
static struct failures *failures_of(const struct api_call *call)
{
    struct api_calls *calls = call->calls;
    const char *key = call->fails_alone ? call->path : call->operation;
    if (!calls->failures)
        calls->failures = api_calls_map(calls);
    struct failures *failures = map_get(calls->failures, key);
    if (!failures) {
        failures = ARENA_NEW(calls->arena, struct failures);
        map_put(calls->failures, key, failures);
    }
    return failures;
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
    RECORD_FIND_OR_ADD(&intent->denials, struct denial, call->operation)->until = INFINITY;
    log_message(level, "cannot see %s: that needs the RBAC permission to %s%s%s; going on without",
                unreadable, call->operation, call->namespace ? " in namespace " : "",
                call->namespace ? call->namespace : "");
}

static const char *keep_if_current(void *record, const void *all)
{
    const struct denial *denial = record;
    /* It is kept past its end, because the next wait depends on when it began. */
    bool is_current = clock_steady() < denial->until + MAX_DENIAL_SECONDS;
    return !*(const bool *)all && is_current ? denial->key : NULL;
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
        note_denial(call);
    else if (!err && calls->intent->denials.count)
        free(map_remove(&calls->intent->denials, permission_key(call)));
    hung_kinds_note(call, err);
    struct failures *failures = failures_of(call);
    if (err && (err->kind == ERROR_UNAVAILABLE || err->kind == ERROR_THROTTLED ||
                err->kind == ERROR_CREDENTIAL)) {
        failures->in_a_row++;
        failures->last = *err;
    } else {
        failures->in_a_row = 0;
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
    call->sent_at = clock_steady();
    if (call->on_item)
        kube_list(kube, calls->arena, calls->group,
                  &(struct kube_listing){request, take_item, take_end_of_list, call,
                                         .page_size = call->page_size});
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
        const struct error *err = was_recently_denied(call) ? &denied : hung_kinds_check(call);
        if (!err && failures_of(call)->in_a_row >= MAX_FAILURES_IN_A_ROW)
            err = &failures_of(call)->last;
        if (err)
            call->on_reply(call, NULL, err);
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
