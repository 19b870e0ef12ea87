/* Splits paths and names into words, so that a block at spec.http.service can be matched with the
 * Service db-http. */
#ifndef LBDRIFT_MANIFEST_NAME_WORDS_H
#define LBDRIFT_MANIFEST_NAME_WORDS_H

#include "lbdrift/text.h"

/* Splits `text` at punctuation and camelCase, and adds each word once, in lower case. Generic words
 * such as "spec" and "service" are left out. Returns whether the text had a word for "service".
 * Accepts NULL. */
bool words_add(struct arena *arena, struct strings *words, const char *text);
bool words_are_subset(struct strings some, struct strings all);

#endif
