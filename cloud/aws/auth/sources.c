#include "aws/auth/sources.h"

#include <string.h>

#include "aws/api/endpoint.h"
#include "lbdrift/memory.h"

static bool escapes(char quote, char next)
{
    return next && (!quote || (quote == '"' && (next == '"' || next == '\\')));
}

bool aws_split_command(struct arena *arena, const char *line, struct strings *words,
                       struct error *err)
{
    char *to = arena_alloc(arena, strlen(line) + 1);
    char quote = 0;
    *words = (struct strings){0};
    for (line += strspn(line, " \t"); *line; line += strspn(line, " \t")) {
        strings_add(arena, words, to);
        for (; *line && (quote || !strchr(" \t", *line)); line++) {
            if (*line == '\\' && escapes(quote, line[1]))
                *to++ = *++line;
            else if (*line == quote)
                quote = 0;
            else if (!quote && (*line == '"' || *line == '\''))
                quote = *line;
            else
                *to++ = *line;
        }
        *to++ = '\0';
    }
    if (quote)
        return error_set(err, ERROR_INVALID, "a quote is not closed");
    return words->count > 0 || error_set(err, ERROR_INVALID, "there is no command");
}

struct chooser {
    struct arena *arena;
    const struct aws_profile *profile;
    const char *region;
    struct aws_source *source;
    struct error *err;
};

static const char *variable(const struct chooser *chooser, const char *name)
{
    return aws_setting(chooser->profile, name, NULL);
}

static const char *key(const struct chooser *chooser, const char *name)
{
    return aws_setting(chooser->profile, NULL, name);
}

static bool use_environment(const struct chooser *chooser)
{
    *chooser->source =
        (struct aws_source){AWS_FROM_ENVIRONMENT, "AWS credentials in the environment"};
    return variable(chooser, "AWS_SECRET_ACCESS_KEY") ||
           error_set(chooser->err, ERROR_INVALID,
                     "AWS_ACCESS_KEY_ID is set, but AWS_SECRET_ACCESS_KEY is not");
}

static bool use_profile(const struct chooser *chooser, enum aws_source_kind kind)
{
    *chooser->source =
        (struct aws_source){kind, arena_printf(chooser->arena, "AWS profile %s",
                                               text_quote(chooser->arena, chooser->profile->name))};
    return true;
}

static bool use_aws_cli(const struct chooser *chooser)
{
    const char *words[] = {"aws",     "configure", "export-credentials",  "--format",
                           "process", "--profile", chooser->profile->name};
    use_profile(chooser, AWS_FROM_COMMAND);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        strings_add(chooser->arena, &chooser->source->command, words[i]);
    return true;
}

static bool use_process(const struct chooser *chooser)
{
    use_profile(chooser, AWS_FROM_COMMAND);
    return aws_split_command(chooser->arena, key(chooser, "credential_process"),
                             &chooser->source->command, chooser->err) ||
           error_wrap(chooser->err, "%s: credential_process", chooser->source->label);
}

static bool use_web_identity(const struct chooser *chooser, const char *token_file)
{
    const struct aws_profile *profile = chooser->profile;
    const char *session_name = aws_setting(profile, "AWS_ROLE_SESSION_NAME", "role_session_name");
    *chooser->source = (struct aws_source){
        .kind = AWS_FROM_WEB_IDENTITY,
        .label = "AWS web identity",
        .url = aws_endpoint(chooser->arena, profile, AWS_STS, chooser->region, chooser->err),
        .token_file = token_file,
        .role_arn = aws_setting(profile, "AWS_ROLE_ARN", "role_arn"),
        .session_name = session_name ? session_name : "lbdrift",
    };
    if (!chooser->source->role_arn)
        return error_set(chooser->err, ERROR_INVALID,
                         "a web identity token file is set, but AWS_ROLE_ARN is not");
    return chooser->source->url;
}

static bool is_container_agent(const char *host)
{
    return text_is(host, "169.254.170.2") || text_is(host, "169.254.170.23") ||
           text_is(host, "[fd00:ec2::23]");
}

