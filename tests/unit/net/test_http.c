#include <string.h>
#include <time.h>

#include "lbdrift/clock.h"
#include "lbdrift/memory.h"
#include "peer.h"

#define EMPTY_REPLY "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"
#define STREAM_HEAD "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"

static struct http_client *plain_client(void)
{
    return test_client((struct http_client_options){0});
}

static void free_rate_limiter(void *rate_limiter)
{
    rate_limiter_free(rate_limiter);
}

static struct http_client *rate_limited_client(double per_second)
{
    struct rate_limiter *rate_limiter = rate_limiter_new(test_loop, per_second);
    arena_on_free(scratch, free_rate_limiter, rate_limiter);
    return test_client((struct http_client_options){.rate_limiter = rate_limiter});
}

static void send_many(struct http_client *client, struct http_group *group, const char *url,
                      unsigned count, struct outcome *outcome)
{
    for (unsigned i = 0; i < count; i++)
        http_send(client, group, &(struct http_request){.url = url, .operation = "read things"},
                  on_outcome, outcome);
}

static const char *chunk(const char *text)
{
    return arena_printf(scratch, "%zx\r\n%s\r\n", strlen(text), text);
}

TEST(a_request_arrives_as_it_was_given)
{
    struct peer *peer = peer_new();
    peer_script(peer, 201, "", "made");
    struct http_request request = {.method = "PATCH",
                                   .url = arena_printf(scratch, "%s/a?b=c", peer->url),
                                   .body = "{}",
                                   .content_type = "application/json"};
    strings_add(scratch, &request.headers, "Accept: text/x");

    struct outcome outcome = ask_and_wait(plain_client(), request);
    assert_int_equal(outcome.error.kind, ERROR_NONE);
    assert_int_equal(outcome.status, 201);
    assert_string_equal(outcome.body, "made");
    assert_mentions(peer->requests.items[0], "PATCH /a?b=c HTTP/1.1\r\n");
    assert_mentions(peer->requests.items[0], "Content-Type: application/json\r\n");
    assert_mentions(peer->requests.items[0], "Accept: text/x\r\n");
    assert_mentions(peer->requests.items[0], "\r\n\r\n{}");
}

TEST(each_status_has_its_kind_and_names_operation_and_host)
{
    static const struct {
        int status;
        enum error_kind kind;
    } cases[] = {{400, ERROR_INVALID},   {401, ERROR_CREDENTIAL}, {403, ERROR_DENIED},
                 {404, ERROR_NOT_FOUND}, {409, ERROR_CONFLICT},   {410, ERROR_GONE},
                 {429, ERROR_THROTTLED}, {503, ERROR_UNAVAILABLE}};
    struct peer *peer = peer_new();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        peer_script(peer, cases[i].status, "", "");
        struct outcome outcome =
            ask_and_wait(plain_client(), (struct http_request){.url = peer->url, .attempts = 1});
        assert_int_equal(outcome.error.kind, cases[i].kind);
        assert_mentions(
            outcome.error.text,
            arena_printf(scratch, "read things: HTTP %d from 127.0.0.1:", cases[i].status));
    }
    assert_int_equal(peer->connections, 1);
}

static void classify_as_throttled(const char *operation, struct http_reply *reply)
{
    error_set(&reply->error, ERROR_THROTTLED, "%s: %s", operation, reply->body);
}

TEST(transient_failures_are_retried_and_each_attempt_is_counted)
{
    struct peer *peer = peer_new();
    struct call_stats call_stats = {0};
    strings_add(scratch, &peer->script,
                "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 9\r\n\r\ncut");
    peer_script(peer, 400, "", "slow down");
    peer_script(peer, 200, "", "whole");

    struct outcome outcome =
        ask_and_wait(test_client((struct http_client_options){.call_stats = &call_stats,
                                                              .classify = classify_as_throttled}),
                     (struct http_request){.url = peer->url});
    assert_string_equal(outcome.body, "whole");
    assert_int_equal(call_stats.count, 1);
    assert_int_equal(call_stats.rows[0].counts[HTTP_FAILED], 1);
    assert_int_equal(call_stats.rows[0].counts[HTTP_THROTTLED], 1);
    assert_int_equal(call_stats.rows[0].counts[HTTP_OK], 1);
    call_stats_free(&call_stats);
}

