/* Connects a monitor to the real world: the clock, the loop, the engine and the API server. */
#ifndef LBDRIFT_RUN_DRIVER_H
#define LBDRIFT_RUN_DRIVER_H

#include "options/options.h"
#include "run/monitor.h"

/* The only place in run/ that reads the clock. */
struct instant driver_now(void);

struct driver;
/* Takes ownership of the opened engine, and starts to watch. No Event is sent while `may_write`
 * returns false. */
struct driver *driver_start(struct engine *engine, const struct options *options,
                            bool (*may_write)(void *user), void *user);
/* Accepts NULL. */
void driver_free(struct driver *driver);

const struct monitor *driver_monitor(const struct driver *driver);
/* How many Events wait to be written. */
size_t driver_events_backlog(const struct driver *driver);

#endif
