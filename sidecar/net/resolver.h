/* DNS queries through c-ares, on the loop. A resolver serves one pass over many names: it asks each
 * question once, keeps every answer, and has one time limit for them all. */
#ifndef LBDRIFT_NET_RESOLVER_H
#define LBDRIFT_NET_RESOLVER_H

#include "base/dns_answer.h"
#include "lbdrift/loop.h"

/* All zero stands for the servers of /etc/resolv.conf. */
struct dns_server {
    int family, port;
    unsigned char address[16];
};

/* Takes "192.0.2.53:53" or "[2001:db8::53]:53". */
bool dns_server_parse(const char *text, struct dns_server *server);

struct resolver;
/* `progress` is called whenever answers have come in, or the time is up. It may free the resolver.
 */
struct resolver *resolver_new(struct loop *loop, struct dns_server server, double time_limit,
                              loop_fn *progress, void *user);
/* Cancels the queries that are under way. Accepts NULL. */
void resolver_free(struct resolver *resolver);

/* Returns NULL until the answer is there, and asks for it the first time. The name is asked as it
 * is, with no search list. Past the time limit, what has no answer yet is a failure. */
const struct dns_answer *resolver_lookup(struct resolver *resolver, const char *name,
                                         enum dns_type type);

#endif
