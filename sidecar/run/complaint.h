#ifndef LBDRIFT_RUN_COMPLAINT_H
#define LBDRIFT_RUN_COMPLAINT_H

#include <stdbool.h>

/* Says a trouble when it begins, and again only now and then. All zero is "no trouble". */
struct complaint {
    double said_at;
    bool standing;
};
void complain(struct complaint *complaint, const char *what, const char *why);
/* Logs `news` if there was a trouble. */
void complaint_end(struct complaint *complaint, const char *news);

#endif
