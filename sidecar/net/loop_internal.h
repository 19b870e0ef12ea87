/* The parts of the loop that only this folder uses. */
#ifndef LBDRIFT_NET_LOOP_INTERNAL_H
#define LBDRIFT_NET_LOOP_INTERNAL_H

#include <ev.h>

#include "lbdrift/loop.h"

struct ev_loop *loop_events(const struct loop *loop);
struct transfers *loop_transfers(const struct loop *loop);
struct trust *loop_trust(const struct loop *loop);

#endif
