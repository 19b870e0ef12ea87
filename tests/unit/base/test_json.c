#include "unit.h"

#include <string.h>

#include "lbdrift/json.h"

static cJSON *parse(const char *text)
{
    struct error err = {0};
    return json_parse(text, strlen(text), &err);
}

TEST(an_escaped_nul_does_not_end_a_string)
{
    cJSON *tree = parse("{\"a\": \"true\\u0000x\", \"b\": \"\\\\u0000\"}");
    assert_string_equal(json_string(tree, "a"), "true\ufffdx");
    assert_string_equal(json_string(tree, "b"), "\\u0000");
    cJSON_Delete(tree);
}

TEST(trailing_junk_and_cut_text_are_refused)
{
    assert_null(parse("{} <html>"));
    assert_null(parse("{\"a\": [1, 2"));
    assert_null(parse(""));
}

TEST(a_node_of_another_type_or_case_is_absent)
{
    cJSON *tree = parse("{\"spec\": {\"port\": \"80\", \"Name\": \"a\", \"n\": 1e300}}\n");
    assert_int_equal(json_long(tree, "spec.port", -1), -1);
    assert_int_equal(json_long(tree, "spec.n", -1), -1);
    assert_null(json_string(tree, "spec.name"));
    assert_null(json_at(tree, "spec.port.deeper"));
    cJSON_Delete(tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(an_escaped_nul_does_not_end_a_string),
        UNIT(trailing_junk_and_cut_text_are_refused),
        UNIT(a_node_of_another_type_or_case_is_absent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
