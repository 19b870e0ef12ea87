/* Brings owners up to date: their metadata says which have changed, and only those are read. */
#ifndef LBDRIFT_INTENT_OWNER_READS_H
#define LBDRIFT_INTENT_OWNER_READS_H

#include "intent/calls.h"

/* Asks about the owners in these Services' chains that are not in `visited`, and adds them to it.
 * An answer may lengthen a chain, so call it again until it returns false. */
bool owners_refresh(struct calls *calls, struct map *visited, struct services services);

#endif
