#include "lbdrift/clock.h"
#include "lbdrift/memory.h"
#include "peer.h"

/* Hands out "token-1", "token-2" and so on. */
struct issuer {
    struct identity *identity;
    struct http_client *client;
    struct peer *peer;
    unsigned fetches;
    bool slow, broken;
    double life, renew_after;
};

static void issue(struct issuer *issuer)
{
    identity_deliver(issuer->identity,
                     &(struct credential){
                         .bearer = arena_printf(scratch, "token-%u", issuer->fetches),
                         .expires_at = issuer->life != 0 ? clock_wall() + issuer->life : 0,
                         .renew_after = issuer->renew_after,
                     });
}

static void fetch(void *state, struct identity *identity)
{
    struct issuer *issuer = state;
    issuer->fetches++;
    if (issuer->broken)
        identity_fail(identity, &(struct error){ERROR_UNAVAILABLE, "the issuer is down"});
    else if (!issuer->slow)
        issue(issuer);
}

static void free_identity(void *identity)
{
    identity_free(identity);
}

static struct issuer *issuer_new(int first_status, int later_status)
{
    struct issuer *issuer = ARENA_NEW(scratch, struct issuer);
    issuer->identity = identity_new(test_loop, &(struct identity_source){fetch}, issuer);
    arena_on_free(scratch, free_identity, issuer->identity);
    issuer->client = test_client((struct http_client_options){.identity = issuer->identity});
    issuer->peer = peer_new();
    peer_script(issuer->peer, first_status, "", "");
    peer_script(issuer->peer, later_status, "", "");
    return issuer;
}

static struct outcome ask(struct issuer *issuer)
{
    return ask_and_wait(issuer->client, (struct http_request){.url = issuer->peer->url});
}

static const char *last_request(const struct issuer *issuer)
{
    return issuer->peer->requests.items[issuer->peer->requests.count - 1];
}

TEST(waiting_requests_share_one_fetch)
{
    struct issuer *issuer = issuer_new(200, 200);
    struct outcome outcome = {0};
    issuer->slow = true;
    for (int i = 0; i < 50; i++)
        http_send(issuer->client, test_group(HTTP_ROUTINE),
                  &(struct http_request){.url = issuer->peer->url}, on_outcome, &outcome);
    RUN_UNTIL(issuer->fetches);
    issue(issuer);
    RUN_UNTIL(outcome.count == 50);
    assert_int_equal(issuer->fetches, 1);
    assert_mentions(last_request(issuer), "Authorization: Bearer token-1\r\n");
}

TEST(a_refused_credential_is_replaced)
{
    struct issuer *issuer = issuer_new(401, 200);
    assert_int_equal(ask(issuer).status, 200);
    assert_mentions(last_request(issuer), "token-2");
}

TEST(a_refused_replacement_is_not_replaced_for_each_request)
{
    struct issuer *issuer = issuer_new(401, 401);
    for (int i = 0; i < 20; i++)
        assert_int_equal(ask(issuer).error.kind, ERROR_CREDENTIAL);
    assert_in_range(issuer->fetches, 2, 4);
}

TEST(a_failure_is_remembered_for_a_while)
{
    struct issuer *issuer = issuer_new(200, 200);
    issuer->broken = true;
    for (int i = 0; i < 20; i++) {
        struct outcome outcome = ask(issuer);
        assert_int_equal(outcome.error.kind, ERROR_CREDENTIAL);
        assert_string_equal(outcome.error.text, "read things: the issuer is down");
    }
    assert_in_range(issuer->fetches, 1, 3);
    issuer->broken = false;
    RUN_UNTIL(ask(issuer).status == 200);
}

TEST(the_old_credential_is_used_while_a_renewal_is_slow_or_fails)
{
    struct issuer *issuer = issuer_new(200, 200);
    issuer->renew_after = 0.01;
    ask(issuer);
    issuer->slow = true;
    while (issuer->fetches < 2)
        assert_int_equal(ask(issuer).status, 200);
    identity_fail(issuer->identity, &(struct error){ERROR_UNAVAILABLE, "the issuer is down"});
    assert_int_equal(ask(issuer).status, 200);
    assert_mentions(last_request(issuer), "token-1");
}

TEST(a_credential_that_looks_expired_is_tried_and_soon_renewed)
{
    struct issuer *issuer = issuer_new(200, 200);
    issuer->life = -3600;
    while (issuer->fetches < 2)
        assert_int_equal(ask(issuer).status, 200);
    assert_mentions(last_request(issuer), "token-2");
}

TEST(a_token_cannot_add_a_header)
{
    struct issuer *issuer = issuer_new(200, 200);
    identity_deliver(issuer->identity, &(struct credential){.bearer = "a\r\nX-Evil: 1"});
    assert_mentions(ask(issuer).error.text, "control byte");
    assert_int_equal(issuer->peer->requests.count, 0);
}

static void quote_server(const char *operation, struct http_reply *reply)
{
    error_set(&reply->error, ERROR_DENIED, "%s: %s", operation, reply->body);
}

TEST(a_refusal_that_repeats_part_of_the_token_is_not_quoted)
{
    const char *token = "abcdefghijklmnopqrstuvwxyz0123456789";
    const struct credential credentials[] = {{.bearer = token}, {.session_token = token}};
    struct issuer *issuer = issuer_new(200, 200);
    issuer->client = test_client(
        (struct http_client_options){.identity = issuer->identity, .classify = quote_server});
    for (size_t i = 0; i < COUNT_OF(credentials); i++) {
        identity_deliver(issuer->identity, &credentials[i]);
        issuer->peer = peer_new();
        peer_script(issuer->peer, 400, "", "not today");
        peer_script(issuer->peer, 400, "", "bad header: defghijklmnopqrstuvwxyz...");
        assert_string_equal(ask(issuer).error.text, "read things: not today");
        struct error err = ask(issuer).error;
        assert_int_equal(err.kind, ERROR_DENIED);
        assert_mentions(err.text, "HTTP 400");
        assert_false(text_has(err.text, "defgh"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOOP_UNIT(waiting_requests_share_one_fetch),
        LOOP_UNIT(a_refused_credential_is_replaced),
        LOOP_UNIT(a_refused_replacement_is_not_replaced_for_each_request),
        LOOP_UNIT(a_failure_is_remembered_for_a_while),
        LOOP_UNIT(the_old_credential_is_used_while_a_renewal_is_slow_or_fails),
        LOOP_UNIT(a_credential_that_looks_expired_is_tried_and_soon_renewed),
        LOOP_UNIT(a_token_cannot_add_a_header),
        LOOP_UNIT(a_refusal_that_repeats_part_of_the_token_is_not_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
