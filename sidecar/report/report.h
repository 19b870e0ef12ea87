/* What `check` and `explain` print. */
#ifndef LBDRIFT_REPORT_REPORT_H
#define LBDRIFT_REPORT_REPORT_H

#include <stdio.h>

#include "drift/path.h"

/* What a check looked at. A text that is not known is NULL. */
struct report_scope {
    const char *context, *cloud;
    struct cloud_location location;
    double time;
};

struct report {
    struct report_scope scope;
    struct assessments LIST_OF(struct assessment) services; /* by namespace, then name */
    struct orphans orphans, accepted_orphans;
    const char *namespace; /* the only one that was looked at, or NULL */
    bool namespace_is_absent;
    const char *explain_flags; /* for the suggested command: " --context prod"; or NULL */
    const char *unread;        /* a sentence on the sources of intent that were not read, or NULL */
    bool wide;
};

struct explanation {
    struct assessment assessment;
    struct rows rows;
    struct declared declared;
    const struct service *service;
    struct path path;
    bool wide;
};

void report_print_json(FILE *out, const struct report *report);
/* These fit a terminal's width, and use colour there unless NO_COLOR is set. */
void report_print_table(FILE *out, const struct report *report);
void explanation_print(FILE *out, const struct explanation *explanation);
void explanation_print_json(FILE *out, const struct explanation *explanation);

#endif
