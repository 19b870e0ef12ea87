/* The one event loop: timers, signals and child processes. Callbacks run from the loop, never from
 * inside the call that asks for them, and may free what called them. */
#ifndef LBDRIFT_LOOP_H
#define LBDRIFT_LOOP_H

#include "lbdrift/error.h"
#include "lbdrift/text.h"

struct loop;
typedef void loop_fn(void *user);

/* Only one loop may exist at a time. This also sets up libcurl, and ignores SIGPIPE. */
struct loop *loop_new(void);
void loop_free(struct loop *loop);
/* Returns after loop_stop(). It may be run again. */
void loop_run(struct loop *loop);
void loop_stop(struct loop *loop);
/* Calls `terminate` on SIGTERM and SIGINT. */
void loop_on_termination(struct loop *loop, loop_fn *terminate, void *user);

struct timer;
struct timer *timer_new(struct loop *loop, loop_fn *fire, void *user);
/* Fires once, `seconds` from now, in place of any earlier setting. */
void timer_start(struct timer *timer, double seconds);
void timer_stop(struct timer *timer);
bool timer_running(const struct timer *timer);
/* Accepts NULL. */
void timer_free(struct timer *timer);

/* Seconds to wait after that many failures in a row (from 1): doubling from `first` up to `most`,
 * with jitter downward. */
double backoff_delay(unsigned failures, double first, double most);

/* `output` is the child's standard output, borrowed; NULL with `err` set if it could not start,
 * failed, wrote too much or ran out of time. */
typedef void process_done_fn(void *user, const char *output, const struct error *err);

struct process;
/* Runs `words` with no shell, searching PATH, with `environment` added to ours. Standard error
 * passes through, for login prompts. The handle is gone once `done` is called. */
struct process *process_start(struct loop *loop, struct strings words, struct pairs environment,
                              double timeout, process_done_fn *done, void *user);
/* Kills it; `done` is not called. Accepts NULL. */
void process_cancel(struct process *process);

#endif
