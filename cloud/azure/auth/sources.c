#include "azure/auth/sources.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lbdrift/http.h"
#include "lbdrift/memory.h"

static bool is_set(const char *variable)
{
    return !text_empty(getenv(variable));
}

/* Trimmed, because a Secret that was made with `echo` ends in a newline. */
static const char *setting(struct arena *arena, const char *variable, const char *configured)
{
    const char *value = text_first(getenv(variable), configured);
    return value ? text_first(text_trim(arena, value), NULL) : NULL;
}

static struct azure_login apply_environment(struct arena *arena, const struct azure_login *file)
{
    const char *host = text_first(file->login_host, "login.microsoftonline.com");
    const char *password =
        text_first(getenv("AZURE_CLIENT_CERTIFICATE_PASSWORD"), file->certificate_password);
    return (struct azure_login){
        .login_host = setting(arena, "AZURE_AUTHORITY_HOST", host),
        .audience =
            arena_strdup(arena, text_first(file->audience, "https://management.core.windows.net")),
        .subscription = arena_strdup(arena, file->subscription),
        /* All that lbdrift reads is in the network's tenant. */
        .tenant_id = text_empty(file->network_tenant_id)
                         ? setting(arena, "AZURE_TENANT_ID", file->tenant_id)
                         : text_trim(arena, file->network_tenant_id),
        .client_id = setting(arena, "AZURE_CLIENT_ID", file->client_id),
        .client_secret = setting(arena, "AZURE_CLIENT_SECRET", file->client_secret),
        .certificate_path = setting(arena, "AZURE_CLIENT_CERTIFICATE_PATH", file->certificate_path),
        .certificate_password = arena_strdup(arena, password ? password : ""),
        /* The controller ignores AZURE_CLIENT_ID when azure.json asks for a managed identity. */
        .user_assigned_identity_id =
            file->use_managed_identity
                ? arena_strdup(arena, text_first(file->user_assigned_identity_id, NULL))
                : setting(arena, "AZURE_CLIENT_ID", NULL),
        .federated_token_file =
            setting(arena, "AZURE_FEDERATED_TOKEN_FILE", file->federated_token_file),
        .use_managed_identity = file->use_managed_identity,
        .use_workload_identity = file->use_workload_identity,
    };
}

static bool has_cli(struct arena *arena)
{
    struct strings folders = text_split(arena, getenv("PATH"), ":");
    for (unsigned i = 0; i < folders.count; i++)
        if (access(arena_printf(arena, "%s/az", folders.items[i]), X_OK) == 0)
            return true;
    return false;
}

/* The order is the controller's, so that a sidecar logs in as the same identity. */
static bool choose_kind(struct arena *arena, struct azure_credential_source *source,
                        struct error *err)
{
    const struct azure_login *login = &source->login;
    const char *named = getenv("AZURE_TOKEN_CREDENTIALS");
    bool in_pod = is_set("KUBERNETES_SERVICE_HOST");
    bool by_file = !text_is_nocase(named, "EnvironmentCredential");
    const struct {
        bool applies;
        enum azure_credential_kind kind;
    } rules[] = {
        {text_is_nocase(named, "AzureCLICredential"), AZURE_CREDENTIAL_CLI},
        {text_is_nocase(named, "ManagedIdentityCredential"), AZURE_CREDENTIAL_MANAGED_IDENTITY},
        {is_set("AZURE_FEDERATED_TOKEN_FILE"), AZURE_CREDENTIAL_WORKLOAD_IDENTITY},
        {by_file && login->use_workload_identity, AZURE_CREDENTIAL_WORKLOAD_IDENTITY},
        {by_file && login->use_managed_identity, AZURE_CREDENTIAL_MANAGED_IDENTITY},
        {is_set("AZURE_CLIENT_SECRET"), AZURE_CREDENTIAL_SECRET},
        {is_set("AZURE_CLIENT_CERTIFICATE_PATH"), AZURE_CREDENTIAL_CERTIFICATE},
        {login->client_secret != NULL, AZURE_CREDENTIAL_SECRET},
        {login->certificate_path != NULL, AZURE_CREDENTIAL_CERTIFICATE},
        {!in_pod && has_cli(arena), AZURE_CREDENTIAL_CLI},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        source->kind = rules[i].kind;
        if (rules[i].applies)
            return true;
    }
    return error_set(
        err, ERROR_CREDENTIAL,
        "no Azure credentials: %s, or set AZURE_TENANT_ID, AZURE_CLIENT_ID and "
        "AZURE_CLIENT_SECRET, or give --cloud-config an azure.json that names an identity%s",
        in_pod ? "give the Pod a workload identity (label azure.workload.identity/use: \"true\")"
               : "install az and run \"az login\"",
        in_pod && has_cli(arena)
            ? "; in a Pod, az is used only with AZURE_TOKEN_CREDENTIALS=AzureCLICredential"
            : "");
}

