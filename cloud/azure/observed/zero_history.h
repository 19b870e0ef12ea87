/* Since when each Service has had both a ready endpoint and a probe that fails everywhere. An
 * EndpointSlice shows only its last change, which on a busy Service is always recent. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_ZERO_HISTORY_H
#define LBDRIFT_AZURE_OBSERVED_ZERO_HISTORY_H

#include "azure/api/records.h"
#include "lbdrift/cloud.h"

struct zero_run {
    struct name_prefix service;
    double first, last; /* the reads that saw it */
};
struct zero_history LIST_OF(struct zero_run);

/* `backends->now` if no earlier read has seen it. `history` may be NULL. */
double zero_history_since(const struct zero_history *history, const struct comparison *comparison);
/* Takes the outcome of a read. */
void zero_history_note(struct arena *arena, struct zero_history *history,
                       const struct comparison *comparison);

#endif
