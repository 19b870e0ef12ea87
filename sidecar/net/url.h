#ifndef LBDRIFT_NET_URL_H
#define LBDRIFT_NET_URL_H

#include "lbdrift/http.h"

struct url {
    const char *scheme;
    const char *host;      /* in lower case; an IPv6 address has brackets */
    const char *port;      /* the scheme's, if none is given */
    const char *authority; /* the host, and the port if one is given */
    const char *target;    /* path and query */
    bool has_user;
};

bool url_parse(struct arena *arena, const char *text, struct url *url);
bool url_is_loopback(const struct url *url);

#endif
