#define ZLIB_CONST
#include <openssl/evp.h>
#include <string.h>
#include <zlib.h>

#include "manifest/helm_release.h"
#include "manifest/release_filter.h"
#include "manifest/sample_keys.h"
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

static const char *filtered(const char *json)
{
    struct error err = {0};
    cJSON *release = helm_release_decode(base64(json, strlen(json)), &err);
    json_delete_with(scratch, release);
    return release ? json_print(scratch, release) : arena_strdup(scratch, err.text);
}

TEST(only_what_leads_to_a_watched_key_is_parsed)
{
    assert_string_equal(
        filtered(
            "{\"info\": {}, \"manifest\": \"m\", \"chart\": {\"files\": [1], \"values\": "
            "{\"a\": {\"enabled\": false, \"x\": 1}, \"b\": {\"x\": 1}}}, \"config\": "
            "{\"password\": "
            "\"a/\\\"b\", \"off\": {\"enabled\": false}, \"list\": [{\"name\": \"a\"}, {\"name\": "
            "\"b\", \"app.kubernetes.io/name\": 1, \"" TYPE "\": \"nlb\"}, 3]}}"),
        "{\"manifest\":\"m\",\"chart\":{\"values\":{\"a\":{\"enabled\":false}}},\"config\":"
        "{\"list\":[0,{\"name\":\"b\",\"" TYPE "\":\"nlb\"}]}}");
    const char *split_and_in_a_string =
        "{\"config\":{\"external-dns\":{\"alpha\":{\"kubernetes\":{\"io/ttl\":5}}},"
        "\"text\":\"a: b\\n" HOSTNAME ": c\"}}";
    assert_string_equal(filtered(split_and_in_a_string), split_and_in_a_string);
}

TEST(only_the_values_that_are_kept_count_towards_the_limit)
{
    struct buffer items = {0};
    for (int i = 0; i < RELEASE_MAX_KEPT_VALUES; i++)
        buffer_add(&items, "1,");
    const char *many = buffer_finish(&items, scratch);
    assert_string_equal(filtered(arena_printf(scratch, "{\"config\":{\"a\":[%s1]}}", many)), "{}");
    assert_mentions(
        filtered(arena_printf(scratch, "{\"config\":{\"a\":[%s{\"" TYPE "\":1}]}}", many)),
        "more than 200000");
}

TEST(a_release_that_is_cut_anywhere_is_refused)
{
    const char *whole = "{\"config\": {\"a\": [1, \"b\\\\\", {\"c\": null}]}}";
    for (size_t length = 1; length < strlen(whole); length++)
        assert_int_equal(decode(base64(whole, length)), ERROR_MALFORMED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_release_is_decoded_up_to_the_size_limit),
        UNIT(a_damaged_release_is_refused_and_not_quoted),
        UNIT(only_what_leads_to_a_watched_key_is_parsed),
        UNIT(only_the_values_that_are_kept_count_towards_the_limit),
        UNIT(a_release_that_is_cut_anywhere_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
