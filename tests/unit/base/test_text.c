#include "unit.h"

#include <string.h>

TEST(control_characters_and_bad_bytes_become_visible)
{
    assert_string_equal(text_printable(scratch, "a\nb\t\033[31m\x7f", 100),
                        "a\\nb\\t\\x1b[31m\\x7f");
    assert_string_equal(text_printable(scratch, "\xff\xc0\xaf\xed\xa0\x80", 100),
                        "\\xff\\xc0\\xaf\\xed\\xa0\\x80");
    assert_string_equal(text_printable(scratch, "\xc2\x9b\xe2\x80\xa8", 100), "\\u009b\\u2028");
    assert_string_equal(text_printable(scratch, "gr\u00fc\u00df", 100), "gr\u00fc\u00df");
    assert_string_equal(text_printable(scratch, NULL, 100), "");
}

TEST(a_long_text_is_cut_between_characters)
{
    assert_string_equal(text_printable(scratch, "abcdefgh", 8), "abcdefgh");
    assert_string_equal(text_printable(scratch, "abcdefghi", 8), "abcde...");
    assert_string_equal(text_printable(scratch, "abcd\u00fc\u00fc\u00fc", 8), "abcd...");
}

TEST(a_shell_word_stays_one_word)
{
    assert_string_equal(text_shell_word(scratch, "a.io/b=true"), "a.io/b=true");
    assert_string_equal(text_shell_word(scratch, "$(id); it's"), "'$(id); it'\\''s'");
    assert_string_equal(text_shell_word(scratch, ""), "''");
}

TEST(url_encoding_leaves_only_unreserved_characters)
{
    assert_string_equal(text_url_encode(scratch, "at+/2= ~\xc3\xbc"), "at%2B%2F2%3D%20~%C3%BC");
}

TEST(base64_takes_wrapped_lines_and_nothing_else)
{
    size_t length = 0;
    assert_string_equal(text_base64_decode(scratch, "aGVs\r\nbG8=\n", &length), "hello");
    assert_int_equal(length, 5);
    assert_string_equal(text_base64_decode(scratch, "aA==", &length), "h");
    assert_null(text_base64_decode(scratch, "aGVsb", &length));
    assert_null(text_base64_decode(scratch, "aA==aA==", &length));
    assert_null(text_base64_decode(scratch, "a*==", &length));
}

TEST(a_swap_of_neighbours_is_one_edit)
{
    assert_int_equal(text_distance("internal", "intrenal", 2), 1);
    assert_int_equal(text_distance("internal", "INTERAL", 2), 1);
    assert_int_equal(text_distance("internal", "external", 2), 2);
    assert_int_equal(text_distance("aws", "azure", 2), 3);
    assert_int_equal(text_distance("", "ab", 2), 2);
}

TEST(a_number_must_be_an_integer_with_nothing_around_it)
{
    long number = 0;
    assert_true(text_to_long("-42", &number));
    assert_int_equal(number, -42);
    const char *const wrong[] = {"", " 1", "1 ", "10s", "1.0", "99999999999999999999", NULL};
    for (const char *const *text = wrong; *text; text++)
        assert_false(text_to_long(*text, &number));
}

TEST(a_list_is_trimmed_and_has_no_empty_items)
{
    assert_string_equal(strings_join(scratch, text_split(scratch, " a, ,b c,,", ","), "|"),
                        "a|b c");
}

TEST(formatting_has_no_length_limit)
{
    struct buffer buffer = {0};
    buffer_printf(&buffer, "%5000d", 1);
    buffer_printf(&buffer, "%s", arena_printf(scratch, "%5000d", 2));
    assert_int_equal(strlen(buffer_finish(&buffer, scratch)), 10000);
}

TEST(a_secret_is_detected_whole_or_as_a_long_fragment)
{
    const char *secret = "abcdefghijklmnopqrstuvwxyz";
    assert_true(text_reveals("got hunter2", "hunter2"));
    assert_false(text_reveals("got hunter", "hunter2"));
    assert_true(text_reveals("got bcdefghijklmnopqrstu", secret));
    assert_false(text_reveals("got bcdefghijklmnopqrst.", secret));
    assert_false(text_reveals("got nothing", ""));
}

TEST(the_first_text_that_is_not_empty_is_chosen)
{
    assert_string_equal(text_first("a", "b"), "a");
    assert_string_equal(text_first("", "b"), "b");
    assert_string_equal(text_first(NULL, "b"), "b");
    assert_null(text_first("", ""));
    assert_null(text_first(NULL, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(control_characters_and_bad_bytes_become_visible),
        UNIT(a_long_text_is_cut_between_characters),
        UNIT(a_shell_word_stays_one_word),
        UNIT(url_encoding_leaves_only_unreserved_characters),
        UNIT(base64_takes_wrapped_lines_and_nothing_else),
        UNIT(a_swap_of_neighbours_is_one_edit),
        UNIT(a_number_must_be_an_integer_with_nothing_around_it),
        UNIT(a_list_is_trimmed_and_has_no_empty_items),
        UNIT(formatting_has_no_length_limit),
        UNIT(a_secret_is_detected_whole_or_as_a_long_fragment),
        UNIT(the_first_text_that_is_not_empty_is_chosen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
