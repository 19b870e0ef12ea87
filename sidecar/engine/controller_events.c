#include "engine/controller_events.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

enum { LONGEST_MESSAGE = 1024 };

static const char *const failures[] = {"SyncLoadBalancerFailed", "UpdateLoadBalancerFailed",
                                       "FailedBuildModel",       "FailedDeployModel",
                                       "FailedUpdateStatus",     NULL};
static const char *const successes[] = {"EnsuredLoadBalancer", "UpdatedLoadBalancer",
                                        "SuccessfullyReconciled", NULL};

struct record {
    const char *failure_reason;
    char *failure_message;
    double failing_since, failed_at, succeeded_at;
    char uid[];
};

/* Returns the entry of `reasons` that equals the Event's reason, or NULL. It outlives the Event. */
static const char *reason_among(const cJSON *event, const char *const *reasons)
{
    const char *reason = json_string(event, "reason");
    while (*reasons && !text_is(*reasons, reason))
        reasons++;
    return *reasons;
}

static double first_time_of(const cJSON *event, const char *const *paths)
{
    double time = 0;
    while (*paths && !clock_parse(json_string(event, *paths), &time))
        paths++;
    return time;
}

/* When an Event last happened, from the fields of either Events API; 0 if it has no time. */
static double event_last_time(const cJSON *event)
{
    return first_time_of(event, (const char *[]){"series.lastObservedTime", "lastTimestamp",
                                                 "eventTime", "metadata.creationTimestamp", NULL});
}

static struct record *record_for(struct controller_event_store *store, const char *uid)
{
    struct record *record = map_get(&store->by_uid, uid);
    if (!record) {
        size_t size = strlen(uid) + 1;
        record = memory_zeroed(sizeof *record + size);
        memcpy(record->uid, uid, size);
        map_put(&store->by_uid, record->uid, record);
    }
    return record;
}

static void clear_failure(struct record *record)
{
    free(record->failure_message);
    record->failure_message = NULL;
    record->failure_reason = NULL;
    record->failing_since = record->failed_at = 0;
}

/* Cloud SDKs spread an error over many lines with rows of dashes between them. Those would use up
 * the space that a finding has for quoting it. */
static char *one_line(const char *message)
{
    struct arena *arena = arena_new();
    struct strings words =
        text_split(arena, arena_strndup(arena, message, 4 * LONGEST_MESSAGE), " \t\r\n");
    struct strings kept = {0};
    for (unsigned i = 0; i < words.count; i++)
        if (strspn(words.items[i], "-") < 4)
            strings_add(arena, &kept, words.items[i]);
    char *line =
        memory_strdup(text_printable(arena, strings_join(arena, kept, " "), LONGEST_MESSAGE));
    arena_free(arena);
    return line;
}

static enum controller_transition record_failure(struct record *record, const cJSON *event,
                                                 const char *reason, double last)
{
    bool began = !record->failure_reason;
    double first = first_time_of(event, (const char *[]){"firstTimestamp", "eventTime", NULL});
    first = first > 0 ? first : last;
    record->failing_since = began ? first : fmin(record->failing_since, first);
    if (last >= record->failed_at) {
        free(record->failure_message);
        record->failure_message = one_line(json_string(event, "message"));
        record->failure_reason = reason;
        record->failed_at = last;
    }
    return began ? CONTROLLER_BEGAN_FAILING : CONTROLLER_UNCHANGED;
}

enum controller_transition controller_event_store_add(struct controller_event_store *store,
                                                      const cJSON *event)
{
    const char *uid = json_string(event, "involvedObject.uid");
    const char *failure = reason_among(event, failures);
    if (!uid || !(failure || reason_among(event, successes)))
        return CONTROLLER_UNCHANGED;
    struct record *record = record_for(store, uid);
    double last = event_last_time(event);
    /* Event times are whole seconds, so a success wins a tie. A controller that is still failing
     * soon writes another Event. */
    if (failure)
        return last > record->succeeded_at ? record_failure(record, event, failure, last)
                                           : CONTROLLER_UNCHANGED;
    if (last < record->succeeded_at)
        return CONTROLLER_UNCHANGED;
    record->succeeded_at = last;
    /* Every Service gets this Event whenever the Nodes change, and it fixes nothing else. */
    bool is_routine =
        !record->failure_reason && text_is(json_string(event, "reason"), "UpdatedLoadBalancer");
    if (last >= record->failed_at)
        clear_failure(record);
    return is_routine ? CONTROLLER_UNCHANGED : CONTROLLER_SUCCEEDED;
}

void controller_event_store_expire(struct controller_event_store *store, const cJSON *event,
                                   double now)
{
    struct record *record = map_get(&store->by_uid, json_string(event, "involvedObject.uid"));
    double last = event_last_time(event);
    if (!record || now - last <= CONTROLLER_EVENT_SECONDS)
        return;
    if (reason_among(event, failures) && last >= record->failed_at)
        clear_failure(record);
    if (reason_among(event, successes) && last >= record->succeeded_at)
        record->succeeded_at = 0;
    if (!record->failure_reason && record->succeeded_at == 0)
        controller_event_store_forget(store, record->uid);
}

static void merge(struct record *record, const struct record *old)
{
    record->succeeded_at = fmax(record->succeeded_at, old->succeeded_at);
    if (record->failed_at <= record->succeeded_at)
        clear_failure(record);
    if (!old->failure_reason || old->failed_at <= record->succeeded_at)
        return;
    record->failing_since = record->failure_reason ? fmin(record->failing_since, old->failing_since)
                                                   : old->failing_since;
    if (old->failed_at > record->failed_at) {
        free(record->failure_message);
        record->failure_message = memory_strdup(old->failure_message);
        record->failure_reason = old->failure_reason;
        record->failed_at = old->failed_at;
    }
}

void controller_event_store_replace(struct controller_event_store *store,
                                    struct controller_event_store *listed, double now)
{
    const struct record *old = NULL;
    for (size_t cursor = 0; (old = map_next(&store->by_uid, &cursor));)
        if (now - fmax(old->failed_at, old->succeeded_at) <= CONTROLLER_EVENT_SECONDS)
            merge(record_for(listed, old->uid), old);
    controller_event_store_free(store);
    *store = *listed;
    *listed = (struct controller_event_store){0};
}

struct controller_events controller_event_store_get(const struct controller_event_store *store,
                                                    struct arena *arena, const char *uid)
{
    const struct record *record = map_get(&store->by_uid, uid);
    if (!record)
        return (struct controller_events){0};
    return (struct controller_events){.failure_reason = record->failure_reason,
                                      .failure_message =
                                          arena_strdup(arena, record->failure_message),
                                      .failing_since = record->failing_since,
                                      .failed_at = record->failed_at,
                                      .succeeded_at = record->succeeded_at};
}

static void record_free(struct record *record)
{
    if (record)
        free(record->failure_message);
    free(record);
}

void controller_event_store_forget(struct controller_event_store *store, const char *uid)
{
    record_free(map_remove(&store->by_uid, uid));
}

void controller_event_store_free(struct controller_event_store *store)
{
    struct record *record = NULL;
    for (size_t cursor = 0; (record = map_next(&store->by_uid, &cursor));)
        record_free(record);
    map_free(&store->by_uid);
}
