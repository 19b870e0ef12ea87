#include "tally.h"

#include <stdlib.h>

#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

static struct tally_row *row_of(struct tally *tally, const char *operation)
{
    for (size_t i = 0; i < tally->count; i++)
        if (text_is(tally->rows[i].operation, operation))
            return &tally->rows[i];
    tally->rows = memory_resize(tally->rows, (tally->count + 1) * sizeof *tally->rows);
    tally->rows[tally->count] = (struct tally_row){.operation = memory_strdup(operation)};
    return &tally->rows[tally->count++];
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

void tally_count(struct tally *tally, const struct http_request *request, enum error_kind outcome)
{
    struct tally_row *row = row_of(tally, request->operation);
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

void tally_free(struct tally *tally)
{
    for (size_t i = 0; i < tally->count; i++) {
        free(tally->rows[i].operation);
        free(tally->rows[i].denied_scope);
    }
    free(tally->rows);
    *tally = (struct tally){0};
}
