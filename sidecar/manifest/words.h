/* The words by which a block of annotations is matched with a Service. Pure. */
#ifndef LBDRIFT_MANIFEST_WORDS_H
#define LBDRIFT_MANIFEST_WORDS_H

#include "lbdrift/text.h"

/* Splits at punctuation and camelCase, and adds each lower-case word that tells Services apart,
 * once. Returns whether one of the others was "service". Takes a NULL text. */
bool words_add(struct arena *arena, struct strings *words, const char *text);
bool words_within(struct strings some, struct strings all);

#endif
