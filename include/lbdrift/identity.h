/* A credential that is fetched when first needed, shared by all requests, and renewed in time. */
#ifndef LBDRIFT_IDENTITY_H
#define LBDRIFT_IDENTITY_H

#include "lbdrift/error.h"
#include "lbdrift/loop.h"

struct credential {
    const char *bearer;
    const char *key_id, *secret_key, *session_token; /* for SigV4 */
    const char *certificate_pem, *key_pem;           /* for TLS */
    double expires_at;  /* wall time, or 0 for never; it is renewed well before */
    double renew_after; /* seconds, or 0; for a file that rotates */
};

struct identity;

struct identity_source {
    /* Ends in exactly one identity_deliver() or identity_fail(), at once or later. */
    void (*fetch)(void *state, struct identity *identity);
    /* Cancels a fetch that is under way, and frees `state`. */
    void (*free)(void *state);
};

struct identity *identity_new(struct loop *loop, const struct identity_source *source, void *state);
/* Call it after freeing the clients that use the identity. Accepts NULL. */
void identity_free(struct identity *identity);

/* Copies the credential. One with control bytes in a token or key counts as a failure. */
void identity_deliver(struct identity *identity, const struct credential *credential);
/* Waiting requests fail with ERROR_CREDENTIAL and this text, unless the previous credential is
 * still valid. */
void identity_fail(struct identity *identity, const struct error *err);

#endif
