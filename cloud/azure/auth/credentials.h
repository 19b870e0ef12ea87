/* Fetches tokens for Resource Manager from the first credential source that is configured. */
#ifndef LBDRIFT_AZURE_AUTH_CREDENTIALS_H
#define LBDRIFT_AZURE_AUTH_CREDENTIALS_H

#include "lbdrift/identity.h"

/* The AZURE_* environment is applied on top of this. NULL or empty is "not set". */
struct azure_login {
    const char *login_host;   /* "login.microsoftonline.com", the default */
    const char *audience;     /* "https://management.core.windows.net", the default */
    const char *subscription; /* the one that is read */

    /* From azure.json. */
    const char *tenant_id;                 /* tenantId */
    const char *network_tenant_id;         /* networkResourceTenantID */
    const char *client_id;                 /* aadClientId */
    const char *client_secret;             /* aadClientSecret */
    const char *certificate_path;          /* aadClientCertPath */
    const char *certificate_password;      /* aadClientCertPassword */
    const char *user_assigned_identity_id; /* userAssignedIdentityID */
    const char *federated_token_file;      /* aadFederatedTokenFile */
    bool use_managed_identity;             /* useManagedIdentityExtension */
    bool use_workload_identity;            /* useFederatedWorkloadIdentityExtension */
};

/* Makes no call until a request needs a token, and copies what it needs. If no credential source is
 * configured, it returns NULL and `err` says what to set. */
struct identity *azure_identity_new(struct loop *loop, const struct azure_login *login,
                                    struct error *err);

#endif
