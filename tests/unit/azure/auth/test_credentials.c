/* Only plans are made here: nothing is called. */
#include <string.h>
#include <time.h>

#include "azure/auth/reply.h"
#include "azure/auth/sources.h"
#include "environment.h"
#include "unit.h"

static struct error err;

/* NULL if there is none. */
static const struct azure_plan *plan(const char *environment, struct azure_login login)
{
    struct azure_plan *made = ARENA_NEW(scratch, struct azure_plan);
    environment_become(arena_printf(
        scratch, "AZURE_POD_IDENTITY_AUTHORITY_HOST=http://127.0.0.1:1/ %s", environment));
    return azure_plan_login(scratch, &login, made, &err) ? made : NULL;
}

static const struct azure_login application = {
    .login_host = "login.invalid", .tenant_id = "t", .client_id = "c", .client_secret = "s"};

TEST(flows_go_in_the_controllers_order)
{
    struct azure_login login = application;
    login.certificate_path = "/cert";
    assert_int_equal(plan("", login)->flow, AZURE_BY_SECRET);
    assert_int_equal(plan("AZURE_CLIENT_CERTIFICATE_PATH=/c", login)->flow, AZURE_BY_CERTIFICATE);
    assert_string_equal(plan("AZURE_CLIENT_SECRET=new", login)->login.client_secret, "new");

    login.use_managed_identity = true;
    const char *others = "AZURE_CLIENT_ID=c AZURE_CLIENT_SECRET=x AZURE_CLIENT_CERTIFICATE_PATH=/c";
    assert_int_equal(plan(others, login)->flow, AZURE_BY_MANAGED_IDENTITY);
    assert_false(text_has(plan(others, login)->url, "client_id"));
    assert_int_equal(plan("AZURE_CLIENT_SECRET=x AZURE_FEDERATED_TOKEN_FILE=/t", login)->flow,
                     AZURE_BY_WORKLOAD_IDENTITY);

    login.use_workload_identity = true;
    login.federated_token_file = "/t";
    assert_int_equal(plan(others, login)->flow, AZURE_BY_WORKLOAD_IDENTITY);
}

TEST(a_laptop_can_pass_over_the_identity_of_a_nodes_file)
{
    struct azure_login login = application;
    login.use_managed_identity = true;
    assert_int_equal(plan("AZURE_TOKEN_CREDENTIALS=AzureCLICredential", login)->flow, AZURE_BY_CLI);
    assert_int_equal(
        plan("AZURE_TOKEN_CREDENTIALS=EnvironmentCredential AZURE_CLIENT_SECRET=x", login)->flow,
        AZURE_BY_SECRET);
}

TEST(the_networks_tenant_beats_the_clusters)
{
    struct azure_login login = application;
    login.network_tenant_id = "network";
    assert_string_equal(plan("AZURE_TENANT_ID=u", login)->url,
                        "https://login.invalid/network/oauth2/v2.0/token");
}

TEST(the_login_host_is_the_clouds_unless_the_environment_replaces_it)
{
    assert_string_equal(plan("", application)->url, "https://login.invalid/t/oauth2/v2.0/token");
    assert_string_equal(
        plan("AZURE_AUTHORITY_HOST=https://other.invalid/ AZURE_TENANT_ID=u", application)->url,
        "https://other.invalid/u/oauth2/v2.0/token");
}

TEST(a_wrong_or_missing_setting_is_named)
{
    assert_null(plan("AZURE_AUTHORITY_HOST=http://other.invalid", application));
    assert_mentions(err.text, "AZURE_AUTHORITY_HOST: plain http");
    assert_null(plan("AZURE_TENANT_ID=../x", application));
    assert_mentions(err.text, "AZURE_TENANT_ID");
    assert_null(plan("AZURE_CLIENT_SECRET=s AZURE_TENANT_ID=t", (struct azure_login){0}));
    assert_mentions(err.text, "set AZURE_CLIENT_ID");
    assert_null(plan("", (struct azure_login){.client_secret = ""}));
    assert_mentions(err.text, "az login");
    assert_null(plan("KUBERNETES_SERVICE_HOST=x", (struct azure_login){0}));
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

TEST(a_refusal_loses_its_trace)
{
    const char *json =
        "{\"error\":\"x\",\"error_description\":\"AADSTS1: No. Trace ID: 1\\r\\nMore\"}";
    assert_string_equal(azure_token_refusal(scratch, json, strlen(json)), "AADSTS1: No.");
    assert_null(azure_token_refusal(scratch, "<html>", 6));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(flows_go_in_the_controllers_order),
        UNIT(a_laptop_can_pass_over_the_identity_of_a_nodes_file),
        UNIT(the_networks_tenant_beats_the_clusters),
        UNIT(the_login_host_is_the_clouds_unless_the_environment_replaces_it),
        UNIT(a_wrong_or_missing_setting_is_named),
        UNIT(every_form_of_expiry_is_read),
        UNIT(a_refusal_loses_its_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