TEST(a_denial_is_remembered_until_the_call_succeeds)
{
    struct peer *peer = peer_new();
    struct call_stats call_stats = {0};
    struct http_client *client =
        test_client((struct http_client_options){.call_stats = &call_stats});
    peer_script(peer, 403, "", "");
    peer_script(peer, 200, "", "");
    ask_and_wait(client, (struct http_request){.url = peer->url});
    assert_true(call_stats.rows[0].denied_at > 0);
    ask_and_wait(client, (struct http_request){.url = peer->url});
    assert_true(call_stats.rows[0].denied_at == 0);
    call_stats_free(&call_stats);
}

TEST(a_silent_server_times_out)
{
    struct outcome outcome =
        ask_and_wait(plain_client(),
                     (struct http_request){.url = peer_new()->url, .timeout = 0.1, .attempts = 1});
    assert_int_equal(outcome.error.kind, ERROR_UNAVAILABLE);
    assert_mentions(outcome.error.text, "timed out");
}

TEST(a_redirect_is_not_followed)
{
    struct peer *peer = peer_new(), *other = peer_new();
    peer_script(peer, 307, arena_printf(scratch, "Location: %s/\r\n", other->url), "");
    struct outcome outcome = ask_and_wait(plain_client(), (struct http_request){.url = peer->url});
    assert_mentions(outcome.error.text, "redirects are not followed");
    assert_int_equal(other->connections, 0);
}

TEST(only_http_urls_are_called)
{
    struct outcome outcome =
        ask_and_wait(plain_client(), (struct http_request){.url = "file:///dev/null"});
    assert_int_equal(outcome.error.kind, ERROR_INVALID);
}

TEST(plain_http_to_loopback_takes_no_proxy)
{
    struct peer *peer = peer_new(), *proxy = peer_new();
    peer_script(peer, 200, "", "direct");
    peer_script(proxy, 200, "", "by proxy");
    struct http_client *client = test_client((struct http_client_options){.proxy_url = proxy->url});
    assert_string_equal(ask_and_wait(client, (struct http_request){.url = peer->url}).body,
                        "direct");
}

TEST(the_size_limit_holds_for_a_chunked_body)
{
    struct peer *peer = peer_new();
    strings_add(
        scratch, &peer->script,
        arena_printf(scratch, STREAM_HEAD "%s%s%s", chunk("12345"), chunk("678"), chunk("")));
    struct http_request request = {.url = peer->url, .most_bytes = 8};
    assert_string_equal(ask_and_wait(plain_client(), request).body, "12345678");
    request.most_bytes = 7;
    assert_int_equal(ask_and_wait(plain_client(), request).error.kind, ERROR_TOO_LARGE);
    assert_int_equal(peer->requests.count, 2);
}

TEST(thousands_of_requests_share_sixteen_connections)
{
    struct peer *peer = peer_new();
    struct outcome outcome = {0};
    peer_script(peer, 200, "", "");
    send_many(plain_client(), test_group(HTTP_ROUTINE), peer->url, 2000, &outcome);
    RUN_UNTIL(outcome.count == 2000);
    assert_int_equal(peer->requests.count, 2000);
    assert_in_range(peer->connections, 2, 16);
}

TEST(urgent_requests_go_first_and_have_reserved_connections)
{
    struct peer *peer = peer_new();
    struct http_client *client = plain_client();
    struct outcome outcome = {0};
    send_many(client, test_group(HTTP_BACKGROUND), peer->url, 30, &outcome);
    RUN_UNTIL(peer->requests.count >= 15);
    send_many(client, test_group(HTTP_ROUTINE), arena_printf(scratch, "%s/first", peer->url), 1,
              &outcome);
    RUN_UNTIL(peer->requests.count >= 16);
    assert_mentions(peer->requests.items[15], "/first");
    send_many(client, test_group(HTTP_ROUTINE), arena_printf(scratch, "%s/routine", peer->url), 1,
              &outcome);
    send_many(client, test_group(HTTP_URGENT), arena_printf(scratch, "%s/urgent", peer->url), 1,
              &outcome);
    RUN_UNTIL(peer->requests.count >= 17);
    assert_mentions(peer->requests.items[16], "/urgent");

    peer_send(peer, 0, EMPTY_REPLY);
    peer_send(peer, 16, EMPTY_REPLY);
    RUN_UNTIL(peer->requests.count >= 18);
    assert_mentions(peer->requests.items[17], "/routine");
}

