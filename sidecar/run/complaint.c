#include "run/complaint.h"

#include "lbdrift/clock.h"
#include "lbdrift/log.h"

enum { REMINDER_INTERVAL = 600 };

void complain(struct complaint *complaint, const char *what, const char *why)
{
    bool is_due = !complaint->standing || clock_steady() - complaint->said_at >= REMINDER_INTERVAL;
    log_say(is_due ? LOG_WARNING : LOG_DEBUG, "%s: %s", what, why);
    if (is_due)
        *complaint = (struct complaint){clock_steady(), true};
}

void complaint_end(struct complaint *complaint, const char *news)
{
    if (complaint->standing)
        log_say(LOG_INFO, "%s", news);
    complaint->standing = false;
}
