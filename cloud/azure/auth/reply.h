/* What Entra ID, the managed identity service and `az` answer. */
#ifndef LBDRIFT_AZURE_AUTH_REPLY_H
#define LBDRIFT_AZURE_AUTH_REPLY_H

#include "lbdrift/identity.h"

/* `now` is wall time. No error quotes the input. */
bool azure_token_parse(struct arena *arena, const char *text, size_t length, double now,
                       struct credential *credential, struct error *err);

/* The reason in a refusal, without its trace ids; NULL if it gives none. */
const char *azure_token_error(struct arena *arena, const char *text, size_t length);

#endif
