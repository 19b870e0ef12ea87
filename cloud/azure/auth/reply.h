/* Parses the replies of Entra ID, IMDS (the managed identity endpoint) and `az`. */
#ifndef LBDRIFT_AZURE_AUTH_REPLY_H
#define LBDRIFT_AZURE_AUTH_REPLY_H

#include "lbdrift/identity.h"

/* `now` is wall time. No error quotes the input. */
bool azure_token_parse(struct arena *arena, const char *text, size_t length, double now,
                       struct credential *credential, struct error *err);

/* The reason in an error reply, without its trace ids; NULL if it gives none. */
const char *azure_token_error(struct arena *arena, const char *text, size_t length);

#endif
