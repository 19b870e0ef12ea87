#include "run/log_limiter.h"

#include "lbdrift/clock.h"
#include "lbdrift/log.h"

enum { REMINDER_INTERVAL = 600 };

void complain(struct complaint *complaint, const char *what, const char *why)
{
    bool is_due = !complaint->standing || clock_steady() - complaint->said_at >= REMINDER_INTERVAL;
    log_message(is_due ? LOG_WARNING : LOG_DEBUG, "%s: %s", what, why);
    if (is_due)
        *complaint = (struct complaint){clock_steady(), true};
}

void complaint_end(struct complaint *complaint, const char *news)
{
    if (complaint->standing)
        log_message(LOG_INFO, "%s", news);
    complaint->standing = false;
}

void denials_say(struct denials *denials, struct strings rights)
{
    for (unsigned i = 0; i < rights.count; i++) {
        if (strings_have(denials->said, rights.items[i]))
            continue;
        if (!denials->arena)
            denials->arena = arena_new();
        strings_add(denials->arena, &denials->said, arena_strdup(denials->arena, rights.items[i]));
        log_message(LOG_WARNING, "some checks are skipped until lbdrift is granted %s",
                    rights.items[i]);
    }
}

void denials_free(struct denials *denials)
{
    arena_free(denials->arena);
}
