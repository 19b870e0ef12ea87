#include "unit.h"

#include "lbdrift/clock.h"

static long milliseconds(const char *text)
{
    double seconds = 0;
    return duration_parse(text, &seconds) ? (long)(seconds * 1000 + 0.5) : -1;
}

TEST(durations_read_as_in_go)
{
    assert_int_equal(milliseconds("0"), 0);
    assert_int_equal(milliseconds("1h30m"), 5400000);
    assert_int_equal(milliseconds("1.5s"), 1500);
    assert_int_equal(milliseconds("250ms"), 250);
    const char *const wrong[] = {"", "5", "-1s", "s", "1d", "1 s", ".s", NULL};
    for (const char *const *text = wrong; *text; text++)
        assert_int_equal(milliseconds(*text), -1);
}

TEST(every_spelling_of_a_time_gives_the_same_moment)
{
    const char *const texts[] = {"2026-01-02T03:04:05Z", "2026-01-02T03:04:05+00:00",
                                 "2026-01-02T05:04:05.000+02:00", NULL};
    double time = 0;
    for (const char *const *text = texts; *text; text++) {
        assert_true(clock_parse(*text, &time));
        assert_string_equal(clock_format(scratch, time), texts[0]);
    }
    assert_string_equal(clock_format_micro(scratch, time + 0.25), "2026-01-02T03:04:05.250000Z");
    assert_false(clock_parse("2026-01-02T03:04:05", &time));
    assert_false(clock_parse(NULL, &time));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(durations_read_as_in_go),
        UNIT(every_spelling_of_a_time_gives_the_same_moment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
