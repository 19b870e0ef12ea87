#include "aws/api/vpc_cache.h"
#include "unit.h"

static struct record_store *use(struct vpc_cache **cache, const char *uid, double now)
{
    const struct service *service = &(struct service){.uid = uid};

    return aws_vpc_cache_use(cache, scratch, (struct services){&service, 1}, now);
}

TEST(it_lasts_for_one_pass_and_five_minutes_and_its_size_is_bounded)
{
    struct vpc_cache *cache = NULL;
    struct record_store *first = use(&cache, "a", 0);

    assert_ptr_equal(use(&cache, "b", 10), first);

    struct record_store *second = use(&cache, "a", 20);

    assert_ptr_not_equal(second, first);
    assert_int_equal(first->allocated, 0); /* a read that still uses it keeps it alive */
    assert_ptr_equal(use(&cache, "b", 300), second);

    struct record_store *third = use(&cache, "c", 330);

    assert_ptr_not_equal(third, second);
    third->allocated = 100000;
    assert_ptr_not_equal(use(&cache, "d", 330), third);
    aws_vpc_cache_release(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(it_lasts_for_one_pass_and_five_minutes_and_its_size_is_bounded),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
