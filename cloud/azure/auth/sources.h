/* Decides which credential source is configured. It makes no calls. */
#ifndef LBDRIFT_AZURE_AUTH_SOURCES_H
#define LBDRIFT_AZURE_AUTH_SOURCES_H

#include "azure/auth/credentials.h"

enum azure_credential_kind {
    AZURE_CREDENTIAL_WORKLOAD_IDENTITY,
    AZURE_CREDENTIAL_MANAGED_IDENTITY,
    AZURE_CREDENTIAL_SECRET,
    AZURE_CREDENTIAL_CERTIFICATE,
    AZURE_CREDENTIAL_CLI,
};

struct azure_credential_source {
    enum azure_credential_kind kind;
    struct azure_login login; /* with the environment applied; what is not set is NULL */
    const char *url;          /* the token endpoint; NULL for `az` */
};

bool azure_choose_credential_source(struct arena *arena, const struct azure_login *configured,
                                    struct azure_credential_source *source, struct error *err);

#endif
