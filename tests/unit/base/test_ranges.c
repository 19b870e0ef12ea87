#include "unit.h"

#include "lbdrift/ranges.h"

static struct ranges set_of(const char *list)
{
    return ranges_parse(scratch, text_split(scratch, list, ","), NULL);
}

static const char *text_of(struct ranges set)
{
    return strings_join(scratch, ranges_to_cidrs(scratch, set), ",");
}

TEST(adjacent_and_nested_ranges_merge_and_host_bits_go)
{
    assert_string_equal(text_of(set_of("10.0.1.7/24, 10.0.0.0/24, 10.0.0.9")), "10.0.0.0/23");
    assert_string_equal(text_of(set_of("::/0, 128.0.0.0/1, 0.0.0.0/1")), "0.0.0.0/0,::/0");
}

TEST(ipv4_and_ipv6_ranges_do_not_mix)
{
    assert_string_equal(text_of(ranges_minus(scratch, set_of("0.0.0.0/0"), set_of("::/0"))),
                        "0.0.0.0/0");
    assert_string_equal(address_canonical(scratch, "FD00:0:0::01"), "fd00::1");
}

TEST(texts_that_are_not_ranges_are_returned_separately)
{
    struct strings others = {0};
    struct strings texts = text_split(scratch, "pl-1,1.2.3.4/33,1.2.3.4/-1,1.2.3/8,1.2.3.4/", ",");
    assert_int_equal(ranges_parse(scratch, texts, &others).count, 0);
    assert_int_equal(others.count, texts.count);
}

/* Makes a set within 10.0.0.0/26, so that it can also be represented as a 64-bit mask. */
static struct ranges random_set(uint64_t *seed, uint64_t *bits)
{
    struct strings texts = {0};
    *bits = 0;
    for (unsigned count = unit_random(seed, 6); count > 0; count--) {
        unsigned host_bits = unit_random(seed, 5), size = 1U << host_bits;
        unsigned first = unit_random(seed, 64) / size * size;
        *bits |= ((UINT64_C(1) << size) - 1) << first;
        strings_add(scratch, &texts, arena_printf(scratch, "10.0.0.%u/%u", first, 32 - host_bits));
    }
    return ranges_parse(scratch, texts, NULL);
}

static const char *text_of_bits(uint64_t bits)
{
    struct strings texts = {0};
    for (unsigned i = 0; i < 64; i++)
        if (bits >> i & 1)
            strings_add(scratch, &texts, arena_printf(scratch, "10.0.0.%u", i));
    return text_of(ranges_parse(scratch, texts, NULL));
}

TEST(set_operations_agree_with_a_bitmask)
{
    uint64_t seed = 7;
    for (unsigned round = 0; round < 300; round++) {
        uint64_t x = 0, y = 0;
        struct ranges a = random_set(&seed, &x), b = random_set(&seed, &y);
        assert_string_equal(text_of(ranges_union(scratch, a, b)), text_of_bits(x | y));
        assert_string_equal(text_of(ranges_minus(scratch, a, b)), text_of_bits(x & ~y));
        assert_string_equal(text_of(ranges_common(scratch, a, b)), text_of_bits(x & y));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(adjacent_and_nested_ranges_merge_and_host_bits_go),
        UNIT(ipv4_and_ipv6_ranges_do_not_mix),
        UNIT(texts_that_are_not_ranges_are_returned_separately),
        UNIT(set_operations_agree_with_a_bitmask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
