#include "unit.h"

#include <string.h>

#include "run/events.h"

TEST(a_message_starts_with_the_check_and_has_the_address_in_brackets)
{
    struct finding finding = {CHECK_EXPOSURE,
                              SEVERITY_CRITICAL,
                              "internal",
                              "public, 203.0.113.7",
                              "a typo",
                              plain_advice("fix it"),
                              .actual_in_sentence = "public (203.0.113.7)"};
    assert_string_equal(
        drift_message(scratch, &finding),
        "exposure: expected internal, got public (203.0.113.7). Cause: a typo. Fix: fix it");
}

TEST(long_values_do_not_crowd_out_the_fix)
{
    const char *flood = arena_printf(scratch, "%5000s\n", "x");
    struct finding finding = {CHECK_ANNOTATION_LOST,
                              SEVERITY_WARNING,
                              flood,
                              flood,
                              "dropped",
                              plain_advice("fix it"),
                              flood};
    const char *message = drift_message(scratch, &finding);
    assert_in_range(strlen(message), 900, 1023);
    assert_true(text_ends(message, "Fix: fix it"));
    assert_null(strchr(message, '\n'));
}

TEST(a_command_is_whole_or_left_out)
{
    unsigned whole = 0, left_out = 0;
    for (int length = 1; length < 1200; length += 7) {
        const char *command = arena_printf(scratch, "tool delete %0*d", length, 1);
        struct finding finding = {CHECK_TAGS,
                                  SEVERITY_WARNING,
                                  "a",
                                  "b",
                                  arena_printf(scratch, "%600s", "cause"),
                                  {&(struct advice_step){"delete it", command}, 1}};
        const char *message = drift_message(scratch, &finding);
        assert_in_range(strlen(message), 1, 1023);
        whole += text_ends(message, arena_printf(scratch, "`%s`", command));
        left_out += text_ends(message, "Fix: (in full from lbdrift explain) delete it");
    }
    assert_true(whole > 0 && left_out > 0);
    assert_int_equal(whole + left_out, 172);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_message_starts_with_the_check_and_has_the_address_in_brackets),
        UNIT(long_values_do_not_crowd_out_the_fix),
        UNIT(a_command_is_whole_or_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
