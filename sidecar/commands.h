#ifndef LBDRIFT_COMMANDS_H
#define LBDRIFT_COMMANDS_H

#include "options/options.h"

enum exit_code command_run(const struct options *options);
/* `check` and `explain`. */
enum exit_code command_check(const struct options *options);
enum exit_code command_lint(const struct options *options);

#endif
