#include "unit.h"

#include <string.h>

#include "run/events.h"

TEST(a_message_starts_with_the_check_and_has_the_address_in_brackets)
{
    struct finding finding = {CHECK_EXPOSURE,        SEVERITY_CRITICAL, "internal",
                              "public, 203.0.113.7", "a typo",          "mend it",
                              .note = "203.0.113.7"};
    assert_string_equal(
        drift_message(scratch, &finding),
        "exposure: expected internal, got public (203.0.113.7). Cause: a typo. Fix: mend it");
}

TEST(long_values_do_not_crowd_out_the_fix)
{
    const char *flood = arena_printf(scratch, "%5000s\n", "x");
    struct finding finding = {
        CHECK_ANNOTATION_LOST, SEVERITY_WARNING, flood, flood, "dropped", "mend it", flood};
    const char *message = drift_message(scratch, &finding);
    assert_in_range(strlen(message), 900, 1023);
    assert_true(text_ends(message, "Fix: mend it"));
    assert_null(strchr(message, '\n'));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_message_starts_with_the_check_and_has_the_address_in_brackets),
        UNIT(long_values_do_not_crowd_out_the_fix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
