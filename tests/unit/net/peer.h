/* A loop for each test, and scripted HTTP servers on it. */
#ifndef LBDRIFT_TESTS_PEER_H
#define LBDRIFT_TESTS_PEER_H

#include "lbdrift/http.h"
#include "unit.h"

/* New for each test that is listed with LOOP_UNIT(). */
extern struct loop *test_loop;

int loop_setup(void **state);
int loop_teardown(void **state);
#define LOOP_UNIT(name) cmocka_unit_test_setup_teardown(name, loop_setup, loop_teardown)

/* Fails the test once it has run for a minute. */
void loop_turn(void);
#define RUN_UNTIL(condition)                                                                       \
    while (!(condition))                                                                           \
    loop_turn()

struct peer {
    const char *url;
    /* Raw replies, in order; the last one repeats. With none, requests wait for peer_send(). The
     * connection is closed after one that says "Connection: close". */
    struct strings script;
    struct strings requests; /* as they came */
    unsigned connections, hang_ups;
    struct LIST_OF(int) sockets; /* of each request */
};

/* Lasts until the test ends. */
struct peer *peer_new(void);
/* `headers` are whole lines. */
void peer_script(struct peer *peer, int status, const char *headers, const char *body);
void peer_send(struct peer *peer, unsigned request, const char *bytes);

/* What http_send() answered, for on_outcome(). */
struct outcome {
    unsigned count;
    long status;
    const char *body;
    struct error error;
};
void on_outcome(void *outcome, const struct http_reply *reply);

/* Both last until the test ends. */
struct http_client *test_client(struct http_client_options options);
struct http_group *test_group(enum http_priority priority);
struct outcome ask_and_wait(struct http_client *client, struct http_request request);

#endif
