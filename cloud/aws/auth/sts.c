#include "aws/auth/sts.h"

#include <string.h>

#include "aws/auth/reply.h"
#include "fetcher.h"

enum { ACCOUNT_DIGITS = 12, STS_SECONDS = 5 };

static struct http_request signed_request(struct arena *arena, const struct api *api,
                                          const char *action, const char *parameters)
{
    return (struct http_request){
        .method = "POST",
        .url = api->endpoints[AWS_STS],
        .operation = arena_printf(arena, "sts:%s", action),
        .body = arena_printf(arena, "Action=%s&Version=2011-06-15%s", action, parameters),
        .content_type = "application/x-www-form-urlencoded; charset=utf-8",
        .sigv4 = arena_printf(arena, "aws:amz:%s:sts", api->region),
        .timeout = STS_SECONDS,
    };
}

void aws_ask_account(const struct api *api, struct http_group *group, http_done_fn *done,
                     void *user)
{
    struct arena *arena = arena_new();
    struct http_request request = signed_request(arena, api, "GetCallerIdentity", "");

    /* A private cluster may have no route to STS. */
    request.attempts = 2;
    request.optional = true;
    http_send(api->client, group, &request, done, user);
    arena_free(arena);
}

static const char *account_at(struct arena *arena, const char *text)
{
    return text && strspn(text, "0123456789") == ACCOUNT_DIGITS
               ? arena_strndup(arena, text, ACCOUNT_DIGITS)
               : NULL;
}

const char *aws_account_in_reply(struct arena *arena, const struct http_reply *reply,
                                 struct error *err)
{
    *err = reply->error;
    if (err->kind != ERROR_NONE)
        return NULL;

    const struct xml *root =
        xml_parse(arena, reply->body, reply->length, "GetCallerIdentityResponse", NULL, err);
    const char *account = account_at(arena, xml_text(root, "GetCallerIdentityResult/Account"));

    if (!account)
        error_set(err, ERROR_MALFORMED, "sts:GetCallerIdentity: the reply names no account");
    return account;
}

/* "arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE" */
const char *aws_account_in_arn(struct arena *arena, const char *arn)
{
    const char *field = text_starts(arn, "arn:") ? arn : NULL;

    for (unsigned i = 0; i < 4 && field; i++) {
        field = strchr(field, ':');
        field = field ? field + 1 : NULL;
    }
    return account_at(arena, field);
}

struct role {
    struct fetcher fetcher;
    struct http_request request;
};

static void on_assumed(void *user, const struct http_reply *reply)
{
    struct role *role = user;

    if (reply->error.kind != ERROR_NONE)
        fetcher_fail(&role->fetcher, reply->error, NULL);
    else
        fetcher_take(&role->fetcher, reply->body, reply->length);
}

static void assume(void *owner)
{
    struct role *role = owner;

    fetcher_send(&role->fetcher, role->request, on_assumed);
}

struct identity *aws_role_identity_new(struct loop *loop, const struct api *api,
                                       const char *role_arn, struct http_client_options options)
{
    struct arena *arena = arena_new();
    struct role *role = ARENA_NEW(arena, struct role);

    role->request = signed_request(arena, api, "AssumeRole",
                                   arena_printf(arena, "&RoleArn=%s&RoleSessionName=lbdrift",
                                                text_url_encode(arena, role_arn)));
    role->fetcher = (struct fetcher){
        .arena = arena,
        .label = arena_printf(arena, "the cloud config's RoleARN %s", text_quote(arena, role_arn)),
        .owner = role,
        .start = assume,
        .parse = aws_role_keys_from_xml,
    };
    options.rate_limiter = NULL;
    options.call_stats = NULL;
    return fetcher_identity(&role->fetcher, loop, &options);
}
