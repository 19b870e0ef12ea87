#include "toy_cloud.h"

static const struct annotation *only_annotation(const char *key, const char *value)
{
    const struct annotations *annotations = TOY_WITH(key, value)->comparison.annotations;
    assert_int_equal(annotations->list.count, 1);
    return annotations->list.items;
}

TEST(a_correct_annotation_has_no_problem)
{
    const struct annotation *annotation = only_annotation(TOY("scheme"), "internal");
    assert_int_equal(annotation->problem, PROBLEM_NONE);
    assert_string_equal(annotation->meant, "internal");
}

TEST(a_value_counts_by_its_plain_sense)
{
    const char *const values[] = {"Internal",
                                  " internal\n",
                                  "\"internal\"",
                                  "\\\"internal\\\"",
                                  "interal",
                                  "\u201cinternal\u201d",
                                  NULL};
    for (const char *const *value = values; *value; value++) {
        const struct annotation *annotation = only_annotation(TOY("scheme"), *value);
        assert_int_equal(annotation->problem, PROBLEM_INVALID);
        assert_string_equal(annotation->meant, "internal");
        assert_mentions(fix_in_words(annotation->fix), "\"internal\"");
    }
}

TEST(an_opposite_word_is_no_misspelling)
{
    assert_null(only_annotation(TOY("scheme"), "external")->meant);
}

TEST(a_number_out_of_range_is_meant_and_never_suggested)
{
    const struct annotation *annotation = only_annotation(TOY("idle-timeout"), "1800");
    assert_string_equal(annotation->meant, "1800");
    assert_mentions(fix_in_words(annotation->fix), "4 to 100");
    assert_false(text_has(fix_in_words(annotation->fix), "1800"));
}

TEST(a_misspelt_or_misprefixed_key_counts_as_the_known_one)
{
    const char *const keys[] = {"service.beta.kubernetes.io/toy-loadbalancer-scheme",
                                "services.beta.kubernetes.io/toy-load-balancer-schema",
                                "service.kubernetes.io/toy-load-balancer-scheme",
                                "toy-load-balancer-scheme",
                                "service.beta.kubernetes.io/toy-load-balancer-Scheme",
                                NULL};
    for (const char *const *key = keys; *key; key++) {
        assert_true(catalogue_concerns(&toy_catalogue, *key));
        const struct annotation *annotation = only_annotation(*key, "internal");
        assert_string_equal(annotation->key, TOY("scheme"));
        assert_int_equal(annotation->problem, PROBLEM_INVALID);
        assert_mentions(annotation->cause, *key);
    }
}

TEST(a_misspelt_key_keeps_its_port)
{
    assert_string_equal(
        only_annotation("service.beta.kubernetes.io/port_443_no-probe", "true")->part, "443");
    assert_string_equal(only_annotation(TOY("atributes.TCP-80"), "a=b")->part, "TCP-80");
}

TEST(a_key_between_two_known_ones_means_neither)
{
    const struct annotation *annotation = only_annotation(TOY("ipv5"), "x");
    assert_null(annotation->spec);
    assert_mentions(fix_in_words(annotation->fix), TOY("ipv4"));
}

TEST(an_unknown_key_gets_a_suggestion_only_if_one_is_like_it)
{
    assert_mentions(fix_in_words(only_annotation(TOY("timeout-when-idle"), "4")->fix),
                    TOY("idle-timeout"));
    assert_false(
        text_has(fix_in_words(only_annotation(TOY("owner-team"), "shop")->fix), "nearest"));
}

TEST(other_vendors_keys_are_left_alone)
{
    const char *const keys[] = {"service.beta.kubernetes.io/do-loadbalancer-name",
                                "example.com/port_80_no_probe", "app.kubernetes.io/name", NULL};
    for (const char *const *key = keys; *key; key++) {
        assert_false(catalogue_concerns(&toy_catalogue, *key));
        assert_int_equal(TOY_WITH(*key, "x")->comparison.annotations->list.count, 0);
    }
}

TEST(another_controllers_key_is_ignored)
{
    const struct annotation *annotation = only_annotation(TOY("name"), "web");
    assert_int_equal(annotation->problem, PROBLEM_IGNORED);
    assert_mentions(annotation->cause, "the other controller");
}

TEST(the_right_key_wins_over_a_misspelt_one_and_a_label)
{
    struct toy *toy = TOY_WITH(TOY("schem"), "internal", TOY("scheme"), "internet-facing");
    pairs_add(scratch, &toy->service.labels, TOY("scheme"), "internal");
    const struct annotations *annotations = toy_read(toy);
    assert_string_equal(annotations_find(annotations, TOY("scheme"))->meant, "internet-facing");
    assert_int_equal(annotations->list.count, 2);
    assert_mentions(fix_in_words(annotations->list.items[1].fix), "remove");
}

TEST(keys_that_helm_split_are_rejoined)
{
    assert_true(catalogue_concerns(&toy_catalogue, "service"));
    const struct annotations *annotations =
        TOY_WITH("service", "map[beta:map[kubernetes:map[io/toy-load-balancer-ipv6:fd00::1 "
                            "io/toy-load-balancer-attributes:map[80:a=b c, d=e]]]]")
            ->comparison.annotations;
    assert_string_equal(annotations_find(annotations, TOY("ipv6"))->meant, "fd00::1");
    assert_string_equal(annotations_find(annotations, TOY("attributes.80"))->meant, "a=b c, d=e");
    assert_mentions(annotations->list.items[0].cause, "helm --set");
    assert_int_equal(TOY_WITH("service", "web")->comparison.annotations->list.count, 0);
}

TEST(only_another_clouds_request_for_a_private_address_is_heard)
{
    const char *key = "networking.gke.io/load-balancer-type";
    assert_non_null(TOY_WITH(key, "Internal")->comparison.annotations->other_cloud_internal);
    assert_null(TOY_WITH(key, "External")->comparison.annotations->other_cloud_internal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_correct_annotation_has_no_problem),
        UNIT(a_value_counts_by_its_plain_sense),
        UNIT(an_opposite_word_is_no_misspelling),
        UNIT(a_number_out_of_range_is_meant_and_never_suggested),
        UNIT(a_misspelt_or_misprefixed_key_counts_as_the_known_one),
        UNIT(a_misspelt_key_keeps_its_port),
        UNIT(a_key_between_two_known_ones_means_neither),
        UNIT(an_unknown_key_gets_a_suggestion_only_if_one_is_like_it),
        UNIT(other_vendors_keys_are_left_alone),
        UNIT(another_controllers_key_is_ignored),
        UNIT(the_right_key_wins_over_a_misspelt_one_and_a_label),
        UNIT(keys_that_helm_split_are_rejoined),
        UNIT(only_another_clouds_request_for_a_private_address_is_heard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
