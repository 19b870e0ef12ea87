#include "aws/auth/ini.h"
#include "lbdrift/memory.h"
#include "unit.h"

static struct ini parse(const char *text, enum ini_dialect dialect)
{
    struct ini ini;
    struct error err;
    assert_true(ini_parse(scratch, text, dialect, &ini, &err));
    return ini;
}

TEST(an_aws_file_reads_the_same_however_it_was_saved)
{
    const char *files[] = {
        "[profile a]\nregion = eu-west-1\n",
        "# mine\r\n[ profile   a ] ; work\r\n\r\nREGION=eu-west-1  # Ireland\r\n",
        "[profile a]\n  output = json\n  region: eu-west-1",
        "[profile a]\nregion = old\nregion = eu-west-1\ns3 =\n  region = nested\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_string_equal(ini_get(parse(files[i], INI_AWS), "profile a", "region"), "eu-west-1");
}

TEST(an_aws_value_keeps_its_quotes_and_signs)
{
    struct ini ini = parse("[a]\nkey = x#y;z==\nrun = \"my tool\" ' #1'\n", INI_AWS);
    assert_string_equal(ini_get(ini, "a", "key"), "x#y;z==");
    assert_string_equal(ini_get(ini, "a", "run"), "\"my tool\" ' #1'");
    assert_null(ini_get(ini, "b", "key"));
}

TEST(the_controllers_config_has_quotes_comments_and_bare_keys)
{
    struct ini ini = parse("[Global]\n  A = \" x;\\\"y \" ; why\nB=plain#why\n    Flag ; a=b\nC =\n"
                           "[ServiceOverride \"1\"]\nA = other\n",
                           INI_GCFG);
    assert_string_equal(ini_get(ini, "global", "a"), " x;\"y ");
    assert_string_equal(ini_get(ini, "global", "b"), "plain");
    assert_string_equal(ini_get(ini, "global", "flag"), "true");
    assert_string_equal(ini_get(ini, "global", "c"), "");
}

TEST(an_error_gives_the_line_and_not_its_text)
{
    static const struct {
        enum ini_dialect dialect;
        const char *text;
    } cases[] = {{INI_AWS, "[a]\nhunter2\n"},
                 {INI_AWS, "\nkey = hunter2\n"},
                 {INI_AWS, "[a]\n[hunter2\n"},
                 {INI_GCFG, "[a]\nkey = \"hunter2\n"},
                 {INI_GCFG, "[a]\n\"key\": \"hunter2\"\n"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ini ini;
        struct error err;
        assert_false(ini_parse(scratch, cases[i].text, cases[i].dialect, &ini, &err));
        assert_mentions(err.text, "line 2:");
        assert_false(text_has(err.text, "hunter2"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(an_aws_file_reads_the_same_however_it_was_saved),
        UNIT(an_aws_value_keeps_its_quotes_and_signs),
        UNIT(the_controllers_config_has_quotes_comments_and_bare_keys),
        UNIT(an_error_gives_the_line_and_not_its_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