static bool use_container(const struct chooser *chooser)
{
    const char *path = variable(chooser, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *url =
        path ? arena_printf(chooser->arena, "http://169.254.170.2/%s", path + strspn(path, "/"))
             : variable(chooser, "AWS_CONTAINER_CREDENTIALS_FULL_URI");
    *chooser->source = (struct aws_source){
        .kind = AWS_FROM_CONTAINER,
        .label = "EKS Pod Identity",
        .url = url,
        .token_file = variable(chooser, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
        .token = variable(chooser, "AWS_CONTAINER_AUTHORIZATION_TOKEN"),
    };
    if (!http_fits_header(chooser->source->token))
        return error_set(chooser->err, ERROR_INVALID,
                         "AWS_CONTAINER_AUTHORIZATION_TOKEN holds a line break or control byte");
    return is_container_agent(url_host(chooser->arena, url)) ||
           url_check_endpoint(url, chooser->err) ||
           error_wrap(chooser->err, "AWS_CONTAINER_CREDENTIALS_FULL_URI");
}

static bool use_instance(const struct chooser *chooser)
{
    const struct aws_profile *profile = chooser->profile;
    const char *advice = variable(chooser, "KUBERNETES_SERVICE_HOST")
                             ? "give the Pod a role; " AWS_RESTART_ADVICE
                             : "set AWS_PROFILE or AWS_ACCESS_KEY_ID, or give the Pod a role";
    if (aws_setting_is_true(profile, "AWS_EC2_METADATA_DISABLED", NULL))
        return error_set(chooser->err, ERROR_CREDENTIAL, "no AWS credentials: %s", advice);

    const char *url =
        aws_setting(profile, "AWS_EC2_METADATA_SERVICE_ENDPOINT", "ec2_metadata_service_endpoint");
    const char *mode = aws_setting(profile, "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
                                   "ec2_metadata_service_endpoint_mode");
    if (!url)
        url = text_is_nocase(mode, "IPv6") ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
    *chooser->source = (struct aws_source){
        .kind = AWS_FROM_INSTANCE,
        .label = arena_printf(chooser->arena, "no AWS credentials (%s)", advice),
        .url = arena_printf(chooser->arena, "%s%slatest", url, text_ends(url, "/") ? "" : "/"),
    };
    return url_host(chooser->arena, url) ||
           error_set(chooser->err, ERROR_INVALID,
                     "AWS_EC2_METADATA_SERVICE_ENDPOINT is not a URL such as http://host");
}

bool aws_choose_source(struct arena *arena, const struct aws_profile *profile, const char *region,
                       struct aws_source *source, struct error *err)
{
    const struct chooser *chooser = &(struct chooser){arena, profile, region, source, err};
    const char *token_file =
        aws_setting(profile, "AWS_WEB_IDENTITY_TOKEN_FILE", "web_identity_token_file");

    if (variable(chooser, "AWS_ACCESS_KEY_ID"))
        return use_environment(chooser);
    if (profile->named_by && !profile->found && !text_is(profile->name, "default"))
        return error_set(err, ERROR_INVALID,
                         "%s names the AWS profile %s, which is in neither AWS config file",
                         profile->named_by, text_quote(arena, profile->name));
    if (key(chooser, "role_arn") && !key(chooser, "web_identity_token_file"))
        return use_aws_cli(chooser);
    if (token_file)
        return use_web_identity(chooser, token_file);
    if (key(chooser, "sso_role_name") || key(chooser, "sso_account_id"))
        return use_aws_cli(chooser);
    if (profile->has_keys)
        return use_profile(chooser, AWS_FROM_PROFILE_KEYS);
    if (key(chooser, "login_session"))
        return use_aws_cli(chooser);
    if (key(chooser, "credential_process"))
        return use_process(chooser);
    if (key(chooser, "aws_access_key_id"))
        return use_profile(chooser, AWS_FROM_PROFILE_KEYS);
    if (variable(chooser, "AWS_CONTAINER_CREDENTIALS_FULL_URI") ||
        variable(chooser, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"))
        return use_container(chooser);
    return use_instance(chooser);
}
