#include "base/token_bucket.h"
#include "unit.h"

static unsigned take_all(struct token_bucket *bucket, double now)
{
    unsigned taken = 0;
    for (; token_bucket_wait(bucket, 1, now) <= 0; taken++)
        token_bucket_take(bucket, now);
    return taken;
}

TEST(a_new_bucket_is_full_and_refills_at_its_rate_up_to_the_burst)
{
    struct token_bucket bucket = token_bucket_new(2, 10);
    assert_int_equal(take_all(&bucket, 0), 10);
    assert_int_equal(take_all(&bucket, 3), 6);
    assert_int_equal(take_all(&bucket, 9999), 10);
}

TEST(the_wait_is_the_time_to_refill_and_asking_takes_no_token)
{
    struct token_bucket bucket = token_bucket_new(2, 10);
    take_all(&bucket, 100);
    assert_float_equal(token_bucket_wait(&bucket, 1, 100), 0.5, 1e-6);
    assert_float_equal(token_bucket_wait(&bucket, 5, 101), 1.5, 1e-6);
    assert_int_equal(take_all(&bucket, 102.5), 5);
}

TEST(taking_from_an_empty_bucket_lengthens_the_wait)
{
    struct token_bucket bucket = token_bucket_new(2, 1);
    for (int i = 0; i < 4; i++)
        token_bucket_take(&bucket, 100);
    assert_float_equal(token_bucket_wait(&bucket, 1, 100), 2, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_new_bucket_is_full_and_refills_at_its_rate_up_to_the_burst),
        UNIT(the_wait_is_the_time_to_refill_and_asking_takes_no_token),
        UNIT(taking_from_an_empty_bucket_lengthens_the_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
