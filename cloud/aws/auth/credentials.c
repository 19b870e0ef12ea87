#include "aws/auth/credentials.h"

#include <string.h>

#include "aws/api/xml.h"
#include "aws/auth/reply.h"
#include "aws/auth/sources.h"
#include "fetcher.h"
#include "lbdrift/file.h"

enum {
    STS_SECONDS = 10,
    CONTAINER_SECONDS = 5,
    INSTANCE_SECONDS = 1, /* short, as nothing answers on a laptop or past the hop limit */
    REREAD_SECONDS = 60,
};

struct fetch_state {
    struct fetcher fetcher;
    struct aws_profile profile;
    struct aws_source source;
};

static const char *trimmed_variable(struct fetch_state *state, const char *name)
{
    const char *value = aws_setting(&state->profile, name, NULL);
    return value ? text_trim(state->fetcher.scratch, value) : NULL;
}

/* Trimmed, because a Secret that was made with `echo` ends in a newline. */
static void fetch_from_environment(struct fetch_state *state)
{
    fetcher_deliver(&state->fetcher,
                    &(struct credential){
                        .key_id = trimmed_variable(state, "AWS_ACCESS_KEY_ID"),
                        .secret_key = trimmed_variable(state, "AWS_SECRET_ACCESS_KEY"),
                        .session_token = trimmed_variable(state, "AWS_SESSION_TOKEN"),
                    });
}

/* Login tools rewrite the file with new temporary keys. */
static void fetch_from_profile(struct fetch_state *state)
{
    struct aws_profile profile = state->profile;
    struct error err;
    if (!aws_profile_reload(state->fetcher.scratch, &profile, &err)) {
        fetcher_fail(&state->fetcher, err, NULL);
        return;
    }
    struct credential credential = {
        .key_id = aws_setting(&profile, NULL, "aws_access_key_id"),
        .secret_key = aws_setting(&profile, NULL, "aws_secret_access_key"),
        .session_token = aws_setting(&profile, NULL, "aws_session_token"),
        .renew_after = REREAD_SECONDS,
    };
    if (credential.key_id && credential.secret_key)
        fetcher_deliver(&state->fetcher, &credential);
    else
        fetcher_fail(
            &state->fetcher,
            (struct error){.text = "aws_access_key_id or aws_secret_access_key is missing"}, NULL);
}

static void fetch_from_command(struct fetch_state *state)
{
    fetcher_run(&state->fetcher, state->source.command);
}

static bool read_token(struct fetch_state *state)
{
    struct error err;
    state->fetcher.secret = state->source.token;
    if (state->source.token_file &&
        !(state->fetcher.secret =
              file_read_token(state->fetcher.scratch, state->source.token_file, &err))) {
        fetcher_fail(&state->fetcher, err, NULL);
        return false;
    }
    return true;
}

static const struct xml *sts_error(struct arena *arena, const struct http_reply *reply)
{
    struct error ignored;
    return xml_at(xml_parse(arena, reply->body, reply->length, NULL, NULL, &ignored), "Error");
}

/* STS reports transient failures with HTTP 400, which would not be retried otherwise. */
static void classify_sts(const char *operation, struct http_reply *reply)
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
    struct fetch_state *state = user;
    struct arena *scratch = state->fetcher.scratch;
    struct error err = reply->error;
    if (err.kind) {
        const struct xml *error = sts_error(scratch, reply);
        const char *code = xml_text(error, "Code"), *message = xml_text(error, "Message");
        error_wrap(&err, "role %s", text_quote(scratch, state->source.role_arn));
        fetcher_fail(&state->fetcher, err,
                     code && message ? arena_printf(scratch, "%s: %s", code, message) : code);
    } else {
        fetcher_take(&state->fetcher, reply->body, reply->length);
    }
}

static void fetch_from_sts(struct fetch_state *state)
{
    struct arena *scratch = state->fetcher.scratch;
    if (!read_token(state))
        return;
    struct http_request request = {
        .method = "POST",
        .url = state->source.url,
        .operation = "sts:AssumeRoleWithWebIdentity",
        .body = arena_printf(scratch,
                             "Action=AssumeRoleWithWebIdentity&Version=2011-06-15"
                             "&RoleArn=%s&RoleSessionName=%s&WebIdentityToken=%s",
                             text_url_encode(scratch, state->source.role_arn),
                             text_url_encode(scratch, state->source.session_name),
                             text_url_encode(scratch, state->fetcher.secret)),
        .content_type = "application/x-www-form-urlencoded",
        .timeout = STS_SECONDS,
    };
    fetcher_send(&state->fetcher, request, on_sts_reply);
}

static void on_json_reply(void *user, const struct http_reply *reply)
{
    struct fetch_state *state = user;
    if (!reply->error.kind) {
        fetcher_take(&state->fetcher, reply->body, reply->length);
        return;
    }
    /* The Pod Identity agent explains a refusal in plain text. */
    bool explained = reply->status / 100 == 4 && !strpbrk(reply->body, "<{");
    fetcher_fail(&state->fetcher, reply->error,
                 explained ? text_trim(state->fetcher.scratch, reply->body) : NULL);
}

