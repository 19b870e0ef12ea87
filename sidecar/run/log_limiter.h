#ifndef LBDRIFT_RUN_LOG_LIMITER_H
#define LBDRIFT_RUN_LOG_LIMITER_H

#include "lbdrift/text.h"

/* Says a trouble when it begins, and again only now and then. All zero is "no trouble". */
struct complaint {
    double said_at;
    bool standing;
};
void complain(struct complaint *complaint, const char *what, const char *why);
/* Logs `news` if there was a trouble. */
void complaint_end(struct complaint *complaint, const char *news);

/* Rights that have been named in the log, each once. All zero is none. */
struct denials {
    struct arena *arena;
    struct strings said;
};
void denials_say(struct denials *denials, struct strings rights);
void denials_free(struct denials *denials);

#endif
