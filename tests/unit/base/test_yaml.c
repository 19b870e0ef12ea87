#include <string.h>

#include "lbdrift/memory.h"
#include "lbdrift/yaml.h"
#include "unit.h"

#define BOM "\xEF\xBB\xBF"

static bool collect(void *user, const cJSON *document, struct error *err)
{
    (void)err;
    strings_add(scratch, user, json_print(scratch, document));
    return true;
}

/* The documents as JSON, or the error. */
static const char *read_all(const char *text)
{
    struct strings documents = {0};
    struct error err = {0};
    if (!yaml_each_document("f", text, collect, &documents, &err))
        return arena_strdup(scratch, err.text);
    assert_int_equal(err.kind, ERROR_NONE);
    return strings_join(scratch, documents, " ");
}

static void delete_tree(void *tree)
{
    cJSON_Delete(tree);
}

static const cJSON *tree_of(const char *text)
{
    struct error err = {0};
    cJSON *tree = yaml_parse("f", text, &err);
    assert_string_equal(err.text, "");
    arena_on_free(scratch, delete_tree, tree);
    return tree;
}

static const char *repeat(const char *part, int count)
{
    struct buffer text = {0};
    while (count-- > 0)
        buffer_add(&text, part);
    return buffer_finish(&text, scratch);
}

static void assert_too_large(const char *text, const char *message)
{
    struct error err = {0};
    assert_null(yaml_parse("f", text, &err));
    assert_int_equal(err.kind, ERROR_TOO_LARGE);
    assert_mentions(err.text, message);
}

/* The expected values here and in the test of merges are what kubectl 1.34 makes of the same
 * text. */
TEST(scalars_resolve_as_in_kubectl)
{
    assert_string_equal(read_all("[y, n, On, OFF, tRue, ~, Null, 'true', \"1\", !!str 1, !x 1]"),
                        "[true,false,true,false,\"tRue\",null,null,\"true\",\"1\",\"1\",\"1\"]");
    assert_string_equal(read_all("[010, 08, 0x1F, 0o17, 0b11, 1_000, 1e3, 1., .5, +1, -0x10]"),
                        "[8,8,31,15,3,1000,1000,1,0.5,1,-16]");
    assert_string_equal(read_all("[1:30, 2001-01-01, 1e999, _1, 0x, 1.2.3, ._5, +, .]"),
                        "[\"1:30\",\"2001-01-01\",\"1e999\",\"_1\",\"0x\",\"1.2.3\",\"._5\","
                        "\"+\",\".\"]");
    assert_string_equal(read_all("[!!int '5', !!binary aGk=]"), "[5,\"hi\"]");
    assert_string_equal(read_all("a: |\n  true\nb:\n"), "{\"a\":\"true\\n\",\"b\":null}");
}

TEST(a_nul_does_not_end_a_string)
{
    assert_string_equal(read_all("a: \"x\\0y\""), "{\"a\":\"x\xEF\xBF\xBDy\"}");
    assert_string_equal(read_all("{\"a\": \"x\\u0000y\"}"), "{\"a\":\"x\xEF\xBF\xBDy\"}");
}

TEST(booleans_and_numbers_keep_their_spelling)
{
    const cJSON *tree = tree_of("a: Yes\nb: 1.10\n");
    assert_string_equal(json_scalar_text(scratch, json_get(tree, "a")), "Yes");
    assert_string_equal(json_scalar_text(scratch, json_get(tree, "b")), "1.10");
    tree = tree_of("{\"a\":false,\"b\":1.10,\"c\":80}");
    assert_string_equal(json_scalar_text(scratch, json_get(tree, "a")), "false");
    assert_string_equal(json_scalar_text(scratch, json_get(tree, "b")), "1.10");
    assert_int_equal(json_long(tree, "c", 0), 80);
}

TEST(merges_count_as_written_in_place)
{
    const cJSON *tree = tree_of("b: &b {x: 1, z: 1}\nc: &c {x: 3, w: 3}\n"
                                "m: {x: 2, <<: *b, z: 2}\nl: {<<: [*b, *c]}\nq: {'<<': *b}\n");
    assert_string_equal(json_print(scratch, json_get(tree, "m")), "{\"x\":1,\"z\":2}");
    assert_string_equal(json_print(scratch, json_get(tree, "l")), "{\"w\":3,\"x\":1,\"z\":1}");
    assert_int_equal(json_long(tree, "q.<<.x", 0), 1);
    assert_mentions(read_all("a:\n  <<: 1\n"), "f:2: << takes a mapping");
}

TEST(the_last_of_two_keys_wins_and_its_anchor_survives)
{
    assert_string_equal(read_all("a: &x [1]\na: 2\n&k b: [*x, *k]\n"),
                        "{\"a\":2,\"b\":[[1],\"b\"]}");
    assert_string_equal(read_all("{\"a\":1,\"b\":2,\"a\":3}"), "{\"b\":2,\"a\":3}");
    assert_string_equal(read_all(repeat("a: 1\n", 50000)), "{\"a\":1}");
}

TEST(aliases_need_a_finished_anchor_in_their_document)
{
    assert_mentions(read_all("a: &x\n  b: *x\n"), "f:2: an alias inside");
    assert_mentions(read_all("a: &x 1\n---\nb: *x\n"), "f:3: an alias with no anchor");
}

TEST(alias_bombs_are_refused)
{
    const char *text = "a0: &a0 [x]\n";
    for (int i = 1; i < 30; i++)
        text = arena_printf(scratch, "%sa%d: &a%d [*a%d, *a%d]\n", text, i, i, i - 1, i - 1);
    assert_too_large(text, "aliases expand past the limit");
    assert_too_large(
        arena_printf(scratch, "a: &a %s\nb: [%s]", repeat("x", 100000), repeat("*a,", 100)),
        "f:2: aliases expand past the limit");
}

