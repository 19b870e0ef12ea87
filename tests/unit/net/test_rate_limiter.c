#include "net/rate_limiter.h"
#include "unit.h"

static unsigned take_all(struct rate_limiter *rate_limiter, enum http_priority priority, double now)
{
    unsigned taken = 0;
    while (rate_limiter_take(rate_limiter, priority, now) == 0)
        taken++;
    return taken;
}

TEST(the_burst_is_ten_seconds_and_each_priority_leaves_some_to_the_higher)
{
    struct rate_limiter *rate_limiter = rate_limiter_new(NULL, 2);
    assert_int_equal(take_all(rate_limiter, HTTP_BACKGROUND, 100), 8);
    assert_float_equal(rate_limiter_take(rate_limiter, HTTP_BACKGROUND, 100), 1.5, 1e-6);
    assert_int_equal(take_all(rate_limiter, HTTP_ROUTINE, 100), 4);
    assert_int_equal(take_all(rate_limiter, HTTP_URGENT, 100), 8);
    assert_float_equal(rate_limiter_take(rate_limiter, HTTP_URGENT, 100), 0.5, 1e-6);
    assert_int_equal(take_all(rate_limiter, HTTP_URGENT, 103), 6);
    assert_int_equal(take_all(rate_limiter, HTTP_URGENT, 9999), 20);
    rate_limiter_free(rate_limiter);
}

TEST(a_lower_burst_keeps_the_rate)
{
    struct rate_limiter *rate_limiter = rate_limiter_new(NULL, 8);
    rate_limiter_limit_burst(rate_limiter, 20);
    assert_int_equal(take_all(rate_limiter, HTTP_URGENT, 100), 20);
    assert_int_equal(take_all(rate_limiter, HTTP_URGENT, 101), 8);
    rate_limiter_free(rate_limiter);
}

TEST(a_tiny_rate_still_serves_background_requests)
{
    struct rate_limiter *rate_limiter = rate_limiter_new(NULL, 0.01);
    assert_int_equal(take_all(rate_limiter, HTTP_BACKGROUND, 0), 1);
    assert_int_equal(take_all(rate_limiter, HTTP_BACKGROUND, 101), 1);
    rate_limiter_free(rate_limiter);
}

TEST(a_shorter_hold_does_not_lift_a_longer_one)
{
    struct rate_limiter *rate_limiter = rate_limiter_new(NULL, 2);
    rate_limiter_hold(rate_limiter, 20);
    rate_limiter_hold(rate_limiter, 5);
    assert_float_equal(rate_limiter_take(rate_limiter, HTTP_URGENT, 10), 10, 1e-6);
    assert_int_equal(take_all(rate_limiter, HTTP_URGENT, 20), 20);
    rate_limiter_free(rate_limiter);
}

TEST(backoff_doubles_up_to_its_limit_with_jitter)
{
    for (unsigned failures = 1; failures < 2000; failures++) {
        double full = failures < 5 ? 1 << (failures - 1) : 15;
        double delay = backoff_delay(failures, 1, 15);
        assert_true(delay >= full / 2 && delay <= full);
    }
    double first = backoff_delay(3, 1, 15);
    assert_true(backoff_delay(3, 1, 15) != first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(the_burst_is_ten_seconds_and_each_priority_leaves_some_to_the_higher),
        UNIT(a_lower_burst_keeps_the_rate),
        UNIT(a_tiny_rate_still_serves_background_requests),
        UNIT(a_shorter_hold_does_not_lift_a_longer_one),
        UNIT(backoff_doubles_up_to_its_limit_with_jitter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
