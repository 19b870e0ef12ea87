/* Searching a catalogue for a misspelling costs more than parsing a whole Service, and a cluster
 * uses the same few keys over and over. So a bounded number of answers is remembered. */
#ifndef LBDRIFT_MODEL_KEY_CACHE_H
#define LBDRIFT_MODEL_KEY_CACHE_H

#include "lbdrift/annotation.h"

/* Whether the key concerns `catalogue`, or could ask some cloud for a private address. */
bool key_is_for_a_controller(const struct catalogue *catalogue, const char *key);

#endif
