#include "aws/expected/catalogue.h"
#include "aws/expected/syntax.h"
#include "lbdrift/memory.h"
#include "unit.h"

TEST(a_value_has_a_meaning_and_is_accepted_or_not)
{
    static const struct {
        const struct syntax *syntax;
        const char *text, *meant;
        bool accepted;
    } rows[] = {
        {&aws_syntax_type, "nlb", "nlb", true},
        {&aws_syntax_type, "\"NLB\"\r\n", "nlb", false},
        {&aws_syntax_type, "extrenal", "external", false},
        {&aws_syntax_type, "clb", NULL, false},
        {&aws_syntax_internal, "0.0.0.0/0", "true", true},
        {&aws_syntax_internal, "0", "false", false},
        {&aws_syntax_internal, "internet-facing", "false", false},
        {&aws_syntax_internal_bool, "0.0.0.0/0", "true", false},
        {&aws_syntax_scheme, "internet", "internet-facing", false},
        {&aws_syntax_scheme, "Internal", "internal", false},
        {&aws_syntax_address_type, "ipv6", "dualstack", false},
        {&aws_syntax_emit_interval, "10", "10", false},
        {&aws_syntax_emit_interval, "60", "60", true},
        {&aws_syntax_star, "", "", false},
        {&aws_syntax_optional_star, "", "", true},
        {&aws_syntax_switch, "true", "on", false},
        {&aws_syntax_probe_protocol, "https", "HTTPS", true},
        {&aws_syntax_probe_path, "healthz", "/healthz", false},
        {&aws_syntax_probe_port, "status", NULL, false},
        {&aws_syntax_name, "a-name-that-is-longer-than-32-letters", NULL, false},
        {&aws_syntax_certificate, "arn:a,arn:b", "arn:a", false},
        {&aws_syntax_certificates, " arn:a,\n arn:b,", "arn:a,arn:b", true},
        {&aws_syntax_certificates, "example.com", NULL, false},
        {&aws_syntax_strict_ports, "443, HTTPS", "443,https", false},
        {&aws_syntax_strict_ports, "443,", "443", true},
        {&aws_syntax_strict_ports, "443, ", "443", true},
        {&aws_syntax_strict_ports, "443 ,80", "443,80", false},
        {&aws_syntax_strict_list, "eipalloc-1, eipalloc-2", "eipalloc-1,eipalloc-2", false},
        {&aws_syntax_strict_ranges, "10.0.0.0/8, 10.1.0.0/16", "10.0.0.0/8,10.1.0.0/16", true},
        {&aws_syntax_strict_ranges, "10.0.0.0/8,", "10.0.0.0/8", false},
        {&aws_syntax_ranges, "10.0.0.0/8,", "10.0.0.0/8", true},
        {&aws_syntax_ranges, "[\"192.0.2.1\" \"::1\"]", "192.0.2.1/32,::1/128", false},
        {&aws_syntax_ranges, "10.0.0.0/33", NULL, false},
        {&aws_syntax_loose_map, "a=1, b, c=", "a=1,b,c=", true},
        {&aws_syntax_loose_map, "a = 1", "a=1", false},
        {&aws_syntax_loose_map, "a=b=c", "a=b=c", false},
        {&aws_syntax_strict_map, "a = 1,\n b=x\\,y\n", "a = 1,b=x\\,y", true},
        {&aws_syntax_strict_map, "a=1\nb=2", "a=1,b=2", false},
        {&aws_syntax_strict_map, "a=1,", "a=1", false},
        {&aws_syntax_strict_map, "a=1,b", NULL, false},
        {&aws_syntax_capacity, "Units=3000", NULL, false},
        {&aws_syntax_action, "{\"type\":\"redirect\"}", NULL, false},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct parsed_value parsed = rows[i].syntax->read(scratch, rows[i].syntax, rows[i].text);

        if (!text_is(parsed.meant, rows[i].meant) || parsed.accepted != rows[i].accepted)
            fail_msg("\"%s\" means \"%s\", accepted %d", rows[i].text,
                     parsed.meant ? parsed.meant : "(nothing)", parsed.accepted);
    }
}

TEST(a_map_keeps_the_last_of_a_key_and_splits_at_the_first_equals_sign)
{
    struct pairs pairs = aws_strict_pairs(scratch, "a=1, q = x=y\\,z ,a=2");

    assert_int_equal(pairs.count, 2);
    assert_string_equal(pairs_get(pairs, "a"), "2");
    assert_string_equal(pairs_get(pairs, "q"), "x=y,z");
    assert_string_equal(pairs_get(aws_loose_pairs(scratch, "public,=x"), "public"), "");
}

TEST(a_list_of_over_a_thousand_items_is_refused)
{
    const struct syntax *const syntaxes[] = {&aws_syntax_list, &aws_syntax_loose_map,
                                             &aws_syntax_strict_map};
    struct strings items = {0};

    for (unsigned i = 0; i <= 1000; i++)
        strings_add(scratch, &items, arena_printf(scratch, "k%u=v", i));
    for (size_t i = 0; i < COUNT_OF(syntaxes); i++) {
        items.count = 1000;
        assert_true(
            syntaxes[i]->read(scratch, syntaxes[i], strings_join(scratch, items, ",")).accepted);
        items.count = 1001;
        assert_null(
            syntaxes[i]->read(scratch, syntaxes[i], strings_join(scratch, items, ",")).meant);
    }
}

TEST(every_row_is_compared_or_says_why_not)
{
    for (const struct controller *const *each = aws_catalogue.controllers; *each; each++)
        for (size_t i = 0; i < (*each)->spec_count; i++) {
            const struct annotation_spec *row = &(*each)->specs[i];

            assert_true((row->check == CHECK_NONE) == (row->not_compared != NULL));
            assert_true(text_ends(row->doc, "."));
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_value_has_a_meaning_and_is_accepted_or_not),
        UNIT(a_map_keeps_the_last_of_a_key_and_splits_at_the_first_equals_sign),
        UNIT(a_list_of_over_a_thousand_items_is_refused),
        UNIT(every_row_is_compared_or_says_why_not),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
