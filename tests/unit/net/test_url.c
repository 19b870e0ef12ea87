#include "lbdrift/http.h"
#include "lbdrift/memory.h"
#include "net/proxy.h"
#include "unit.h"

TEST(an_origin_is_the_same_however_it_is_spelt)
{
    const char *origin = "https://arm.example";
    const char *others[] = {"http://arm.example",
                            "https://arm.example:444",
                            "https://arm.example.evil.example",
                            "https://arm.example@evil.example/",
                            "https://evil.example#@arm.example",
                            "//arm.example",
                            "",
                            NULL};
    assert_true(url_same_origin(origin, "HTTPS://ARM.example:443/next?page=2"));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(url_same_origin(origin, others[i]));
}

TEST(plain_http_is_for_loopback_only)
{
    const char *good[] = {"https://a.example/x", "http://127.9.0.1:80", "http://LOCALHOST",
                          "http://[::1]:8080/"};
    const char *bad[] = {"http://a.example", "http://127.0.0.1.a.example",
                         "http://192.0.2.1", "a.example",
                         "ftp://127.0.0.1",  "https://",
                         "https://a b"};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(good); i++)
        assert_true(url_check_endpoint(good[i], &err));
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(url_check_endpoint(bad[i], &err));
}

TEST(a_password_is_refused_and_not_shown)
{
    const char *urls[] = {"https://me:hunter2@a.example", "me:hunter2@a.example",
                          "https://me:hunter2@a.example:port"};
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        struct error err;
        assert_false(url_check_endpoint(urls[i], &err));
        assert_false(text_has(err.text, "hunter2"));
    }
}

TEST(loopback_and_what_no_proxy_names_take_no_proxy)
{
    static const struct {
        const char *no_proxy, *host;
        bool bypassed;
    } cases[] = {
        {"", "127.0.0.1:6443", true},
        {"", "localhost", true},
        {"", "[::1]", true},
        {"", "a.example", false},
        {"b.example,*", "192.0.2.1", true},
        {"A.example", "api.a.example", true},
        {"a.example", "aa.example", false},
        {".a.example", "api.a.example", true},
        {"*.a.example", "api.a.example", true},
        {"a.example:443", "a.example", true},
        {"a.example:443", "a.example:6443", false},
        {"192.0.2.0/25", "192.0.2.127:6443", true},
        {"192.0.2.0/25", "192.0.2.128", false},
        {"192.0.2.1:443", "192.0.2.1", true},
        {"2.1,::/0", "192.0.2.1", false},
        {"2001:db8::/108", "[2001:db8::1]", true},
        {"[2001:db8::1]:443", "[2001:db8::1]", true},
        {"2001:db8::1:443", "[2001:db8::1]", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct url url;
        assert_true(url_parse(scratch, arena_printf(scratch, "https://%s/", cases[i].host), &url));
        if (proxy_is_bypassed(scratch, cases[i].no_proxy, &url) != cases[i].bypassed)
            fail_msg("NO_PROXY=%s and %s", cases[i].no_proxy, cases[i].host);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(an_origin_is_the_same_however_it_is_spelt),
        UNIT(plain_http_is_for_loopback_only),
        UNIT(a_password_is_refused_and_not_shown),
        UNIT(loopback_and_what_no_proxy_names_take_no_proxy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
