/* Unescaped dots in `helm --set` turn a key into nested maps, which a chart may then print as the
 * annotation `service: map[beta:map[kubernetes:map[io/...:true]]]`. */
#ifndef LBDRIFT_MODEL_SPLIT_KEY_H
#define LBDRIFT_MODEL_SPLIT_KEY_H

#include "lbdrift/text.h"

/* The annotations that were meant; none if the value is no such map. */
struct pairs split_key_rejoin(struct arena *arena, struct pair annotation);

#endif
