#include "net/circuit_breaker.h"

#include <math.h>

enum {
    /* After a longer gap the count starts again, because the server may have been healthy in
     * between. */
    LONGEST_GAP_SECONDS = 10,
    OPEN_SECONDS = 5,
};

bool circuit_breaker_record_failure(struct circuit_breaker *breaker, double started_at, double now,
                                    double next_try_at)
{
    if (!breaker->failing || started_at > breaker->next_try_at + LONGEST_GAP_SECONDS)
        *breaker = (struct circuit_breaker){.failing = true, .since = started_at};
    breaker->next_try_at = fmax(breaker->next_try_at, next_try_at);
    if (next_try_at - breaker->since <= CIRCUIT_BREAKER_TRIP_SECONDS)
        return false;
    breaker->open_until = fmax(now + OPEN_SECONDS, next_try_at);
    return true;
}
