#include "unit.h"

#include "run/alerts.h"

enum { GRACE = 120 };

static struct alerts alerts;

static void seen(void *user, struct alert *alert, const struct finding *finding,
                 bool started_firing)
{
    (void)finding;
    if (started_firing)
        buffer_printf(user, "+%s", check_id(alert->check));
}

static void resolved(void *user, const struct alert *alert)
{
    buffer_printf(user, "-%s", check_id(alert->check));
}

/* The transitions of a read with these verdicts: "+check" fires, and "-check" is resolved. */
static const char *read_both(enum read_kind kind, double now, enum verdict missing,
                             enum verdict exposure)
{
    struct assessment assessment = {
        .verdicts = {[CHECK_MISSING] = missing, [CHECK_EXPOSURE] = exposure}};
    EACH_CHECK (check)
        if (assessment.verdicts[check] == VERDICT_DIFFERS)
            LIST_PUSH(scratch, &assessment.findings)->check = check;
    bool would_transition = alerts_would_transition(&alerts, &assessment, now, GRACE);
    struct buffer emitted = {0};
    alerts_update(&alerts, &assessment, (struct alert_context){kind, now, GRACE},
                  &(struct alerts_listener){seen, resolved, &emitted});
    assert_true(would_transition || !emitted.length);
    return buffer_finish(&emitted, scratch);
}

static const char *read_at(double now, enum verdict exposure)
{
    return read_both(READ_LIVE, now, VERDICT_SAME, exposure);
}

static void make_firing(void)
{
    alerts_clear(&alerts);
    assert_string_equal(read_at(0, VERDICT_DIFFERS), "");
    assert_string_equal(read_at(GRACE - 1, VERDICT_DIFFERS), "");
    assert_string_equal(read_at(GRACE, VERDICT_DIFFERS), "+exposure");
}

TEST(a_finding_fires_once_and_is_resolved_once)
{
    make_firing();
    assert_string_equal(read_at(500, VERDICT_DIFFERS), "");
    assert_string_equal(read_at(600, VERDICT_SAME), "-exposure");
    assert_string_equal(read_at(700, VERDICT_SAME), "");
    assert_int_equal(alerts.count, 0);
}

TEST(nothing_fires_if_the_controller_catches_up_in_time)
{
    alerts_clear(&alerts);
    assert_string_equal(read_at(0, VERDICT_DIFFERS), "");
    assert_string_equal(read_at(60, VERDICT_SAME), "");
    assert_string_equal(read_at(130, VERDICT_DIFFERS), "");
}

TEST(a_failed_read_neither_fires_nor_resolves)
{
    alerts_clear(&alerts);
    read_at(0, VERDICT_DIFFERS);
    assert_string_equal(read_at(500, VERDICT_FAILED), "");
    make_firing();
    for (enum verdict verdict = VERDICT_UNREAD; verdict <= VERDICT_SKIPPED; verdict++)
        assert_string_equal(read_at(3600, verdict), "");
    assert_true(alerts_any_firing(&alerts));
}

TEST(only_a_live_read_fires_or_resolves)
{
    alerts_clear(&alerts);
    assert_string_equal(read_both(READ_CACHED, 0, VERDICT_SAME, VERDICT_DIFFERS), "");
    assert_string_equal(read_both(READ_BACKGROUND, 500, VERDICT_SAME, VERDICT_DIFFERS), "");
    assert_string_equal(read_at(501, VERDICT_DIFFERS), "+exposure");
    assert_string_equal(read_both(READ_BACKGROUND, 502, VERDICT_SAME, VERDICT_SAME), "");
    assert_true(alerts_any_firing(&alerts));
}

TEST(an_inhibited_alert_is_resolved_only_when_a_read_shows_it_fixed)
{
    make_firing();
    assert_string_equal(read_both(READ_LIVE, 200, VERDICT_DIFFERS, VERDICT_SUPPRESSED), "");
    assert_true(alerts_find(&alerts, CHECK_EXPOSURE)->firing);
    assert_string_equal(read_both(READ_LIVE, 320, VERDICT_DIFFERS, VERDICT_SUPPRESSED), "+missing");
    assert_false(alerts_find(&alerts, CHECK_EXPOSURE)->firing);
    assert_string_equal(read_at(400, VERDICT_SAME), "-missing-exposure");
}

TEST(a_restored_alert_does_not_fire_again)
{
    alerts_clear(&alerts);
    alerts_restore(&alerts, CHECK_EXPOSURE, SEVERITY_CRITICAL);
    assert_string_equal(read_at(0, VERDICT_DIFFERS), "");
    assert_string_equal(read_at(1, VERDICT_SAME), "-exposure");
}

/* Whether a live read in which these targets are wrong makes the alert fire. */
static bool fires_with(double now, const char *targets)
{
    struct assessment assessment = {.verdicts[CHECK_TARGETS] = VERDICT_DIFFERS};
    struct finding *finding = LIST_PUSH(scratch, &assessment.findings);
    finding->check = CHECK_TARGETS;
    struct strings keys = text_split(scratch, targets, ",");
    for (unsigned i = 0; i < keys.count; i++)
        LIST_PUSH(scratch, &finding->items)->key = keys.items[i];
    bool would_fire = alerts_would_transition(&alerts, &assessment, now, GRACE);
    struct buffer emitted = {0};
    alerts_update(&alerts, &assessment, (struct alert_context){READ_LIVE, now, GRACE},
                  &(struct alerts_listener){seen, resolved, &emitted});
    assert_int_equal(would_fire, emitted.length > 0);
    buffer_free(&emitted);
    return would_fire;
}

TEST(the_same_target_must_stay_wrong_for_the_grace_period)
{
    alerts_clear(&alerts);
    assert_false(fires_with(1000, "a"));
    assert_false(fires_with(1000 + GRACE, "b,c"));
    assert_int_equal(alerts_pending_since(&alerts), 1000 + GRACE);
    assert_false(fires_with(1000 + 1.5 * GRACE, "c,d"));
    assert_true(fires_with(1000 + 2 * GRACE, "e,c"));
    alerts_clear(&alerts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(the_same_target_must_stay_wrong_for_the_grace_period),
        UNIT(a_finding_fires_once_and_is_resolved_once),
        UNIT(nothing_fires_if_the_controller_catches_up_in_time),
        UNIT(a_failed_read_neither_fires_nor_resolves),
        UNIT(only_a_live_read_fires_or_resolves),
        UNIT(an_inhibited_alert_is_resolved_only_when_a_read_shows_it_fixed),
        UNIT(a_restored_alert_does_not_fire_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
