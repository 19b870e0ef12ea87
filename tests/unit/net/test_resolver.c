#include "peer.h"

#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

#include "net/dns_reply.h"
#include "net/resolver.h"

/* The header, and the question for the A records of "a.b", which is at offset 12. */
#define REPLY(flags, answers, authorities)                                                         \
    "\0\1" flags "\0\1\0" answers "\0" authorities "\0\0"                                          \
    "\1A\1b\0\0\1\0\1"
#define RECORD(owner, type, size) owner "\0" type "\0\1\0\0\0\74\0" size
#define PARSE(bytes) dns_reply_parse(scratch, (const unsigned char *)(bytes), sizeof(bytes) - 1)

static const char chain[] = REPLY("\x81\x80", "\4", "\0") /* a.b -> c -> d, and a stray record */
    RECORD("\1c\0", "\5", "\3") "\1D\0"                   //
    RECORD("\xc0\14", "\5", "\3") "\1c\0"                 //
    RECORD("\1x\0", "\1", "\4") "\xc0\0\2\11"             //
    RECORD("\1d\0", "\1", "\4") "\xc0\0\2\1";

TEST(a_chain_is_followed_to_its_addresses)
{
    struct dns_answer answer = PARSE(chain);
    assert_null(answer.failure);
    assert_string_equal(strings_join(scratch, answer.cnames, " "), "c d");
    assert_string_equal(strings_join(scratch, answer.addresses, " "), "192.0.2.1");
    assert_true(answer.ttl == 60);
}

TEST(a_reply_that_is_cut_short_is_a_failure)
{
    for (size_t length = 0; length < sizeof chain - 1; length++) {
        unsigned char *copy = memcpy(arena_alloc(scratch, length + 1), chain, length);
        assert_non_null(dns_reply_parse(scratch, copy, length).failure);
    }
}

TEST(a_negative_answer_lasts_as_long_as_its_soa_says)
{
    struct dns_answer answer = PARSE(REPLY("\x81\x83", "\0", "\1") RECORD(
        "\1b\0", "\6", "\26") "\0\0\0\0\0\1\0\0\0\1\0\0\0\1\0\0\0\1\0\0\0\36");
    assert_true(answer.nxdomain);
    assert_true(answer.ttl == 30);
}

TEST(errors_referrals_and_loops_are_failures)
{
    assert_string_equal(PARSE(REPLY("\x81\x82", "\0", "\0")).failure, "SERVFAIL");
    assert_string_equal(PARSE(REPLY("\x81\x85", "\0", "\0")).failure, "REFUSED");
    assert_non_null(PARSE(REPLY("\x81\0", "\0", "\0")).failure);
    assert_null(PARSE(REPLY("\x81\x80", "\0", "\0")).failure);
    assert_non_null(
        PARSE(REPLY("\x81\x80", "\1", "\0") RECORD("\xc0\14", "\5", "\2") "\xc0\14").failure);
}

TEST(a_server_is_an_address_and_a_port)
{
    static const char *const bad[] = {":53",          "127.0.0.1",       "127.0.0.1:", "[:53",
                                      "127.0.0.1:0",  "127.0.0.1:65536", "::1:53",     "[]:53",
                                      "localhost:53", "[127.0.0.1]:53",  NULL};
    struct dns_server server;
    assert_true(dns_server_parse("127.0.0.1:5353", &server));
    assert_int_equal(server.port, 5353);
    assert_true(dns_server_parse("[::1]:53", &server));
    for (const char *const *each = bad; *each; each++)
        assert_false(dns_server_parse(*each, &server));
}

static void count(void *user)
{
    (*(unsigned *)user)++;
}

TEST(a_silent_server_costs_one_time_limit_for_all_names)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int silent = socket(AF_INET, SOCK_DGRAM, 0);
    assert_int_equal(bind(silent, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(silent, (struct sockaddr *)&address, &size), 0);
    struct dns_server server;
    assert_true(
        dns_server_parse(arena_printf(scratch, "127.0.0.1:%d", ntohs(address.sin_port)), &server));

    unsigned calls = 0;
    struct resolver *resolver = resolver_new(test_loop, server, 0.05, count, &calls);
    for (int i = 0; i < 200; i++)
        assert_null(resolver_lookup(resolver, arena_printf(scratch, "n%d.example", i), DNS_A));
    RUN_UNTIL(calls);
    assert_string_equal(resolver_lookup(resolver, "n0.example", DNS_A)->failure, "a time-out");
    assert_string_equal(resolver_lookup(resolver, "new.example", DNS_AAAA)->failure, "a time-out");
    resolver_free(resolver);
    close(silent);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_chain_is_followed_to_its_addresses),
        UNIT(a_reply_that_is_cut_short_is_a_failure),
        UNIT(a_negative_answer_lasts_as_long_as_its_soa_says),
        UNIT(errors_referrals_and_loops_are_failures),
        UNIT(a_server_is_an_address_and_a_port),
        LOOP_UNIT(a_silent_server_costs_one_time_limit_for_all_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
