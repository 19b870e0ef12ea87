/* Which way to log in to Azure is configured. */
#ifndef LBDRIFT_AZURE_AUTH_SOURCES_H
#define LBDRIFT_AZURE_AUTH_SOURCES_H

#include "azure/auth/credentials.h"

enum azure_flow {
    AZURE_BY_WORKLOAD_IDENTITY,
    AZURE_BY_MANAGED_IDENTITY,
    AZURE_BY_SECRET,
    AZURE_BY_CERTIFICATE,
    AZURE_BY_CLI,
};

struct azure_plan {
    enum azure_flow flow;
    struct azure_login login; /* with the environment applied; what is not set is NULL */
    const char *url;          /* where tokens come from, unless that is `az` */
};

bool azure_plan_login(struct arena *arena, const struct azure_login *configured,
                      struct azure_plan *plan, struct error *err);

#endif
