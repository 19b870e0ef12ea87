#include "credentials.h"

#include <string.h>

#include "credentials_plan.h"
#include "credentials_text.h"
#include "lbdrift/file.h"
#include "lbdrift/json.h"
#include "xml.h"

enum {
    MOST_REPLY_BYTES = 1 << 20,
    COMMAND_SECONDS = 50,
    STS_SECONDS = 10,
    CONTAINER_SECONDS = 5,
    INSTANCE_SECONDS = 1, /* on a laptop, or past the hop limit, nothing ever answers */
    REREAD_SECONDS = 60,
};

struct source {
    struct arena *arena;
    struct loop *loop;
    struct aws_profile profile;
    struct aws_plan plan;
    struct identity *identity;
    struct http_client *client;
    struct http_group *group;
    struct process *process;
    struct arena *scratch; /* of one fetch */
    const char *token;     /* that this fetch has shown */
};

static void end_fetch(struct source *source)
{
    arena_free(source->scratch);
    source->scratch = NULL;
    source->token = NULL;
}

static void deliver(struct source *source, const struct credential *credential)
{
    identity_deliver(source->identity, credential);
    end_fetch(source);
}

static void fail(struct source *source, struct error err)
{
    error_wrap(&err, "%s", source->plan.label);
    identity_fail(source->identity, &err);
    end_fetch(source);
}

/* What the server said, unless it repeats our token. */
static void fail_with_reason(struct source *source, struct error err, const char *reason)
{
    struct error told = err;
    if (!text_empty(reason) && !(source->token && text_has(reason, source->token)))
        error_set(&told, err.kind, "%s: %s", err.text,
                  text_printable(source->scratch, reason, 240));
    fail(source, told);
}

static void take_json(struct source *source, const char *text, size_t length)
{
    struct credential credential;
    struct error err;
    if (aws_keys_from_json(source->scratch, text, length, &credential, &err)) {
        deliver(source, &credential);
    } else {
        error_wrap(&err, "the credentials cannot be read");
        fail(source, err);
    }
}

static const char *trimmed_variable(struct source *source, const char *name)
{
    const char *value = aws_setting(&source->profile, name, NULL);
    return value ? text_trim(source->scratch, value) : NULL;
}

/* Trimmed, because a Secret that was made with `echo` ends in a newline. */
static void fetch_from_environment(struct source *source)
{
    deliver(source, &(struct credential){
                        .key_id = trimmed_variable(source, "AWS_ACCESS_KEY_ID"),
                        .secret_key = trimmed_variable(source, "AWS_SECRET_ACCESS_KEY"),
                        .session_token = trimmed_variable(source, "AWS_SESSION_TOKEN"),
                    });
}

/* Login tools rewrite the file with new temporary keys. */
static void fetch_from_profile(struct source *source)
{
    struct aws_profile profile = source->profile;
    struct error err;
    if (!aws_profile_reload(source->scratch, &profile, &err)) {
        fail(source, err);
        return;
    }
    struct credential credential = {
        .key_id = aws_setting(&profile, NULL, "aws_access_key_id"),
        .secret_key = aws_setting(&profile, NULL, "aws_secret_access_key"),
        .session_token = aws_setting(&profile, NULL, "aws_session_token"),
        .renew_after = REREAD_SECONDS,
    };
    if (credential.key_id && credential.secret_key)
        deliver(source, &credential);
    else
        fail(source,
             (struct error){.text = "aws_access_key_id or aws_secret_access_key is missing"});
}

static void on_command_done(void *user, const char *output, const struct error *err)
{
    struct source *source = user;
    source->process = NULL;
    if (output)
        take_json(source, output, strlen(output));
    else
        fail(source, *err);
}

static void fetch_from_command(struct source *source)
{
    source->process = process_start(source->loop, source->plan.command, (struct pairs){0},
                                    COMMAND_SECONDS, on_command_done, source);
}

static bool read_token(struct source *source)
{
    struct error err;
    source->token = source->plan.token;
    if (source->plan.token_file &&
        !(source->token = file_read_token(source->scratch, source->plan.token_file, &err))) {
        fail(source, err);
        return false;
    }
    return true;
}

static const struct xml *sts_error(struct arena *arena, const struct http_reply *reply)
{
    struct error ignored;
    return xml_at(xml_parse(arena, reply->body, reply->length, NULL, NULL, &ignored), "Error");
}

/* STS reports passing trouble with HTTP 400. */
static void judge_sts(const char *operation, struct http_reply *reply)
{
    (void)operation;
    struct arena *arena = arena_new();
    const char *code = xml_text(sts_error(arena, reply), "Code");
    if (text_starts(code, "Throttling") || text_is(code, "IDPCommunicationError"))
        reply->error.kind = ERROR_UNAVAILABLE;
    arena_free(arena);
}

static void on_sts_reply(void *user, const struct http_reply *reply)
{
    struct source *source = user;
    struct arena *scratch = source->scratch;
    struct credential credential;
    struct error err = reply->error;
    if (err.kind) {
        const struct xml *error = sts_error(scratch, reply);
        const char *code = xml_text(error, "Code"), *message = xml_text(error, "Message");
        error_wrap(&err, "role %s", text_quote(scratch, source->plan.role_arn));
        fail_with_reason(source, err,
                         code && message ? arena_printf(scratch, "%s: %s", code, message) : code);
    } else if (aws_keys_from_xml(scratch, reply->body, reply->length, &credential, &err)) {
        deliver(source, &credential);
    } else {
        error_wrap(&err, "the reply of STS cannot be read");
        fail(source, err);
    }
}

