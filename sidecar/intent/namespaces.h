/* lbdrift's annotations on Namespaces. */
#ifndef LBDRIFT_INTENT_NAMESPACES_H
#define LBDRIFT_INTENT_NAMESPACES_H

#include "intent/calls.h"

void namespaces_refresh(struct calls *calls, struct services services);
/* Borrowed until the next reply. Sets `*failure`, also borrowed, if they are not known. */
struct pairs namespace_annotations(const struct intent *intent, const char *name,
                                   const char **failure);
/* Keeps those whose names are keys of `needed`. */
void namespaces_prune(struct intent *intent, const struct map *needed);

#endif
