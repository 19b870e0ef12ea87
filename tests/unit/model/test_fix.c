#include "unit.h"

/* One step for each letter: R is a reconcile, N recreates the Service, a digit is an alternative,
 * and any other is a command. */
static struct fix steps(const char *letters)
{
    struct fix fix = {0};
    for (; *letters; letters++) {
        const char *name = arena_strndup(scratch, letters, 1);
        if (*letters >= '0' && *letters <= '9')
            fix = fix_or(scratch, fix, "%s", name);
        else
            fix = fix_then(scratch, fix,
                           *letters == 'R'   ? fix_reconcile(scratch)
                           : *letters == 'N' ? fix_recreate(scratch)
                                             : fix_command(scratch, name, name));
    }
    return fix;
}

static const char *merged(const char *first, const char *second)
{
    struct fix fix = fix_merge(scratch, steps(first), steps(second));
    struct strings letters = {0};
    for (unsigned i = 0; i < fix.count; i++)
        strings_add(scratch, &letters,
                    fix.steps[i].kind == STEP_RECONCILE  ? "R"
                    : fix.steps[i].kind == STEP_RECREATE ? "N"
                                                         : fix.steps[i].text);
    return strings_join(scratch, letters, "");
}

TEST(a_shared_step_comes_once_after_all_that_either_fix_puts_before_it)
{
    assert_string_equal(merged("aR", "bR"), "abR");
    assert_string_equal(merged("aNd", "bN"), "abNd");
    assert_string_equal(merged("N", "bNd"), "bNd");
    assert_string_equal(merged("ab", "ab"), "ab");
    assert_string_equal(merged("", "ab"), "ab");
}

TEST(a_final_reconcile_stays_last)
{
    assert_string_equal(merged("aR", "b"), "abR");
    assert_string_equal(merged("R1", "bc2"), "bcR12");
    assert_string_equal(merged("a", "R"), "aR");
    assert_string_equal(merged("R", "Rb"), "Rb");
}

TEST(a_shared_step_has_the_warnings_of_both_and_neither_fix_changes)
{
    struct fix first = fix_warn(scratch, steps("R1"), "one");
    struct fix second = fix_warn(scratch, fix_warn(scratch, steps("R"), "two"), "one");
    struct fix both = fix_merge(scratch, first, second);
    assert_string_equal(strings_join(scratch, both.steps[0].warnings, ","), "one,two");
    assert_int_equal(first.steps[0].warnings.count, 1);
}

TEST(a_copy_outlives_its_original)
{
    struct arena *arena = arena_new();
    struct fix fix =
        fix_warn(arena, fix_set_annotation(arena, arena_strdup(arena, "key"), "on"), "w");
    fix = fix_copy(scratch, fix);
    arena_free(arena);
    assert_string_equal(fix_in_words(fix), "set key: \"on\" (note that w)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_shared_step_comes_once_after_all_that_either_fix_puts_before_it),
        UNIT(a_final_reconcile_stays_last),
        UNIT(a_shared_step_has_the_warnings_of_both_and_neither_fix_changes),
        UNIT(a_copy_outlives_its_original),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
