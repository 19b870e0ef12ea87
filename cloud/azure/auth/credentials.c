#include "azure/auth/credentials.h"

#include "azure/auth/certificate.h"
#include "azure/auth/reply.h"
#include "azure/auth/sources.h"
#include "fetcher.h"
#include "lbdrift/clock.h"
#include "lbdrift/file.h"

enum { REQUEST_SECONDS = 10 };

static const char *const labels[] = {
    [AZURE_CREDENTIAL_WORKLOAD_IDENTITY] = "Azure workload identity",
    [AZURE_CREDENTIAL_MANAGED_IDENTITY] = "Azure managed identity",
    [AZURE_CREDENTIAL_SECRET] = "Azure client secret",
    [AZURE_CREDENTIAL_CERTIFICATE] = "Azure client certificate",
    [AZURE_CREDENTIAL_CLI] = "Azure CLI",
};

struct token_fetcher {
    struct fetcher fetcher;
    struct azure_credential_source source;
};

static bool parse_token(struct arena *arena, const char *text, size_t length,
                        struct credential *credential, struct error *err)
{
    return azure_token_parse(arena, text, length, clock_wall(), credential, err);
}

static void on_reply(void *user, const struct http_reply *reply)
{
    struct token_fetcher *self = user;
    struct fetcher *fetcher = &self->fetcher;
    if (reply->status == 0 && self->source.kind == AZURE_CREDENTIAL_MANAGED_IDENTITY)
        fetcher_fail(fetcher, reply->error,
                     "outside Azure, set AZURE_TOKEN_CREDENTIALS to AzureCLICredential or "
                     "EnvironmentCredential");
    else if (reply->error.kind)
        fetcher_fail(fetcher, reply->error,
                     azure_token_error(fetcher->scratch, reply->body, reply->length));
    else
        fetcher_take(fetcher, reply->body, reply->length);
}

static void request_token(struct token_fetcher *self, struct http_request request)
{
    request.url = self->source.url;
    request.operation = "get a token";
    request.timeout = REQUEST_SECONDS;
    fetcher_send(&self->fetcher, request, on_reply);
}

static const char *client_credential(struct token_fetcher *self, struct error *err)
{
    const struct azure_credential_source *source = &self->source;
    if (source->kind == AZURE_CREDENTIAL_WORKLOAD_IDENTITY)
        return file_read_token(self->fetcher.scratch, source->login.federated_token_file, err);
    if (source->kind == AZURE_CREDENTIAL_CERTIFICATE)
        return azure_certificate_assertion(self->fetcher.scratch, &source->login, source->url, err);
    return source->login.client_secret;
}

static void fetch_from_entra(struct token_fetcher *self)
{
    struct arena *scratch = self->fetcher.scratch;
    const struct azure_login *login = &self->source.login;
    struct error err = {0};
    self->fetcher.secret = client_credential(self, &err);
    if (!self->fetcher.secret) {
        fetcher_fail(&self->fetcher, err, NULL);
        return;
    }
    const char *field = self->source.kind == AZURE_CREDENTIAL_SECRET
                            ? "client_secret"
                            : "client_assertion_type=urn%3Aietf%3Aparams%3Aoauth%3A"
                              "client-assertion-type%3Ajwt-bearer&client_assertion";
    const char *scope = arena_printf(scratch, "%s/.default", login->audience);
    const char *form =
        arena_printf(scratch, "grant_type=client_credentials&client_id=%s&scope=%s&%s=%s",
                     text_url_encode(scratch, login->client_id), text_url_encode(scratch, scope),
                     field, text_url_encode(scratch, self->fetcher.secret));
    request_token(self, (struct http_request){
                            .method = "POST",
                            .body = form,
                            .content_type = "application/x-www-form-urlencoded",
                        });
}

/* IMDS answers 404 or 410 while it starts or is being updated, so those are worth a retry. */
static void classify_imds_reply(const char *operation, struct http_reply *reply)
{
    (void)operation;
    if (reply->status == 404 || reply->status == 410)
        reply->error.kind = ERROR_UNAVAILABLE;
}

static void fetch_from_managed_identity(struct token_fetcher *self)
{
    struct http_request request = {0};
    strings_add(self->fetcher.scratch, &request.headers, "Metadata: true");
    request_token(self, request);
}

static void fetch_from_cli(struct token_fetcher *self)
{
    struct arena *scratch = self->fetcher.scratch;
    const struct azure_login *login = &self->source.login;
    struct strings words =
        text_split(scratch, "az account get-access-token -o json --resource", " ");
    strings_add(scratch, &words, login->audience);
    /* az takes only one of the two. The subscription picks the account as well as the tenant. */
    if (login->subscription) {
        strings_add(scratch, &words, "--subscription");
        strings_add(scratch, &words, login->subscription);
    } else if (login->tenant_id) {
        strings_add(scratch, &words, "--tenant");
        strings_add(scratch, &words, login->tenant_id);
    }
    fetcher_run(&self->fetcher, words);
}

static void fetch(void *owner)
{
    struct token_fetcher *self = owner;
    if (self->source.kind == AZURE_CREDENTIAL_CLI)
        fetch_from_cli(self);
    else if (self->source.kind == AZURE_CREDENTIAL_MANAGED_IDENTITY)
        fetch_from_managed_identity(self);
    else
        fetch_from_entra(self);
}

struct identity *azure_identity_new(struct loop *loop, const struct azure_login *login,
                                    struct error *err)
{
    struct arena *arena = arena_new();
    struct token_fetcher *self = ARENA_NEW(arena, struct token_fetcher);
    if (!azure_choose_credential_source(arena, login, &self->source, err)) {
        arena_free(arena);
        return NULL;
    }

    struct http_client_options options = {0};
    if (self->source.kind == AZURE_CREDENTIAL_MANAGED_IDENTITY)
        options = (struct http_client_options){.proxy_url = "", .classify = classify_imds_reply};
    self->fetcher = (struct fetcher){
        .arena = arena,
        .label = labels[self->source.kind],
        .owner = self,
        .start = fetch,
        .parse = parse_token,
    };
    return fetcher_identity(&self->fetcher, loop, &options);
}
