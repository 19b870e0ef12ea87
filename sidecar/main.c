#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "check/command.h"
#include "lbdrift/memory.h"
#include "lint/command.h"
#include "run/command.h"

static enum exit_code dispatch(const struct options *options)
{
    log_setup(options->log_style, options->log_level);
    switch (options->command) {
    case COMMAND_RUN:
        return command_run(options);
    case COMMAND_LINT:
        return command_lint(options);
    case COMMAND_CHECK:
    case COMMAND_EXPLAIN:
        break;
    }
    return command_check(options);
}

int main(int count, char **words)
{
    memory_init();
    struct arena *arena = arena_new();
    struct options options = {0};
    struct error err = {0};
    enum exit_code code = EXIT_CLEAN;

    enum options_outcome outcome = options_parse(arena, count, words, &options, &err);
    if (outcome == OPTIONS_WRONG) {
        log_message(LOG_ERROR, "%s", err.text);
        code = EXIT_TROUBLE;
    } else if (outcome == OPTIONS_READY) {
        code = dispatch(&options);
    }
    arena_free(arena);

    /* A failed write is an error, so that a pipeline does not mistake half a report for a clean
     * one. */
    if (fflush(stdout) != 0 || ferror(stdout)) {
        if (errno != EPIPE)
            log_message(LOG_ERROR, "cannot write to standard output: %s", strerror(errno));
        code = EXIT_TROUBLE;
    }
    return (int)code;
}