TEST(nesting_is_limited)
{
    const char *deepest = arena_printf(scratch, "%s%s", repeat("[", 256), repeat("]", 256));
    assert_string_equal(read_all(deepest), deepest);
    assert_too_large(repeat("[", 100000), "f:1: nested past the limit of 256");
    assert_too_large(repeat("- ", 100000), "f:1: nested past the limit of 256");
    const char *open = repeat("[", 200), *close = repeat("]", 200);
    assert_too_large(arena_printf(scratch, "a: &a %s%s\nb: %s*a%s", open, close, open, close),
                     "f:2: nested past");
}

TEST(files_as_people_save_them_read_the_same)
{
    static const char *const texts[] = {
        "a: 1\n---\nb: 2",
        "# c\n---\n---\na: 1 # c\n--- # c\n# c\n---\nb: 2\n---\n",
        "a: 1\r\n---\r\nb: 2\r\n",
        "# c\ra: 1\r---\rb: 2\r",
        BOM "a: 1\n" BOM "---\nb: 2\n",
        "a: 1\n---\n" BOM "b: 2\n" BOM,
        "%YAML 1.1\n---\na: 1\n...\n%YAML 1.1\n---\nb: 2\n...\n",
        "{\n\t\"a\": 1\n}\n{\"b\":2}",
        "{\"a\":1}{\"b\":2}",
        BOM "{\"a\":1}\r\n" BOM "{\"b\":2}\r\n",
        "---\n{\"a\":1} # c\n---\nb: 2\n",
        "{a: 1}\n--- {\"b\": 2,}\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_string_equal(read_all(texts[i]), "{\"a\":1} {\"b\":2}");
}

TEST(json_that_libyaml_refuses_is_read)
{
    assert_string_equal(read_all("[\"\\ud83d\\ude00\"]"), "[\"\xF0\x9F\x98\x80\"]");
    const char *long_key = arena_printf(scratch, "{\"%s\":1}", repeat("k", 2000));
    assert_string_equal(read_all(long_key), long_key);
}

TEST(nodes_know_their_lines)
{
    static const char *const texts[] = {
        "# c\n---\na:\n  b: x\n  c:\n  - 1\n  - {}\n",
        "\n{\"z\": [\"]\\\"\", null, {}],\n\"a\": {\n\"b\": \"x\",\n\"c\": [\n1,\n{}]}}",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const cJSON *tree = tree_of(texts[i]), *list = json_at(tree, "a.c");
        assert_int_equal(yaml_line(json_at(tree, "a")), 3);
        assert_int_equal(yaml_line(json_at(tree, "a.b")), 4);
        assert_int_equal(yaml_line(list), 5);
        assert_int_equal(yaml_line(list->child), 6);
        assert_int_equal(yaml_line(list->child->next), 7);
    }
    assert_int_equal(yaml_line(NULL), 0);
}

TEST(errors_name_the_line_and_the_cause_but_no_value)
{
    static const struct pair cases[] = {
        {"a: 1\n---\nb:\n\tc: secret\n", "f:4: a tab where"},
        {"a:\n  b: secret\n\tc: 1\n", "f:3: a tab where"},
        {"a: 1\nb: \"secret\nc: 1\n", "f:2: found unexpected end of stream"},
        {"a:\n  b: 'secret'\n c: 1\n", "f:3: did not find expected key"},
        {"a: 1\nb: *secret\n", "f:2: an alias with no anchor"},
        {"a: 1\nb: {{ secret }}\n", "f:2: a key that is not text; render a {{ template }}"},
        {"a: 1\nb: secr\xE9t\n", "f:2: the text is not UTF-8"},
        {"a: 1\nb: secret\x1B\n", "f:2: control characters"},
        {"{\n\"a\": \"secret\"\n\"b\": 1\n}", "f:3: not valid JSON"},
        {"{}\n{\n\"a\": [\"secret\",", "f:3: the JSON ends too soon"},
        {"{}\nsecret", "f:2: text after the end"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_mentions(read_all(cases[i].key), cases[i].value);
        assert_false(text_has(read_all(cases[i].key), "secr"));
    }
}

TEST(one_document_means_at_most_one)
{
    struct error err = {0};
    assert_true(cJSON_IsNull(tree_of("# nothing\n")));
    assert_null(yaml_parse("f", "a: 1\n---\nb: 2\n", &err));
    assert_mentions(err.text, "f:3: a second document");
}

static bool refuse(void *user, const cJSON *document, struct error *err)
{
    (void)document;
    ++*(int *)user;
    return error_set(err, ERROR_INVALID, "not this one");
}

TEST(the_callers_error_stops_the_reading)
{
    int calls = 0;
    struct error err = {0};
    assert_false(yaml_each_document("f", "{\"a\": b}\n---\nc: 1\n", refuse, &calls, &err));
    assert_int_equal(calls, 1);
    assert_string_equal(err.text, "not this one");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(scalars_resolve_as_in_kubectl),
        UNIT(a_nul_does_not_end_a_string),
        UNIT(booleans_and_numbers_keep_their_spelling),
        UNIT(merges_count_as_written_in_place),
        UNIT(the_last_of_two_keys_wins_and_its_anchor_survives),
        UNIT(aliases_need_a_finished_anchor_in_their_document),
        UNIT(alias_bombs_are_refused),
        UNIT(nesting_is_limited),
        UNIT(files_as_people_save_them_read_the_same),
        UNIT(json_that_libyaml_refuses_is_read),
        UNIT(nodes_know_their_lines),
        UNIT(errors_name_the_line_and_the_cause_but_no_value),
        UNIT(one_document_means_at_most_one),
        UNIT(the_callers_error_stops_the_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
