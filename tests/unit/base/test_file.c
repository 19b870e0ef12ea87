#include "unit.h"

#include <stdlib.h>
#include <unistd.h>

#include "lbdrift/file.h"

static void remove_file(void *path)
{
    unlink(path);
}

static const char *file_of(const char *bytes, size_t length)
{
    char *path = arena_strdup(scratch, "/tmp/lbdrift-test-XXXXXX");
    int descriptor = mkstemp(path);
    assert_int_equal(write(descriptor, bytes, length), length);
    close(descriptor);
    arena_on_free(scratch, remove_file, path);
    return path;
}

#define FILE_OF(literal) file_of((literal), sizeof(literal) - 1)

TEST(a_byte_order_mark_makes_no_difference)
{
    struct error err = {0};
    assert_string_equal(file_read_text(scratch, FILE_OF("\xef\xbb\xbfhi"), 99, &err), "hi");
    assert_string_equal(file_read_text(scratch, FILE_OF("\xff\xfeh\0i\0"), 99, &err), "hi");
    assert_string_equal(file_read_text(scratch, FILE_OF("\xfe\xff\0h\0i"), 99, &err), "hi");
}

TEST(utf16_becomes_utf8_of_each_length)
{
    struct error err = {0};
    const char *expected = "a\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\xf4\x8f\xbf\xbf";
    const char *little = FILE_OF("\xff\xfe\x61\0\xe9\0\xac\x20\x3d\xd8\0\xde\xff\xdb\xff\xdf");
    assert_string_equal(file_read_text(scratch, little, 99, &err), expected);
    const char *big = FILE_OF("\xfe\xff\0\x61\0\xe9\x20\xac\xd8\x3d\xde\0\xdb\xff\xdf\xff");
    assert_string_equal(file_read_text(scratch, big, 99, &err), expected);
    assert_string_equal(file_read_text(scratch, FILE_OF("\xff\xfe"), 99, &err), "");
    assert_string_equal(file_read_text(scratch, FILE_OF("\xff\xfe\xac\x20"), 99, &err),
                        "\xe2\x82\xac");
}

TEST(utf16_that_is_cut_short_or_has_half_a_pair_is_refused)
{
    struct error err = {0};
    assert_null(file_read_text(scratch, FILE_OF("\xff\xfeh\0i"), 99, &err));
    assert_null(file_read_text(scratch, FILE_OF("\xff\xfe\x3d\xd8"), 99, &err));
    assert_null(file_read_text(scratch, FILE_OF("\xff\xfe\x3d\xd8h\0"), 99, &err));
    assert_null(file_read_text(scratch, FILE_OF("\xff\xfe\0\xde\0\xde"), 99, &err));
    assert_null(file_read_text(scratch, FILE_OF("\xff\xfe\0\0h\0"), 99, &err));
}

TEST(a_refusal_names_the_file_and_the_cause)
{
    struct error err = {0};
    const char *path = FILE_OF("h\0i");
    assert_null(file_read_text(scratch, path, 99, &err));
    assert_mentions(err.text, path);
    assert_mentions(err.text, "UTF-8");
    assert_null(file_read(scratch, path, 2, NULL, &err));
    assert_int_equal(err.kind, ERROR_TOO_LARGE);
    assert_null(file_read(scratch, "/dev/zero", 1 << 20, NULL, &err));
    assert_int_equal(err.kind, ERROR_TOO_LARGE);
    assert_null(file_read(scratch, arena_printf(scratch, "%s-absent", path), 9, NULL, &err));
    assert_int_equal(err.kind, ERROR_NOT_FOUND);
}

TEST(a_token_is_one_trimmed_line_that_no_error_shows)
{
    struct error err = {0};
    assert_string_equal(file_read_token(scratch, FILE_OF(" s3cret\r\n"), &err), "s3cret");
    assert_null(file_read_token(scratch, FILE_OF("s3cret\nX-Other: 1"), &err));
    assert_false(text_has(err.text, "s3cret"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_byte_order_mark_makes_no_difference),
        UNIT(utf16_becomes_utf8_of_each_length),
        UNIT(utf16_that_is_cut_short_or_has_half_a_pair_is_refused),
        UNIT(a_refusal_names_the_file_and_the_cause),
        UNIT(a_token_is_one_trimmed_line_that_no_error_shows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