TEST(retry_after_pauses_the_whole_rate_limiter)
{
    struct peer *peer = peer_new();
    struct http_client *client = rate_limited_client(100);
    peer_script(peer, 503, "Retry-After: 1\r\n", "");
    peer_script(peer, 200, "", "");
    double start = clock_steady();
    ask_and_wait(client, (struct http_request){.url = peer->url, .attempts = 1});
    assert_int_equal(ask_and_wait(client, (struct http_request){.url = peer->url}).status, 200);
    assert_true(clock_steady() - start >= 1);
}

TEST(a_long_retry_after_fails_all_requests_at_once)
{
    char date[64];
    time_t later = time(NULL) + 3600;
    strftime(date, sizeof date, "Retry-After: %a, %d %b %Y %H:%M:%S GMT\r\n", gmtime(&later));
    const char *headers[] = {"Retry-After: 3600\r\n", date};

    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        struct peer *peer = peer_new();
        struct outcome outcome = {0};
        peer_script(peer, 429, headers[i], "");
        send_many(rate_limited_client(100), test_group(HTTP_ROUTINE), peer->url, 500, &outcome);
        RUN_UNTIL(outcome.count == 500);
        assert_int_equal(outcome.error.kind, ERROR_THROTTLED);
        assert_true(text_starts(outcome.error.text, "read things: HTTP 429 from 127.0.0.1:"));
        assert_in_range(peer->requests.count, 1, 16);
    }
}

struct canceller {
    struct http_group *group;
    unsigned calls;
};

static void cancel_own_group(void *user, const struct http_reply *reply)
{
    (void)reply;
    struct canceller *canceller = user;
    canceller->calls++;
    http_group_free(canceller->group);
}

static void count_call(void *count)
{
    ++*(unsigned *)count;
}

TEST(no_callback_of_a_freed_group_runs)
{
    struct peer *peer = peer_new();
    struct http_client *client = plain_client();
    struct canceller canceller = {http_group_new(test_loop, HTTP_ROUTINE)};
    struct http_group *cancelled = test_group(HTTP_ROUTINE);
    unsigned deferred = 0;
    peer_script(peer, 200, "", "");
    for (int i = 0; i < 40; i++)
        http_send(client, canceller.group, &(struct http_request){.url = peer->url},
                  cancel_own_group, &canceller);
    http_group_defer(cancelled, count_call, &deferred);
    http_group_cancel(cancelled);
    http_group_defer(cancelled, count_call, &deferred);

    RUN_UNTIL(canceller.calls);
    assert_int_equal(ask_and_wait(client, (struct http_request){.url = peer->url}).status, 200);
    assert_int_equal(canceller.calls, 1);
    assert_int_equal(deferred, 1);
}

static void expect_no_release(void *releases, const struct http_reply *reply)
{
    (void)reply;
    assert_int_equal(*(unsigned *)releases, 0);
}

TEST(a_request_is_released_once_whether_it_ends_or_is_cancelled)
{
    struct peer *peer = peer_new();
    struct http_group *group = test_group(HTTP_ROUTINE);
    struct http_request request = {.url = peer->url, .release = count_call};
    unsigned releases = 0;
    peer_script(peer, 200, "", "");
    http_send(plain_client(), group, &request, expect_no_release, &releases);
    RUN_UNTIL(releases);
    http_send(plain_client(), group, &request, expect_no_release, &releases);
    http_group_cancel(group);
    assert_int_equal(releases, 2);
}

struct stream {
    struct outcome outcome; /* first, for on_outcome() */
    struct strings lines;
    struct http_group *group;
};

static void on_line(void *user, const char *line, size_t length)
{
    struct stream *stream = user;
    assert_int_equal(strlen(line), length);
    strings_add(scratch, &stream->lines, arena_strdup(scratch, line));
    if (text_is(line, "stop"))
        http_group_cancel(stream->group);
}

