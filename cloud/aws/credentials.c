#include "credentials.h"

#include <string.h>

#include "../fetcher.h"
#include "credentials_plan.h"
#include "credentials_text.h"
#include "lbdrift/file.h"
#include "xml.h"

enum {
    STS_SECONDS = 10,
    CONTAINER_SECONDS = 5,
    INSTANCE_SECONDS = 1, /* on a laptop, or past the hop limit, nothing ever answers */
    REREAD_SECONDS = 60,
};

struct source {
    struct fetcher fetcher;
    struct aws_profile profile;
    struct aws_plan plan;
};

static const char *trimmed_variable(struct source *source, const char *name)
{
    const char *value = aws_setting(&source->profile, name, NULL);
    return value ? text_trim(source->fetcher.scratch, value) : NULL;
}

/* Trimmed, because a Secret that was made with `echo` ends in a newline. */
static void fetch_from_environment(struct source *source)
{
    fetcher_deliver(&source->fetcher,
                    &(struct credential){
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
    if (!aws_profile_reload(source->fetcher.scratch, &profile, &err)) {
        fetcher_fail(&source->fetcher, err, NULL);
        return;
    }
    struct credential credential = {
        .key_id = aws_setting(&profile, NULL, "aws_access_key_id"),
        .secret_key = aws_setting(&profile, NULL, "aws_secret_access_key"),
        .session_token = aws_setting(&profile, NULL, "aws_session_token"),
        .renew_after = REREAD_SECONDS,
    };
    if (credential.key_id && credential.secret_key)
        fetcher_deliver(&source->fetcher, &credential);
    else
        fetcher_fail(
            &source->fetcher,
            (struct error){.text = "aws_access_key_id or aws_secret_access_key is missing"}, NULL);
}

static void fetch_from_command(struct source *source)
{
    fetcher_run(&source->fetcher, source->plan.command);
}

static bool read_token(struct source *source)
{
    struct error err;
    source->fetcher.secret = source->plan.token;
    if (source->plan.token_file && !(source->fetcher.secret = file_read_token(
                                         source->fetcher.scratch, source->plan.token_file, &err))) {
        fetcher_fail(&source->fetcher, err, NULL);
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
    struct arena *scratch = source->fetcher.scratch;
    struct error err = reply->error;
    if (err.kind) {
        const struct xml *error = sts_error(scratch, reply);
        const char *code = xml_text(error, "Code"), *message = xml_text(error, "Message");
        error_wrap(&err, "role %s", text_quote(scratch, source->plan.role_arn));
        fetcher_fail(&source->fetcher, err,
                     code && message ? arena_printf(scratch, "%s: %s", code, message) : code);
    } else {
        fetcher_take(&source->fetcher, reply->body, reply->length);
    }
}

static void fetch_from_sts(struct source *source)
{
    struct arena *scratch = source->fetcher.scratch;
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
                             text_url_encode(scratch, source->fetcher.secret)),
        .content_type = "application/x-www-form-urlencoded",
        .timeout = STS_SECONDS,
    };
    fetcher_send(&source->fetcher, request, on_sts_reply);
}

static void on_json_reply(void *user, const struct http_reply *reply)
{
    struct source *source = user;
    if (!reply->error.kind) {
        fetcher_take(&source->fetcher, reply->body, reply->length);
        return;
    }
    /* The Pod Identity agent explains a refusal in plain text. */
    bool explained = reply->status / 100 == 4 && !strpbrk(reply->body, "<{");
    fetcher_fail(&source->fetcher, reply->error,
                 explained ? text_trim(source->fetcher.scratch, reply->body) : NULL);
}

static void fetch_from_container(struct source *source)
{
    if (!read_token(source))
        return;
    struct http_request request = {
        .url = source->plan.url,
        .operation = "get credentials",
        .timeout = CONTAINER_SECONDS,
    };
    if (source->fetcher.secret)
        strings_add(
            source->fetcher.scratch, &request.headers,
            arena_printf(source->fetcher.scratch, "Authorization: %s", source->fetcher.secret));
    fetcher_send(&source->fetcher, request, on_json_reply);
}

/* The first call of a fetch asks for the session token that the others show. */
static void ask_instance(struct source *source, const char *path, http_done_fn *done)
{
    struct arena *scratch = source->fetcher.scratch;
    struct http_request request = {
        .method = source->fetcher.secret ? "GET" : "PUT",
        .url = arena_printf(scratch, "%s/%s", source->plan.url, path),
        .operation = "instance metadata",
        .timeout = INSTANCE_SECONDS,
        .attempts = 2,
    };
    strings_add(scratch, &request.headers,
                source->fetcher.secret
                    ? arena_printf(scratch, "x-aws-ec2-metadata-token: %s", source->fetcher.secret)
                    : "x-aws-ec2-metadata-token-ttl-seconds: 21600");
    fetcher_send(&source->fetcher, request, done);
}

/* NULL once the fetch has been failed. */
static const char *instance_word(struct source *source, const struct http_reply *reply)
{
    const char *word = text_trim(source->fetcher.scratch, reply->body);
    if (reply->error.kind == ERROR_NOT_FOUND && source->fetcher.secret)
        fetcher_fail(&source->fetcher, (struct error){.text = "the instance has no role"}, NULL);
    else if (reply->error.kind)
        fetcher_fail(&source->fetcher, reply->error, NULL);
    else if (!*word || !http_fits_header(word) || strpbrk(word, " <"))
        fetcher_fail(&source->fetcher,
                     (struct error){.text = "instance metadata sent a reply of another shape"},
                     NULL);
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
        ask_instance(source,
                     arena_printf(source->fetcher.scratch, ROLES_PATH "%s",
                                  strpbrk(role, "/?#%")
                                      ? text_url_encode(source->fetcher.scratch, role)
                                      : role),
                     on_json_reply);
}

static void on_instance_token(void *user, const struct http_reply *reply)
{
    struct source *source = user;
    source->fetcher.secret = instance_word(source, reply);
    if (source->fetcher.secret)
        ask_instance(source, ROLES_PATH, on_instance_role);
}

static void fetch_from_instance(struct source *source)
{
    ask_instance(source, "api/token", on_instance_token);
}

static void fetch(void *owner)
{
    static void (*const fetchers[])(struct source *) = {
        [AWS_FROM_ENVIRONMENT] = fetch_from_environment,
        [AWS_FROM_PROFILE_KEYS] = fetch_from_profile,
        [AWS_FROM_COMMAND] = fetch_from_command,
        [AWS_FROM_WEB_IDENTITY] = fetch_from_sts,
        [AWS_FROM_CONTAINER] = fetch_from_container,
        [AWS_FROM_INSTANCE] = fetch_from_instance,
    };
    struct source *source = owner;
    fetchers[source->plan.source](source);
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
    bool by_sts = source->plan.source == AWS_FROM_WEB_IDENTITY;
    if (by_sts)
        options = (struct http_client_options){.classify = judge_sts};
    aws_profile_http_options(&source->profile, &options);
    source->fetcher = (struct fetcher){
        .arena = arena,
        .label = source->plan.label,
        .owner = source,
        .start = fetch,
        .parse = by_sts ? aws_keys_from_xml : aws_keys_from_json,
    };
    return fetcher_identity(&source->fetcher, loop, &options);
}
