/* These tests only choose a credential source and parse replies. They make no calls. */
#include <string.h>
#include <time.h>

#include "azure/auth/reply.h"
#include "azure/auth/sources.h"
#include "environment.h"
#include "unit.h"

static struct error err;

/* NULL if no source is configured, or its settings are wrong. */
static const struct azure_credential_source *source_for(const char *environment,
                                                        struct azure_login login)
{
    struct azure_credential_source *source = ARENA_NEW(scratch, struct azure_credential_source);
    environment_become(arena_printf(
        scratch, "AZURE_POD_IDENTITY_AUTHORITY_HOST=http://127.0.0.1:1/ %s", environment));
    return azure_choose_credential_source(scratch, &login, source, &err) ? source : NULL;
}

static const struct azure_login application = {
    .login_host = "login.invalid", .tenant_id = "t", .client_id = "c", .client_secret = "s"};

TEST(sources_are_tried_in_the_controllers_order)
{
    struct azure_login login = application;
    login.certificate_path = "/cert";
    assert_int_equal(source_for("", login)->kind, AZURE_CREDENTIAL_SECRET);
    assert_int_equal(source_for("AZURE_CLIENT_CERTIFICATE_PATH=/c", login)->kind,
                     AZURE_CREDENTIAL_CERTIFICATE);
    assert_string_equal(source_for("AZURE_CLIENT_SECRET=new", login)->login.client_secret, "new");

    login.use_managed_identity = true;
    const char *others = "AZURE_CLIENT_ID=c AZURE_CLIENT_SECRET=x AZURE_CLIENT_CERTIFICATE_PATH=/c";
    assert_int_equal(source_for(others, login)->kind, AZURE_CREDENTIAL_MANAGED_IDENTITY);
    assert_false(text_has(source_for(others, login)->url, "client_id"));
    assert_int_equal(source_for("AZURE_CLIENT_SECRET=x AZURE_FEDERATED_TOKEN_FILE=/t", login)->kind,
                     AZURE_CREDENTIAL_WORKLOAD_IDENTITY);

    login.use_workload_identity = true;
    login.federated_token_file = "/t";
    assert_int_equal(source_for(others, login)->kind, AZURE_CREDENTIAL_WORKLOAD_IDENTITY);
}

TEST(the_environment_can_override_the_identity_in_azure_json)
{
    struct azure_login login = application;
    login.use_managed_identity = true;
    assert_int_equal(source_for("AZURE_TOKEN_CREDENTIALS=AzureCLICredential", login)->kind,
                     AZURE_CREDENTIAL_CLI);
    assert_int_equal(
        source_for("AZURE_TOKEN_CREDENTIALS=EnvironmentCredential AZURE_CLIENT_SECRET=x", login)
            ->kind,
        AZURE_CREDENTIAL_SECRET);
}

TEST(the_network_tenant_overrides_the_cluster_tenant)
{
    struct azure_login login = application;
    login.network_tenant_id = "network";
    assert_string_equal(source_for("AZURE_TENANT_ID=u", login)->url,
                        "https://login.invalid/network/oauth2/v2.0/token");
}

TEST(the_login_host_is_the_clouds_unless_the_environment_replaces_it)
{
    assert_string_equal(source_for("", application)->url,
                        "https://login.invalid/t/oauth2/v2.0/token");
    assert_string_equal(
        source_for("AZURE_AUTHORITY_HOST=https://other.invalid/ AZURE_TENANT_ID=u", application)
            ->url,
        "https://other.invalid/u/oauth2/v2.0/token");
}

TEST(a_wrong_or_missing_setting_is_named)
{
    assert_null(source_for("AZURE_AUTHORITY_HOST=http://other.invalid", application));
    assert_mentions(err.text, "AZURE_AUTHORITY_HOST: plain http");
    assert_null(source_for("AZURE_TENANT_ID=../x", application));
    assert_mentions(err.text, "AZURE_TENANT_ID");
    assert_null(source_for("AZURE_CLIENT_SECRET=s AZURE_TENANT_ID=t", (struct azure_login){0}));
    assert_mentions(err.text, "set AZURE_CLIENT_ID");
    assert_null(source_for("", (struct azure_login){.client_secret = ""}));
    assert_mentions(err.text, "az login");
    assert_null(source_for("KUBERNETES_SERVICE_HOST=x", (struct azure_login){0}));
    assert_mentions(err.text, "workload identity");
}

static long expiry(const char *json)
{
    struct credential credential;
    assert_true(azure_token_parse(scratch, json, strlen(json), 1000, &credential, &err));
    assert_string_equal(credential.bearer, "t");
    return (long)credential.expires_at;
}

TEST(every_form_of_expiry_is_read)
{
    environment_become("TZ=EAST-2");
    tzset();
    assert_int_equal(expiry("{\"access_token\":\"t\",\"expires_in\":60}"), 1060);
    assert_int_equal(expiry("{\"access_token\":\"t\",\"expires_in\":\"60\",\"expires_on\":5}"),
                     1060);
    assert_int_equal(expiry("{\"accessToken\":\"t\",\"expires_on\":1800000000}"), 1800000000);
    assert_int_equal(expiry("{\"accessToken\":\"t\",\"expiresOn\":\"1970-01-01 03:00:00.000\"}"),
                     3600);
    assert_int_equal(expiry("{\"accessToken\":\"t\"}"), 1300);
}

TEST(a_token_error_is_shown_without_its_trace_id)
{
    const char *json =
        "{\"error\":\"x\",\"error_description\":\"AADSTS1: No. Trace ID: 1\\r\\nMore\"}";
    assert_string_equal(azure_token_error(scratch, json, strlen(json)), "AADSTS1: No.");
    assert_null(azure_token_error(scratch, "<html>", 6));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(sources_are_tried_in_the_controllers_order),
        UNIT(the_environment_can_override_the_identity_in_azure_json),
        UNIT(the_network_tenant_overrides_the_cluster_tenant),
        UNIT(the_login_host_is_the_clouds_unless_the_environment_replaces_it),
        UNIT(a_wrong_or_missing_setting_is_named),
        UNIT(every_form_of_expiry_is_read),
        UNIT(a_token_error_is_shown_without_its_trace_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
