/* Remembers which of the traffic checks' calls are denied, so that an older role costs only a few
 * calls an hour. Times are steady. */
#ifndef LBDRIFT_AZURE_API_DENIALS_H
#define LBDRIFT_AZURE_API_DENIALS_H

#include "azure/api/resource_set.h"

struct denials {
    struct arena *arena;
    struct map by_id;
};

void denials_init(struct denials *denials, struct arena *arena);
/* Whether it is too early to ask for this resource again. */
bool denials_hold(const struct denials *denials, struct arena *scratch, struct resource_id id,
                  double now);
/* Takes note of a lookup that has ended. */
void denials_note(struct denials *denials, struct arena *scratch, const struct lookup *lookup,
                  double now);

#endif