static void fetch_from_container(struct fetch_state *state)
{
    if (!read_token(state))
        return;
    struct http_request request = {
        .url = state->source.url,
        .operation = "get credentials",
        .timeout = CONTAINER_SECONDS,
    };
    if (state->fetcher.secret)
        strings_add(
            state->fetcher.scratch, &request.headers,
            arena_printf(state->fetcher.scratch, "Authorization: %s", state->fetcher.secret));
    fetcher_send(&state->fetcher, request, on_json_reply);
}

/* The first request of a fetch gets the session token, and the later ones send it. */
static void request_metadata(struct fetch_state *state, const char *path, http_done_fn *done)
{
    struct arena *scratch = state->fetcher.scratch;
    struct http_request request = {
        .method = state->fetcher.secret ? "GET" : "PUT",
        .url = arena_printf(scratch, "%s/%s", state->source.url, path),
        .operation = "instance metadata",
        .timeout = INSTANCE_SECONDS,
        .attempts = 2,
    };
    strings_add(scratch, &request.headers,
                state->fetcher.secret
                    ? arena_printf(scratch, "x-aws-ec2-metadata-token: %s", state->fetcher.secret)
                    : "x-aws-ec2-metadata-token-ttl-seconds: 21600");
    fetcher_send(&state->fetcher, request, done);
}

/* Returns the token or role name in the reply. Otherwise fails the fetch and returns NULL. */
static const char *metadata_value(struct fetch_state *state, const struct http_reply *reply)
{
    const char *word = text_trim(state->fetcher.scratch, reply->body);
    if (reply->error.kind == ERROR_NOT_FOUND && state->fetcher.secret)
        fetcher_fail(&state->fetcher, (struct error){.text = "the instance has no role"}, NULL);
    else if (reply->error.kind)
        fetcher_fail(&state->fetcher, reply->error, NULL);
    else if (!*word || !http_fits_header(word) || strpbrk(word, " <"))
        fetcher_fail(&state->fetcher,
                     (struct error){.text = "instance metadata sent a reply of another shape"},
                     NULL);
    else
        return word;
    return NULL;
}

#define ROLES_PATH "meta-data/iam/security-credentials/"

static void on_instance_role(void *user, const struct http_reply *reply)
{
    struct fetch_state *state = user;
    const char *role = metadata_value(state, reply);
    if (role)
        request_metadata(state,
                         arena_printf(state->fetcher.scratch, ROLES_PATH "%s",
                                      strpbrk(role, "/?#%")
                                          ? text_url_encode(state->fetcher.scratch, role)
                                          : role),
                         on_json_reply);
}

static void on_instance_token(void *user, const struct http_reply *reply)
{
    struct fetch_state *state = user;
    state->fetcher.secret = metadata_value(state, reply);
    if (state->fetcher.secret)
        request_metadata(state, ROLES_PATH, on_instance_role);
}

static void fetch_from_instance(struct fetch_state *state)
{
    request_metadata(state, "api/token", on_instance_token);
}

static void fetch(void *owner)
{
    static void (*const fetchers[])(struct fetch_state *) = {
        [AWS_FROM_ENVIRONMENT] = fetch_from_environment,
        [AWS_FROM_PROFILE_KEYS] = fetch_from_profile,
        [AWS_FROM_COMMAND] = fetch_from_command,
        [AWS_FROM_WEB_IDENTITY] = fetch_from_sts,
        [AWS_FROM_CONTAINER] = fetch_from_container,
        [AWS_FROM_INSTANCE] = fetch_from_instance,
    };
    struct fetch_state *state = owner;
    fetchers[state->source.kind](state);
}

struct identity *aws_identity_new(struct loop *loop, const struct cloud_hints *hints,
                                  const char *region, struct error *err)
{
    struct arena *arena = arena_new();
    struct fetch_state *state = ARENA_NEW(arena, struct fetch_state);
    if (!aws_profile_load(arena, hints, &state->profile, err) ||
        !aws_choose_source(arena, &state->profile, region, &state->source, err)) {
        arena_free(arena);
        return NULL;
    }

    struct http_client_options options = {.proxy_url = ""};
    bool by_sts = state->source.kind == AWS_FROM_WEB_IDENTITY;
    if (by_sts)
        options = (struct http_client_options){.classify = classify_sts};
    aws_profile_http_options(&state->profile, &options);
    state->fetcher = (struct fetcher){
        .arena = arena,
        .label = state->source.label,
        .owner = state,
        .start = fetch,
        .parse = by_sts ? aws_keys_from_xml : aws_keys_from_json,
    };
    return fetcher_identity(&state->fetcher, loop, &options);
}
