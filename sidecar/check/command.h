#ifndef LBDRIFT_CHECK_COMMAND_H
#define LBDRIFT_CHECK_COMMAND_H

#include "options/options.h"

/* `check` and `explain`. */
enum exit_code command_check(const struct options *options);

#endif
