#ifndef LBDRIFT_LINT_COMMAND_H
#define LBDRIFT_LINT_COMMAND_H

#include "options/options.h"

enum exit_code command_lint(const struct options *options);

#endif
