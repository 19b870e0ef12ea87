#include "credentials.h"

#include <string.h>

#include "credentials_certificate.h"
#include "credentials_plan.h"
#include "credentials_token.h"
#include "lbdrift/clock.h"
#include "lbdrift/file.h"
#include "lbdrift/http.h"

enum { MOST_REPLY_BYTES = 1 << 20, REQUEST_SECONDS = 10, CLI_SECONDS = 50 };

static const char *const labels[] = {
    [AZURE_BY_WORKLOAD_IDENTITY] = "Azure workload identity",
    [AZURE_BY_MANAGED_IDENTITY] = "Azure managed identity",
    [AZURE_BY_SECRET] = "Azure client secret",
    [AZURE_BY_CERTIFICATE] = "Azure client certificate",
    [AZURE_BY_CLI] = "Azure CLI",
};

struct source {
    struct arena *arena;
    struct loop *loop;
    struct azure_plan plan;
    struct identity *identity;
    struct http_client *client;
    struct http_group *group;
    struct process *process;
    struct arena *scratch; /* of one fetch */
    const char *proof;     /* the secret or assertion that this fetch has shown */
};

static void end_fetch(struct source *source)
{
    arena_free(source->scratch);
    source->scratch = NULL;
    source->proof = NULL;
}

static void fail(struct source *source, struct error err)
{
    error_wrap(&err, "%s", labels[source->plan.flow]);
    identity_fail(source->identity, &err);
    end_fetch(source);
}

static void take_token(struct source *source, const char *text, size_t length)
{
    struct credential credential;
    struct error err;
    if (azure_token_parse(source->scratch, text, length, clock_wall(), &credential, &err)) {
        identity_deliver(source->identity, &credential);
        end_fetch(source);
    } else {
        error_wrap(&err, "the answer cannot be read");
        fail(source, err);
    }
}

static bool repeats_proof(const struct source *source, const char *text)
{
    return source->proof && (text_has(text, source->proof) ||
                             text_has(text, text_url_encode(source->scratch, source->proof)));
}

static void on_reply(void *user, const struct http_reply *reply)
{
    struct source *source = user;
    struct error err = reply->error;
    if (!err.kind) {
        take_token(source, reply->body, reply->length);
        return;
    }
    const char *reason = azure_token_refusal(source->scratch, reply->body, reply->length);
    if (!text_empty(reason) && !repeats_proof(source, reason))
        error_set(&err, err.kind, "%s: %s", reply->error.text,
                  text_printable(source->scratch, reason, 320));
    fail(source, err);
}

static void ask(struct source *source, struct http_request request)
{
    request.url = source->plan.url;
    request.operation = "get a token";
    request.timeout = REQUEST_SECONDS;
    request.most_bytes = MOST_REPLY_BYTES;
    http_send(source->client, source->group, &request, on_reply, source);
}

static const char *make_proof(struct source *source, struct error *err)
{
    const struct azure_plan *plan = &source->plan;
    if (plan->flow == AZURE_BY_WORKLOAD_IDENTITY)
        return file_read_token(source->scratch, plan->login.federated_token_file, err);
    if (plan->flow == AZURE_BY_CERTIFICATE)
        return azure_certificate_assertion(source->scratch, &plan->login, plan->url, err);
    return plan->login.client_secret;
}

static void fetch_from_entra(struct source *source)
{
    struct arena *scratch = source->scratch;
    const struct azure_login *login = &source->plan.login;
    struct error err = {0};
    source->proof = make_proof(source, &err);
    if (!source->proof) {
        fail(source, err);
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
                     field, text_url_encode(scratch, source->proof));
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
    strings_add(source->scratch, &request.headers, "Metadata: true");
    ask(source, request);
}

static void on_cli_done(void *user, const char *output, const struct error *err)
{
    struct source *source = user;
    source->process = NULL;
    if (output)
        take_token(source, output, strlen(output));
    else
        fail(source, *err);
}

static void fetch_from_cli(struct source *source)
{
    struct arena *scratch = source->scratch;
    const struct azure_login *login = &source->plan.login;
    struct strings words =
        text_split(scratch, "az account get-access-token -o json --resource", " ");
    strings_add(scratch, &words, login->audience);
    if (login->tenant_id) {
        strings_add(scratch, &words, "--tenant");
        strings_add(scratch, &words, login->tenant_id);
    }
    source->process =
        process_start(source->loop, words, (struct pairs){0}, CLI_SECONDS, on_cli_done, source);
}

static void fetch(void *state, struct identity *identity)
{
    struct source *source = state;
    source->identity = identity;
    source->scratch = arena_new();
    if (source->plan.flow == AZURE_BY_CLI)
        fetch_from_cli(source);
    else if (source->plan.flow == AZURE_BY_MANAGED_IDENTITY)
        fetch_from_managed_identity(source);
    else
        fetch_from_entra(source);
}

static void free_source(void *state)
{
    struct source *source = state;
    process_cancel(source->process);
    http_group_free(source->group);
    http_client_free(source->client);
    arena_free(source->scratch);
    arena_free(source->arena);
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
        options = (struct http_client_options){.proxy_url = "", .judge = judge_managed_identity};
    source->arena = arena;
    source->loop = loop;
    source->client = http_client_new(loop, &options);
    source->group = http_group_new(loop, HTTP_URGENT);
    static const struct identity_source methods = {fetch, free_source};
    return identity_new(loop, &methods, source);
}
