#ifndef LBDRIFT_RUN_COMMAND_H
#define LBDRIFT_RUN_COMMAND_H

#include "options/options.h"

enum exit_code command_run(const struct options *options);

#endif