static void fetch_from_sts(struct source *source)
{
    struct arena *scratch = source->scratch;
    if (!read_token(source))
        return;
    struct http_request request = {
        .method = "POST",
        .url = source->plan.url,
        .operation = "sts:AssumeRoleWithWebIdentity",
        .body = arena_printf(scratch,
                             "Action=AssumeRoleWithWebIdentity&Version=2011-06-15"
                             "&RoleArn=%s&RoleSessionName=%s&WebIdentityToken=%s",
                             text_url_encode(scratch, source->plan.role_arn),
                             text_url_encode(scratch, source->plan.session_name),
                             text_url_encode(scratch, source->token)),
        .content_type = "application/x-www-form-urlencoded",
        .timeout = STS_SECONDS,
        .most_bytes = MOST_REPLY_BYTES,
    };
    http_send(source->client, source->group, &request, on_sts_reply, source);
}

static void on_json_reply(void *user, const struct http_reply *reply)
{
    struct source *source = user;
    if (!reply->error.kind) {
        take_json(source, reply->body, reply->length);
        return;
    }
    /* The Pod Identity agent explains a refusal in plain text. */
    bool explained = reply->status / 100 == 4 && !strpbrk(reply->body, "<{");
    fail_with_reason(source, reply->error,
                     explained ? text_trim(source->scratch, reply->body) : NULL);
}

static void fetch_from_container(struct source *source)
{
    if (!read_token(source))
        return;
    struct http_request request = {
        .url = source->plan.url,
        .operation = "get credentials",
        .timeout = CONTAINER_SECONDS,
        .most_bytes = MOST_REPLY_BYTES,
    };
    if (source->token)
        strings_add(source->scratch, &request.headers,
                    arena_printf(source->scratch, "Authorization: %s", source->token));
    http_send(source->client, source->group, &request, on_json_reply, source);
}

/* The first call of a fetch asks for the session token that the others show. */
static void ask_instance(struct source *source, const char *path, http_done_fn *done)
{
    struct arena *scratch = source->scratch;
    struct http_request request = {
        .method = source->token ? "GET" : "PUT",
        .url = arena_printf(scratch, "%s/%s", source->plan.url, path),
        .operation = "instance metadata",
        .timeout = INSTANCE_SECONDS,
        .most_bytes = MOST_REPLY_BYTES,
        .attempts = 2,
    };
    strings_add(scratch, &request.headers,
                source->token ? arena_printf(scratch, "x-aws-ec2-metadata-token: %s", source->token)
                              : "x-aws-ec2-metadata-token-ttl-seconds: 21600");
    http_send(source->client, source->group, &request, done, source);
}

/* NULL once the fetch has been failed. */
static const char *instance_word(struct source *source, const struct http_reply *reply)
{
    const char *word = text_trim(source->scratch, reply->body);
    if (reply->error.kind == ERROR_NOT_FOUND && source->token)
        fail(source, (struct error){.text = "the instance has no role"});
    else if (reply->error.kind)
        fail(source, reply->error);
    else if (!*word || !http_fits_header(word) || strpbrk(word, " <"))
        fail(source, (struct error){.text = "instance metadata sent a reply of another shape"});
    else
        return word;
    return NULL;
}

#define ROLES_PATH "meta-data/iam/security-credentials/"

static void on_instance_role(void *user, const struct http_reply *reply)
{
    struct source *source = user;
    const char *role = instance_word(source, reply);
    if (role)
        ask_instance(
            source,
            arena_printf(source->scratch, ROLES_PATH "%s",
                         strpbrk(role, "/?#%") ? text_url_encode(source->scratch, role) : role),
            on_json_reply);
}

static void on_instance_token(void *user, const struct http_reply *reply)
{
    struct source *source = user;
    source->token = instance_word(source, reply);
    if (source->token)
        ask_instance(source, ROLES_PATH, on_instance_role);
}

static void fetch_from_instance(struct source *source)
{
    ask_instance(source, "api/token", on_instance_token);
}

static void fetch(void *state, struct identity *identity)
{
    static void (*const fetchers[])(struct source *) = {
        [AWS_FROM_ENVIRONMENT] = fetch_from_environment,
        [AWS_FROM_PROFILE_KEYS] = fetch_from_profile,
        [AWS_FROM_COMMAND] = fetch_from_command,
        [AWS_FROM_WEB_IDENTITY] = fetch_from_sts,
        [AWS_FROM_CONTAINER] = fetch_from_container,
        [AWS_FROM_INSTANCE] = fetch_from_instance,
    };
    struct source *source = state;
    source->identity = identity;
    source->scratch = arena_new();
    fetchers[source->plan.source](source);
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

struct identity *aws_identity_new(struct loop *loop, const struct cloud_hints *hints,
                                  const char *region, struct error *err)
{
    struct arena *arena = arena_new();
    struct source *source = ARENA_NEW(arena, struct source);
    if (!aws_profile_load(arena, hints, &source->profile, err) ||
        !aws_plan_credentials(arena, &source->profile, region, &source->plan, err)) {
        arena_free(arena);
        return NULL;
    }

    struct http_client_options options = {.proxy_url = ""};
    if (source->plan.source == AWS_FROM_WEB_IDENTITY)
        options = (struct http_client_options){.judge = judge_sts};
    aws_profile_http_options(&source->profile, &options);
    source->arena = arena;
    source->loop = loop;
    source->client = http_client_new(loop, &options);
    source->group = http_group_new(loop, HTTP_URGENT);
    static const struct identity_source methods = {fetch, free_source};
    return identity_new(loop, &methods, source);
}
