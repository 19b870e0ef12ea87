/* The kinds whose calls fail only after a long wait, as behind a dead conversion webhook. A refresh
 * that waited for them would hold up the Services of every other kind, so it does not. */
#ifndef LBDRIFT_INTENT_HUNG_KINDS_H
#define LBDRIFT_INTENT_HUNG_KINDS_H

#include "intent/api_calls.h"

/* Takes the failure of a call that was sent. */
void hung_kinds_note(const struct api_call *call, const struct error *err);
/* Returns the error to give in place of sending the call, or NULL. With an error, it also finds
 * out in the background whether the kind answers again. */
const struct error *hung_kinds_check(const struct api_call *call);
/* Forgets the kinds that nothing has asked for lately, or all of them. */
void hung_kinds_prune(struct intent *intent, bool all);

#endif
