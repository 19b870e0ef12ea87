#ifndef LBDRIFT_NET_REQUEST_H
#define LBDRIFT_NET_REQUEST_H

#include "lbdrift/http.h"

/* With the defaults filled in. It is one block, to free(), because thousands may be waiting. */
struct http_request *request_copy(const struct http_request *request);

#endif
