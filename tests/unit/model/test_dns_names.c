#include "toy_cloud.h"

#include "model/dns_names.h"

#define OLD(key) "external-dns.alpha.kubernetes.io/" key
#define NEW(key) "external-dns.kubernetes.io/" key
#define NAMES(...) dns_names_of(scratch, &TOY_WITH(__VA_ARGS__)->service)
#define CHECKED(...) strings_join(scratch, NAMES(__VA_ARGS__).checked, " ")

TEST(names_are_read_as_external_dns_reads_them)
{
    assert_string_equal(
        CHECKED(OLD("hostname"), "Shop.Example.com., *.apps. example.com,,shop.example.com"),
        "shop.example.com *.apps.example.com");
    assert_string_equal(dns_query_name(scratch, "*.apps.example.com"),
                        "lbdrift-probe.apps.example.com");
}

TEST(malformed_names_are_left_out)
{
    assert_string_equal(CHECKED(NEW("hostname"), "web,.,a..com,a.com..,-a.com,a.*.com,192.0.2.1,"
                                                 "b\xc3\xbc"
                                                 "cher.example,{{.Name}}.com,a\\.b.com,ok.example"),
                        "ok.example");
    assert_string_equal(CHECKED(NEW("hostname"), arena_printf(scratch, "%064d.com", 0)), "");
}

TEST(with_both_prefixes_only_the_common_names_are_checked)
{
    struct dns_names names = NAMES(OLD("hostname"), "a.com,b.com", NEW("hostname"), "B.com,c.com");
    assert_string_equal(strings_join(scratch, names.checked, " "), "b.com");
    assert_int_equal(names.listed.count, 3);
}

TEST(names_that_go_elsewhere_are_not_checked)
{
    assert_string_equal(CHECKED(OLD("internal-hostname"), "a.com"), "");
    assert_string_equal(CHECKED(OLD("hostname"), "a.com", NEW("target"), "192.0.2.1"), "");
    assert_string_equal(CHECKED(OLD("hostname"), "a.com", OLD("set-identifier"), "blue"), "");
    assert_string_equal(CHECKED(OLD("hostname"), "a.com", OLD("controller"), ""), "");
    assert_string_equal(
        CHECKED(OLD("hostname"), "a.com", OLD("controller"), "dns-controller", OLD("target"), ""),
        "a.com");
    struct toy *toy = TOY_WITH(OLD("hostname"), "a.com");
    toy->service.has_external_ips = true;
    assert_int_equal(dns_names_of(scratch, &toy->service).checked.count, 0);
}

TEST(the_ttl_and_the_proxy_count_under_either_prefix)
{
    assert_true(NAMES(OLD("hostname"), "a.com", NEW("ttl"), "1h").ttl == 3600);
    assert_true(NAMES(OLD("hostname"), "a.com", OLD("ttl"), "90").ttl == 90);
    assert_true(NAMES(OLD("hostname"), "a.com", NEW("cloudflare-proxied"), "T").proxied);
    assert_false(NAMES(OLD("hostname"), "a.com", NEW("cloudflare-proxied"), "yes").proxied);
}

TEST(a_top_level_domain_is_no_parent)
{
    assert_string_equal(dns_parent_domain("shop.example.com"), "example.com");
    assert_null(dns_parent_domain("example.com"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(names_are_read_as_external_dns_reads_them),
        UNIT(malformed_names_are_left_out),
        UNIT(with_both_prefixes_only_the_common_names_are_checked),
        UNIT(names_that_go_elsewhere_are_not_checked),
        UNIT(the_ttl_and_the_proxy_count_under_either_prefix),
        UNIT(a_top_level_domain_is_no_parent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
