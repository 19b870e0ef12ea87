/* From the command line to the engine's settings. */
#ifndef LBDRIFT_OPTIONS_ENGINE_SETTINGS_H
#define LBDRIFT_OPTIONS_ENGINE_SETTINGS_H

#include "engine/settings.h"
#include "options/options.h"

/* Fills in what the flags decide, and borrows from `options`. The command sets the rest: the
 * parallelism, the priority, the grace period and how much intent is read. */
struct engine_settings options_engine_settings(const struct options *options);

#endif
