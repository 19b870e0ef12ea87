#include "unit.h"

#include "net/fair_share.h"

TEST(the_highest_priority_goes_first_and_then_all_get_a_share)
{
    struct fair_share share = {0};
    unsigned served[HTTP_PRIORITIES] = {0};
    for (unsigned i = 0; i < 1000; i++) {
        struct turn turn = {.waiting = {true, true, true}};
        assert_true(fair_share_choose(&share, &turn));
        assert_true(i >= 8 || turn.priority == HTTP_URGENT);
        fair_share_record(&share, &turn);
        served[turn.priority]++;
    }
    assert_in_range(served[HTTP_ROUTINE], 390, 400);
    assert_in_range(served[HTTP_BACKGROUND], 190, 200);
}

TEST(a_priority_that_waits_alone_leaves_the_reserve)
{
    struct fair_share share = {0};
    struct turn turn = {0};
    assert_false(fair_share_choose(&share, &turn));
    turn.waiting[HTTP_BACKGROUND] = true;
    for (unsigned i = 0; i < 100; i++) {
        assert_true(fair_share_choose(&share, &turn));
        assert_int_equal(turn.rank, HTTP_BACKGROUND);
        fair_share_record(&share, &turn);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(the_highest_priority_goes_first_and_then_all_get_a_share),
        UNIT(a_priority_that_waits_alone_leaves_the_reserve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
