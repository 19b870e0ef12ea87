/* Where a declared annotation stands, why it is not on the Service, and what to do. Pure. */
#ifndef LBDRIFT_INTENT_ADVICE_H
#define LBDRIFT_INTENT_ADVICE_H

#include "intent/rule.h"

/* Points only into `arena` and static text. What arrived has no cause and no fix. */
struct lost_annotation advice_for(struct arena *arena, const struct source *source,
                                  const struct ruling *ruling);

#endif
