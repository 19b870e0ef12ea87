#include <string.h>

#include "capture.h"
#include "report/parts.h"
#include "unit.h"

static struct page page_of_width(size_t width)
{
    return (struct page){.out = capture_open(), .arena = scratch, .width = width};
}

TEST(text_wraps_at_spaces_and_long_words_stay_whole)
{
    struct page page = page_of_width(12);
    page_put(&page, STYLE_PLAIN, "a:");
    page_wrap(&page, 3, "one two three a-very-long-identifier end");
    assert_string_equal(capture_text(page.out),
                        "a: one two\n   three\n   a-very-long-identifier\n   end\n");
}

TEST(a_command_has_a_line_of_its_own)
{
    struct page page = page_of_width(40);
    struct advice_step steps[] = {{"run: this -x, which only looks like a command"},
                                  {"undo it", "tool set -k 'a; b'\\''s, c' --and-a-long-option"}};
    print_fix(&page, (struct advice){steps, 2});
    assert_string_equal(capture_text(page.out),
                        "  fix:      1. run: this -x, which only\n"
                        "               looks like a command\n"
                        "            2. undo it:\n"
                        "                 tool set -k 'a; b'\\''s, c' --and-a-long-option\n");
}

TEST(colour_is_the_only_escape_code)
{
    struct page page = page_of_width(80);
    page.colour = true;
    page_put(&page, STYLE_GOOD, "a\033[2J\n");
    assert_string_equal(capture_text(page.out), "\033[32ma\\x1b[2J\\n\033[0m");
}

static const char *table_of(size_t width, const char *first, const char *second)
{
    struct page page = page_of_width(width);
    struct table table = {.count = 2, .titles = {"A", "B"}, .rigid = 1};
    struct cell cells[] = {{first}, {second}};
    table_measure(&page, &table, cells);
    table_print_header(&page, &table);
    table_print_row(&page, &table, cells);
    return capture_text(page.out);
}

TEST(columns_line_up_by_what_the_terminal_shows)
{
    assert_string_equal(table_of(0, "caf\xC3\xA9", NULL), "A     B\ncaf\xC3\xA9  -\n");
    assert_string_equal(table_of(0, "\xE6\x97\xA5\xE6\x9C\xAC", "x"),
                        "A     B\n\xE6\x97\xA5\xE6\x9C\xAC  x\n");
}

TEST(a_long_cell_may_run_on_and_move_the_next_one_down)
{
    struct page page = page_of_width(40);
    struct table table = {.count = 2, .titles = {"A", "B"}, .shares = {25, 50}};
    struct cell rows[][2] = {{{"short"}, {"1"}}, {{"a-long-identifier"}, {"2"}}};
    table_measure(&page, &table, rows[0]);
    table_measure(&page, &table, rows[1]);
    table_print_header(&page, &table);
    table_print_row(&page, &table, rows[0]);
    table_print_row(&page, &table, rows[1]);
    assert_string_equal(capture_text(page.out),
                        "A      B\nshort  1\na-long-identifier\n       2\n");
}

static const char *random_text(uint64_t *seed)
{
    char *text = arena_alloc(scratch, 200);
    for (unsigned i = 0, length = 1 + unit_random(seed, 199); i < length; i++)
        text[i] = "xxxxxxxxx -/"[i == 0 ? 0 : unit_random(seed, 12)];
    return text;
}

static size_t count_letters(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == 'x';
    return count;
}

TEST(a_table_fits_any_window_and_loses_nothing)
{
    uint64_t seed = 1;
    for (size_t width = 40; width < 300; width++) {
        const char *first = random_text(&seed), *second = random_text(&seed);
        const char *text = table_of(width, first, second);
        assert_int_equal(count_letters(text), count_letters(first) + count_letters(second));
        for (const char *line = text; *line; line = strchr(line, '\n') + 1)
            assert_in_range(strcspn(line, "\n"), 1, width);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(text_wraps_at_spaces_and_long_words_stay_whole),
        UNIT(a_command_has_a_line_of_its_own),
        UNIT(colour_is_the_only_escape_code),
        UNIT(columns_line_up_by_what_the_terminal_shows),
        UNIT(a_long_cell_may_run_on_and_move_the_next_one_down),
        UNIT(a_table_fits_any_window_and_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
