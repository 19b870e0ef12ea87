#include "net/circuit_breaker.h"
#include "unit.h"

TEST(a_hanging_server_opens_the_breaker_within_a_minute)
{
    struct circuit_breaker breaker = {0};
    assert_false(circuit_breaker_record_failure(&breaker, 0, 15, 15.5));
    assert_false(circuit_breaker_record_failure(&breaker, 15.5, 30.5, 31.5));
    assert_true(circuit_breaker_record_failure(&breaker, 31.5, 46.5, 48));
    assert_true(breaker.open_until > 46.5 && breaker.open_until < 60);
}

TEST(failures_far_apart_do_not_open_the_breaker)
{
    struct circuit_breaker breaker = {0};
    for (int now = 0; now < 600; now += 60)
        assert_false(circuit_breaker_record_failure(&breaker, now, now + 1, now + 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_hanging_server_opens_the_breaker_within_a_minute),
        UNIT(failures_far_apart_do_not_open_the_breaker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
