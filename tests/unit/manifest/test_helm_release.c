#define ZLIB_CONST
#include <openssl/evp.h>
#include <string.h>
#include <zlib.h>

#include "manifest/helm_release.h"
#include "unit.h"

static char *base64(const void *bytes, size_t length)
{
    char *text = arena_alloc(scratch, length * 2 + 8);
    EVP_EncodeBlock((unsigned char *)text, bytes, (int)length);
    return text;
}

/* JSON of this many bytes, as Helm stores it. */
static char *stored_release(size_t size)
{
    char *json = memset(arena_alloc(scratch, size), ' ', size);
    json[0] = '{';
    json[1] = '}';
    Bytef *packed = arena_alloc(scratch, size);
    z_stream stream = {.next_in = (const Bytef *)json,
                       .avail_in = (uInt)size,
                       .next_out = packed,
                       .avail_out = (uInt)size};
    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, 0), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return base64(packed, stream.total_out);
}

static enum error_kind decode(const char *stored)
{
    struct error err = {0};
    cJSON *release = helm_release_decode(stored, &err);
    assert_true((release != NULL) == (err.kind == ERROR_NONE));
    assert_false(text_has(err.text, "hunter2"));
    cJSON_Delete(release);
    return err.kind;
}

TEST(a_release_is_decoded_up_to_the_size_limit)
{
    assert_int_equal(decode(stored_release(100000)), ERROR_NONE);
    assert_int_equal(decode(base64("{}", 2)), ERROR_NONE);
    assert_int_equal(decode(stored_release(HELM_RELEASE_MAX_BYTES + 1)), ERROR_TOO_LARGE);
}

TEST(a_damaged_release_is_refused_and_not_quoted)
{
    char *cut = stored_release(100000);
    cut[40] = '\0';
    assert_int_equal(decode(cut), ERROR_MALFORMED);
    assert_int_equal(decode(NULL), ERROR_MALFORMED);
    assert_int_equal(decode("hunter2!"), ERROR_MALFORMED);
    assert_int_equal(decode(base64("{hunter2", 8)), ERROR_MALFORMED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_release_is_decoded_up_to_the_size_limit),
        UNIT(a_damaged_release_is_refused_and_not_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
