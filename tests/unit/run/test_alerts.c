#include "unit.h"

#include "run/alerts.h"

enum { GRACE = 120 };

static struct alerts alerts;

static void seen(void *user, struct alert *alert, const struct finding *finding, bool raised)
{
    (void)finding;
    if (raised)
        buffer_printf(user, "+%s", check_id(alert->check));
}

static void resolved(void *user, const struct alert *alert)
{
    buffer_printf(user, "-%s", check_id(alert->check));
}

/* What a read says, given its verdicts on `missing` and `exposure`. */
static const char *read_both(enum look look, double now, enum verdict missing,
                             enum verdict exposure)
{
    struct assessment assessment = {
        .verdicts = {[CHECK_MISSING] = missing, [CHECK_EXPOSURE] = exposure}};
    EACH_CHECK (check)
        if (assessment.verdicts[check] == VERDICT_DIFFERS)
            LIST_PUSH(scratch, &assessment.findings)->check = check;
    bool has_news = alerts_has_news(&alerts, &assessment, now, GRACE);
    struct buffer said = {0};
    alerts_absorb(&alerts, &assessment, (struct occasion){look, now, GRACE},
                  &(struct alerts_listener){seen, resolved, &said});
    assert_true(has_news || !said.length);
    return buffer_finish(&said, scratch);
}

static const char *read_at(double now, enum verdict exposure)
{
    return read_both(LOOK_FRESH, now, VERDICT_SAME, exposure);
}

static void confirm(void)
{
    alerts_clear(&alerts);
    assert_string_equal(read_at(0, VERDICT_DIFFERS), "");
    assert_string_equal(read_at(GRACE - 1, VERDICT_DIFFERS), "");
    assert_string_equal(read_at(GRACE, VERDICT_DIFFERS), "+exposure");
}

TEST(a_finding_is_raised_once_and_resolved_once)
{
    confirm();
    assert_string_equal(read_at(500, VERDICT_DIFFERS), "");
    assert_string_equal(read_at(600, VERDICT_SAME), "-exposure");
    assert_string_equal(read_at(700, VERDICT_SAME), "");
    assert_int_equal(alerts.count, 0);
}

TEST(a_controller_that_catches_up_in_time_causes_no_word)
{
    alerts_clear(&alerts);
    assert_string_equal(read_at(0, VERDICT_DIFFERS), "");
    assert_string_equal(read_at(60, VERDICT_SAME), "");
    assert_string_equal(read_at(130, VERDICT_DIFFERS), "");
}

TEST(a_failed_read_neither_raises_nor_clears)
{
    alerts_clear(&alerts);
    read_at(0, VERDICT_DIFFERS);
    assert_string_equal(read_at(500, VERDICT_FAILED), "");
    confirm();
    for (enum verdict verdict = VERDICT_UNREAD; verdict <= VERDICT_SKIPPED; verdict++)
        assert_string_equal(read_at(3600, verdict), "");
    assert_true(alerts_has_confirmed(&alerts));
}

TEST(only_a_fresh_read_speaks)
{
    alerts_clear(&alerts);
    assert_string_equal(read_both(LOOK_GLANCE, 0, VERDICT_SAME, VERDICT_DIFFERS), "");
    assert_string_equal(read_both(LOOK_PACED, 500, VERDICT_SAME, VERDICT_DIFFERS), "");
    assert_string_equal(read_at(501, VERDICT_DIFFERS), "+exposure");
    assert_string_equal(read_both(LOOK_PACED, 502, VERDICT_SAME, VERDICT_SAME), "");
    assert_true(alerts_has_confirmed(&alerts));
}

TEST(a_finding_gives_way_to_a_confirmed_one_and_is_resolved_only_when_it_is_seen_gone)
{
    confirm();
    assert_string_equal(read_both(LOOK_FRESH, 200, VERDICT_DIFFERS, VERDICT_MOOT), "");
    assert_true(alerts_find(&alerts, CHECK_EXPOSURE)->confirmed);
    assert_string_equal(read_both(LOOK_FRESH, 320, VERDICT_DIFFERS, VERDICT_MOOT), "+missing");
    assert_false(alerts_find(&alerts, CHECK_EXPOSURE)->confirmed);
    assert_string_equal(read_at(400, VERDICT_SAME), "-missing-exposure");
}

TEST(an_adopted_finding_is_not_raised_again)
{
    alerts_clear(&alerts);
    alerts_adopt(&alerts, CHECK_EXPOSURE, SEVERITY_CRITICAL);
    assert_string_equal(read_at(0, VERDICT_DIFFERS), "");
    assert_string_equal(read_at(1, VERDICT_SAME), "-exposure");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_finding_is_raised_once_and_resolved_once),
        UNIT(a_controller_that_catches_up_in_time_causes_no_word),
        UNIT(a_failed_read_neither_raises_nor_clears),
        UNIT(only_a_fresh_read_speaks),
        UNIT(a_finding_gives_way_to_a_confirmed_one_and_is_resolved_only_when_it_is_seen_gone),
        UNIT(an_adopted_finding_is_not_raised_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
