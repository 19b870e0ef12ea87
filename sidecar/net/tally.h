#ifndef LBDRIFT_NET_TALLY_H
#define LBDRIFT_NET_TALLY_H

#include "lbdrift/http.h"

void call_stats_count(struct call_stats *call_stats, const struct http_request *request,
                      enum error_kind outcome);

#endif
