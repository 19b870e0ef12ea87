#include "kube/client.h"

#include <stdlib.h>

#include "kube/login.h"
#include "kube/reply.h"
#include "kube/transport.h"
#include "lbdrift/memory.h"

#define ACCEPT_METADATA(kind)                                                                      \
    "Accept: application/json;as=" kind ";g=meta.k8s.io;v=v1,application/json"

enum {
    /* A server that has never answered is probably the wrong one, so lbdrift gives up on it
     * sooner. */
    FIRST_TIMEOUT = 10,
    FIRST_ATTEMPTS = 2,
    TIMEOUT = 20,
    ATTEMPTS = 3,
    MOST_LINE_BYTES = 4 << 20,
};

struct kube {
    struct arena *arena;
    struct loop *loop;
    const struct access *access;
    struct identity *identity;
    struct http_client *client;
    bool has_answered;
};

static bool credential_is_usable(const struct access *access, struct error *err)
{
    struct arena *arena = arena_new();
    struct credential credential;
    bool usable = login_read_files(arena, access, &credential, err);

    arena_free(arena);
    return usable;
}

struct kube *kube_open(struct loop *loop, const char *kubeconfig, const char *context,
                       struct call_stats *call_stats, struct error *err)
{
    struct arena *arena = arena_new();
    const struct access *access = access_find(arena, kubeconfig, context, err);

    if (!access || !credential_is_usable(access, err)) {
        arena_free(arena);
        return NULL;
    }
    struct kube *kube = ARENA_NEW(arena, struct kube);
    *kube = (struct kube){
        .arena = arena, .loop = loop, .access = access, .identity = login_identity(loop, access)};
    kube->client = http_client_new(loop, &(struct http_client_options){
                                             .ca_file = access->authority.file,
                                             .ca_pem = access->authority.text,
                                             .ca_rotates = access->authority.file != NULL,
                                             .insecure = access->insecure,
                                             .tls_server_name = access->tls_server_name,
                                             .proxy_url = access->proxy_url,
                                             .identity = kube->identity,
                                             .call_stats = call_stats,
                                             .classify = reply_classify,
                                         });
    return kube;
}

void kube_close(struct kube *kube)
{
    if (!kube)
        return;
    http_client_free(kube->client);
    identity_free(kube->identity);
    arena_free(kube->arena);
}

struct loop *kube_loop(const struct kube *kube)
{
    return kube->loop;
}

const char *kube_context(const struct kube *kube)
{
    return kube_access(kube)->context_name;
}

const char *kube_namespace(const struct kube *kube)
{
    return kube->access->namespace;
}

const struct access *kube_access(const struct kube *kube)
{
    return kube->access;
}

/* A request under way. One of `done` and `object_done` is set. */
struct call {
    struct kube *kube;
    void (*on_line)(void *user, const char *line, size_t length);
    http_done_fn *done;
    kube_done_fn *object_done;
    void *user;
    char *operation;
};

static void call_free(void *user)
{
    struct call *call = user;

    free(call->operation);
    free(call);
}

static void pass_line(void *user, const char *line, size_t length)
{
    const struct call *call = user;

    call->on_line(call->user, line, length);
}

static void pass_object(const struct call *call, const struct http_reply *reply)
{
    struct error err = reply->error;
    cJSON *object = NULL;

    if (err.kind == ERROR_NONE && !(object = reply_object(reply->body, reply->length, &err)))
        error_wrap(&err, "%s", call->operation);
    call->object_done(call->user, object, object ? NULL : &err);
    cJSON_Delete(object);
}

static void call_ended(void *user, const struct http_reply *original)
{
    const struct call *call = user;
    const struct access *access = call->kube->access;
    struct http_reply reply = *original;

    if (reply.status != 0)
        call->kube->has_answered = true;
    if (reply.status == 401)
        error_set(&reply.error, ERROR_CREDENTIAL,
                  "%s: the API server at %s refused the credential (HTTP 401)", access->user_origin,
                  access->server);
    else if (reply.status == 0 && reply.error.kind != ERROR_CREDENTIAL)
        error_wrap(&reply.error, "the API server at %s", access->server);
    if (call->done)
        call->done(call->user, &reply);
    else
        pass_object(call, &reply);
}

static const char *accept_header(const struct kube_request *request)
{
    if (!request->metadata_only)
        return "Accept: application/json";
    return text_starts(request->operation, "list ") ? ACCEPT_METADATA("PartialObjectMetadataList")
                                                    : ACCEPT_METADATA("PartialObjectMetadata");
}

static void start_call(struct http_group *group, const struct kube_request *request,
                       const char *query, struct call call)
{
    const struct kube *kube = call.kube;
    const char *accept = accept_header(request);
    struct buffer url = {0};

    buffer_printf(&url, "%s%s", kube->access->server, request->path);
    if (query)
        buffer_printf(&url, "%c%s", text_has(request->path, "?") ? '&' : '?', query);
    struct http_request http = {
        .method = request->method,
        .url = url.bytes,
        .operation = request->operation,
        .headers = {.items = &accept, .count = 1, .capacity = 1},
        .body = request->body,
        .timeout = kube->has_answered ? TIMEOUT : FIRST_TIMEOUT,
        .attempts = kube->has_answered ? ATTEMPTS : FIRST_ATTEMPTS,
        .release = call_free,
    };
    if (request->body)
        http.content_type =
            text_is(request->method, "PATCH") ? "application/merge-patch+json" : "application/json";
    if (request->single_attempt_timeout > 0) {
        http.timeout = request->single_attempt_timeout;
        http.attempts = 1;
    }
    if (call.on_line) {
        http.on_line = pass_line;
        http.most_bytes = MOST_LINE_BYTES;
    }
    struct call *kept = memory_alloc(sizeof *kept);
    *kept = call;
    kept->operation = memory_strdup(request->operation);
    http_send(kube->client, group, &http, call_ended, kept);
    buffer_free(&url);
}

void kube_send(struct kube *kube, struct http_group *group, const struct kube_request *request,
               kube_done_fn *done, void *user)
{
    start_call(group, request, NULL,
               (struct call){.kube = kube, .object_done = done, .user = user});
}

void kube_exchange(struct kube *kube, struct http_group *group,
                   const struct kube_exchange *exchange)
{
    start_call(group, &exchange->request, exchange->query,
               (struct call){.kube = kube,
                             .on_line = exchange->on_line,
                             .done = exchange->done,
                             .user = exchange->user});
}
