/* Signs the client assertion with which an application logs in by certificate. */
#ifndef LBDRIFT_AZURE_AUTH_CERTIFICATE_H
#define LBDRIFT_AZURE_AUTH_CERTIFICATE_H

#include "azure/auth/credentials.h"

/* A signed JWT for `token_url`. The file, PEM or PKCS#12, is read each time, so it may rotate. */
const char *azure_certificate_assertion(struct arena *arena, const struct azure_login *login,
                                        const char *token_url, struct error *err);

#endif
