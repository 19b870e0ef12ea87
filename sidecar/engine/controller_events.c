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

/* The table's own copy of the Event's reason, or NULL. */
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

double event_last_time(const cJSON *event)
{
    return first_time_of(event, (const char *[]){"series.lastObservedTime", "lastTimestamp",
                                                 "eventTime", "metadata.creationTimestamp", NULL});
}

static struct record *record_for(struct histories *histories, const char *uid)
{
    struct record *record = map_get(&histories->by_uid, uid);
    if (!record) {
        size_t size = strlen(uid) + 1;
        record = memory_zeroed(sizeof *record + size);
        memcpy(record->uid, uid, size);
        map_put(&histories->by_uid, record->uid, record);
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

/* SDKs lay their errors out over many lines with rules between them, which would fill a quote. */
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

static enum history_news note_failure(struct record *record, const cJSON *event, const char *reason,
                                      double last)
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
    return began ? HISTORY_BEGAN_FAILING : HISTORY_NO_NEWS;
}

enum history_news histories_note(struct histories *histories, const cJSON *event)
{
    const char *uid = json_string(event, "involvedObject.uid");
    const char *failure = reason_among(event, failures);
    if (!uid || !(failure || reason_among(event, successes)))
        return HISTORY_NO_NEWS;
    struct record *record = record_for(histories, uid);
    double last = event_last_time(event);
    /* Times are whole seconds. A controller that goes on failing soon says so again. */
    if (failure)
        return last > record->succeeded_at ? note_failure(record, event, failure, last)
                                           : HISTORY_NO_NEWS;
    if (last < record->succeeded_at)
        return HISTORY_NO_NEWS;
    record->succeeded_at = last;
    /* Each change of nodes brings this one, on every Service, and it mends nothing else. */
    bool is_routine =
        !record->failure_reason && text_is(json_string(event, "reason"), "UpdatedLoadBalancer");
    if (last >= record->failed_at)
        clear_failure(record);
    return is_routine ? HISTORY_NO_NEWS : HISTORY_SUCCEEDED;
}

void histories_drop(struct histories *histories, const cJSON *event)
{
    struct record *record = map_get(&histories->by_uid, json_string(event, "involvedObject.uid"));
    if (!record)
        return;
    double last = event_last_time(event);
    if (reason_among(event, failures) && last >= record->failed_at)
        clear_failure(record);
    if (reason_among(event, successes) && last >= record->succeeded_at)
        record->succeeded_at = 0;
    if (!record->failure_reason && record->succeeded_at == 0)
        histories_forget(histories, record->uid);
}

struct controller_events histories_get(const struct histories *histories, struct arena *arena,
                                       const char *uid)
{
    const struct record *record = map_get(&histories->by_uid, uid);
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

void histories_forget(struct histories *histories, const char *uid)
{
    record_free(map_remove(&histories->by_uid, uid));
}

void histories_free(struct histories *histories)
{
    struct record *record = NULL;
    for (size_t cursor = 0; (record = map_next(&histories->by_uid, &cursor));)
        record_free(record);
    map_free(&histories->by_uid);
}
