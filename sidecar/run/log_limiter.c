#include "run/log_limiter.h"

#include "lbdrift/log.h"

enum { REMINDER_INTERVAL = 600 };

void log_failure(struct log_limiter *limiter, const char *what, const char *why, struct instant now)
{
    bool is_due = !limiter->failing || now.steady - limiter->warned_at >= REMINDER_INTERVAL;
    log_message(is_due ? LOG_WARNING : LOG_DEBUG, "%s: %s", what, why);
    if (is_due)
        *limiter = (struct log_limiter){.warned_at = now.steady, .failing = true};
}

void log_recovery(struct log_limiter *limiter, const char *message)
{
    if (limiter->failing)
        log_message(LOG_INFO, "%s", message);
    limiter->failing = false;
}

void log_denials(struct denial_log *log, struct strings permissions)
{
    for (unsigned i = 0; i < permissions.count; i++) {
        if (strings_have(log->logged, permissions.items[i]))
            continue;
        if (!log->arena)
            log->arena = arena_new();
        strings_add(log->arena, &log->logged, arena_strdup(log->arena, permissions.items[i]));
        log_message(LOG_WARNING, "some checks are skipped until lbdrift is granted %s",
                    permissions.items[i]);
    }
}

void denial_log_free(struct denial_log *log)
{
    arena_free(log->arena);
}
