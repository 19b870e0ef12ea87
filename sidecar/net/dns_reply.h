/* Reads the reply to an A or AAAA query. */
#ifndef LBDRIFT_NET_DNS_REPLY_H
#define LBDRIFT_NET_DNS_REPLY_H

#include "base/dns_answer.h"

/* A reply that is malformed or cut short is a failure. */
struct dns_answer dns_reply_parse(struct arena *arena, const unsigned char *bytes, size_t length);

#endif
