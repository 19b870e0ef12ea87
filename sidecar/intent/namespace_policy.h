/* Reads the lbdrift/expect and lbdrift/ignore annotations of Namespaces. */
#ifndef LBDRIFT_INTENT_NAMESPACE_POLICY_H
#define LBDRIFT_INTENT_NAMESPACE_POLICY_H

#include "intent/api_calls.h"

void namespaces_refresh(struct api_calls *calls, struct services services);
/* The result is borrowed until the next reply. If the Namespace could not be read, this sets
 * `*failure`, which is borrowed too. */
struct pairs namespace_annotations(const struct intent *intent, const char *name,
                                   const char **failure);
/* Forgets the Namespaces that hold none of these Services. */
void namespaces_prune(struct intent *intent, struct services services);

#endif
