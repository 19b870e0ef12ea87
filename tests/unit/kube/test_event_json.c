#include <stdlib.h>
#include <string.h>

#include "kube/event_json.h"
#include "unit.h"

static void delete_tree(void *tree)
{
    cJSON_Delete(tree);
}

static const cJSON *parse(const char *text)
{
    struct error err;
    cJSON *json = json_parse(text, strlen(text), &err);

    assert_non_null(json);
    arena_on_free(scratch, delete_tree, json);
    return json;
}

static const char *owned(char *text)
{
    arena_on_free(scratch, free, text);
    return text;
}

static const char *body(const char *message, double now)
{
    struct event event = {.name = "e",
                          .kind = "Service",
                          .namespace = "shop",
                          .object_name = "web",
                          .message = message};

    pairs_add(scratch, &event.annotations, "lbdrift/check", "type");
    return owned(event_json_new(&event, now));
}

TEST(a_message_is_one_short_line)
{
    const char *shouting = arena_printf(scratch, "\"a\"\n\033[31m%5000s", "b");
    const char *message = json_string(parse(body(shouting, 0)), "message");

    assert_true(text_starts(message, "\"a\""));
    assert_null(strpbrk(message, "\n\033"));
    assert_in_range(strlen(message), 1000, 1023);
}

TEST(a_patch_raises_the_count_and_replaces_our_annotations)
{
    const cJSON *stored =
        parse("{\"count\":41,\"metadata\":{\"annotations\":"
              "{\"lbdrift/check\":\"tags\",\"lbdrift/old\":\"x\",\"theirs\":\"y\"}}}");
    const cJSON *patch = parse(owned(event_json_patch(body("new", 60), stored)));

    assert_int_equal(json_long(patch, "count", 0), 42);
    assert_string_equal(json_string(patch, "message"), "new");
    assert_string_equal(json_string(patch, "lastTimestamp"), "1970-01-01T00:01:00Z");
    assert_null(json_get(patch, "firstTimestamp"));
    assert_string_equal(json_print(scratch, json_at(patch, "metadata.annotations")),
                        "{\"lbdrift/check\":\"type\",\"lbdrift/old\":null}");
}

TEST(a_write_whose_answer_was_lost_is_recognised)
{
    assert_true(event_json_is_stored(body("a", 60), parse(body("a", 60))));
    assert_false(event_json_is_stored(body("a", 60), parse(body("a", 0))));
    assert_false(event_json_is_stored(body("a", 60), parse(body("b", 60))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_message_is_one_short_line),
        UNIT(a_patch_raises_the_count_and_replaces_our_annotations),
        UNIT(a_write_whose_answer_was_lost_is_recognised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
