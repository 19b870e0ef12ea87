#include "unit.h"

#include "lbdrift/map.h"

enum { KEYS = 200 };

TEST(it_agrees_with_an_array_through_any_churn)
{
    char *keys[KEYS];
    bool present[KEYS] = {0};
    for (unsigned i = 0; i < KEYS; i++)
        keys[i] = arena_printf(scratch, "key-%u", i);
    struct map map = {0};
    uint64_t seed = 1;
    for (unsigned step = 0; step < 20000; step++) {
        unsigned i = unit_random(&seed, KEYS);
        assert_ptr_equal(map_get(&map, keys[i]), present[i] ? keys[i] : NULL);
        present[i] = unit_random(&seed, 2);
        if (present[i])
            map_put(&map, keys[i], keys[i]);
        else
            map_remove(&map, keys[i]);
    }
    size_t walked = 0, expected = 0;
    for (size_t cursor = 0; map_next(&map, &cursor);)
        walked++;
    for (unsigned i = 0; i < KEYS; i++)
        expected += present[i];
    assert_int_equal(walked, expected);
    assert_int_equal(map.count, expected);
    map_free(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(it_agrees_with_an_array_through_any_churn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
