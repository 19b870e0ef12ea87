#include <arpa/inet.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lbdrift/memory.h"
#include "net/server.h"
#include "peer.h"

enum { LARGE_BYTES = 8 << 20 };

static void handle(void *user, const char *path, struct response *response)
{
    (void)user;
    if (text_is(path, "/large")) {
        response->status = 200;
        buffer_printf(&response->body, "%*s", LARGE_BYTES, "end");
    } else if (text_is(path, "/small")) {
        *response = (struct response){.status = 200, .content_type = "text/x"};
        buffer_add(&response->body, "hello");
    }
}

static void close_server(void *server)
{
    server_close(server);
}

static int serve(void)
{
    struct error err;
    struct server *server = server_open(test_loop, "127.0.0.1:0", handle, NULL, &err);
    assert_non_null(server);
    arena_on_free(scratch, close_server, server);
    return server_port(server);
}

static void close_socket(void *socket)
{
    close(*(int *)socket);
}

static int send_bytes(int port, const char *bytes)
{
    struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
    int *client = ARENA_NEW(scratch, int);
    *client = socket(AF_INET, SOCK_STREAM, 0);
    arena_on_free(scratch, close_socket, client);
    assert_int_equal(connect(*client, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(send(*client, bytes, strlen(bytes), 0), strlen(bytes));
    return *client;
}

static const char *receive_reply(int client)
{
    struct buffer reply = {0};
    char chunk[1 << 16];
    for (ssize_t length; (length = recv(client, chunk, sizeof chunk, MSG_DONTWAIT)) != 0;) {
        if (length > 0)
            buffer_append(&reply, chunk, (size_t)length);
        else if (errno == EAGAIN)
            loop_turn();
        else
            break;
    }
    buffer_add(&reply, "");
    return buffer_finish(&reply, scratch);
}

TEST(get_and_head_are_answered)
{
    int port = serve();
    const char *head = "HTTP/1.1 200 OK\r\nContent-Type: text/x\r\nContent-Length: 5\r\n"
                       "Connection: close\r\n\r\n";
    assert_string_equal(receive_reply(send_bytes(port, "HEAD /small HTTP/1.0\n\n")), head);
    assert_string_equal(
        receive_reply(send_bytes(port, "GET /small?a=b HTTP/1.1\r\nHost: x\r\n\r\n")),
        arena_printf(scratch, "%shello", head));
}

TEST(a_request_may_come_in_pieces)
{
    int client = send_bytes(serve(), "");
    for (const char *c = "GET /small HTTP/1.1\r\n\r\n"; *c; c++) {
        assert_int_equal(send(client, c, 1, 0), 1);
        loop_turn();
    }
    assert_mentions(receive_reply(client), "hello");
}

TEST(other_requests_are_refused)
{
    int port = serve();
    assert_mentions(receive_reply(send_bytes(port, "GET /other HTTP/1.1\r\n\r\n")), " 404 ");
    assert_mentions(receive_reply(send_bytes(port, "POST /small HTTP/1.1\r\n\r\n")), " 405 ");
    assert_mentions(receive_reply(send_bytes(port, "\x16\x03\x01 hello\n")), " 400 ");
    assert_mentions(
        receive_reply(send_bytes(port, arena_printf(scratch, "GET / HTTP/1.1\r\nA:%20000s", ""))),
        " 431 ");
}

TEST(idle_clients_give_way_to_a_new_one)
{
    int port = serve(), oldest = send_bytes(port, "");
    for (int i = 0; i < 100; i++)
        send_bytes(port, "GET /sm");
    assert_mentions(receive_reply(send_bytes(port, "GET /small HTTP/1.1\r\n\r\n")), "hello");
    char byte;
    assert_int_equal(recv(oldest, &byte, 1, MSG_DONTWAIT), 0);
}

TEST(clients_that_do_not_read_give_way_to_one_that_does)
{
    const char *request = "GET /large HTTP/1.1\r\n\r\n";
    int port = serve(), oldest = send_bytes(port, request);
    for (int i = 0; i < 8; i++) {
        loop_turn();
        send_bytes(port, request);
    }
    loop_turn();
    assert_true(text_ends(receive_reply(send_bytes(port, request)), " end"));
    assert_true(strlen(receive_reply(oldest)) < LARGE_BYTES);
}

TEST(an_address_in_use_is_named)
{
    struct error err;
    const char *address = arena_printf(scratch, "127.0.0.1:%d", serve());
    assert_null(server_open(test_loop, address, handle, NULL, &err));
    assert_mentions(err.text, address);
    assert_mentions(err.text, "in use");
}

TEST(addresses_are_checked)
{
    const char *good[] = {":9732", "localhost:0", "192.0.2.1:65535", "[::1]:80"};
    const char *bad[] = {"",       "9732",  ":",           ":65536", ":-1",
                         "::1:80", "[::1]", "http://a:80", "[]:1"};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(good); i++)
        assert_true(server_check_address(good[i], &err));
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(server_check_address(bad[i], &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOOP_UNIT(get_and_head_are_answered),
        LOOP_UNIT(a_request_may_come_in_pieces),
        LOOP_UNIT(other_requests_are_refused),
        LOOP_UNIT(idle_clients_give_way_to_a_new_one),
        LOOP_UNIT(clients_that_do_not_read_give_way_to_one_that_does),
        LOOP_UNIT(an_address_in_use_is_named),
        LOOP_UNIT(addresses_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
