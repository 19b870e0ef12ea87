/* In this program no name is ever resolved: a lookup hangs for good. */
#include <netdb.h>
#include <stdatomic.h>
#include <unistd.h>

#include "peer.h"

static atomic_uint lookups;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **found)
{
    (void)name, (void)service, (void)hints, (void)found;
    /* If the loop waits for this lookup, the program dies instead of hanging. */
    alarm(60);
    for (lookups++;;)
        pause();
}

TEST(a_hanging_lookup_holds_up_neither_a_timeout_nor_the_end)
{
    struct http_client *client = test_client((struct http_client_options){.proxy_url = ""});
    struct http_request request = {.url = "https://a.invalid/", .timeout = 0.2, .attempts = 1};
    assert_mentions(ask_and_wait(client, request).error.text, "a.invalid timed out");

    struct outcome outcome = {0};
    request.timeout = 50;
    http_send(client, test_group(HTTP_ROUTINE), &request, on_outcome, &outcome);
    RUN_UNTIL(lookups == 2);
    assert_int_equal(outcome.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOOP_UNIT(a_hanging_lookup_holds_up_neither_a_timeout_nor_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
