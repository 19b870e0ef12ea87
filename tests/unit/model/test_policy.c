#include "model/policy.h"
#include "unit.h"

static struct pairs one(const char *key, const char *value)
{
    struct pairs pairs = {0};
    if (value)
        pairs_add(scratch, &pairs, key, value);
    return pairs;
}

/* `flags` are separated by spaces. The Service is shop/web. */
static struct policy resolve(const char *key, const char *flags, const char *on_namespace,
                             const char *on_service)
{
    struct policy_flags given = {0};
    *(text_is(key, "lbdrift/expect") ? &given.expect : &given.ignore) =
        text_split(scratch, flags, " ");
    struct service service = {"shop", "web", .annotations = one(key, on_service)};
    return policy_resolve(scratch, &given, one(key, on_namespace), &service);
}

TEST(the_nearest_expectation_wins_key_by_key)
{
    struct policy policy = resolve("lbdrift/expect", "exposure=internal,type=classic",
                                   "exposure=public, type = network", "exposure=internal");
    assert_int_equal(policy.exposure, EXPOSURE_INTERNAL);
    assert_string_equal(policy.exposure_source, "annotation lbdrift/expect");
    assert_string_equal(policy.type, "network");
    assert_string_equal(policy.type_source, "annotation lbdrift/expect on Namespace shop");
}

TEST(the_last_flag_in_scope_wins)
{
    struct policy policy = resolve(
        "lbdrift/expect", "exposure=internal s*/web:exposure=public db/*:exposure=internal", 0, 0);
    assert_int_equal(policy.exposure, EXPOSURE_PUBLIC);
    assert_null(policy.type);
}

TEST(ignores_add_up)
{
    struct policy policy =
        resolve("lbdrift/ignore", "*:tags blog/*:all", "tls", " example.com/* ,");
    assert_int_equal(policy.ignored_checks, CHECK_BIT(CHECK_TAGS) | CHECK_BIT(CHECK_TLS));
    assert_false(policy.ignore_all);
    assert_true(policy_ignores_key(&policy, "example.com/a"));
    assert_false(policy_ignores_key(&policy, "example.org/a"));
    assert_true(resolve("lbdrift/ignore", NULL, "all", "tags").ignore_all);
}

TEST(a_wrong_entry_is_skipped_and_the_others_hold)
{
    struct policy policy = resolve("lbdrift/expect", NULL, NULL, "exposure=private,type=network");
    assert_int_equal(policy.exposure, EXPOSURE_UNKNOWN);
    assert_string_equal(policy.type, "network");
    assert_int_equal(policy.mistakes.count, 1);
    assert_mentions(fix_in_words(policy.mistakes.items[0].fix), "to exposure=internal");

    policy = resolve("lbdrift/ignore", NULL, "healthchecks,tags", NULL);
    assert_int_equal(policy.ignored_checks, CHECK_BIT(CHECK_TAGS));
    assert_mentions(fix_in_words(policy.mistakes.items[0].fix), "to health-check");
    assert_mentions(policy.mistakes.items[0].source, "Namespace shop");
}

TEST(external_is_not_taken_for_a_misspelt_internal)
{
    assert_mentions(
        fix_in_words(resolve("lbdrift/expect", 0, 0, "exposure=external").mistakes.items[0].fix),
        "to exposure=public");
}

TEST(an_unknown_key_of_lbdrift_is_a_mistake_unless_it_is_ignored)
{
    struct policy policy = resolve("lbdrift/expected", NULL, NULL, "exposure=internal");
    assert_int_equal(policy.exposure, EXPOSURE_UNKNOWN);
    assert_mentions(fix_in_words(policy.mistakes.items[0].fix), "to lbdrift/expect ");
    assert_int_equal(resolve("lbdrift/expected", "lbdrift/expected", NULL, "a").mistakes.count, 0);
    assert_int_equal(resolve("example.com/expect", NULL, NULL, "a").mistakes.count, 0);
}

static const char *flag_error(const char *expect, const char *ignore)
{
    struct policy_flags flags = {{&expect, expect != NULL}, {&ignore, ignore != NULL}};
    struct error err = {0};
    return policy_check_flags(&flags, &err) ? "" : arena_strdup(scratch, err.text);
}

TEST(a_wrong_flag_is_named_with_its_entry)
{
    assert_string_equal(flag_error("db/*:exposure=internal", "*:tags,example.com/*"), "");
    assert_mentions(flag_error("db/*:scheme=internal", NULL), "--expect");
    assert_mentions(flag_error("db/*:scheme=internal", NULL), "\"scheme=internal\"");
    assert_mentions(flag_error(NULL, "tagz"), "--ignore");
    assert_mentions(flag_error(NULL, "shop:tags"), "NAMESPACE/NAME");
    assert_mentions(flag_error(NULL, "shop/*:"), "no entry");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(the_nearest_expectation_wins_key_by_key),
        UNIT(the_last_flag_in_scope_wins),
        UNIT(ignores_add_up),
        UNIT(a_wrong_entry_is_skipped_and_the_others_hold),
        UNIT(external_is_not_taken_for_a_misspelt_internal),
        UNIT(an_unknown_key_of_lbdrift_is_a_mistake_unless_it_is_ignored),
        UNIT(a_wrong_flag_is_named_with_its_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