static const char *without_slash(struct arena *arena, const char *url)
{
    return arena_strndup(arena, url, strlen(url) - (text_ends(url, "/") ? 1 : 0));
}

static bool set_imds_url(struct arena *arena, struct azure_credential_source *source,
                         struct error *err)
{
    const char *base_url =
        text_first(getenv("AZURE_POD_IDENTITY_AUTHORITY_HOST"), "http://169.254.169.254");
    const char *id = source->login.user_assigned_identity_id, *which = "";
    if (!url_host(arena, base_url))
        return error_set(err, ERROR_INVALID,
                         "AZURE_POD_IDENTITY_AUTHORITY_HOST is not a URL such as http://host");
    if (id)
        which = arena_printf(arena, "&%s=%s",
                             text_has_nocase(id, "/subscriptions/") ? "msi_res_id" : "client_id",
                             text_url_encode(arena, id));
    source->url = arena_printf(
        arena, "%s/metadata/identity/oauth2/token?api-version=2018-02-01&resource=%s%s",
        without_slash(arena, base_url), text_url_encode(arena, source->login.audience), which);
    return true;
}

static bool check_tenant(struct arena *arena, const char *tenant, struct error *err)
{
    for (const char *c = tenant; c && *c; c++)
        if (!isalnum((unsigned char)*c) && (c == tenant || !strchr(".-_", *c)))
            return error_set(err, ERROR_INVALID,
                             "AZURE_TENANT_ID, tenantId or networkResourceTenantID: %s is not a "
                             "tenant's id or domain",
                             text_quote(arena, tenant));
    return true;
}

static bool set_entra_url(struct arena *arena, struct azure_credential_source *source,
                          struct error *err)
{
    const struct azure_login *login = &source->login;
    const char *missing = NULL;
    if (!login->tenant_id)
        missing = "AZURE_TENANT_ID, or tenantId";
    else if (!login->client_id)
        missing = "AZURE_CLIENT_ID, or aadClientId";
    else if (source->kind == AZURE_CREDENTIAL_WORKLOAD_IDENTITY && !login->federated_token_file)
        missing = "AZURE_FEDERATED_TOKEN_FILE, or aadFederatedTokenFile";
    else if (source->kind == AZURE_CREDENTIAL_SECRET && !login->client_secret)
        missing = "AZURE_CLIENT_SECRET, or aadClientSecret";
    else if (source->kind == AZURE_CREDENTIAL_CERTIFICATE && !login->certificate_path)
        missing = "AZURE_CLIENT_CERTIFICATE_PATH, or aadClientCertPath";
    if (missing)
        return error_set(err, ERROR_INVALID, "cannot log in to Azure: set %s in azure.json",
                         missing);

    const char *host = without_slash(arena, login->login_host ? login->login_host : "");
    const char *base_url = text_has(host, "://") ? host : arena_printf(arena, "https://%s", host);
    source->url = arena_printf(arena, "%s/%s/oauth2/v2.0/token", base_url, login->tenant_id);
    return url_check_endpoint(base_url, err) || error_wrap(err, "AZURE_AUTHORITY_HOST");
}

bool azure_choose_credential_source(struct arena *arena, const struct azure_login *configured,
                                    struct azure_credential_source *source, struct error *err)
{
    *source = (struct azure_credential_source){.login = apply_environment(arena, configured)};
    if (!choose_kind(arena, source, err))
        return false;
    if (source->kind == AZURE_CREDENTIAL_MANAGED_IDENTITY)
        return set_imds_url(arena, source, err);
    return check_tenant(arena, source->login.tenant_id, err) &&
           (source->kind == AZURE_CREDENTIAL_CLI || set_entra_url(arena, source, err));
}
