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
        UNIT(a_refusal_names_the_file_and_the_cause),
        UNIT(a_token_is_one_trimmed_line_that_no_error_shows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
