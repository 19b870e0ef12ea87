#include "unit.h"

#include "model/baseline.h"

#define TAGS "\"check\":\"tags\",\"expected\":\"a\\\\nb\",\"actual\":\"none\""
#define WEB "\"namespace\":\"shop\",\"name\":\"web\""

static const struct object_id web = {"Service", "shop", "web"};
static const struct finding tags = {CHECK_TAGS, SEVERITY_WARNING, "a\nb", "none"};

static const struct baseline *parsed(const char *text)
{
    struct error err = {0};
    const struct baseline *baseline = baseline_parse(scratch, text, &err);
    assert_string_equal(err.text, "");
    return baseline;
}

static const char *refusal(const char *text)
{
    struct error err = {0};
    assert_null(baseline_parse(scratch, text, &err));
    return arena_strdup(scratch, err.text);
}

TEST(every_kind_of_report_is_a_baseline)
{
    static const char *const reports[] = {
        "{\"services\":[{" WEB ",\"findings\":[{" TAGS "}]}],\"orphans\":[]}",
        "{\"services\":[{" WEB ",\"findings\":[],\"accepted\":[{\"reason\":\"baseline\"," TAGS "},"
        "{\"check\":\"tls\",\"reason\":\"ignored\"}]}]}",
        "{" WEB ",\"state\":\"drifted\",\"findings\":[{" TAGS "}]}",
        "{\"findings\":[{\"kind\":\"Service\"," WEB "," TAGS "}]}",
    };
    for (size_t i = 0; i < sizeof reports / sizeof *reports; i++)
        assert_true(baseline_has_finding(parsed(reports[i]), web, &tags));
}

TEST(the_object_the_check_and_both_values_must_be_the_same)
{
    const struct baseline *baseline =
        parsed("{\"services\":[{" WEB ",\"findings\":[{" TAGS "}]}]}");
    assert_false(
        baseline_has_finding(baseline, (struct object_id){"Service", "blog", "web"}, &tags));
    assert_false(
        baseline_has_finding(baseline, (struct object_id){"Ingress", "shop", "web"}, &tags));
    assert_false(
        baseline_has_finding(baseline, web, &(struct finding){CHECK_TLS, 0, "a\nb", "none"}));
    assert_false(
        baseline_has_finding(baseline, web, &(struct finding){CHECK_TAGS, 0, "a", "none"}));
    assert_false(
        baseline_has_finding(baseline, web, &(struct finding){CHECK_TAGS, 0, "a\nb", "c"}));
    assert_false(baseline_has_finding(NULL, web, &tags));
}

TEST(an_orphan_goes_by_its_id)
{
    const struct baseline *baseline =
        parsed("{\"services\":[],\"orphans\":[{\"id\":\"/A\"}],"
               "\"accepted\":[{\"check\":\"orphan\",\"reason\":\"baseline\",\"id\":\"b\"}]}");
    assert_true(baseline_has_orphan(baseline, "/a") && baseline_has_orphan(baseline, "b"));
    assert_false(baseline_has_orphan(baseline, "c"));
}

TEST(a_damaged_report_is_refused_with_the_place)
{
    assert_mentions(refusal(" \n"), "empty");
    assert_mentions(refusal("{\"services\":["), "not one whole report");
    assert_mentions(refusal("{\"items\":[]}"), "no report");
    assert_mentions(refusal("[]"), "no report");
    assert_string_equal(refusal("{\"services\":[{" WEB ",\"findings\":[{\"check\":\"tags\"}]}]}"),
                        "services[0]: findings[0]: \"expected\" is not a string");
    assert_string_equal(refusal("{\"services\":[{" WEB ",\"Findings\":[]}]}"),
                        "services[0]: \"findings\" is not a list");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(every_kind_of_report_is_a_baseline),
        UNIT(the_object_the_check_and_both_values_must_be_the_same),
        UNIT(an_orphan_goes_by_its_id),
        UNIT(a_damaged_report_is_refused_with_the_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
