/* With one namespace in scope, the Services of the others that may belong to the same family: a
 * ListenerClass or a Helm release can be behind both. They are listed once, when a verdict needs
 * them, and then tracked like any other. */
#ifndef LBDRIFT_INTENT_OUTSIDERS_H
#define LBDRIFT_INTENT_OUTSIDERS_H

#include "intent/calls.h"

/* Asks for them if one of `services` needs that. False if nothing was asked. */
bool outsiders_refresh(struct calls *calls, struct services services);

/* The only namespace whose Services are known, or NULL if all are. */
const char *outsiders_horizon(const struct intent *intent);
/* Whether a Service of another namespace may belong to this owner's family without showing it. */
bool outsiders_may_hide(const struct intent *intent, struct services members);

#endif
