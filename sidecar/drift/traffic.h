/* The findings of `targets`, `target-health` and `network-path`, and their grace period. Pure. */
#ifndef LBDRIFT_DRIFT_TRAFFIC_H
#define LBDRIFT_DRIFT_TRAFFIC_H

#include "drift/assess.h"

/* One finding from the provider's faults of this check. False if there are none. */
bool describe_traffic_faults(struct arena *arena, const struct evidence *evidence, enum check check,
                             struct finding *finding);

/* Gives each item the time that it has in `earlier`, if that is sooner, and `now` if it has none.
 */
void wrong_items_date(struct wrong_items items, struct wrong_items earlier, double now);
/* Since when one and the same item has been wrong. There must be one, and all must be dated. */
double wrong_items_since(struct wrong_items items);
/* A deep copy. */
struct wrong_items wrong_items_copy(struct arena *arena, struct wrong_items items);

#endif
