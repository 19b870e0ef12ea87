#include "net/outage.h"

#include <math.h>

enum {
    /* Failures with a longer silence between them say nothing about that time. */
    LONGEST_GAP_SECONDS = 10,
    REFUSAL_SECONDS = 5,
};

bool outage_extend(struct outage *outage, double started_at, double now, double next_try_at)
{
    if (!outage->under_way || started_at > outage->next_try_at + LONGEST_GAP_SECONDS)
        *outage = (struct outage){.under_way = true, .since = started_at};
    outage->next_try_at = fmax(outage->next_try_at, next_try_at);
    if (next_try_at - outage->since <= OUTAGE_PATIENCE_SECONDS)
        return false;
    outage->refuse_until = fmax(now + REFUSAL_SECONDS, next_try_at);
    return true;
}
