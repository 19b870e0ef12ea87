#ifndef LBDRIFT_NET_PROXY_H
#define LBDRIFT_NET_PROXY_H

#include "net/url.h"

/* Whether the environment's proxy is passed by, as kubectl decides it. libcurl would take it to
 * loopback, knows neither "*.suffix" nor "host:port", and sees a TLS server name as the host. */
bool proxy_is_bypassed(struct arena *arena, const char *no_proxy, const struct url *url);

#endif
