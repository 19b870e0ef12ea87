#include <string.h>

#include "kube/selector.h"
#include "lbdrift/memory.h"
#include "unit.h"

static bool selects(const char *text, const char *labels)
{
    struct error err = {0};
    const struct selector *selector = selector_parse(scratch, text, &err);
    cJSON *json = labels ? json_parse(labels, strlen(labels), &err) : NULL;

    assert_string_equal(err.text, "");
    bool matches = selector_matches(selector, json);
    cJSON_Delete(json);
    return matches;
}

TEST(each_operator_means_what_it_does_in_kubectl)
{
    static const char labels[] = "{\"app\":\"web\",\"example.com/tier\":\"3\",\"blank\":\"\"}";
    static const char *const yes[] = {
        "",
        " ",
        "app",
        "app=web",
        "app==web",
        " app = web , blank= ",
        "app!=db",
        "absent!=db",
        "!absent",
        "app in(a,web)",
        "app notin ( a , b )",
        "absent notin (a)",
        "blank in ()",
        "example.com/tier>2",
        "example.com/tier<4",
    };
    static const char *const no[] = {
        "absent",
        "!app",
        "app=Web",
        "App=web",
        "app!=web",
        "absent=",
        "app=web,absent",
        "app in (a,b)",
        "app notin (web)",
        "absent in ()",
        "example.com/tier>3",
        "app<4",
    };

    for (size_t i = 0; i < COUNT_OF(yes); i++)
        if (!selects(yes[i], labels))
            fail_msg("\"%s\" does not match", yes[i]);
    for (size_t i = 0; i < COUNT_OF(no); i++)
        if (selects(no[i], labels))
            fail_msg("\"%s\" matches", no[i]);
}

TEST(an_object_without_labels_meets_only_negations)
{
    assert_true(selects("app!=web,!tier", NULL));
    assert_false(selects("app", NULL));
    assert_true(selector_matches(NULL, NULL));
}

TEST(a_mistake_is_refused_with_its_place)
{
    static const struct pair mistakes[] = {
        {"app=web,", "expected a label's key at the end"},
        {"=web", "expected a label's key at \"=web\""},
        {"app web", "expected =, !=, in or notin at \"web\""},
        {"app: web", "\"app:\" is not a label's key"},
        {"a/b/c", "\"a/b/c\" is not a label's key"},
        {"/b", "\"/b\" is not a label's key"},
        {"app=web*", "\"web*\" is not a label's value"},
        {"app=a b", "expected \",\" at \"b\""},
        {"!app=web", "expected \",\" at \"=web\""},
        {"app in web", "expected \"(\" at \"web\""},
        {"app in (a", "expected \",\" or \")\" at the end"},
        {"tier>x", "expected a whole number at \"x\""},
    };

    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        struct error err = {0};
        assert_null(selector_parse(scratch, mistakes[i].key, &err));
        assert_int_equal(err.kind, ERROR_INVALID);
        assert_string_equal(err.text, mistakes[i].value);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(each_operator_means_what_it_does_in_kubectl),
        UNIT(an_object_without_labels_meets_only_negations),
        UNIT(a_mistake_is_refused_with_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
