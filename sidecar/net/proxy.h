#ifndef LBDRIFT_NET_PROXY_H
#define LBDRIFT_NET_PROXY_H

#include "net/url.h"

/* Whether a request bypasses the environment's proxy, by kubectl's rules. libcurl's own rules
 * differ: it proxies loopback, understands neither "*.suffix" nor "host:port", and takes a TLS
 * server name for the host. */
bool proxy_is_bypassed(struct arena *arena, const char *no_proxy, const struct url *url);

#endif
