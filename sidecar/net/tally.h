#ifndef LBDRIFT_NET_TALLY_H
#define LBDRIFT_NET_TALLY_H

#include "lbdrift/http.h"

void tally_count(struct tally *tally, const struct http_request *request, enum error_kind outcome);

#endif