static struct stream *open_stream(struct http_client *client, struct peer *peer)
{
    struct stream *stream = ARENA_NEW(scratch, struct stream);
    unsigned earlier = peer->requests.count;
    stream->group = test_group(HTTP_ROUTINE);
    http_send(client, stream->group,
              &(struct http_request){.url = peer->url, .on_line = on_line, .most_bytes = 5},
              on_outcome, stream);
    RUN_UNTIL(peer->requests.count > earlier);
    return stream;
}

TEST(a_stream_gives_whole_lines_and_drops_a_cut_one)
{
    struct peer *peer = peer_new();
    struct stream *stream = open_stream(plain_client(), peer);
    peer_send(peer, 0, arena_printf(scratch, STREAM_HEAD "%s", chunk("one\ntwo\nth")));
    RUN_UNTIL(stream->lines.count == 2);
    peer_send(peer, 0, arena_printf(scratch, "%sConnection: close", chunk("ree\nfo")));
    RUN_UNTIL(stream->outcome.count);
    assert_string_equal(strings_join(scratch, stream->lines, "|"), "one|two|three");
    assert_int_equal(stream->outcome.error.kind, ERROR_UNAVAILABLE);
    assert_int_equal(peer->requests.count, 1);
}

TEST(a_long_line_ends_a_stream_and_an_error_reply_is_not_streamed)
{
    struct peer *peer = peer_new();
    peer_script(peer, 200, "", "short\nlonger\nok\n");
    peer_script(peer, 410, "", "a\nb\n");
    struct stream *stream = open_stream(plain_client(), peer);
    RUN_UNTIL(stream->outcome.count);
    assert_string_equal(strings_join(scratch, stream->lines, "|"), "short");
    assert_int_equal(stream->outcome.error.kind, ERROR_TOO_LARGE);

    stream = open_stream(plain_client(), peer);
    RUN_UNTIL(stream->outcome.count);
    assert_int_equal(stream->lines.count, 0);
    assert_string_equal(stream->outcome.body, "a\nb\n");
}

TEST(a_line_callback_may_cancel_its_stream)
{
    struct peer *peer = peer_new();
    struct stream *stream = open_stream(plain_client(), peer);
    peer_send(peer, 0, arena_printf(scratch, STREAM_HEAD "%s", chunk("stop\nmore\n")));
    RUN_UNTIL(peer->hang_ups);
    assert_int_equal(stream->lines.count, 1);
    assert_int_equal(stream->outcome.count, 0);
}

TEST(streams_do_not_count_against_the_parallel_limit)
{
    struct peer *watched = peer_new(), *peer = peer_new();
    struct http_client *client = plain_client();
    peer_script(peer, 200, "", "");
    for (int i = 0; i < 25; i++)
        open_stream(client, watched);
    assert_int_equal(ask_and_wait(client, (struct http_request){.url = peer->url}).status, 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOOP_UNIT(a_request_arrives_as_it_was_given),
        LOOP_UNIT(each_status_has_its_kind_and_names_operation_and_host),
        LOOP_UNIT(transient_failures_are_retried_and_each_attempt_is_counted),
        LOOP_UNIT(a_denial_is_remembered_until_the_call_succeeds),
        LOOP_UNIT(a_silent_server_times_out),
        LOOP_UNIT(a_redirect_is_not_followed),
        LOOP_UNIT(only_http_urls_are_called),
        LOOP_UNIT(plain_http_to_loopback_takes_no_proxy),
        LOOP_UNIT(the_size_limit_holds_for_a_chunked_body),
        LOOP_UNIT(thousands_of_requests_share_sixteen_connections),
        LOOP_UNIT(urgent_requests_go_first_and_have_reserved_connections),
        LOOP_UNIT(retry_after_pauses_the_whole_rate_limiter),
        LOOP_UNIT(a_long_retry_after_fails_all_requests_at_once),
        LOOP_UNIT(no_callback_of_a_freed_group_runs),
        LOOP_UNIT(a_request_is_released_once_whether_it_ends_or_is_cancelled),
        LOOP_UNIT(a_stream_gives_whole_lines_and_drops_a_cut_one),
        LOOP_UNIT(a_long_line_ends_a_stream_and_an_error_reply_is_not_streamed),
        LOOP_UNIT(a_line_callback_may_cancel_its_stream),
        LOOP_UNIT(streams_do_not_count_against_the_parallel_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
