#ifndef LBDRIFT_NET_QUOTA_H
#define LBDRIFT_NET_QUOTA_H

#include "lbdrift/http.h"

/* Takes a token and returns 0, or returns how many seconds it will take to have one. */
double quota_take(struct quota *quota, enum http_priority priority, double now);
/* Gives out nothing before then. */
void quota_hold(struct quota *quota, double until);

/* A request of this priority starts only while fewer than this are running. Accepts NULL. */
unsigned quota_parallel(const struct quota *quota, enum http_priority priority);

#endif
