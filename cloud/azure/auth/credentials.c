#include "azure/auth/credentials.h"

#include "azure/auth/certificate.h"
#include "azure/auth/reply.h"
#include "azure/auth/sources.h"
#include "fetcher.h"
#include "lbdrift/clock.h"
#include "lbdrift/file.h"

enum { REQUEST_SECONDS = 10 };

static const char *const labels[] = {
    [AZURE_BY_WORKLOAD_IDENTITY] = "Azure workload identity",
    [AZURE_BY_MANAGED_IDENTITY] = "Azure managed identity",
    [AZURE_BY_SECRET] = "Azure client secret",
    [AZURE_BY_CERTIFICATE] = "Azure client certificate",
    [AZURE_BY_CLI] = "Azure CLI",
};

struct source {
    struct fetcher fetcher;
    struct azure_plan plan;
};

static bool parse_token(struct arena *arena, const char *text, size_t length,
                        struct credential *credential, struct error *err)
{
    return azure_token_parse(arena, text, length, clock_wall(), credential, err);
}

static void on_reply(void *user, const struct http_reply *reply)
{
    struct source *source = user;
    struct fetcher *fetcher = &source->fetcher;
    if (reply->status == 0 && source->plan.flow == AZURE_BY_MANAGED_IDENTITY)
        fetcher_fail(fetcher, reply->error,
                     "outside Azure, set AZURE_TOKEN_CREDENTIALS to AzureCLICredential or "
                     "EnvironmentCredential");
    else if (reply->error.kind)
        fetcher_fail(fetcher, reply->error,
                     azure_token_refusal(fetcher->scratch, reply->body, reply->length));
    else
        fetcher_take(fetcher, reply->body, reply->length);
}

static void ask(struct source *source, struct http_request request)
{
    request.url = source->plan.url;
    request.operation = "get a token";
    request.timeout = REQUEST_SECONDS;
    fetcher_send(&source->fetcher, request, on_reply);
}

static const char *make_proof(struct source *source, struct error *err)
{
    const struct azure_plan *plan = &source->plan;
    if (plan->flow == AZURE_BY_WORKLOAD_IDENTITY)
        return file_read_token(source->fetcher.scratch, plan->login.federated_token_file, err);
    if (plan->flow == AZURE_BY_CERTIFICATE)
        return azure_certificate_assertion(source->fetcher.scratch, &plan->login, plan->url, err);
    return plan->login.client_secret;
}

static void fetch_from_entra(struct source *source)
{
    struct arena *scratch = source->fetcher.scratch;
    const struct azure_login *login = &source->plan.login;
    struct error err = {0};
    source->fetcher.secret = make_proof(source, &err);
    if (!source->fetcher.secret) {
        fetcher_fail(&source->fetcher, err, NULL);
        return;
    }
    const char *field = source->plan.flow == AZURE_BY_SECRET
                            ? "client_secret"
                            : "client_assertion_type=urn%3Aietf%3Aparams%3Aoauth%3A"
                              "client-assertion-type%3Ajwt-bearer&client_assertion";
    const char *scope = arena_printf(scratch, "%s/.default", login->audience);
    const char *form =
        arena_printf(scratch, "grant_type=client_credentials&client_id=%s&scope=%s&%s=%s",
                     text_url_encode(scratch, login->client_id), text_url_encode(scratch, scope),
                     field, text_url_encode(scratch, source->fetcher.secret));
    ask(source, (struct http_request){
                    .method = "POST",
                    .body = form,
                    .content_type = "application/x-www-form-urlencoded",
                });
}

/* It answers so while it starts or is updated. */
static void judge_managed_identity(const char *operation, struct http_reply *reply)
{
    (void)operation;
    if (reply->status == 404 || reply->status == 410)
        reply->error.kind = ERROR_UNAVAILABLE;
}

static void fetch_from_managed_identity(struct source *source)
{
    struct http_request request = {0};
    strings_add(source->fetcher.scratch, &request.headers, "Metadata: true");
    ask(source, request);
}

static void fetch_from_cli(struct source *source)
{
    struct arena *scratch = source->fetcher.scratch;
    const struct azure_login *login = &source->plan.login;
    struct strings words =
        text_split(scratch, "az account get-access-token -o json --resource", " ");
    strings_add(scratch, &words, login->audience);
    if (login->tenant_id) {
        strings_add(scratch, &words, "--tenant");
        strings_add(scratch, &words, login->tenant_id);
    }
    fetcher_run(&source->fetcher, words);
}

static void fetch(void *owner)
{
    struct source *source = owner;
    if (source->plan.flow == AZURE_BY_CLI)
        fetch_from_cli(source);
    else if (source->plan.flow == AZURE_BY_MANAGED_IDENTITY)
        fetch_from_managed_identity(source);
    else
        fetch_from_entra(source);
}

struct identity *azure_identity_new(struct loop *loop, const struct azure_login *login,
                                    struct error *err)
{
    struct arena *arena = arena_new();
    struct source *source = ARENA_NEW(arena, struct source);
    if (!azure_plan_login(arena, login, &source->plan, err)) {
        arena_free(arena);
        return NULL;
    }

    struct http_client_options options = {0};
    if (source->plan.flow == AZURE_BY_MANAGED_IDENTITY)
        options = (struct http_client_options){.proxy_url = "", .classify = judge_managed_identity};
    source->fetcher = (struct fetcher){
        .arena = arena,
        .label = labels[source->plan.flow],
        .owner = source,
        .start = fetch,
        .parse = parse_token,
    };
    return fetcher_identity(&source->fetcher, loop, &options);
}
