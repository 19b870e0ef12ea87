/* Keeps a failure that lasts or repeats from flooding the log. */
#ifndef LBDRIFT_RUN_LOG_LIMITER_H
#define LBDRIFT_RUN_LOG_LIMITER_H

#include "lbdrift/text.h"
#include "run/instant.h"

/* All zero means that nothing is failing. */
struct log_limiter {
    double warned_at;
    bool failing;
};
/* Logs a warning the first time and then every ten minutes, and a debug line in between. */
void log_failure(struct log_limiter *limiter, const char *what, const char *why,
                 struct instant now);
/* Logs `message` if a failure came before it. */
void log_recovery(struct log_limiter *limiter, const char *message);

/* The missing permissions that have been logged. All zero is empty. */
struct denial_log {
    struct arena *arena;
    struct strings logged;
};
/* Logs each permission only once. */
void log_denials(struct denial_log *log, struct strings permissions);
void denial_log_free(struct denial_log *log);

#endif
