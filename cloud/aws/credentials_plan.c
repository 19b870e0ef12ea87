#include "credentials_plan.h"

#include <string.h>

#include "credentials_text.h"
#include "endpoint.h"
#include "lbdrift/memory.h"

#define ADVICE "set AWS_PROFILE or AWS_ACCESS_KEY_ID, or give the Pod a role"

struct planner {
    struct arena *arena;
    const struct aws_profile *profile;
    const char *region;
    struct aws_plan *plan;
    struct error *err;
};

static const char *variable(const struct planner *planner, const char *name)
{
    return aws_setting(planner->profile, name, NULL);
}

static const char *key(const struct planner *planner, const char *name)
{
    return aws_setting(planner->profile, NULL, name);
}

static bool plan_environment(const struct planner *planner)
{
    *planner->plan = (struct aws_plan){AWS_FROM_ENVIRONMENT, "AWS credentials in the environment"};
    return variable(planner, "AWS_SECRET_ACCESS_KEY") ||
           error_set(planner->err, ERROR_INVALID,
                     "AWS_ACCESS_KEY_ID is set, but AWS_SECRET_ACCESS_KEY is not");
}

static bool plan_profile(const struct planner *planner, enum aws_source source)
{
    *planner->plan =
        (struct aws_plan){source, arena_printf(planner->arena, "AWS profile %s",
                                               text_quote(planner->arena, planner->profile->name))};
    return true;
}

static bool plan_aws_cli(const struct planner *planner)
{
    const char *words[] = {"aws",     "configure", "export-credentials",  "--format",
                           "process", "--profile", planner->profile->name};
    plan_profile(planner, AWS_FROM_COMMAND);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        strings_add(planner->arena, &planner->plan->command, words[i]);
    return true;
}

static bool plan_process(const struct planner *planner)
{
    plan_profile(planner, AWS_FROM_COMMAND);
    return aws_split_command(planner->arena, key(planner, "credential_process"),
                             &planner->plan->command, planner->err) ||
           error_wrap(planner->err, "%s: credential_process", planner->plan->label);
}

static bool plan_web_identity(const struct planner *planner, const char *token_file)
{
    const struct aws_profile *profile = planner->profile;
    const char *session_name = aws_setting(profile, "AWS_ROLE_SESSION_NAME", "role_session_name");
    *planner->plan = (struct aws_plan){
        .source = AWS_FROM_WEB_IDENTITY,
        .label = "AWS web identity",
        .url = aws_endpoint(planner->arena, profile, AWS_STS, planner->region, planner->err),
        .token_file = token_file,
        .role_arn = aws_setting(profile, "AWS_ROLE_ARN", "role_arn"),
        .session_name = session_name ? session_name : "lbdrift",
    };
    if (!planner->plan->role_arn)
        return error_set(planner->err, ERROR_INVALID,
                         "a web identity token file is set, but AWS_ROLE_ARN is not");
    return planner->plan->url;
}

static bool is_container_agent(const char *host)
{
    return text_is(host, "169.254.170.2") || text_is(host, "169.254.170.23") ||
           text_is(host, "[fd00:ec2::23]");
}

static bool plan_container(const struct planner *planner)
{
    const char *path = variable(planner, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *url =
        path ? arena_printf(planner->arena, "http://169.254.170.2/%s", path + strspn(path, "/"))
             : variable(planner, "AWS_CONTAINER_CREDENTIALS_FULL_URI");
    *planner->plan = (struct aws_plan){
        .source = AWS_FROM_CONTAINER,
        .label = "EKS Pod Identity",
        .url = url,
        .token_file = variable(planner, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
        .token = variable(planner, "AWS_CONTAINER_AUTHORIZATION_TOKEN"),
    };
    if (!http_fits_header(planner->plan->token))
        return error_set(planner->err, ERROR_INVALID,
                         "AWS_CONTAINER_AUTHORIZATION_TOKEN holds a line break or control byte");
    return is_container_agent(url_host(planner->arena, url)) ||
           url_check_endpoint(url, planner->err) ||
           error_wrap(planner->err, "AWS_CONTAINER_CREDENTIALS_FULL_URI");
}

static bool plan_instance(const struct planner *planner)
{
    const struct aws_profile *profile = planner->profile;
    if (aws_setting_is_true(profile, "AWS_EC2_METADATA_DISABLED", NULL))
        return error_set(planner->err, ERROR_CREDENTIAL, "no AWS credentials: " ADVICE);

    const char *url =
        aws_setting(profile, "AWS_EC2_METADATA_SERVICE_ENDPOINT", "ec2_metadata_service_endpoint");
    const char *mode = aws_setting(profile, "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
                                   "ec2_metadata_service_endpoint_mode");
    if (!url)
        url = text_is_nocase(mode, "IPv6") ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
    *planner->plan = (struct aws_plan){
        .source = AWS_FROM_INSTANCE,
        .label = "no AWS credentials (" ADVICE ")",
        .url = arena_printf(planner->arena, "%s%slatest", url, text_ends(url, "/") ? "" : "/"),
    };
    return url_host(planner->arena, url) ||
           error_set(planner->err, ERROR_INVALID,
                     "AWS_EC2_METADATA_SERVICE_ENDPOINT is not a URL such as http://host");
}

bool aws_plan_credentials(struct arena *arena, const struct aws_profile *profile,
                          const char *region, struct aws_plan *plan, struct error *err)
{
    const struct planner *planner = &(struct planner){arena, profile, region, plan, err};
    const char *token_file =
        aws_setting(profile, "AWS_WEB_IDENTITY_TOKEN_FILE", "web_identity_token_file");

    if (variable(planner, "AWS_ACCESS_KEY_ID"))
        return plan_environment(planner);
    if (profile->named_by && !profile->found && !text_is(profile->name, "default"))
        return error_set(err, ERROR_INVALID,
                         "%s names the AWS profile %s, which is in neither AWS config file",
                         profile->named_by, text_quote(arena, profile->name));
    if (key(planner, "role_arn") && !key(planner, "web_identity_token_file"))
        return plan_aws_cli(planner);
    if (token_file)
        return plan_web_identity(planner, token_file);
    if (key(planner, "sso_role_name") || key(planner, "sso_account_id"))
        return plan_aws_cli(planner);
    if (profile->has_keys)
        return plan_profile(planner, AWS_FROM_PROFILE_KEYS);
    if (key(planner, "login_session"))
        return plan_aws_cli(planner);
    if (key(planner, "credential_process"))
        return plan_process(planner);
    if (key(planner, "aws_access_key_id"))
        return plan_profile(planner, AWS_FROM_PROFILE_KEYS);
    if (variable(planner, "AWS_CONTAINER_CREDENTIALS_FULL_URI") ||
        variable(planner, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"))
        return plan_container(planner);
    return plan_instance(planner);
}
