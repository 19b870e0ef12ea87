#include "unit.h"

#include "lbdrift/map.h"

TEST(equal_texts_share_one_copy_in_the_arena)
{
    struct map map = {0};
    char text[] = "shop";
    const char *copy = map_intern(scratch, &map, text);
    text[0] = 'c';

    assert_string_equal(copy, "shop");
    assert_ptr_equal(map_intern(scratch, &map, "shop"), copy);
    assert_string_equal(map_intern(scratch, &map, text), "chop");
    assert_null(map_intern(scratch, &map, NULL));
    assert_int_equal(map.count, 2);
    map_free(&map);
}

TEST(a_counted_text_lasts_until_its_last_reference_is_released)
{
    struct map map = {0};
    const char *shop = map_intern_counted(&map, "shop");
    const char *db = map_intern_counted(&map, "db");
    assert_ptr_equal(map_intern_counted(&map, arena_strdup(scratch, "shop")), shop);

    map_release_counted(&map, shop);
    assert_string_equal(shop, "shop");
    map_release_counted(&map, shop);
    assert_null(map_get(&map, "shop"));
    assert_string_equal(db, "db");

    map_release_counted(&map, db);
    assert_null(map.slots);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(equal_texts_share_one_copy_in_the_arena),
        UNIT(a_counted_text_lasts_until_its_last_reference_is_released),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
