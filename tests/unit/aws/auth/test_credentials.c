/* These tests only choose a source of credentials, and make no calls. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "aws/auth/reply.h"
#include "aws/auth/sources.h"
#include "environment.h"
#include "lbdrift/memory.h"
#include "unit.h"

#define KEYS " AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY=b"
#define IRSA " AWS_ROLE_ARN=arn AWS_WEB_IDENTITY_TOKEN_FILE=/token"
#define POD " AWS_CONTAINER_CREDENTIALS_FULL_URI=http://127.0.0.1:1/v1/credentials"
#define FILE_KEYS "[default]\naws_access_key_id=a\naws_secret_access_key=b\n"
#define PROCESS "[default]\ncredential_process=tool\n"

static struct error err;

static void close_file(void *file)
{
    fclose(file);
}

static const char *file_with(const char *text)
{
    FILE *file = fdopen(memfd_create("ini", 0), "w");
    arena_on_free(scratch, close_file, file);
    fputs(text, file);
    fflush(file);
    return arena_printf(scratch, "/proc/self/fd/%d", fileno(file));
}

static struct aws_profile load(const char *environment, const char *config, const char *credentials,
                               const char *plugin)
{
    struct aws_profile profile;
    struct cloud_hints hints = {.exec_words = text_split(scratch, plugin, " ")};
    environment_become(arena_printf(scratch,
                                    "AWS_EC2_METADATA_SERVICE_ENDPOINT=http://127.0.0.1:1 %s "
                                    "AWS_CONFIG_FILE=%s AWS_SHARED_CREDENTIALS_FILE=%s",
                                    environment, file_with(config), file_with(credentials)));
    assert_true(aws_profile_load(scratch, &hints, &profile, &err));
    return profile;
}

/* Returns NULL if the choice fails. */
static const struct aws_source *choose(const char *environment, const char *config,
                                       const char *credentials)
{
    struct aws_profile profile = load(environment, config, credentials, NULL);
    struct aws_source *source = ARENA_NEW(scratch, struct aws_source);
    return aws_choose_source(scratch, &profile, "eu-west-1", source, &err) ? source : NULL;
}

TEST(the_first_configured_source_wins)
{
    static const struct {
        const char *environment, *config, *credentials;
        enum aws_source_kind kind;
    } cases[] = {
        {KEYS IRSA POD " AWS_PROFILE=gone", PROCESS, FILE_KEYS, AWS_FROM_ENVIRONMENT},
        {IRSA POD, "[default]\nrole_arn=r\nsource_profile=s", FILE_KEYS, AWS_FROM_COMMAND},
        {IRSA POD, PROCESS, FILE_KEYS, AWS_FROM_WEB_IDENTITY},
        {"", "[default]\nrole_arn=r\nweb_identity_token_file=/t", "", AWS_FROM_WEB_IDENTITY},
        {POD, "[default]\nsso_role_name=r", FILE_KEYS, AWS_FROM_COMMAND},
        {POD, PROCESS, FILE_KEYS, AWS_FROM_PROFILE_KEYS},
        {POD, FILE_KEYS PROCESS, "", AWS_FROM_COMMAND},
        {POD, FILE_KEYS, "", AWS_FROM_PROFILE_KEYS},
        {POD " AWS_ACCESS_KEY_ID=", "[default]\nregion=r", "", AWS_FROM_CONTAINER},
        {"", "", "", AWS_FROM_INSTANCE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(choose(cases[i].environment, cases[i].config, cases[i].credentials)->kind,
                         cases[i].kind);
}

TEST(a_half_configured_source_is_an_error_and_not_passed_over)
{
    static const struct pair cases[] = {
        {"AWS_ACCESS_KEY_ID=a" POD, "AWS_SECRET_ACCESS_KEY is not"},
        {"AWS_WEB_IDENTITY_TOKEN_FILE=/t" POD, "AWS_ROLE_ARN is not"},
        {"AWS_PROFILE=gone" POD, "AWS_PROFILE names the AWS profile \"gone\""},
        {"AWS_CONTAINER_CREDENTIALS_FULL_URI=http://a.invalid/", "FULL_URI: plain http"},
        {"AWS_EC2_METADATA_DISABLED=true", "no AWS credentials"},
        {"AWS_EC2_METADATA_DISABLED=true KUBERNETES_SERVICE_HOST=a", "kubectl rollout restart"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(choose(cases[i].key, "", ""));
        assert_mentions(err.text, cases[i].value);
    }
}

static const char *region(const char *environment, const char *plugin)
{
    struct aws_profile profile = load(environment,
                                      "[default]\nregion=plain\n[profile a]\nregion=of-a\n"
                                      "[profile A]\nregion=of-A\n[profile \"b\"]\nregion=of-b\n",
                                      "", plugin);
    return aws_profile_region(&profile);
}

TEST(the_kubeconfigs_profile_is_only_a_default)
{
    assert_string_equal(region("", NULL), "plain");
    assert_string_equal(region("", "aws eks get-token --profile a"), "of-a");
    assert_string_equal(region("", "aws --profile=b eks get-token"), "of-b");
    assert_string_equal(region("AWS_PROFILE=A", "aws --profile b"), "of-A");
    assert_string_equal(region("AWS_DEFAULT_REGION=y", "aws --profile b"), "y");
    assert_string_equal(region("AWS_REGION=x AWS_DEFAULT_REGION=y", NULL), "x");
}

TEST(a_command_is_split_as_a_shell_would)
{
    struct strings words;
    assert_true(
        aws_split_command(scratch, " \"/a b/t\" x\\ y '\\$z' \"\\\"\\n\" '' a'b'c", &words, &err));
    assert_string_equal(strings_join(scratch, words, "|"), "/a b/t|x y|\\$z|\"\\n||abc");
    assert_false(aws_split_command(scratch, "tool 'open", &words, &err));
    assert_false(aws_split_command(scratch, "  ", &words, &err));
}

TEST(malformed_keys_are_refused_without_being_quoted)
{
    const char *texts[] = {
        "hunter2",
        "{\"SecretAccessKey\":\"hunter2\"}",
        "{\"Version\":2,\"AccessKeyId\":\"a\",\"SecretAccessKey\":\"hunter2\"}",
        "{\"AccessKeyId\":\"a\",\"SecretAccessKey\":\"b\",\"Expiration\":\"hunter2\"}",
        "<html>hunter2</html>",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct credential credential;
        assert_false(aws_keys_from_json(scratch, texts[i], strlen(texts[i]), &credential, &err));
        assert_false(text_has(err.text, "hunter2"));
        assert_false(aws_keys_from_xml(scratch, texts[i], strlen(texts[i]), &credential, &err));
        assert_false(text_has(err.text, "hunter2"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(the_first_configured_source_wins),
        UNIT(a_half_configured_source_is_an_error_and_not_passed_over),
        UNIT(the_kubeconfigs_profile_is_only_a_default),
        UNIT(a_command_is_split_as_a_shell_would),
        UNIT(malformed_keys_are_refused_without_being_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
