#include "tally.h"

#include <stdlib.h>

#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

static struct call_stats_row *row_of(struct call_stats *call_stats, const char *operation)
{
    for (size_t i = 0; i < call_stats->count; i++)
        if (text_is(call_stats->rows[i].operation, operation))
            return &call_stats->rows[i];
    call_stats->rows =
        memory_resize(call_stats->rows, (call_stats->count + 1) * sizeof *call_stats->rows);
    call_stats->rows[call_stats->count] =
        (struct call_stats_row){.operation = memory_strdup(operation)};
    return &call_stats->rows[call_stats->count++];
}

static enum http_result result_of(enum error_kind outcome)
{
    switch (outcome) {
    case ERROR_NONE:
        return HTTP_OK;
    case ERROR_NOT_FOUND:
        return HTTP_NOT_FOUND;
    case ERROR_THROTTLED:
        return HTTP_THROTTLED;
    case ERROR_DENIED:
        return HTTP_DENIED;
    default:
        return HTTP_FAILED;
    }
}

void call_stats_count(struct call_stats *call_stats, const struct http_request *request,
                      enum error_kind outcome)
{
    struct call_stats_row *row = row_of(call_stats, request->operation);
    enum http_result result = result_of(outcome);
    row->counts[result]++;
    if (result == HTTP_DENIED) {
        row->denied_at = clock_wall();
        free(row->denied_scope);
        row->denied_scope = memory_strdup(request->scope);
    } else if ((result == HTTP_OK || result == HTTP_NOT_FOUND) &&
               text_is_nocase(request->scope, row->denied_scope)) {
        row->denied_at = 0;
    }
}

void call_stats_free(struct call_stats *call_stats)
{
    for (size_t i = 0; i < call_stats->count; i++) {
        free(call_stats->rows[i].operation);
        free(call_stats->rows[i].denied_scope);
    }
    free(call_stats->rows);
    *call_stats = (struct call_stats){0};
}
