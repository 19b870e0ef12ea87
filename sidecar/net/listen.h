#ifndef LBDRIFT_NET_LISTEN_H
#define LBDRIFT_NET_LISTEN_H

#include "lbdrift/error.h"

/* A listening socket that never blocks, or -1. */
int listen_on(const char *address, struct error *err);
int listen_port(int listener);

#endif
