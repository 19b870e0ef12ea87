/* The steps of `check` and `explain`, each of which runs the loop until it is over. */
#ifndef LBDRIFT_CHECK_PASS_H
#define LBDRIFT_CHECK_PASS_H

#include "engine/batch.h"

struct pass {
    struct runtime runtime;
    struct engine *engine;
    struct timer *ticker;
    struct error err; /* of the step that failed */
    bool step_over;

    const char *activity; /* for the progress line */
    double began_at;
    unsigned done, total;

    bool reads_cloud;
    unsigned long answered_calls;
    double answered_at;
};

/* Close it even if this fails. */
bool pass_open(struct pass *pass, const struct options *options);
void pass_close(struct pass *pass);

bool pass_list_services(struct pass *pass);
/* A failure shows in the sweep, and makes Services unknown. */
void pass_take_stock(struct pass *pass);
void pass_wait(struct pass *pass, double seconds);

/* The appraisal is borrowed, but more may be put in its arena. */
typedef void pass_each_fn(void *user, struct arena *arena, const struct evaluation *evaluation);
/* Calls `each` for every one of `services`, also when the cloud fails. */
void pass_inspect(struct pass *pass, struct services services, bool live, pass_each_fn *each,
                  void *user);

#endif
